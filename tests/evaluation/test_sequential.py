"""The sequential test's errors, by simulation on the samples of real games."""

import functools
import sys
from pathlib import Path

import numpy as np
import pytest

sys.path.insert(0, str(Path(__file__).parents[2]))

from benchmarks.sequential import simulate
from skat_env import MixedBot
from skat_env.evaluation import evaluate_deals
from skat_env.evaluation.statistics import SequentialTest


@functools.cache
def played(ruleset):
    bots = MixedBot("heuristic", declarer="random"), MixedBot("heuristic", defender="random")
    return evaluate_deals(*bots, 3000, ruleset=ruleset).samples


@pytest.mark.parametrize("ruleset", ["dealer-declares", "tournament"])
@pytest.mark.parametrize(
    ("level_deals", "low", "high"), [(0, 0, 5), (0, -30, 30), (60_000, 0, 2), (60_000, -1, 0)]
)
def test_both_errors_are_at_most_about_5_in_100(ruleset, level_deals, low, high):
    for errors, deals, variance in simulate(
        np.append(played(ruleset), np.zeros(level_deals)), low, high, 600
    ):
        assert errors <= 0.07
        if (level_deals, low) == (0, 0):
            assert deals < 0.7 * (2 * 1.645 / (high - low)) ** 2 * variance, "a fixed size would do as well"


@pytest.mark.parametrize(("edges", "verdict"), [((0, 5), "low"), ((-5, 0), "high"), ((-5, 5), "undecided")])
def test_a_bot_against_itself_is_not_judged_on_a_few_level_deals(edges, verdict):
    result = evaluate_deals("heuristic", "heuristic", 300, sprt=edges)
    assert result.to_dict()["sprt"] == {"low": edges[0], "high": edges[1], "verdict": verdict}
    assert 60 < result.deals == len(result.samples)
    assert (result.deals == 300) == (verdict == "undecided")


def test_the_stop_does_not_depend_on_the_batches():
    samples = np.random.default_rng(0).normal(0, 50, 9000)
    at_once, singly = SequentialTest(0, 5), SequentialTest(0, 5)
    count = at_once.add(samples)
    for sample in samples[:count, None]:
        assert singly.verdict == "undecided"
        singly.add(sample)
    assert singly.verdict == at_once.verdict == "low"
