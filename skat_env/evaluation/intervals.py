"""One 95% interval for every mean of bounded values: the score interval.

It holds each mean that a score test would not reject, the variance being that of the likeliest distribution
with that mean. For wins and losses this is Wilson's interval, and for paired differences it is Tango's.
Where nearly all samples lie on a bound, the normal approximation fails, and a binomial test must agree.
"""

import math
from statistics import NormalDist
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]

CONFIDENCE = 0.95
Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
_HALVINGS = 40
_FEW = 3
SWING = 100
"""About what one game, won and not lost, adds to a deal's edge, in percentage or tournament points."""


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def interval(self, decimals: int) -> str:
        return f"{self.low:+.{decimals}f} to {self.high:+.{decimals}f}"

    def fields(self, name: str) -> dict[str, float]:
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}


def estimate_mean(samples: ArrayLike, lowest: float = 0, highest: float = 1) -> Estimate:
    """The mean of independent samples that must lie from `lowest` to `highest`, with its interval."""
    values, counts = np.unique(np.asarray(samples), return_counts=True)
    tally = list(zip(values.tolist(), counts.tolist(), strict=True))
    mean = float(np.average(values.astype(float), weights=counts))
    return Estimate(mean, _limit(tally, mean, lowest), _limit(tally, mean, highest))


def estimate_difference(first: ArrayLike, second: ArrayLike) -> Estimate:
    """The difference between two win rates on the same deals, in percentage points."""
    differences = np.subtract(first, second, dtype=np.float32)
    return Estimate(*(100 * figure for figure in estimate_mean(differences, -1, 1)))


def estimate_points(samples: Floats, deals_each: int = 1) -> Estimate:
    """The mean of independent samples in tournament points a deal.

    The rules' bounds are far beyond real play, and would inflate the interval. Those of the samples stand in
    for them, but no nearer than one game's swing, which a few samples or two like bots may not have shown.
    """
    mean, reach = samples.mean(), SWING / math.sqrt(deals_each)
    return estimate_mean(
        samples, float(min(samples.min(), mean - reach)), float(max(samples.max(), mean + reach))
    )


def _limit(tally: list[tuple[float, int]], mean: float, bound: float) -> float:
    """The end of the interval that lies between the mean and this bound."""
    total = sum(count for _, count in tally)
    off_bound = sum(count for value, count in tally if value != bound)

    def is_rejected(guess: float) -> bool:
        if off_bound <= _FEW:
            chance = off_bound / total * (guess - bound) / (mean - bound)
            if _chance_of_fewer(off_bound, total, chance) < CONFIDENCE:
                return False
        # The likeliest distribution with this mean weighs a value by 1 / (1 + t * (value - guess)), for the t
        # that balances it or, if that comes first, the t at which the bound takes the remaining weight. The
        # test's statistic is total * t * (mean - guess), so it rejects when t lies beyond this one.
        tilt = Z**2 / (total * (mean - guess))
        if 1 + tilt * (bound - guess) <= 0:
            return False
        return (
            tilt * sum(count * (value - guess) / (1 + tilt * (value - guess)) for value, count in tally) > 0
        )

    inside, outside = mean, float(bound)
    for _ in range(_HALVINGS):
        if (guess := (inside + outside) / 2) == mean:
            break
        inside, outside = (inside, guess) if is_rejected(guess) else (guess, outside)
    return outside


def _chance_of_fewer(successes: int, trials: int, chance: float) -> float:
    return sum(math.comb(trials, k) * chance**k * (1 - chance) ** (trials - k) for k in range(successes))
