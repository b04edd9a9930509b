"""The kernels that put starts on tables. `wanted` marks the rows to change."""

from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from skat_env.engine.chance import Streams, random_below
from skat_env.engine.jit import each_row, inner, kernel
from skat_env.engine.many import Ints
from skat_env.engine.state import NOBODY, TOURNAMENT_RULES, Table, TableArray
from skat_env.engine.tricks import next_seat
from skat_env.engine.types import Structs

StreamArray: TypeAlias = Annotated[Streams, np.dtype(np.uint64)]
"""Torch does little with uint64, so the tensor is of int64."""


@kernel
def draw_starts(
    tables: TableArray, streams: StreamArray, wanted: NDArray[np.bool_], starts: TableArray
) -> None:
    for row in each_row(len(tables)):
        if wanted[row]:
            tables[row] = starts[random_below(streams, row, len(starts))]


@kernel
def turn_tables(
    tables: Structs, streams: Streams, wanted: NDArray[np.bool_], seats: Ints, of_declarer: bool
) -> None:
    """Turn each start until its declarer, or else its leader, has a seat drawn from `seats`."""
    for row in range(len(tables)):
        if wanted[row]:
            public, seat = tables[row].public, seats[random_below(streams, row, len(seats))]
            while (public.declarer if of_declarer else public.first_leader) != seat:
                _turn(tables[row])


@inner
def _turn(table: Table) -> None:
    """Move everyone on by one seat. No card is played yet, so there are no tricks or scores to move."""
    public = table.public
    _shift(table.hands)
    public.first_leader = public.leader = next_seat(public.leader)
    public.declarer, public.to_move = _moved(public.declarer), _moved(public.to_move)
    if public.ruleset == TOURNAMENT_RULES:
        _shift(public.levels)
        _shift(public.passed_at)
        public.speaker, public.listener = _moved(public.speaker), _moved(public.listener)


@inner
def _shift(by_seat: Any) -> None:
    by_seat[0], by_seat[1], by_seat[2] = by_seat[2], by_seat[0], by_seat[1]


@inner
def _moved(seat: int) -> int:
    return NOBODY if seat == NOBODY else next_seat(seat)
