"""Choosing the decisions that the actor learns from.

A decision's gradient is about as large as its advantage times the chance of acting otherwise. For most that
is nearly nothing, so drawing them by that size, and weighting them back, saves work and adds little noise.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skat_env.engine.many import Ints

_EVEN_PART = 0.3  # Of the average chance, every decision gets this much. It bounds the weights.
_BISECTIONS = 24


class Selection(NamedTuple):
    rows: Ints
    """In random order, and none twice."""
    weights: NDArray[np.float32]
    """With these, a mean over the rows is an unbiased estimate of the mean over all decisions."""


def select(sizes: NDArray[np.float32], count: int, generator: np.random.Generator) -> Selection:
    """Draw `count` decisions, with chances that rise with `sizes`."""
    order = generator.permutation(len(sizes))
    if count >= len(sizes):
        return Selection(order, np.ones(len(sizes), np.float32))
    chances = _chances(sizes[order].astype(np.float64), count)
    # Evenly spaced marks on the chances, laid end to end, hit exactly `count` of them.
    hits = np.searchsorted(chances.cumsum()[:-1], generator.random() + np.arange(count), side="right")
    return Selection(order[hits], (count / len(sizes) / chances[hits]).astype(np.float32))


def _chances(sizes: NDArray[np.float64], count: int) -> NDArray[np.float64]:
    """Chances of at most 1 that add up to `count`."""
    sizes = np.nan_to_num(sizes, posinf=0)  # Divergence is reported by the trainer.
    sizes = sizes + 1e-9 * (sizes.mean() or 1)
    floor = _EVEN_PART * count / len(sizes)
    low, high = np.log(0.1 * floor / sizes.mean()), -np.log(sizes.min())
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        chances = np.minimum(1, floor + np.exp(middle) * sizes)
        low, high = (middle, high) if chances.sum() < count else (low, middle)
    chances = np.minimum(1, floor + np.exp(high) * sizes)
    return np.asarray(chances * (count / chances.sum()))
