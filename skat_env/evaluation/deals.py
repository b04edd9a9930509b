"""The cards of an evaluation: dealt from a seed, or read from a record file."""

import os
from collections import Counter
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np

from skat_env.engine.chance import Streams
from skat_env.engine.state import TABLE
from skat_env.engine.types import Structs
from skat_env.errors import SkatError, printable, whole_number
from skat_env.game import Game
from skat_env.game.rulesets import DEFAULT_RULESET, Ruleset, RulesetLike, find_ruleset, ruleset_of
from skat_env.game.seeds import derive_seed, random_streams
from skat_env.game.settings import SINGLE_ROUND, MatchLength
from skat_env.records import read_records

File: TypeAlias = str | os.PathLike[str]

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


@dataclass(frozen=True, eq=False)
class Deals:
    """Consecutive deals, numbered from `first`. In matches, each is a sequence of deals."""

    streams: Streams
    length: MatchLength = SINGLE_ROUND
    starts: Structs | None = None
    """A table for each deal, in place of the streams' cards."""
    first: int = 0

    @classmethod
    def of(cls, deals: int | RecordedDeals, seed: int, length: MatchLength = SINGLE_ROUND) -> Self:
        """Deal `i` has the same cards for a seed, whatever the count and the bots."""
        count, starts = (len(deals), deals.tables) if isinstance(deals, RecordedDeals) else (deals, None)
        purpose = "deals" if length == SINGLE_ROUND else "matches"
        return cls(random_streams(derive_seed(seed, "evaluation", purpose), count), length, starts)

    def __len__(self) -> int:
        return len(self.streams)

    def __getitem__(self, part: slice) -> "Deals":
        starts = None if self.starts is None else self.starts[part]
        return Deals(self.streams[part], self.length, starts, self.first + part.start)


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
