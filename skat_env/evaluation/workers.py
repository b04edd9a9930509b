"""Playing batches in order: in this process at first, and in worker processes once that would pay."""

import contextlib
import os
import pickle
import time
from collections.abc import Generator, Iterator, Sequence
from multiprocessing.connection import wait
from typing import Any

from skat_env.errors import SkatError, whole_number
from skat_env.evaluation.batches import Batch, BatchResult, play_batch
from skat_env.evaluation.players import Player, pack_together
from skat_env.processes import Pool, Worker

MAX_WORKERS = 256
WORTH_WORKERS = 4.0
"""Seconds of work that must be left before workers start. Each takes over a second to load its bots."""


def worker_count(workers: int | None) -> int:
    """`None` means one for each core that this process may use."""
    if workers is not None:
        return whole_number("workers", workers, 1, MAX_WORKERS)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_WORKERS)


def play_batches(
    players: Sequence[Player], batches: Sequence[Batch], workers: int
) -> Generator[BatchResult, None, None]:
    """Yield each batch's outcome in order. The clock decides only where a batch is played.

    Close the generator to end its workers.
    """
    packed = pack_together(players) if workers > 1 else b""
    for index, batch in enumerate(batches):
        start = time.perf_counter()
        outcome = play_batch(players, batch)
        seconds, left = time.perf_counter() - start, len(batches) - index - 1
        yield outcome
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
        if isinstance(outcome := done.pop(index), SkatError):
            raise outcome
        yield outcome


_players: list[Player] = []
"""In a worker, those that came with its first batch."""


def _play_in_worker(packed: bytes | None, batch: Batch) -> BatchResult:
    if packed is not None:
        _players[:] = pickle.loads(packed)
    return play_batch(_players, batch)
