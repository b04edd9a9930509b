"""A defender's card play."""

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
from skat_env.engine.bits import contains, count, highest, lowest, without_lowest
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

F_CASHFEW = 2
F_LEN_MID = 2
F_LEN_LAST = -1
F_TENPEN = 8
F_ACEPEN = 4
F_FORCE = 6
F_PRUFF = 10
F_PTS = 2
F_DRAW = 2
F_KEEPMASTER = 3
F_RUFF = 0
F_JACKWIN = 0
F_GAMBLE = 0
F_SMEARTRUMP = 1
F_COVER = 1
F_MIDRUFF = 3
F_PARTNERMASTER = 0


@inner
def defender_card(view: View, legal: int) -> int:
    return _defender_lead(view) if cards_in_trick(view.public) == 0 else _defender_follow(view, legal)


@inner
def _defender_lead(view: View) -> int:
    contract, declarer = view.public.contract, view.public.declarer
    partner = 3 - declarer - view.seat
    theirs = may_hold(view, declarer)
    own = view.hand & trumps(contract)
    top = masters(view.hand, theirs, contract)
    if own == view.hand:
        return weakest(top) if top else cheapest_trump(own)
    if own & top and 0 < count(theirs & trumps(contract)) <= F_DRAW:
        return weakest(own & top)
    best_cost, best = 1 << 30, 0
    for suit in range(NUM_SUITS):
        cards = view.hand & group_cards(suit, contract)
        if not cards:
            continue
        card = lowest(cards)
        left = theirs & group_cards(suit, contract)
        if cards & top and not is_expected_to_ruff(view, declarer, card, F_CASHFEW):
            card = highest(cards)
            cost = -100 - count(left) - card_points(card)
        else:
            length = F_LEN_MID if next_seat(view.seat) == declarer else F_LEN_LAST
            cost = F_PTS * card_points(card) - length * count(cards)
            if cards & TENS and left & ACES:
                cost += F_TENPEN
            if cards & ACES:
                cost += F_ACEPEN
            if not left:
                cost -= F_FORCE
            if is_expected_to_ruff(view, partner, card, 0):
                cost -= F_PRUFF
        if cost < best_cost:
            best_cost, best = cost, card
    return best


@inner
def _give_points(view: View, cards: int) -> int:
    contract = view.public.contract
    theirs = may_hold(view, view.public.declarer)
    top = masters(cards, theirs, contract)
    best_gain, best = -(1 << 30), 0
    while cards:
        card = lowest(cards)
        cards = without_lowest(cards)
        gain = 2 * card_points(card)
        if contains(JACKS, card):
            gain -= 20
        elif contains(trumps(contract), card):
            gain -= F_SMEARTRUMP
        if contains(top, card) and theirs & same_group(card, contract):
            gain -= F_KEEPMASTER
        if gain > best_gain:
            best_gain, best = gain, card
    return best


@inner
def _defender_follow(view: View, legal: int) -> int:
    public, contract, declarer = view.public, view.public.contract, view.public.declarer
    led, is_last = trick_card(public, 0), cards_in_trick(public) == 2
    head, holder = best_so_far(view)
    theirs = may_hold(view, declarer)
    winners = legal & beaten_by(head, contract)
    points = points_on_table(view)
    spare = throw_off(view, legal, theirs)
    if holder != declarer:
        if is_last or holds_against(view, head, declarer):
            return _give_points(view, legal)
        if winners and not winners & trumps(contract):
            if holds_against(view, highest(winners), declarer):
                return highest(winners)
            if F_COVER and winners & ~FAT_CARDS and not is_expected_to_ruff(view, declarer, led, 1):
                return highest(winners & ~FAT_CARDS)
        elif winners and not contains(trumps(contract), led):
            if holds_against(view, weakest(winners), declarer):
                return highest(winners & FAT_CARDS) if winners & FAT_CARDS else weakest(winners)
            if points >= F_MIDRUFF and winners & ~FAT_CARDS:
                return strongest(winners & ~FAT_CARDS)
        return spare
    if not winners:
        if not is_last and F_GAMBLE:
            higher = may_hold(view, next_seat(view.seat)) & beaten_by(head, contract) & same_group(led, contract)
            if count(higher) >= F_GAMBLE:
                return _give_points(view, legal)
        return spare
    if not winners & trumps(contract):
        return highest(winners)
    if winners & FAT_CARDS:
        return highest(winners & FAT_CARDS)
    if points < (F_JACKWIN if contains(trumps(contract), led) else F_RUFF) and not contains(FAT_CARDS, spare):
        return spare
    return highest(winners & ~JACKS) if winners & ~JACKS else weakest(winners)
