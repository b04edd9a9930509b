"""The prior: the few moves that are worth a search. A move is a row of actions; the policy's own is first."""

import numpy as np
from numpy.typing import NDArray

from skat_env.bots.policy import PolicyBot
from skat_env.engine import many
from skat_env.engine.many import Ints
from skat_env.engine.state import JUMP, VIEW
from skat_env.engine.types import Structs
from skat_env.game.seeds import random_streams
from skat_env.game.tables import action_masks
from skat_env.game.view import SeatView
from skat_env.search.openings import after_each
from skat_env.search.worlds import sample_worlds

_ACTIONS, _OPENINGS = 5, 3


def whole_moves(policy: PolicyBot, view: SeatView) -> list[tuple[int, ...]]:
    """What a person might weigh: each action but a jump, or the likeliest discards with their contracts."""
    if view.phase == "discard":
        return [*map(tuple, likeliest_openings(policy, view).tolist())]
    probabilities = policy.probabilities(view)
    actions = sorted(view.legal_actions(), key=lambda action: -probabilities[action])
    return [(action,) for action in actions if action != JUMP]


def likeliest_actions(policy: PolicyBot, view: SeatView, actions: list[int]) -> Ints:
    probabilities = policy.probabilities(view)
    return np.reshape(sorted(actions, key=lambda action: -probabilities[action])[:_ACTIONS], (-1, 1))


def likeliest_openings(policy: PolicyBot, view: SeatView) -> Ints:
    """The discards that are still to come, and a contract. Each contract is there, however unlikely."""
    lines, chances = _all_openings(policy, view)
    # The order of two discards makes no difference, so the likelier order stands for both.
    order = np.argsort(-chances, kind="stable")
    _, firsts, twins = np.unique((1 << lines[order]).sum(axis=1), return_index=True, return_inverse=True)
    lines = lines[order[firsts[np.argsort(-np.bincount(twins, chances[order]), kind="stable")]]]
    best_of_contracts = np.unique(lines[:, -1], return_index=True)[1]
    return np.asarray(lines[np.union1d(np.arange(_OPENINGS), best_of_contracts)])


def _all_openings(policy: PolicyBot, view: SeatView) -> tuple[Ints, NDArray[np.float64]]:
    table = sample_worlds(view.struct, random_streams(0), 1)  # The declarer sees the same in any world.
    lines, chances = np.empty((1, 0), np.int64), np.ones(1)
    for _ in range(1 if view.phase == "contract" else 3 - len(view.discards)):
        views = _mover_views(after_each(table, lines))
        rows, actions = action_masks(views).nonzero()
        chances = chances[rows] * policy.probabilities_batch(views)[rows, actions]
        lines = np.column_stack([lines[rows], actions])
    return lines, chances


def _mover_views(tables: Structs) -> Structs:
    views = np.zeros(len(tables), VIEW)
    many.write_mover_views(tables, views)
    return views
