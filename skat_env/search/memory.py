"""The transposition table: what is known of the positions at the start of a trick.

An entry holds its whole position, so it is never mistaken for another, and it stays true for ever.
"""

from skat_env.engine.cards import EIGHTS, JACKS, NUM_CARDS, NUM_RANKS, SEVENS
from skat_env.engine.jit import inner
from skat_env.engine.record import Int8, Int64, Records, record_dtype
from skat_env.engine.state import NUM_SEATS
from skat_env.search.node import Node, cards_in_hands

ENTRY_BITS = 18
NUM_ENTRIES = 1 << ENTRY_BITS
_GOLDEN_RATIO = 0x9E3779B97F4A7C15 - (1 << 64)


class Entry:
    key: Int64  # Never 0, which marks an empty entry.
    setting: Int8
    lower: Int8
    upper: Int8
    best_card: Int8


ENTRY = record_dtype(Entry)


@inner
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


@inner
def _slide(owners: int, held: int, places: int, step: int) -> tuple[int, int]:
    """Fill each empty one of `places` with the card that lies `step` bits above it."""
    filled = places & ~held & (held >> step)
    moved = (owners >> step) & (filled << NUM_CARDS | filled)
    return owners ^ moved ^ (moved << step), held ^ filled ^ (filled << step)


@inner
def _setting(node: Node) -> int:
    return node.contract * NUM_SEATS + node.seat


@inner
def entry_for(entries: Records, node: Node) -> Entry:
    """The one entry that can hold this position. It may hold another."""
    mixed = (node.key + _setting(node)) * _GOLDEN_RATIO
    mixed = (mixed ^ (mixed >> NUM_CARDS)) * _GOLDEN_RATIO
    entry: Entry = entries[(mixed >> (64 - ENTRY_BITS)) & (NUM_ENTRIES - 1)]
    return entry


@inner
def holds(entry: Entry, node: Node) -> bool:
    return entry.key == node.key and entry.setting == _setting(node)


@inner
def remember(entries: Records, node: Node) -> None:
    """Store the bound that the search of a node has proved."""
    entry = entry_for(entries, node)
    if not holds(entry, node):
        entry.key, entry.setting, entry.lower, entry.upper = node.key, _setting(node), 0, node.stake
    if node.best >= node.need:
        entry.lower = node.best
    else:
        entry.upper = node.best
    entry.best_card = node.best_card
