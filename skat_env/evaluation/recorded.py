"""The deals of a record file, to be played again."""

import os
from collections import Counter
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

    @property
    def ruleset(self) -> Ruleset:
        return ruleset_of(self.tables)

    def starts(self, ruleset: Ruleset) -> Structs:
        if self.ruleset != ruleset:
            raise SkatError(
                f"the deals of {self.source} were read for {self.ruleset.name}, not {ruleset.name}"
            )
        return self.tables


def read_deals(
    path: File,
    most: int | None = None,
    *,
    ruleset: RulesetLike | None = None,
    iss_ruleset: RulesetLike = DEFAULT_RULESET.name,
) -> RecordedDeals:
    """The first `most` deals of a record file, or all: each with its cards, its leader and a set declarer.

    The same hands count once, whoever holds them and whoever leads, since they are no new sample.
    Unless `ruleset` is named, it is that of the first record. ISS games name none, and take `iss_ruleset`.
    """
    named = None if ruleset is None else find_ruleset(ruleset)
    most = None if most is None else whole_number("deals", most, 1, MAX_RECORDED_DEALS)
    starts: dict[frozenset[int], bytes] = {}
    found, reader = named, read_records(path, ruleset=named or iss_ruleset)
    for record in reader:
        game = record.game
        if game.ruleset != (found := found or game.ruleset):
            remedy = "keep each ruleset in a file of its own" if starts else "leave the ruleset out"
            raise SkatError(
                f"{path} holds games of the ruleset {game.ruleset.name}, not {found.name}; {remedy}"
            )
        declarer = None if found.has_auction else game.declarer
        start = Game(*game.dealt, declarer, game.leader, ruleset=found).struct
        # A set declarer's hand has the skat in it, so the same cards with another declarer are another deal.
        starts.setdefault(frozenset(start["hands"][0].tolist()), start.tobytes())
        if len(starts) == most:
            break
        if len(starts) > MAX_RECORDED_DEALS:
            raise SkatError(f"{path} holds over {MAX_RECORDED_DEALS:,} deals; say how many to take")
    reasons = reader.skipped + Counter(repeated=reader.loaded - len(starts))
    left_out = ", ".join(f"{count:,} {reason}" for reason, count in reasons.items())
    if not starts:
        name = find_ruleset(named or iss_ruleset).name
        raise SkatError(f"{path} holds no deal of the ruleset {name} (left out: {left_out or 'none'})")
    return RecordedDeals(
        printable(os.fspath(path)), np.frombuffer(b"".join(starts.values()), TABLE), left_out
    )
