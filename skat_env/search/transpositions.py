"""The transposition table: what is known of the positions at the start of a trick.

Two positions have the same shape if the same seats hold each suit's highest card that is left, its second
highest, and so on, and likewise the jacks. They allow the same play with the same tricks, and differ only in
what the cards are worth. So a side that is sure of some points in one is sure of them in the other, less what
the cards there have lost in worth. This is Furtak and Buro's payoff similarity (IJCAI 2011).

An entry holds its whole position, so it is never mistaken for another, and it stays true for ever.
"""

import numpy as np

from skat_env.engine.bits import members_of
from skat_env.engine.cards import ACE, JACK, JACKS, NUM_CARDS, NUM_RANKS, NUM_SUITS, RANK_POINTS, SEVENS
from skat_env.engine.jit import inlined
from skat_env.engine.state import NO_CARD, NUM_SEATS
from skat_env.engine.types import Int8, Int32, Int64, Structs, struct_dtype
from skat_env.search.node import Node, cards_in_hands

ENTRY_BITS = 17
NUM_ENTRIES = 1 << ENTRY_BITS
_GOLDEN_RATIO = 0x9E3779B97F4A7C15 - (1 << 64)
_TWICE = 1 << NUM_CARDS | 1  # A factor that repeats a bitboard beside itself.
_SUIT = (1 << JACK) - 1  # A suit's ranks without the jack.

_WORTHS = np.array(
    [([RANK_POINTS[rank] for rank in members_of(ranks)] + [0] * JACK)[:JACK] for ranks in range(_SUIT + 1)]
)
"""[ranks, place]: the points of a suit's cards, from the lowest card up."""
_WORTH_LOST = np.maximum(_WORTHS[:, None] - _WORTHS, 0).sum(axis=2).astype(np.int8)
"""[ranks, as many other ranks]: the points that a suit's cards lose if each becomes its counterpart."""


class Entry:
    shape: Int64  # Never 0, which marks an empty entry.
    cards: Int32  # Those in the hands, without the jacks, which are all worth the same.
    setting: Int8  # The contract and the leader.
    declarer_points: Int8  # What each side is sure of.
    defender_points: Int8
    best_lead: Int8  # It is tried first when the position comes up again.


ENTRY = struct_dtype(Entry)


@inlined
def look_up(entries: Structs, node: Node) -> bool:
    """Set a node's bounds from the entries of its shape. Return whether one is for these very cards."""
    node.key, setting = _shape(node), node.contract * NUM_SEATS + node.seat
    mixed = (node.key + setting) * _GOLDEN_RATIO
    mixed = (mixed ^ (mixed >> NUM_CARDS)) * _GOLDEN_RATIO
    node.slot = (mixed >> (64 - ENTRY_BITS)) & (NUM_ENTRIES - 2)  # The first of a pair of entries.

    cards, declarer_points, defender_points, is_known = cards_in_hands(node) & ~JACKS, 0, 0, False
    node.best_lead = NO_CARD
    for way in range(2):
        entry = entries[node.slot + way]
        if entry.shape == node.key and entry.setting == setting:
            lost = 0
            for shift in range(0, NUM_CARDS, NUM_RANKS):
                lost += _WORTH_LOST[entry.cards >> shift & _SUIT, cards >> shift & _SUIT]
            declarer_points = max(declarer_points, entry.declarer_points - lost)
            defender_points = max(defender_points, entry.defender_points - lost)
            if entry.cards == cards:
                is_known, node.best_lead = True, entry.best_lead
    node.lower, node.upper = declarer_points, node.stake - defender_points
    return is_known


@inlined
def remember(entries: Structs, node: Node) -> None:
    """Store the bounds of a node that was looked up. A pair of entries keeps its two latest positions."""
    entry, cards = entries[node.slot], cards_in_hands(node) & ~JACKS
    if entry.shape != node.key or entry.cards != cards:
        entries[node.slot + 1] = entry
    entry.shape, entry.cards, entry.setting = node.key, cards, node.contract * NUM_SEATS + node.seat
    entry.declarer_points, entry.defender_points = node.lower, node.stake - node.upper
    entry.best_lead = node.best_lead


@inlined
def _shape(node: Node) -> int:
    """Who holds each card, as two bitboards side by side, with the gaps of the played cards closed."""
    owners = (node.hands[0] | node.hands[1]) << NUM_CARDS | node.hands[0] | node.hands[2]
    played = ~cards_in_hands(node)
    for rank in range(ACE - 1, -1, -1):  # In all suits at once, the cards above a gap slide down by one.
        gaps = played & SEVENS << rank
        above = owners & ((gaps << JACK - rank) - gaps) * _TWICE
        owners ^= above ^ above >> 1
    for suit in range(NUM_SUITS - 2, -1, -1):  # The jacks lie a suit apart.
        gap = played & 1 << NUM_RANKS * suit + JACK
        above = owners & (JACKS & -gap) * _TWICE
        owners ^= above ^ (above >> NUM_RANKS & (JACKS >> NUM_RANKS) * _TWICE)
    return owners
