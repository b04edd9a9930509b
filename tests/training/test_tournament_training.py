"""The curriculum and the curves of a run in tournament Skat."""

import numpy as np
import pytest
from training_runs import tiny, trainer_for

from skat_env import Game
from skat_env.game import Tables, outcomes
from skat_env.game.tables import action_masks
from skat_training.config import load_config
from skat_training.ppo.curriculum import Curriculum, margins
from skat_training.ppo.exploring_starts import start_after_auction


def test_an_exploring_start_is_a_legal_deal_whose_declarer_has_the_cards_for_it():
    tables = Tables(300, seed=0, ruleset="tournament")
    start_after_auction(tables, tables.all_rows[:200], np.random.default_rng(0))
    games = [tables.game(row) for row in range(300)]
    assert {game.phase for game in games[200:]} == {"auction"}
    assert {(game.phase, game.contract, game.bid) for game in games[:200]} == {
        ("pickup", None, 18),
        ("play", "null", 18),
    }
    for game in games[:200]:
        again = Game(*game.dealt, leader=game.leader, ruleset="tournament")
        for action in game.actions:
            again.apply(action)
        assert again.struct == game.struct
    jacks = [
        sum(card % 8 == 7 for card in game.hands[game.declarer]) for game in games[:200] if not game.contract
    ]
    assert np.mean(jacks) > 1.6  # A random hand has 1.25.


def test_margins_go_by_card_points_or_by_the_tricks_that_a_null_survives():
    tables = Tables(400, seed=1, ruleset="tournament")
    curriculum = Curriculum(tiny(ruleset="tournament"), 0.5, tables, np.random.default_rng(0))
    paid = np.zeros((400, 3))
    while len(live := np.flatnonzero(~tables.is_over)):
        tables.apply(action_masks(tables.views(live)).argmax(axis=1), live)
        ended = live[tables.round_ended[live]]
        paid[ended] = curriculum.after_deals(ended)
    assert paid == pytest.approx(0.25 * margins(tables.structs))
    for row, margin in enumerate(margins(tables.structs)):
        game = tables.game(row)
        survived = len(game.tricks) - (not game.declarer_won)
        wanted = survived / 5 - 1 if game.contract == "null" else (game.declarer_points - 60) / 60
        assert margin == pytest.approx(
            np.where(np.arange(3) == game.declarer, 1, -0.5) * wanted * bool(game.contract)
        )
    # Taking the first legal action passes every auction, so only the exploring starts were played.
    assert (outcomes(curriculum.whole_deals)["declarer"] == -1).all()
    assert len(curriculum.whole_deals) / 400 == pytest.approx(0.65, abs=0.06)


@pytest.mark.parametrize("mode", ["round", "match"])
def test_the_curves_of_a_tournament_run(mode):
    trainer = trainer_for(tiny(ruleset="tournament", mode=mode, max_rounds=3, tables=64))
    metrics = trainer.iterate()
    assert trainer.deals == (64 if mode == "round" else 192)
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
