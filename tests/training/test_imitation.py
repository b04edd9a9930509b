"""Cloning from records."""

import json
import signal
from pathlib import Path

import numpy as np
import pytest
import torch
from training_runs import OWN_NETWORKS

from skat_env import SkatError, load_bot
from skat_env.evaluation import evaluate_deals, self_play
from skat_env.game.rulesets import DEFAULT_RULESET
from skat_env.records import to_arrays
from skat_training import imitate, load_config
from skat_training.imitation import cloning
from skat_training.imitation.examples import Corpus, joined
from skat_training.networks.inputs import mover_views
from skat_training.run.folder import read_checkpoint
from skat_training.run.starting import fresh_start

ISS_GAMES = Path(__file__).parents[1] / "fixtures" / "iss-games.sgf"


@pytest.fixture(scope="module")
def games(tmp_path_factory):
    path = tmp_path_factory.mktemp("records") / "games.jsonl"
    self_play("heuristic", path, 300)
    return path


@pytest.fixture(scope="module")
def duels(tmp_path_factory):
    """Each deal is there twice."""
    path = tmp_path_factory.mktemp("records") / "duels.jsonl"
    evaluate_deals("heuristic", "random", 600, record=path)
    return path


def choices(*source, **filters):
    return int((to_arrays(*source, **filters).action_mask.sum(axis=1) > 1).sum())


def test_the_command_makes_a_bot_and_a_start_for_the_default_config(skat, games):
    cloned = skat("imitate", games, "--out", "clone", "--json")
    assert cloned.status == 0, cloned.errors
    result = json.loads(cloned.output)
    overall = result["held_out"].pop("all")
    assert list(result["held_out"]) == list(DEFAULT_RULESET.phase_names[:3])
    assert result["decisions"] + overall["decisions"] == choices(games)
    assert overall["accuracy"] > 0.7
    assert evaluate_deals("clone", "random", 300).edge_low > 50
    start, clone = fresh_start(load_config("default", {"init_from": "clone"})), read_checkpoint(Path("clone"))
    assert all(torch.equal(start.actor[name], weight) for name, weight in clone.actor.items())
    assert "already holds a run" in skat("imitate", games, "--out", "clone").errors


def test_a_clone_keeps_the_order_features_of_its_start(games, tmp_path):
    imitate(games, tmp_path / "first", "smoke", changes={"order_features": True}, epochs=1)
    imitate(games, tmp_path / "second", "smoke", changes={"init_from": str(tmp_path / "first")}, epochs=1)
    assert load_bot(tmp_path / "second").metadata["encodings"]["order"] == 1


def test_no_deal_is_on_both_sides_and_a_filter_keeps_one_players_choices(duels):
    corpus = Corpus([duels], DEFAULT_RULESET, None, None, 0.2)
    sides = joined([*corpus.minibatches(512, np.random.default_rng(0))]), joined(corpus.held_out)
    learned, held_out = (
        set(views["hand"][views["skat"] != 0][views["discards"][views["skat"] != 0] == 0])
        for views, _, _ in sides
    )
    assert (len(learned) + len(held_out), learned & held_out) == (600, set())
    assert 90 < len(held_out) < 150
    assert all((mover_views(tables) == views).all() for views, _, tables in sides)
    filtered = Corpus([duels], DEFAULT_RULESET, ["random"], None, 0)
    assert filtered.decisions == choices(duels, players=["random"]) < corpus.decisions


def test_files_beyond_the_buffer_stream_and_give_each_example_once(duels, monkeypatch):
    def epoch(corpus):
        views, actions, _ = joined([*corpus.minibatches(512, np.random.default_rng(0))])
        return sorted(zip(views["hand"].tolist(), actions.tolist(), strict=True))

    whole = epoch(Corpus([duels], DEFAULT_RULESET, None, None, 0.1))
    monkeypatch.setattr("skat_training.imitation.examples.BUFFER_DECISIONS", 1000)
    corpus = Corpus([duels], DEFAULT_RULESET, None, None, 0.1)
    assert (epoch(corpus), corpus._kept, len(corpus.held_out)) == (whole, [], 1)


def test_tournament_games_are_cloned_from_the_iss_and_from_our_own_records(skat):
    flags = ("--config", "smoke", "--epochs", 1)
    assert (
        skat("imitate", ISS_GAMES, "--ruleset", "tournament", "--held-out", 0, "--out", "iss", *flags).status
        == 0
    )
    self_play("heuristic", "games.jsonl", 60, ruleset="tournament")
    assert "  auction" in skat("imitate", "games.jsonl", "--out", "ours", *flags).output
    assert load_bot("iss").rulesets == load_bot("ours").rulesets == ("tournament",)
    refused = skat("imitate", "games.jsonl", "--ruleset", "dealer-declares", "--out", "other")
    assert "records are of the ruleset tournament" in refused.errors


def test_a_users_network_is_cloned_and_a_signal_saves_it(games, tmp_path, monkeypatch):
    descend = cloning.descend
    monkeypatch.setattr(
        cloning, "descend", lambda *step: (descend(*step), signal.raise_signal(signal.SIGTERM))
    )
    assert not imitate(games, tmp_path, "smoke", changes=OWN_NETWORKS).is_finished
    assert read_checkpoint(tmp_path).actor["first.1.num_batches_tracked"] == 1
    assert load_bot(tmp_path).metadata["training"]["imitation"]["games"] == 300


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"players": ["nobody"]}, "no player named 'nobody'"),
        ({"players": ["heuristic", "nobody"]}, "no player named 'nobody'"),
        ({"min_rating": 900}, "no player rated 900 or more"),
        ({"held_out": 1}, "held-out share"),
        ({"changes": {"epochs": 3}}, "epochs would have no effect.*use --epochs"),
        ({"changes": {"clip": 0.1}}, "clip would have no effect"),
        ({"epochs": 0}, "epochs must be"),
        ({"files": ["missing.jsonl"]}, "no record file at missing.jsonl"),
    ],
)
def test_bad_input_is_refused_before_the_folder_is_made(games, tmp_path, options, cause):
    with pytest.raises(SkatError, match=cause):
        imitate(**{"files": games, "out": tmp_path / "clone"} | options)
    assert not list(tmp_path.iterdir())
