"""Worker processes, and ways to end a process that work even while a bot hangs in native code.

The pool is our own because neither the standard pools nor the libraries' end a hung worker whose parent was
killed. Every command imports this module, so `multiprocessing` is imported only once a worker starts.
"""

import ctypes
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from skat_env.errors import SkatError

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

SIGNALLED = 128
"""A shell's exit status for a signal is this plus its number."""
_PR_SET_PDEATHSIG = 1
_SAFE_PATH = "PYTHONSAFEPATH"
_ATTEMPTS = 3
_pipe_to_parent: "Connection"


class LostWorkerError(SkatError):
    """A worker process died before it answered."""


def signal_at_parents_end(number: int) -> None:
    """On Linux, have the system send this signal when the parent dies, however it does."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(number))


def handle_only_once(number: int) -> None:
    """Have the system restore a signal's default when it arrives, whether or not Python gets to handle it."""
    if sys.platform == "linux" and (sysv_signal := getattr(ctypes.CDLL(None), "sysv_signal", None)):
        ctypes.pythonapi.PyOS_getsig.restype = ctypes.c_void_p
        sysv_signal(number, ctypes.c_void_p(ctypes.pythonapi.PyOS_getsig(number)))


@contextmanager
def ending_if_stuck(is_urgent: Callable[[int], bool], seconds: float) -> Iterator[None]:
    """End the process if the block is not left so many seconds after an urgent signal.

    Native code never sees a `KeyboardInterrupt`, and a bot may swallow it. A thread hears the signal anyway.
    """
    (arrivals, wakeup), has_left = socket.socketpair(), threading.Event()

    def watch() -> None:
        with arrivals:
            while arrived := arrivals.recv(1):
                if is_urgent(arrived[0]) and not has_left.wait(seconds):
                    os._exit(SIGNALLED + arrived[0])

    wakeup.setblocking(False)
    earlier = signal.set_wakeup_fd(wakeup.fileno())
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        has_left.set()
        signal.set_wakeup_fd(earlier)
        wakeup.close()


class Worker:
    """Does one job at a time. On Linux it ends with the thread that started it."""

    def __init__(self) -> None:
        import multiprocessing

        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_work, args=(theirs, os.getenv(_SAFE_PATH)), daemon=True)
        with theirs, _working_folder_ignored():
            self.process.start()

    def submit(self, job: Callable[..., Any], *arguments: Any) -> None:
        with _noticing_death():
            self.pipe.send((job, arguments))

    def answer(self) -> Any:
        """Wait for the job's result or, if it failed, for a `SkatError`, which is returned and not raised."""
        with _noticing_death():
            return self.pipe.recv()


def answer_early(note: Any) -> None:
    """In a worker's job: have the parent's `Worker.answer` return a note. Its next call waits on."""
    _pipe_to_parent.send(note)


class Pool:
    """Starts workers when they are needed, and keeps them until it is closed."""

    def __init__(self) -> None:
        self._workers: list[Worker] = []
        self._idle: list[Worker] = []

    def take(self) -> Worker:
        while self._idle:
            if (worker := self._idle.pop()).process.is_alive():
                return worker
            self.kill(worker)
        with _ctrl_c_held_back():
            self._workers.append(Worker())
        return self._workers[-1]

    def give_back(self, worker: Worker) -> None:
        self._idle.append(worker)

    def kill(self, worker: Worker) -> None:
        worker.process.kill()
        worker.process.join()
        self._workers = [other for other in self._workers if other is not worker]

    def close(self) -> None:
        self._idle.clear()
        for worker in self._workers:
            self.kill(worker)


class PoolExecutor:
    """Runs jobs on a `Pool`. A dead worker's job goes to another, and fails at the third death."""

    def __init__(self, workers: int) -> None:
        self._threads, self._pool = ThreadPoolExecutor(workers), Pool()
        self._lock, self._is_closed = threading.Lock(), False

    def submit(self, job: Callable[..., Any], *arguments: Any) -> Future[Any]:
        return self._threads.submit(self._run, job, arguments)

    def close(self) -> None:
        """End all jobs at once."""
        with self._lock:
            self._is_closed = True
            self._pool.close()
        self._threads.shutdown(cancel_futures=True)

    def _run(self, job: Callable[..., Any], arguments: tuple[Any, ...], attempt: int = 1) -> Any:
        with self._lock:
            if self._is_closed:
                return None
            worker = self._pool.take()
        try:
            worker.submit(job, *arguments)
            answer = worker.answer()
        except LostWorkerError:
            with self._lock:
                self._pool.kill(worker)
            if attempt == _ATTEMPTS:
                raise
            return self._run(job, arguments, attempt + 1)
        with self._lock:
            self._pool.give_back(worker)
        return answer


@contextmanager
def _noticing_death() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError):  # The second is also for a message that breaks off.
        raise LostWorkerError(
            "a worker process died; if a bot crashed it or memory ran out, try one worker. "
            'A script that uses workers needs an `if __name__ == "__main__":` guard'
        ) from None


@contextmanager
def _working_folder_ignored() -> Iterator[None]:
    """A new Python would look there first for standard modules, until it gets its parent's path."""
    before = os.getenv(_SAFE_PATH)
    _set_safe_path("1")
    try:
        yield
    finally:
        _set_safe_path(before)


def _set_safe_path(value: str | None) -> None:
    if value is None:
        os.environ.pop(_SAFE_PATH, None)
    else:
        os.environ[_SAFE_PATH] = value


@contextmanager
def _ctrl_c_held_back() -> Iterator[None]:
    """Workers inherit this mask, so a Ctrl-C during their imports prints no traceback."""
    from multiprocessing import resource_tracker

    if sys.platform == "win32":
        yield
        return
    with _working_folder_ignored():
        resource_tracker.ensure_running()  # Its start would clear the mask.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _work(pipe: "Connection", safe_path: str | None) -> None:
    import multiprocessing

    global _pipe_to_parent
    _pipe_to_parent = pipe

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    if sys.platform == "linux":  # This works even while native code holds the interpreter's lock.
        signal_at_parents_end(signal.SIGKILL)
    threading.Thread(target=end_with_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # A bot may start programs and processes of its own, as it could in the parent.
    _set_safe_path(safe_path)
    multiprocessing.current_process().daemon = False
    # What it prints must not end up among the results.
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    with suppress(EOFError, ConnectionError):  # The parent has gone.
        while True:
            job, arguments = pipe.recv()
            try:
                answer = job(*arguments)
            except SkatError as error:
                answer = error
            except (Exception, SystemExit) as error:  # The parent may be unable to unpickle it.
                answer = SkatError(f"{type(error).__name__}: {error}")
            pipe.send(answer)
