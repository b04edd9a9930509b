"""`Record`: one round and what is known about it, as one line of JSON."""

import json
import math
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from skat_env.engine.concession import concede
from skat_env.engine.state import NUM_SEATS, SKAT_SIZE
from skat_env.errors import SkatError, one_of
from skat_env.game import Game, Outcome, Ruleset, find_ruleset
from skat_env.game.rulesets import RULESETS
from skat_env.records.rounds import has_key, match_fields, play_round, round_fields
from skat_env.records.textfile import MAX_LINE_LENGTH

FORMAT = "skat-record"
VERSION = 1
DECLARER, DEFENDERS = SIDES = ("declarer", "defenders")

# JSON allows these in a string, but some editors break the line at the first three, and UTF-8 lacks the rest.
_UNSAFE_CHARACTERS = re.compile(r"[\x85\u2028\u2029\ud800-\udfff]")


@dataclass(frozen=True)
class Record:
    """A round, finished or not."""

    game: Game
    """The position after the last recorded action."""
    players: tuple[str, ...] | None = None
    """A name for each seat."""
    info: dict[str, Any] = field(default_factory=dict)
    """Whatever else the writer wanted to keep."""
    number: int | None = None
    """Which game of its file this is, from 1. Skipped games count; blank lines and other text do not."""
    conceded_by: str | None = None
    """`declarer` or `defenders`: the side that gave up a tournament game, which `game` leaves unfinished."""

    def __post_init__(self) -> None:
        if self.conceded_by is not None:
            one_of("side", self.conceded_by, SIDES)
            if not has_key(self.game, "conceded_by") or self.game.phase != "play":
                raise SkatError("only a tournament game that is in play can be conceded")

    @property
    def outcome(self) -> Outcome | None:
        """The game's, or how it was settled if it was conceded; `None` if it is just unfinished."""
        if self.conceded_by is None:
            return self.game.outcome
        settled = self.game.copy()
        concede(settled.struct, self.conceded_by == DECLARER)
        return settled.outcome

    @property
    def ratings(self) -> tuple[float | None, ...]:
        """Each seat's rating, if `info` has one."""
        stated = self.info.get("ratings")
        if not isinstance(stated, list | tuple) or len(stated) != NUM_SEATS:
            return (None,) * NUM_SEATS
        return tuple(rating if isinstance(rating, int | float) else None for rating in stated)

    @property
    def first_choice(self) -> int:
        """The index of the first action that a player chose.

        Without an auction, an imported Hand game begins with two discards, which are just its skat.
        """
        return SKAT_SIZE if dropped_choice(self, "hand_game") is True else 0

    def to_line(self) -> str:
        """The record as one line of JSON, without a line break."""
        game, outcome = self.game, self.outcome
        fields = {
            "format": FORMAT,
            "version": VERSION,
            "ruleset": game.ruleset.file_name,
            "players": checked_players(self.players),
            **round_fields(game),
            "conceded_by": self.conceded_by,
            "declarer_points": None if outcome is None else outcome.declarer_points,
            "value": None if outcome is None else outcome.value,
            "match": match_fields(game),
            "info": self.info or None,
        }
        present = {key: value for key, value in fields.items() if value is not None}
        try:
            line = json.dumps(present, ensure_ascii=False, allow_nan=False, default=_plain_value)
        except (TypeError, ValueError, RecursionError) as error:
            raise SkatError(f"a record's info must be JSON data: {error}") from None
        return checked_length(_UNSAFE_CHARACTERS.sub(lambda found: f"\\u{ord(found[0]):04x}", line))


def as_record(item: object) -> Record:
    if isinstance(item, Game):
        return Record(item)
    if not isinstance(item, Record):
        raise SkatError(f"expected records or games, not {type(item).__name__}")
    return item


def dropped_choice(record: Record, key: str) -> Any:
    """The `hand_game` or `announcement` that an import kept in `info`, as the ruleset has no such step."""
    return None if has_key(record.game, key) else record.info.get(key)


def record_line(game: Game, *, players: Iterable[str] | None = None, **info: Any) -> str:
    """One line of JSON, without a line break, for a game that may be unfinished."""
    if not isinstance(game, Game):
        raise SkatError(f"a record holds one Game, such as match.rounds[0], not {type(game).__name__}")
    return Record(game, checked_players(players), info).to_line()


def parse_record(text: str, number: int | None = None) -> Record:
    """Read one line of JSON, and check it by playing it."""
    try:
        fields = json.loads(text, parse_float=_finite, parse_constant=_finite)
        if isinstance(fields, dict):
            fields = {**_with_whole_numbers(fields), "info": fields.get("info")}
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", error)
        advice = "; each record needs one line of its own" if cause == "Extra data" else ""
        raise SkatError(f"not valid JSON ({cause}){advice}") from None
    game, info = play_round(fields, _checked_ruleset(fields)), fields.get("info") or {}
    if not isinstance(info, dict):
        raise SkatError(f"info must be a JSON object, not {info!r}")
    record = Record(game, checked_players(fields.get("players")), info, number, fields.get("conceded_by"))
    _check_result(record, fields)
    return record


def _with_whole_numbers(value: Any) -> Any:
    """Data frames write 1 as 1.0."""
    if isinstance(value, dict):
        return {key: _with_whole_numbers(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_with_whole_numbers(each) for each in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _checked_ruleset(fields: Any) -> Ruleset:
    if not isinstance(fields, dict) or fields.get("format") != FORMAT:
        raise SkatError(f'not a record: it lacks "format": "{FORMAT}"')
    if missing := [key for key in ("version", "ruleset") if key not in fields]:
        raise SkatError(f"the record lacks {', '.join(missing)}")
    if isinstance(fields["version"], str):
        raise SkatError(f"version is the text {fields['version']!r}; write numbers without quotes")
    if fields["version"] != VERSION:
        raise SkatError(
            f"the record has version {fields['version']!r}, but this skat-env reads version {VERSION}"
        )
    return find_ruleset(one_of("ruleset", fields["ruleset"], (each.file_name for each in RULESETS)))


def _check_result(record: Record, fields: dict[str, Any]) -> None:
    if fields.get("declarer") not in (None, declarer := record.game.declarer):
        winner = "nobody" if declarer is None else f"seat {declarer}"
        raise SkatError(f"declarer is {fields['declarer']!r}, but {winner} has won the auction")
    outcome = record.outcome
    for key in ("declarer_points", "value"):
        if fields.get(key) not in (None, found := getattr(outcome, key, None)):
            result = "stop before the round's end" if found is None else f"give {found}"
            raise SkatError(f"{key} is {fields[key]!r}, but the tricks {result}")


def checked_length(line: str) -> str:
    if len(line) > MAX_LINE_LENGTH:
        raise SkatError(f"the record has {len(line):,} characters, but the limit is {MAX_LINE_LENGTH:,}")
    return line


def checked_players(players: Any) -> tuple[str, ...] | None:
    if players is None:
        return None
    is_list = isinstance(players, Iterable) and not isinstance(players, str | Mapping)
    names = tuple(players) if is_list else ()
    if len(names) != NUM_SEATS or not all(isinstance(name, str) for name in names):
        raise SkatError(f"players must be {NUM_SEATS} names, one for each seat, not {players!r}")
    return names


def _plain_value(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise TypeError(f"it holds an object of type {type(value).__name__}")


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is no finite number")
    return number
