"""The declarer's card play."""

from skat_env.bots.heuristic.reading import (
    FAT_CARDS,
    best_so_far,
    cheapest_trump,
    holds_against,
    is_expected_to_ruff,
    masters,
    may_hold,
    points_on_table,
    strongest,
    throw_off,
    weakest,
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
from skat_env.engine.rules import cards_in_trick, next_seat, seat_after, trick_card
from skat_env.engine.scoring import POINTS_TO_WIN, declarer_points, defender_points
from skat_env.engine.state import View
from skat_env.engine.view import unseen_cards

D_TOP = -2
D_LOW = -1
G_TOP = -1
G_LOW = 0
D_LAST = 1
D_JACKLEAD = 1
D_CASHFEW = 2
D_CASHFEW_G = 2
D_RUFF_LAST = 4
D_RUFF_MID = 3
D_RUFF_G = 7
D_LEN = 2
D_TENPEN = 8
D_KEEPTRUMP = 1
D_CASH_FIRST = 0
D_JACK_WIN = 3
D_OVER = 1
D_HIGHLEAD = 1
D_RUNTRUMP = 1
D_MIDCOVER = 10
D_PTS = 2


@inner
def declarer_card(view: View, legal: int) -> int:
    return _lead(view) if cards_in_trick(view.public) == 0 else _follow(view, legal)


@inner
def _lead(view: View) -> int:
    contract, unseen = view.public.contract, unseen_cards(view)
    own, out = view.hand & trumps(contract), unseen & trumps(contract)
    plain = view.hand & ~own
    top = masters(own, unseen, contract)
    cash = _cash(view, plain)
    if D_CASH_FIRST and cash >= 0 and not top and count(own) - count(out) < D_CASH_FIRST - 2:
        return cash
    if own and out:
        surplus = count(own) - count(out)
        if top and surplus >= (G_TOP if contract == GRAND else D_TOP):
            return weakest(top)
        if not top and count(out) > D_LAST and surplus >= (G_LOW if contract == GRAND else D_LOW):
            if D_JACKLEAD == 1 and own & JACKS and out & FAT_CARDS:
                return weakest(own & JACKS)
            if D_JACKLEAD == 2 and own & JACKS:
                return weakest(own & JACKS)
            if own & ~FAT_CARDS:
                return cheapest_trump(own)
    if not plain:
        return weakest(top) if top else cheapest_trump(own)
    if cash >= 0:
        return cash
    if D_RUNTRUMP and top and not out and count(own) > count(plain) + D_RUNTRUMP - 1:
        return weakest(top)
    best_cost, best = 1 << 30, 0
    for suit in range(NUM_SUITS):
        cards = plain & group_cards(suit, contract)
        if cards:
            card = lowest(cards)
            theirs = unseen & group_cards(suit, contract)
            if D_HIGHLEAD and cards & KINGS and theirs & FAT_CARDS and (cards & TENS or D_HIGHLEAD == 2):
                card = lowest(cards & KINGS)
            cost = D_PTS * card_points(card) - D_LEN * count(cards)
            if cards & TENS and not cards & KINGS and theirs & ACES:
                cost += D_TENPEN
            if cost < best_cost:
                best_cost, best = cost, card
    return best


@inner
def _cash(view: View, plain: int) -> int:
    contract, unseen = view.public.contract, unseen_cards(view)
    top = masters(plain, unseen, contract)
    best_left, best = -1, -1
    for suit in range(NUM_SUITS):
        cards = top & group_cards(suit, contract)
        if cards:
            card = highest(cards)
            few = D_CASHFEW_G if contract == GRAND else D_CASHFEW
            if is_expected_to_ruff(view, seat_after(view.seat, 1), card, few):
                continue
            if is_expected_to_ruff(view, seat_after(view.seat, 2), card, few):
                continue
            left = count(unseen & group_cards(suit, contract))
            if left > best_left:
                best_left, best = left, card
    return best


@inner
def _follow(view: View, legal: int) -> int:
    public, contract, unseen = view.public, view.public.contract, unseen_cards(view)
    led, is_last = trick_card(public, 0), cards_in_trick(public) == 2
    winners = legal & beaten_by(best_so_far(view)[0], contract)
    points = points_on_table(view)
    spare = throw_off(view, legal, unseen)
    if not winners:
        return spare
    if not winners & trumps(contract):
        if is_last:
            top = masters(winners, unseen, contract)
            if D_OVER and winners & ~top:
                return highest(winners & ~top)
            return highest(winners)
        if holds_against(view, highest(winners), next_seat(view.seat)):
            return highest(winners)
        if winners & ~FAT_CARDS and points >= D_MIDCOVER - 10:
            return highest(winners & ~FAT_CARDS)
        return spare
    is_ruff = not contains(trumps(contract), led)
    if is_ruff and not contains(trumps(contract), spare):
        needed = D_RUFF_G if contract == GRAND else D_RUFF_LAST if is_last else D_RUFF_MID
        stake = points + card_points(spare)
        is_urgent = defender_points(public) + stake >= 60 or declarer_points(public, view.discards) + points >= 59
        if stake < needed and not is_urgent and not contains(masters(1 << spare, unseen, contract), spare):
            return spare
    fat = winners & FAT_CARDS
    if fat and (is_last or holds_against(view, highest(fat), next_seat(view.seat))):
        if not D_KEEPTRUMP or not masters(fat, unseen, contract):
            return highest(fat)
    if is_last or is_ruff:
        return weakest(winners)
    top = masters(winners, may_hold(view, next_seat(view.seat)), contract)
    if top:
        return weakest(top)
    return cheapest_trump(winners) if points >= D_JACK_WIN else spare
