"""Searches in worker processes, where they stall nobody and can be stopped."""

from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import TypeVar, TypeVarTuple

import anyio
from anyio import to_thread

from skat_env.errors import SkatError
from skat_env.processes import Pool
from skat_env.web.limits import Limits
from skat_env.web.problems import ApiError

Arguments = TypeVarTuple("Arguments")
Answer = TypeVar("Answer")


class Workers:
    """Each kind of job has a queue of its own, so that it waits only for its own kind."""

    def __init__(self, limits: Limits) -> None:
        self.seconds = limits.search_seconds
        self.pool = Pool()
        self._queues: dict[str, anyio.Semaphore] = defaultdict(lambda: anyio.Semaphore(limits.workers))

    async def run(self, kind: str, job: Callable[[*Arguments], Answer], *arguments: *Arguments) -> Answer:
        """Wait for a place, and then for the answer, each at most for the search limit."""
        async with self._place(kind):
            return await self.run_at_once(self.seconds, job, *arguments)

    async def run_in_thread(
        self, kind: str, job: Callable[[*Arguments], Answer], *arguments: *Arguments
    ) -> Answer:
        """For a job that only waits for another program, and has a time limit of its own."""
        async with self._place(kind):
            return await _in_thread(job, *arguments)

    @asynccontextmanager
    async def _place(self, kind: str) -> AsyncIterator[None]:
        queue = self._queues[kind]
        try:
            with anyio.fail_after(self.seconds):
                await queue.acquire()
            try:
                yield
            finally:
                queue.release()
        except TimeoutError:
            raise ApiError("search_timeout", f"{kind} gave no answer in {self.seconds:g} s") from None

    async def run_at_once(
        self, seconds: float, job: Callable[[*Arguments], Answer], *arguments: *Arguments
    ) -> Answer:
        """Raise `TimeoutError`, and kill the process, if the job takes longer than `seconds`."""
        worker = self.pool.take()
        try:
            with anyio.fail_after(seconds):
                worker.submit(job, *arguments)
                answer: Answer | SkatError = await _in_thread(worker.answer)
        except BaseException:
            self.pool.kill(worker)
            raise
        self.pool.give_back(worker)
        if isinstance(answer, SkatError):
            raise answer
        return answer


async def _in_thread(job: Callable[[*Arguments], Answer], *arguments: *Arguments) -> Answer:
    # The default limiter is shared by all jobs, so one slow bot could fill it.
    return await to_thread.run_sync(job, *arguments, abandon_on_cancel=True, limiter=anyio.CapacityLimiter(1))
