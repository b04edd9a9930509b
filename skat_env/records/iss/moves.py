"""The moves of an ISS record, sorted by kind. No rule is checked here."""

import re
from bisect import bisect_left
from dataclasses import dataclass, field
from typing import NamedTuple

from skat_env.engine.cards import NUM_CARDS
from skat_env.engine.state import HAND_SIZE, NUM_SEATS, SKAT_SIZE
from skat_env.errors import SkatError
from skat_env.game.auction import BID_VALUES

FOREHAND = 0
UNSEEN = "??"
ABSENCES = {"left": "LE", "timed_out": "TI"}
"""The server's moves for a player who is gone, by their key in a record's `info`."""
ANNOUNCEMENT_LETTERS = {"ouvert": "O", "schwarz": "Z", "schneider": "S"}

_SERVER = "W"
_SEATS = {str(seat): seat for seat in range(NUM_SEATS)}
_ABSENCE_MOVES = {f"{code}.{seat}": (key, seat) for key, code in ABSENCES.items() for seat in _SEATS.values()}
_DECLARATION = re.compile(r"(?P<contract>[CSHDGN])(?P<modifiers>[HOSZ]*)(?:\.(?P<cards>.*))?")


class Move(NamedTuple):
    seat: int
    text: str


@dataclass
class Moves:
    deal: list[str]
    calls: list[Move] = field(default_factory=list)
    asked_for_skat: int | None = None
    shown_skat: list[str] = field(default_factory=list)
    """The server's answer to that."""
    declarer: int | None = None
    """Who has named a game."""
    contract: str = ""
    modifiers: str = ""
    listed_cards: list[str] = field(default_factory=list)
    """What follows the declaration: the discards, and then perhaps the declarer's hand."""
    plays: list[Move] = field(default_factory=list)
    cards_shown: int | None = None
    """How many cards had been played when the declarer showed the rest."""
    resigned: set[int] = field(default_factory=set)
    absent: dict[str, int] = field(default_factory=dict)

    @property
    def hands(self) -> list[list[str]]:
        return [self.deal[seat * HAND_SIZE : (seat + 1) * HAND_SIZE] for seat in range(NUM_SEATS)]

    @property
    def skat(self) -> list[str]:
        return self.deal[-SKAT_SIZE:]

    @property
    def picked_up_skat(self) -> bool:
        return bool(self.shown_skat)

    @property
    def announcement(self) -> str:
        """The highest that is named, since each implies those below it."""
        return next((name for name, mark in ANNOUNCEMENT_LETTERS.items() if mark in self.modifiers), "plain")

    @property
    def discards(self) -> list[str]:
        """The server does not check a hand that is listed with an announcement, so it may be wrong."""
        if self.announcement == "plain":
            return self.listed_cards
        return self.listed_cards[: SKAT_SIZE * self.picked_up_skat]

    @property
    def never_discarded(self) -> bool:
        """Whether the game was given up between its naming and the discards."""
        is_given_up = bool(self.absent or self.resigned)
        return is_given_up and self.picked_up_skat and bool(self.contract) and not self.listed_cards


def parse_moves(text: str) -> Moves:
    """The content of MV[...]."""
    words = text.upper().split()
    if len(words) % 2 or words[:1] != [_SERVER]:
        raise SkatError("the moves must be pairs of a player and a move, and begin with the deal")
    moves = Moves(deal=re.split(r"[.|]", words[1]))
    if len(moves.deal) != NUM_CARDS:
        raise SkatError(f"the deal has {len(moves.deal)} cards, not {NUM_CARDS}")
    for who, move in zip(words[2::2], words[3::2], strict=True):
        if who == _SERVER:
            _add_server_move(moves, move)
        elif (seat := _SEATS.get(who)) is None:
            raise SkatError(f"unknown player {who!r}")
        elif move == "RE":
            moves.resigned.add(seat)
        elif move.startswith("SC"):
            moves.cards_shown = len(moves.plays) if moves.cards_shown is None else moves.cards_shown
        elif moves.declarer is None:
            _add_move_before_play(moves, Move(seat, move))
        elif "." in move and not moves.listed_cards and not moves.plays and seat == moves.declarer:
            moves.listed_cards = move.split(".")
        else:
            moves.plays.append(Move(seat, move))
    return moves


def with_game_values(calls: list[Move], highest: int = BID_VALUES[-1]) -> list[Move]:
    """The same auction in bids that a game is worth, since the server takes any higher number.

    A bid is rounded up, which keeps the games that reach it. If it then meets the next bid, it is left out
    with its hold where the same seat made both, and is lowered otherwise.
    """
    kept: list[Move] = []
    top, next_speaker = BID_VALUES.index(highest), None
    for seat, text in reversed(calls):
        if text.isdecimal():
            level = bisect_left(BID_VALUES, float(text))
            if level > top and seat == next_speaker:
                kept.pop()
                continue
            level = max(0, min(level, top))
            text, top, next_speaker = str(BID_VALUES[level]), level - 1, seat
        kept.append(Move(seat, text))
    return kept[::-1]


def _add_server_move(moves: Moves, text: str) -> None:
    if text in _ABSENCE_MOVES:
        moves.absent = moves.absent or dict([_ABSENCE_MOVES[text]])  # The first one ends the game.
    elif UNSEEN in moves.deal or sorted(text.split(".")) == sorted(moves.skat):
        moves.shown_skat = text.split(".")
    else:
        raise SkatError(f"the server's move {text!r} does not show the skat that was dealt")


def _add_move_before_play(moves: Moves, move: Move) -> None:
    if move.text.isdecimal() or move.text in ("Y", "P"):
        moves.calls.append(move)
    elif move.text == "S" and not moves.picked_up_skat:  # Spades without the skat would be SH.
        moves.asked_for_skat = move.seat
    elif found := _DECLARATION.fullmatch(move.text):
        moves.declarer, moves.contract, moves.modifiers = move.seat, found["contract"], found["modifiers"]
        moves.listed_cards = found["cards"].split(".") if found["cards"] else []
    else:
        raise SkatError(f"unknown move {move.text!r} before the contract")
