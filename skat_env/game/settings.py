"""Checked settings that games and environments share: the match's length and the reward scheme."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

from skat_env.engine.cards import TOTAL_POINTS
from skat_env.engine.scoring import RewardWeights
from skat_env.engine.state import LIST_TARGET, NO_TARGET, NUM_SEATS
from skat_env.errors import SkatError, one_of, whole_number
from skat_env.game.rulesets import DEFAULT_RULESET, Ruleset

DEFAULT_TARGET = 301
MAX_TARGET = 1_000_000_000
MAX_ROUNDS = 255
_LIST_HAS_NO_TARGET = "a tournament list has no target; set its length with max_rounds"

Reward: TypeAlias = str | Mapping[str, float]


class MatchLength(NamedTuple):
    target: int
    max_rounds: int

    @property
    def most_rounds(self) -> int:
        """No match is longer, since each round hands out all card points."""
        return min(self.max_rounds, 1 + NUM_SEATS * self.target // TOTAL_POINTS)


SINGLE_ROUND = MatchLength(NO_TARGET, 1)


def match_length(
    mode: str, target: int | None, max_rounds: int | None, ruleset: Ruleset = DEFAULT_RULESET
) -> MatchLength:
    """When an episode of this mode ends. In tournament Skat a match is a list, which has no target."""
    target = DEFAULT_TARGET if target is None else target
    max_rounds = ruleset.default_max_rounds if max_rounds is None else max_rounds
    if ruleset.plays_lists and target not in (DEFAULT_TARGET, LIST_TARGET):
        raise SkatError(_LIST_HAS_NO_TARGET)
    length = MatchLength(
        LIST_TARGET if ruleset.plays_lists else whole_number("target", target, 1, MAX_TARGET),
        whole_number("max_rounds", max_rounds, 1, MAX_ROUNDS),
    )
    return SINGLE_ROUND if one_of("mode", mode, ("round", "match")) == "round" else length


def episode_length(mode: str, target: int | None, max_rounds: int | None, ruleset: Ruleset) -> MatchLength:
    """Like `match_length`, but it refuses a `target` or `max_rounds` that would have no effect."""
    length = match_length(mode, target, max_rounds, ruleset)
    if ruleset.plays_lists and target is not None:
        raise SkatError(_LIST_HAS_NO_TARGET)
    for name, value in (("target", target), ("max_rounds", max_rounds)):
        if mode == "round" and value is not None:
            raise SkatError(f"{name} has no effect on a single round; add mode='match', or leave it out")
    return length


def reward_weights(
    reward: Reward | RewardWeights | None, ruleset: Ruleset = DEFAULT_RULESET
) -> RewardWeights:
    """The weights for a scheme's name, a mix such as `{"win": 0.5, "points": 1}`, or the ruleset's own."""
    if isinstance(reward, RewardWeights):
        return reward
    reward = ruleset.default_reward if reward is None else reward
    mix = reward if isinstance(reward, Mapping) else {one_of("reward", reward, RewardWeights._fields): 1.0}
    if not mix:
        raise SkatError(f"the reward names no scheme; use {', '.join(RewardWeights._fields)}")
    for scheme, weight in mix.items():
        one_of("reward", scheme, RewardWeights._fields)
        if not isinstance(weight, Real) or not math.isfinite(weight):
            raise SkatError(f"the weight of reward {scheme!r} must be a finite number, not {weight!r}")
    return RewardWeights(**{scheme: float(weight) for scheme, weight in mix.items()})


def check_seat(name: str, seat: Any) -> int:
    return whole_number(name, seat, 0, NUM_SEATS - 1)


def first_seat(ruleset: Ruleset, declarer: Any, leader: Any) -> int | None:
    """The seat that a deal starts from, if one is named: its declarer or, with an auction, forehand."""
    if ruleset.has_auction and declarer is not None:
        raise SkatError("in tournament Skat the auction finds the declarer; name forehand with leader")
    name, seat = ("leader", leader) if ruleset.has_auction else ("declarer", declarer)
    return None if seat is None else check_seat(name, seat)
