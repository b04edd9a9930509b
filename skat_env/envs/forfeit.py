"""What an illegal action does to an episode, and what it costs."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skat_env.engine.scoring import RewardWeights
from skat_env.errors import IllegalActionError, one_of
from skat_env.game.rulesets import Ruleset
from skat_env.game.settings import MatchLength

_WIN_RANGE = (-1.0, 1.0)
_HIGHEST_REWARD = -1.0
"""A forfeit costs something even where legal play can only gain."""


class ForfeitRule:
    """A forfeit pays no more than any legal play could from there on, however that is discounted."""

    def __init__(
        self, illegal_action: str, weights: RewardWeights, length: MatchLength, ruleset: Ruleset
    ) -> None:
        self._raises = one_of("illegal_action", illegal_action, ("forfeit", "raise")) == "raise"
        self._has_warned = False
        self._most_rounds = length.most_rounds
        self._worst_end = _worst(weights.win, _WIN_RANGE)
        self._worst_round = _worst(weights.points, ruleset.points_range) + _worst(
            weights.score, ruleset.score_range
        )

    def announce(self, error: IllegalActionError, warning: str) -> None:
        """Raise the error if that is the setting. Else warn, the first time."""
        if self._raises:
            raise error
        if not self._has_warned:
            warnings.warn(f"{warning}. Use the action mask.", stacklevel=4)
            self._has_warned = True

    def reward(self, round_index: ArrayLike) -> NDArray[Any]:
        """The offender's reward: a whole number, so that float32 holds it exactly."""
        rounds_left = self._most_rounds - np.asarray(round_index, np.float64)
        return np.asarray(
            np.minimum(np.floor(self._worst_end + rounds_left * self._worst_round), _HIGHEST_REWARD)
        )


def _worst(weight: float, limits: tuple[float, float]) -> float:
    """A negative weight makes the best result the worst."""
    return min(weight * limit for limit in limits)
