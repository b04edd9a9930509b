"""The fields about cards that both rulesets' observations have, and the kernels that write them."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from skat_env.encoding.layout import Field, Layout
from skat_env.engine.bits import unsigned, write_32_flags
from skat_env.engine.cards import NUM_CARDS, NUM_GROUPS, SEVENS, trumps
from skat_env.engine.jit import inlined, inner
from skat_env.engine.state import NOBODY, NUM_PLAYS, NUM_SEATS, NUM_TRICKS, Public, Table, View
from skat_env.engine.tricks import cards_in_trick, trick_card
from skat_env.engine.view import AnyView, played_cards, write_view

Seats: TypeAlias = tuple[np.uint8, np.uint8, np.uint8]
"""The observer's seat and the two after it. An unsigned index spares Numba's test for a negative one."""

BYTE = 255

# Sets of cards, a flag for each card id. An observation starts with these; a state ends with the last.
CARD_FIELDS = (
    Field("hand", NUM_CARDS),
    Field("skat", NUM_CARDS),
    Field("discards", NUM_CARDS),
    Field("played", NUM_SEATS * NUM_CARDS),
    Field("trick", 2 * NUM_CARDS),
)
OTHER_HANDS = Field("other_hands", 2 * NUM_CARDS)

_HAND, _SKAT, _DISCARDS, _PLAYED, _TRICK = (entries.start for entries in Layout(*CARD_FIELDS).values())
_TRICK_SCALE = np.float32(1) / np.uint8(NUM_TRICKS)
_PLAYS_AT_ONCE = 6
_DIAMOND_JACK = 1 << NUM_CARDS - 1

# [viewer, steps]: the seat so many places on.
_SEATS = np.array([np.roll(range(NUM_SEATS), -viewer) for viewer in range(NUM_SEATS)], np.uint8)
# [viewer, seat + 1]: a flag for the seat's place, and none for `NOBODY`.
_SEAT_FLAGS = np.array([[0, *1 << np.argsort(seats)] for seats in _SEATS], np.int32)


@inner
def seats_from(seat: int) -> Seats:
    seats = _SEATS[unsigned(seat)]
    return seats[0], seats[1], seats[2]


@inner
def seat_flag(seats: Seats, seat: int) -> int:
    """One of three flags for a seat, counted from the observer; none for `NOBODY`."""
    return int(_SEAT_FLAGS[seats[0], np.uint64(seat - NOBODY)])


@inner
def put(row: NDArray[Any], index: int, value: int, scale: np.float32) -> None:
    if isinstance(row[index], np.float32):  # Settled when the kernel is compiled.
        row[index] = np.float32(value) * scale
    else:
        row[index] = value


@inlined
def write_cards(view: AnyView, seats: Seats, row: NDArray[Any]) -> None:
    public = view.public
    led, second, in_trick = trick_card(public, 0), trick_card(public, 1), cards_in_trick(public)
    write_32_flags(row, _HAND, view.hand)
    write_32_flags(row, _SKAT, view.skat)
    write_32_flags(row, _DISCARDS, view.discards)
    for steps in range(NUM_SEATS):
        write_32_flags(row, _PLAYED + steps * NUM_CARDS, public.played[seats[steps]])
    write_32_flags(row, _TRICK, 0)
    write_32_flags(row, _TRICK + NUM_CARDS, 0)
    row[_TRICK + unsigned(led)] = in_trick > 0
    row[_TRICK + NUM_CARDS + unsigned(second)] = in_trick > 1


@inlined
def write_trick_numbers(public: Public, row: NDArray[Any], start: int) -> None:
    """Write the number of the trick in which each card was played.

    For speed, the loop takes several plays at once, and so also some that are still to come. Those read as
    card 0. It runs backwards, so that the real play of that card overwrites them.
    """
    num_plays, first_card_is_played = public.num_plays, played_cards(public) & 1
    write_32_flags(row, start, 0)
    for first in range(NUM_PLAYS - _PLAYS_AT_ONCE, -1, -_PLAYS_AT_ONCE):
        if first < num_plays:
            for index in range(first + _PLAYS_AT_ONCE - 1, first - 1, -1):
                put(row, start + unsigned(public.plays[index]), index // NUM_SEATS + 1, _TRICK_SCALE)
    row[start] *= first_card_is_played


@inner
def void_flags(public: Public, seats: Seats, contract: int) -> int:
    """A flag for each group that the next seat has failed to follow, and then the same for the other."""
    # Voids are whole groups, so one card answers for each: a seven for its suit, and a jack for the trumps.
    witnesses = SEVENS & ~trumps(contract) | _DIAMOND_JACK & trumps(contract)
    first, second = public.voids[seats[1]] & witnesses, public.voids[seats[2]] & witnesses
    return _gather_witnesses(first) | _gather_witnesses(second) << NUM_GROUPS


@inner
def _gather_witnesses(cards: int) -> int:
    """The product moves bits 0, 8, 16, 24 and 31 to bits 32 to 36, where nothing else lands."""
    return cards * (1 << 32 | 1 << 25 | 1 << 18 | 1 << 11 | 1 << 5) >> 32 & 0b11111


@inner
def reveal(table: Table, view: View, state: NDArray[np.float32]) -> None:
    """Give seat 0's view the skat and the discards, and end a state with the other two hands."""
    write_view(table, 0, view)
    view.skat, view.discards = table.skat, table.discards
    for seat in (1, 2):
        write_32_flags(state, len(state) - (NUM_SEATS - seat) * NUM_CARDS, table.hands[seat])
