"""Tournament points on duplicate deals, checked against their own records."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest

from skat_env.evaluation import evaluate_deals, evaluate_matches, evaluate_response, report_html, run_ladder
from skat_env.evaluation.deals import Deals
from skat_env.evaluation.measures import TournamentPoints
from skat_env.evaluation.players import Player
from skat_env.evaluation.runner import Runner
from skat_env.evaluation.statistics import Z, estimate_points, fit_point_ratings
from skat_env.records import read_records

FIXTURES = Path(__file__).parents[1] / "fixtures"
TOURNAMENT = {"ruleset": "tournament"}


def points_of(records, name):
    """[round, 2]: this bot's tournament points, and the mean of the other two seats'."""
    own = [record.game.outcome.gains[record.players.index(name)] for record in records]
    return np.stack([own, ([sum(record.game.outcome.gains) for record in records] - np.array(own)) / 2], 1)


def test_deals_agree_with_their_records(tmp_path):
    result = evaluate_deals("random", "heuristic", 100, record=tmp_path / "games.jsonl", **TOURNAMENT)
    records = list(read_records(tmp_path / "games.jsonl"))
    for seatings in np.reshape(records, (100, 3)):
        assert len({(record.game.dealt, record.game.leader) for record in seatings}) == 1
        assert [(each.players.index("random") - each.game.leader) % 3 for each in seatings] == [0, 1, 2]
    points, theirs = points_of(records, "random").mean(axis=0)
    assert (result.points, result.opponent_points, result.edge) == pytest.approx(
        (points, theirs, points - theirs)
    )
    assert result.edge_low < result.edge < result.edge_high < 0

    played = [record for record in records if record.game.declarer is not None]
    assert result.passed_share == pytest.approx(1 - len(played) / 300)
    assert result.passed_share > 0
    for role, name in (("declarer", "random"), ("defender", "heuristic")):
        games = [record.game for record in played if record.players[record.game.declarer] == name]
        for kind, part in result.roles[role].items():
            chosen = [
                game
                for game in games
                if kind in ("all", game.contract, game.announcement, "hand" * game.is_hand)
            ]
            assert (part.games, part.share) == (len(chosen), len(chosen) / len(games))
            if chosen:
                assert part.win_rate == pytest.approx(np.mean([game.declarer_won for game in chosen]))
                assert part.mean_value == pytest.approx(np.mean([game.value for game in chosen]))
    assert all(part.games for part in result.roles["declarer"].values())


def test_lists_agree_with_their_records(tmp_path):
    result = evaluate_matches("heuristic", "random", 2, record=tmp_path / "games.jsonl", **TOURNAMENT)
    records = list(read_records(tmp_path / "games.jsonl"))
    assert len(records) == 2 * 3 * 36 == 6 * result.max_rounds
    assert (result.points, result.opponent_points) == pytest.approx(points_of(records, "heuristic").mean(0))
    assert result.mean_score == pytest.approx(36 * result.points)
    assert result.match_win_rate == 1


def test_a_response_splits_its_edge_by_role():
    result = evaluate_response("random", "heuristic", 60, **TOURNAMENT)
    assert (result.gain, result.declarer_gain + result.defender_gain) == pytest.approx((result.edge,) * 2)
    assert result.declarer_gain_high < 0
    level = evaluate_response("heuristic", "heuristic", 60, **TOURNAMENT)
    assert (level.edge, level.declarer_gain, level.defender_gain) == pytest.approx((0, 0, 0), abs=1e-9)
    assert level.edge_low < 0 < level.edge_high


def test_a_ladder_plays_each_pair_both_ways_and_keeps_each_rulesets_pairings_apart(tmp_path):
    bots = ["random", "heuristic"]
    run_ladder(bots, 40, keep=tmp_path)
    ladder, again = (run_ladder(bots, 40, keep=tmp_path, **TOURNAMENT) for _ in range(2))
    assert (ladder.reused, again.reused, again.to_dict()) == (0, 2, ladder.to_dict())
    up, down = (evaluate_deals(*pair, 40, **TOURNAMENT) for pair in (bots[::-1], bots))
    assert ladder.edge("heuristic", "random") == pytest.approx((up.edge, up.edge_low, up.edge_high))
    assert ladder.standings[1].rating.value == pytest.approx((down.edge - up.edge) / 2)
    assert "Elo" not in report_html(ladder)


def test_ratings_are_the_least_squares_fit():
    pairs = [(one, other) for one in range(4) for other in range(4) if one != other]
    edges = np.random.default_rng(0).normal(0, 30, (len(pairs), 5))
    design = np.array([np.eye(4)[one] - np.eye(4)[other] for one, other in pairs])
    fitted = np.linalg.lstsq(design, edges.mean(axis=1))[0]
    ratings = fit_point_ratings(dict(zip(pairs, edges, strict=True)), 4, anchor=2)
    assert [rating.value for rating in ratings] == pytest.approx(fitted - fitted[2])


@pytest.fixture(scope="module")
def real_edges():
    runner = Runner([Player("heuristic"), Player("random")], **TOURNAMENT)
    return runner.measure.samples(runner.play_pairs([(0, 1)], Deals.of(3000, seed=0))[0, 1])


@pytest.mark.parametrize(("deals", "differing", "widest"), [(10, 1, 1.6), (100, 1, 1.15), (200, 0.03, 1.5)])
def test_intervals_cover_and_are_little_wider_than_with_a_known_variance(
    real_edges, deals, differing, widest
):
    """Two bots that are much alike differ on few deals."""
    generator = np.random.default_rng(0)
    population = np.append(real_edges, np.zeros(round(len(real_edges) * (1 / differing - 1))))
    found = np.array([estimate_points(generator.choice(population, deals)) for _ in range(400)])
    covered = np.mean((found[:, 1] <= population.mean()) & (population.mean() <= found[:, 2]))
    width = np.mean(found[:, 2] - found[:, 1]) / (2 * Z * population.std() / deals**0.5)
    assert covered >= 0.92
    assert width <= widest


@pytest.mark.parametrize(
    ("kind", "evaluate"),
    [("deals", evaluate_deals), ("matches", evaluate_matches), ("response", evaluate_response)],
)
def test_the_format_keeps_its_fixtures_keys_and_figures(kind, evaluate):
    result = evaluate("random", "random", 4, **TOURNAMENT)
    (stored,) = csv.DictReader((FIXTURES / f"eval-tournament-{kind}-v1.csv").read_text().splitlines())
    (found,) = csv.DictReader(io.StringIO(result.to_csv()))
    del stored["skat_env"]
    for key, text in stored.items():
        assert found[key] == text or float(found[key]) == pytest.approx(float(text)), key
    json.dumps(result.to_dict(), allow_nan=False)


def test_a_kept_pairing_still_fits_its_fixture():
    pairing = json.loads((FIXTURES / "pairing-tournament-v1.json").read_text())
    edges = TournamentPoints().decode(pairing, pairing["settings"]["deals"])
    assert edges.mean() == pytest.approx(evaluate_deals("random", "random", len(edges), **TOURNAMENT).edge)
