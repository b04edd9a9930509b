"""A seed keeps its deals and trajectories, a bot its play, and an evaluation its figures."""

import csv
import json

import pytest
from stored.evaluations import EVALUATIONS, evaluate
from stored.play import FIRST_PLAY, PLAY
from stored.releases import FIRST, SECOND, differences, read_json, read_named
from stored.trajectories import FIRST_TRAJECTORIES, TRAJECTORIES

from skat_env.evaluation import evaluate_deals

_FIRST = read_json(FIRST / "behaviour.json")
PLAYED = _FIRST["play"] | read_named(SECOND / "play.jsonl")
SEEN = _FIRST["digests"] | read_named(SECOND / "trajectories.jsonl")


def cells(text):
    """A CSV's rows, with numbers as numbers."""

    def value(cell):
        try:
            return float(cell)
        except ValueError:
            return cell

    return [{key: value(cell) for key, cell in row.items()} for row in csv.DictReader(text.splitlines())]


@pytest.mark.parametrize("name", FIRST_TRAJECTORIES | TRAJECTORIES)
def test_a_seed_keeps_its_deals_rewards_and_encodings(name):
    assert (FIRST_TRAJECTORIES | TRAJECTORIES)[name]() == SEEN[name]


@pytest.mark.parametrize("name", FIRST_PLAY | PLAY)
def test_a_bots_name_keeps_its_play(name):
    assert differences((FIRST_PLAY | PLAY)[name](), PLAYED[name], tolerance=1e-3) == []


@pytest.mark.parametrize("name", EVALUATIONS)
def test_an_evaluation_keeps_its_figures_and_columns(name):
    result, stored = evaluate(name), SECOND / "results" / f"{name}.json"
    figures, new, old = (
        read_json(stored),
        cells(result.to_csv()),
        cells(stored.with_suffix(".csv").read_text("utf-8")),
    )
    if name.endswith(
        "compare"
    ):  # The release gave a fixed bot an interval that spans every edge, and a warning.
        figures["warnings"].pop()
        for row in (figures["rows"][-1], old[-1]):
            assert row["name"] == "heuristic"
            for key in ("edge_low", "edge_high", "difference_low", "difference_high"):
                del row[key]
    assert differences(json.loads(json.dumps(result.to_dict())), figures) == []
    assert differences(new, old) == []
    assert [column for column in new[0] if column in old[0]] == list(old[0])


def test_the_first_releases_evaluation_repeats():
    result = evaluate_deals("heuristic", "random", 6, seed=5)
    assert differences(result.to_dict(), read_json(FIRST / "eval.json")) == []


def test_the_comparison_sees_each_kind_of_change():
    old = {"edge": 1.0, "rows": [{"name": "a"}], "low": None, "skat_env": "0.1.0"}
    assert differences(old | {"edge": 1 + 1e-9, "skat_env": "9", "added": 1}, old) == []
    for change in ({"edge": 1.001}, {"edge": None}, {"rows": []}, {"rows": [{}]}, {"rows": 1}, {"low": 0}):
        assert len(differences(old | change, old)) == 1
