"""Games from the International Skat Server (ISS), one SGF-like line each."""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from skat_env.engine.cards import NUM_CARDS
from skat_env.engine.state import FIRST_CONTRACT_ACTION, HAND_SIZE, NUM_PLAYS, NUM_SEATS, SKAT_SIZE
from skat_env.errors import SkatError
from skat_env.game import Game
from skat_env.notation import parse_card, parse_contract
from skat_env.records.record import Record

SKIP_REASONS = {
    "passed": "all three players passed",
    "null": "a Null game",
    "abandoned": "a player left or ran out of time",
    "ouvert": "an ouvert game, played with the declarer's cards on the table",
    "hidden cards": "a player's own copy, which lacks the other hands",
}

_FOREHAND = 0
_SERVER, _UNSEEN = "W", "??"
_SEATS = {str(seat): seat for seat in range(NUM_SEATS)}
_PROPERTY = re.compile(r"([A-Za-z][A-Za-z0-9]*+)\s*+\[((?:[^\]\\]++|\\.)*+)\]")
_GAME = re.compile(rf"\(\s*+;(?:\s*+{_PROPERTY.pattern})*+\s*+;?\s*+\)")
_DECLARATION = re.compile(r"(?P<contract>[CSHDGN])(?P<modifiers>[HOSZ]*)(?:\.(?P<cards>.*))?")


