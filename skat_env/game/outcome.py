"""`Outcome`: who won a round, and by what."""

from dataclasses import MISSING, dataclass, fields
from typing import Self

import numpy as np

from skat_env.engine import many
from skat_env.engine.state import NOBODY, OUTCOME, ROUND_OVER, TABLE, VIEW
from skat_env.engine.types import Structs
from skat_env.errors import SkatError
from skat_env.game.rulesets import ruleset_of
from skat_env.notation import ANNOUNCEMENT_NAMES


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """A deal that was passed in has no declarer, no contract and no winner."""

    declarer: int | None
    contract: str | None
    declarer_points: int
    """Card points, with the discards or a Hand game's skat."""
    defender_points: int
    declarer_won: bool | None
    gains: tuple[int, ...]
    """What the round added to each seat's score: card points, or tournament points."""

    # Only tournament Skat has these.
    bid: int | None = None
    is_hand: bool | None = None
    announcement: str | None = None
    declarer_tricks: int | None = None
    matadors: int | None = None
    """Positive for "with", negative for "without", and 0 in Null."""
    is_overbid: bool | None = None
    value: int | None = None
    """As the score sheet has it: a lost game's is doubled and negative."""

    @classmethod
    def of(cls, finished: Structs) -> Self:
        """The outcome of one of the engine's tables or views."""
        outcome, ruleset = outcomes(finished)[0], ruleset_of(finished)
        names = [field.name for field in fields(cls) if ruleset.has_auction or field.default is MISSING]
        values = {name: outcome[name].tolist() for name in names}
        values["contract"], values["gains"] = (
            ruleset.contract_names[values["contract"]],
            tuple(values["gains"]),
        )
        if values["declarer"] == NOBODY:
            values.update(declarer=None, contract=None, declarer_won=None, announcement=None)
        elif ruleset.has_auction:
            values["announcement"] = ANNOUNCEMENT_NAMES[values["announcement"]]
        return cls(**values)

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
