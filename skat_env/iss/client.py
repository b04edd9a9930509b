"""The lobby: finding a table, and finding it again after a lost connection."""

import time
from collections import deque

from skat_env.engine.state import NUM_SEATS
from skat_env.errors import SkatError
from skat_env.iss.connection import Account, Connection, ConnectionLostError
from skat_env.iss.table import Alarm, Table, Visit, alarm_in

RETRY_SECONDS: tuple[float, ...] = (0.2, 1, 2, 4, 8, 15, 15)
"""The pause before each attempt to reconnect. The count starts again once play goes on."""
RESEAT_SECONDS = 1.0
"""After a login the server may seat us where an earlier run was cut off."""
ANSWER_SECONDS = 5.0
_MAX_INVITATIONS = 8


class Client:
    """Sits at one table at a time: its own if it has players to invite, and otherwise any that invites it."""

    def __init__(self, account: Account, visit: Visit) -> None:
        self._account, self._visit = account, visit
        self._table: Table | None = None
        self._is_seated = False
        self._rejoin = ""
        """The command that leads back to the table."""
        self._requests: deque[str] = deque(maxlen=_MAX_INVITATIONS)
        """Commands that may get us a seat, to be tried in turn."""
        self._asked: str | None = None
        self._alarm = Alarm()
        self._last_error = "it does not answer"
        self._failures = 0

    def play(self) -> None:
        """Return once the games are played."""
        self._connection = Connection(self._account)
        while True:
            try:
                return self._follow()
            except ConnectionLostError as error:
                self._is_seated, cause = False, error
            finally:
                if self._table and self._is_seated:
                    self._table.leave()
                self._connection.close()
            self._reconnect(cause)

    def _reconnect(self, cause: ConnectionLostError) -> None:
        while self._failures < len(RETRY_SECONDS):
            self._visit.say(f"Reconnecting: {cause}.")
            time.sleep(RETRY_SECONDS[self._failures])
            self._failures += 1
            try:
                self._connection = Connection(self._account)
            except ConnectionLostError as error:
                cause = error
            else:
                return
        raise SkatError(f"gave up after {len(RETRY_SECONDS)} attempts to reconnect: {cause}")

    def _follow(self) -> None:
        self._requests.clear()
        if self._table:
            self._requests.append(self._rejoin)
        if invited := self._visit.invited:
            self._requests.append(f"create / {max(NUM_SEATS, len(invited) + 1)}")
        self._asked = None
        self._alarm = alarm_in(ANSWER_SECONDS if self._table else RESEAT_SECONDS, self._ask_for_seat)
        while not self._visit.is_over:
            waiting = self._table if self._table and self._is_seated else None
            alarm = waiting.alarm if waiting else self._alarm
            if (line := self._connection.receive(alarm.time)) is not None:
                self._hear(line)
            else:
                if waiting:
                    waiting.alarm = Alarm()
                alarm.ring()
            if self._table and self._table.is_left:
                self._table, self._is_seated = None, False
                self._ask_for_seat()

    def _send(self, line: str) -> None:
        self._connection.send(line)

    def _ask_for_seat(self) -> None:
        if self._requests:
            self._asked = self._requests.popleft()
            self._send(self._asked)
            self._alarm = alarm_in(ANSWER_SECONDS, self._ask_for_seat)
        elif self._visit.invited:
            raise SkatError(f"the server gives us no table: {self._last_error}")
        else:
            self._asked, self._alarm = None, Alarm()
            self._visit.say("Waiting for an invitation.")

    def _hear(self, line: str) -> None:
        table = self._table if self._is_seated else None
        match line.split():
            case ["table", name, me, kind, *words] if table and (name, me) == (table.name, table.me):
                if kind in ("play", "end"):
                    self._failures = 0
                table.hear(kind, " ".join(words))
            case ["create", name, me, _, *_] if table is None and me != ".":
                self._on_seat(name, me)
            case ["destroy", name, me, *_] if table and (name, me) == (table.name, table.me):
                table.is_left, self._last_error = True, "it has closed the one that we had"
            case ["invite", _, name, *password] if not self._visit.invited:
                self._on_invitation(name, password[:1])
            case ["error", *words]:
                self._last_error = self._visit.quote(" ".join(words))
                self._visit.say(f"The server says: {self._last_error}")
            case ["tell", *words]:
                self._visit.say(f"Chat: {self._visit.quote(' '.join(words))}")
            case ["time", *_] if table is None:  # While we wait for an invitation, this is all that goes on.
                self._failures = 0

    def _on_invitation(self, name: str, password: list[str]) -> None:
        request = " ".join(["join", name, *password])
        if request not in (*self._requests, self._asked):
            self._requests.append(request)
            if self._asked is None and not self._is_seated:
                self._ask_for_seat()

    def _on_seat(self, name: str, me: str) -> None:
        asked, old = self._asked or "", self._table
        is_requested = asked.startswith("create") or asked.split()[1:2] == [name]
        if old and old.name == name and not asked.startswith("create"):
            old.resume(me)
        elif old and not is_requested:
            return
        else:
            if old:
                self._visit.say("warning: the last table is lost, with any game that was running there.")
            self._table = Table(name, me, self._send, self._visit)
            self._rejoin = asked if is_requested and asked.startswith("join") else f"join {name}"
            if is_requested:
                self._table.sit_down()
            else:
                self._table.resume(me)
        self._is_seated = True
        self._requests.clear()
        self._visit.say(f"Seated at table {self._visit.quote(name)}.")
