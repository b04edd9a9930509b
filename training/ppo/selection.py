"""Choosing the decisions that the actor learns from.

For most decisions the gradient is nearly nothing. So drawing them by its size, and weighting them back, saves
work and adds little noise.
"""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from skat_env.engine.many import Ints
from skat_training.machine.device import CPU

_EVEN_PART = 0.3  # Of the average chance, every decision gets this much. It bounds the weights.
_BISECTIONS = 24


def draw(sizes: Tensor, count: int, generator: torch.Generator) -> tuple[Tensor, Tensor]:
    """`count` rows, with chances that rise with `sizes`, and their weights, as in a `Selection`."""
    order = torch.randperm(len(sizes), generator=generator, device=sizes.device)
    if count >= len(sizes):
        return order, torch.ones_like(sizes)
    chances = _chances(sizes[order].double(), count)
    # Evenly spaced marks on the chances, laid end to end, hit exactly `count` of them.
    first = torch.rand(1, generator=generator, dtype=chances.dtype, device=sizes.device)
    hits = torch.searchsorted(
        chances.cumsum(0)[:-1], first + torch.arange(count, device=sizes.device), right=True
    )
    return order[hits], (count / len(sizes) / chances[hits]).float()


def _chances(sizes: Tensor, count: int) -> Tensor:
    """Chances of at most 1 that add up to `count`."""
    sizes = sizes.nan_to_num(posinf=0)  # Divergence is reported by the trainer.
    sizes = sizes / sizes.mean().clamp(min=1e-300) + 1e-9
    floor = _EVEN_PART * count / len(sizes)
    low, high = (0.1 * floor / sizes.mean()).log(), -sizes.min().log()
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        is_short = (middle.exp() * sizes).add_(floor).clamp_(max=1).sum() < count
        low, high = torch.where(is_short, middle, low), torch.where(is_short, high, middle)
    chances = (high.exp() * sizes).add_(floor).clamp_(max=1)
    return chances * (count / chances.sum())


class Selection(NamedTuple):
    rows: Ints
    """In random order, and none twice."""
    weights: NDArray[np.float32]
    """With these, a mean over the rows is an unbiased estimate of the mean over all decisions."""


def select(sizes: NDArray[np.float32], count: int, generator: np.random.Generator) -> Selection:
    """`draw` for an array."""
    rows, weights = draw(torch.tensor(sizes, dtype=torch.float32), count, CPU.generator(generator))
    return Selection(rows.numpy(), weights.numpy())
