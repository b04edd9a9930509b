"""Ctrl-C and SIGTERM during a run."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def noting_signals() -> Iterator[Callable[[], bool]]:
    """A signal only raises a flag, so that the iteration ends and is saved whole."""
    received: list[int] = []
    with _handling(lambda number, _: received.append(number)):
        yield lambda: bool(received)


@contextmanager
def exiting_on_signals() -> Iterator[None]:
    """For a long wait in compiled code, where Python's own handlers would never run."""
    with _handling(signal.SIG_DFL):
        yield


@contextmanager
def _handling(handler: Any) -> Iterator[None]:
    is_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if is_main else ()
    earlier = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, previous in earlier.items():
            signal.signal(number, previous)
