"""What a player works out from the played cards and the voids, and rules that both sides share.

Within a plain suit a higher card id is a stronger card, so `highest` and `lowest` pick by rank there.
"""

from skat_env.engine.bits import contains, count, lowest, without_lowest
from skat_env.engine.cards import (
    ACES,
    TENS,
    beaten_by,
    beats,
    card_points,
    higher_in_group,
    same_group,
    trumps,
)
from skat_env.engine.jit import inner
from skat_env.engine.state import NO_CARD, View
from skat_env.engine.tricks import cards_in_trick, next_seat, seat_after, trick_card
from skat_env.engine.view import unseen_cards
from skat_env.search.picks import weakest

FAT_CARDS = ACES | TENS
TOO_COSTLY = 1000

# What it costs to throw a card off. Each card in its suit adds 1, so short suits go first.
COST_PER_POINT = 2
COST_OF_A_MASTER = 6
COST_OF_BARING_A_TEN = 8


@inner
def may_hold(view: View, seat: int) -> int:
    """The cards that another seat could have."""
    if view.open_hand and seat == view.public.declarer:
        return view.open_hand
    return unseen_cards(view) & ~view.open_hand & ~view.public.voids[seat]


@inner
def others_may_hold(view: View) -> int:
    """The unseen cards, less those that must lie in an unseen skat, since both other seats are void."""
    voids = view.public.voids
    return unseen_cards(view) & ~(voids[seat_after(view.seat, 1)] & voids[seat_after(view.seat, 2)])


@inner
def masters(cards: int, rivals: int, contract: int) -> int:
    """Those of `cards` that none of `rivals` outranks in their own group."""
    found = 0
    while cards:
        card, cards = lowest(cards), without_lowest(cards)
        found |= (higher_in_group(card, contract) & rivals == 0) << card
    return found


@inner
def may_ruff(view: View, seat: int, led: int, scarce: int) -> bool:
    """Whether a seat may have trumps, and at most `scarce` unseen cards could make it follow `led`."""
    held, contract = may_hold(view, seat), view.public.contract
    return count(held & same_group(led, contract)) <= scarce and held & trumps(contract) != 0


@inner
def holds_against(view: View, card: int, seat: int, scarce: int) -> bool:
    """Whether a card that heads the current trick should survive that seat's turn."""
    contract, led = view.public.contract, trick_card(view.public, 0)
    threats = may_hold(view, seat) & beaten_by(card, contract)
    if not may_ruff(view, seat, led, scarce):
        threats &= same_group(led, contract)
    return threats == 0


@inner
def read_trick(view: View) -> tuple[int, int, int]:
    """The card that heads the current trick, the seat that played it, and the points in the trick."""
    public = view.public
    head, holder = trick_card(public, 0), public.leader
    points = card_points(head)
    if cards_in_trick(public) == 2:
        second = trick_card(public, 1)
        points += card_points(second)
        if beats(second, head, public.contract):
            head, holder = second, next_seat(holder)
    return head, holder, points


@inner
def cheapest_trump(cards: int) -> int:
    """The weakest trump, but a jack rather than the ten or the ace."""
    return weakest(cards & ~FAT_CARDS or cards)


@inner
def throw_off(view: View, cards: int, rivals: int) -> int:
    """The card that is missed least when it goes to the other side, which may hold `rivals`."""
    contract = view.public.contract
    plain = cards & ~trumps(contract)
    if not plain:
        return cheapest_trump(cards)
    winners = masters(plain, rivals, contract)
    best_cost, best = TOO_COSTLY, NO_CARD
    while plain:
        card, plain = lowest(plain), without_lowest(plain)
        suit = same_group(card, contract)
        own = view.hand & suit
        cost = COST_PER_POINT * card_points(card) + COST_OF_A_MASTER * contains(winners, card) + count(own)
        if count(own) == 2 and own & TENS and rivals & suit & ACES:
            cost += COST_OF_BARING_A_TEN
        if cost < best_cost:
            best_cost, best = cost, card
    return best
