"""The row kernels behind `BatchEnv` on tensors."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from skat_env.encoding import observation
from skat_env.encoding.tournament import observation as tournament_observation
from skat_env.engine.chance import deal_match, random_member
from skat_env.engine.jit import each_row, inner, kernel, write_row
from skat_env.engine.many import Ints, write_mask
from skat_env.engine.rules import apply_action, is_legal, legal_actions
from skat_env.engine.scoring import RewardWeights, write_rewards
from skat_env.engine.state import (
    DEALER_DECLARES_RULES,
    NOBODY,
    NUM_SEATS,
    ROUND_OVER,
    TOURNAMENT_RULES,
    Table,
    TableArray,
    ViewArray,
)
from skat_env.engine.view import view_actions, write_view
from skat_env.envs.batch_kernels import deal_again
from skat_env.game.start_kernels import StreamArray

Flags: TypeAlias = NDArray[np.bool_]

STEP_NUMBER, ACTION = range(2)
"""The columns of `faults`, which holds each row's first illegal action. Step 0 means none."""


@kernel
def deal(tables: TableArray, streams: StreamArray, target: int, max_rounds: int) -> None:
    for row in each_row(len(tables)):
        deal_match(tables[row], streams, row, NOBODY, target, max_rounds)


@kernel
def sample_actions(tables: TableArray, streams: StreamArray, actions: Ints) -> None:
    for row in each_row(len(tables)):
        actions[row] = random_member(streams, row, legal_actions(tables[row]))


@kernel
def act(
    tables: TableArray,
    streams: StreamArray,
    last_rounds: TableArray,
    actions: Ints,
    weights: tuple[float, float, float],
    rewards: NDArray[np.float32],
    terminated: Flags,
    round_ended: Flags,
    step_number: int,
    faults: Ints,
    has_fault: Flags,
) -> None:
    """Act, and replace finished episodes. A row whose action is illegal stays as it is."""
    for row in each_row(len(tables)):
        table = tables[row]
        if is_legal(table, actions[row]):
            apply_action(table, actions[row])
            write_rewards(table, RewardWeights(*weights), rewards[row])
        else:
            for seat in range(NUM_SEATS):
                rewards[row, seat] = 0.0
            has_fault[0] = True
            if faults[row, STEP_NUMBER] == 0:
                faults[row, STEP_NUMBER], faults[row, ACTION] = step_number, actions[row]
        round_ended[row] = table.public.phase == ROUND_OVER
        terminated[row] = round_ended[row] and deal_again(table, streams, row, last_rounds)


@kernel
def observe(
    tables: TableArray, views: ViewArray, observations: NDArray[Any], masks: NDArray[np.int8], seats: Ints
) -> None:
    for row in each_row(len(tables)):
        _write_turn(tables[row], views, masks, seats, row)
        write_row(observation.write_observation, views[row], observations, row)


@kernel
def observe_tournament(
    tables: TableArray, views: ViewArray, observations: NDArray[Any], masks: NDArray[np.int8], seats: Ints
) -> None:
    for row in each_row(len(tables)):
        _write_turn(tables[row], views, masks, seats, row)
        write_row(tournament_observation.write_observation, views[row], observations, row)


OBSERVE_KERNELS = {DEALER_DECLARES_RULES: observe, TOURNAMENT_RULES: observe_tournament}


@inner
def _write_turn(table: Table, views: ViewArray, masks: NDArray[np.int8], seats: Ints, row: int) -> None:
    seats[row] = table.public.to_move
    write_view(table, table.public.to_move, views[row])
    write_row(write_mask, view_actions(views[row]), masks, row)
