"""Threads that share out the rows of a batch, and a lock that makes its callers take turns."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, TypeAlias

Rows: TypeAlias = tuple[int, int]
"""The first row, and the one after the last."""

_PIECES_PER_THREAD, _LEAST_PIECE = 4, 1024


class CopyableLock:
    """A reentrant lock that does not keep its owner from being copied or pickled. A copy is a new lock."""

    def __init__(self) -> None:
        self._lock = threading.RLock()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), ()

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *exception: object) -> None:
        self._lock.release()


class ThreadPool:
    """The calling thread works too. The others start on first use.

    Each takes the next piece of the rows when it is free, so a slow or late thread holds nobody up.
    """

    def __init__(self, threads: int, rows: int) -> None:
        self._own, *self._others = pairwise(rows * share // threads for share in range(threads + 1))
        self._pool: ThreadPoolExecutor | None = None
        self._pool_process = 0

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_pool": None}

    def run(self, work: Callable[[Rows], None]) -> None:
        """Return when every piece is done, or raise what one of them raised."""
        if not self._others:
            work(self._own)
            return
        waiting = iter([piece for share in (self._own, *self._others) for piece in _pieces(*share)])

        def take_pieces() -> None:
            for rows in waiting:
                work(rows)

        started = [self._live_pool().submit(take_pieces) for _ in self._others]
        try:
            take_pieces()
        finally:
            for future in started:
                if not future.cancel():
                    future.result()

    def close(self) -> None:
        if self._pool is not None and self._pool_process == os.getpid():
            self._pool.shutdown()
        self._pool = None

    def _live_pool(self) -> ThreadPoolExecutor:
        if self._pool is None or self._pool_process != os.getpid():  # A forked child has no threads.
            self._pool, self._pool_process = ThreadPoolExecutor(len(self._others), "skat-batch"), os.getpid()
        return self._pool


def _pieces(start: int, stop: int) -> Iterator[Rows]:
    count = min(_PIECES_PER_THREAD, max(1, (stop - start) // _LEAST_PIECE))
    return pairwise(start + (stop - start) * piece // count for piece in range(count + 1))
