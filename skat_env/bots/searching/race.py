"""A race between moves: all are tried in the same worlds, and one that falls behind is tried no further.

So a clear choice takes few worlds, and a close one takes many.
"""

import numpy as np
from numpy.typing import NDArray

from skat_env.engine.many import Ints
from skat_env.engine.types import Structs
from skat_env.game.view import SeatView
from skat_env.search.openings import after_each

FIRST_WORLDS = 32
"""Each later stage doubles the number of worlds."""
# In standard errors.
_EVIDENCE = 0.7
"""What a move must gain on the policy's own to take the lead."""
_EVIDENCE_FOR_A_CALL = 1.5
"""A call's playouts are noisy, and the policy has learned it from far more of them."""
_ELIMINATION = 2.0
"""How far behind the leader a move is dropped."""


class Race:
    def __init__(self, view: SeatView, moves: Ints, worlds: Structs) -> None:
        """The first of the moves is the policy's own."""
        self.view, self.leader, self.is_over = view, moves[0], len(moves) == 1
        self._moves, self._worlds, self._values = moves, worlds, np.empty((0, len(moves)))

    def next_starts(self) -> Structs:
        """[worlds, moves]: the tables that the next stage needs values for."""
        tried = len(self._values)
        worlds = self._worlds[tried : max(FIRST_WORLDS, 2 * tried)]
        return after_each(worlds, self._moves).reshape(len(worlds), -1)

    def add(self, values: NDArray[np.float64]) -> None:
        values = np.concatenate([self._values, values])
        evidence = _EVIDENCE_FOR_A_CALL if self.view.phase == "auction" else _EVIDENCE
        best = int(_bounds(values - values[:, :1], -evidence).argmax())
        hopes = _bounds(values - values[:, best, None], _ELIMINATION)
        # Cards that have tied in every world are mostly equal. Games differ, if only in a rare loss.
        stays = hopes > 0 if self.view.phase == "play" else hopes >= 0
        stays[best] = True
        self.leader, self.is_over = self._moves[best], stays.sum() == 1 or len(values) == len(self._worlds)
        stays[0] = True  # The others are measured against it.
        self._moves, self._values = self._moves[stays], values[:, stays]


def _bounds(gains: NDArray[np.float64], errors: float) -> NDArray[np.float64]:
    """Each move's mean gain, plus so many standard errors."""
    return np.asarray(gains.mean(axis=0) + errors * gains.std(axis=0) / np.sqrt(len(gains)))
