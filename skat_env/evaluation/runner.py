"""`Runner`: cuts deals into batches and plays them in order, here or in worker processes."""

import contextlib
import itertools
import os
import pickle
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from multiprocessing.connection import wait
from typing import Any

import numpy as np

from skat_env.errors import SkatError, whole_number
from skat_env.evaluation.batch import Batch, BatchResult, Played, Seating, play_batch
from skat_env.evaluation.deals import Deals, File
from skat_env.evaluation.measures import Outcomes, measure_of
from skat_env.evaluation.players import Player, check_sampling, common_ruleset, pack
from skat_env.evaluation.statistics import Pair
from skat_env.game.rulesets import RulesetLike
from skat_env.game.settings import SINGLE_ROUND
from skat_env.processes import Pool, Worker
from skat_env.records import RecordWriter

MAX_WORKERS = 256
MAX_PAIRING_DEALS, _MAX_TOTAL_DEALS = 1_000_000, 100_000_000
WORTH_WORKERS = 4.0
"""Seconds of work that must be left before workers start. Each takes over a second to load its bots."""
_ROUNDS_IN_A_MATCH = 8


class Runner:
    def __init__(
        self,
        players: Sequence[Player],
        seed: int = 0,
        workers: int | None = 1,
        sample: bool = False,
        progress: bool = False,
        ruleset: RulesetLike | None = None,
    ) -> None:
        self.players, self.sample, self.progress = players, sample, progress
        self.seed, self.workers = whole_number("seed", seed, 0), _worker_count(workers)
        self.ruleset = common_ruleset(players, ruleset)
        self.measure = measure_of(self.ruleset)
        check_sampling(players, sample)

    def stream(
        self,
        casts: Sequence[tuple[int, ...]],
        seatings: tuple[Seating, ...],
        deals: Deals,
        record: File | None = None,
    ) -> Generator[tuple[Batch, Played], None, None]:
        """Play the deals with each cast, and yield each batch as it ends, ordered by cast and then by deal.

        A cast has the index of the player in each role. Close the generator to end its workers.
        """
        writer = None if record is None else RecordWriter(record)
        batches = [
            Batch(cast, seatings, part, self.seed, self.ruleset, is_recorded=writer is not None)
            for cast in casts
            for part in self.split(cast, deals)
        ]
        unit = "deals" if deals.length == SINGLE_ROUND else "matches"
        with (
            _progress_bar(self.progress, unit, len(casts) * len(deals)) as advance,
            contextlib.closing(_play_batches(self.players, batches, self.workers)) as results,
        ):
            for batch, (played, records) in zip(batches, results, strict=True):
                if writer is not None:
                    writer.write_lines(records)
                advance(len(batch.deals))
                yield batch, played

    def play(self, seatings: tuple[Seating, ...], deals: Deals, record: File | None = None) -> Played:
        """The whole stream of one cast, in which player `i` has role `i`."""
        cast = tuple(range(len(self.players)))
        with contextlib.closing(self.stream([cast], seatings, deals, record)) as stream:
            return Played(*map(np.concatenate, zip(*(played for _, played in stream), strict=True)))

    def play_pairs(
        self, pairs: Sequence[Pair], deals: int, save: Callable[[Pair, Outcomes], None] = lambda *_: None
    ) -> dict[Pair, Outcomes]:
        """Play each pair as `evaluate_deals` does, and `save` its outcomes as soon as it ends."""
        whole, found = Deals.of(deals, self.seed), {}
        with contextlib.closing(self.stream(pairs, self.measure.seatings, whole)) as stream:
            for pair in pairs:
                own = itertools.islice(stream, len(self.split(pair, whole)))
                found[pair] = np.concatenate([self.measure.outcomes(played.by_seating) for _, played in own])
                save(pair, found[pair])
        return found

    def split(self, cast: tuple[int, ...], deals: Deals) -> list[Deals]:
        """Batches of the size that the slowest kind of bot wants."""
        size = min(self.players[index].deals_per_batch for index in cast)
        if deals.length != SINGLE_ROUND:
            size = max(1, size // _ROUNDS_IN_A_MATCH)
        return [deals[start : start + size] for start in range(0, len(deals), size)]


def check_total(pairs: int, deals: int) -> None:
    if pairs * deals > _MAX_TOTAL_DEALS:
        raise SkatError(f"at most {_MAX_TOTAL_DEALS:,} deals in all are played; use fewer bots or deals")


def _worker_count(workers: int | None) -> int:
    """`None` means one for each core that this process may use."""
    if workers is not None:
        return whole_number("workers", workers, 1, MAX_WORKERS)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_WORKERS)


def _play_batches(
    players: Sequence[Player], batches: Sequence[Batch], workers: int
) -> Generator[BatchResult, None, None]:
    """Play in this process at first, and in workers once that would pay. The clock decides nothing else."""
    packed = pack(players) if workers > 1 else b""
    for index, batch in enumerate(batches):
        start = time.perf_counter()
        result = play_batch(players, batch)
        seconds, left = time.perf_counter() - start, len(batches) - index - 1
        yield result
        # The first batch also pays for loading the kernels, which says nothing of the others.
        if workers > 1 and index > 0 and left > 1 and seconds * left > WORTH_WORKERS:
            with contextlib.closing(Pool()) as pool:
                started = [pool.take() for _ in range(min(workers, left))]
                yield from _share_out(started, packed, batches[index + 1 :])
            return


def _share_out(workers: list[Worker], packed: bytes, batches: Sequence[Batch]) -> Iterator[BatchResult]:
    waiting = enumerate(batches)
    playing: dict[Any, tuple[Worker, int]] = {}
    done: dict[int, BatchResult | SkatError] = {}

    def hand_out(worker: Worker, players: bytes | None = None) -> None:
        if (task := next(waiting, None)) is not None:
            playing[worker.pipe] = worker, task[0]
            worker.submit(_play_in_worker, players, task[1])

    for worker in workers:
        hand_out(worker, packed)
    for index in range(len(batches)):
        while index not in done:
            for pipe in wait(list(playing)):
                worker, played = playing.pop(pipe)
                done[played] = worker.answer()
                hand_out(worker)
        # A fault waits its turn too, so that the same one is reported with any number of workers.
        if isinstance(result := done.pop(index), SkatError):
            raise result
        yield result


_players: list[Player] = []
"""In a worker, those that came with its first batch."""


def _play_in_worker(packed: bytes | None, batch: Batch) -> BatchResult:
    if packed is not None:
        _players[:] = pickle.loads(packed)
    return play_batch(_players, batch)


@contextlib.contextmanager
def _progress_bar(shown: bool, unit: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function that moves a bar on standard error."""
    if not shown:
        yield lambda _: None
        return
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    columns = (progress.BarColumn(), progress.MofNCompleteColumn(), unit, progress.TimeElapsedColumn())
    with progress.Progress(
        *columns,
        progress.TimeRemainingColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
        refresh_per_second=4,
        speed_estimate_period=300,
    ) as bar:
        task = bar.add_task(unit, total=total)
        yield lambda count: bar.advance(task, count)
