"""The curriculum and the curves of a run in tournament Skat."""

import numpy as np
import pytest
from training_runs import played_by, tiny, trainer_for

from skat_env import Game
from skat_env.engine.state import TABLE
from skat_env.game import outcomes
from skat_env.tensors import as_structs
from skat_training.config import load_config


def test_an_exploring_start_is_a_legal_deal_whose_declarer_has_the_cards_for_it():
    rollout = played_by(trainer_for(tiny(ruleset="tournament", tables=300)), exploring_starts=2 / 3)
    choices = rollout.choices
    firsts = as_structs(choices.tables, TABLE)[np.unique(choices.rows, return_index=True)[1]]
    games = [game for game in map(Game.from_struct, firsts) if game.phase != "auction"]
    assert len(games) == rollout.skipped_auction.sum() == pytest.approx(200, abs=20)
    assert {(game.phase, game.contract, game.bid) for game in games} == {
        ("pickup", None, 18),
        ("play", "null", 18),
    }
    for game in games:
        again = Game(*game.dealt, leader=game.leader, ruleset="tournament")
        for action in game.actions:
            again.apply(action)
        assert again.struct == game.struct
    jacks = [sum(card % 8 == 7 for card in game.hands[game.declarer]) for game in games if not game.contract]
    assert np.mean(jacks) > 1.6  # A random hand has 1.25.


def test_margins_go_by_card_points_or_by_the_tricks_that_a_null_survives():
    trainer = trainer_for(tiny(ruleset="tournament", tables=1000, win_reward=0.0))
    plain, aided = (played_by(trainer, exploring_starts=0.5, margin=margin) for margin in (0.0, 0.25))
    paid = np.zeros((1000, 3))
    np.add.at(paid, plain.choices.rows, (aided.choices.rewards - plain.choices.rewards).numpy())
    rounds = as_structs(aided.rounds, TABLE)
    assert (outcomes(rounds)["declarer"] == -1).any()
    for game, margins in zip(map(Game.from_struct, rounds), paid, strict=True):
        survived = len(game.tricks) - (not game.declarer_won)
        defenders = sum(trick.points for trick in game.tricks if trick.winner != game.declarer)
        wanted = survived / 5 - 1 if game.contract == "null" else (game.declarer_points - defenders) / 120
        shares = np.where(np.arange(3) == game.declarer, 1, -0.5)
        assert margins == pytest.approx(0.25 * shares * wanted * bool(game.contract), abs=1e-5)


@pytest.mark.parametrize("mode", ["round", "match"])
def test_the_curves_of_a_tournament_run(mode):
    trainer = trainer_for(
        tiny(ruleset="tournament", mode=mode, max_rounds=3 if mode == "match" else 36, tables=1024)
    )
    metrics = trainer.iterate()
    assert trainer.deals == (1024 if mode == "round" else 3072)
    assert 0 < metrics["game/passed_share"] < 0.5
    assert (metrics["game/mean_bid"] > 18, metrics["game/points_a_deal"] < 0) == (True, True)
    assert sum(
        metrics[f"contract_share/{name}"] for name in trainer.config.rules.contract_names
    ) == pytest.approx(1)
    assert {"contract_share/hand", "win_rate/hand", "win_rate/grand"} <= metrics.keys()


def test_self_play_does_not_end_in_passing():
    trainer = trainer_for(
        load_config("tournament", {"schedule": "iterations", "iterations": 30, "tables": 384, "processes": 1})
    )
    *_, metrics = (trainer.iterate() for _ in range(30))
    assert metrics["game/passed_share"] < 0.5
    assert metrics["game/points_a_deal"] > 5
