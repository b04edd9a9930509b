"""The memory and the threads of a large batch."""

import contextlib
import math
import os
import sys
import threading
import weakref
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from skat_env.errors import SkatError

Rows: TypeAlias = tuple[int, int]
"""The first row, and the one after the last."""

CONTAINER_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))
RECYCLED_ARRAYS = 2
"""In `step = batch.step(...)`, the old step is alive while the new one is written."""
_PIECES_PER_THREAD, _LEAST_PIECE = 4, 1024


def memory_limit() -> float:
    """The bytes that the machine, the container and `ulimit -v` allow; infinite where none of them says."""
    limits = [math.inf]
    if sys.platform != "win32":  # Windows grants no memory that it lacks.
        import resource

        with contextlib.suppress(OSError, ValueError):
            limits.append(resource.getrlimit(resource.RLIMIT_AS)[0])
            limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for path in CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(path.read_bytes()))
    return min(limit for limit in limits if limit > 0)


def check_memory(num_envs: int, bytes_each: int) -> None:
    """Refuse a batch that cannot fit. The system would allocate it lazily, and kill the process later."""
    needed, limit = num_envs * bytes_each, memory_limit()
    if needed > limit:
        raise SkatError(
            f"num_envs={num_envs:,} needs {needed / 1e9:,.1f} GB of memory, "
            f"but there are only {limit / 1e9:,.1f} GB; use fewer than {int(limit // bytes_each):,}"
        )


class ArrayRecycler:
    """Hands out unfilled arrays of one shape, on memory that no living array uses any more.

    A large `np.empty` gets fresh pages, which the system first has to clear. That doubles the cost of a step.
    """

    def __init__(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        self._shape, self._dtype = shape, dtype
        self._lent: list[tuple[memoryview, weakref.ref[NDArray[Any]]]] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._shape, self._dtype)

    def take(self) -> NDArray[Any]:
        memory = self._free_memory()
        # NumPy makes this array the base of every view of it, so it lives as long as any of them does.
        flat = np.frombuffer(memory, self._dtype)
        self._lent = [*self._lent, (memory, weakref.ref(flat))][-RECYCLED_ARRAYS:]
        return flat.reshape(self._shape)

    def _free_memory(self) -> memoryview:
        for index, (_, user) in enumerate(self._lent):
            if user() is None:
                return self._lent.pop(index)[0]
        return np.empty(math.prod(self._shape), self._dtype).data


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
    """Threads that share out the rows of a batch. The calling thread is one; the others start on first use.

    Each takes the next piece of the rows when it is free, so a slow or late thread holds nobody up.
    """

    def __init__(self, threads: int, rows: int) -> None:
        count = threads * min(_PIECES_PER_THREAD, max(1, rows // threads // _LEAST_PIECE))
        self._rows, self._workers = rows, threads - 1
        self._pieces = list(pairwise(rows * piece // count for piece in range(count + 1)))
        self._pool: ThreadPoolExecutor | None = None
        self._pool_process = 0

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_pool": None}

    def run(self, work: Callable[[Rows], None]) -> None:
        """Return when every piece is done, or raise what one of them raised."""
        if not self._workers:
            work((0, self._rows))
            return
        waiting = iter(self._pieces)

        def take_pieces() -> None:
            for rows in waiting:
                work(rows)

        started = [self._live_pool().submit(take_pieces) for _ in range(self._workers)]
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
            self._pool, self._pool_process = ThreadPoolExecutor(self._workers, "skat-batch"), os.getpid()
        return self._pool
