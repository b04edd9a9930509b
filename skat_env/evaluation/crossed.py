"""Intervals over both training seeds and deals, where every seed's run has played every deal.

An edge is the mean, plus its seed's effect, its deal's effect and a rest. The variance between the runs'
means holds the seeds' part and the rest's; the deals' part comes from a two-way analysis of variance. Each is
scaled by Student's t for its own degrees of freedom. That is Banerjee's interval, which holds its level with
few seeds, where Satterthwaite's falls short.
"""

import functools
import math

import numpy as np

from skat_env.evaluation.intervals import CONFIDENCE, SWING, Estimate, Floats, Z

_GRID = 20_000


def estimate_over_seeds(edges: Floats, bound: float, minus: Floats | None = None) -> Estimate:
    """The mean of `edges` [seed, deal], less that of other seeds on the same deals.

    One seed says nothing of the spread between seeds, so its interval is all from `-bound` to `bound`.
    """
    groups = [edges] if minus is None else [edges, -minus]
    by_deal = np.sum([group.mean(axis=0) for group in groups], axis=0)
    mean, deals = float(by_deal.mean()), len(by_deal)
    if any(len(group) == 1 for group in groups):
        return Estimate(mean, -bound, bound)
    of_seeds, of_deals = 0.0, by_deal.var(ddof=1) / deals
    for group in groups:
        seeds, by_seed = len(group), group.mean(axis=1)
        of_seeds += student_t(seeds - 1) ** 2 * by_seed.var(ddof=1) / seeds
        rest = group - by_seed[:, None] - group.mean(axis=0) + group.mean()
        of_deals -= (rest**2).sum() / ((seeds - 1) * (deals - 1)) / group.size
    reach = math.sqrt(of_seeds + student_t(deals - 1) ** 2 * max(0, of_deals))
    reach = max(reach, Z**2 * SWING / (deals + Z**2))  # The score interval's, where all samples agree.
    return Estimate(mean, max(-bound, mean - reach), min(bound, mean + reach))


@functools.cache
def student_t(freedom: int) -> float:
    """The two-sided quantile. With t = √ν tan θ, the angle's density is proportional to cos(θ)^(ν − 1)."""
    angles = np.linspace(0, math.pi / 2, _GRID + 1)
    below = np.append(0, np.cumsum(np.cos((angles[1:] + angles[:-1]) / 2) ** (freedom - 1)))
    return math.sqrt(freedom) * math.tan(np.interp(CONFIDENCE * below[-1], below, angles))
