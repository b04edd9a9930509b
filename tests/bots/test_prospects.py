"""What a search tells a person: prospects with their errors, and a hand's outlook in the auction."""

import json

import numpy as np
import pytest
from tournament_deals import mover_view

from skat_env import Game, load_bot
from skat_env.analysis.hints import ask
from skat_env.analysis.positions import typed_view
from skat_env.bots.advice import default_bot, default_judge
from skat_env.bots.searching import SearchBot
from skat_env.bots.searching.limits import calls_to_win, policys_limit
from skat_env.cli.analysis import hint
from skat_env.engine.state import BID, HOLD, PASS
from skat_env.game.rulesets import TOURNAMENT

POLICY = load_bot(default_bot(TOURNAMENT))
JUDGE = default_judge(TOURNAMENT, False)


def to_call(hand, auction=""):
    return typed_view(hand, ruleset=TOURNAMENT, auction=auction)


def calls(count):
    for seed in range(count):
        game = Game.deal(seed, ruleset="tournament")
        for _ in range(seed % 3):
            game.apply(POLICY.act(mover_view(game)))
        if game.phase == "auction":
            yield mover_view(game)


class Stubborn:
    def __init__(self, limit):
        self.limit = limit

    def act(self, view):
        is_listener = HOLD in view.legal_actions()
        if (view.bid if is_listener else view.next_bid or 999) > self.limit:
            return PASS
        return HOLD if is_listener else BID


@pytest.mark.parametrize("auction", ["", "18", "18 y", "p", "p 18"])
@pytest.mark.parametrize("limit", [20, 46, 264])
def test_the_limit_is_the_last_value_that_the_policy_stays_at(auction, limit):
    assert policys_limit(Stubborn(limit), to_call("CJ SJ CA CT CK C9 SA S7 D9 D7", auction)) == limit


def test_forehand_alone_needs_no_more_than_18():
    assert policys_limit(Stubborn(46), to_call("CJ SJ CA CT CK C9 SA S7 D9 D7", "p p")) == 18


def test_an_outlook_is_played_out_with_the_viewer_as_declarer():
    for view in calls(30):
        (game,) = view.sample_games(1, seed=1)
        for call in calls_to_win(view):
            game.apply(call)
        assert game.declarer == view.seat
        assert game.bid in (view.bid, view.next_bid)


def test_the_hint_the_prospects_and_the_outlook_give_one_advice():
    search, advised = SearchBot(POLICY, 0, 64), set()
    for view in calls(24):
        said, (first, *_) = ask(search, view), search.prospects(view)
        assert (said.actions[0] == PASS) == (first.actions == (PASS,)) == (said.outlook.limit == 0)
        assert said.outlook.limit == 0 or said.outlook.limit >= max(18, view.bid)
        advised.add(first.actions[0])
    assert advised == {PASS, BID, HOLD}


@pytest.mark.parametrize(
    ("hand", "call", "contract", "chances"),
    [
        ("DJ CT C9 SQ HT HQ DT DK D9 D7", PASS, "diamonds", (0, 0.5)),
        ("C7 C8 C9 S7 S8 H7 H8 H9 D7 D8", BID, "null", (0.99, 1)),
        ("CJ SJ HJ CA CT CK SA ST D9 D7", BID, "grand", (0.9, 1)),
    ],
)
def test_clear_hands_get_a_club_players_advice(hand, call, contract, chances):
    view = to_call(hand)
    outlook = JUDGE.outlook(view)
    assert JUDGE.prospects(view)[0].actions == (call,)
    assert outlook.contract == contract
    assert chances[0] <= outlook.win_chance <= chances[1]
    assert contract in str(ask(JUDGE, view))


def test_a_policy_that_would_bid_too_high_later_still_opens_with_a_sure_null():
    overbidder, view = load_bot("ppo-tournament-v1"), to_call("C7 C8 C9 S7 S8 H7 H8 H9 D7 D8")
    assert policys_limit(overbidder, view) > 59
    for search in (SearchBot(overbidder, seed) for seed in range(4)):
        bidding, passing = search.prospects(view)
        assert (bidding.actions, search.outlook(view).limit) == ((BID,), 59)
        assert bidding.points > passing.points


def test_a_hopeless_hand_passes_whatever_the_seed():
    view = to_call("CT C9 ST SQ HT HQ DT DK D9 D7")
    assert {SearchBot(POLICY, seed, 64).prospects(view)[0].actions for seed in range(10)} == {(PASS,)}


def test_the_errors_cover_other_seeds_estimates():
    view = to_call("CJ DJ CA CT C9 C7 SA S7 D9 D7")
    found = [SearchBot(POLICY, seed, 128).prospects(view, [[BID]])[0] for seed in range(40)]
    _, chances, points, win_errors, points_errors = zip(*found, strict=True)
    for values, errors in ((chances, win_errors), (points, points_errors)):
        assert np.mean(errors) == pytest.approx(1.96 * np.std(values), rel=0.35)


@pytest.mark.parametrize("auction", ["18 p p", "264 y"])
def test_there_is_no_outlook_for_a_seat_that_cannot_bid(auction):
    assert JUDGE.outlook(to_call("CJ SJ CA CT CK C9 SA S7 D9 D7", auction)) is None


def test_the_commands_advice_for_a_call_names_the_bot_that_gives_it(capsys):
    hint(["CJ SJ CA CT CK C9 SA S7 D9 D7"], ruleset="tournament", as_json=True)
    found = json.loads(capsys.readouterr().out)
    hint(["CJ SJ CA CT CK C9 SA S7 D9 D7"], bot=found["bot"], as_json=True)
    assert json.loads(capsys.readouterr().out) == found
    assert found["outlook"]["contract"] in ("clubs", "grand")
