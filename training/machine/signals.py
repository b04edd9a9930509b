"""Signals during a run. The first lets the iteration end and be saved; a second Ctrl-C does not wait."""

import ctypes
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

_URGENT = (signal.SIGINT, signal.SIGTERM)
# Job queues warn of a time limit with these. A program may have its own use for them.
_WARNINGS = ("SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGXCPU", "SIGBREAK")
_ECHO_SECONDS = 0.1  # `timeout` and other launchers pass on a signal that the process has just had.
_GRACE_SECONDS = 3
_INTERRUPTED = 130
_PR_SET_PDEATHSIG = 1


class _Requests:
    """The requests to stop."""

    def __init__(self) -> None:
        self.first: float | None = None

    def insists(self, number: int) -> bool:
        self.first = self.first or time.monotonic()
        return number in _URGENT and time.monotonic() > self.first + _ECHO_SECONDS


@contextmanager
def noting_signals(notice: str = "", may_hang: bool = False) -> Iterator[Callable[[], bool]]:
    """A signal only raises a flag and prints the notice. Another Ctrl-C or SIGTERM then interrupts.

    With `may_hang`, a second Ctrl-C ends the process if Python has had no chance to note the first.
    """
    requests = _Requests()

    def note(number: int, _: Any) -> None:
        signal.signal(number, note)
        is_first = requests.first is None
        if requests.insists(number):
            raise KeyboardInterrupt
        if is_first and notice:
            with suppress(OSError, RuntimeError):  # The terminal may be gone, or in the middle of a write.
                print(notice, file=sys.stderr)

    with _handling(note), _ending_if_stuck():
        if may_hang and _may_end_the_process():
            _reset_after_one(signal.SIGINT)
        yield lambda: requests.first is not None


@contextmanager
def exiting_on_signals() -> Iterator[None]:
    """For a long wait in compiled code, where Python's own handlers would never run."""
    with _handling(signal.SIG_DFL):
        yield


def signal_at_parents_end(number: int) -> None:
    """On Linux, have the kernel send this signal when the parent dies, however it does."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(number))


def _polite_signals() -> list[int]:
    if threading.current_thread() is not threading.main_thread():
        return []
    known = signal.Signals.__members__
    numbers = [known[name] for name in _WARNINGS if name in known]
    numbers = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    if "SIGHUP" in known and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As it is under nohup.
        numbers.append(signal.SIGHUP)
    return [*_URGENT, *numbers]


def _may_end_the_process() -> bool:
    """A notebook's kernel is not ours to end."""
    return bool(_polite_signals()) and "ipykernel" not in sys.modules


def _reset_after_one(number: int) -> None:
    """Compiled code that holds Python's lock keeps out every handler and thread, but not the kernel."""
    if sys.platform == "linux" and (sysv_signal := getattr(ctypes.CDLL(None), "sysv_signal", None)):
        ctypes.pythonapi.PyOS_getsig.restype = ctypes.c_void_p
        sysv_signal(number, ctypes.c_void_p(ctypes.pythonapi.PyOS_getsig(number)))


@contextmanager
def _handling(handler: Any) -> Iterator[None]:
    earlier = {number: signal.signal(number, handler) for number in _polite_signals()}
    try:
        yield
    finally:
        for number, previous in earlier.items():
            signal.signal(number, previous)


@contextmanager
def _ending_if_stuck() -> Iterator[None]:
    """Compiled code never sees a `KeyboardInterrupt`, and a bot may swallow it. A thread hears it anyway."""
    if not _may_end_the_process():
        yield
        return
    (reader, writer), has_left = socket.socketpair(), threading.Event()

    def watch() -> None:
        requests = _Requests()
        with reader:
            while heard := reader.recv(1):
                if heard[0] in _URGENT and requests.insists(heard[0]) and not has_left.wait(_GRACE_SECONDS):
                    os._exit(_INTERRUPTED)

    writer.setblocking(False)
    earlier = signal.set_wakeup_fd(writer.fileno())
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        signal.set_wakeup_fd(earlier)
        has_left.set()
        writer.close()
