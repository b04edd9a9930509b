"""`skat belief`, against scoring one view at a time."""

import json

import numpy as np
import pytest
from cli.test_cli_analysis import ISS, skat  # noqa: F401
from search.test_beliefs import UNIFORM, constant_network, places_in, prefers_clubs
from search.test_sampling import RULESETS, random_positions

from skat_env import Game, load_belief
from skat_env.evaluation import self_play
from skat_env.records import record_line


def test_the_scores_are_those_of_each_view_before_a_card(skat, tmp_path):  # noqa: F811
    rounds = [
        random_positions(seed, ruleset)[:stop]
        for ruleset in RULESETS
        for seed, stop in enumerate([99] * 5 + [20])
    ]
    file = tmp_path / "games.jsonl"
    file.write_text("".join(record_line(games[-1]) + "\n" for games in rounds))
    belief, totals = load_belief(prefers_clubs), {"declarer": np.zeros(3), "defender": np.zeros(3)}
    for game in (game for games in rounds for game in games[:-1] if game.phase == "play"):
        view = game.view(game.to_move)
        truth = places_in(game.hands, view)
        errors = [((each(view) - truth) ** 2).sum() for each in (belief, UNIFORM)]
        totals["declarer" if view.seat == view.declarer else "defender"] += [*errors, truth.sum()]

    spec = "search.test_beliefs:prefers_clubs"
    scores = json.loads(skat("belief", spec, file, "--json").out)
    assert scores == {
        role: pytest.approx({"brier": errors / cards, "skill": 1 - errors / uniform})
        for role, (errors, uniform, cards) in totals.items()
    }
    rows = [line.split() for line in skat("belief", spec, file).out.splitlines()[2:13]]
    assert [row[0] for row in rows] == [*map(str, range(1, 11)), "All"]
    assert rows[-1][-1] == f"{scores['defender']['skill']:.1%}"


@pytest.mark.parametrize("ruleset", RULESETS)
def test_uniform_has_no_skill_and_the_default_has_some(ruleset, skat, tmp_path):  # noqa: F811
    self_play("heuristic", file := tmp_path / "games.jsonl", deals=40, ruleset=ruleset)
    uniform, default = (
        json.loads(skat("belief", name, file, "--json").out) for name in ("uniform", "default")
    )
    assert uniform["declarer"]["skill"] == uniform["defender"]["skill"] == 0
    assert default["defender"]["skill"] > 0.1


def test_iss_games_are_read_under_the_files_ruleset(skat, tmp_path):  # noqa: F811
    path = constant_network(tmp_path / "belief.onnx", np.zeros((32, 3)))
    assert skat("belief", path, ISS).out == skat("belief", path, ISS, "--ruleset", "dealer-declares").out
    assert "not tournament" in skat("belief", path, ISS, "--ruleset", "tournament", status=2).err


def test_games_without_a_card_are_refused(skat, tmp_path):  # noqa: F811
    (file := tmp_path / "games.jsonl").write_text(record_line(Game.deal(0)) + "\n")
    assert "no card is played" in skat("belief", "uniform", file, status=2).err
