"""Bidding and declaring by value: which choices are played out, their returns, and the fit."""

import numpy as np
import pytest
import torch
from training_runs import LEAGUE, OWN_NETWORKS, tiny, trainer_for

from skat_env import Bot, Game, SeatView, SkatError, load_bot
from skat_env.bots.searching.limits import staying_call
from skat_env.bots.sparse import SCORE_LIMIT
from skat_env.encoding.phase import PHASES, phases_of
from skat_env.engine.cards import DECK, JACKS, SEVENS
from skat_env.engine.state import ANNOUNCING, BID, HOLD, JUMP, NOBODY, PASS
from skat_env.game import Tables
from skat_env.game.outcome import outcomes
from skat_env.game.tables import action_masks
from skat_env.notation import TOURNAMENT_ACTION_NAMES
from skat_training import load_actor
from skat_training.machine.device import CPU
from skat_training.networks import actor_logits, new_actor
from skat_training.ppo import valuation
from skat_training.ppo.curriculum import deal_rare_hands
from skat_training.ppo.valuation import ValuedChoices, valuation_errors, value_choices

POLICIES = {"dealer-declares": "ppo-v2", "tournament": "ppo-tournament-v1"}


def valued(ruleset="tournament", opponent=None, deals=60, **changes):
    config, actor = tiny(ruleset=ruleset, **changes), load_actor(POLICIES[ruleset])
    return value_choices(config, deals, actor, opponent, CPU, np.random.default_rng(0))


@pytest.mark.parametrize("ruleset", POLICIES)
def test_a_return_is_what_the_policy_makes_of_the_action_with_the_real_cards(ruleset, monkeypatch):
    found, choices = [], valuation._choices
    monkeypatch.setattr(valuation, "_choices", lambda *args: found.append(choices(*args)) or found[0])
    result, policy = valued(ruleset, deals=20, win_reward=0.0, points_reward=1.0), load_bot(POLICIES[ruleset])
    (tables, is_played_out), unit = found[0], 100 if ruleset == "tournament" else 60
    assert is_played_out.sum() > 20
    is_played_out[:, JUMP : JUMP + 1] = False
    for row, action in zip(*is_played_out.nonzero(), strict=True):
        game = Game.from_struct(tables[row])
        assert game.view(0) == SeatView(result.views[row : row + 1])
        game.apply(action)
        while game.phase == "auction" and action != PASS and game.bid >= 48:
            game.apply(PASS)
        while not game.is_over:
            game.apply(policy.act(game.view(game.to_move)))
        own, *others = game.outcome.gains
        lead = own - sum(others) / 2 if ruleset == "tournament" else game.outcome.declarer_points - 60
        assert result.returns[row, action] == pytest.approx(lead / unit, abs=1e-5)


@pytest.mark.parametrize("phases", [[], ["auction"], ["declaration", "defender"]])
def test_legal_rivals_are_valued_in_the_phases_that_learn(phases):
    result = valued(train_phases=phases, init_from="ppo-tournament-v1")
    assert {PHASES[index] for index in phases_of(result.views)} == {"auction", "declaration"} & {
        *(phases or PHASES)
    }
    assert (result.is_valued <= action_masks(result.views)).all()
    assert result.is_valued.sum(axis=1).min() == 2


def test_a_policy_that_never_announces_still_tries_it():
    result = valued(deals=300)
    schneider = result.is_valued[:, TOURNAMENT_ACTION_NAMES.index("schneider")]
    assert (result.views["public"]["phase"][schneider] == ANNOUNCING).all()
    assert schneider.sum() >= 8


def test_a_deal_may_have_no_choice_to_value():
    config, actor = tiny(ruleset="tournament"), load_actor("ppo-tournament-v1")
    found = [value_choices(config, 1, actor, None, CPU, np.random.default_rng(seed)) for seed in range(12)]
    assert min(len(each.views) for each in found) == 0


def test_an_opponent_that_needs_all_cards_sits_out():
    assert (valued(opponent=load_bot("oracle"), league_share=0.5).returns == valued().returns).all()


def test_a_jump_is_taught_as_worse_than_the_bid():
    result = valued()
    returns = result.returns[result.is_valued[:, JUMP]]
    assert len(returns)
    assert (returns[:, JUMP] < returns[:, BID]).all()


def test_the_leagues_opponent_takes_the_other_seats():
    class Passer(Bot):
        def act(self, view):
            assert view.seat != 0
            return PASS if view.phase == "auction" else view.legal_actions()[0]

    result = valued(opponent=Passer(), league_share=1.0)
    passes = result.is_valued[:, PASS]
    assert passes.any()
    assert not result.returns[passes, PASS].any()
    assert {*result.views["public"]["declarer"].tolist()} == {NOBODY, 0}


