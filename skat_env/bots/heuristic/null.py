"""Null: a hand's risk of taking a trick, and the card play of both sides. A suit runs 7 8 9 T J Q K A.

A card is safe if the others hold no more cards below it than its owner does, as with 7 9 J K. Each further
card of theirs is a gap. The risks were fitted to this bot's results; a small risk is about a percentage.
"""

from skat_env.bots.heuristic.reading import TOO_COSTLY, may_hold, others_may_hold, read_trick
from skat_env.engine.bits import count, lowest, without_lowest
from skat_env.engine.cards import DECK, NULL, NUM_SUITS, beaten_by, group_cards, lower_in_group, same_group
from skat_env.engine.jit import inner
from skat_env.engine.state import NO_CARD, View
from skat_env.engine.tricks import cards_in_trick, next_seat, trick_card
from skat_env.engine.view import unseen_cards, view_actions

RISK_OF_GAPS = (0, 0, 40, 90, 140, 180, 200, 200)
"""By the most gaps under any card of the suit."""
RISK_PER_UNSAFE_CARD = 10
RISK_PER_CARD_WITHOUT_THE_LOWEST = 7
RISK_OF_LEADING_OVER = (0, 3, 20, 50)
"""By the unseen cards under the declarer's lead. The last entry stands for more."""

# What makes one suit a better lead for a defender than another. Each card in it adds 1.
COST_OF_A_FREE_DISCARD = 40
GAIN_PER_CARD_THE_DECLARER_SPENT = 3
GAIN_OF_A_WEAK_SUIT = 20
GAIN_OF_A_DISCARD_FOR_THE_PARTNER = 30

# What speaks against a defender's discard. Each card in its suit adds 1.
COST_PER_CARD_IT_COULD_CATCH = 2
COST_OF_A_SAFE_SUIT = 6


@inner
def suit_risk(own: int, out: int) -> int:
    """The risk of one suit's cards, when the others may hold `out` of it."""
    most_gaps = unsafe = 0
    has_lowest, cards = False, own
    while cards:
        lower, cards = lower_in_group(lowest(cards), NULL), without_lowest(cards)
        gaps = count(out & lower) - count(own & lower)
        most_gaps, unsafe = max(most_gaps, gaps), unsafe + (gaps > 0)
        has_lowest |= out & lower == 0
    risk = RISK_OF_GAPS[most_gaps] + RISK_PER_UNSAFE_CARD * unsafe
    return risk if has_lowest else risk + RISK_PER_CARD_WITHOUT_THE_LOWEST * count(own)


@inner
def evaluate_null(hand: int, discards: int) -> int:
    """Zero for a hand that cannot be beaten, and less for any other."""
    risk, out = 0, DECK & ~hand & ~discards
    for suit in range(NUM_SUITS):
        risk += suit_risk(hand & group_cards(suit, NULL), out & group_cards(suit, NULL))
    return -risk


@inner
def risk_removed(hand: int, out: int, card: int) -> int:
    """How much the risk falls once this card is gone."""
    own, out = hand & same_group(card, NULL), out & same_group(card, NULL)
    return suit_risk(own, out) - suit_risk(own & ~(1 << card), out)


@inner
def riskiest_card(hand: int, out: int) -> int:
    """The top card of the suit that gains most by losing it."""
    most, best = -1, NO_CARD
    for suit in range(NUM_SUITS):
        cards = hand & group_cards(suit, NULL)
        if cards:
            card = null_highest(cards)
            gain = risk_removed(hand, out, card)
            if best == NO_CARD or gain > most:
                most, best = gain, card
    return best


@inner
def null_highest(cards: int) -> int:
    """The highest of some cards of one suit."""
    while cards & beaten_by(lowest(cards), NULL):
        cards &= beaten_by(lowest(cards), NULL)
    return lowest(cards)


@inner
def null_lowest(cards: int) -> int:
    """The lowest of some cards of one suit."""
    while cards & lower_in_group(lowest(cards), NULL):
        cards &= lower_in_group(lowest(cards), NULL)
    return lowest(cards)


@inner
def choose_null_card(view: View) -> int:
    is_declarer = view.seat == view.public.declarer
    if cards_in_trick(view.public) == 0:
        return _declarer_lead(view) if is_declarer else _defender_lead(view)
    if view.hand & same_group(trick_card(view.public, 0), NULL):
        legal = view_actions(view)
        return _declarer_follow(view, legal) if is_declarer else _defender_follow(view, legal)
    return riskiest_card(view.hand, others_may_hold(view)) if is_declarer else _defender_discard(view)


