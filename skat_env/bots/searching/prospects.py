"""What playouts tell a person: each move's prospects, and what a hand is worth in the auction."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skat_env.engine.state import NOBODY
from skat_env.engine.types import Structs
from skat_env.game.outcome import outcomes
from skat_env.game.view import SeatView

_Z = 1.96


class Prospect(NamedTuple):
    """What a move can be expected to bring its seat. An error is half the width of a 95% interval."""

    actions: tuple[int, ...]
    win_chance: float
    """The chance that the seat's side wins the round."""
    points: float
    """What the round can be expected to add to the seat's own score."""
    win_error: float
    points_error: float


class Outlook(NamedTuple):
    """What a hand is worth in the auction."""

    contract: str
    """The one that it would win most often."""
    limit: int
    """The highest value to bid or hold, on what is known so far. It is 0 for a hand that should pass now."""
    win_chance: float
    """If it became the declarer at the value now at stake."""
    win_error: float


def prospect(seat: int, move: Sequence[int], finished: Structs) -> Prospect:
    ends = outcomes(np.ascontiguousarray(finished))
    wins = (ends["declarer"] != NOBODY) & (ends["declarer_won"] == (ends["declarer"] == seat))
    gains = ends["gains"][:, seat]
    points_error = _Z * gains.std() / np.sqrt(len(gains))
    return Prospect(tuple(move), float(wins.mean()), float(gains.mean()), _error(wins), float(points_error))


def outlook(view: SeatView, finished: Structs, limit: int) -> Outlook:
    """From playouts in which the viewer became the declarer."""
    ends = outcomes(finished)
    wins = np.bincount(ends["contract"], ends["declarer_won"] + 1 / len(ends) ** 2)  # Games break a tie.
    contract = view.ruleset.contract_names[wins.argmax()]
    return Outlook(contract, limit, float(ends["declarer_won"].mean()), _error(ends["declarer_won"]))


def _error(wins: NDArray[np.bool_]) -> float:
    """Agresti and Coull's, which leaves some doubt even where all playouts agree."""
    trials = len(wins) + _Z**2
    chance = (wins.sum() + _Z**2 / 2) / trials
    return float(_Z * np.sqrt(chance * (1 - chance) / trials))
