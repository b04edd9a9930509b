"""The kernels behind `BatchEnv`. `legal` holds the set of legal actions of each row."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from skat_env.encoding.observation import write_observation
from skat_env.engine.bits import contains
from skat_env.engine.chance import Streams, deal_match, random_member
from skat_env.engine.jit import kernel
from skat_env.engine.many import Ints, finish_round, write_mask
from skat_env.engine.record import Records
from skat_env.engine.rules import apply_action, legal_actions
from skat_env.engine.scoring import RewardWeights, write_rewards
from skat_env.engine.state import NOBODY, NUM_ACTIONS, ROUND_OVER
from skat_env.engine.view import view_actions, write_view
from skat_env.envs.crew import Rows


@kernel
def write_legal_sets(tables: Records, legal: Ints) -> None:
    for row in range(len(tables)):
        legal[row] = legal_actions(tables[row])


@kernel
def are_legal(legal: Ints, actions: Ints) -> bool:
    all_legal = True
    for row in range(len(legal)):  # With no early exit, the loop runs on vector instructions.
        action = actions[row]
        all_legal &= 0 <= action < NUM_ACTIONS and contains(legal[row], action)
    return all_legal


@kernel
def sample_actions(legal: Ints, streams: Streams, actions: Ints) -> None:
    for row in range(len(legal)):
        actions[row] = random_member(streams, row, legal[row])


@kernel
def step_rows(
    rows: Rows,
    tables: Records,
    streams: Streams,
    last_rounds: Records,
    legal: Ints,
    actions: Ints,
    weights: tuple[float, float, float],
    scratch: Records,
    observations: NDArray[Any],
    masks: NDArray[np.int8],
    seats: Ints,
    rewards: NDArray[np.float32],
    terminated: NDArray[np.bool_],
) -> None:
    """Act, replace finished episodes and observe, in one pass. With no actions, only observe."""
    view = scratch[0]
    for row in range(rows[0], rows[1]):
        table = tables[row]
        public = table.public
        if len(actions):
            apply_action(table, actions[row])
        write_rewards(table, RewardWeights(*weights), rewards[row])
        terminated[row] = public.phase == ROUND_OVER and finish_round(table, streams, row, last_rounds)
        if terminated[row]:
            deal_match(table, streams, row, NOBODY, public.target, public.max_rounds)
        write_view(table, public.to_move, view)
        write_observation(view, observations[row])
        legal[row] = view_actions(view)
        write_mask(legal[row], masks[row])
        seats[row] = public.to_move
