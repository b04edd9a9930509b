"""`sample_games` against replays and full enumerations, and `rollout` against playing one game at a time."""

import math
import pickle
import random
from collections import Counter
from itertools import combinations, islice, permutations

import numpy as np
import pytest
from tournament_referee import positions

import skat_env
from skat_env import Game, Match, SkatError, load_bot, rollout
from skat_env.bots.base import Bot, choose_action
from skat_env.engine.state import VIEW
from skat_env.game import SeatView, Tables
from skat_env.game.settings import reward_weights
from skat_env.search.sampling import MAX_GAMES, sample_games

RULESETS = ("dealer-declares", "tournament")


def random_positions(seed, ruleset):
    if ruleset == "tournament":
        return [game.copy() for game in positions(seed)]
    games, chance = [Game.deal(seed, leader=seed % 3)], random.Random(seed)
    while legal := games[-1].legal_actions():
        games.append(games[-1].copy())
        games[-1].apply(chance.choice(legal))
    return games


def replayed(like, hands, skat, actions):
    declarer = None if like.ruleset.has_auction else like.declarer
    game = Game(hands, skat, declarer, like.leader, ruleset=like.ruleset)
    for action in actions:
        game.apply(action)
    return game


@pytest.mark.parametrize(("ruleset", "deals"), [("dealer-declares", 3), ("tournament", 40)])
def test_each_game_gives_the_view_and_replays_from_its_deal(ruleset, deals):
    seen = set()
    for seed in range(deals):
        for step, real in enumerate(random_positions(seed, ruleset)):
            kind = (real.phase, real.is_hand, real.announcement, real.declarer is None, len(real.plays) // 8)
            for seat in range(3) if kind not in seen or step % 16 == 0 else ():
                view = real.view(seat)
                for game in view.sample_games(2, step):
                    assert game.view(seat) == view
                    assert replayed(game, *game.dealt, game.actions).struct[0] == game.struct[0]
            seen.add(kind)
    assert {kind[0] for kind in seen} == set(real.ruleset.phase_names)
    if ruleset == "tournament":
        assert {("play", True, "ouvert", False, 0), ("over", False, None, True, 0)} <= seen


@pytest.mark.parametrize("ruleset", RULESETS)
def test_a_round_of_a_match_keeps_its_scores(ruleset):
    match = Match(3, ruleset=ruleset, max_rounds=3)
    for _ in islice(positions(3, match), 0, None, 5):
        for view in [match.view(1), *(game.view(2) for game in match.rounds[-1:])]:
            assert view.sample_games(1, 0)[0].view(view.seat) == view
    assert len(match.rounds) == 3


def layouts_that_fit(real, seat):
    """Every way for the cards to lie now: try all, and keep those whose replay gives the view."""
    view, hands = real.view(seat), real.hands
    first, second = (other for other in range(3) if other != seat)
    unseen = {*hands[first], *hands[second], *real.discards} - set(view.discards)
    played = [set(), set(), set()]
    for trick in real.tricks:
        for player, card in zip(trick.seats, trick.cards, strict=True):
            played[player].add(card)
    before_play = real.actions[: -len(real.plays)]
    for pair in [view.discards] if view.discards else combinations(sorted(unseen), 2):
        for hand in combinations(sorted(unseen - set(pair)), len(hands[first])):
            now = {seat: hands[seat], first: hand, second: unseen - {*pair, *hand}}
            dealt, skat = [played[each] | set(now[each]) for each in range(3)], view.skat or pair
            dealt[real.declarer] = (dealt[real.declarer] | set(pair)) - set(skat)
            discards = iter(pair)
            actions = [next(discards) if action < 32 else action for action in before_play]
            try:
                game = replayed(real, dealt, skat, [*actions, *real.plays])
            except SkatError:
                continue
            if game.view(seat) == view:
                yield game.hands


def assert_uniform(drawn, possible):
    counts, expected = Counter(drawn), len(drawn) / len(possible)
    assert set(counts) == set(possible)
    chi_square = sum((count - expected) ** 2 / expected for count in counts.values())
    assert chi_square < len(possible) + 5 * math.sqrt(2 * len(possible))


def endgames(ruleset):
    """For each kind of game, a position with two tricks and a bit to go."""
    found = {}
    for seed in range(60 if ruleset == "tournament" else 4):
        for game in positions(seed) if ruleset == "tournament" else random_positions(seed, ruleset):
            if len(game.plays) == 23 + seed % 2 and not game.is_over:
                found.setdefault(game.is_hand if ruleset == "tournament" else seed, game.copy())
    return list(found.values())


@pytest.mark.parametrize("ruleset", RULESETS)
def test_the_hidden_cards_are_uniform_over_a_full_enumeration(ruleset):
    sizes = []
    for real in endgames(ruleset):
        for seat in range(3):
            possible = list(layouts_that_fit(real, seat))
            games = real.view(seat).sample_games(20 * len(possible), seat)
            assert_uniform([game.hands for game in games], possible)
            sizes.append((len(possible), len(real.view(seat).discards)))
    without_voids = (90, 210)
    assert any(size > 1 and size not in without_voids for size, discards in sizes if not discards)


def test_the_skat_and_the_order_of_the_discards_are_uniform():
    real = random_positions(1, "dealer-declares")[-1]
    twelve = sorted([*real.dealt.hands[real.declarer], *real.skat])
    for seat in range(3):
        skats = [real.skat] if seat == real.declarer else combinations(twelve, 2)
        possible = [(skat, order) for skat in skats for order in permutations(real.discards)]
        games = real.view(seat).sample_games(20 * len(possible), 0)
        assert_uniform([(game.skat, game.discards) for game in games], possible)


def test_a_waiting_defender_cannot_tell_whether_one_card_is_discarded():
    """Each deal gives this view before the first discard, and after each of the twelve."""
    games = Game.deal(0, declarer=0).view(1).sample_games(1300, 0)
    places = [
        sorted(game.hands[0] + game.discards).index(game.discards[0]) if game.discards else None
        for game in games
    ]
    assert_uniform(places, [None, *range(12)])


def test_an_open_hand_stays_and_the_rest_moves():
    real = Game.deal(5, leader=0, ruleset="tournament")
    for action in ("pass", "pass", "bid", "hand", "null", "ouvert"):
        real.apply(action)
    games = real.view(1).sample_games(660, 0)
    assert {game.hands[0] for game in games} == {real.hands[0]}
    assert_uniform([game.skat for game in games], list(combinations(sorted(real.hands[2] + real.skat), 2)))


def test_games_are_seeded_and_independent():
    view = Game.deal(0, declarer=0).view(0)
    games, again, others = (view.sample_games(3, seed) for seed in (1, 1, 2))
    assert [game.hands for game in games] == [game.hands for game in again] != [game.hands for game in others]
    games[1].apply(games[1].legal_actions()[0])
    assert [len(pickle.loads(pickle.dumps(game)).actions) for game in games] == [0, 1, 0]
    assert view.sample_games(0) == []


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda view: view.sample_games(MAX_GAMES + 1), "from 0 to 1,000,000"),
        (lambda view: view.sample_games(2.5), "whole number"),
        (lambda view: view.sample_games(1, seed=-1), "seed"),
        (lambda view: sample_games(Game.deal(0), 1), "takes a view"),
        (lambda view: SeatView(np.zeros(1, VIEW)).sample_games(1), "no deal gives this view"),
        (lambda view: rollout(Game.deal(0)), "list of Games"),
        (lambda view: rollout([view]), "list of Games"),
        (lambda view: rollout([], "nobody"), "nobody"),
        (lambda view: rollout([Game.deal(0)], reward="fame"), "unknown reward"),
        (lambda view: rollout([Game.deal(0), Game.deal(0, ruleset="tournament")], "random"), "two rulesets"),
        (lambda view: rollout([Game.deal(0, ruleset="tournament")], Lowest()), "Lowest plays the ruleset"),
        (lambda view: rollout([Game.deal(0)], Lowest(lambda legal: 36)), "Lowest failed.*grand.*illegal"),
        (lambda view: rollout([Game.deal(0)], Lowest(lambda legal: 1 / 0)), "Lowest failed.*ZeroDivision"),
    ],
)
def test_bad_input_names_the_cause(call, cause):
    with pytest.raises(SkatError, match=cause):
        call(Game.deal(0).view(0))


