"""The entry point of the processes that `skat train` starts beside itself."""

import os
import sys
import threading

from skat_training.errors import TrainingError
from skat_training.run.loop import follow


def _exit_with_leader() -> None:
    while os.read(sys.stdin.fileno(), 1):
        pass
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_exit_with_leader, daemon=True).start()
    try:
        print("ready", flush=True)
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # Nobody reads the pipe any more.
        follow(sys.argv[1])
    except (TrainingError, BrokenPipeError):
        os._exit(1)  # The leader tells the user.
