"""The observation of tournament Skat. Seats are relative to the observer, and a level is a bid's rank."""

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
from skat_env.engine.auction import has_jumped
from skat_env.engine.bits import only_if, write_32_flags
from skat_env.engine.cards import NUM_CARDS, NUM_GROUPS, NUM_TOURNAMENT_CONTRACTS, TOTAL_POINTS
from skat_env.engine.game_value import TOP_LEVEL
from skat_env.engine.jit import brief_kernel, each_row, inlined, inner, kernel
from skat_env.engine.many import write_mask
from skat_env.engine.scoring import declarer_points, defender_points
from skat_env.engine.state import (
    ANNOUNCING,
    BIDDING,
    NO_CONTRACT,
    NO_TARGET,
    NUM_ANNOUNCEMENTS,
    NUM_PLAYS,
    NUM_SEATS,
    NUM_TOURNAMENT_PHASES,
    NUM_TRICKS,
    Public,
    TableArray,
    ViewArray,
)
from skat_env.engine.types import Structs
from skat_env.engine.view import AnyView, view_actions, write_view

TOURNAMENT_OBSERVATION_VERSION = 1

SCORE_BYTES, SCORE_OFFSET = 3, 1 << 23
"""A score is written with this offset added, lowest byte first."""
_POINTS_PER_LEAD_STEP = 4

TOURNAMENT_OBSERVATION = Layout(
    *CARD_FIELDS,
    Field("open_hand", NUM_CARDS),
    # Exactly 32 flags, which are written as one word.
    Field("phase", NUM_TOURNAMENT_PHASES),
    Field("contract", NUM_TOURNAMENT_CONTRACTS),
    Field("announcement", NUM_ANNOUNCEMENTS),
    Field("is_hand"),
    Field("declarer", NUM_SEATS),
    Field("first_leader", NUM_SEATS),
    Field("leader", NUM_SEATS),
    Field("to_move", NUM_SEATS),
    Field("has_jumped"),
    Field("in_match"),
    # More flags. Their stores overlap, so they are written in this order.
    Field("voids", 2 * NUM_GROUPS),
    Field("speaker", NUM_SEATS),
    Field("listener", NUM_SEATS),
    Field("bids", TOP_LEVEL),
    # Numbers.
    Field("levels", NUM_SEATS, TOP_LEVEL),
    Field("passed_at", NUM_SEATS, TOP_LEVEL + 1),
    Field("next_level", 1, TOP_LEVEL + 1),
    Field("trick_number", NUM_CARDS, NUM_TRICKS),
    Field("num_plays", 1, NUM_PLAYS),
    Field("trick_points", NUM_SEATS, TOTAL_POINTS),
    Field("declarer_points", 1, TOTAL_POINTS),
    Field("defender_points", 1, TOTAL_POINTS),
    Field("declarer_tricks", 1, NUM_TRICKS),
    Field("lead", 2, BYTE),
    Field("scores", SCORE_BYTES * NUM_SEATS, BYTE),
    Field("round_index", 1, BYTE),
    Field("max_rounds", 1, BYTE),
)
TOURNAMENT_STATE = Layout(*TOURNAMENT_OBSERVATION.fields, OTHER_HANDS)

_AT = TOURNAMENT_OBSERVATION.starts()
_SCALE = TOURNAMENT_OBSERVATION.scale


@inlined
def write_observation(view: AnyView, row: NDArray[Any]) -> None:
    """Overwrite every entry of a float32 or uint8 row."""
    public, seats = view.public, seats_from(view.seat)
    write_cards(view, seats, row)
    write_32_flags(row, _AT.open_hand, view.open_hand)
    write_32_flags(row, _AT.phase, _game_flags(public, seats))
    write_32_flags(row, _AT.voids, _seat_flags(public, seats))
    write_32_flags(row, _AT.bids, public.bids >> 1)
    write_32_flags(row, _AT.bids + 32, public.bids >> 33)
    write_trick_numbers(public, row, _AT.trick_number)
    _write_numbers(view, seats, row)


@inlined
def _game_flags(public: Public, seats: Seats) -> int:
    game = 1 << _AT.contract - _AT.phase + public.contract
    game |= (public.phase != ANNOUNCING) << _AT.announcement - _AT.phase + public.announcement
    flags = 1 << public.phase | only_if(public.contract != NO_CONTRACT, game)
    flags |= public.is_hand << _AT.is_hand - _AT.phase
    flags |= seat_flag(seats, public.declarer) << _AT.declarer - _AT.phase
    flags |= seat_flag(seats, public.first_leader) << _AT.first_leader - _AT.phase
    flags |= seat_flag(seats, public.leader) << _AT.leader - _AT.phase
    flags |= seat_flag(seats, public.to_move) << _AT.to_move - _AT.phase
    flags |= has_jumped(public) << _AT.has_jumped - _AT.phase
    flags |= (public.target != NO_TARGET) << _AT.in_match - _AT.phase
    return int(flags)


@inlined
def _seat_flags(public: Public, seats: Seats) -> int:
    duel = seat_flag(seats, public.speaker) | seat_flag(seats, public.listener) << NUM_SEATS
    voids = void_flags(public, seats, public.contract)  # Without a contract there are none.
    return voids | only_if(public.phase == BIDDING, duel) << 2 * NUM_GROUPS


@inlined
def _write_numbers(view: AnyView, seats: Seats, row: NDArray[Any]) -> None:
    public = view.public
    for steps in range(NUM_SEATS):
        seat = seats[steps]
        _put(row, _AT.levels + steps, public.levels[seat])
        _put(row, _AT.passed_at + steps, public.passed_at[seat] + 1)
        _put(row, _AT.trick_points + steps, public.trick_points[seat])
        for byte in range(SCORE_BYTES):
            _put(
                row,
                _AT.scores + SCORE_BYTES * steps + byte,
                public.scores[seat] + SCORE_OFFSET >> 8 * byte & BYTE,
            )
    for other in range(2):
        lead = (public.scores[seats[0]] - public.scores[seats[other + 1]]) // _POINTS_PER_LEAD_STEP
        _put(row, _AT.lead + other, min(BYTE, max(0, (BYTE + 1) // 2 + lead)))
    _put(row, _AT.next_level, public.next_level)
    _put(row, _AT.num_plays, public.num_plays)
    _put(row, _AT.declarer_points, declarer_points(public, view.discards))
    _put(row, _AT.defender_points, defender_points(public))
    _put(row, _AT.declarer_tricks, public.declarer_tricks)
    _put(row, _AT.round_index, public.round_index)
    _put(row, _AT.max_rounds, public.max_rounds)


@inner
def _put(row: NDArray[Any], index: int, value: int) -> None:
    put(row, index, value, _SCALE[index])


@kernel
def write_observations(views: ViewArray, observations: NDArray[Any]) -> None:
    for row in each_row(len(views)):
        write_observation(views[row], observations[row])


@brief_kernel
def observe_seat(
    tables: Structs, seat: int, scratch: Structs, observation: NDArray[np.float32], mask: NDArray[np.int8]
) -> None:
    write_view(tables[0], seat, scratch[0])
    write_observation(scratch[0], observation)
    write_mask(view_actions(scratch[0]), mask)


@kernel
def write_states(tables: TableArray, scratch: ViewArray, states: NDArray[np.float32]) -> None:
    for row in each_row(len(tables)):
        reveal(tables[row], scratch[row], states[row])
        write_observation(scratch[row], states[row])
