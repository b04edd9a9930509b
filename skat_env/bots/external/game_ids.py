"""`GameIds`: one id for all the views of one seat in one round."""

import secrets
import threading
from collections import OrderedDict
from collections.abc import Hashable
from typing import Any

from skat_env.engine.state import FIRST_ANNOUNCEMENT_ACTION, FIRST_CONTRACT_ACTION, HAND, NUM_PLAYS, PICKUP
from skat_env.game.auction import auction_actions
from skat_env.game.view import SeatView
from skat_env.notation import ANNOUNCEMENT_NAMES

_MAX_OPEN_GAMES = 2**17
# A view's past is a set of bits, with one bit for each action in each of these slots.
_SLOT_BITS = 64
_SKAT, _DECLARATION, _FIRST_PLAY = range(3)
_FIRST_CALL = _FIRST_PLAY + NUM_PLAYS


class GameIds:
    """A view does not say which table it is from, so it gets the id of the open game that it continues best.

    Games that a seat cannot tell apart still have an id each. Ids are random, so they give nothing away.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._starts: OrderedDict[str, Hashable] = OrderedDict()
        """By id, the longest unused first."""
        self._open: dict[Hashable, dict[str, tuple[int, int]]] = {}
        """By start and id: the past of the last view, and that past with the answer."""

    def of(self, view: SeatView) -> str:
        """No other view gets this id until the answer is noted."""
        past = _past(view)
        with self._lock:
            shared = {
                game: (answered & past).bit_count()
                for game, (seen, answered) in reversed(self._open.get(_start(view), {}).items())
                if seen != past and seen & past == seen
            }
            if not shared:
                return secrets.token_hex(8)
            self._forget(game := max(shared, key=shared.__getitem__))
            return game

    def note(self, game: str, view: SeatView, action: int) -> None:
        if len(view.hand) == 1:  # The seat's last turn.
            return
        slot = {"auction": _FIRST_CALL + len(_calls(view)), "play": _FIRST_PLAY + len(view.plays)}
        start, past = _start(view), _past(view)
        with self._lock:
            self._starts[game] = start
            answered = past | _bit(slot.get(view.phase, _DECLARATION), action)
            self._open.setdefault(start, {})[game] = past, answered
            if len(self._starts) > _MAX_OPEN_GAMES:  # Nobody says when a game ends early.
                self._forget(next(iter(self._starts)))

    def _forget(self, game: str) -> None:
        start = self._starts.pop(game)
        del self._open[start][game]
        if not self._open[start]:
            del self._open[start]

    def __reduce__(self) -> tuple[Any, ...]:
        return GameIds, ()


def _start(view: SeatView) -> Hashable:
    """What stays the same throughout the round."""
    own = view.struct[0]
    dealt = (own["hand"] | own["discards"] | own["public"]["played"][view.seat]) & ~own["skat"]
    return view.ruleset.name, view.seat, view.leader, view.round_index, view.scores_before, int(dealt)


def _past(view: SeatView) -> int:
    declaration = list(view.discards)
    if view.phase not in ("auction", "pickup"):
        declaration.append(HAND if view.is_hand else PICKUP)
    if view.contract is not None:
        declaration.append(FIRST_CONTRACT_ACTION + view.ruleset.parse_contract(view.contract))
    if view.announcement is not None:
        declaration.append(FIRST_ANNOUNCEMENT_ACTION + ANNOUNCEMENT_NAMES.index(view.announcement))
    steps = [
        *((_SKAT, card) for card in view.skat),
        *((_DECLARATION, action) for action in declaration),
        *enumerate(view.plays, _FIRST_PLAY),
        *enumerate(_calls(view), _FIRST_CALL),
    ]
    return sum(_bit(*step) for step in steps)


def _calls(view: SeatView) -> list[int]:
    return auction_actions(view.struct["public"][0]) if view.ruleset.has_auction else []


def _bit(slot: int, action: int) -> int:
    return 1 << (slot * _SLOT_BITS + action)
