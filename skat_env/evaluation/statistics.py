"""95% intervals over deals and over training seeds, a sequential test, and ratings of a round robin."""

import functools
import math
from collections.abc import Mapping
from statistics import NormalDist
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Pair: TypeAlias = tuple[int, int]
"""A bot and its opponent, as indices."""

CONFIDENCE = 0.95
Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
ELO_PER_LOG_ODDS = 400 / math.log(10)
_HALVINGS, _NEWTON_STEPS, _GRID = 40, 50, 20_000
_FEW = 3
_SWING = 100
"""About what winning a game instead of losing it adds to a deal's edge, in either unit."""
UNDECIDED = "undecided"
_WALD_BOUND = math.log(CONFIDENCE / (1 - CONFIDENCE))
_IMAGINARY_SWINGS = 4


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def interval(self, decimals: int) -> str:
        return f"{self.low:+.{decimals}f} to {self.high:+.{decimals}f}"

    def fields(self, name: str) -> dict[str, float]:
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}


def estimate_mean(samples: ArrayLike, lowest: float = 0, highest: float = 1) -> Estimate:
    """The mean of independent samples that must lie from `lowest` to `highest`, with its score interval.

    The interval holds each mean that a score test would not reject, using the variance of the likeliest
    distribution with that mean. For wins and losses this is Wilson's interval, and for paired differences
    Tango's. Where nearly all samples lie on a bound, a binomial test must reject the mean too.
    """
    values, counts = np.unique(np.asarray(samples), return_counts=True)
    tally = list(zip(values.tolist(), counts.tolist(), strict=True))
    mean = float(np.average(values.astype(float), weights=counts))
    return Estimate(mean, _limit(tally, mean, lowest), _limit(tally, mean, highest))


def estimate_percentage(samples: Floats) -> Estimate:
    """The mean of independent differences between two win rates, in percentage points."""
    return Estimate(*(100 * figure for figure in estimate_mean(samples / 100, -1, 1)))


def estimate_points(samples: Floats, deals_each: int = 1) -> Estimate:
    """The mean of independent samples in tournament points a deal, or of differences between two edges.

    The rules' bounds are far beyond real play, and would inflate the interval. The lowest and the highest
    sample replace them, but at least one game's swing from the mean: a few deals may have shown none.
    """
    mean, reach = samples.mean(), _SWING / math.sqrt(deals_each)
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


class SequentialTest:
    """Wald's test of an edge of `low` against one of `high`, with each error at 5%. It looks at every deal.

    The log-likelihood ratio is that of a normal mean. Its variance is the samples', plus a few imaginary
    swings of a game, because early deals may all be level although the bots differ.
    """

    def __init__(self, low: float, high: float) -> None:
        self.low, self.high, self.verdict = low, high, UNDECIDED
        self._sums = np.zeros(3)  # Of the deals, their samples and the samples' squares.

    def add(self, samples: Floats) -> int:
        """Take samples until there is a verdict, and return how many that was."""
        excess = samples - (self.low + self.high) / 2
        sums = np.vstack([self._sums, excess[:, None] ** np.arange(3)]).cumsum(axis=0)[1:]
        deals, total, squares = sums.T
        variance = (squares - total**2 / deals + _IMAGINARY_SWINGS * _SWING**2) / deals
        is_clear = (self.high - self.low) * np.abs(total) >= _WALD_BOUND * variance
        last = int(is_clear.argmax()) if is_clear.any() else len(samples) - 1
        self._sums = sums[last]
        if is_clear[last]:
            self.verdict = "high" if total[last] > 0 else "low"
        return last + 1


