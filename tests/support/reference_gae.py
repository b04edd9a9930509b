"""Generalised advantage estimation with a value for each seat, in plain NumPy, to check the trainer's."""

import numpy as np
from numpy.typing import NDArray


def seat_advantages(
    is_choice: NDArray[np.bool_], rewards: NDArray[np.float32], values: NDArray[np.float32], gae_lambda: float
) -> NDArray[np.float32]:
    """Advantages [decisions, 3] from rewards [steps, tables, 3] and values [decisions, 3], undiscounted.

    Every seat's estimate runs through all decisions, whoever made them, so a reward reaches a seat even when
    another's card triggers it. Any other step only passes its reward back to the decision before it.
    """
    advantages = np.empty_like(values)
    end = len(values)
    future = np.zeros_like(rewards[0])  # The λ-return after the current step.
    for step in reversed(range(len(rewards))):
        future += rewards[step]
        rows = np.flatnonzero(is_choice[step])
        decisions = slice(end - len(rows), end)
        advantages[decisions] = future[rows] - values[decisions]
        future[rows] = values[decisions] + gae_lambda * advantages[decisions]
        end = decisions.start
    return advantages
