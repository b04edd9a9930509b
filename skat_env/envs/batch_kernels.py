"""The kernels behind `BatchEnv`. `legal` holds the set of legal actions of each row."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from skat_env.encoding import tournament_observation
from skat_env.encoding.observation import write_observation
from skat_env.engine.bits import contains
from skat_env.engine.cards import NUM_CARDS
from skat_env.engine.chance import Streams, deal_match, random_member
from skat_env.engine.jit import inlined, inner, kernel
from skat_env.engine.many import Ints, finish_round, write_mask
from skat_env.engine.rules import apply_action, legal_actions
from skat_env.engine.scoring import RewardWeights, write_rewards
from skat_env.engine.state import NOBODY, ROUND_OVER
from skat_env.engine.tricks import seat_after
from skat_env.engine.types import Structs
from skat_env.engine.view import unseen_cards, view_actions, write_view
from skat_env.envs.prefetch import prefetch_row
from skat_env.envs.threads import Rows

KNOWN, NEXT_SEAT, OTHER_SEAT, IN_SKAT = range(4)
"""Where `write_hidden_cards` says that a card lies."""

_BIT_NUMBERS = 63
_ROWS_AHEAD = 4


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
def write_hidden_cards(tables: Structs, scratch: Structs, places: NDArray[np.int8]) -> None:
    for row in range(len(tables)):
        table, view = tables[row], scratch[0]
        write_view(table, table.public.to_move, view)
        hidden = unseen_cards(view) & ~view.open_hand
        next_hand, other_hand = table.hands[seat_after(view.seat, 1)], table.hands[seat_after(view.seat, 2)]
        for card in range(NUM_CARDS):
            places[row, card] = IN_SKAT if contains(hidden, card) else KNOWN
            if contains(hidden & (next_hand | other_hand), card):
                places[row, card] = NEXT_SEAT if contains(next_hand, card) else OTHER_SEAT


@kernel
def step_rows(
    rows: Rows,
    scratch: Structs,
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
    round_ended: NDArray[np.bool_] | None = None,
) -> None:
    """Act, replace finished episodes and observe. With no actions, only observe.

    Each stage runs over a block of rows, as many as `scratch` has views. A block stays in the cache, and no
    stage has to wait for what the last has just stored.
    """
    for start in range(rows[0], rows[1], len(scratch)):
        block = slice(start, min(start + len(scratch), rows[1]))
        _act(tables[block], actions[block], RewardWeights(*weights), rewards[block])
        if round_ended is not None:
            _note_ends(tables[block], round_ended[block])
        _redeal(tables[block], streams[block], last_rounds[block], terminated[block])
        _look(tables[block], scratch)
        _observe(scratch, observations[block], masks[block], seats[block], legal[block])


@kernel
def step_tournament_rows(
    rows: Rows,
    scratch: Structs,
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
    """`step_rows` with the other last stage. As a kernel of its own, it spares each ruleset the other's."""
    for start in range(rows[0], rows[1], len(scratch)):
        block = slice(start, min(start + len(scratch), rows[1]))
        _act(tables[block], actions[block], RewardWeights(*weights), rewards[block])
        _note_ends(tables[block], round_ended[block])
        _redeal(tables[block], streams[block], last_rounds[block], terminated[block])
        _look(tables[block], scratch)
        _observe_tournament(scratch, observations[block], masks[block], seats[block], legal[block])


@inner
def _act(tables: Structs, actions: Ints, weights: RewardWeights, rewards: NDArray[np.float32]) -> None:
    for row in range(len(tables)):
        if len(actions):
            apply_action(tables[row], actions[row])
        write_rewards(tables[row], weights, rewards[row])


@inner
def _note_ends(tables: Structs, round_ended: NDArray[np.bool_]) -> None:
    for row in range(len(tables)):
        round_ended[row] = tables[row].public.phase == ROUND_OVER


@inner
def _redeal(tables: Structs, streams: Streams, last_rounds: Structs, terminated: NDArray[np.bool_]) -> None:
    for row in range(len(tables)):
        table, public = tables[row], tables[row].public
        terminated[row] = public.phase == ROUND_OVER and finish_round(table, streams, row, last_rounds)
        if terminated[row]:
            deal_match(table, streams, row, NOBODY, public.target, public.max_rounds)


@inner
def _look(tables: Structs, views: Structs) -> None:
    for row in range(len(tables)):
        prefetch_row(tables, row + len(tables))  # The next block.
        write_view(tables[row], tables[row].public.to_move, views[row])


@inner
def _observe(
    views: Structs, observations: NDArray[Any], masks: NDArray[np.int8], seats: Ints, legal: Ints
) -> None:
    for row in range(len(observations)):
        prefetch_row(observations, row + _ROWS_AHEAD)
        _write_turn(views, row, masks, seats, legal)
        write_observation(views[row], observations[row])


@inner
def _observe_tournament(
    views: Structs, observations: NDArray[Any], masks: NDArray[np.int8], seats: Ints, legal: Ints
) -> None:
    for row in range(len(observations)):
        prefetch_row(observations, row + _ROWS_AHEAD)
        _write_turn(views, row, masks, seats, legal)
        tournament_observation.write_observation(views[row], observations[row])


@inlined
def _write_turn(views: Structs, row: int, masks: NDArray[np.int8], seats: Ints, legal: Ints) -> None:
    prefetch_row(masks, row + 2 * _ROWS_AHEAD)
    seats[row] = views[row].seat
    legal[row] = actions = view_actions(views[row])
    write_mask(actions, masks[row])