@inner
def _declarer_lead(view: View) -> int:
    """Lead a card that somebody must beat, and if possible one that would be a danger later."""
    out, cards = others_may_hold(view), view.hand
    best_cost, best = TOO_COSTLY, lowest(cards)
    while cards:
        card, cards = lowest(cards), without_lowest(cards)
        under = min(count(out & lower_in_group(card, NULL)), len(RISK_OF_LEADING_OVER) - 1)
        # The longer the suit, the likelier it is that a defender need not follow.
        cost = RISK_OF_LEADING_OVER[under] * count(view.hand & same_group(card, NULL))
        cost -= risk_removed(view.hand, out, card)
        if out & beaten_by(card, NULL) and cost < best_cost:
            best_cost, best = cost, card
    return best


@inner
def _declarer_follow(view: View, legal: int) -> int:
    """Stay just under the trick; or else as low as can be, for the last player may have to go over."""
    under = legal & lower_in_group(read_trick(view)[0], NULL)
    return null_highest(under) if under else null_lowest(legal)


@inner
def _defender_lead(view: View) -> int:
    """Lead low from a short suit, or where an open hand is weak, for as long as the declarer follows."""
    declarer = view.public.declarer
    partner = next_seat(declarer if next_seat(view.seat) == declarer else view.seat)
    theirs, partners = may_hold(view, declarer), may_hold(view, partner)
    best_cost, best = TOO_COSTLY, NO_CARD
    for suit in range(NUM_SUITS):
        cards = group_cards(suit, NULL)
        if not view.hand & cards:
            continue
        spent = count(view.public.played[declarer] & cards)
        cost = count(view.hand & cards) - GAIN_PER_CARD_THE_DECLARER_SPENT * spent
        if not theirs & cards:
            cost += COST_OF_A_FREE_DISCARD
        elif _is_weak(view, cards):
            cost -= GAIN_OF_A_WEAK_SUIT
        if theirs & cards and not partners & cards:
            cost -= GAIN_OF_A_DISCARD_FOR_THE_PARTNER
        if cost < best_cost:
            best_cost, best = cost, null_lowest(view.hand & cards)
    return _as_low_as(view.hand, best, theirs)


@inner
def _defender_follow(view: View, legal: int) -> int:
    """Keep the trick low while the declarer may still take it. After that, be rid of the highest card."""
    declarer = view.public.declarer
    head, holder, _ = read_trick(view)
    under = legal & lower_in_group(head, NULL)
    if holder == declarer:
        return null_highest(under or legal)
    if cards_in_trick(view.public) == 2 or view.public.leader == declarer:
        return null_highest(legal)
    return _as_low_as(legal, head if under else null_lowest(legal), may_hold(view, declarer))


@inner
def _defender_discard(view: View) -> int:
    """Unblock a short suit in which the declarer may be caught, and keep the cards that could do it."""
    theirs = may_hold(view, view.public.declarer)
    best_cost, best = TOO_COSTLY, NO_CARD
    for suit in range(NUM_SUITS):
        cards = group_cards(suit, NULL)
        if not view.hand & cards:
            continue
        card = null_highest(view.hand & cards)
        cost = count(view.hand & cards) + COST_PER_CARD_IT_COULD_CATCH * count(theirs & beaten_by(card, NULL))
        if not theirs & cards or (view.open_hand and not _is_weak(view, cards)):
            cost += COST_OF_A_SAFE_SUIT
        if cost < best_cost:
            best_cost, best = cost, card
    return best


@inner
def _is_weak(view: View, suit: int) -> bool:
    """Whether an open hand shows a gap among these cards."""
    return suit_risk(view.open_hand & suit, (view.hand | unseen_cards(view)) & ~view.open_hand & suit) > 0


@inner
def _as_low_as(cards: int, card: int, theirs: int) -> int:
    """The highest of `cards` in the suit of `card` that lets no more of `theirs` stay under it."""
    over = theirs & beaten_by(card, NULL)
    return null_highest(cards & (lower_in_group(null_lowest(over), NULL) if over else same_group(card, NULL)))
