"""From an observation back to the view that it encodes."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skat_env.encoding.encodings import encode_observations, observation_layout
from skat_env.encoding.observation import OBSERVATION
from skat_env.encoding.tournament.observation import SCORE_BYTES, SCORE_OFFSET
from skat_env.engine.cards import NUM_CARDS
from skat_env.engine.game_value import TOP_LEVEL
from skat_env.engine.state import NUM_PLAYS, NUM_SEATS, VIEW
from skat_env.errors import SkatError
from skat_env.game.auction import spoken_calls
from skat_env.game.rulesets import RULESETS, Ruleset
from skat_env.game.settings import check_seat
from skat_env.game.view import SeatView
from skat_env.history import TrickFollower, view_from_history
from skat_env.notation import ANNOUNCEMENT_NAMES


def decode_observation(observation: ArrayLike, seat: int) -> SeatView:
    """The view behind one float32 or uint8 observation. Seats in it are relative, so name the observer's.

    >>> from skat_env import Game
    >>> view = Game.deal(seed=7).view(2)
    >>> decode_observation(encode_observations(view.struct)[0], seat=2) == view
    True
    """
    ruleset, compact = _compact_form(observation)
    try:
        view = view_from_history(**_Reader(ruleset, compact, check_seat("seat", seat)).history())
        differs = encode_observations(view.struct, np.uint8)[0] != compact
        if fields := [
            name for name, entries in observation_layout(ruleset).items() if differs[entries].any()
        ]:
            raise SkatError(f"its other fields contradict {', '.join(fields)}")
    except SkatError as error:
        raise SkatError(f"cannot decode the observation: {error}") from None
    return view


def _compact_form(observation: ArrayLike) -> tuple[Ruleset, NDArray[np.uint8]]:
    """An observation's size tells its ruleset."""
    array, by_shape = np.asarray(observation), {(observation_layout(each).size,): each for each in RULESETS}
    if array.shape not in by_shape or not (array.dtype == np.uint8 or array.dtype.kind == "f"):
        raise SkatError(
            f"an observation is {OBSERVATION.size} float32 or uint8 numbers, or {max(by_shape)[0]} in "
            f"tournament Skat, not {array.dtype} of shape {array.shape}"
        )
    if array.dtype.kind == "f" and not ((array >= 0) & (array <= 1)).all():
        raise SkatError("the entries of a float observation lie between 0 and 1")
    ruleset = by_shape[array.shape]
    return ruleset, observation_layout(ruleset).to_compact(array)


class _Reader:
    """Reads the fields from which all others follow, and turns relative seats into absolute ones."""

    def __init__(self, ruleset: Ruleset, compact: NDArray[np.uint8], seat: int) -> None:
        self._ruleset, layout = ruleset, observation_layout(ruleset)
        self._fields = {name: compact[entries].astype(np.int64) for name, entries in layout.items()}
        self._seat = seat

    def history(self) -> dict[str, Any]:
        leader = self._seat_in("first_leader")
        contract = self._choice("contract") if self._fields["contract"].any() else None
        history: dict[str, Any] = {
            "seat": self._seat,
            "declarer": self._seat_in("declarer") if self._fields["declarer"].any() else None,
            "leader": leader,
            "phase": self._ruleset.phase_names[self._choice("phase")],
            **{name: np.flatnonzero(self._fields[name]) for name in ("hand", "skat", "discards")},
        }
        if contract is not None:
            history |= {
                "contract": self._ruleset.contract_names[contract],
                "plays": self._plays(leader, contract),
            }
        if self._ruleset.has_auction:
            return history | self._tournament_history(history)
        if self._fields["in_match"].any():
            history |= {
                "scores": np.roll(self._two_byte_numbers("scores"), self._seat),
                "target": self._two_byte_numbers("target").item(),
                "max_rounds": self._fields["max_rounds"].item(),
            }
        return history

    def _tournament_history(self, basics: dict[str, Any]) -> dict[str, Any]:
        fields, public = self._fields, np.zeros(1, VIEW)["public"][0]
        next_level = fields["next_level"].item()
        if max(*fields["levels"], *fields["passed_at"] - 1, next_level - 1) > TOP_LEVEL:
            raise SkatError("a level of its auction is above the highest bid")
        public["first_leader"], public["next_level"] = basics["leader"], next_level
        public["levels"] = np.roll(fields["levels"], self._seat)
        public["passed_at"] = np.roll(fields["passed_at"] - 1, self._seat)
        public["bids"] = np.bitwise_or.reduce(2 << np.flatnonzero(fields["bids"]))
        has_chosen = basics["declarer"] is not None and basics["phase"] != "pickup"
        history = {
            "ruleset": self._ruleset,
            "auction": spoken_calls(public),
            "is_hand": bool(fields["is_hand"].any()) if has_chosen else None,
            "open_hand": np.flatnonzero(fields["open_hand"]).tolist(),
        }
        if fields["announcement"].any():
            history["announcement"] = ANNOUNCEMENT_NAMES[self._choice("announcement")]
        if fields["in_match"].any():
            scores = fields["scores"].reshape(NUM_SEATS, SCORE_BYTES) @ 256 ** np.arange(SCORE_BYTES)
            history["scores"] = np.roll(scores - SCORE_OFFSET, self._seat)
            history |= {name: fields[name].item() for name in ("max_rounds", "round_index")}
        return history

    def _plays(self, leader: int, contract: int) -> list[int]:
        played = np.roll(self._fields["played"].reshape(NUM_SEATS, NUM_CARDS), self._seat, axis=0)
        trick_numbers = played * self._fields["trick_number"]
        follower, plays = TrickFollower(leader, contract), []
        for index in range(min(self._fields["num_plays"].item(), NUM_PLAYS)):
            trick = index // NUM_SEATS + 1
            cards = np.flatnonzero(trick_numbers[follower.to_move] == trick)
            if len(cards) != 1:
                raise SkatError(f"seat {follower.to_move} has {len(cards)} cards in trick {trick}")
            plays.append(int(cards[0]))
            follower.play(plays[-1])
        return plays

    def _choice(self, name: str) -> int:
        return int(self._fields[name].argmax())

    def _seat_in(self, name: str) -> int:
        return (self._seat + self._choice(name)) % NUM_SEATS

    def _two_byte_numbers(self, name: str) -> NDArray[np.int64]:
        low, high = self._fields[name].reshape(-1, 2).T
        return np.asarray(low + (high << 8))
