"""The fields about cards that both rulesets' observations have, and the kernels that write them."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from skat_env.encoding.layout import Field, Layout
from skat_env.engine.bits import contains, write_32_flags
from skat_env.engine.cards import NUM_CARDS, NUM_RANKS, NUM_SUITS, SEVEN, TRUMP_GROUP, trumps
from skat_env.engine.jit import inlined, inner
from skat_env.engine.state import NUM_SEATS, NUM_TRICKS, Public, Table, View
from skat_env.engine.tricks import cards_in_trick, seat_after, trick_card
from skat_env.engine.view import write_view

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


@inner
def seats_from(seat: int) -> Seats:
    return np.uint8(seat), np.uint8(seat_after(seat, 1)), np.uint8(seat_after(seat, 2))


@inner
def put(row: NDArray[Any], index: int, value: int, scale: np.float32) -> None:
    if isinstance(row[index], np.float32):  # Settled when the kernel is compiled.
        row[index] = np.float32(value) * scale
    else:
        row[index] = value


@inlined
def write_cards(view: View, seats: Seats, row: NDArray[Any]) -> None:
    public = view.public
    write_32_flags(row, _HAND, view.hand)
    write_32_flags(row, _SKAT, view.skat)
    write_32_flags(row, _DISCARDS, view.discards)
    for steps in range(NUM_SEATS):
        write_32_flags(row, _PLAYED + steps * NUM_CARDS, public.played[seats[steps]])
    for place in range(2):
        card = 1 << trick_card(public, place) if place < cards_in_trick(public) else 0
        write_32_flags(row, _TRICK + place * NUM_CARDS, card)


@inlined
def write_trick_numbers(public: Public, row: NDArray[Any], start: int) -> None:
    write_32_flags(row, start, 0)
    finished = int(np.uint8(public.num_plays) // np.uint8(NUM_SEATS))
    for trick in range(finished):
        for place in range(NUM_SEATS):
            _put_trick_number(public, row, start, trick, place)
    for place in range(NUM_SEATS - 1):
        if place < cards_in_trick(public):
            _put_trick_number(public, row, start, finished, place)


@inlined
def _put_trick_number(public: Public, row: NDArray[Any], start: int, trick: int, place: int) -> None:
    card = np.uint8(public.plays[np.uint8(NUM_SEATS * trick + place)])
    put(row, start + int(card), trick + 1, _TRICK_SCALE)


@inner
def void_groups(voids: int, contract: int) -> int:
    """A flag for each group in `voids`. It holds whole groups, so one card answers for each."""
    groups = (voids & trumps(contract) != 0) << TRUMP_GROUP
    plain = voids & ~trumps(contract)
    for suit in range(NUM_SUITS):
        groups |= contains(plain, NUM_RANKS * suit + SEVEN) << suit
    return groups


@inner
def reveal(table: Table, view: View, state: NDArray[np.float32]) -> None:
    """Give seat 0's view the skat and the discards, and end a state with the other two hands."""
    write_view(table, 0, view)
    view.skat, view.discards = table.skat, table.discards
    for seat in (1, 2):
        write_32_flags(state, len(state) - (NUM_SEATS - seat) * NUM_CARDS, table.hands[seat])
