"""`Outcome`: who won a round, and by what."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from skat_env.engine import many
from skat_env.engine.state import OUTCOME, ROUND_OVER, TABLE, VIEW
from skat_env.engine.types import Structs
from skat_env.errors import SkatError
from skat_env.notation import CONTRACT_NAMES


@dataclass(frozen=True, kw_only=True)
class Outcome:
    declarer: int
    contract: str
    declarer_points: int
    """Card points, discards included."""
    defender_points: int
    declarer_won: bool
    gains: tuple[int, ...]
    """What the round added to each seat's score."""

    @classmethod
    def of(cls, finished: Structs) -> Self:
        """The outcome of one of the engine's tables or views."""
        outcome = outcomes(finished)[0]
        fields = {name: outcome[name].tolist() for name in outcome.dtype.names}
        fields["contract"], fields["gains"] = CONTRACT_NAMES[fields["contract"]], tuple(fields["gains"])
        return cls(**fields)

    def won_by(self, seat: int) -> bool:
        """Whether this seat's side won."""
        return self.declarer_won == (seat == self.declarer)


def outcomes(finished: Structs) -> Structs:
    """A struct with the fields of `Outcome` for each finished round, such as in `tables.last_rounds`."""
    if not isinstance(finished, np.ndarray) or finished.ndim != 1 or finished.dtype not in (TABLE, VIEW):
        raise SkatError("expected an array of the engine's tables or views, such as tables.last_rounds")
    if (finished["public"]["phase"] != ROUND_OVER).any():
        raise SkatError("only a finished round has an outcome")
    found = np.zeros(len(finished), OUTCOME)
    many.write_outcomes(finished, found)
    return found
