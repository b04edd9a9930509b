"""Threads that share out the rows of a batch, and a lock that makes its callers take turns."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, TypeAlias

Rows: TypeAlias = tuple[int, int]
"""The first row, and the one after the last."""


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
    """Each share of the rows is fixed, and the calling thread takes the first. Threads start on first use."""

    def __init__(self, threads: int, rows: int) -> None:
        self._own, *self._others = pairwise(rows * share // threads for share in range(threads + 1))
        self._pool: ThreadPoolExecutor | None = None
        self._pool_process = 0

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_pool": None}

    def run(self, work: Callable[[Rows], None]) -> None:
        """Return when every share is done, or raise what one of them raised."""
        started = [self._live_pool().submit(work, rows) for rows in self._others]
        try:
            work(self._own)
        finally:
            for future in started:
                future.result()

    def close(self) -> None:
        if self._pool is not None and self._pool_process == os.getpid():
            self._pool.shutdown()
        self._pool = None

    def _live_pool(self) -> ThreadPoolExecutor:
        if self._pool is None or self._pool_process != os.getpid():  # A forked child has no threads.
            self._pool, self._pool_process = ThreadPoolExecutor(len(self._others), "skat-batch"), os.getpid()
        return self._pool
