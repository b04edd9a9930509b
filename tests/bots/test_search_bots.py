"""`pimc`, the worlds that it samples, and `oracle`."""

import copy
from collections import Counter
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from referee import DECK, suit_in_play
from search.test_solver import random_game

from skat_env import Game, SkatError, load_bot
from skat_env.bots import choose_action
from skat_env.bots.searching import candidates, inference, pimc
from skat_env.engine.cards import JACKS, card_set
from skat_env.game.seeds import random_streams
from skat_env.search import action_values, solver
from skat_env.search.openings import openings
from skat_env.search.worlds import sample_worlds


def mover_view(game):
    return game.view(game.to_move)


def hidden_cards(world):
    return (*world["hands"].tolist(), int(world["discards"]))


def all_fitting_deals(game):
    """Every way to lay out the cards that the mover cannot see, by brute force."""
    view, voids = mover_view(game), [set(), set(), set()]
    for trick in game.tricks:
        suits = [suit_in_play(DECK[card], game.contract) for card in trick.cards]
        for seat, suit in zip(trick.seats, suits, strict=True):
            voids[seat] |= {suits[0]} - {suit}
    unseen = set(range(32)) - {*view.hand, *view.plays, *view.discards}

    def possible_hands(seat):
        allowed = [card for card in unseen if suit_in_play(DECK[card], game.contract) not in voids[seat]]
        return [view.hand] if seat == view.seat else combinations(allowed, len(game.hands[seat]))

    return {
        (*map(card_set, hands), card_set(set(range(32)).difference(view.plays, *hands)))
        for hands in product(*map(possible_hands, range(3)))
        if len(set().union(*hands)) == sum(map(len, hands))
    }


@settings(max_examples=30)
@given(st.integers(0, 2**32), st.integers(22, 32))
def test_worlds_are_uniform_over_the_deals_that_fit(seed, actions):
    game = random_game(seed, actions)
    fitting = all_fitting_deals(game)
    worlds = sample_worlds(mover_view(game).struct, random_streams(seed), 30 * len(fitting))
    counts = Counter(map(hidden_cards, worlds))
    assert set(counts) == fitting
    chi_squared = sum((count - 30) ** 2 / 30 for count in counts.values())
    assert chi_squared < len(fitting) + 6 * (2 * len(fitting)) ** 0.5


@settings(max_examples=60)
@given(st.integers(0, 2**32), st.integers(0, 32))
def test_the_bots_worlds_are_legal_rounds_with_the_same_view(seed, actions):
    view = mover_view(random_game(seed, actions))
    for world in pimc._draw_worlds(view, pimc.SearchSettings(seed, 4)):
        world = Game.from_struct(world)
        replayed = Game(*world.dealt, declarer=view.declarer, leader=view.leader)
        for action in world.actions:
            replayed.apply(action)
        assert mover_view(replayed) == view


def test_a_defenders_worlds_follow_bayes_rule():
    game = next(
        game
        for game in (random_game(seed, 25) for seed in range(100))
        if game.to_move != game.declarer and len(all_fitting_deals(game)) > 50
    )
    played = int(game.struct["public"]["played"][0, game.declarer])
    contract = game.actions[2] - 32
    exact = {}
    for deal in all_fitting_deals(game):
        twelve = deal[game.declarer] | deal[3] | played
        pairs = np.unique((1 << openings(twelve, 0)[:, :2]).sum(axis=1))
        odds = np.exp(inference.evaluate_hands(twelve & ~pairs, pairs) / inference.TEMPERATURE)
        exact[deal] = odds[pairs == deal[3], contract].item() / odds.sum()
    uniform = sample_worlds(mover_view(game).struct, random_streams(0), 10_000)
    counts = Counter(
        map(hidden_cards, inference.resample_by_contract(uniform, 5000, np.random.default_rng(0)))
    )
    total = sum(exact.values())
    assert sum(abs(counts[deal] / 5000 - chance / total) for deal, chance in exact.items()) < 0.1


def test_a_defender_does_not_expect_jacks_among_the_discards():
    game, heuristic = Game.deal(seed=3), load_bot("heuristic")
    while game.to_move == game.declarer:
        game.apply(choose_action(heuristic, game))
    worlds = pimc._draw_worlds(mover_view(game), pimc.SearchSettings(0, 200))
    assert (worlds["discards"] & JACKS != 0).mean() < 0.05


