"""`Runner`: cuts deals into batches and plays them in order: here, in worker processes or on an executor."""

import contextlib
import functools
import itertools
import os
import pickle
import threading
import time
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from skat_env.errors import SkatError, whole_number
from skat_env.evaluation.batch import Batch, Played, Seating, crash_error, play_batch
from skat_env.evaluation.deals import Deals
from skat_env.evaluation.measures import Outcomes, measure_of
from skat_env.evaluation.players import Player, check_sampling, common_ruleset, pack
from skat_env.evaluation.statistics import Pair
from skat_env.game.rulesets import RulesetLike
from skat_env.game.settings import SINGLE_ROUND
from skat_env.processes import LostWorkerError, PoolExecutor
from skat_env.starts import DEAL

MAX_WORKERS = 256
MAX_PAIRING_DEALS, _MAX_TOTAL_DEALS = 1_000_000, 100_000_000
WORTH_WORKERS = 4.0
"""Seconds of work that must be left before workers start. Each takes over a second to load its bots."""
_ROUNDS_IN_A_MATCH = 8
_PENDING_FOR_A_WORKER, _MIN_PENDING = 4, 64


class Runner:
    def __init__(
        self,
        players: Sequence[Player],
        seed: int = 0,
        workers: int | None = 1,
        sample: bool = False,
        progress: bool = False,
        ruleset: RulesetLike | None = None,
        executor: Executor | None = None,
        start_at: str = DEAL,
    ) -> None:
        if executor is not None and (isinstance(executor, type) or not hasattr(executor, "submit")):
            raise SkatError(f"executor must be a concurrent.futures.Executor, not {executor!r}")
        self.players, self.sample, self.progress, self.executor = list(players), sample, progress, executor
        self.seed, self.workers = whole_number("seed", seed, 0), _worker_count(workers)
        self.ruleset = common_ruleset(players, ruleset)
        self.measure = measure_of(self.ruleset, start_at)
        check_sampling(players, sample)

    def stream(
        self,
        casts: Sequence[tuple[int, ...]],
        seatings: tuple[Seating, ...],
        deals: Deals,
        is_recorded: bool = False,
        first: int = 0,
    ) -> Generator[Played, None, None]:
        """Play the deals with each cast, and yield each batch as it ends, ordered by cast and then by deal.

        A cast has the index of the player in each role. Close the generator to end its workers.
        Deals before `first` are left out. Its batch is played whole, since a batch's bots are seeded once.
        """
        batches = [
            Batch(cast, seatings, part, self.seed, self.ruleset, is_recorded)
            for cast in casts
            for part in self.split(cast, deals)
            if part.first + len(part) > first
        ]
        unit = "deals" if deals.length == SINGLE_ROUND else "matches"
        with (
            _progress_bar(self.progress, unit, sum(len(batch.deals) for batch in batches)) as advance,
            contextlib.closing(self._play_batches(batches)) as results,
            _ending_programs(self.players),
        ):
            for batch, played in zip(batches, results, strict=True):
                advance(played.deals)
                yield played.part(max(0, first - batch.deals.first), played.deals)

    def play_pairs(
        self, pairs: Sequence[Pair], deals: Deals, save: Callable[[Pair, Outcomes], None] = lambda *_: None
    ) -> dict[Pair, Outcomes]:
        """Play each pair as `evaluate_deals` does, and `save` its outcomes as soon as it ends."""
        found = {}
        with contextlib.closing(self.stream(pairs, self.measure.seatings, deals)) as stream:
            for pair in pairs:
                own = itertools.islice(stream, len(self.split(pair, deals)))
                found[pair] = np.concatenate([self.measure.outcomes(played.by_seating) for played in own])
                save(pair, found[pair])
        return found

    def batch_size(self, cast: tuple[int, ...]) -> int:
        """What the slowest kind of bot wants."""
        return min(self.players[index].deals_per_batch for index in cast)

    def split(self, cast: tuple[int, ...], deals: Deals) -> list[Deals]:
        size = self.batch_size(cast)
        if deals.length != SINGLE_ROUND:
            size = max(1, size // _ROUNDS_IN_A_MATCH)
        return [deals[start : start + size] for start in range(0, len(deals), size)]

    def _play_batches(self, batches: Sequence[Batch]) -> Generator[Played, None, None]:
        """Our own workers start only once that would pay. The clock decides nothing else."""
        players = dict(enumerate(self.players))
        if self.executor is not None:
            yield from _Dispatcher(players, self.workers, self.executor).play(batches)
            return
        if self.workers > 1:
            pack(players, pickle.dumps)  # A bot that cannot travel is refused however fast it is.
        for index, batch in enumerate(batches):
            start = time.perf_counter()
            played = play_batch(players, batch)
            seconds, left = time.perf_counter() - start, len(batches) - index - 1
            yield played
            # The first batch also pays for loading the kernels, which says nothing of the others.
            if self.workers > 1 and index > 0 and left > 1 and seconds * left > WORTH_WORKERS:
                yield from _Dispatcher(players, self.workers).play(batches[index + 1 :])
                return


def check_total(pairs: int, deals: int) -> None:
    if pairs * deals > _MAX_TOTAL_DEALS:
        raise SkatError(f"at most {_MAX_TOTAL_DEALS:,} deals in all are played; use fewer bots or deals")


def _worker_count(workers: int | None) -> int:
    """`None` means one for each core that this process may use."""
    if workers is not None:
        return whole_number("workers", workers, 1, MAX_WORKERS)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_WORKERS)


