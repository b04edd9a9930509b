"""The cards of an evaluation: dealt from a seed, or read from a record file."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np

from skat_env.engine.chance import Streams
from skat_env.engine.types import Structs
from skat_env.errors import SkatError
from skat_env.evaluation.players import Player, common_ruleset
from skat_env.game.rulesets import DEFAULT_RULESET, Ruleset, RulesetLike
from skat_env.game.seeds import derive_seed, random_streams
from skat_env.game.settings import SINGLE_ROUND, MatchLength
from skat_env.game.tables import Tables
from skat_env.starts import DEAL, RecordedStarts, advance, read_starts

File: TypeAlias = str | os.PathLike[str]

_AUCTIONS_AT_ONCE = 16_384


@dataclass(frozen=True, eq=False)
class Deals:
    """Consecutive deals, numbered from `first`. In matches, each is a sequence of deals."""

    streams: Streams
    length: MatchLength = SINGLE_ROUND
    starts: Structs | None = None
    """A table for each deal, in place of the streams' cards."""
    start_at: str = DEAL
    first: int = 0

    @classmethod
    def of(cls, deals: int | RecordedStarts, seed: int, length: MatchLength = SINGLE_ROUND) -> Self:
        """Deal `i` has the same cards for a seed, whatever the count and the bots."""
        if isinstance(deals, RecordedStarts):
            return replace(cls.of(len(deals), seed), starts=deals.tables, start_at=deals.start_at)
        purpose = "deals" if length == SINGLE_ROUND else "matches"
        return cls(random_streams(derive_seed(seed, "evaluation", purpose), deals), length)

    @classmethod
    def reaching(cls, start_at: str, count: int, seed: int, ruleset: Ruleset) -> Self:
        """The seed's first `count` deals that get as far as `start_at` when `heuristic` moves."""
        streams, tried = cls.of(count, seed).streams, 0
        if start_at != DEAL and ruleset.has_auction:
            candidates, streams = streams, streams[:0]
            while len(streams) < count:
                if tried == len(candidates):
                    candidates = cls.of(2 * tried, seed).streams
                part = candidates[tried : tried + _AUCTIONS_AT_ONCE]
                _, kept = advance(Tables.from_streams(part, SINGLE_ROUND, ruleset).structs, start_at)
                streams, tried = np.append(streams, part[kept]), tried + len(part)
        return cls(streams[:count], start_at=start_at)

    def __len__(self) -> int:
        return len(self.streams)

    def __getitem__(self, part: slice) -> Self:
        starts = None if self.starts is None else self.starts[part]
        return replace(self, streams=self.streams[part], starts=starts, first=self.first + part.start)

    def tables(self, copies: int, ruleset: Ruleset) -> Tables:
        """So many tables for each deal, side by side."""
        if self.starts is not None:
            return Tables.from_structs(self.starts.repeat(copies))
        dealt = Tables.from_streams(self.streams.repeat(copies), self.length, ruleset)
        if self.start_at == DEAL:
            return dealt
        return Tables.from_structs(advance(dealt.structs, self.start_at)[0])


def read_deals(
    path: File,
    most: int | None = None,
    *,
    start_at: str = DEAL,
    ruleset: RulesetLike | None = None,
    iss_ruleset: RulesetLike = DEFAULT_RULESET.name,
) -> RecordedStarts:
    """The first `most` deals of a record file, or all, which an evaluation takes in place of a number.

    The same hands count once, whoever holds them and whoever leads, since they are no new sample.
    Unless `ruleset` is named, it is that of the first record. ISS games name none, and take `iss_ruleset`.
    """
    return read_starts(path, start_at, ruleset=ruleset, iss_ruleset=iss_ruleset, most=most, distinct=True)


def deals_for(
    players: Sequence[Player], path: File, count: int | None, start_at: str, ruleset: RulesetLike | None
) -> RecordedStarts:
    """Exactly `count` deals of a record file, or all. ISS games take the players' ruleset."""
    of_the_bots = common_ruleset(players, ruleset)
    recorded = read_deals(path, count, start_at=start_at, ruleset=ruleset, iss_ruleset=of_the_bots)
    if count is not None and len(recorded) < count:
        raise SkatError(f"{path} holds {len(recorded):,} different deals, not {count:,}; leave deals out")
    return recorded
