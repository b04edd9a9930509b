"""`pimc` in tournament Skat: its worlds, its auction and declaration, and its goal in the play."""

import numpy as np
import pytest
from tournament_deals import game_with, mover_view, play_deals

from skat_env import Game, SeatView, load_bot
from skat_env.bots.searching import pimc
from skat_env.bots.searching.inference import likely_worlds
from skat_env.engine.cards import GROUP_CARDS, HEARTS, JACKS, TRUMP_GROUP
from skat_env.engine.state import PLAYING
from skat_env.notation import TOURNAMENT_ACTION_NAMES as NAMES
from skat_env.search import makes

NO_JACKS = "CK CQ C8 SK SQ S9 HT HQ DK DQ"


@pytest.fixture(scope="module")
def views():
    """From deals with many odd actions: those before the first card, and those that are quick to solve."""
    bots, generator = [load_bot(name, seed=0) for name in ("heuristic", "random")], np.random.default_rng(0)
    seen = []

    def choose(views):
        early, late = views["public"]["phase"] != PLAYING, views["public"]["num_plays"] >= 15
        seen.append(views[early | late])
        is_odd = generator.random(len(views)) < np.where(views["public"]["declarer"] < 0, 0.2, 0.5) * early
        return np.where(is_odd, bots[1].act_batch(views), bots[0].act_batch(views))

    play_deals(choose, 300, seed=0)
    by_kind = {}
    for view in map(SeatView, np.concatenate(seen).reshape(-1, 1)):
        kind = (
            view.phase,
            view.contract == "null",
            view.is_hand,
            view.announcement,
            view.seat == view.declarer,
        )
        by_kind.setdefault(kind, []).append(view)
    return [view for alike in by_kind.values() for view in alike[:: max(1, len(alike) // 6)]]


def test_its_worlds_are_legal_games_with_the_same_view(views):
    for view in views:
        for world in map(Game.from_struct, likely_worlds(view, 0, 2, 4)):
            replayed = Game(*world.dealt, ruleset="tournament", leader=view.leader)
            for action in world.actions:
                replayed.apply(action)
            assert mover_view(replayed) == view


def mean_count(cards, among):
    return np.bitwise_count(cards & among).mean()


@pytest.mark.parametrize(("calls", "bidder"), [((48, "y", "p", 50), 2), (("p", 48), 2), ((48,), 1)])
def test_a_high_bidder_is_expected_to_hold_the_jacks(calls, bidder):
    game = game_with(NO_JACKS, bid=None)
    for call in calls:
        for action in game.actions_for_call(call):
            game.apply(action)
    hands = likely_worlds(mover_view(game), 0, 500, 10)["hands"]
    assert mean_count(hands[:, bidder], JACKS) > 2.1  # A uniform world has 1.8.


def test_after_two_passes_the_jacks_are_expected_in_the_skat():
    worlds = likely_worlds(mover_view(game_with(NO_JACKS, bid=None, then="pass pass")), 0, 500, 10)
    assert mean_count(worlds["skat"], JACKS) > 0.48  # A uniform world has 0.36.


@pytest.mark.parametrize("opening", ["pickup C8 S9", "hand"])
def test_a_defender_expects_the_declarer_to_hold_the_trumps(opening):
    game = game_with(NO_JACKS, then=f"{opening} hearts plain CK")
    worlds, trumps = likely_worlds(mover_view(game), 0, 500, 10), GROUP_CARDS[HEARTS, TRUMP_GROUP]
    assert mean_count(worlds["hands"][:, 0], trumps) > mean_count(worlds["hands"][:, 2], trumps) + 1.5
    # A Hand game's skat is as it was dealt, but hardly anybody puts a trump away.
    assert (mean_count(worlds["discards"], trumps) > 0.2) == game.is_hand


def test_the_move_is_legal_likeliest_and_depends_on_the_view_and_the_seed_alone(views):
    assert {view.phase for view in views} == set(views[0].ruleset.phase_names) - {"over"}
    bot = load_bot("pimc:2", seed=1)
    moves = [bot.act(view) for view in views]
    backwards = np.concatenate([view.struct for view in views[::-1]])
    assert load_bot("pimc:2", seed=1).act_batch(backwards).tolist() == moves[::-1]
    assert load_bot("pimc:2", seed=2).act_batch(backwards).tolist() != moves[::-1]
    for view, move in zip(views, moves, strict=True):
        probabilities = bot.probabilities(view)
        assert probabilities[view.legal_actions()].sum() == pytest.approx(1)
        assert probabilities.argmax() == move
        assert NAMES[move] != "jump"


def test_it_plays_the_card_that_makes_or_breaks_the_game_in_most_worlds(views):
    bot, decided = load_bot("pimc:4", seed=0), set()
    for view in (view for view in views if view.phase == "play"):
        wins = dict.fromkeys(view.legal_actions(), 0)
        for world in pimc._draw_worlds(view, bot._settings):
            for card in wins:
                game = Game.from_struct(world)
                game.apply(card)
                wins[card] += makes(game) == (view.seat == view.declarer)
        assert wins[bot.act(view)] == max(wins.values())
        if len(set(wins.values())) > 1:
            decided.add(view.contract == "null")
    assert decided == {True, False}


@pytest.mark.parametrize(
    ("hand", "skat", "bid", "then", "game"),
    [
        ("CJ SJ HJ CA CT CK CQ SA ST HA", "D7 D8", 18, "", ("grand", True, "ouvert")),
        ("C7 C8 C9 S7 S9 SJ H7 H8 D7 D9", "CT HA", 18, "", ("null", True, "ouvert")),
        ("DJ D7 D8 D9 DT DA C7 C9 S7 H7", "CJ DK", 36, "pickup", ("null", False, "ouvert")),
    ],
)
def test_the_declaration(hand, skat, bid, then, game):
    bot, played = load_bot("pimc:8", seed=0), game_with(hand, skat, bid=bid, then=then)
    while played.phase != "play":
        played.apply(bot.act(mover_view(played)))
    assert (played.contract, played.is_hand, played.announcement) == game


def test_its_playouts_overrule_the_heuristic_in_close_calls_only(views):
    bot, heuristic = load_bot("pimc:8", seed=0), load_bot("heuristic")
    assert any(bot.act(view) != heuristic.act(view) for view in views if view.phase != "play")
    for hand, call in ((NO_JACKS, "pass"), ("CJ SJ CA CT SA ST HA H7 D8 D7", "hold")):
        assert NAMES[bot.act(mover_view(game_with(hand, bid=None, then="bid")))] == call
