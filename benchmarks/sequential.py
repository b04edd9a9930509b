"""Simulate the sequential test and the paired interval on real samples: python -m benchmarks.sequential"""

import math
from collections.abc import Iterator
from statistics import NormalDist

import numpy as np

from skat_env.evaluation import evaluate_deals
from skat_env.evaluation.statistics import CONFIDENCE, UNDECIDED, Floats, SequentialTest, estimate_points

DEALS, TRIALS = 10_000, 2_000
POLICIES = {"dealer-declares": "ppo-v2", "tournament": "ppo-tournament-v2"}


def tilted(samples: Floats, mean: float) -> tuple[Floats, Floats]:
    """The values, and their chances once exponential weights have moved the mean there."""
    values, counts = np.unique(samples, return_counts=True)
    low, high = -0.5, 0.5
    for _ in range(60):
        tilt = (low + high) / 2
        chances = counts * np.exp(tilt * values)
        chances /= chances.sum()
        low, high = (tilt, high) if chances @ values < mean else (low, tilt)
    return values, chances


def simulate(samples: Floats, low: float, high: float, trials: int) -> Iterator[tuple[float, float, float]]:
    """With the true edge at `low` and then at `high`: the error rate, the mean deals and the variance."""
    generator = np.random.default_rng(0)
    for edge, wrong in ((low, "high"), (high, "low")):
        values, chances = tilted(samples, edge)
        errors = deals = 0
        for _ in range(trials):
            test = SequentialTest(low, high)
            while test.verdict == UNDECIDED:
                deals += test.add(generator.choice(values, 1024, p=chances))
            errors += test.verdict == wrong
        yield errors / trials, deals / trials, float(chances @ (values - edge) ** 2)


def coverage(differences: Floats, deals: int, trials: int) -> float:
    drawn = np.random.default_rng(0).choice(differences, (trials, deals))
    return float(np.mean([low <= differences.mean() <= high for _, low, high in map(estimate_points, drawn)]))


def main() -> None:
    for ruleset, policy in POLICIES.items():
        samples = evaluate_deals(policy, "heuristic", DEALS).samples
        # Bots that seldom differ: nine deals in ten are level.
        for kind, pool in (("as played", samples), ("mostly level", np.append(samples, np.zeros(9 * DEALS)))):
            for low, high in ((0, 2), (0, 5), (-10, 10)):
                errors, deals, variances = zip(*simulate(pool, low, high, TRIALS), strict=True)
                fixed = (
                    NormalDist().inv_cdf(CONFIDENCE) * sum(map(math.sqrt, variances)) / (high - low)
                ) ** 2
                print(
                    f"{ruleset}, {kind}, {low},{high}: errors {errors[0]:.1%} and {errors[1]:.1%}, "
                    f"{np.mean(deals):,.0f} deals against {fixed:,.0f} for a fixed size"
                )
        ours, theirs = (
            evaluate_deals(bot, "random", DEALS, ruleset=ruleset) for bot in (policy, "heuristic")
        )
        for deals in (20, 200, 2000):
            covered = coverage(ours.samples - theirs.samples, deals, TRIALS)
            print(f"{ruleset}: the paired interval covers {covered:.1%} on {deals:,} deals")


if __name__ == "__main__":
    main()
