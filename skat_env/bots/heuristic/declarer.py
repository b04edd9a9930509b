"""The declarer's card play. A rule that does not apply returns `NO_CARD`."""

from skat_env.bots.heuristic.reading import (
    COST_OF_BARING_A_TEN,
    COST_PER_POINT,
    FAT_CARDS,
    TOO_COSTLY,
    cheapest_trump,
    holds_against,
    masters,
    may_hold,
    others_may_hold,
    read_trick,
    throw_off,
)
from skat_env.engine.bits import contains, count, highest, lowest
from skat_env.engine.cards import (
    ACES,
    GRAND,
    JACKS,
    KINGS,
    NUM_SUITS,
    TENS,
    beaten_by,
    card_points,
    group_cards,
    same_group,
    trumps,
)
from skat_env.engine.jit import inner
from skat_env.engine.state import NO_CARD, View
from skat_env.engine.tricks import cards_in_trick, next_seat, trick_card
from skat_env.search.picks import weakest

SCARCE = 1
"""A defender is expected to ruff a suit that has no more unseen cards than this."""
LONG_SUIT = 4
GAIN_PER_CARD_IN_SUIT = 3

# The points that must be at stake before a trump is spent on them.
WORTH_A_RUFF_IN_THE_MIDDLE = 3
WORTH_A_RUFF_LAST = 5
WORTH_A_JACK_IN_GRAND = 8
WORTH_FORCING_A_HIGHER_TRUMP = 5


@inner
def declarer_lead(view: View) -> int:
    contract, unseen = view.public.contract, others_may_hold(view)
    own = view.hand & trumps(contract)
    plain = view.hand & ~own
    card = _draw_trumps(own, unseen & trumps(contract), contract)
    if card == NO_CARD and contract == GRAND:
        card = _run_long_suit(view.hand, unseen)
    if card == NO_CARD:
        card = _cash_master(plain, unseen, contract)
    if card == NO_CARD:
        card = _open_suit(plain, unseen, contract)
    if card == NO_CARD:
        card = cheapest_trump(masters(own, unseen, contract) or own)
    return card


@inner
def _draw_trumps(own: int, out: int, contract: int) -> int:
    """Lead trumps while the defenders have some, unless they have far more, or only the master."""
    if not own or not out:
        return NO_CARD
    surplus = count(own) - count(out)
    top = masters(own, out, contract)
    if top:
        return weakest(top) if surplus >= (-1 if contract == GRAND else -2) else NO_CARD
    if contract == GRAND or count(out) == 1 or surplus < -1 or not own & ~FAT_CARDS:
        return NO_CARD
    # A jack, so that the defenders cannot win the trick with the ace or the ten.
    return weakest(own & JACKS or own & ~FAT_CARDS)


@inner
def _run_long_suit(hand: int, unseen: int) -> int:
    """In Grand, set up a long suit while a jack or another ace can still win the lead back."""
    for suit in range(NUM_SUITS):
        cards = hand & group_cards(suit, GRAND)
        if count(cards) >= LONG_SUIT and hand & ~cards & (JACKS | ACES):
            return highest(masters(cards, unseen, GRAND) or cards & ~TENS)
    return NO_CARD


@inner
def _cash_master(plain: int, unseen: int, contract: int) -> int:
    """Lead an ace, or whatever card tops its suit by now: where a ruff is least likely, or in Grand most."""
    top = masters(plain, unseen, contract)
    best_cost, best = TOO_COSTLY, NO_CARD
    for suit in range(NUM_SUITS):
        cards = group_cards(suit, contract)
        # In Grand a ruff costs the defenders a jack, and the other suits keep their stoppers.
        cost = count(unseen & cards) if contract == GRAND else -count(unseen & cards)
        if top & cards and cost < best_cost:
            best_cost, best = cost, highest(top & cards)
    return best


@inner
def _open_suit(plain: int, unseen: int, contract: int) -> int:
    """Give up a cheap trick in a long suit. From the ten and the king, the king drives out the ace."""
    best_cost, best = TOO_COSTLY, NO_CARD
    for suit in range(NUM_SUITS):
        cards = plain & group_cards(suit, contract)
        if not cards:
            continue
        card, cost = lowest(cards), -GAIN_PER_CARD_IN_SUIT * count(cards)
        if cards & TENS and unseen & group_cards(suit, contract) & ACES:
            if cards & KINGS:
                card = lowest(cards & KINGS)
            else:
                cost += COST_OF_BARING_A_TEN
        cost += COST_PER_POINT * card_points(card)
        if cost < best_cost:
            best_cost, best = cost, card
    return best


@inner
def declarer_follow(view: View, legal: int) -> int:
    contract = view.public.contract
    head, _, points = read_trick(view)
    winners = legal & beaten_by(head, contract)
    spare = throw_off(view, legal, others_may_hold(view))
    if winners & trumps(contract):
        card = _win_with_trump(view, winners, points, spare)
    else:
        card = _win_in_suit(view, winners, points + card_points(spare)) if winners else NO_CARD
    return spare if card == NO_CARD else card


@inner
def _is_safe(view: View, card: int) -> bool:
    return cards_in_trick(view.public) == 2 or holds_against(view, card, next_seat(view.seat), SCARCE)


@inner
def _win_in_suit(view: View, winners: int, stake: int) -> int:
    """Last to play, win and keep the masters. In the middle, risk the ace or the ten only if it holds."""
    contract, unseen, best = view.public.contract, others_may_hold(view), highest(winners)
    if cards_in_trick(view.public) == 2:
        lesser = winners & ~masters(winners, unseen, contract)
        if lesser:
            return highest(lesser)
        # The ace waits for the ten rather than take an empty trick.
        return NO_CARD if stake == 0 and unseen & same_group(best, contract) & TENS else best
    if _is_safe(view, best):
        return best
    return highest(winners & ~FAT_CARDS) if winners & ~FAT_CARDS else NO_CARD


@inner
def _win_with_trump(view: View, winners: int, points: int, spare: int) -> int:
    """Spend a trump on a trick that is worth it, and bring the ace or the ten home when it can be caught."""
    contract, unseen = view.public.contract, others_may_hold(view)
    is_last = cards_in_trick(view.public) == 2
    is_ruff = not contains(trumps(contract), trick_card(view.public, 0))
    losers = view.hand & ~trumps(contract) & ~masters(view.hand, unseen, contract)
    if is_ruff and contains(losers, spare):
        needed = WORTH_A_RUFF_LAST if is_last else WORTH_A_RUFF_IN_THE_MIDDLE
        if points + card_points(spare) < (WORTH_A_JACK_IN_GRAND if contract == GRAND else needed):
            return NO_CARD
    fat = winners & FAT_CARDS
    if fat and not masters(fat, unseen, contract) and _is_safe(view, highest(fat)):
        return highest(fat)
    if is_last or is_ruff:
        return weakest(winners)
    top = masters(winners, may_hold(view, next_seat(view.seat)), contract)
    if top:
        return weakest(top)
    return cheapest_trump(winners) if points >= WORTH_FORCING_A_HIGHER_TRUMP else NO_CARD
