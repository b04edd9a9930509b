"""Memory for large batches: refusing what cannot fit, and recycling what the caller has let go."""

import contextlib
import math
import os
import weakref
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skat_env.errors import SkatError

CONTAINER_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))
RECYCLED_ARRAYS = 2
"""In `step = batch.step(...)`, the old step is alive while the new one is written."""


def memory_limit() -> float:
    """The bytes that the machine, the container and `ulimit -v` allow; infinite where none of them says."""
    limits = [math.inf]
    with contextlib.suppress(ImportError, OSError, ValueError):  # Windows offers neither.
        import resource

        limits.append(resource.getrlimit(resource.RLIMIT_AS)[0])
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for path in CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(path.read_text()))
    return min(limit for limit in limits if limit > 0)


def check_memory(num_envs: int, bytes_each: int) -> None:
    """Refuse now what the system would grant page by page, only to kill the process later."""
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