class UnsupportedGameError(SkatError):
    """A sound record of a game that these rules cannot hold."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason

    def __str__(self) -> str:
        return SKIP_REASONS[self.reason]


class _Move(NamedTuple):
    seat: int
    text: str


@dataclass
class _Story:
    """The moves of a game, sorted by kind."""

    deal: list[str]
    passes: int = 0
    picked_up_skat: bool = False
    declarer: int | None = None
    contract: str = ""
    modifiers: str = ""
    discards: list[str] = field(default_factory=list)
    plays: list[_Move] = field(default_factory=list)
    showed_cards: bool = False
    resigned: bool = False
    abandoned: bool = False


def parse_iss(text: str, number: int | None = None) -> Record:
    """Read one ISS game, and check it by playing it. Seat 0 is forehand and leads, whoever declares."""
    properties = _properties(text)
    story = _sort_moves(properties["MV"].upper().split())
    if reason := _skip_reason(story):
        raise UnsupportedGameError(reason)
    game = _play(story)
    result = properties.get("R", "").lower().split()
    _check_result(game, story, result)

    names = tuple(properties.get(f"P{seat}", "") for seat in range(NUM_SEATS))
    info: dict[str, Any] = {
        "source": "iss",
        "id": properties.get("ID"),
        "date": properties.get("DT"),
        "result": next((word for word in result if word in ("win", "loss")), None),
        "overbid": "overbid" in result,
        "hand_game": not story.picked_up_skat,
        "resigned": story.resigned and not game.is_over,
    }
    info = {key: value for key, value in info.items() if value}
    return Record(game, names if any(names) else None, info, number)


def _properties(text: str) -> dict[str, str]:
    if not _GAME.fullmatch(text.strip()):
        raise SkatError("not a whole ISS record, which reads (;GM[Skat]...MV[...]R[...] ;) on one line")
    properties = {
        key.upper(): re.sub(r"\\(.)", r"\1", value) if "\\" in value else value
        for key, value in _PROPERTY.findall(text)
    }
    if properties.get("GM", "").strip().lower() != "skat":
        raise SkatError("not a game of Skat: it lacks GM[Skat]")
    if "MV" not in properties:
        raise SkatError("it has no moves, MV[...]")
    return properties


def _sort_moves(words: list[str]) -> _Story:
    if len(words) % 2 or words[:1] != [_SERVER]:
        raise SkatError("the moves must be pairs of a player and a move, and begin with the deal")
    story = _Story(deal=re.split(r"[.|]", words[1]))
    if len(story.deal) != NUM_CARDS:
        raise SkatError(f"the deal has {len(story.deal)} cards, not {NUM_CARDS}")
    for who, text in zip(words[2::2], words[3::2], strict=True):
        if who == _SERVER:
            _add_server_move(story, text)
        elif who not in _SEATS:
            raise SkatError(f"unknown player {who!r}")
        elif text == "RE":
            story.resigned = True
        elif text.startswith("SC"):
            story.showed_cards = True
        elif story.declarer is None:
            _add_auction_move(story, _Move(_SEATS[who], text))
        elif "." in text and not story.discards and not story.plays and _SEATS[who] == story.declarer:
            story.discards = text.split(".")
        else:
            story.plays.append(_Move(_SEATS[who], text))
    return story


def _add_server_move(story: _Story, text: str) -> None:
    if text.startswith(("TI.", "LE.")):
        story.abandoned = True
    elif _UNSEEN in story.deal or sorted(text.split(".")) == sorted(story.deal[-SKAT_SIZE:]):
        story.picked_up_skat = True
    else:
        raise SkatError(f"the server's move {text!r} does not show the skat that was dealt")


def _add_auction_move(story: _Story, move: _Move) -> None:
    # A lone S asks for the skat: spades without it would be SH.
    if move.text.isdecimal() or move.text == "Y" or (move.text == "S" and not story.picked_up_skat):
        return
    if move.text == "P":
        story.passes += 1
    elif found := _DECLARATION.fullmatch(move.text):
        story.declarer, story.contract, story.modifiers = move.seat, found["contract"], found["modifiers"]
        story.discards = found["cards"].split(".") if found["cards"] else []
    else:
        raise SkatError(f"unknown move {move.text!r} before the contract")


def _skip_reason(story: _Story) -> str | None:
    applies = {
        "passed": story.passes == NUM_SEATS and story.declarer is None,
        "null": story.contract == "N",
        "abandoned": story.abandoned and len(story.plays) < NUM_PLAYS,
        "ouvert": "O" in story.modifiers,
        "hidden cards": _UNSEEN in (*story.deal, *story.discards, *(move.text for move in story.plays)),
    }
    return next((reason for reason in SKIP_REASONS if applies[reason]), None)


def _play(story: _Story) -> Game:
    if story.declarer is None:
        raise SkatError("the moves stop before a contract is named")
    hands = [story.deal[seat * HAND_SIZE : (seat + 1) * HAND_SIZE] for seat in range(NUM_SEATS)]
    skat = story.deal[-SKAT_SIZE:]
    game = Game(hands, skat, story.declarer, leader=_FOREHAND)
    if len(story.discards) != (due := SKAT_SIZE if story.picked_up_skat else 0):
        raise SkatError(f"the declarer discards {len(story.discards)} cards, having picked up {due}")
    for card in story.discards or skat:
        game.apply(parse_card(card))
    game.apply(FIRST_CONTRACT_ACTION + parse_contract(story.contract))
    for index, (seat, card) in enumerate(story.plays):
        try:
            if seat != game.to_move:
                raise SkatError(f"seat {seat} plays {card} out of turn")
            game.apply(parse_card(card))
        except SkatError as error:
            raise SkatError(f"trick {index // NUM_SEATS + 1}: {error}") from None
    return game


def _check_result(game: Game, story: _Story, result: list[str]) -> None:
    stated = {key: value for key, _, value in (word.partition(":") for word in result)}
    if stated.get("d", str(game.declarer)) != str(game.declarer):
        raise SkatError(f"the result names declarer {stated['d']}, but the moves name {game.declarer}")
    if game.is_over:
        if stated.get("p", str(game.declarer_points)) != str(game.declarer_points):
            raise SkatError(
                f"the result has {stated['p']} points, but the tricks give {game.declarer_points}"
            )
    # The server also stops a game once an announced schneider (S) or schwarz (Z) has failed.
    elif not (story.resigned or story.showed_cards or "S" in story.modifiers or "Z" in story.modifiers):
        raise SkatError(f"the moves stop after {len(story.plays)} of {NUM_PLAYS} cards, and nobody resigned")
