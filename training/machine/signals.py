"""Signals during a run. The first lets the iteration end and be saved; a second Ctrl-C does not wait."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

from skat_env.processes import ending_if_stuck, handle_only_once

_URGENT = (signal.SIGINT, signal.SIGTERM)
# Job queues warn of a time limit with these. A program may have its own use for them.
_WARNINGS = ("SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGXCPU", "SIGBREAK")
_ECHO_SECONDS = 0.1  # `timeout` and other launchers pass on a signal that the process has just had.
_GRACE_SECONDS = 3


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
    requests, heard = _Requests(), _Requests()  # The watchdog has its own, since `note` may never run.

    def note(number: int, _: Any) -> None:
        signal.signal(number, note)
        is_first = requests.first is None
        if requests.insists(number):
            raise KeyboardInterrupt
        if is_first and notice:
            with suppress(OSError, RuntimeError):  # The terminal may be gone, or in the middle of a write.
                print(notice, file=sys.stderr)

    def is_stuck(number: int) -> bool:
        return number in _URGENT and heard.insists(number)

    watchdog = ending_if_stuck(is_stuck, _GRACE_SECONDS) if _may_end_the_process() else nullcontext()
    with _handling(note), watchdog:
        if may_hang and _may_end_the_process():
            handle_only_once(signal.SIGINT)
        yield lambda: requests.first is not None


@contextmanager
def exiting_on_signals() -> Iterator[None]:
    """For a long wait in compiled code, where Python's own handlers would never run."""
    with _handling(signal.SIG_DFL):
        yield


def _polite_signals() -> list[int]:
    if threading.current_thread() is not threading.main_thread():
        return []
    known = signal.Signals.__members__
    numbers = [known[name] for name in _WARNINGS if name in known]
    numbers = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    if "SIGHUP" in known and signal.getsignal(known["SIGHUP"]) != signal.SIG_IGN:  # As it is under nohup.
        numbers.append(known["SIGHUP"])
    return [*_URGENT, *numbers]


def _may_end_the_process() -> bool:
    """A notebook's kernel is not ours to end."""
    return bool(_polite_signals()) and "ipykernel" not in sys.modules


@contextmanager
def _handling(handler: Any) -> Iterator[None]:
    earlier = {number: signal.signal(number, handler) for number in _polite_signals()}
    try:
        yield
    finally:
        for number, previous in earlier.items():
            signal.signal(number, previous)
