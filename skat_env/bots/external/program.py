"""`Program`: a bot's process, which reads a line and writes a line."""

import os
import selectors
import shlex
import subprocess
import sys
import threading
import time
import weakref
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import IO, Any, cast

from skat_env.bots.external.answers import MAX_ANSWER_BYTES, QUOTED_BYTES, TOO_LONG, excerpt, too_late
from skat_env.errors import SkatError

ISS_PASSWORD_VARIABLE = "SKAT_ISS_PASSWORD"
"""No program inherits it, whichever command runs."""

_KEEPER = Path(__file__).with_name("keeper.py")
_MAX_STDERR_BYTES = 2**24  # In one move.
_CHUNK_BYTES = 2**16
_SECONDS_TO_END = 0.5  # After its input closes.
_SECONDS_TO_EXIT = 3.0  # After its output closes.


class Program:
    """It starts with the first request. A copy, and a forked process, start their own."""

    def __init__(self, spec: str, folder: Path | None = None) -> None:
        self.name, self.folder = spec, folder or Path.cwd()
        try:
            words = shlex.split(spec.partition(":")[2])
        except ValueError as error:
            raise SkatError(f"cannot split the command of {spec}: {str(error).lower()}") from None
        if not words or "\0" in spec:
            raise SkatError("cmd: must be followed by a command, as in 'cmd:./engine --depth 3'")
        if sys.platform == "win32":
            raise SkatError("a cmd: bot needs Linux or macOS; serve it over HTTP instead")
        self.words = [os.path.expanduser(word) for word in words]  # noqa: PTH111 - Path would drop a "./".
        self._lock = threading.RLock()
        self._process: _Process | None = None

    @property
    def label(self) -> str:
        """Without folders and options."""
        named = takewhile(lambda word: not word.startswith("-"), self.words)
        return "cmd:" + " ".join(Path(word).name for word in named)

    def exchange(self, request: bytes, seconds: float) -> bytes:
        with self._lock:
            if self._process is None or self._process.parent != os.getpid():
                self._process = _Process(self.words, self.folder)
            try:
                return self._process.exchange(request + b"\n", seconds)
            except BaseException:  # Even after Ctrl-C, as a late answer would pass for the next one.
                self.close()
                raise

    def quote(self, answer: bytes) -> str:
        return excerpt(answer)

    def close(self) -> None:
        with self._lock:
            process, self._process = self._process, None
            if process is not None:
                process.end()

    def __reduce__(self) -> tuple[Any, ...]:
        return Program, (self.name, self.folder)


class _Process:
    def __init__(self, words: list[str], folder: Path) -> None:
        self.parent, pipe = os.getpid(), subprocess.PIPE
        theirs, ours = os.pipe()
        lifeline = os.fdopen(ours, "wb", buffering=0)
        command = [sys.executable, "-I", "-S", str(_KEEPER), str(theirs), *words]
        environment = {name: value for name, value in os.environ.items() if name != ISS_PASSWORD_VARIABLE}
        try:  # In a session of its own, the keeper outlives a signal to our whole process group.
            self._keeper = subprocess.Popen(
                command,
                bufsize=0,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                cwd=folder,
                env=environment,
                pass_fds=[theirs],
                start_new_session=True,
            )
        except OSError as error:
            lifeline.close()
            raise SkatError(f"cannot be started: {error}") from None
        finally:
            os.close(theirs)
        pipes = cast("list[IO[bytes]]", [self._keeper.stdin, self._keeper.stdout, self._keeper.stderr])
        self.end = weakref.finalize(self, _end, self._keeper, self.parent, lifeline, pipes)
        self._stdin, self._stdout, self._stderr = (each.fileno() for each in pipes)
        for descriptor in (self._stdin, self._stdout, self._stderr):
            os.set_blocking(descriptor, False)
        self._last_words, self._has_answered = b"", False

    def exchange(self, request: bytes, seconds: float) -> bytes:
        deadline, output, stderr_bytes = time.monotonic() + seconds, b"", 0
        if self._has_answered and (unasked := _read(self._stdout).strip()):
            raise _second_line(unasked)
        with selectors.PollSelector() as waiting:
            waiting.register(self._stdin, selectors.EVENT_WRITE)
            waiting.register(self._stdout, selectors.EVENT_READ)
            waiting.register(self._stderr, selectors.EVENT_READ)
            while b"\n" not in output.lstrip():
                if (left := deadline - time.monotonic()) <= 0:
                    raise self._fault(f"{too_late(seconds)} (an answer ends with a newline, and is flushed)")
                ready = {key.fd for key, _ in waiting.select(left)}
                if self._stdin in ready and not (request := self._unsent_rest(request)):
                    waiting.unregister(self._stdin)
                if self._stderr in ready:
                    if not (count := self._read_stderr()):
                        waiting.unregister(self._stderr)
                    if (stderr_bytes := stderr_bytes + count) > _MAX_STDERR_BYTES:
                        raise self._fault(f"wrote over {_MAX_STDERR_BYTES >> 20} MB of messages in one move")
                if self._stdout in ready:
                    if not (chunk := _read(self._stdout)):
                        raise self._fault(self._ending())
                    if len(output := output + chunk) > MAX_ANSWER_BYTES:
                        raise self._fault(TOO_LONG)
        answer, _, rest = output.lstrip().partition(b"\n")
        if rest.strip():
            raise _second_line(output)
        self._has_answered = True
        return answer

    def _unsent_rest(self, request: bytes) -> bytes:
        try:
            return request[os.write(self._stdin, request) :]
        except BrokenPipeError:  # Its output or its exit will say more.
            return b""

    def _read_stderr(self) -> int:
        chunk = _read(self._stderr)
        self._last_words = (self._last_words + chunk)[-QUOTED_BYTES:]
        return len(chunk)

    def _ending(self) -> str:
        try:
            return f"exited with status {self._keeper.wait(_SECONDS_TO_EXIT)} and gave no answer"
        except subprocess.TimeoutExpired:
            return "closed its output and gave no answer"

    def _fault(self, what: str) -> SkatError:
        self._read_stderr()
        words = self._last_words.strip()
        return SkatError(f"{what}; its last messages{excerpt(words)}" if words else what)


def _read(descriptor: int) -> bytes:
    """What has arrived, without waiting."""
    with suppress(BlockingIOError):
        return os.read(descriptor, _CHUNK_BYTES)
    return b""


def _second_line(output: bytes) -> SkatError:
    return SkatError(f"wrote more than one line for a request{excerpt(output)}")


def _end(keeper: subprocess.Popen[bytes], parent: int, lifeline: IO[bytes], pipes: list[IO[bytes]]) -> None:
    """A program that ends with its input gets a moment to do so. A forked process only drops its pipes."""
    stdin, stdout, stderr = pipes
    with stdout, stderr, lifeline:
        stdin.close()
        if os.getpid() == parent:
            with suppress(subprocess.TimeoutExpired):
                keeper.wait(_SECONDS_TO_END)
            with suppress(BrokenPipeError):
                lifeline.write(b"end")  # Closing it is not enough, as a forked process may hold it too.
            keeper.wait()
