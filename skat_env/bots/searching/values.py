"""The evaluator: what a move is worth to its seat in a world, once the policy has played the round out."""

import numpy as np
from numpy.typing import NDArray

from skat_env.bots.rollouts import round_rewards
from skat_env.bots.searching.matches import match_chances
from skat_env.engine.scoring import RewardWeights
from skat_env.engine.state import NO_TARGET
from skat_env.engine.types import Structs
from skat_env.game.view import SeatView
from skat_env.search.solver import thread_solver

_ROUND = RewardWeights(win=1, points=0.1)  # Card points only break ties.
_TOURNAMENT = RewardWeights(points=100)  # A reward counts hundreds of tournament points.
SOLVED_TRICKS = 8


def move_values(view: SeatView, after: Structs, finished: Structs) -> NDArray[np.float64]:
    """[worlds, moves], like the tables just after each move and those at the end of the round."""
    if not is_single_round(view):
        return match_chances(finished, view.seat)
    weights = _TOURNAMENT if view.ruleset.has_auction else _ROUND
    values = round_rewards(finished.ravel(), weights)[:, view.seat].astype(np.float64)
    if not view.ruleset.has_auction and len(view.hand) <= SOLVED_TRICKS:
        # A rollout counts on opponents who play like the policy, and the solver on ones who see all cards.
        stake = 1 if view.seat == view.declarer else -0.5
        values += np.where(thread_solver().are_made(after.ravel()), stake, -stake)
    return values.reshape(after.shape)


def is_single_round(view: SeatView) -> bool:
    return bool(view.struct["public"]["target"][0] == NO_TARGET)
