"""Openings: the declarer's ways to finish discarding and name a contract."""

from itertools import combinations

import numpy as np

from skat_env.engine.bits import members_of
from skat_env.engine.jit import kernel
from skat_env.engine.many import Ints
from skat_env.engine.record import Records
from skat_env.engine.rules import apply_action
from skat_env.engine.state import CONTRACT_ACTIONS, SKAT_SIZE


def openings(hand: int, discards: int) -> Ints:
    """Each opening as a row of the actions that are still to come."""
    choices = combinations(members_of(hand), SKAT_SIZE - int(discards).bit_count())
    return np.array([(*cards, contract) for cards in choices for contract in members_of(CONTRACT_ACTIONS)])


def after_each(tables: Records, lines: Ints) -> Records:
    """Each table after each row of legal actions: the first table's outcomes, then the second's, and so on."""
    outcomes = np.empty(len(tables) * len(lines), tables.dtype)
    _play_lines(tables, np.ascontiguousarray(lines, np.int64), outcomes)
    return outcomes


@kernel
def _play_lines(tables: Records, lines: Ints, outcomes: Records) -> None:
    for row in range(len(outcomes)):
        outcomes[row] = tables[row // len(lines)]
        for action in lines[row % len(lines)]:
            apply_action(outcomes[row], action)
