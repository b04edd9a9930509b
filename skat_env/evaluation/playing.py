"""Whole jobs: some bots at one table, or many pairs of bots on the same deals."""

import contextlib
import itertools
from collections.abc import Generator, Sequence
from typing import Any, TypeAlias

from skat_env.bots import BotSpec
from skat_env.engine.types import Structs
from skat_env.errors import whole_number
from skat_env.evaluation.batches import Batch, BatchResult, Seating
from skat_env.evaluation.edges import edge_seatings
from skat_env.evaluation.players import Player, check_sampling, common_ruleset
from skat_env.evaluation.recorded import RecordedDeals
from skat_env.evaluation.schedule import BOT, OPPONENT, File, deal_streams, join, progress_bar, split
from skat_env.evaluation.workers import play_batches, worker_count
from skat_env.game.rulesets import Ruleset, RulesetLike
from skat_env.game.settings import SINGLE_ROUND, MatchLength
from skat_env.records import RecordWriter

Pair: TypeAlias = tuple[int, int]


class Duel:
    def __init__(
        self,
        specs: list[BotSpec],
        seed: int,
        workers: int | None,
        sample: bool,
        record: File | None,
        progress: bool,
        ruleset: RulesetLike | None,
    ) -> None:
        self.seed, self.workers = whole_number("seed", seed, 0), worker_count(workers)
        self.sample, self.record, self.progress = sample, record, progress
        self.players = [Player(spec, sample=sample) for spec in specs]
        self._source: str | None = None
        self.ruleset = common_ruleset(self.players, ruleset)
        check_sampling(self.players, sample)

    def play(
        self, seatings: tuple[Seating, ...], deals: int | RecordedDeals, length: MatchLength = SINGLE_ROUND
    ) -> BatchResult:
        starts = None
        if isinstance(deals, RecordedDeals):
            self._source, starts, deals = deals.source, deals.starts(self.ruleset), len(deals)
        writer = None if self.record is None else RecordWriter(self.record)
        cast, streams = tuple(range(len(self.players))), deal_streams(self.seed, deals, length)
        whole = Batch(cast, seatings, length, self.seed, 0, streams, writer is not None, self.ruleset, starts)
        with (
            progress_bar(self.progress, "deals" if length == SINGLE_ROUND else "matches", deals) as advance,
            contextlib.closing(
                play_batches(self.players, split(self.players, whole), self.workers)
            ) as played,
        ):
            return join(played, advance, writer)

    def settings(self) -> dict[str, Any]:
        return {
            "bot": self.players[BOT].name,
            "opponent": self.players[OPPONENT].name,
            "cheating": sorted({player.name for player in self.players if player.cheats}),
            "seed": self.seed,
            "sample": self.sample,
            "source": self._source,
        }


def play_pairs(
    players: Sequence[Player],
    pairs: Sequence[Pair],
    deals: int,
    seed: int,
    ruleset: Ruleset,
    workers: int,
    progress: bool,
) -> Generator[tuple[Pair, Structs], None, None]:
    """Play each pair as `evaluate_deals` does, and yield its rounds as it ends. All share the workers."""
    whole = Batch(
        (), edge_seatings(ruleset), SINGLE_ROUND, seed, 0, deal_streams(seed, deals), False, ruleset
    )
    jobs = {pair: split(players, whole._replace(cast=pair)) for pair in pairs}
    batches = list(itertools.chain.from_iterable(jobs.values()))
    with (
        progress_bar(progress, "deals", len(pairs) * deals) as advance,
        contextlib.closing(play_batches(players, batches, workers)) as results,
    ):
        for pair, job in jobs.items():
            yield pair, join(itertools.islice(results, len(job)), advance).rounds
