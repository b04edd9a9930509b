"""`FunctionBot`: any function of arrays as a player."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skat_env.bots.base import Bot, check_views
from skat_env.encoding.encodings import observe
from skat_env.engine.many import Ints
from skat_env.engine.types import Structs
from skat_env.errors import SkatError


class FunctionBot(Bot):
    """Plays the legal action that `function(observations, masks)` scores highest, in an array [N, actions].

    >>> from skat_env import Game
    >>> bot = FunctionBot(lambda observations, masks: -masks.cumsum(axis=1))
    >>> view = Game.deal(seed=7, declarer=0).view(0)
    >>> bot.act(view) == min(view.legal_actions())
    True
    """

    def __init__(self, function: Callable[[NDArray[np.float32], NDArray[np.int8]], ArrayLike]) -> None:
        if not callable(function):
            raise SkatError(f"a FunctionBot takes a function of observations and masks, not {function!r}")
        self.function = function

    def act_batch(self, views: Structs) -> Ints:
        observations, masks = observe(check_views(views))
        if not len(views):
            return np.empty(0, np.int64)
        is_legal = masks == 1  # Taken first, since the function may write to its arguments.
        scores = _as_scores(self.function(observations, masks), masks.shape)
        if np.isnan(scores[is_legal]).any():
            raise SkatError("the function gives a legal action the score NaN")
        # Even a legal action with a score of minus infinity must win over an illegal one.
        return np.asarray(np.where(is_legal, scores.clip(np.finfo(float).min), -np.inf).argmax(axis=1))


def _as_scores(returned: Any, shape: tuple[int, ...]) -> NDArray[np.float64]:
    try:
        scores = np.asarray(returned).astype(float)
    except (TypeError, ValueError, RuntimeError) as error:  # Ragged, on a GPU, or with gradients.
        raise SkatError(f"the function must return a NumPy array of scores: {error}") from None
    if scores.shape != shape:
        raise SkatError(f"the function returns shape {scores.shape}, not a score for each action: {shape}")
    return scores
