"""examples/search_bot.py, loaded as a user would."""

from pathlib import Path

import pytest

from skat_env import Game, load_bot
from skat_env.bots import choose_action


@pytest.fixture
def bot(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples")
    return load_bot("search_bot:SearchBot", seed=0)


def declarer_points(seed, declarer, defender):
    game = Game.deal(seed)
    while not game.is_over:
        game.apply(choose_action(declarer if game.to_move == game.declarer else defender, game))
    return game.declarer_points


def test_it_takes_more_points_than_the_bot_that_plays_its_rollouts(bot):
    plain = load_bot("heuristic")
    assert (
        sum(declarer_points(seed, bot, plain) - declarer_points(seed, plain, bot) for seed in range(10)) > 0
    )


def test_it_plays_tournament_skat(bot):
    game = Game.deal(1, ruleset="tournament")
    while not game.is_over:
        game.apply(choose_action(bot, game))
    assert game.plays
