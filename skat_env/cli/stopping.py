"""The signals that ask a command to stop: Ctrl-C, SIGTERM and SIGHUP."""

import contextlib
import ctypes
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any

SIGNALLED = 128
"""A shell's exit status for a signal is this plus its number."""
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

    with handling_signals(stop), _ending_if_stuck(stop):
        _handle_once(signal.SIGINT)
        yield received


def _handle_once(number: int) -> None:
    """Have the system restore the default after one signal: in native code, Python's handlers do not run."""
    if sys.platform == "linux" and (sysv_signal := getattr(ctypes.CDLL(None), "sysv_signal", None)):
        ctypes.pythonapi.PyOS_getsig.restype = ctypes.c_void_p
        sysv_signal(number, ctypes.c_void_p(ctypes.pythonapi.PyOS_getsig(number)))


@contextlib.contextmanager
def _ending_if_stuck(handler: object) -> Iterator[None]:
    """A command that has put its own handler in this one's place takes the time that it needs."""
    (arrivals, wakeup), finished = socket.socketpair(), threading.Event()

    def watch() -> None:
        with arrivals:
            while arrived := arrivals.recv(1):
                is_ours = arrived[0] != signal.SIGINT and signal.getsignal(arrived[0]) is handler
                if is_ours and not finished.wait(GRACE_SECONDS):
                    os._exit(SIGNALLED + arrived[0])

    wakeup.setblocking(False)
    earlier = signal.set_wakeup_fd(wakeup.fileno())
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        finished.set()
        signal.set_wakeup_fd(earlier)
        wakeup.close()
