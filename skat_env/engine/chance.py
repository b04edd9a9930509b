"""Random numbers and dealing.

A stream is one uint64 of SplitMix64 state. Each table draws from a stream of its own, so its deals depend
neither on other tables, nor on threads, nor on the cards that were played.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from skat_env.engine.bits import count, nth_lowest
from skat_env.engine.cards import DECK, NUM_CARDS, NUM_RANKS, NUM_SUITS
from skat_env.engine.jit import inlined, inner
from skat_env.engine.rules import start_match, start_round
from skat_env.engine.state import HAND_SIZE, NOBODY, NUM_SEATS, SKAT_SIZE, Table

Streams: TypeAlias = NDArray[np.uint64]

# In a deal, the free places are numbered through the skat and the hands. Three bytes hold where the skat and
# the first two hands end, each plus 127. Subtracting a place keeps the top bit of the ends beyond it.
_EACH_BYTE = 0x010101
_FREE_ENDS = sum(127 + SKAT_SIZE + hands * HAND_SIZE << 8 * hands for hands in range(3))


@inner
def random_below(streams: Streams, row: int, bound: int) -> int:
    """Draw from `range(bound)` with stream `row`. The bias is under `bound / 2**32`."""
    streams[row] += np.uint64(0x9E3779B97F4A7C15)
    mixed = streams[row]
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    mixed ^= mixed >> np.uint64(31)
    return int(np.int64(mixed >> np.uint64(32))) * bound >> 32


@inlined
def random_member(streams: Streams, row: int, members: int) -> int:
    return nth_lowest(members, random_below(streams, row, count(members)))


@inner
def deal_cards(table: Table, streams: Streams, row: int) -> None:
    """Lay random hands and a skat on the table: each card goes to one of the places that are still free."""
    free_ends = _FREE_ENDS
    skat = up_to_first = up_to_second = 0
    for suit in range(NUM_SUITS):
        ranks = 0  # In each byte, the suit's cards whose place lay before that end.
        for rank in range(NUM_RANKS):
            place = random_below(streams, row, NUM_CARDS - NUM_RANKS * suit - rank)
            is_before = (free_ends - place * _EACH_BYTE) >> 7 & _EACH_BYTE
            free_ends -= is_before
            ranks |= is_before << rank
        skat |= (ranks & 0xFF) << NUM_RANKS * suit
        up_to_first |= (ranks >> 8 & 0xFF) << NUM_RANKS * suit
        up_to_second |= ranks >> 16 << NUM_RANKS * suit
    table.skat, table.hands[0] = skat, up_to_first & ~skat
    table.hands[1], table.hands[2] = up_to_second & ~up_to_first, DECK & ~up_to_second


@inner
def deal_match(table: Table, streams: Streams, row: int, declarer: int, target: int, max_rounds: int) -> None:
    """Begin a match with random cards.

    `declarer` is forehand if there is an auction. With `NOBODY`, the stream picks one.
    """
    drawn = random_below(streams, row, NUM_SEATS)  # Always drawn, so that naming one leaves the cards alone.
    declarer = drawn if declarer == NOBODY else declarer
    start_match(table.public, target, max_rounds)
    deal_cards(table, streams, row)
    start_round(table, declarer, declarer)
