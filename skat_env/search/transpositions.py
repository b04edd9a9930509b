"""The transposition table: what is known of the positions at the start of a trick.

An entry holds its whole position, so it is never mistaken for another, and it stays true for ever.
"""

from skat_env.engine.cards import EIGHTS, JACKS, NUM_CARDS, NUM_RANKS, SEVENS
from skat_env.engine.jit import inlined
from skat_env.engine.state import NUM_SEATS
from skat_env.engine.types import Int8, Int64, Structs, struct_dtype
from skat_env.search.bounds import sure_bounds
from skat_env.search.node import Node, cards_in_hands

ENTRY_BITS = 18
NUM_ENTRIES = 1 << ENTRY_BITS
_GOLDEN_RATIO = 0x9E3779B97F4A7C15 - (1 << 64)


class Entry:
    key: Int64  # Never 0, which marks an empty entry.
    setting: Int8  # The contract and the leader.
    lower: Int8  # The value lies between these two.
    upper: Int8


ENTRY = struct_dtype(Entry)


@inlined
def position_key(node: Node) -> int:
    """Who holds each card, as two bitboards side by side, the same for all equivalent positions.

    Among the jacks, and among the 7, 8 and 9 of a suit, the points are equal and only the order counts. So
    these cards slide down into the gaps that played ones have left.
    """
    owners = (node.hands[0] | node.hands[1]) << NUM_CARDS | node.hands[0] | node.hands[2]
    held = cards_in_hands(node)
    for _ in range(2):
        owners, held = _slide(owners, held, SEVENS | EIGHTS, 1)
    for _ in range(3):
        owners, held = _slide(owners, held, JACKS >> NUM_RANKS, NUM_RANKS)
    return owners


@inlined
def _slide(owners: int, held: int, places: int, step: int) -> tuple[int, int]:
    """Fill each empty one of `places` with the card that lies `step` bits above it."""
    filled = places & ~held & (held >> step)
    moved = (owners >> step) & (filled << NUM_CARDS | filled)
    return owners ^ moved ^ (moved << step), held ^ filled ^ (filled << step)


@inlined
def entry_for(entries: Structs, node: Node) -> Entry:
    """The entry of a node whose key is set. A new one takes the place of whatever was there."""
    setting = node.contract * NUM_SEATS + node.seat
    mixed = (node.key + setting) * _GOLDEN_RATIO
    mixed = (mixed ^ (mixed >> NUM_CARDS)) * _GOLDEN_RATIO
    entry: Entry = entries[(mixed >> (64 - ENTRY_BITS)) & (NUM_ENTRIES - 1)]
    if entry.key != node.key or entry.setting != setting:
        entry.key, entry.setting = node.key, setting
        entry.lower, entry.upper = sure_bounds(node)
    return entry