def test_a_high_call_is_valued_as_if_it_won_the_auction(monkeypatch):
    class Raiser(Bot):
        def act(self, view):
            return staying_call(view.legal_actions()) if view.phase == "auction" else view.legal_actions()[0]

    ends, play = [], valuation.play_choices
    monkeypatch.setattr(valuation, "play_choices", lambda *args: ends.append(play(*args)) or ends[0])
    result = valued(opponent=Raiser(), league_share=1.0, deals=120)
    rows, actions = (result.is_valued & (np.arange(result.is_valued.shape[1]) != JUMP)).nonzero()
    views = [SeatView(result.views[row : row + 1]) for row in rows]
    calls = np.array(
        [{BID: view.next_bid, HOLD: view.bid}.get(a, 0) for view, a in zip(views, actions, strict=True)]
    )
    games = outcomes(ends[0])
    assert (calls >= 48).sum() > 10
    assert ((games["declarer"] == 0) & (games["bid"] == calls)).tolist() == (calls >= 48).tolist()


@pytest.mark.parametrize("action", [-1, 0, 99])
def test_an_opponents_illegal_action_is_refused(action):
    class Cheat(Bot):
        def act_batch(self, views):
            return np.full(len(views), action)

    with pytest.raises(SkatError, match="the league's opponent failed"):
        valued(opponent=Cheat(), league_share=1.0)


def test_the_fit_makes_logits_differ_by_the_mean_returns():
    config = tiny(ruleset="tournament")
    actor, views = new_actor(config), np.repeat(Tables(1, 0, ruleset="tournament").views(), 4)
    is_valued, returns = (
        np.zeros((4, config.rules.num_actions), bool),
        np.zeros((4, config.rules.num_actions), np.float32),
    )
    is_valued[:, [PASS, BID]] = True
    returns[:, PASS], returns[:, BID] = [0.4, 0, -0.5, 0.1], [0.9, 0.9, 0.9, -2.3]
    optimizer = torch.optim.Adam(actor.parameters(), 3e-3)
    for _ in range(200):
        optimizer.zero_grad()
        valuation_errors(actor, ValuedChoices(views, is_valued, returns), 0.05, CPU).sum().backward()
        optimizer.step()
    logits = actor_logits(actor, views)[0].tolist()
    assert logits[BID] - logits[PASS] == pytest.approx(0.1 / 0.05, abs=0.05)


def test_the_dearest_announcement_fits_within_the_scores_limits():
    class FreeLogits(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.logits = torch.nn.Parameter(torch.zeros(len(TOURNAMENT_ACTION_NAMES)))

        def forward(self, action_mask):
            return self.logits.expand(len(action_mask), -1)

    game = Game.from_struct(Tables(1, 0, ruleset="tournament").structs[0])
    for action in ("bid", "pass", "pass", "hand", "grand"):
        game.apply(action)
    actor, views = FreeLogits(), game.view(game.to_move).struct
    is_valued, (plain, *others) = action_masks(views) == 1, game.legal_actions()
    returns = np.zeros(is_valued.shape, np.float32)
    returns[:, plain], returns[:, others] = 1.94, -6.18  # A Grand Hand with four, and a lost Grand Ouvert.
    optimizer = torch.optim.SGD(actor.parameters(), 200)
    for _ in range(20):
        optimizer.zero_grad()
        valuation_errors(actor, ValuedChoices(views, is_valued, returns), 0.04, CPU).sum().backward()
        optimizer.step()
    logits = actor_logits(actor, views)[0].tolist()
    assert 0.5 * SCORE_LIMIT < logits[plain] - logits[others[-1]] < 1.5 * SCORE_LIMIT


def test_rare_hands_are_fair_deals_but_for_one_seat():
    tables = Tables(6000, 0, ruleset="tournament").structs
    deal_rare_hands(tables, 1, np.random.default_rng(0))
    places = np.column_stack([tables["hands"], tables["skat"]])
    assert (np.bitwise_count(places) == [10, 10, 10, 2]).all()
    assert (places.sum(axis=1) == DECK).all()
    for cards in (JACKS, SEVENS):  # A real hand has all four once in 170 deals.
        assert (places[:, 1] & cards == cards).mean() > 0.1
    shares = (places[:, :, None] >> np.arange(32) & 1).mean(axis=0)
    assert shares[0] == pytest.approx(shares[2], abs=0.04)
    assert shares[0] == pytest.approx(5 * shares[3], abs=0.07)


@pytest.mark.parametrize("ruleset", POLICIES)
@pytest.mark.parametrize("changes", [{}, OWN_NETWORKS, LEAGUE | {"league_bots": ["training_runs:Dice"]}])
def test_valued_deals_move_the_actor(ruleset, changes):
    plain, valuing = (trainer_for(tiny(ruleset=ruleset, valued_deals=count, **changes)) for count in (0, 16))
    for _ in range(3):
        assert "valuation/error" not in plain.iterate()
        assert valuing.iterate()["valuation/error"] > 0
    assert not all(map(torch.equal, plain.actor.parameters(), valuing.actor.parameters()))


@pytest.mark.parametrize(
    "changes",
    [{"mode": "match"}, {"start_at": "play"}, {"train_phases": ["defender"], "init_from": "ppo-v2"}],
)
def test_valued_deals_that_would_have_no_effect_are_refused(changes):
    with pytest.raises(SkatError, match="valued_deals would have no effect"):
        tiny(valued_deals=16, **changes)
