"""Our seat at one table: getting ready, following each game, and moving when it is our turn."""

import math
import re
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from skat_env.errors import SkatError
from skat_env.game import SeatView
from skat_env.iss.player import STAND_IN, Player
from skat_env.iss.position import Position
from skat_env.iss.scoresheet import Scoresheet
from skat_env.records.iss.sgf import parse_properties

IDLE_SECONDS = 300
GRACE_SECONDS = 2.0
"""How long to wait for the line that would make an error harmless, or for a record that is overdue."""
MAX_MOVE_SECONDS = 30
_RESERVE_SECONDS = 20
"""The end of the clock is kept for the network and the stand-in."""
_CLOCK_SHARE = 0.25

_TIME = r"(-?\d{1,9}(?:\.\d+)?)"
_START = re.compile(rf"(\d+) (\S+) {_TIME} (\S+) {_TIME} (\S+) {_TIME}(?: ([!pw]) (.*))?")
_PLAY = re.compile(rf"([012w]) ([\w.|?]+) {_TIME} {_TIME} {_TIME}", re.ASCII)
_STATE = re.compile(r"([34]) ((?:\S+ ){4})((?:\S+ ){40})(true|false)\b")
_ROW = re.compile(r"(\S+) (?:\S+ ){4}(-?\d{1,9}) (?:\S+ ){3}([01]) ")
_OUT_OF_TURN = re.compile(r"RE|SC(\..*)?")
_NOBODY = "."


class Alarm(NamedTuple):
    """What to do if nothing else has happened by a time of `time.monotonic`."""

    time: float = math.inf
    ring: Callable[[], None] = lambda: None


def alarm_in(seconds: float, ring: Callable[[], None]) -> Alarm:
    return Alarm(time.monotonic() + seconds, ring)


@dataclass
class Visit:
    """What stays the same across tables and connections."""

    player: Player
    sheet: Scoresheet
    games: int
    invited: Sequence[str]
    say: Callable[[str], None]
    quote: Callable[[str], str]

    @property
    def is_over(self) -> bool:
        return self.sheet.games >= self.games


@dataclass
class _Game:
    players: list[str]
    position: Position | None
    """`None` for the dealer of four, who sits out."""
    total_before: int
    reserve: float
    clock: float = 0
    sent: str | None = None
    """Our move, until the server repeats it."""
    sent_after: int = 0
    """How many words the position had then."""
    refusal: str | None = None
    stood_in: Counter[str] = field(default_factory=Counter)
    """How many decisions the stand-in took, by cause."""


