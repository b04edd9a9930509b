"""A defender's card play. A rule that does not apply returns `NO_CARD`."""

from skat_env.bots.heuristic.reading import (
    COST_OF_BARING_A_TEN,
    COST_PER_POINT,
    FAT_CARDS,
    TOO_COSTLY,
    cheapest_trump,
    holds_against,
    masters,
    may_hold,
    may_ruff,
    read_trick,
    throw_off,
)
from skat_env.engine.bits import contains, count, highest, lowest, without_lowest
from skat_env.engine.cards import (
    ACES,
    JACKS,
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

SCARCE = 2
"""The declarer, who could discard, is expected to ruff a suit that has no more unseen cards than this."""
LAST_TRUMPS = 2
WORTH_FORCING_AN_OVERRUFF = 3

# What makes one suit a better lead than another.
GAIN_PER_CARD_THROUGH_THE_DECLARER = 5
GAIN_OF_A_RUFF_FOR_THE_PARTNER = 13
GAIN_OF_CASHING = 100

# What speaks against giving a card to the partner's trick.
COST_OF_GIVING_A_JACK = 20
COST_OF_GIVING_A_TRUMP = 3


@inner
def defender_lead(view: View) -> int:
    contract, theirs = view.public.contract, may_hold(view, view.public.declarer)
    own = view.hand & trumps(contract)
    top = masters(view.hand, theirs, contract)
    if own == view.hand:
        return weakest(top) if top else cheapest_trump(own)
    if own & top and 0 < count(theirs & trumps(contract)) <= LAST_TRUMPS:
        return weakest(own & top)
    best_cost, best = TOO_COSTLY, NO_CARD
    for suit in range(NUM_SUITS):
        cards = view.hand & group_cards(suit, contract)
        left = theirs & group_cards(suit, contract)
        if cards & top:
            card = highest(cards)
            cost = -GAIN_OF_CASHING - count(left) - card_points(card)
        elif cards:
            card, cost = lowest(cards), _cost_of_opening(view, cards, left)
        else:
            continue
        if cost < best_cost:
            best_cost, best = cost, card
    return best


@inner
def _cost_of_opening(view: View, cards: int, left: int) -> int:
    """Lead a long suit through the declarer and a short one up to the declarer, and keep a ten guarded."""
    cost = COST_PER_POINT * card_points(lowest(cards))
    is_through_the_declarer = next_seat(view.seat) == view.public.declarer
    cost += count(cards) * (-GAIN_PER_CARD_THROUGH_THE_DECLARER if is_through_the_declarer else 1)
    if cards & TENS and left & ACES:
        cost += COST_OF_BARING_A_TEN
    partner = next_seat(view.public.declarer if is_through_the_declarer else view.seat)
    if may_ruff(view, partner, lowest(cards), 0):
        cost -= GAIN_OF_A_RUFF_FOR_THE_PARTNER
    return cost


@inner
def defender_follow(view: View, legal: int) -> int:
    contract, declarer = view.public.contract, view.public.declarer
    head, holder, points = read_trick(view)
    winners = legal & beaten_by(head, contract)
    is_last = cards_in_trick(view.public) == 2
    spare = throw_off(view, legal, may_hold(view, declarer))
    card = NO_CARD
    if holder != declarer:
        if is_last or holds_against(view, head, declarer, SCARCE):
            card = _give_points(view, legal)
        elif winners:
            card = _overtake_partner(view, winners, points)
    elif winners:
        card = _beat_declarer(view, winners, points + card_points(spare) * contains(FAT_CARDS, spare))
    elif not is_last and _partner_should_win(view, head):
        card = _give_points(view, legal)
    return spare if card == NO_CARD else card


@inner
def _give_points(view: View, cards: int) -> int:
    """Smear: the most points for the partner's trick. Of two equal cards, keep a possible winner."""
    contract, theirs = view.public.contract, may_hold(view, view.public.declarer)
    top = masters(cards, theirs, contract)
    best_cost, best = TOO_COSTLY, NO_CARD
    while cards:
        card, cards = lowest(cards), without_lowest(cards)
        cost = -COST_PER_POINT * card_points(card)
        if contains(trumps(contract), card):
            cost += COST_OF_GIVING_A_JACK if contains(JACKS, card) else COST_OF_GIVING_A_TRUMP
        if contains(top, card) and theirs & same_group(card, contract):
            cost += 1
        if cost < best_cost:
            best_cost, best = cost, card
    return best


@inner
def _partner_should_win(view: View, led: int) -> bool:
    """Whether the partner, who plays last, is likely to beat the declarer's lead."""
    contract, partner = view.public.contract, next_seat(view.seat)
    higher = may_hold(view, partner) & same_group(led, contract) & beaten_by(led, contract)
    if contains(trumps(contract), led):
        return count(higher) >= 2  # A single higher trump is probably the declarer's.
    return higher != 0 or may_ruff(view, partner, led, 0)


@inner
def _overtake_partner(view: View, winners: int, points: int) -> int:
    """The declarer plays last and may beat the partner's lead: secure the trick, or make it costly."""
    contract, declarer, led = view.public.contract, view.public.declarer, trick_card(view.public, 0)
    lean = winners & ~FAT_CARDS
    if not winners & trumps(contract):
        if holds_against(view, highest(winners), declarer, SCARCE):
            return highest(winners)
        return highest(lean) if lean and not may_ruff(view, declarer, led, 1) else NO_CARD
    if contains(trumps(contract), led):
        return NO_CARD
    if holds_against(view, weakest(winners), declarer, SCARCE):
        return highest(winners & FAT_CARDS) if winners & FAT_CARDS else weakest(winners)
    if lean and points >= WORTH_FORCING_AN_OVERRUFF:
        return lowest(lean & JACKS) if lean & JACKS else highest(lean)
    return NO_CARD


@inner
def _beat_declarer(view: View, winners: int, stake: int) -> int:
    """Take the trick with the most points; but the ace waits for the ten, and a trump for some points."""
    contract, best = view.public.contract, highest(winners)
    if not winners & trumps(contract):
        ten_is_out = may_hold(view, view.public.declarer) & same_group(best, contract) & TENS
        return highest(winners & ~ACES) if ten_is_out and winners & ~ACES else best
    if stake == 0 and not winners & FAT_CARDS:
        return NO_CARD
    return highest(winners & ~JACKS or winners)
