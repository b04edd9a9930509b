"""Reading an ISS game: its moves are played under a ruleset, and checked against the stated result."""

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from skat_env.engine.state import NUM_PLAYS, NUM_SEATS, SKAT_SIZE
from skat_env.errors import SkatError, error_context
from skat_env.game import Game, Outcome, find_ruleset
from skat_env.game.auction import BID_VALUES
from skat_env.game.rulesets import DEALER_DECLARES, DEFAULT_RULESET, TOURNAMENT, Ruleset, RulesetLike
from skat_env.notation import parse_card
from skat_env.records.iss.moves import FOREHAND, UNSEEN, Move, Moves, parse_moves
from skat_env.records.iss.sgf import INFO_PROPERTIES, parse_properties, unescape
from skat_env.records.record import DECLARER, DEFENDERS, Record
from skat_env.records.rounds import make_call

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
UNFINISHED = "unknown"
"""The stated result of a game that has not ended."""

_CALLS = {"Y", "P", *map(str, BID_VALUES)}
_RATING = re.compile(r"-?\d{1,20}(\.\d*)?(e-?\d\d?)?", re.IGNORECASE)
_RESULT_NAMES = {"p": "points", "t": "tricks", "m": "matadors", "v": "as the value"}


class UnsupportedGameError(SkatError):
    """A sound record of a game that these rules, or the ISS's format, cannot hold."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason

    def __str__(self) -> str:
        return SKIP_REASONS[self.reason]


class _Played(NamedTuple):
    game: Game
    conceded_by: str | None
    info: dict[str, Any]
    """What the players knew or did, and `game` does not show."""
    may_be_unfinished: bool


def parse_iss(text: str, number: int | None = None, ruleset: RulesetLike = DEFAULT_RULESET.name) -> Record:
    """Read one ISS game, and check it by playing it. Seat 0 is forehand and leads, whoever declares.

    Tournament Skat holds the whole game; the default ruleset, suit and Grand games without their auction.
    """
    ruleset, properties = find_ruleset(ruleset), parse_properties(text)
    return checked_record(properties, parse_moves(properties["MV"]), ruleset, number)


def stated_result(properties: dict[str, str]) -> dict[str, str]:
    """The words of R[...]: `v:48` by its letter, and one such as `win` with an empty value."""
    return dict(word.partition(":")[::2] for word in properties.get("R", "").lower().split())


def checked_record(
    properties: dict[str, str], moves: Moves, ruleset: Ruleset, number: int | None = None
) -> Record:
    result = stated_result(properties)
    played = _PLAY_UNDER[ruleset.name](moves, result)

    names = tuple(unescape(properties.get(f"P{seat}", "")) for seat in range(NUM_SEATS))
    info = {**_info(properties, moves, result), **played.info, "cards_shown": moves.cards_shown}
    info = {key: value for key, value in info.items() if value is not None and value is not False}
    record = Record(played.game, names if any(names) else None, info, number, played.conceded_by)
    _check_result(record, moves, result, played.may_be_unfinished)
    return record


def result_numbers(outcome: Outcome) -> dict[str, int | None]:
    """What the server states of a game, by its letters. Without an auction, all but `p` are `None`."""
    return {
        "v": outcome.value,
        "m": outcome.matadors,
        "p": outcome.declarer_points,
        "t": outcome.declarer_tricks,
    }


def _play_dealer_declares(moves: Moves, result: dict[str, str]) -> _Played:
    """The auction's winner declares, and a Hand game's skat becomes the discards."""
    if [call.text for call in moves.calls].count("P") == NUM_SEATS and moves.declarer is None:
        raise UnsupportedGameError("passed")
    if moves.contract == "N":
        raise UnsupportedGameError("null")
    if moves.absent and len(moves.plays) < NUM_PLAYS:
        raise UnsupportedGameError("abandoned")
    if moves.announcement == "ouvert":
        raise UnsupportedGameError("ouvert")
    if UNSEEN in (*moves.deal, *moves.discards, *(move.text for move in moves.plays)):
        raise UnsupportedGameError("hidden cards")
    if moves.declarer is None:
        raise SkatError("the moves stop before a contract is named")
    game = Game(moves.hands, moves.skat, moves.declarer, leader=FOREHAND)
    _declare(game, moves, _checked_discards(moves) or moves.skat)
    _play_cards(game, moves.plays)
    announcement = None if moves.announcement == "plain" else moves.announcement
    info = {
        "hand_game": not moves.picked_up_skat,
        "resigned": bool(moves.resigned) and not game.is_over,
        "announcement": announcement,
    }
    # The server also stops a game once an announcement has failed.
    return _Played(game, None, info, bool(moves.resigned or announcement) or moves.cards_shown is not None)


def _play_tournament(moves: Moves, result: dict[str, str]) -> _Played:
    """A declarer who gave up before discarding lays the skat back, which is how the server counts it."""
    if UNSEEN in (*moves.deal, *moves.discards):
        raise UnsupportedGameError("hidden cards")
    if any(call.text not in _CALLS for call in moves.calls):
        raise UnsupportedGameError("odd bid")
    game = Game(moves.hands, moves.skat, leader=FOREHAND, ruleset=TOURNAMENT)
    with error_context("the auction"):
        for seat, call in moves.calls:
            if game.phase == "auction":
                _check_turn(game, seat, f"says {call.lower()}")
            make_call(game, call)
    if moves.asked_for_skat is not None:
        _check_turn(game, moves.asked_for_skat, "picks up the skat")
    if moves.picked_up_skat:
        game.apply("pickup")
    if moves.declarer is not None:
        _check_turn(game, moves.declarer, "declares")
        if "H" in moves.modifiers or not moves.picked_up_skat:
            game.apply("hand")
        _declare(game, moves, game.skat if moves.never_discarded else _checked_discards(moves))
        game.apply(moves.announcement)
    # The server has been seen to write a card that it did not know, and never played.
    _play_cards(game, [move for move in moves.plays if move.text != UNSEEN])
    conceded_by = _conceding_side(game, moves)
    info = {
        "resigned": conceded_by is not None and not moves.absent,
        **({} if game.is_over else moves.absent),
        "never_discarded": moves.never_discarded,
    }
    return _Played(game, conceded_by, info, bool(moves.absent) or UNFINISHED in result)


_PLAY_UNDER: dict[str, Callable[[Moves, dict[str, str]], _Played]] = {
    DEALER_DECLARES.name: _play_dealer_declares,
    TOURNAMENT.name: _play_tournament,
}


def _conceding_side(game: Game, moves: Moves) -> str | None:
    """One defender's resignation does nothing, but either one's absence gives the game up."""
    if game.phase != "play":
        return None
    if game.declarer in (*moves.resigned, *moves.absent.values()):
        return DECLARER
    return DEFENDERS if moves.absent or len(moves.resigned) == NUM_SEATS - 1 else None


def _checked_discards(moves: Moves) -> list[str]:
    if len(moves.discards) != (due := SKAT_SIZE * moves.picked_up_skat):
        raise SkatError(f"the declarer discards {len(moves.discards)} cards, having picked up {due}")
    return moves.discards


def _declare(game: Game, moves: Moves, discards: Iterable[int | str]) -> None:
    for card in discards:
        game.apply(parse_card(card))
    ruleset = game.ruleset
    game.apply(ruleset.contract_names[ruleset.parse_contract(moves.contract)])


def _play_cards(game: Game, plays: list[Move]) -> None:
    for index, (seat, card) in enumerate(plays):
        try:
            _check_turn(game, seat, f"plays {card}")
            game.apply(parse_card(card))
        except SkatError as error:
            raise SkatError(f"trick {index // NUM_SEATS + 1}: {error}") from None


def _check_turn(game: Game, seat: int, move: str) -> None:
    if seat != game.to_move:
        raise SkatError(f"seat {seat} {move} {'after the end' if game.is_over else 'out of turn'}")


def _info(properties: dict[str, str], moves: Moves, result: dict[str, str]) -> dict[str, Any]:
    stated = [properties.get(f"R{seat}", "").strip().replace(",", ".") for seat in range(NUM_SEATS)]
    ratings = [float(text) if _RATING.fullmatch(text) else None for text in stated]
    return {
        "source": "iss",
        **{key: unescape(properties.get(name, "")) or None for key, name in INFO_PROPERTIES.items()},
        "ratings": None if ratings == [None] * NUM_SEATS else ratings,
        "result": next((word for word in result if word in ("win", "loss", "penalty")), None),
        "overbid": "overbid" in result and not moves.never_discarded,  # See `_check_result`.
    }


def _check_result(record: Record, moves: Moves, result: dict[str, str], may_be_unfinished: bool) -> None:
    game, outcome = record.game, record.outcome
    declarer = "-1" if game.declarer is None else str(game.declarer)
    if (named := result.get("d", "-1" if "passed" in result else declarer)) != declarer:
        raise SkatError(f"the result names declarer {named}, but the moves name {declarer}")
    if outcome is None:
        if may_be_unfinished:
            return
        raise SkatError(f"the moves stop after {len(game.plays)} of {NUM_PLAYS} cards, and nobody resigned")
    # Before the discards, the server wrongly counts the matadors in the skat alone.
    for key, found in result_numbers(outcome).items():
        is_checked = found is not None and not (moves.never_discarded and key in "mv")
        if is_checked and result.get(key, str(found)) != str(found):
            raise SkatError(f"the result has {result[key]} {_RESULT_NAMES[key]}, but the tricks give {found}")
    wrong_verdict = "loss" if outcome.declarer_won else "win"
    if outcome.value is not None and wrong_verdict in result and not moves.never_discarded:
        raise SkatError(f"the result is a {wrong_verdict}, but the game's value is {outcome.value}")
