"""Threads that share out the rows of a batch, and a lock that makes its callers take turns."""

import os
import threading
from collections.abc import Callable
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
        pieces = threads * min(_PIECES_PER_THREAD, max(1, rows // (threads * _LEAST_PIECE)))
        pieces = pieces if threads > 1 else 1
        self._pieces = [*pairwise(rows * piece // pieces for piece in range(pieces + 1))]
        self._helpers = threads - 1
        self._pool: ThreadPoolExecutor | None = None
        self._pool_process = 0

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_pool": None}

    def run(self, work: Callable[[Rows], None]) -> None:
        """Return when every piece is done, or raise what one of them raised."""
        if not self._helpers:
            work(self._pieces[0])
            return
        waiting = iter(self._pieces)

        def take_pieces() -> None:
            for rows in waiting:
                work(rows)

        started = [self._live_pool().submit(take_pieces) for _ in range(self._helpers)]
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
            self._pool, self._pool_process = ThreadPoolExecutor(self._helpers, "skat-batch"), os.getpid()
        return self._pool
