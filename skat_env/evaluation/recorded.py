"""The deals of a record file, to be played again."""

import os
from dataclasses import dataclass

import numpy as np

from skat_env.engine.state import TABLE
from skat_env.engine.types import Structs
from skat_env.errors import SkatError, printable, whole_number
from skat_env.evaluation.schedule import File
from skat_env.game import Game
from skat_env.game.rulesets import DEFAULT_RULESET, Ruleset, RulesetLike, find_ruleset, ruleset_of
from skat_env.records import read_records

MAX_RECORDED_DEALS = 1_000_000


@dataclass(frozen=True, eq=False)
class RecordedDeals:
    """What `read_deals` returns. An evaluation takes it in place of a number of deals."""

    source: str
    tables: Structs
    left_out: str = ""
    """How many of the file's games gave no deal, by reason."""

    def __len__(self) -> int:
        return len(self.tables)

    def starts(self, ruleset: Ruleset) -> Structs:
        if (own := ruleset_of(self.tables)) != ruleset:
            raise SkatError(f"the deals of {self.source} were read for {own.name}, not {ruleset.name}")
        return self.tables


def read_deals(
    path: File, most: int | None = None, *, ruleset: RulesetLike = DEFAULT_RULESET.name
) -> RecordedDeals:
    """The first `most` deals of a record file, or all: each with its cards, its leader and a set declarer.

    A deal that the file holds several times counts once, since it is no new sample.
    """
    ruleset = find_ruleset(ruleset)
    most = None if most is None else whole_number("deals", most, 1, MAX_RECORDED_DEALS)
    starts: dict[bytes, None] = {}
    reader = read_records(path, ruleset=ruleset)
    for record in reader:
        game = record.game
        if game.ruleset != ruleset:
            raise SkatError(
                f"{path} holds games of the ruleset {game.ruleset.name}, not {ruleset.name}; set the ruleset"
            )
        declarer = None if ruleset.has_auction else game.declarer
        starts[Game(*game.dealt, declarer, game.leader, ruleset=ruleset).struct.tobytes()] = None
        if len(starts) == most:
            break
        if len(starts) > MAX_RECORDED_DEALS:
            raise SkatError(f"{path} holds over {MAX_RECORDED_DEALS:,} deals; say how many to take")
    left_out = ", ".join(f"{count:,} {reason}" for reason, count in reader.skipped.items())
    if not starts:
        raise SkatError(
            f"{path} holds no deal of the ruleset {ruleset.name} (left out: {left_out or 'none'})"
        )
    return RecordedDeals(printable(os.fspath(path)), np.frombuffer(b"".join(starts), TABLE), left_out)
