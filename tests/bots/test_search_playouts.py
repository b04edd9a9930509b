"""A search's playouts: who errs in them, how often, and with which luck."""

import numpy as np
import pytest
from bots.test_policy_search import played_by
from tournament_deals import mover_view

from skat_env import Game, load_bot
from skat_env.bots.playout import play_out
from skat_env.bots.playout_policy import PlayoutPolicy
from skat_env.bots.searching import SearchBot
from skat_env.bots.searching.playouts import Playouts
from skat_env.bots.sources import shipped_policies
from skat_env.evaluation import evaluate as evaluations
from skat_env.evaluation.players import Player
from skat_env.game.outcome import outcomes

POLICY = load_bot("ppo-tournament-v2")
PLAYER = PlayoutPolicy(POLICY)
WORLDS = 1024


def ends_of(game, searcher, temperature=3, moves=1, player=PLAYER):
    """[worlds, moves], all from the same table."""
    starts = np.repeat(game.struct, WORLDS * moves).reshape(WORLDS, moves)
    return Playouts(player, temperature, WORLDS, seed=0).ends([starts], [searcher], only_wins=False)[0]


def at_the_first_card(seed):
    return played_by(POLICY, Game.deal(seed, ruleset="tournament"), 0)


@pytest.mark.parametrize("is_sparse", [True, False])
@pytest.mark.parametrize("temperature", [1, 3])
def test_another_seat_samples_its_card_at_the_temperature(temperature, is_sparse):
    game, player = at_the_first_card(1), PlayoutPolicy(POLICY)
    if not is_sparse:
        player._actor = None
    cards = ends_of(game, (game.to_move + 1) % 3, temperature, player=player)["public"]["plays"][:, 0, 0]
    odds = POLICY.probabilities(mover_view(game))[:32] ** (1 / temperature)
    assert np.bincount(cards, minlength=32) / WORLDS == pytest.approx(odds / odds.sum(), abs=0.04)
    assert len(set(cards)) > 1


def test_the_searcher_never_errs():
    game = at_the_first_card(1)
    plays = ends_of(game, game.to_move)["public"]["plays"][:, 0]
    assert set(plays[:, 0]) == {POLICY.act(mover_view(game))}
    assert len(np.unique(plays, axis=0)) > 100


@pytest.mark.parametrize("searcher", range(3))
def test_nobody_errs_before_the_play(searcher):
    game = Game.deal(1, ruleset="tournament")
    ends, (best,) = ends_of(game, searcher)[:, 0], play_out(game.struct, POLICY)
    assert set(ends["discards"]) == {best["discards"]}
    assert set(ends["public"]["contract"]) == {best["public"]["contract"]}


def test_a_worlds_moves_share_their_luck():
    ends = ends_of(at_the_first_card(2), 0, moves=2)
    assert (ends[:, 0] == ends[:, 1]).all()


def test_at_no_temperature_all_play_the_policys_best():
    game = at_the_first_card(2)
    gains = outcomes(ends_of(game, 0, temperature=0)[:, 0])["gains"]
    assert (gains == outcomes(play_out(game.struct, POLICY))["gains"]).all()


def test_a_tournament_choice_does_not_depend_on_the_batch_but_on_whether_it_foresees():
    games = [played_by(POLICY, Game.deal(seed, ruleset="tournament"), seed % 20) for seed in range(60)]
    views = np.concatenate([mover_view(game).struct for game in games if not game.is_over])
    search, foreseeing = SearchBot(POLICY, 0, 64), SearchBot(POLICY, 0, 64, foresees=True)
    together = search.act_batch(views).tolist()
    assert together == [search.act_batch(view)[0] for view in views[:, None]]
    assert together != foreseeing.act_batch(views).tolist()
    assert Player(search).fingerprint() != Player(foreseeing).fingerprint()


def test_an_exploit_foresees_the_frozen_policy_and_says_so(monkeypatch):
    responses, evaluate = [], evaluations.evaluate_response
    monkeypatch.setattr(
        evaluations,
        "evaluate_response",
        lambda bot, **settings: responses.append(bot) or evaluate(bot, **settings),
    )
    trained = shipped_policies()["ppo-tournament-v1"]
    (result,) = evaluations.ranked_responses(trained, "ppo-tournament-v2", 0, 2, "tournament")
    assert [(search.temperature, search.policy.content) for search in responses] == [(0, POLICY.content)]
    assert result.bot == "ppo-tournament-v2+search (foreseeing)"
