"""The finished games: each is recorded and counted once."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from skat_env.engine.game_value import DEFENDER_BONUS, GAME_BONUS
from skat_env.errors import SkatError
from skat_env.game.rulesets import TOURNAMENT
from skat_env.records import RecordWriter
from skat_env.records.iss.games import checked_record, stated_result
from skat_env.records.iss.moves import parse_moves, with_game_values
from skat_env.records.iss.sgf import parse_properties

PENALTY = 100
_DEFENDER_BONUS_OF_FOUR = 30


class Scoresheet:
    def __init__(
        self, path: Path, uninterrupted: Callable[[], AbstractContextManager[object]] = nullcontext
    ) -> None:
        """A game is saved and counted inside `uninterrupted`, so that the file and the count agree."""
        self.games = 0
        """All that have ended, those sat out included."""
        self.points: list[int] = []
        """The bot's tournament points in each deal that it played."""
        self.stand_in_decisions = 0
        self.unrecorded = 0
        self._writer, self._uninterrupted = RecordWriter(path), uninterrupted
        self.unread_path = path.with_name(f"{path.stem}.unread.sgf")
        """For the server's records that our rules do not accept."""
        self._seen: set[tuple[str, ...]] = set()

    def is_new(self, text: str, number: str) -> bool:
        """Whether this record comes for the first time. The game's number serves if it has no id."""
        key: tuple[str, ...] = (number, text)
        with suppress(SkatError):
            properties = parse_properties(text)
            key = (properties.get("ID") or number, *properties["MV"].split())
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new

    def add(self, text: str, seat: int | None, info: dict[str, Any]) -> tuple[int | None, str | None]:
        """Add the server's record. Return the seat's points, and the cause if it is no record of ours."""
        points = fault = None
        try:
            properties = parse_properties(text)
            points = None if seat is None else _points(stated_result(properties), seat)
            line = _record_line(properties, {**info, "seat": seat, "points": points})
        except SkatError as error:
            fault = str(error)
        with self._uninterrupted():
            self._count(points, is_recorded=fault is None)
            if fault is None:
                self._writer.write_lines([line])
            else:
                with self.unread_path.open("a", encoding="utf-8") as file:
                    file.write(f"{text}\n")
        return points, fault

    def add_missed(self, gain: int | None) -> int | None:
        """Count a game whose record never came, by what it added to the server's sheet."""
        points = DEFENDER_BONUS if gain == _DEFENDER_BONUS_OF_FOUR else gain
        with self._uninterrupted():
            self._count(points, is_recorded=False)
        return points

    def _count(self, points: int | None, is_recorded: bool) -> None:
        self.games += 1
        self.unrecorded += not is_recorded
        if points is not None:
            self.points.append(points)


def _points(result: dict[str, str], seat: int) -> int:
    """From the server's verdict, which also covers penalties, scored as at a table of three."""
    if "penalty" in result:
        return -PENALTY if result.get(f"p{seat}") == "1" else 0
    if "passed" in result:
        return 0
    try:
        declarer, value = int(result["d"]), int(result["v"])
    except (KeyError, ValueError):
        raise SkatError("its result names no declarer or no value") from None
    if seat == declarer:
        return value + (GAME_BONUS if value > 0 else -GAME_BONUS)
    return DEFENDER_BONUS if value < 0 else 0


def _record_line(properties: dict[str, str], info: dict[str, Any]) -> str:
    moves = parse_moves(properties["MV"])
    if (calls := with_game_values(moves.calls)) != moves.calls:
        info = {**info, "server_auction": " ".join(call.text.lower() for call in moves.calls)}
    record = checked_record(properties, replace(moves, calls=calls), TOURNAMENT)
    return replace(record, info=record.info | info).to_line()
