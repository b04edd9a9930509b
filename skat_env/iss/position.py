"""One seat's game in progress: its view from the server's moves, and its next move in the server's words."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from skat_env.engine.state import HAND_SIZE, NUM_PLAYS, NUM_SEATS, SKAT_SIZE
from skat_env.errors import SkatError
from skat_env.game import SeatView
from skat_env.game.rulesets import TOURNAMENT
from skat_env.history import view_from_history
from skat_env.history.checks import GameOverError
from skat_env.records.iss.moves import ANNOUNCEMENT_LETTERS, UNSEEN, Moves, parse_moves, with_game_values

_PLAIN_NULL_VALUE = 23
_SHORT_MOVES = {"pass": "p", "hold": "y", "pickup": "s"}


class Position:
    def __init__(self, seat: int) -> None:
        self.seat = seat
        self.words: list[str] = []
        """Pairs of a player and a move, as in a record."""
        self._open_cards: list[str] = []
        """The ten cards of an Ouvert. They are kept, since a resumed game may lack them."""

    def next_move(self, decide: Callable[[SeatView], int]) -> str | None:
        """`None` unless it is this seat's turn. A jump bid or a declaration takes several decisions."""
        if not self.words:
            return None
        moves = parse_moves(" ".join(self.words))
        history = self._history(moves)
        if history is None or (view := view_from_history(**history)).to_move != self.seat:
            return None
        while True:
            action = TOURNAMENT.action_names[decide(view)]
            if view.phase == "play":
                return action
            if action == "bid":
                return str(view.next_bid)
            if action in _SHORT_MOVES:
                return _SHORT_MOVES[action]
            if action == "jump":
                history["auction"].append(action)
            elif action == "hand":
                history["is_hand"] = True
            elif view.phase == "discard":
                history["hand"].remove(action)
                history["discards"].append(action)
                if moves.contract and len(history["discards"]) == SKAT_SIZE:  # The game is named already.
                    return ".".join(history["discards"])
            elif view.phase == "contract":
                history["contract"] = action
            else:
                return _declaration(history, action)
            view = view_from_history(**history)

    def _history(self, moves: Moves) -> dict[str, Any] | None:
        """The arguments of `view_from_history`; `None` if the game is over, or the skat is on its way."""
        if _has_ended(moves) or (moves.asked_for_skat is not None and not moves.picked_up_skat):
            return None
        has_skat = moves.picked_up_skat and moves.asked_for_skat == self.seat
        skat = moves.shown_skat if has_skat else []
        # A defender may be told the first discard by mistake, and must not use it.
        discards = moves.listed_cards[:SKAT_SIZE] if has_skat else []
        plays = [play.text for play in moves.plays]
        history: dict[str, Any] = {
            "ruleset": TOURNAMENT,
            "seat": self.seat,
            "auction": [call.text for call in with_game_values(moves.calls)],
            "hand": [card for card in moves.hands[self.seat] + skat if card not in discards + plays],
            "is_hand": False if has_skat else None,
            "skat": skat,
            "discards": discards,
            "plays": plays,
        }
        if not moves.contract or (moves.picked_up_skat and not moves.listed_cards):
            return history
        history |= {
            "is_hand": not moves.picked_up_skat,
            "contract": TOURNAMENT.contract_names[TOURNAMENT.parse_contract(moves.contract)],
            "announcement": moves.announcement,
        }
        if moves.announcement == "ouvert" and moves.declarer != self.seat:
            history |= self._ouvert(history, moves)
        try:
            view_from_history(**history)
        except GameOverError:
            return None
        return history

    def _ouvert(self, history: dict[str, Any], moves: Moves) -> dict[str, Any]:
        """The open hand. If it is missing or wrong, the closed game that has the same goal."""
        if len(listed := [card for card in moves.listed_cards if card != UNSEEN]) >= HAND_SIZE:
            self._open_cards = listed[-HAND_SIZE:]
        open_hand = [card for card in self._open_cards if card not in history["plays"]]
        with suppress(SkatError):
            view_from_history(**history, open_hand=open_hand)
            return {"open_hand": open_hand}
        if moves.contract != "N":
            return {"announcement": "schwarz"}
        calls = with_game_values(moves.calls, _PLAIN_NULL_VALUE)
        return {"announcement": "plain", "auction": [call.text for call in calls]}


def _has_ended(moves: Moves) -> bool:
    """One defender's resignation ends nothing."""
    is_given_up = moves.declarer in moves.resigned or len(moves.resigned) >= NUM_SEATS - 1
    return is_given_up or bool(moves.absent) or len(moves.plays) == NUM_PLAYS


def _declaration(history: dict[str, Any], announcement: str) -> str:
    """Ouvert implies Hand, except in Null. The server adds the open cards itself."""
    game, letter = history["contract"][0].upper(), ANNOUNCEMENT_LETTERS.get(announcement, "")
    if not history["is_hand"]:
        return ".".join([game + letter, *history["discards"]])
    return f"{game}O{'H' * (game == 'N')}" if letter == "O" else f"{game}H{letter}"
