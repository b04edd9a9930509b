"""Searches in worker processes, where they stall nobody and can be stopped."""

import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from math import inf
from typing import Any, NamedTuple, TypeVar, TypeVarTuple

import anyio
from anyio import to_thread
from numba.core.event import Listener, install_listener

from skat_env.engine.cache import COMPILE_EVENT
from skat_env.errors import SkatError
from skat_env.processes import Pool, Worker, answer_early
from skat_env.web.limits import Limits
from skat_env.web.problems import ApiError

Arguments = TypeVarTuple("Arguments")
Answer = TypeVar("Answer")

_COMPILE_SECONDS = 120  # For one kernel, at most.


class Workers:
    """Each kind of job has a queue of its own, so that it waits only for its own kind.

    No time limit counts the time that a worker spends compiling.
    """

    def __init__(self, limits: Limits) -> None:
        self.seconds = limits.search_seconds
        self.pool = Pool()
        self._queues: dict[str, anyio.Semaphore] = defaultdict(lambda: anyio.Semaphore(limits.workers))
        self._compiling: set[Worker] = set()
        self._compiled_at = -inf

    async def run(
        self, kind: str, job: Callable[[*Arguments], Answer], *arguments: *Arguments, patience: int = 1
    ) -> Answer:
        """Wait for a place, and then for the answer, each at most for `patience` times the search limit."""
        async with self._place(kind, seconds := patience * self.seconds):
            return await self.run_at_once(seconds, job, *arguments)

    async def run_in_thread(
        self, kind: str, job: Callable[[*Arguments], Answer], *arguments: *Arguments
    ) -> Answer:
        """For a job that only waits for another program, and has a time limit of its own."""
        async with self._place(kind, self.seconds):
            return await _in_thread(job, *arguments)

    @asynccontextmanager
    async def _place(self, kind: str, seconds: float) -> AsyncIterator[None]:
        queue = self._queues[kind]
        try:
            await self._acquire(queue, seconds)
            try:
                yield
            finally:
                queue.release()
        except TimeoutError:
            raise ApiError("search_timeout", f"{kind} gave no answer in {seconds:g} s") from None

    async def _acquire(self, queue: anyio.Semaphore, seconds: float) -> None:
        while True:
            with anyio.move_on_after(seconds):
                await queue.acquire()
                return
            if not self._compiling and time.monotonic() > self._compiled_at + seconds:
                raise TimeoutError

    async def run_at_once(
        self, seconds: float, job: Callable[[*Arguments], Answer], *arguments: *Arguments
    ) -> Answer:
        """Raise `TimeoutError`, and kill the process, if the job takes longer than `seconds`."""
        worker = self.pool.take()
        try:
            with anyio.fail_after(seconds) as limit:
                worker.submit(_extended_by_compiling, job, *arguments)
                while isinstance(message := await _in_thread(worker.answer), _Extension):
                    limit.deadline += message.seconds
                    self._note_compiling(worker, message.is_compiling)
                answer: Answer | SkatError = message
        except BaseException:
            self._note_compiling(worker, False)
            self.pool.kill(worker)
            raise
        self.pool.give_back(worker)
        if isinstance(answer, SkatError):
            raise answer
        return answer

    def _note_compiling(self, worker: Worker, is_compiling: bool) -> None:
        if is_compiling:
            self._compiling.add(worker)
        elif worker in self._compiling:
            self._compiling.remove(worker)
            self._compiled_at = time.monotonic()


class _Extension(NamedTuple):
    """Of a job's time limit."""

    seconds: float
    is_compiling: bool


class _CompileListener(Listener):  # type: ignore[misc]
    """Asks for ample time when a compile begins, and gives back what is left when it ends."""

    def on_start(self, event: Any) -> None:
        self._began = time.monotonic()
        answer_early(_Extension(_COMPILE_SECONDS, True))

    def on_end(self, event: Any) -> None:
        answer_early(_Extension(time.monotonic() - self._began - _COMPILE_SECONDS, False))


def _extended_by_compiling(job: Callable[[*Arguments], Answer], *arguments: *Arguments) -> Answer:
    with install_listener(COMPILE_EVENT, _CompileListener()):
        return job(*arguments)


async def _in_thread(job: Callable[[*Arguments], Answer], *arguments: *Arguments) -> Answer:
    # The default limiter is shared by all jobs, so one slow bot could fill it.
    return await to_thread.run_sync(job, *arguments, abandon_on_cancel=True, limiter=anyio.CapacityLimiter(1))
