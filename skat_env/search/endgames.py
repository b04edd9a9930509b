"""A round's last tricks, where the worlds are few enough to solve them all."""

import numpy as np

from skat_env.game.view import SeatView
from skat_env.search.openings import after_each
from skat_env.search.solver import thread_solver
from skat_env.search.worlds import all_worlds

EXACT_TRICKS = 4
"""With this many cards in hand there are at most 3,150 worlds."""
_FIRST_SAMPLE = 32


def sure_wins(view: SeatView) -> list[int]:
    """The cards after which the mover's side wins in every world, under best open-card play."""
    worlds, cards = all_worlds(view.struct), np.array(view.legal_actions())
    for tried in (worlds[:: 1 + len(worlds) // _FIRST_SAMPLE], worlds):  # A sample refutes most cards.
        if len(cards):
            are_made = thread_solver().are_made(after_each(tried, cards[:, None])).reshape(len(tried), -1)
            cards = cards[(are_made == (view.seat == view.declarer)).all(axis=0)]
    return [*cards.tolist()]