class _Task(NamedTuple):
    batch: Batch
    players: bytes
    """The batch's cast, pickled."""
    key: str
    """Equal for the tasks of one cast in one evaluation, so that a worker loads its bots once."""


class _Dispatcher:
    """Hands batches to an executor, or to our own workers, who also play whatever the executor loses."""

    def __init__(self, players: dict[int, Player], workers: int, executor: Executor | None = None) -> None:
        self.players, self.executor, self.pool = players, executor, PoolExecutor(workers)
        self.most_pending = max(_MIN_PENDING, _PENDING_FOR_A_WORKER * workers)
        # An executor's workers cannot import what a notebook or a function defines, so that goes by value.
        self.dumps = pickle.dumps if executor is None else cloudpickle.dumps

    def play(self, batches: Sequence[Batch]) -> Iterator[Played]:
        submitted = ((task, self._submit(task)) for task in self._tasks(batches))
        pending: deque[tuple[_Task, Future[Any]]] = deque()
        try:
            for _ in batches:
                pending.extend(itertools.islice(submitted, self.most_pending - len(pending)))
                # A fault waits its turn too, so that the same one is reported with any number of workers.
                task, future = pending.popleft()
                if isinstance(played := self._answer(task, future), SkatError):
                    raise played
                yield played
        except LostWorkerError:
            raise crash_error(self.players, task.batch) from None
        finally:
            self.pool.close()
            for _, future in pending:
                future.cancel()

    def _tasks(self, batches: Sequence[Batch]) -> Iterator[_Task]:
        for cast, own in itertools.groupby(batches, lambda batch: batch.cast):
            packed, key = pack({index: self.players[index] for index in cast}, self.dumps), uuid.uuid4().hex
            yield from (_Task(batch, packed, key) for batch in own)

    def _submit(self, task: _Task) -> Future[Any]:
        if self.executor is not None:
            with contextlib.suppress(BrokenExecutor):
                # Its workers outlive us, so no bot's program may. Dask would take a plain argument apart.
                return self.executor.submit(functools.partial(_play_task, task, keeps_programs=False))
        return self.pool.submit(_play_task, task)

    def _answer(self, task: _Task, future: Future[Any]) -> Any:
        try:
            return future.result()
        except Exception as error:
            if self.executor is None or isinstance(error, LostWorkerError):
                raise
            message = f"the executor lost a batch ({type(error).__name__}), which is played on this machine"
            warnings.warn(message, RuntimeWarning, stacklevel=1)
        return self.pool.submit(_play_task, task).result()


_loaded = threading.local()
"""In a worker, the players of its last task. Each thread has its own."""


def _play_task(task: _Task, keeps_programs: bool = True) -> Played | SkatError:
    """A fault is returned, so that whatever an executor raises means a lost task."""
    try:
        if getattr(_loaded, "key", None) != task.key:
            _loaded.players, _loaded.key = pickle.loads(task.players), task.key
        with _ending_programs(() if keeps_programs else _loaded.players.values()):
            return play_batch(_loaded.players, task.batch)
    except SkatError as error:
        return error


@contextlib.contextmanager
def _ending_programs(players: Iterable[Player]) -> Iterator[None]:
    try:
        yield
    finally:
        for player in players:
            player.close()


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
