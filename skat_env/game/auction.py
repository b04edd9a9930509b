"""The auction as people hear it: a bid is a number, however many jumps it takes."""

from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from skat_env.engine.calls import list_auction
from skat_env.engine.game_value import BIDS
from skat_env.engine.state import BID, BIDDING, HOLD, JUMP, PASS, TOURNAMENT_RULES
from skat_env.errors import IllegalActionError, MalformedActionError
from skat_env.game.rulesets import TOURNAMENT
from skat_env.notation.calls import parse_call

BID_VALUES: tuple[int, ...] = tuple(BIDS[1:].tolist())
_ACTIONS = {"pass": PASS, "bid": BID, "hold": HOLD, "jump": JUMP}
_WORDS = {action: word for word, action in _ACTIONS.items()}


class Call(NamedTuple):
    seat: int
    action: str
    """`bid`, `hold` or `pass`."""
    value: int
    """The highest bid once it is made, or 0."""

    def __str__(self) -> str:
        return {"hold": "y", "pass": "p"}.get(self.action, str(self.value))


def calls_of(public: Any) -> tuple[Call, ...]:
    """The calls so far, from the engine's public struct."""
    calls, level = [], 0
    for seat, action in _moves(public):
        level += action in (JUMP, BID)
        if action != JUMP:
            calls.append(Call(seat, _WORDS[action], int(BIDS[level])))
    return tuple(calls)


def auction_actions(public: Any) -> list[int]:
    """The actions behind the calls, and any jumps that still wait for their bid."""
    return [action for _, action in _moves(public)]


def _moves(public: Any) -> list[list[int]]:
    """The seat and the action of each move of the auction."""
    moves = np.empty((TOURNAMENT.max_actions, 2), np.int64)
    listed: list[list[int]] = moves[: list_auction(public, moves)].tolist()
    return listed


def spoken_calls(public: Any) -> list[str]:
    """The auction as words that `actions_for_call` reads."""
    open_jumps = takewhile(JUMP.__eq__, reversed(auction_actions(public)))
    return [*map(str, calls_of(public)), *("jump" for _ in open_jumps)]


def actions_for_call(public: Any, call: int | str) -> list[int]:
    """The actions for a call as people say it: a number, or a word such as `y`, `p`, `hab ich` or `weg`."""
    if public["ruleset"] != TOURNAMENT_RULES:
        raise MalformedActionError(
            f"the call {call!r} belongs to the ruleset tournament; this one has no auction"
        )
    is_listening = public["phase"] == BIDDING and public["to_move"] != public["speaker"]
    bid = int(BIDS[public["levels"].max()]) if is_listening else 0
    word = parse_call(call, bid)
    if word in _ACTIONS:
        return [_ACTIONS[word]]
    if is_listening and word == str(bid):  # A listener may hold by saying the number again.
        return [HOLD]
    if word not in (spelled := [str(value) for value in BID_VALUES]):
        raise MalformedActionError(
            f"no game is worth {word[:20]}; the bids are {' '.join(spelled[:12])} and so on"
        )
    jumps = spelled.index(word) + 1 - int(public["next_level"])
    if jumps < 0 and public["phase"] == BIDDING and public["to_move"] == public["speaker"]:
        raise IllegalActionError(
            f"a bid of {word} is too low: it must be above {BIDS[public['next_level'] - 1]}"
        )
    return [*[JUMP] * jumps, BID]
