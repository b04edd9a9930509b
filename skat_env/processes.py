"""Ways to end a process that work even while a bot hangs in native code."""

import ctypes
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

SIGNALLED = 128
"""A shell's exit status for a signal is this plus its number."""
_PR_SET_PDEATHSIG = 1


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
