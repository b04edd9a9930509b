"""Playing batches in order: in this process at first, and in worker processes once that would pay."""

import contextlib
import multiprocessing
import os
import signal
import sys
import time
from collections.abc import Generator, Iterator, Sequence
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection, wait
from typing import cast

from skat_env.errors import SkatError, whole_number
from skat_env.evaluation.batches import Batch, BatchResult, play_batch
from skat_env.evaluation.players import Player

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
    packed = [player.pack() for player in players] if workers > 1 else []
    for index, batch in enumerate(batches):
        start = time.perf_counter()
        outcome = play_batch(players, batch)
        seconds, left = time.perf_counter() - start, len(batches) - index - 1
        yield outcome
        # The first batch also pays for loading the kernels, which says nothing of the others.
        if workers > 1 and index > 0 and left > 1 and seconds * left > WORTH_WORKERS:
            with _started_workers(min(workers, left)) as pipes:
                yield from _share_out(pipes, packed, batches[index + 1 :])
            return


def _share_out(
    pipes: list[Connection], packed: list[bytes], batches: Sequence[Batch]
) -> Iterator[BatchResult]:
    waiting = enumerate(batches)
    playing: dict[Connection, int] = {}
    done: dict[int, BatchResult | SkatError] = {}

    def hand_out(pipe: Connection) -> None:
        if (task := next(waiting, None)) is not None:
            playing[pipe], batch = task
            pipe.send(batch)

    try:
        for pipe in pipes:
            pipe.send(packed)
            hand_out(pipe)
        for index in range(len(batches)):
            while index not in done:
                for pipe in cast(list[Connection], wait(list(playing))):
                    done[playing.pop(pipe)] = pipe.recv()
                    hand_out(pipe)
            # A fault waits its turn too, so that the same one is reported with any number of workers.
            if isinstance(outcome := done.pop(index), SkatError):
                raise outcome
            yield outcome
    except (EOFError, ConnectionError):
        raise SkatError(
            "a worker process died; if a bot crashed it or memory ran out, try one worker. "
            'A script that uses workers needs an `if __name__ == "__main__":` guard'
        ) from None


@contextlib.contextmanager
def _started_workers(count: int) -> Iterator[list[Connection]]:
    # Before Python 3.14, neither of the standard pools can both stop a busy worker and notice a dead one.
    context = multiprocessing.get_context("spawn")
    pipes, processes = [], []
    try:
        with _ctrl_c_held_back():
            for _ in range(count):
                ours, theirs = context.Pipe()
                process = context.Process(target=_work, args=(theirs,), daemon=True)
                process.start()
                processes.append(process)
                pipes.append(ours)
                theirs.close()
        yield pipes
    finally:
        for process in processes:
            process.kill()
        for process, pipe in zip(processes, pipes, strict=False):
            process.join()
            pipe.close()


@contextlib.contextmanager
def _ctrl_c_held_back() -> Iterator[None]:
    """Workers inherit this mask, so a Ctrl-C during their imports prints no traceback."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # Its start would clear the mask.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _work(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdout = sys.stderr  # What a bot prints must not end up among the results.
    with contextlib.suppress(EOFError, ConnectionError):  # The parent has gone.
        packed = pipe.recv()
        players: list[Player] = []
        while True:
            batch = pipe.recv()
            try:
                players = players or [Player.unpack(player) for player in packed]
                pipe.send(play_batch(players, batch))
            except SkatError as error:
                pipe.send(error)