class Lowest(Bot):
    rulesets = ("dealer-declares",)

    def __init__(self, choose=min):
        self.choose = choose

    def act(self, view):
        return self.choose(view.legal_actions())


@pytest.mark.parametrize("reward", ["win", "points", "score"])
@pytest.mark.parametrize("ruleset", RULESETS)
def test_a_rollout_pays_what_the_tables_pay_for_the_whole_round(ruleset, reward):
    bot = Lowest()
    bot.rulesets = None
    games = [game for seed in (0, 1) for game in random_positions(seed, ruleset)[::-12]]
    before = [game.struct.tobytes() for game in games]
    rewards = rollout(games, bot, reward=reward)
    assert [game.struct.tobytes() for game in games] == before
    tables = Tables(1, ruleset=ruleset)
    for game, found in zip(games, rewards, strict=True):
        tables.structs[:], played = replayed(game, *game.dealt, ()).struct, game.copy()
        while not played.is_over:
            played.apply(choose_action(bot, played))
        paid = sum(tables.apply([action], None, reward_weights(reward))[0] for action in played.actions)
        assert found == pytest.approx(paid, abs=1e-5)


def test_a_round_of_a_match_is_paid_like_one_on_its_own():
    game = Match(4).game
    alone = Game(*game.dealt, game.declarer)
    rewards = rollout([game, alone], Lowest())
    assert rewards[0].tolist() == rewards[1].tolist() != [0, 0, 0]


def test_a_bot_that_cheats_sees_the_sampled_cards():
    real = random_positions(2, "dealer-declares")[20]
    games = real.view(real.to_move).sample_games(8, 0)
    rewards = rollout(games, "oracle", reward="points")[:, real.declarer]
    assert rewards * 60 + 60 == pytest.approx([skat_env.solve(game) for game in games], abs=1e-3)


def test_a_seed_repeats_a_rollout():
    games = [Game.deal(0, ruleset="tournament")] * 16
    first, again, other = (rollout(games, "random", seed).tolist() for seed in (0, 0, 1))
    assert first == again == rollout(games, load_bot("random", 0)).tolist() != other
    assert rollout([]).shape == (0, 3)