class Table:
    def __init__(self, name: str, me: str, send: Callable[[str], None], visit: Visit) -> None:
        self.name, self.me, self._send, self._visit = name, me, send, visit
        self.alarm = Alarm()
        self.is_left = False
        self._game: _Game | None = None
        self._number = ""
        """Of the latest game to start."""
        self._total = 0
        self._company: Counter[str] = Counter()
        self._awaits_state = self._may_have_crossed = False

    def sit_down(self) -> None:
        """At a table that we have asked for."""
        self._get_ready()
        self._invite()

    def resume(self, me: str) -> None:
        """The server has seated us again. Its next `state` tells whether a game is running."""
        self.me, self._awaits_state, self.alarm = me, True, alarm_in(IDLE_SECONDS, self._on_idle)

    def leave(self) -> None:
        """The server lets no player leave a game, so then the others only get a warning."""
        is_playing = self._game is not None and self._game.position is not None
        self._command("tell Sorry, this program has to stop." if is_playing else "leave")
        self.is_left = True

    def hear(self, kind: str, text: str) -> None:
        """Lines of an unknown kind or shape are ignored."""
        if kind == "state" and (found := _STATE.match(text)):
            self._on_state(*found.groups())
        elif kind == "start" and (found := _START.match(text)):
            self._on_start(*found.groups())
        elif kind == "play" and (found := _PLAY.match(text)):
            self._on_play(*found.groups())
        elif kind == "end" and text.startswith("("):
            self._on_end(text)
        elif kind == "error":
            self._on_error(text)
        elif kind == "tell":
            self._visit.say(f"Chat: {self._visit.quote(text)}")

    def _command(self, text: str) -> None:
        self._send(f"table {self.name} {self.me} {text}")

    def _get_ready(self, is_ready: bool = False) -> None:
        """`ready` is a toggle, so it must be sent only once for each game."""
        if not is_ready and not self._visit.is_over:
            self._command("ready")
        self._awaits_state, self.alarm = False, alarm_in(IDLE_SECONDS, self._on_idle)

    def _invite(self) -> None:
        """Whoever is not here. A second seat of one account is called `name:2`."""
        present = Counter(name.partition(":")[0] for name in self._company.elements())
        if missing := list((Counter(self._visit.invited) - present).elements()):
            self._command(f"invite {' '.join(missing)}")

    def _on_idle(self) -> None:
        if self._visit.invited:
            raise SkatError(f"no game has started at the table for {IDLE_SECONDS} seconds")
        self.leave()

    def _on_state(self, seats: str, names: str, rows: str, running: str) -> None:
        is_ready, is_back, self._awaits_state = False, self._awaits_state, False
        for name, total, ready in _ROW.findall(rows):
            if name == self.me:
                self._total, is_ready = int(total), ready == "1"
        if running == "true":
            return
        company = Counter(name for name in names.split() if name not in (_NOBODY, self.me))
        gone, self._company = self._company - company, company
        for name in gone:
            self._visit.say(f"{self._visit.quote(name)} has left the table.")
        if is_back and self._game is not None:
            self.alarm = alarm_in(GRACE_SECONDS, partial(self._go_on_without_record, is_ready))
        elif is_back:
            self._get_ready(is_ready)
        if (is_back or gone) and len(company) < int(seats) - 1:
            self._invite()
        if gone and not company and not self._visit.invited and self._game is None:
            self.leave()

    def _go_on_without_record(self, is_ready: bool) -> None:
        self._count_missed_game()
        self._get_ready(is_ready)

    def _count_missed_game(self) -> None:
        if game := self._game:
            self._game = None
            points = self._visit.sheet.add_missed(self._total - game.total_before if game.position else None)
            self._report(points, " It ended while the connection was down, so there is no record of it.")

    def _on_start(self, number: str, *fields: str) -> None:
        players, clocks, mode, record = list(fields[0:6:2]), fields[1:6:2], fields[6], fields[7]
        if self._game and (number, players) != (self._number, self._game.players):
            self._count_missed_game()
        if self._game is None:
            position = Position(players.index(self.me)) if self.me in players and mode != "w" else None
            reserve = min(_RESERVE_SECONDS, _CLOCK_SHARE * max(map(float, clocks)))
            self._game = _Game(players, position, self._total, reserve)
        game = self._game
        self._number, self._awaits_state, self._may_have_crossed, self.alarm = number, False, False, Alarm()
        if game.position and not self._visit.is_over:
            game.clock = float(clocks[game.position.seat])
            game.position.words = parse_properties(record)["MV"].split() if record else []
            if game.sent is not None and game.sent_after == len(game.position.words):
                self._command(f"play {game.sent}")  # It was lost. A bot with a state must not be asked twice.
            else:
                self._move(game, game.position)

    def _on_play(self, who: str, move: str, *clocks: str) -> None:
        if (game := self._game) is None or (position := game.position) is None:
            return
        position.words += [who, move]
        game.clock = float(clocks[position.seat])
        # Our declaration may come back in two halves.
        is_half = game.sent is not None and "." in game.sent and "." not in move
        if who == str(position.seat) and not is_half and not _OUT_OF_TURN.fullmatch(move):
            game.sent, self.alarm = None, Alarm()
        if game.sent is None:
            self._move(game, position)

    def _move(self, game: _Game, position: Position) -> None:
        deadline = time.monotonic() + min(MAX_MOVE_SECONDS, _CLOCK_SHARE * (game.clock - game.reserve))
        try:
            game.sent = position.next_move(partial(self._decide, game, deadline))
        except SkatError as error:
            raise SkatError(
                f"cannot follow the server's moves in game {self._visit.sheet.games + 1}: "
                + self._visit.quote(str(error))
            ) from None
        if game.sent is not None:
            game.sent_after = len(position.words)
            self._command(f"play {game.sent}")

    def _decide(self, game: _Game, deadline: float, view: SeatView) -> int:
        player, cause = self._visit.player, game.refusal
        if cause is None:
            action, cause = player.decide(view, deadline)
        else:
            action = player.stand_in.act(view)
        if cause is not None:
            if cause not in game.stood_in:
                self._visit.say(f"warning: {STAND_IN} stands in for {player.name}: {cause}")
            game.stood_in[cause] += 1
            self._visit.sheet.stand_in_decisions += 1
        return action

    def _on_error(self, text: str) -> None:
        """An error does not say what it answers. It is serious if what we wait for then fails to come."""
        game, quoted = self._game, self._visit.quote(text)
        if self._may_have_crossed:
            self._may_have_crossed = False
            return
        self._visit.say(f"The server says: {quoted}")
        if game and game.position and game.sent:
            ring = partial(self._on_refused_move, game, game.position, quoted)
        elif game or (self._number and text.startswith("invite")):  # Whoever has left may yet come back.
            return
        else:
            ring = partial(_fail, f"the server refused to start a game: {quoted}")
        self.alarm = min(self.alarm, alarm_in(GRACE_SECONDS, ring), key=lambda alarm: alarm.time)

    def _on_refused_move(self, game: _Game, position: Position, reason: str) -> None:
        """The stand-in tries to finish the game, so that the others need not wait for our clock."""
        if game.refusal:
            raise SkatError(game.refusal)
        game.refusal = f"the server refused the move {game.sent}: {reason}"
        self._move(game, position)

    def _on_end(self, text: str) -> None:
        visit, game = self._visit, self._game
        if game is None or not visit.sheet.is_new(text, self._number):  # It has been counted already.
            return
        self._game = None
        info: dict[str, Any] = {"bot": visit.player.name}
        if game.stood_in:
            info["stand_in"] = {"bot": STAND_IN, "decisions": dict(game.stood_in)}
        points, fault = visit.sheet.add(text, game.position.seat if game.position else None, info)
        note = f" Its record is kept in {visit.sheet.unread_path}: {visit.quote(fault)}." if fault else ""
        self._report(points, note)
        if game.refusal:
            raise SkatError(game.refusal)
        self._may_have_crossed = game.sent is not None
        self._get_ready()

    def _report(self, points: int | None, note: str) -> None:
        result = "not scored" if points is None else f"{points:+} points"
        self._visit.say(f"Game {self._visit.sheet.games} of {self._visit.games}: {result}.{note}")


def _fail(message: str) -> None:
    raise SkatError(message)
