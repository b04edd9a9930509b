"""Games from the International Skat Server (ISS), one SGF-like line each."""

import re
from typing import Any

from skat_env.engine.state import NUM_PLAYS, NUM_SEATS
from skat_env.errors import SkatError
from skat_env.game import Game, find_ruleset
from skat_env.game.rulesets import DEFAULT_RULESET, RulesetLike
from skat_env.records.iss_games import conceding_side, play_whole, play_without_auction, skip_reason
from skat_env.records.iss_moves import Moves, sort_moves
from skat_env.records.iss_results import UNFINISHED, result_numbers
from skat_env.records.iss_text import from_iss
from skat_env.records.record import Record

SKIP_REASONS = {
    "passed": "all three players passed",
    "null": "a Null game",
    "abandoned": "a player left or ran out of time",
    "ouvert": "an ouvert game, played with the declarer's cards on the table",
    "hidden cards": "a player's own copy, which lacks the other hands",
    "odd bid": "a bid that no game is worth",
    "no auction": "an ISS record needs an auction, which only tournament Skat has",
    "half a move": "an ISS record cannot stop within a bid or a declaration",
}
INFO_PROPERTIES = {"series": "SE", "id": "ID", "date": "DT"}

_PROPERTY = re.compile(r"([A-Za-z][A-Za-z0-9]*+)\s*+\[((?:[^\]\\]++|\\.)*+)\]")
_GAME = re.compile(rf"\(\s*+;(?:\s*+{_PROPERTY.pattern})*+\s*+;?\s*+\)")
_RATING = re.compile(r"-?\d{1,20}(\.\d*)?(e-?\d\d?)?", re.IGNORECASE)
_RESULT_NAMES = {"p": "points", "t": "tricks", "m": "matadors", "v": "as the value"}


class UnsupportedGameError(SkatError):
    """A sound record of a game that these rules, or the ISS's format, cannot hold."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason

    def __str__(self) -> str:
        return SKIP_REASONS[self.reason]


def parse_iss(text: str, number: int | None = None, ruleset: RulesetLike = DEFAULT_RULESET.name) -> Record:
    """Read one ISS game, and check it by playing it. Seat 0 is forehand and leads, whoever declares.

    Tournament Skat holds the whole game; the default ruleset, suit and Grand games without their auction.
    """
    ruleset, properties = find_ruleset(ruleset), _properties(text)
    moves = sort_moves(properties["MV"])
    if reason := skip_reason(moves, ruleset):
        raise UnsupportedGameError(reason)
    game = play_whole(moves, ruleset) if ruleset.has_auction else play_without_auction(moves)
    conceded_by, result = conceding_side(game, moves), properties.get("R", "").lower().split()

    names = tuple(from_iss(properties.get(f"P{seat}", "")) for seat in range(NUM_SEATS))
    info = _info(properties, moves, result) | _marks(game, moves, conceded_by)
    info = {key: value for key, value in info.items() if value is not None and value is not False}
    record = Record(game, names if any(names) else None, info, number, conceded_by)
    _check_result(record, moves, result)
    return record


def _properties(text: str) -> dict[str, str]:
    if not (game := _GAME.match(text.strip())):
        raise SkatError("not a whole ISS record, which reads (;GM[Skat]...MV[...]R[...] ;) on one line")
    if game.end() < len(text.strip()):
        raise SkatError("not a whole ISS record on one line of its own: more text follows it")
    properties = {
        key.upper(): re.sub(r"\\(.)", r"\1", value) if "\\" in value else value
        for key, value in _PROPERTY.findall(text)
    }
    if properties.get("GM", "").strip().lower() != "skat":
        raise SkatError("not a game of Skat: it lacks GM[Skat]")
    if "MV" not in properties:
        raise SkatError("it has no moves, MV[...]")
    return properties


def _info(properties: dict[str, str], moves: Moves, result: list[str]) -> dict[str, Any]:
    stated = [properties.get(f"R{seat}", "").strip().replace(",", ".") for seat in range(NUM_SEATS)]
    ratings = [float(text) if _RATING.fullmatch(text) else None for text in stated]
    return {
        "source": "iss",
        **{key: from_iss(properties.get(name, "")) or None for key, name in INFO_PROPERTIES.items()},
        "ratings": None if ratings == [None] * NUM_SEATS else ratings,
        "result": next((word for word in result if word in ("win", "loss", "penalty")), None),
        "overbid": "overbid" in result and not moves.never_discarded,  # See `_check_result`.
    }


def _marks(game: Game, moves: Moves, conceded_by: str | None) -> dict[str, Any]:
    """What the players knew or did, and `game` does not show."""
    if game.ruleset.has_auction:
        marks: dict[str, Any] = {
            "resigned": conceded_by is not None and not moves.absent,
            **({} if game.is_over else moves.absent),
            "never_discarded": moves.never_discarded,
        }
    else:
        marks = {
            "hand_game": not moves.picked_up_skat,
            "resigned": bool(moves.resigned) and not game.is_over,
            "announcement": None if moves.announcement == "plain" else moves.announcement,
        }
    return {**marks, "cards_shown": moves.cards_shown}


def _check_result(record: Record, moves: Moves, result: list[str]) -> None:
    game, outcome = record.game, record.outcome
    stated = {key: value for key, _, value in (word.partition(":") for word in result)}
    declarer = "-1" if game.declarer is None else str(game.declarer)
    if (named := stated.get("d", "-1" if "passed" in stated else declarer)) != declarer:
        raise SkatError(f"the result names declarer {named}, but the moves name {declarer}")
    if outcome is None:
        if not _may_stop_early(game, moves, stated):
            raise SkatError(
                f"the moves stop after {len(game.plays)} of {NUM_PLAYS} cards, and nobody resigned"
            )
        return
    # Before the discards, the server counts the matadors in the skat alone, which is a fault.
    for key, found in result_numbers(outcome).items():
        is_checked = found is not None and not (moves.never_discarded and key in "mv")
        if is_checked and stated.get(key, str(found)) != str(found):
            raise SkatError(f"the result has {stated[key]} {_RESULT_NAMES[key]}, but the tricks give {found}")
    wrong_verdict = "loss" if outcome.declarer_won else "win"
    if game.ruleset.has_auction and wrong_verdict in stated and not moves.never_discarded:
        raise SkatError(f"the result is a {wrong_verdict}, but the game's value is {outcome.value}")


def _may_stop_early(game: Game, moves: Moves, stated: dict[str, str]) -> bool:
    if game.ruleset.has_auction:
        return bool(moves.absent) or UNFINISHED in stated
    # The server also stops a game once an announcement has failed.
    return bool(moves.resigned) or moves.cards_shown is not None or moves.announcement != "plain"
