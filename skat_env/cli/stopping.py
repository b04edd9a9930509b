"""The signals that ask a command to stop: Ctrl-C, SIGTERM and SIGHUP."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any

from skat_env.processes import ending_if_stuck, handle_only_once

GRACE_SECONDS = 10
_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextlib.contextmanager
def handling_signals(handler: Callable[[int, Any], None]) -> Iterator[None]:
    """A signal that is ignored, as under `nohup`, stays so."""
    heeded = [number for number in _STOP_SIGNALS if signal.getsignal(number) not in (signal.SIG_IGN, None)]
    earlier = {number: signal.signal(number, handler) for number in heeded}
    try:
        yield
    finally:
        for number, previous in earlier.items():
            signal.signal(number, previous)


@contextlib.contextmanager
def graceful_shutdown() -> Iterator[list[int]]:
    """The first signal raises `KeyboardInterrupt`, so that the command can save. Yields the signals so far.

    A hung bot may never get that error, or may swallow it. A second Ctrl-C then ends the process: at once on
    Linux, and elsewhere by a timer at the latest. The other signals often arrive twice for one request, so
    after those the timer ends it.
    """
    received: list[int] = []
    heard: list[int] = []  # By the timer's thread, since `stop` may never run.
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
        """A command with a signal handler of its own may take as long as it needs."""
        heard.append(number)
        return (number != signal.SIGINT or heard.count(number) > 1) and signal.getsignal(number) is stop

    with handling_signals(stop), ending_if_stuck(starts_the_timer, GRACE_SECONDS):
        handle_only_once(signal.SIGINT)
        yield received


@contextlib.contextmanager
def deferring_signals() -> Iterator[None]:
    """Signals take effect after the block. A terminal that closes sends one, perhaps during a save."""
    received: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()
    with handling_signals(lambda number, _: received.append(number)) if is_main else contextlib.nullcontext():
        yield
    for number in received:
        signal.raise_signal(number)
