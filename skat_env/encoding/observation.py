"""The observation: a seat's whole view as one flat array, and the all-cards state that extends it.

Seats are relative to the observer: 0 is the observer, 1 the next seat, 2 the one after.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from skat_env.encoding.card_fields import (
    BYTE,
    CARD_FIELDS,
    OTHER_HANDS,
    Seats,
    put,
    reveal,
    seat_flag,
    seats_from,
    void_flags,
    write_cards,
    write_trick_numbers,
)
from skat_env.encoding.layout import Field, Layout
from skat_env.engine.bits import unsigned, write_32_flags
from skat_env.engine.cards import NUM_CARDS, NUM_CONTRACTS, NUM_GROUPS, TOTAL_POINTS
from skat_env.engine.jit import brief_kernel, each_row, inlined, inner, kernel
from skat_env.engine.many import write_mask
from skat_env.engine.scoring import declarer_points, defender_points
from skat_env.engine.state import (
    NO_CONTRACT,
    NO_TARGET,
    NUM_PHASES,
    NUM_PLAYS,
    NUM_SEATS,
    NUM_TRICKS,
    Public,
    TableArray,
    ViewArray,
)
from skat_env.engine.types import Structs
from skat_env.engine.view import AnyView, view_actions, write_view

OBSERVATION_VERSION = 1

LARGEST_TARGET = 0xFFFF
"""A higher target is written as this one. No match lasts long enough to reach either."""

OBSERVATION = Layout(
    *CARD_FIELDS,
    # Exactly 32 more flags, which are written as one word.
    Field("phase", NUM_PHASES),
    Field("contract", NUM_CONTRACTS),
    Field("declarer", NUM_SEATS),
    Field("first_leader", NUM_SEATS),
    Field("leader", NUM_SEATS),
    Field("to_move", NUM_SEATS),
    Field("voids", 2 * NUM_GROUPS),
    Field("in_match"),
    # Numbers. Scores and the target take two entries each: a low byte and a high byte.
    Field("trick_number", NUM_CARDS, NUM_TRICKS),
    Field("num_plays", 1, NUM_PLAYS),
    Field("trick_points", NUM_SEATS, TOTAL_POINTS),
    Field("declarer_points", 1, TOTAL_POINTS),
    Field("defender_points", 1, TOTAL_POINTS),
    Field("progress", NUM_SEATS, BYTE),
    Field("scores", 2 * NUM_SEATS, BYTE),
    Field("target", 2, BYTE),
    Field("round_index", 1, BYTE),
    Field("max_rounds", 1, BYTE),
)
STATE = Layout(*OBSERVATION.fields, OTHER_HANDS)

_AT = OBSERVATION.starts()
_SCALE = OBSERVATION.scale


@inlined
def write_observation(view: AnyView, row: NDArray[Any]) -> None:
    """Overwrite every entry of a float32 or uint8 row."""
    seats = seats_from(view.seat)
    flags = _flags(view.public, seats)
    write_cards(view, seats, row)
    _write_match_numbers(view, seats, row)
    _write_round_numbers(view, seats, row)
    write_32_flags(row, _AT.phase, flags)  # Last, since the stores after it would wait for it.


@inlined
def _flags(public: Public, seats: Seats) -> int:
    flags = 1 << public.phase
    flags |= seat_flag(seats, public.declarer) << _AT.declarer - _AT.phase
    flags |= seat_flag(seats, public.first_leader) << _AT.first_leader - _AT.phase
    flags |= seat_flag(seats, public.leader) << _AT.leader - _AT.phase
    flags |= seat_flag(seats, public.to_move) << _AT.to_move - _AT.phase
    flags |= (public.target != NO_TARGET) << _AT.in_match - _AT.phase
    if public.contract != NO_CONTRACT:
        flags |= 1 << _AT.contract - _AT.phase + public.contract
        flags |= void_flags(public, seats, unsigned(public.contract)) << _AT.voids - _AT.phase
    return int(flags)


@inner
def _put(row: NDArray[Any], index: int, value: int) -> None:
    put(row, index, value, _SCALE[index])


@inner
def _put_two_bytes(row: NDArray[Any], index: int, value: int) -> None:
    _put(row, index, value & BYTE)
    _put(row, index + 1, value >> 8)


@inlined
def _write_round_numbers(view: AnyView, seats: Seats, row: NDArray[Any]) -> None:
    public = view.public
    write_trick_numbers(public, row, _AT.trick_number)
    _put(row, _AT.num_plays, public.num_plays)
    for steps in range(NUM_SEATS):
        _put(row, _AT.trick_points + steps, public.trick_points[seats[steps]])
    declarer, defenders = declarer_points(public, view.discards), defender_points(public)
    _put(row, _AT.declarer_points, declarer)
    _put(row, _AT.defender_points, defenders)


@inlined
def _write_match_numbers(view: AnyView, seats: Seats, row: NDArray[Any]) -> None:
    public = view.public
    target = min(public.target, LARGEST_TARGET)
    for steps in range(NUM_SEATS):
        score = public.scores[seats[steps]]
        _put(row, _AT.progress + steps, 0 if target == NO_TARGET else min(BYTE, BYTE * score // target))
        _put_two_bytes(row, _AT.scores + 2 * steps, score)
    _put_two_bytes(row, _AT.target, target)
    _put(row, _AT.round_index, public.round_index)
    _put(row, _AT.max_rounds, public.max_rounds)


@kernel
def write_observations(views: ViewArray, observations: NDArray[Any]) -> None:
    for row in each_row(len(views)):
        write_observation(views[row], observations[row])


@brief_kernel
def observe_seat(
    tables: Structs, seat: int, scratch: Structs, observation: NDArray[np.float32], mask: NDArray[np.int8]
) -> None:
    """Write one seat's observation and mask for the first table, by way of the view in `scratch`."""
    write_view(tables[0], seat, scratch[0])
    write_observation(scratch[0], observation)
    write_mask(view_actions(scratch[0]), mask)


@kernel
def write_states(tables: TableArray, scratch: ViewArray, states: NDArray[np.float32]) -> None:
    for row in each_row(len(tables)):
        reveal(tables[row], scratch[row], states[row])
        write_observation(scratch[row], states[row])
