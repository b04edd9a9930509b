"""`BatchEnv` in tournament Skat, and `hidden_cards` in both rulesets."""

import numpy as np
import pytest

from skat_env import BatchEnv, IllegalActionError, MalformedActionError, Match, SeatView, SkatError
from skat_env.encoding import observation_layout
from skat_env.engine.state import JUMP, PASS


def modest_actions(step, rng):
    """Random play that seldom jumps and often passes, so that Nulls and passed deals come up."""
    weights = np.ones(step.action_mask.shape[1])
    weights[JUMP : JUMP + 1], weights[PASS : PASS + 1] = 0.6, 1.5
    return (step.action_mask * weights * (0.01 + rng.random(step.action_mask.shape))).argmax(axis=1)


@pytest.mark.parametrize("dtype", ["float32", "uint8"])
def test_a_row_plays_the_list_that_a_match_does(dtype):
    batch = BatchEnv(40, 3, "match", dtype=dtype, threads=2, ruleset="tournament")
    match, rng, step = Match(3, ruleset="tournament"), np.random.default_rng(0), batch.reset()
    assert step.observation.shape == (40, observation_layout(batch.ruleset).size)
    while not match.is_over:
        view, deals = match.view(match.to_move), len(match.rounds)
        assert step.seat[0] == view.seat
        assert np.array_equal(step.observation[0], view.observation(dtype))
        assert np.array_equal(step.action_mask[0], view.action_mask())
        actions = modest_actions(step, rng)
        step = batch.step(actions)
        match.apply(actions[0])
        assert (batch.round_ended[0], step.terminated[0]) == (len(match.rounds) > deals, match.is_over)
        gains = np.array(match.rounds[-1].outcome.gains if batch.round_ended[0] else (0, 0, 0))
        assert step.rewards[0] == pytest.approx((gains - (gains.sum() - gains) / 2) / 100)
        assert not step.rewards[~batch.round_ended].any()
    batch.close()
    assert len(match.rounds) == 36
    assert {game.declarer for game in match.rounds} == {None, 0, 1, 2}


def test_a_bad_call_names_its_row_and_its_reason():
    batch = BatchEnv(2, 0, ruleset="tournament")
    batch.reset()
    with pytest.raises(IllegalActionError, match=r"row 1: hold \(action 40\) is illegal"):
        batch.step([PASS, 40])
    with pytest.raises(MalformedActionError, match="0 to 47, not 48"):
        batch.step([48, PASS])
    with pytest.raises(SkatError, match="did you mean 'tournament'"):
        BatchEnv(2, ruleset="turnament")


@pytest.mark.parametrize("ruleset", ["dealer-declares", "tournament"])
def test_hidden_cards_place_all_that_the_mover_has_not_seen(ruleset):
    batch, rng, met = BatchEnv(24, 1, ruleset=ruleset), np.random.default_rng(0), set()
    step = batch.reset()
    for _ in range(45):
        hidden, views = batch.hidden_cards(), batch.views()
        assert (hidden.shape, hidden.dtype) == ((24, 32), np.int8)
        for row in range(24):
            game, view = batch.tables.game(row), SeatView(views[row : row + 1])
            expected = np.full(32, 3)
            for steps in (1, 2):
                expected[list(game.hands[(view.seat + steps) % 3])] = steps
            expected[[*view.hand, *view.plays, *view.discards, *view.open_hand]] = 0
            assert hidden[row].tolist() == expected.tolist()
            has_picked_up = view.seat == game.declarer and game.phase != "pickup" and not game.is_hand
            assert (hidden[row] == 3).sum() == (0 if has_picked_up else 2)
            met.add((game.is_hand, game.announcement == "ouvert", view.seat == game.declarer))
        step = batch.step(modest_actions(step, rng))
    assert len(met) == (8 if ruleset == "tournament" else 2)
