"""A script that runs a program, and kills it and all that it started once its own parent lets go or dies.

The parent cannot do this itself, as it may be killed. Arguments: a pipe that the parent holds open, and the
program's words. The exit status is the program's. It imports nothing of the package, so it starts quickly.
"""

import ctypes
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

_PR_SET_CHILD_SUBREAPER = 36
_CANNOT_RUN, _SIGNALLED = 127, 128


def main(lifeline: int, words: list[str]) -> int:
    if sys.platform == "linux":  # Orphans become our children, even those that left the process group.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))
    try:
        program = subprocess.Popen(words, process_group=0)
    except OSError as error:
        sys.stderr.write(f"cannot run {words[0]}: {error.strerror}")
        return _CANNOT_RUN
    os.closerange(0, 2)  # The parent must notice when the program closes its ends.

    def kill_when_told() -> None:
        os.read(lifeline, 1)  # It returns with a byte, or with the parent's end.
        program.kill()

    signal.signal(signal.SIGTERM, lambda *_: os.kill(program.pid, signal.SIGKILL))
    threading.Thread(target=kill_when_told, daemon=True).start()
    status = program.wait()
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    with suppress(OSError):
        os.killpg(program.pid, signal.SIGKILL)
    with suppress(ChildProcessError):  # None is left.
        while True:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                _kill_children()
                os.wait()
    return status if status >= 0 else _SIGNALLED - status


def _kill_children() -> None:
    for pid in filter(str.isdecimal, os.listdir("/proc")):  # noqa: PTH208 - pathlib is slow to import.
        with suppress(OSError, IndexError), open(f"/proc/{pid}/stat", "rb") as stat:  # noqa: PTH123
            if int(stat.read().rpartition(b")")[2].split()[1]) == os.getpid():
                os.kill(int(pid), signal.SIGKILL)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), sys.argv[2:]))
