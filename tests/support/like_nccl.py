"""The `skat` command with short limits. As under NCCL, a failed collective aborts it and runs no handler."""

import ctypes
import os
import resource
from contextlib import contextmanager

from skat_training.machine import watchdog

SILENCE_SECONDS = 8


class Busy:
    """Its first move holds the interpreter's lock for longer than a lost rank is waited for."""

    has_thought = False

    def act(self, view):
        if not Busy.has_thought:
            Busy.has_thought = True
            ctypes.PyDLL(None).sleep(SILENCE_SECONDS + 3)
        return view.legal_actions()[0]


@contextmanager
def aborting(*_):
    try:
        yield
    except RuntimeError:
        os.abort()


if __name__ == "__main__":
    watchdog.NOTICE_SECONDS, watchdog.SILENCE_SECONDS = 2, SILENCE_SECONDS
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    from skat_env.cli import main
    from skat_training.machine import distributed

    distributed._losing_a_process = aborting
    main()
