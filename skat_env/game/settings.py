"""Checked settings that games and environments share: the match's length and the reward scheme."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

from skat_env.engine.scoring import RewardWeights
from skat_env.engine.state import NO_TARGET, NUM_SEATS
from skat_env.errors import SkatError, one_of, whole_number

DEFAULT_TARGET = 301
DEFAULT_MAX_ROUNDS = 12
MAX_TARGET = 1_000_000_000
MAX_ROUNDS = 255

Reward: TypeAlias = str | Mapping[str, float]


class MatchLength(NamedTuple):
    target: int
    max_rounds: int


SINGLE_ROUND = MatchLength(NO_TARGET, 1)


def match_length(mode: str, target: int, max_rounds: int) -> MatchLength:
    """When an episode of this mode ends."""
    length = MatchLength(
        whole_number("target", target, 1, MAX_TARGET), whole_number("max_rounds", max_rounds, 1, MAX_ROUNDS)
    )
    return SINGLE_ROUND if one_of("mode", mode, ("round", "match")) == "round" else length


def reward_weights(reward: Reward) -> RewardWeights:
    """The weights for a scheme's name, or for a mix such as `{"win": 0.5, "points": 1}`."""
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
