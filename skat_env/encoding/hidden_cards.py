"""The truth that a belief is trained against: where the cards lie that the mover cannot place."""

import numpy as np
from numpy.typing import NDArray

from skat_env.engine.bits import contains
from skat_env.engine.cards import NUM_CARDS
from skat_env.engine.jit import each_row, kernel
from skat_env.engine.state import TableArray
from skat_env.engine.tricks import seat_after
from skat_env.engine.view import LiveView, private_cards, unseen_cards

KNOWN, NEXT_SEAT, OTHER_SEAT, IN_SKAT = range(4)
"""Where `write_hidden_cards` says that a card lies."""


@kernel
def write_hidden_cards(tables: TableArray, places: NDArray[np.int8]) -> None:
    for row in each_row(len(tables)):
        table, seat = tables[row], tables[row].public.to_move
        view = LiveView(table.public, seat, *private_cards(table, seat))
        hidden = unseen_cards(view) & ~view.open_hand  # type: ignore[arg-type]
        next_hand, other_hand = table.hands[seat_after(seat, 1)], table.hands[seat_after(seat, 2)]
        for card in range(NUM_CARDS):
            places[row, card] = IN_SKAT if contains(hidden, card) else KNOWN
            if contains(hidden & (next_hand | other_hand), card):
                places[row, card] = NEXT_SEAT if contains(next_hand, card) else OTHER_SEAT
