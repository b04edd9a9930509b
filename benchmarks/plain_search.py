"""The solver's baseline: textbook alpha-beta, compiled like the solver and on the same nodes.

It has no transposition table, no bounds and no move ordering, so a full deal would take it too long.
"""

import numba
import numpy as np

from skat_env.engine.bits import lowest, without_lowest
from skat_env.engine.cards import TOTAL_POINTS, following_cards
from skat_env.engine.many import Ints
from skat_env.engine.scoring import declarer_points
from skat_env.engine.types import Structs
from skat_env.search.node import DECLARER, MAX_NODES, NODE, copy_position, play_card


def plain_values(tables: Structs) -> Ints:
    """The declarer's final card points at each table."""
    values = np.empty(len(tables), np.int64)
    _solve_tables(tables, np.zeros(MAX_NODES, NODE), values)
    return values


@numba.njit(_nrt=False)  # type: ignore[untyped-decorator]
def _solve_tables(tables: Structs, nodes: Structs, values: Ints) -> None:
    for row in range(len(tables)):
        copy_position(tables[row], nodes[0])
        taken = declarer_points(tables[row].public, tables[row].discards)
        values[row] = taken + _alpha_beta(nodes, 0, 0, TOTAL_POINTS)


@numba.njit(_nrt=False)  # type: ignore[untyped-decorator]
def _alpha_beta(nodes: Structs, depth: int, alpha: int, beta: int) -> int:
    node = nodes[depth]
    hand = node.hands[node.seat]
    if hand == 0:
        return 0
    child = nodes[depth + 1]
    cards = following_cards(hand, node.led, node.contract) if node.place else hand
    while cards and alpha < beta:
        play_card(node, lowest(cards), child)
        cards = without_lowest(cards)
        value = child.banked + _alpha_beta(nodes, depth + 1, alpha - child.banked, beta - child.banked)
        alpha, beta = (max(alpha, value), beta) if node.seat == DECLARER else (alpha, min(beta, value))
    return alpha if node.seat == DECLARER else beta
