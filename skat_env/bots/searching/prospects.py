"""What each of some moves promises a seat, in the terms in which a person would ask."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from skat_env.bots.policy import PolicyBot
from skat_env.bots.rollouts import play_out
from skat_env.bots.searching.beliefs import Belief
from skat_env.engine.state import NOBODY
from skat_env.game.outcome import outcomes
from skat_env.search.openings import after_each


class Prospect(NamedTuple):
    actions: tuple[int, ...]
    win_chance: float
    """That the seat's side wins the round."""
    points: float
    """What the round can be expected to add to the seat's own score."""


def prospects(policy: PolicyBot, seat: int, belief: Belief, moves: Sequence[Sequence[int]]) -> list[Prospect]:
    """Each move is tried in the same worlds, and the policy plays them out."""
    starts = np.concatenate([after_each(belief.worlds, np.array([move])) for move in moves])
    ends = outcomes(play_out(starts, policy)).reshape(len(moves), -1)
    wins = (ends["declarer"] != NOBODY) & (ends["declarer_won"] == (ends["declarer"] == seat))
    means = (wins @ belief.weights).tolist(), (ends["gains"][..., seat] @ belief.weights).tolist()
    return [*map(Prospect, map(tuple, moves), *means)]
