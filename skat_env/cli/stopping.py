"""The signals that ask a command to stop: Ctrl-C, SIGTERM and SIGHUP."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any

from skat_env.processes import ending_if_stuck, handle_only_once

GRACE_SECONDS = 10
_POLITE = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextlib.contextmanager
def handling_signals(handler: Callable[[int, Any], None]) -> Iterator[None]:
    """A signal that is ignored, as under `nohup`, stays so."""
    heeded = [number for number in _POLITE if signal.getsignal(number) not in (signal.SIG_IGN, None)]
    earlier = {number: signal.signal(number, handler) for number in heeded}
    try:
        yield
    finally:
        for number, previous in earlier.items():
            signal.signal(number, previous)


@contextlib.contextmanager
def stopping_politely() -> Iterator[list[int]]:
    """The first signal raises `KeyboardInterrupt`, so that the command can save. Yield those received.

    A hung bot never gets that error, or swallows it. Then a second Ctrl-C ends the process, and after one of
    the others a timer does, since they often arrive twice for one request.
    """
    received: list[int] = []
    if threading.current_thread() is not threading.main_thread():
        yield received
        return

    def stop(number: int, _: Any) -> None:
        received.append(number)
        if number == signal.SIGINT:
            signal.signal(number, signal.SIG_DFL)
        if number == signal.SIGINT or len(received) == 1:
            raise KeyboardInterrupt

    def starts_the_timer(number: int) -> bool:
        """A command that has put its own handler in this one's place takes the time that it needs."""
        return number != signal.SIGINT and signal.getsignal(number) is stop

    with handling_signals(stop), ending_if_stuck(starts_the_timer, GRACE_SECONDS):
        handle_only_once(signal.SIGINT)
        yield received
