"""Playing the engine's tables to the end of their rounds, as one batch."""

import numpy as np
from numpy.typing import NDArray

from skat_env.bots.base import Bot, choose_actions
from skat_env.engine.cards import TOTAL_POINTS
from skat_env.engine.jit import kernel
from skat_env.engine.scoring import RewardWeights, last_trick_points, write_rewards
from skat_env.engine.state import NO_TARGET, NUM_SEATS, TOURNAMENT_RULES
from skat_env.engine.types import Structs
from skat_env.game import Tables


def play_out(structs: Structs, bot: Bot) -> Structs:
    """Copies of some of the engine's tables, each played to the end of its round."""
    tables = Tables.from_structs(structs)
    tables.last_rounds[:] = structs
    rows = np.flatnonzero(~tables.is_over)
    while len(rows):
        tables.apply(choose_actions(bot, tables, rows), rows)
        rows = rows[~tables.round_ended[rows]]
    return tables.last_rounds


def round_rewards(finished: Structs, weights: RewardWeights) -> NDArray[np.float32]:
    """[tables, 3]: the total rewards of finished rounds, each paid as a single round."""
    rewards = np.zeros((len(finished), NUM_SEATS), np.float32)
    win, points, score = map(float, weights)
    _write_round_rewards(finished.copy(), (win, points, score), rewards)
    return rewards


@kernel
def _write_round_rewards(
    finished: Structs, mix: tuple[float, float, float], rewards: NDArray[np.float32]
) -> None:
    weights = RewardWeights(*mix)
    for row in range(len(finished)):
        public = finished[row].public
        public.target = NO_TARGET
        write_rewards(finished[row], weights, rewards[row])
        if public.ruleset != TOURNAMENT_RULES:  # `score` is paid trick by trick, so add the earlier tricks.
            for seat in range(NUM_SEATS):
                earlier = public.trick_points[seat] - (seat == public.leader) * last_trick_points(public)
                rewards[row, seat] += weights.score * earlier / TOTAL_POINTS
