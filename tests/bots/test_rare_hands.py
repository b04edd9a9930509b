"""The default tournament policy knows how high a hand may go, even one that self-play seldom deals."""

import numpy as np
import pytest
from tournament_deals import game_with, mover_view

from skat_env import load_bot, observe
from skat_env.analysis.positions import typed_view
from skat_env.bots.advice import default_bot
from skat_env.bots.playout_policy import PlayoutPolicy, play_choices
from skat_env.bots.searching.limits import policys_limit
from skat_env.engine.cards import GRAND, NULL
from skat_env.engine.game_value import BIDS
from skat_env.engine.state import BID, BIDDING, HOLD, PASS
from skat_env.game import Tables
from skat_env.game.outcome import outcomes
from skat_env.game.rulesets import TOURNAMENT
from skat_training.ppo.curriculum import deal_rare_hands

POLICY = load_bot(default_bot(TOURNAMENT))
SURE_NULL = "C7 C8 C9 S7 S8 H7 H8 H9 D7 D8"
SURE_GRAND = "CJ SJ HJ DJ CA CT SA ST HA HT"


def limit_of(hand, auction):
    view = typed_view(hand, ruleset=TOURNAMENT, auction=auction)
    return 0 if POLICY.act(view) == PASS else policys_limit(POLICY, view)


def games_when_pushed(policy, bid):
    """The games that seat 0 declares with rare hands, if seat 1 stays up to `bid` and seat 2 passes."""
    tables, player = Tables(1500, seed=1, ruleset=TOURNAMENT).structs, PlayoutPolicy(policy)
    deal_rare_hands(tables, 0, np.random.default_rng(0))

    def choose(views):
        public, seats = views["public"], views["seat"]
        stays = (seats == 1) & (BIDS[public["levels"].max(axis=1)] < bid)
        calls = np.where(stays, np.where(observe(views)[1][:, HOLD], HOLD, BID), PASS)
        return np.where((public["phase"] == BIDDING) & (seats != 0), calls, player.act_batch(views))

    games = outcomes(play_choices(tables, choose))
    return games[games["declarer"] == 0]


@pytest.mark.parametrize("auction", ["", "18", "p"])
@pytest.mark.parametrize(
    ("hand", "lowest", "highest"),
    [
        (SURE_NULL, 59, 59),
        ("C7 C8 C9 CT S7 S9 SJ D7 D8 DT", 59, 59),
        (SURE_GRAND, 168, 264),
        ("CJ SJ HJ CA CT CK CQ SA ST HA", 120, 264),
        ("CJ DA DT DK DQ D9 D8 D7 SA S7", 27, 72),
        ("CT C9 ST SQ HT HQ DT DK D9 D7", 0, 0),
    ],
)
def test_a_hand_goes_about_as_high_as_it_can_be_played(hand, lowest, highest, auction):
    assert lowest <= limit_of(hand, auction) <= highest


@pytest.mark.parametrize(
    ("hand", "declared"), [(SURE_NULL, ("null", True, "ouvert")), (SURE_GRAND, ("grand", True, "ouvert"))]
)
def test_a_hand_that_cannot_lose_is_played_for_its_highest_value(hand, declared):
    game = game_with(hand)
    while not game.is_over:
        game.apply(POLICY.act(mover_view(game)))
    outcome = game.outcome
    assert (outcome.contract, outcome.is_hand, outcome.announcement) == declared
    assert outcome.declarer_won


@pytest.mark.parametrize("bid", [30, 46, 59, 72, 120])
def test_rare_hands_seldom_lose_however_far_they_are_pushed(bid):
    games = games_when_pushed(POLICY, bid)
    assert len(games) > 300
    assert games["declarer_won"].mean() > 0.9
    for kind in (games["contract"] < GRAND, games["contract"] == GRAND, games["contract"] == NULL):
        assert kind.sum() < 20 or games["gains"][kind, 0].mean() > 0


def test_pushing_catches_a_policy_that_bids_past_its_null():
    assert games_when_pushed(load_bot("ppo-tournament-v1"), 72)["declarer_won"].mean() < 0.9