def test_the_move_depends_on_the_view_and_the_seed_alone(monkeypatch):
    games = [random_game(seed, actions) for seed, actions in enumerate([0, 1, 2, *range(6, 30)])]
    bot = load_bot("pimc:4", seed=1)
    moves = [choose_action(bot, game) for game in games]
    assert all(move in game.legal_actions() for move, game in zip(moves, games, strict=True))

    views = np.concatenate([mover_view(game).struct for game in games])
    assert copy.deepcopy(bot).act_batch(views[::-1]).tolist() == moves[::-1]
    for game, move in zip(games, moves, strict=True):
        # Other hidden cards, a new bot, an empty table and no plans.
        other = Game.from_struct(sample_worlds(mover_view(game).struct, random_streams(9), 1))
        monkeypatch.setattr(solver._per_thread, "solver", solver.Solver())
        pimc._plan.cache_clear()
        assert choose_action(load_bot("pimc:4", seed=1), other) == move

    bot.seed(2)
    assert bot.act_batch(views).tolist() != moves


def test_it_plays_to_win_first_and_for_points_second():
    bot, wins_cost_points, points_decided = load_bot("pimc:16", seed=0), 0, 0
    for seed in range(300):
        game = random_game(seed, 18 + seed % 6)
        sign = 1 if game.to_move == game.declarer else -1
        worlds = pimc._draw_worlds(mover_view(game), bot._settings)
        values = np.array([list(action_values(Game.from_struct(world)).values()) for world in worlds])
        scores = list(zip(sign * (values > 60).sum(axis=0), sign * values.sum(axis=0), strict=True))
        wins, points = scores[game.legal_actions().index(choose_action(bot, game))]
        assert (wins, points) == max(scores)
        wins_cost_points += any(other_points > points for _, other_points in scores)
        points_decided += any(other_wins == wins and other < points for other_wins, other in scores)
    assert wins_cost_points > 0
    assert points_decided > 0


def test_the_search_can_overrule_the_first_opening_on_the_shortlist():
    bot, places = load_bot("pimc:4", seed=0), []
    for seed in range(8):
        game = Game.deal(seed)
        lines = candidates.heuristic_openings(card_set(game.legal_actions()), 0).tolist()
        while game.phase != "play":
            game.apply(choose_action(bot, game))
        places.append(lines.index(list(game.actions)))
    assert max(places) > 0


def test_a_forced_move_needs_no_search():
    game = next(game for seed in range(99) if len((game := random_game(seed, 4)).legal_actions()) == 1)
    nodes = solver.thread_solver().nodes
    assert [choose_action(load_bot("pimc"), game)] == game.legal_actions()
    assert solver.thread_solver().nodes == nodes


@pytest.mark.parametrize("actions", [0, 2, 15, 16, 18, 32])
def test_probabilities_are_on_legal_actions_and_peak_at_the_move(actions):
    bot, view = load_bot("pimc:8", seed=0), mover_view(random_game(5, actions))
    probabilities = bot.probabilities(view)
    assert probabilities.dtype == np.float32
    assert probabilities[view.legal_actions()].sum() == pytest.approx(1)
    assert probabilities.sum() == pytest.approx(1)
    assert probabilities.argmax() == bot.act(view)


def test_pimc_refuses_a_game_and_a_view_out_of_turn():
    game, bot = Game.deal(seed=0, declarer=0), load_bot("pimc")
    for ask in (bot.act, bot.probabilities):
        with pytest.raises(SkatError, match="takes a view"):
            ask(game)
        with pytest.raises(SkatError, match="seat to move"):
            ask(game.view(1))


@pytest.mark.parametrize("oracle_declares", [True, False])
def test_the_oracle_never_does_worse_than_the_solved_value(oracle_declares):
    oracle, other = load_bot("oracle"), load_bot("heuristic")
    for seed in range(3):
        game = Game.deal(seed)
        value = solver.solve(game)
        while not game.is_over:
            game.apply(
                choose_action(oracle if (game.to_move == game.declarer) == oracle_declares else other, game)
            )
        assert game.declarer_points >= value if oracle_declares else game.declarer_points <= value


def test_the_oracle_says_that_it_cheats():
    with pytest.raises(SkatError, match="cheats"):
        load_bot("oracle").act(mover_view(Game.deal(0)))
