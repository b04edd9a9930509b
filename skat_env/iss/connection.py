"""A logged-in connection: lines over plain TCP, kept alive, with a limit on their size."""

import re
import socket
import time
from contextlib import suppress
from dataclasses import dataclass, field

from skat_env.errors import SkatError, printable

MAX_LINE_BYTES = 65_536
LOGIN_SECONDS = 15
KEEP_ALIVE_SECONDS = 20
SILENCE_SECONDS = 65
"""The server answers each keep-alive, so after this long without a line the connection is dead."""

_VERSION = "14"
_WELCOME = re.compile(r"Welcome \S+.*?\bversion (?P<major>\d+)\b")
_MAX_SKIPPED_BYTES = 256 * MAX_LINE_BYTES
_MAX_QUOTE_LENGTH = 300
_CLOSING_SECONDS = 1
_LONGEST_WAIT = 1.0  # Seconds. On Windows, Ctrl-C does not interrupt a wait on a socket.


class ConnectionLostError(SkatError):
    """Another attempt may succeed."""


def checked_name(flag: str, name: str) -> str:
    """A space or a line break would let a name pass for further words or commands."""
    if not (name[:1].isalpha() and name.isprintable()) or " " in name:
        raise SkatError(f"{flag} must be one word that starts with a letter, not {name!r}")
    return name


@dataclass(frozen=True)
class Account:
    host: str
    port: int
    name: str
    password: str = field(repr=False)

    def __post_init__(self) -> None:
        checked_name("--name", self.name)
        if not self.host.strip():  # The system would take it for this machine.
            raise SkatError("--host is empty; name the server")
        if not self.password.strip() or not self.password.isprintable():
            raise SkatError("the password must be one line of printable characters")

    def quote(self, text: str) -> str:
        """The server's text, fit to show. It may repeat the password."""
        text = re.sub(r"\s+".join(map(re.escape, self.password.split())), "***", text, flags=re.IGNORECASE)
        return printable(text[:_MAX_QUOTE_LENGTH]) + "..." * (len(text) > _MAX_QUOTE_LENGTH)


class Connection:
    def __init__(self, account: Account) -> None:
        self._unread = b""
        self._skipped = 0
        """How many bytes of an overlong line have been dropped so far."""
        try:
            self._socket = socket.create_connection((account.host.strip(), account.port), LOGIN_SECONDS)
        except (OSError, UnicodeError) as error:
            raise ConnectionLostError(
                f"cannot connect to {account.host} port {account.port}: {_cause(error)}"
            ) from None
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._heard_at = self._pinged_at = time.monotonic()
        try:
            self._log_in(account)
        except BaseException:
            self._socket.close()
            raise

    def _log_in(self, account: Account) -> None:
        answer = self._ask(account.name)
        if answer.lower().startswith("password:"):
            answer = self._ask(account.password)
        if not (welcome := _WELCOME.match(answer)):
            # Other refusals may pass, as when the server has not yet noticed the last connection's end.
            kind = SkatError if "_id_pw_mismatch" in answer else ConnectionLostError
            raise kind(f"the server refused the login of {account.name}: {account.quote(answer)}")
        if welcome["major"] != _VERSION:
            raise SkatError(
                f"the server speaks version {account.quote(welcome['major'])} of the protocol, not {_VERSION}"
            )

    def _ask(self, line: str) -> str:
        self.send(line)
        if (answer := self._next_line(time.monotonic() + LOGIN_SECONDS)) is None:
            raise ConnectionLostError(f"the server did not answer the login in {LOGIN_SECONDS} seconds")
        return answer

    def send(self, line: str) -> None:
        try:
            self._socket.settimeout(LOGIN_SECONDS)
            self._socket.sendall(f"{line}\n".encode())
        except OSError:
            # Lines that have arrived may still hold a game's end. `receive` reports the loss after them.
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def receive(self, deadline: float) -> str | None:
        """The next line, or `None` once `time.monotonic` has passed the deadline."""
        while (now := time.monotonic()) < deadline:
            if now >= self._pinged_at + KEEP_ALIVE_SECONDS:
                self._pinged_at = now
                self.send("time")
            until = min(deadline, self._pinged_at + KEEP_ALIVE_SECONDS, now + _LONGEST_WAIT)
            if (line := self._next_line(until)) is not None:
                self._heard_at = time.monotonic()
                return line
            if time.monotonic() > self._heard_at + SILENCE_SECONDS:
                raise ConnectionLostError(f"the server has been silent for {SILENCE_SECONDS} seconds")
        return None

    def _next_line(self, deadline: float) -> str | None:
        """Blank and overlong lines are left out."""
        while True:
            line, is_whole, rest = self._unread.partition(b"\n")
            if is_whole:
                fits = self._skipped + len(line) <= MAX_LINE_BYTES
                self._unread, self._skipped = rest, 0
                if fits and (text := line.decode(errors="replace").strip()):
                    return text
                continue
            if len(line) > MAX_LINE_BYTES:
                self._unread, self._skipped = b"", self._skipped + len(line)
            if self._skipped > _MAX_SKIPPED_BYTES:
                raise SkatError(f"the server sends a line without end; the limit is {MAX_LINE_BYTES:,} bytes")
            if (received := self._read(deadline)) is None:
                return None
            self._unread += received

    def _read(self, deadline: float) -> bytes | None:
        if (seconds := deadline - time.monotonic()) <= 0:
            return None
        try:
            self._socket.settimeout(seconds)
            received = self._socket.recv(MAX_LINE_BYTES)
        except OSError as error:
            if isinstance(error, TimeoutError) and error.errno is None:
                return None
            raise ConnectionLostError(f"the connection broke: {_cause(error)}") from None
        if not received:
            raise ConnectionLostError("the server closed the connection")
        return received

    def close(self) -> None:
        """Closing with unread lines would reset the connection, and could lose our last command."""
        deadline = time.monotonic() + _CLOSING_SECONDS
        with self._socket, suppress(OSError, ConnectionLostError):
            self._socket.shutdown(socket.SHUT_WR)
            while self._read(deadline):
                pass


def _cause(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error)
