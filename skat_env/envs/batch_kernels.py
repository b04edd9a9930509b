"""The kernels behind `BatchEnv`. `legal` holds the set of legal actions of each row."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from skat_env.encoding.observation import OBSERVATION, write_observation
from skat_env.encoding.tournament import observation as tournament_observation
from skat_env.engine.bits import unsigned
from skat_env.engine.chance import Streams, deal_match, random_member
from skat_env.engine.jit import inlined, inner, kernel
from skat_env.engine.many import Ints, finish_round, write_mask
from skat_env.engine.rules import actions_for, apply_action, legal_actions
from skat_env.engine.scoring import RewardWeights, write_rewards
from skat_env.engine.state import (
    DEALER_DECLARES_RULES,
    NOBODY,
    ROUND_OVER,
    TOURNAMENT_RULES,
    Table,
)
from skat_env.engine.types import Structs
from skat_env.engine.view import LiveView, private_cards
from skat_env.envs.resources import Rows

_BIT_NUMBERS = 63
_CACHE_LINE = 64
_ROWS_AHEAD = 3
_SIZE, _TOURNAMENT_SIZE = OBSERVATION.size, tournament_observation.TOURNAMENT_OBSERVATION.size


@kernel
def write_legal_sets(tables: Structs, legal: Ints) -> None:
    for row in range(len(tables)):
        legal[row] = legal_actions(tables[row])


@kernel
def are_legal(legal: Ints, actions: Ints) -> bool:
    faults = 0
    for row in range(len(legal)):  # With no branch, the loop runs on vector instructions.
        bit = actions[row] & _BIT_NUMBERS
        faults |= (actions[row] ^ bit) | ((1 << bit) & ~legal[row])
    return faults == 0


@kernel
def sample_actions(rows: Rows, legal: Ints, streams: Streams, actions: Ints) -> None:
    legal, streams, actions = legal[rows[0] : rows[1]], streams[rows[0] : rows[1]], actions[rows[0] : rows[1]]
    for row in range(len(legal)):
        actions[row] = random_member(streams, row, legal[row])


@kernel
def step_rows(
    rows: Rows,
    tables: Structs,
    streams: Streams,
    last_rounds: Structs,
    legal: Ints,
    actions: Ints,
    weights: tuple[float, float, float],
    observations: NDArray[Any],
    masks: NDArray[np.int8],
    seats: Ints,
    rewards: NDArray[np.float32],
    terminated: NDArray[np.bool_],
    round_ended: NDArray[np.bool_],
) -> None:
    """Act, replace finished episodes and observe. With no actions, only observe."""
    for row in _unsigned_range(rows):
        _prefetch_third(observations, row, _SIZE, 0)
        _act(row, tables, streams, last_rounds, actions, weights, rewards, terminated, round_ended)
        _prefetch_third(observations, row, _SIZE, 1)
        seat = _write_turn(row, tables, legal, masks, seats)
        view = LiveView(tables[row].public, seat, *private_cards(tables[row], seat))
        _prefetch_third(observations, row, _SIZE, 2)
        write_observation(view, observations[row])


@kernel
def step_tournament_rows(
    rows: Rows,
    tables: Structs,
    streams: Streams,
    last_rounds: Structs,
    legal: Ints,
    actions: Ints,
    weights: tuple[float, float, float],
    observations: NDArray[Any],
    masks: NDArray[np.int8],
    seats: Ints,
    rewards: NDArray[np.float32],
    terminated: NDArray[np.bool_],
    round_ended: NDArray[np.bool_],
) -> None:
    """`step_rows` with the tournament's observation. Each ruleset compiles only its own kernel."""
    for row in _unsigned_range(rows):
        _prefetch_third(observations, row, _TOURNAMENT_SIZE, 0)
        _act(row, tables, streams, last_rounds, actions, weights, rewards, terminated, round_ended)
        _prefetch_third(observations, row, _TOURNAMENT_SIZE, 1)
        seat = _write_turn(row, tables, legal, masks, seats)
        view = LiveView(tables[row].public, seat, *private_cards(tables[row], seat))
        _prefetch_third(observations, row, _TOURNAMENT_SIZE, 2)
        tournament_observation.write_observation(view, observations[row])


STEP_KERNELS = {DEALER_DECLARES_RULES: step_rows, TOURNAMENT_RULES: step_tournament_rows}


@inner
def _unsigned_range(rows: Rows) -> range:
    """Unsigned rows spare Numba's test for a negative index, at each of a dozen arrays."""
    return range(np.uint64(rows[0]), np.uint64(rows[1]))


@inlined
def _act(
    row: int,
    tables: Structs,
    streams: Streams,
    last_rounds: Structs,
    actions: Ints,
    weights: tuple[float, float, float],
    rewards: NDArray[np.float32],
    terminated: NDArray[np.bool_],
    round_ended: NDArray[np.bool_],
) -> None:
    table = tables[row]
    if len(actions):
        apply_action(table, actions[row])
    write_rewards(table, RewardWeights(*weights), rewards[row])
    is_over = table.public.phase == ROUND_OVER
    round_ended[row] = is_over
    terminated[row] = is_over and deal_again(table, streams, int(np.int64(row)), last_rounds)


@inner
def deal_again(table: Table, streams: Streams, row: int, last_rounds: Structs) -> bool:
    """Follow a finished round with the next, and return whether that begins a new match."""
    match_was_over = finish_round(table, streams, row, last_rounds)
    if match_was_over:
        deal_match(table, streams, row, NOBODY, table.public.target, table.public.max_rounds)
    return match_was_over


@inlined
def _write_turn(row: int, tables: Structs, legal: Ints, masks: NDArray[np.int8], seats: Ints) -> int:
    """Write what is legal and who is to move, and return that seat."""
    seat = unsigned(tables[row].public.to_move)
    actions = actions_for(tables[row].public, tables[row].hands[seat])
    legal[row], seats[row] = actions, seat
    write_mask(actions, masks[row])
    return seat


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def _prefetch_third(typing_context: Any, array: Any, row: Any, width: Any, third: Any) -> Any:
    """Start loading a third of a row that comes a little after `row`. One past the array's end does no harm.

    Asking for all of a float32 row at once would stall the processor. `width`, which is the length of a row,
    and `third` are constants, so that this is one instruction for each cache line.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        number, word, pointer = ir.IntType(32), ir.IntType(64), ir.IntType(8).as_pointer()
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_writing, into_every_cache, as_data = number(1), number(3), number(1)

        size = width.literal_value * array.dtype.bitwidth // 8
        first = builder.bitcast(context.make_array(array)(context, builder, args[0]).data, pointer)
        start = builder.gep(first, [builder.mul(args[1], word(size))])
        lines = range(_ROWS_AHEAD * size, (_ROWS_AHEAD + 1) * size, _CACHE_LINE)
        for offset in np.array_split(lines, 3)[third.literal_value].tolist():
            address = builder.gep(start, [word(offset)])
            builder.call(prefetch, [address, for_writing, into_every_cache, as_data])

    return types.void(array, row, width, third), generate
