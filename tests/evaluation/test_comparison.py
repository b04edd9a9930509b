"""Groups of runs, and intervals over both seeds and deals."""

import json
import shutil
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from evaluation_bots import write_policy, write_run

from skat_env import MixedBot, SkatError, load_bot
from skat_env.evaluation import compare_runs, evaluate_deals
from skat_env.evaluation.runs import IMPLIED_SETTINGS
from skat_env.evaluation.statistics import estimate_over_seeds, estimate_points, student_t
from skat_training.config import parse_config

DEALS, TRIALS = 100, 1500


@pytest.mark.parametrize(("freedom", "quantile"), [(1, 12.7062), (2, 4.3027), (9, 2.2622), (10**6, 1.96)])
def test_students_t_is_that_of_the_tables(freedom, quantile):
    assert student_t(freedom) == pytest.approx(quantile, abs=2e-3)


def simulated(generator, deal_effects, seeds, seed_spread):
    return (
        deal_effects + generator.normal(0, seed_spread, (seeds, 1)) + generator.normal(0, 30, (seeds, DEALS))
    )


def coverage(estimates):
    return np.mean([low <= 0 <= high for _, low, high in estimates])


@pytest.mark.parametrize(("seeds", "most"), [(2, 0.995), (3, 0.985), (5, 0.975)])
@pytest.mark.parametrize(("seed_spread", "deal_spread"), [(0, 40), (4, 40), (15, 40), (4, 0)])
def test_the_interval_covers_the_truth_about_95_times_in_100(seeds, most, seed_spread, deal_spread):
    generator = np.random.default_rng(0)
    trials = (
        simulated(generator, generator.normal(0, deal_spread, DEALS), seeds, seed_spread)
        for _ in range(TRIALS)
    )
    covered = coverage(estimate_over_seeds(edges, np.inf) for edges in trials)
    assert 0.935 <= covered <= most


def test_a_difference_covers_too_and_the_deals_shared_luck_cancels():
    generator, estimates = np.random.default_rng(0), []
    for luck in generator.normal(0, 400, (TRIALS, DEALS)):
        ours, theirs = (simulated(generator, luck, seeds, 6) for seeds in (4, 6))
        estimates.append(estimate_over_seeds(ours, np.inf, minus=theirs))
    assert 0.935 <= coverage(estimates) <= 0.985
    assert np.mean([high - low for _, low, high in estimates]) < 30


def test_seeds_that_all_agree_still_get_an_interval():
    assert estimate_over_seeds(np.zeros((3, 50)), 100).high > 5


@pytest.fixture
def group(tmp_path):
    """Three seeds that share iterations 1 and 2, and end at their own."""
    for seed in (0, 2, 10):
        run = write_run(tmp_path / "wide" / f"seed-{seed}", [1, 2, 3 + seed])
        write_policy(run / "policy.onnx", 100 + seed, iteration=20 + seed, deals=9000, seconds=9)
    return tmp_path / "wide"


def test_a_fixed_bot_beside_a_group_has_an_interval_over_the_deals(group):
    seeds, fixed = compare_runs([group, "heuristic"], "random", 200, seed=3).rows
    alone = evaluate_deals("heuristic", "random", 200, seed=3)
    assert fixed.edge == pytest.approx((alone.edge, alone.edge_low, alone.edge_high))
    assert fixed.difference.value == pytest.approx(fixed.edge.value - seeds.edge.value)
    assert 0 < fixed.difference.low < fixed.difference.high < 200


def test_a_group_is_the_mean_of_its_runs_evaluations(group):
    result = compare_runs([group, group / "seed-2", "heuristic"], "random", 40, seed=3)
    wide, lone, heuristic = result.rows
    edges = [evaluate_deals(group / f"seed-{seed}", "random", 40, seed=3).edge for seed in (0, 2, 10)]
    assert [edge.value for edge in wide.runs.values()] == pytest.approx(edges)
    assert (wide.seeds, wide.edge.value) == (3, pytest.approx(np.mean(edges)))
    assert -100 < wide.edge.low < wide.edge.value < wide.edge.high < 100
    assert (lone.seeds, lone.edge) == (1, pytest.approx((edges[1], -100, 100)))
    assert lone.difference.value == pytest.approx(edges[1] - np.mean(edges))
    assert len(result.warnings) == 1

    assert [at.iteration for at, _ in wide.curve] == [1, 2, 24]
    assert (wide.curve[-1][1], heuristic.curve) == (wide.edge, [])
    dots = list(ElementTree.fromstring(result.curve_svg()).iter("{http://www.w3.org/2000/svg}circle"))
    assert ["(" in dot[0].text for dot in dots] == [True] * 3 + [False] * 4


