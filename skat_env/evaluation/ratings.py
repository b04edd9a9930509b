"""Ratings from a round robin in which every pairing played the same deals."""

import math
from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from skat_env.evaluation.intervals import Estimate, Floats, Z, estimate_points

Wins: TypeAlias = NDArray[np.bool_]
"""[2, deal]: whether the declarer won; in the first row the pairing's first bot declares."""

ELO_PER_LOG_ODDS = 400 / math.log(10)
_NEWTON_STEPS = 50


def fit_ratings(pairings: Mapping[tuple[int, int], Wins], count: int, anchor: int) -> list[Estimate]:
    """Each bot's rating above the anchor's, on the Elo scale, with an interval over the deals.

    The model is Bradley and Terry's, with a term for the declarer's advantage: the log odds that `i` wins as
    the declarer against two of `j` are `advantage + rating[i] - rating[j]`.
    """
    # The anchor's rating is zero, so its column holds the declarer's advantage.
    design = np.zeros((len(pairings), 2, count))
    for rows, (first, second) in zip(design, pairings, strict=True):
        rows[:, first], rows[:, second] = (1, -1), (-1, 1)
    design[:, :, anchor] = 1
    deals = next(iter(pairings.values())).shape[1]

    # Each bot gets two imaginary deals, one won in both roles and one lost in both, spread over its pairings.
    # They keep a perfect score's rating finite, and every interval wider than zero.
    imaginary = 1 / (count - 1)
    won = np.array([wins.sum(axis=1) for wins in pairings.values()]) + imaginary
    fitted, chances, information = _logistic_fit(
        design.reshape(-1, count), won.ravel(), deals + 2 * imaginary
    )

    # The sandwich estimate: a deal is one sample, with all its games in all pairings.
    pulls, spread = np.zeros((deals, count)), np.zeros((count, count))
    for rows, expected, wins in zip(design, chances.reshape(-1, 2), pairings.values(), strict=True):
        pulls += (wins.T - expected) @ rows
        imaginary_pulls = (np.eye(2) - expected) @ rows
        spread += imaginary * imaginary_pulls.T @ imaginary_pulls
    inverse = np.linalg.inv(information)
    errors = np.sqrt(np.diag(inverse @ (spread + pulls.T @ pulls) @ inverse).clip(0))
    fitted[anchor] = errors[anchor] = 0
    reach = errors * Z * (1 + (Z**2 + 1) / (4 * deals))  # Student's t to first order, for few deals.
    table = ELO_PER_LOG_ODDS * np.stack([fitted, fitted - reach, fitted + reach], axis=1)
    return [Estimate(*row) for row in table.tolist()]


def fit_point_ratings(edges: Mapping[tuple[int, int], Floats], count: int, anchor: int) -> list[Estimate]:
    """The least-squares fit of `rating[i] - rating[j]` to the edge of each `i` over two of each `j`.

    The fit is linear, so each deal gives one sample of each rating.
    """
    by_deal = np.zeros((count, len(next(iter(edges.values())))))
    for (bot, opponent), samples in edges.items():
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
