"""Cards, contracts, and how each contract orders the cards.

A card is `8 * suit + rank`. A set of cards is a bitboard with one byte for each suit:

    bit   31 ...... 24   23 ...... 16   15 ....... 8   7 6 5 4 3 2 1 0
          diamonds       hearts         spades         J A T K Q 9 8 7 of clubs
"""

import numpy as np

from skat_env.engine.bits import contains, members_of, unsigned
from skat_env.engine.jit import inner

NUM_SUITS, NUM_RANKS, NUM_CARDS = 4, 8, 32
SEVEN, EIGHT, NINE, QUEEN, KING, TEN, ACE, JACK = range(NUM_RANKS)

NUM_CONTRACTS = 5
CLUBS, SPADES, HEARTS, DIAMONDS, GRAND = range(NUM_CONTRACTS)
NULL, NUM_TOURNAMENT_CONTRACTS = NUM_CONTRACTS, NUM_CONTRACTS + 1

# For following suit, the cards fall into five groups: the four plain suits, and the trumps.
NUM_GROUPS = 5
TRUMP_GROUP = 4

DECK = (1 << NUM_CARDS) - 1
SEVENS, EIGHTS, NINES, QUEENS, KINGS, TENS, ACES, JACKS = (0x01010101 << rank for rank in range(NUM_RANKS))

RANK_POINTS = (0, 0, 0, 3, 4, 10, 11, 2)
CARD_POINTS = np.array(RANK_POINTS * NUM_SUITS, np.int64)
TOTAL_POINTS = 120
# The points of each set of one suit's cards.
_SUIT_POINTS = np.array([np.take(RANK_POINTS, members_of(ranks)).sum() for ranks in range(256)], np.uint8)


def ranked_groups(contract: int) -> list[list[int]]:
    """The cards of each group, strongest first. The trump suit's own group is empty."""
    if contract == NULL:
        ranks = (ACE, KING, QUEEN, JACK, TEN, NINE, EIGHT, SEVEN)
        return [*([NUM_RANKS * suit + rank for rank in ranks] for suit in range(NUM_SUITS)), []]
    groups = [[NUM_RANKS * suit + rank for rank in range(ACE, -1, -1)] for suit in range(NUM_SUITS)]
    trumps = [NUM_RANKS * suit + JACK for suit in range(NUM_SUITS)]
    if contract != GRAND:
        trumps += groups[contract]
        groups[contract] = []
    return [*groups, trumps]


def card_set(cards: list[int] | tuple[int, ...]) -> int:
    """The bitboard of distinct cards. For Python callers."""
    return sum(1 << card for card in cards)


GROUP_CARDS = np.zeros((NUM_TOURNAMENT_CONTRACTS, NUM_GROUPS), np.int64)
"""[contract, group]: the set of the group's cards."""
GROUP_OF = np.zeros((NUM_TOURNAMENT_CONTRACTS, NUM_CARDS), np.int64)
"""[contract, card]: the card's group."""
SAME_GROUP = np.zeros((NUM_TOURNAMENT_CONTRACTS, NUM_CARDS), np.int64)
"""[contract, card]: the set of the cards that follow it, itself included."""
BEATEN_BY = np.zeros((NUM_TOURNAMENT_CONTRACTS, NUM_CARDS), np.int64)
"""[contract, card]: the set of the cards that take the trick from it."""


def _fill_tables(contract: int) -> None:
    groups = ranked_groups(contract)
    for group, cards in enumerate(groups):
        GROUP_CARDS[contract, group] = card_set(cards)
        ruffs = [] if group == TRUMP_GROUP else groups[TRUMP_GROUP]
        for place, card in enumerate(cards):
            GROUP_OF[contract, card] = group
            SAME_GROUP[contract, card] = card_set(cards)
            BEATEN_BY[contract, card] = card_set(cards[:place] + ruffs)


for _contract in range(NUM_TOURNAMENT_CONTRACTS):
    _fill_tables(_contract)


@inner
def rank_of(card: int) -> int:
    return card % NUM_RANKS


@inner
def card_points(card: int) -> int:
    return int(CARD_POINTS[card % NUM_CARDS])


@inner
def points_of(cards: int) -> int:
    points = 0
    for suit in range(NUM_SUITS):
        points += int(np.int64(_SUIT_POINTS[unsigned(cards >> NUM_RANKS * suit)]))
    return points


@inner
def group_cards(group: int, contract: int) -> int:
    return int(GROUP_CARDS[contract, group])


@inner
def trumps(contract: int) -> int:
    return group_cards(TRUMP_GROUP, contract)


@inner
def same_group(card: int, contract: int) -> int:
    """The cards that follow `card`, itself included."""
    return int(SAME_GROUP[contract, card % NUM_CARDS])


@inner
def beaten_by(card: int, contract: int) -> int:
    """The cards that take a trick from `card` while it is winning."""
    return int(BEATEN_BY[contract, card % NUM_CARDS])


@inner
def beats(card: int, winning_card: int, contract: int) -> bool:
    return contains(beaten_by(winning_card, contract), card)


@inner
def higher_in_group(card: int, contract: int) -> int:
    return same_group(card, contract) & beaten_by(card, contract)


@inner
def lower_in_group(card: int, contract: int) -> int:
    return same_group(card, contract) & ~beaten_by(card, contract) & ~(1 << card)


@inner
def following_cards(hand: int, led: int, contract: int) -> int:
    """The cards of `hand` that may be played to `led`: those that follow it, or else any."""
    following = hand & same_group(led, contract)
    return following if following else hand


@inner
def winning_place(first: int, second: int, third: int, contract: int) -> int:
    """Which card takes the trick: 0, 1 or 2."""
    second_wins = beats(second, first, contract)
    return max(int(second_wins), 2 * beats(third, second if second_wins else first, contract))
