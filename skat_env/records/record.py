"""`Record`: one round and what is known about it, as one line of JSON."""

import json
import math
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from skat_env.engine.state import NUM_SEATS, SKAT_SIZE
from skat_env.errors import SkatError, one_of
from skat_env.game import Game
from skat_env.game.match import enter_match
from skat_env.game.rulesets import DEFAULT_RULESET
from skat_env.game.settings import match_length
from skat_env.notation import CONTRACT_NAMES, card_names, parse_cards, parse_contract, sort_for_display

FORMAT = "skat-record"
VERSION = 1
MAX_LINE_LENGTH = 65_536

_REQUIRED_KEYS = ("format", "version", "ruleset", "declarer", "hands", "skat")
_OPTIONAL_KEYS = ("players", "leader", "discards", "contract", "tricks", "declarer_points", "match", "info")
_MATCH_KEYS = ("round_index", "scores", "target", "max_rounds")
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

    @property
    def first_choice(self) -> int:
        """The index of the first action that a player chose: a Hand game's discards are just its skat."""
        return SKAT_SIZE if self.info.get("hand_game") is True else 0

    def to_line(self) -> str:
        """The record as one line of JSON, without a line break."""
        game = self.game
        dealt, contract = game.dealt, game.contract
        fields = {
            "format": FORMAT,
            "version": VERSION,
            "ruleset": game.ruleset.file_name,
            "players": _checked_players(self.players),
            "declarer": game.declarer,
            "leader": game.leader,
            "hands": [_spell(sort_for_display(hand, contract)) for hand in dealt.hands],
            "skat": _spell(dealt.skat),
            "discards": _spell(game.discards),
            "contract": contract,
            "tricks": [_spell(trick.cards) for trick in game.tricks],
            "declarer_points": game.declarer_points if game.is_over else None,
            "match": _match_of(game),
            "info": self.info or None,
        }
        present = {key: value for key, value in fields.items() if value is not None}
        try:
            line = json.dumps(present, ensure_ascii=False, allow_nan=False, default=_plain_value)
        except (TypeError, ValueError) as error:
            raise SkatError(f"a record's info must be JSON data: {error}") from None
        line = _UNSAFE_CHARACTERS.sub(lambda found: f"\\u{ord(found[0]):04x}", line)
        if len(line) > MAX_LINE_LENGTH:
            raise SkatError(f"the record has {len(line):,} characters, but the limit is {MAX_LINE_LENGTH:,}")
        return line


def record_line(game: Game, *, players: Iterable[str] | None = None, **info: Any) -> str:
    """One line of JSON, without a line break, for a game that may be unfinished."""
    if not isinstance(game, Game):
        raise SkatError(f"a record holds one Game, such as match.rounds[0], not {type(game).__name__}")
    return Record(game, _checked_players(players), info).to_line()


def parse_record(text: str, number: int | None = None) -> Record:
    """Read one line of JSON, and check it by playing it."""
    try:
        fields = json.loads(text, parse_float=_finite, parse_constant=_finite)
    except (ValueError, RecursionError) as error:
        raise SkatError(f"not valid JSON ({getattr(error, 'msg', error)})") from None
    _check_header(fields)
    _check_keys("the record", fields, _REQUIRED_KEYS, _OPTIONAL_KEYS)
    game = Game(fields["hands"], fields["skat"], fields["declarer"], fields.get("leader"))
    if (match := fields.get("match")) is not None:
        _check_keys("match", match, _MATCH_KEYS)
        _enter_match(game, **match)
    _play(game, fields.get("discards") or (), fields.get("contract"), fields.get("tricks") or [])
    points = fields.get("declarer_points")
    if points is not None and (not game.is_over or points != game.declarer_points):
        result = f"give {game.declarer_points}" if game.is_over else "stop before the round's end"
        raise SkatError(f"declarer_points is {points!r}, but the tricks {result}")
    info = fields.get("info") or {}
    if not isinstance(info, dict):
        raise SkatError(f"info must be a JSON object, not {info!r}")
    return Record(game, _checked_players(fields.get("players")), info, number)


def first_position(game: Game) -> Game:
    """The same round before its first action, with the match as it stood then."""
    start = Game(*game.dealt, game.declarer, game.leader)
    if (match := _match_of(game)) is not None:
        _enter_match(start, **match)
    return start


def _match_of(game: Game) -> dict[str, Any] | None:
    if game.target is None:
        return None
    return {
        "round_index": game.round_index,
        "scores": list(game.scores_before),
        "target": game.target,
        "max_rounds": game.max_rounds,
    }


def _enter_match(game: Game, round_index: Any, scores: Any, target: Any, max_rounds: Any) -> None:
    enter_match(game, match_length("match", target, max_rounds), scores, round_index)


def _play(game: Game, discards: Any, contract: Any, tricks: Any) -> None:
    for card in parse_cards(discards):
        game.apply(card)
    if contract is not None:
        game.apply(CONTRACT_NAMES[parse_contract(contract)])
    if not isinstance(tricks, list):
        raise SkatError(f"tricks must be a list, not {tricks!r}")
    if tricks and contract is None:
        raise SkatError("there are tricks, but no contract")
    for number, trick in enumerate(tricks, 1):
        try:
            cards = parse_cards(trick)
            if len(cards) > NUM_SEATS or (len(cards) < NUM_SEATS and number < len(tricks)):
                raise SkatError(f"it has {len(cards)} cards")
            for card in cards:
                game.apply(card)
        except SkatError as error:
            raise SkatError(f"trick {number}: {error}") from None


def _check_header(fields: Any) -> None:
    if not isinstance(fields, dict) or fields.get("format") != FORMAT:
        raise SkatError(f'not a record: it lacks "format": "{FORMAT}"')
    if fields.get("version") != VERSION:
        raise SkatError(
            f"the record has version {fields.get('version')!r}, but this skat-env reads version {VERSION}"
        )
    one_of("ruleset", fields.get("ruleset"), [DEFAULT_RULESET.file_name])


def _check_keys(name: str, fields: Any, required: tuple[str, ...], optional: tuple[str, ...] = ()) -> None:
    if not isinstance(fields, dict):
        raise SkatError(f"{name} must be a JSON object, not {fields!r}")
    for key in fields:
        one_of("key", key, required + optional)
    if missing := [key for key in required if key not in fields]:
        raise SkatError(f"{name} lacks {', '.join(missing)}")


def _checked_players(players: Any) -> tuple[str, ...] | None:
    if players is None:
        return None
    is_list = isinstance(players, Iterable) and not isinstance(players, str | Mapping)
    names = tuple(players) if is_list else ()
    if len(names) != NUM_SEATS or not all(isinstance(name, str) for name in names):
        raise SkatError(f"players must be {NUM_SEATS} names, one for each seat, not {players!r}")
    return names


def _spell(cards: Iterable[int]) -> str:
    return " ".join(card_names(cards))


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
