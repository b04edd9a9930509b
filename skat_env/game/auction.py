"""The auction as people hear it: a bid is a number, however many jumps it takes."""

from itertools import takewhile
from typing import Any, NamedTuple

from skat_env.engine.bits import members_of
from skat_env.engine.game_value import BIDS
from skat_env.engine.state import BID, BIDDING, HOLD, JUMP, NUM_SEATS, PASS, TOURNAMENT_RULES
from skat_env.errors import IllegalActionError, MalformedActionError
from skat_env.notation.calls import parse_call

BID_VALUES: tuple[int, ...] = tuple(BIDS[1:].tolist())
_ACTIONS = {"pass": PASS, "bid": BID, "hold": HOLD, "jump": JUMP}


class Call(NamedTuple):
    seat: int
    action: str
    """`bid`, `hold` or `pass`."""
    value: int
    """The highest bid once it is made, or 0."""

    def __str__(self) -> str:
        return {"hold": "y", "pass": "p"}.get(self.action, str(self.value))


def calls_of(public: Any) -> tuple[Call, ...]:
    """The calls so far, from the engine's public struct. Each bid that no pass met was held."""
    forehand, middlehand, rearhand = (
        (int(public["first_leader"]) + at) % NUM_SEATS for at in range(NUM_SEATS)
    )
    passed_at, levels = public["passed_at"].tolist(), public["levels"].tolist()
    named = members_of(int(public["bids"]) % 2**64)  # The top level is the sign bit.
    calls: list[Call] = []
    level, listener = 0, forehand

    def say(seat: int, action: str) -> None:
        calls.append(Call(seat, action, int(BIDS[level])))

    for speaker in (middlehand, rearhand):
        while passed_at[speaker] != level and named:
            level = named.pop(0)
            say(speaker, "bid")
            if levels[listener] < level:
                break
            say(listener, "hold")
        if level not in (passed_at[speaker], passed_at[listener]):
            return tuple(calls)
        say(speaker if passed_at[speaker] == level else listener, "pass")
        listener = listener if passed_at[speaker] == level else speaker
    if level == 0 and (named or passed_at[forehand] == 0):
        level = named[0] if named else 0
        say(forehand, "bid" if named else "pass")
    return tuple(calls)


def auction_actions(public: Any) -> list[int]:
    """The actions behind the calls, and any jumps that still wait for their bid."""
    actions, level = [], 0
    for call in calls_of(public):
        if call.action == "bid":
            before, level = level, BID_VALUES.index(call.value) + 1
            actions += [JUMP] * (level - before - 1)
        actions.append(_ACTIONS[call.action])
    return actions + [JUMP] * (int(public["next_level"]) - level - 1)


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
