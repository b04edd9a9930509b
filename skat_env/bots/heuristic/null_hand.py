"""How likely a hand is to take a trick in Null, where a suit runs 7 8 9 T J Q K A.

A card is safe if the others hold no more cards below it than its owner does, as with 7 9 J K. Each further
card of theirs is a gap. The risks were fitted to this bot's results. A small one is about a percentage.
"""

from skat_env.engine.bits import count, lowest, without_lowest
from skat_env.engine.cards import DECK, NULL, NUM_SUITS, beaten_by, group_cards, lower_in_group, same_group
from skat_env.engine.jit import inner
from skat_env.engine.state import NO_CARD

RISK_OF_GAPS = (0, 0, 40, 90, 140, 180, 200, 200)
"""By the most gaps under any card of the suit."""
RISK_PER_UNSAFE_CARD = 10
RISK_PER_CARD_WITHOUT_THE_LOWEST = 7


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
def relief(hand: int, out: int, card: int) -> int:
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
            gain = relief(hand, out, card)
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
