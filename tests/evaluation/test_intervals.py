"""The 95% intervals cover the truth about 95% of the time."""

import functools
import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skat_env.evaluation import evaluate_deals, evaluate_matches
from skat_env.evaluation.statistics import (
    ELO_PER_LOG_ODDS,
    Z,
    estimate_mean,
    estimate_percentage,
    fit_elo_ratings,
)


@pytest.mark.parametrize(
    ("wins", "games"), [(5, 10), (4, 100), (81, 263), (0, 20), (20, 20), (9_990, 10_000)]
)
def test_a_win_rate_gets_wilsons_interval(wins, games):
    centre = (wins + Z**2 / 2) / (games + Z**2)
    reach = Z * math.sqrt(wins * (games - wins) / games + Z**2 / 4) / (games + Z**2)
    found = estimate_mean(np.arange(games) < wins)
    assert found == pytest.approx((wins / games, centre - reach, centre + reach), abs=1e-9)


@pytest.mark.parametrize(
    ("better", "worse", "deals"), [(30, 12, 100), (8, 0, 20), (0, 0, 50), (790, 2, 1000)]
)
def test_at_each_end_of_an_edges_interval_tangos_statistic_is_critical(better, worse, deals):
    deal = np.arange(deals)
    _, low, high = estimate_percentage(100.0 * (deal < better) - 100.0 * (deal >= deals - worse))
    for edge, critical in ((low / 100, Z), (high / 100, -Z)):
        b = -better - worse + (2 * deals - better + worse) * edge
        likeliest_worse = (math.sqrt(b**2 + 8 * deals * worse * edge * (1 - edge)) - b) / (4 * deals)
        variance = deals * (2 * likeliest_worse + edge * (1 - edge))
        assert (better - worse - deals * edge) / math.sqrt(variance) == pytest.approx(critical, abs=1e-6)


@given(st.lists(st.integers(-120, 120), min_size=1, max_size=30), st.integers(1, 1000))
def test_an_interval_has_width_holds_its_estimate_and_mirrors(values, times):
    samples = np.repeat(values, times)
    value, low, high = estimate_mean(samples, -120, 120)
    assert -120 <= low <= value <= high <= 120
    assert high - low > 100 / len(samples)
    assert estimate_mean(-samples, -120, 120) == pytest.approx((-value, -high, -low), abs=1e-6)


@pytest.mark.parametrize("games", [1, 5, 20, 100])
def test_exact_coverage_of_win_rates_from_near_0_to_near_1(games):
    _, low, high = np.array([estimate_mean(np.arange(games) < wins) for wins in range(games + 1)]).T
    rates, wins = np.linspace(0.0005, 0.9995, 1000)[:, None], np.arange(games + 1)
    ways = np.array([math.comb(games, count) for count in wins], float)
    coverage = (ways * rates**wins * (1 - rates) ** (games - wins) * ((low <= rates) & (rates <= high))).sum(
        1
    )
    assert coverage.min() > 0.91
    assert 0.945 < coverage.mean() < (0.97 if games >= 20 else 1)


@pytest.mark.parametrize("deals", [5, 30, 200])
@pytest.mark.parametrize(
    "chances",
    [(0.1, 0.8, 0.1), (0.05, 0.75, 0.2), (0.001, 0.2, 0.799), (0, 0.99, 0.01), (0.005, 0.015, 0.98)],
)
def test_coverage_of_edges(deals, chances):
    estimate = functools.cache(lambda counts: estimate_mean(np.repeat([-1, 0, 1], counts), -1, 1))
    found = [estimate(tuple(counts)) for counts in np.random.default_rng(0).multinomial(deals, chances, 2000)]
    coverage = np.mean([low <= chances[2] - chances[0] <= high for _, low, high in found])
    assert coverage > 0.92
    if deals * min(chances[1], 1 - chances[1]) > 10:
        assert coverage < 0.97


def test_coverage_of_real_edges():
    truth = evaluate_deals("heuristic", "random", 50_000, seed=1_000).edge
    results = [evaluate_deals("heuristic", "random", 100, seed) for seed in range(200)]
    assert 0.92 <= np.mean([result.edge_low <= truth <= result.edge_high for result in results]) <= 0.985


def test_coverage_of_real_matches_between_equals():
    results = [evaluate_matches("random", "random", 40, seed, max_rounds=2) for seed in range(200)]
    coverage = np.mean([result.match_win_low <= 1 / 3 <= result.match_win_high for result in results])
    assert 0.92 <= coverage <= 0.985


def round_robin(strengths, deals, generator):
    """Most games are decided by their deal's luck, which all pairings share."""
    luck, wins = generator.logistic(size=deals), {}
    for first, second in itertools.combinations(range(len(strengths)), 2):
        draws = np.where(generator.random((2, deals)) < 0.8, luck, generator.logistic(size=(2, deals)))
        wins[first, second] = 0.3 + np.array([1, -1]) * (strengths[first] - strengths[second]) > draws.T
    return wins


@pytest.mark.parametrize("deals", [10, 300])
def test_coverage_of_ratings_on_shared_deals(deals):
    generator, strengths = np.random.default_rng(0), np.array([-2.5, 0, 0.1, 0.5])
    fits = np.array(
        [fit_elo_ratings(round_robin(strengths, deals, generator), 4, anchor=1) for _ in range(300)]
    )
    truth = strengths * ELO_PER_LOG_ODDS
    covered = (fits[..., 1] <= truth) & (truth <= fits[..., 2])
    assert 0.93 < covered[:, [0, 2, 3]].mean() < 0.975


@pytest.mark.parametrize("deals", [1, 1_000_000])
def test_a_perfect_score_gets_a_finite_rating(deals):
    _, rating = fit_elo_ratings({(0, 1): np.tile([False, True], (deals, 1))}, 2, anchor=0)
    assert rating.value == pytest.approx(400 * math.log10(deals + 1))
    assert rating.low < rating.value < rating.high < math.inf