def test_a_seed_without_a_policy_is_not_left_out_unseen(group):
    (group / "seed-3").mkdir()
    with pytest.raises(SkatError, match="seed-3 holds no policy"):
        compare_runs([group], deals=2)


CONFIG = {"version": 1, "seed": 0, "learning_rate": 0.007, "iterations": 9, "max_minutes": 1.0}


def two_runs(folder, config, **training):
    usual = {"iteration": 9, "deals": 90, "seconds": 5.0}
    write_policy(folder / "a" / "policy.onnx", 0, **usual, config=CONFIG)
    write_policy(folder / "b" / "policy.onnx", 1, **usual | training, config=config and CONFIG | config)
    return folder


@pytest.mark.parametrize(
    ("config", "training", "cause"),
    [
        ({"seed": 1, "learning_rate": 0.1}, {}, "learning_rate is 0.007 in one and 0.1 in the other"),
        ({"seed": 1, "order_features": True}, {}, "order_features is False in one and True"),
        ({"seed": 1}, {"imitation": {"games": 5}}, "imitated games"),
        ({"seed": 1}, {"iteration": 4}, "iterations 9 and 4, as one is unfinished"),
        ({"eval_every": 3}, {}, "both have the seed 0"),
        (None, {}, "only one of them says how it was trained"),
    ],
)
def test_runs_that_are_not_seeds_of_one_setting_are_refused(tmp_path, config, training, cause):
    with pytest.raises(SkatError, match=cause):
        compare_runs([two_runs(tmp_path, config, **training)], deals=2)


def test_a_copied_run_is_no_further_seed(group):
    shutil.copytree(group / "seed-2", group / "backup")
    with pytest.raises(SkatError, match="copies of one file"):
        compare_runs([group], deals=2)


def test_seeds_may_differ_in_their_release_their_output_and_where_the_clock_ended_them(tmp_path):
    config = {"seed": 1, "version": 2, "order_features": False, "eval_every": 3, "processes": 8}
    assert compare_runs([two_runs(tmp_path, config, iteration=7, seconds=60.2)], deals=2).rows[0].seeds == 2


def test_a_key_that_an_old_policy_lacks_means_what_the_trainer_takes_it_to():
    stored = load_bot(Path(__file__).parents[1] / "fixtures" / "run-v1").metadata["training"]["config"]
    assert parse_config(stored, "the policy").model_dump() | {"version": 1} == IMPLIED_SETTINGS | stored


def test_code_that_a_received_run_names_is_not_imported(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("named_code.py").write_text("")
    name = "named_code:make"
    for seed, run in enumerate((name, "other")):
        config = {"seed": seed, "actor": name, "init_from": name, "league_bots": [name]}
        write_run(Path(run), [1, 2], config=config, trainer=name)
    assert compare_runs(["."], deals=2).rows[0].seeds == 2
    assert "named_code" not in sys.modules


def test_the_format_still_fits_its_fixture():
    stored = json.loads((Path(__file__).parents[1] / "fixtures" / "compare-v1.json").read_text())
    found = compare_runs(["random", "heuristic"], "random", stored["deals"]).to_dict()
    assert found.keys() >= stored.keys()
    for new, old in zip(found["rows"], stored["rows"], strict=True):
        assert new.pop("runs")[0] == pytest.approx(old.pop("runs")[0])
        assert new.pop("curve") == old.pop("curve")
        figures = [key for key in old if not key.endswith(("_low", "_high"))]  # These spanned every edge.
        assert new.keys() >= old.keys()
        assert [new[key] for key in figures] == pytest.approx([old[key] for key in figures])


@pytest.mark.parametrize("ruleset", ["dealer-declares", "tournament"])
def test_fixed_bots_get_a_paired_interval_that_covers(ruleset):
    bots = ["heuristic", MixedBot("heuristic", defender="random"), "heuristic"]
    result = compare_runs(bots, "random", 2000, ruleset=ruleset)
    one, other = (evaluate_deals(bot, "random", 2000, ruleset=ruleset) for bot in bots[:2])
    first, second, again = result.rows
    differences = other.samples - one.samples
    assert (first.edge, result.warnings) == ((one.edge, one.edge_low, one.edge_high), [])
    assert second.difference == estimate_points(differences)
    assert -0.5 < again.difference.low < 0 < again.difference.high < 0.5
    drawn = np.random.default_rng(0).choice(differences, (600, 150))
    assert 0.925 <= coverage(map(estimate_points, drawn - differences.mean())) <= 0.975
