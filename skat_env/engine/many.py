"""Kernels that Python calls on many tables. `rows` picks the tables; other arrays run parallel to `rows`."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from skat_env.engine.bits import contains, write_32_flags
from skat_env.engine.cards import NUM_CARDS
from skat_env.engine.chance import Streams, deal_cards, deal_match, random_member
from skat_env.engine.jit import brief_kernel, each_row, inner, kernel
from skat_env.engine.rules import apply_action, is_legal, legal_actions, start_next_round
from skat_env.engine.scoring import (
    RewardWeights,
    declarer_points,
    match_is_over,
    match_winners,
    write_outcome,
    write_rewards,
)
from skat_env.engine.state import NUM_SEATS, ROUND_OVER, Table, TableArray, ViewArray
from skat_env.engine.types import Structs
from skat_env.engine.view import view_actions, write_view

Ints: TypeAlias = NDArray[np.int64]

ALL_LEGAL = -1


@brief_kernel
def deal_matches(
    tables: Structs, streams: Streams, rows: Ints, declarers: Ints, target: int, max_rounds: int
) -> None:
    for index, row in enumerate(rows):
        deal_match(tables[row], streams, row, declarers[index], target, max_rounds)


@brief_kernel
def first_illegal(tables: Structs, rows: Ints, actions: Ints) -> int:
    """The index of the first illegal action, or `ALL_LEGAL`."""
    for index, row in enumerate(rows):
        if not is_legal(tables[row], actions[index]):
            return index
    return ALL_LEGAL


@inner
def finish_round(table: Table, streams: Streams, row: int, last_rounds: Structs) -> bool:
    """Keep a copy of a round that is over, and deal the next. Return whether the match is over instead."""
    last_rounds[row] = table
    if match_is_over(table.public):
        return True
    deal_cards(table, streams, row)
    start_next_round(table)
    return False


@brief_kernel
def apply_actions(
    tables: Structs,
    streams: Streams,
    last_rounds: Structs,
    rows: Ints,
    actions: Ints,
    weights: tuple[float, float, float],
    rewards: NDArray[np.float32],
    round_ended: NDArray[np.bool_] | None = None,
) -> bool:
    """Take all actions or, if any is illegal, none. Return which."""
    for index, row in enumerate(rows):
        if not is_legal(tables[row], actions[index]):
            return False
    for index, row in enumerate(rows):
        table = tables[row]
        apply_action(table, actions[index])
        write_rewards(table, RewardWeights(*weights), rewards[index])
        if round_ended is not None:
            round_ended[row] = table.public.phase == ROUND_OVER
        if table.public.phase == ROUND_OVER:
            finish_round(table, streams, row, last_rounds)
    return True


@brief_kernel
def write_views(tables: Structs, rows: Ints, seats: Ints, views: Structs) -> None:
    for index, row in enumerate(rows):
        write_view(tables[row], seats[index], views[index])


@brief_kernel
def write_mover_views(tables: TableArray, views: ViewArray) -> None:
    """A round that is over has no mover, and gives seat 0's view."""
    for row in each_row(len(tables)):
        write_view(tables[row], max(0, tables[row].public.to_move), views[row])


@inner
def write_mask(actions: int, mask: NDArray[np.int8]) -> None:
    write_32_flags(mask, 0, actions)
    rest = len(mask) - NUM_CARDS  # A second store, which overlaps the first, is quicker than a loop.
    write_32_flags(mask, rest, actions >> rest)


@brief_kernel
def write_masks(views: ViewArray, masks: NDArray[np.int8]) -> None:
    for row in each_row(len(views)):
        write_mask(view_actions(views[row]), masks[row])


@brief_kernel
def sample_view_actions(views: Structs, streams: Streams, actions: Ints) -> None:
    for row in range(len(views)):
        actions[row] = random_member(streams, 0, view_actions(views[row]))


@brief_kernel
def write_declarer_points(tables: Structs, points: Ints) -> None:
    for row in range(len(tables)):
        points[row] = declarer_points(tables[row].public, tables[row].discards)


@brief_kernel
def write_outcomes(rounds: Structs, outcomes: Structs) -> None:
    """`rounds` holds tables or views."""
    for row in range(len(rounds)):
        write_outcome(rounds[row].public, rounds[row].discards, outcomes[row])


@brief_kernel
def write_match_winners(tables: Structs, won: NDArray[Any]) -> None:
    for row in range(len(tables)):
        public = tables[row].public
        winners = match_winners(public) if match_is_over(public) else 0
        for seat in range(NUM_SEATS):
            won[row, seat] = contains(winners, seat)


@kernel
def play_out_randomly(tables: Structs, streams: Streams) -> None:
    """Finish each table's round with uniform legal actions."""
    for row in range(len(tables)):
        table = tables[row]
        while table.public.phase != ROUND_OVER:
            apply_action(table, random_member(streams, row, legal_actions(table)))