def estimate_over_seeds(edges: Floats, bound: float, minus: Floats | None = None) -> Estimate:
    """The mean of `edges` [seed, deal], less that of other seeds on the same deals.

    An edge is the mean, plus its seed's effect, its deal's effect and a residual. The variance between the
    runs' means covers the seeds and the residual, and a two-way analysis of variance gives the deals' part.
    Each is scaled by Student's t for its own degrees of freedom. This is Banerjee's interval, which unlike
    Satterthwaite's keeps its coverage with few seeds.

    One seed says nothing of the spread between seeds, so its interval is `-bound` to `bound`.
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
        residuals = group - by_seed[:, None] - group.mean(axis=0) + group.mean()
        of_deals -= (residuals**2).sum() / ((seeds - 1) * (deals - 1)) / group.size
    reach = math.sqrt(of_seeds + student_t(deals - 1) ** 2 * max(0, of_deals))
    reach = max(reach, Z**2 * _SWING / (deals + Z**2))  # The score interval's, where all samples agree.
    return Estimate(mean, max(-bound, mean - reach), min(bound, mean + reach))


@functools.cache
def student_t(freedom: int) -> float:
    """The two-sided quantile. With t = √ν tan θ, the angle's density is proportional to cos(θ)^(ν − 1)."""
    angles = np.linspace(0, math.pi / 2, _GRID + 1)
    below = np.append(0, np.cumsum(np.cos((angles[1:] + angles[:-1]) / 2) ** (freedom - 1)))
    return math.sqrt(freedom) * math.tan(np.interp(CONFIDENCE * below[-1], below, angles))


def fit_elo_ratings(pairings: Mapping[Pair, NDArray[np.bool_]], count: int, anchor: int) -> list[Estimate]:
    """Each bot's rating above the anchor's, on the Elo scale, with an interval over the deals.

    A pairing is [deal, 2]: whether its first bot won as the declarer, and whether its second did.
    The model is Bradley and Terry's, with a term for the declarer's advantage: the log odds that `i` wins as
    the declarer against two of `j` are `advantage + rating[i] - rating[j]`.
    """
    # The anchor's rating is zero, so its column holds the declarer's advantage.
    design = np.zeros((len(pairings), 2, count))
    for rows, (first, second) in zip(design, pairings, strict=True):
        rows[:, first], rows[:, second] = (1, -1), (-1, 1)
    design[:, :, anchor] = 1
    deals = len(next(iter(pairings.values())))

    # Each bot gets two imaginary deals, one won in both roles and one lost in both, spread over its pairings.
    # They keep a perfect score's rating finite, and every interval wider than zero.
    imaginary = 1 / (count - 1)
    won = np.array([wins.sum(axis=0) for wins in pairings.values()]) + imaginary
    fitted, chances, information = _logistic_fit(
        design.reshape(-1, count), won.ravel(), deals + 2 * imaginary
    )

    # The sandwich estimate: a deal is one sample, with all its games in all pairings.
    gradients, spread = np.zeros((deals, count)), np.zeros((count, count))
    for rows, expected, wins in zip(design, chances.reshape(-1, 2), pairings.values(), strict=True):
        gradients += (wins - expected) @ rows
        imagined = (np.eye(2) - expected) @ rows
        spread += imaginary * imagined.T @ imagined
    inverse = np.linalg.inv(information)
    errors = np.sqrt(np.diag(inverse @ (spread + gradients.T @ gradients) @ inverse).clip(0))
    fitted[anchor] = errors[anchor] = 0
    reach = errors * Z * (1 + (Z**2 + 1) / (4 * deals))  # Student's t to first order, for few deals.
    table = ELO_PER_LOG_ODDS * np.stack([fitted, fitted - reach, fitted + reach], axis=1)
    return [Estimate(*row) for row in table.tolist()]


def fit_point_ratings(pairings: Mapping[Pair, Floats], count: int, anchor: int) -> list[Estimate]:
    """The least-squares fit of `rating[i] - rating[j]` to the edge of each `i` over two of each `j`.

    The fit is linear, so each deal gives one sample of each rating.
    """
    by_deal = np.zeros((count, len(next(iter(pairings.values())))))
    for (bot, opponent), samples in pairings.items():
        by_deal[bot] += samples
        by_deal[opponent] -= samples
    ratings = (by_deal - by_deal[anchor]) / (2 * count)
    return [
        Estimate(0.0, 0.0, 0.0) if bot == anchor else estimate_points(ratings[bot]) for bot in range(count)
    ]


def _logistic_fit(design: Floats, won: Floats, played: float) -> tuple[Floats, Floats, Floats]:
    """Newton's method. Return the weights, each row's chance to win, and the Fisher information."""
    weights = np.zeros(design.shape[1])
    for _ in range(_NEWTON_STEPS):
        chances = 1 / (1 + np.exp(-design @ weights))
        information = design.T * (played * chances * (1 - chances)) @ design
        step = np.linalg.solve(information, design.T @ (won - played * chances))
        weights += step / max(1, np.abs(step).max())  # A full step could overshoot.
    return weights, chances, information
