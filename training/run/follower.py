"""The entry point of the processes that `skat train` starts beside itself."""

import os
import signal
import sys
import threading

from skat_env.errors import SkatError, printable
from skat_env.processes import signal_at_parents_end
from skat_training.errors import TrainingError
from skat_training.run.loop import follow


def _exit_with_leader(pipe: int) -> None:
    while os.read(pipe, 1):
        pass
    os._exit(0)


if __name__ == "__main__":
    if sys.platform == "linux":  # This ends even a bot that hangs in compiled code, and keeps the thread out.
        signal_at_parents_end(signal.SIGKILL)
    # On Windows, loading a library can block while a thread waits on the standard input itself.
    threading.Thread(target=_exit_with_leader, args=[os.dup(sys.stdin.fileno())], daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    try:
        print("ready", flush=True)
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # Nobody reads the pipe any more.
        follow(sys.argv[1])
    except (TrainingError, BrokenPipeError, KeyboardInterrupt):
        os._exit(1)  # The leader tells the user.
    except SkatError as error:
        print(f"error: {printable(str(error))}", file=sys.stderr, flush=True)
        os._exit(1)
