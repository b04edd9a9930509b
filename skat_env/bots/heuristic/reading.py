"""What a player works out from the played cards and the voids, and ways to pick one card from a set."""

import numpy as np

from skat_env.engine.bits import count, highest, lowest, without_lowest
from skat_env.engine.cards import (
    ACES,
    JACKS,
    KINGS,
    TENS,
    beaten_by,
    beats,
    card_points,
    higher_in_group,
    same_group,
    trumps,
)
from skat_env.engine.jit import inner
from skat_env.engine.rules import cards_in_trick, seat_after, trick_card
from skat_env.engine.state import View
from skat_env.engine.view import unseen_cards

FAT_CARDS = ACES | TENS
FEW_LEFT = 1
"""With no more unseen cards in a suit than this, a player is expected to have none."""


@inner
def weakest(cards: int) -> int:
    """The weakest of some cards of one group."""
    return lowest(cards & ~JACKS) if cards & ~JACKS else highest(cards)


@inner
def strongest(cards: int) -> int:
    """The strongest of some cards of one group."""
    return lowest(cards & JACKS) if cards & JACKS else highest(cards)


@inner
def cheapest_trump(cards: int) -> int:
    """The weakest of some trumps, but a jack sooner than the ten or the ace."""
    return weakest(cards & ~FAT_CARDS if cards & ~FAT_CARDS else cards)


@inner
def may_hold(view: View, seat: int) -> int:
    """The cards that another seat could have."""
    return unseen_cards(view) & ~view.public.voids[seat]


@inner
def masters(cards: int, others: int, contract: int) -> int:
    """Those of `cards` that none of `others` outranks in their group."""
    found = 0
    while cards:
        card = lowest(cards)
        cards = without_lowest(cards)
        found |= (higher_in_group(card, contract) & others == 0) << card
    return found


@inner
def is_expected_to_ruff(view: View, seat: int, led: int, few: int) -> bool:
    held, contract = may_hold(view, seat), view.public.contract
    return count(held & same_group(led, contract)) <= few and held & trumps(contract) != 0


@inner
def holds_against(view: View, card: int, seat: int) -> bool:
    """Whether a card that heads the current trick is expected to survive this seat's turn."""
    contract, led = view.public.contract, trick_card(view.public, 0)
    threats = may_hold(view, seat) & beaten_by(card, contract)
    if not is_expected_to_ruff(view, seat, led, FEW_LEFT):
        threats &= same_group(led, contract)
    return threats == 0


@inner
def best_so_far(view: View) -> tuple[int, int]:
    """The card that heads the current trick, and the seat that played it."""
    public = view.public
    if cards_in_trick(public) == 2 and beats(trick_card(public, 1), trick_card(public, 0), public.contract):
        return trick_card(public, 1), seat_after(public.leader, 1)
    return trick_card(public, 0), int(public.leader)


@inner
def points_on_table(view: View) -> int:
    second = card_points(trick_card(view.public, 1)) if cards_in_trick(view.public) == 2 else 0
    return card_points(trick_card(view.public, 0)) + second


BARE_TEN = 8
KEEP_MASTER = 6
KEEP_TRUMP = 12
SHORTEN = 1
KEEP_ACE = 6


@inner
def throw_off(view: View, cards: int, rivals: int) -> int:
    """The card that is missed least when it goes to the other side, who may hold `rivals`."""
    contract = view.public.contract
    if cards & ~trumps(contract) == 0:
        return cheapest_trump(cards)
    cards &= ~trumps(contract)
    winners = masters(cards, rivals, contract)
    best_cost, best = 1 << 30, 0
    while cards:
        card = lowest(cards)
        cards = without_lowest(cards)
        suit = view.hand & same_group(card, contract)
        cost = 2 * card_points(card) + SHORTEN * count(suit) + KEEP_MASTER * (winners >> card & 1)
        if count(suit) == 2 and suit & TENS and rivals & same_group(card, contract) & ACES:
            cost += BARE_TEN
        if cost < best_cost:
            best_cost, best = cost, card
    return best
