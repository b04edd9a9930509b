"""A function of arrays as a bot, and the arrays that it gets."""

import numpy as np
import pytest

import skat_env
from skat_env import FunctionBot, Game, SkatError, observe


def test_a_view_gives_the_arrays_of_the_environments():
    env, batch = skat_env.env(), skat_env.BatchEnv(5, seed=1, dtype="uint8")
    env.reset(seed=1)
    for agent in env.agents:
        view, observed = env.view(agent), list(env.observe(agent).values())
        for arrays in ([view.observation(), view.action_mask()], [array[0] for array in observe([view])]):
            assert all(
                a.dtype == b.dtype and np.array_equal(a, b) for a, b in zip(arrays, observed, strict=True)
            )
    step = batch.reset()
    assert all(map(np.array_equal, observe(batch.views(), "uint8"), step[:2]))


@pytest.mark.parametrize("ruleset", ["dealer-declares", "tournament"])
@pytest.mark.parametrize(
    ("function", "pick"),
    [
        (lambda _, masks: np.arange(masks.size).reshape(masks.shape), max),
        (lambda _, masks: np.where(masks, -np.inf, np.nan), min),
    ],
)
def test_the_best_legal_action_plays(function, pick, ruleset):
    game, bot = Game.deal(3, ruleset=ruleset), FunctionBot(function)
    while not game.is_over:
        action = bot.act(game.view(game.to_move))
        assert action == pick(game.legal_actions())
        game.apply(action)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda _, masks: masks[0], r"shape \(37,\)"),
        (lambda _, masks: masks * np.nan, "NaN"),
        (lambda *_: "x", "NumPy array"),
    ],
)
def test_bad_scores_are_refused(function, cause):
    with pytest.raises(SkatError, match=cause):
        FunctionBot(function).act(Game.deal(0, declarer=0).view(0))
