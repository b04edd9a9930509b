"""An illegal action never pays better than legal play, under any ruleset, mode and mix of rewards."""

import copy
import itertools
import random

import numpy as np
import pytest

import skat_env
from skat_env.engine.state import BID, HAND, JUMP, PASS
from skat_env.envs import SingleSeatEnv, SkatVectorEnv
from skat_env.game import find_ruleset

pytestmark = pytest.mark.filterwarnings("ignore:.*forfeits")

SCHEMES = ("win", "points", "score")
DISCOUNTS = (1.0, 0.99, 0.5)
GAMES = [
    {},
    {"mode": "match", "target": 150},
    {"mode": "match", "target": 1000, "max_rounds": 3},
    {"ruleset": "tournament"},
    {"ruleset": "tournament", "mode": "match", "max_rounds": 3},
]
each_game = pytest.mark.parametrize("game", GAMES, ids=str)


def random_mix(rng):
    schemes = rng.sample(SCHEMES, rng.randint(1, 3))
    return {scheme: rng.choice([-7.5, -1, 0.01, 1, 20]) for scheme in schemes}


def reckless(legal, rng):
    """Random play that mostly bids to the top, where the greatest losses are."""
    return next(
        (action for action in (JUMP, BID) if action in legal and rng.random() < 0.99), rng.choice(legal)
    )


def discounted(rewards, discount):
    return sum(reward * discount**delay for delay, reward in enumerate(rewards))


def forfeited(env):
    """Each seat's reward if the mover forfeits in a copy of this environment."""
    env = copy.deepcopy(env)
    env.step(int(env.last()[0]["action_mask"].argmin()))
    assert all(env.terminations.values())
    return env.rewards


@each_game
@pytest.mark.parametrize("seed", range(8))
def test_a_forfeit_pays_no_more_than_playing_on(game, seed):
    rng = random.Random(seed)
    env = skat_env.env(reward=random_mix(rng), **game)
    env.reset(seed)
    forfeits, paid = [], []
    while not any(env.terminations.values()):
        if not paid or rng.random() < 0.1:
            forfeits.append((len(paid), env.agent_selection, forfeited(env)))
        env.step(reckless(env.match.legal_actions(), rng))
        paid.append(env.rewards)
    for (step, offender, rewards), discount in itertools.product(forfeits, DISCOUNTS):
        assert rewards[offender] <= discounted([each[offender] for each in paid[step:]], discount) + 1e-9
        assert sum(rewards.values()) == rewards[offender] <= -1


@pytest.mark.parametrize(("scheme", "weight"), list(itertools.product(SCHEMES, (30, -30))))
def test_a_forfeit_pays_no_more_than_a_list_of_the_greatest_losses(scheme, weight):
    env = skat_env.env("match", {scheme: weight}, max_rounds=3, ruleset="tournament")
    env.reset(seed=0, options={"leader": 0})
    forfeit, totals = min(forfeited(env).values()), np.zeros(3)
    diamonds = find_ruleset("tournament").parse_action("diamonds")
    while not env.match.is_over:
        legal = env.match.legal_actions()
        plan = (JUMP, BID, HAND, diamonds) if env.agent_selection == "player_0" else (PASS,)
        env.step(next((action for action in plan if action in legal), legal[0]))
        totals += list(env.rewards.values())
    assert env.match.scores == (-3 * 590, 3 * 40, 3 * 40)
    assert forfeit <= totals.min() + 1e-9


@each_game
@pytest.mark.parametrize("autoreset_mode", ["NextStep", "SameStep", "Disabled"])
def test_one_seat_against_bots_gains_nothing_by_a_forfeit(game, autoreset_mode):
    rng = random.Random(autoreset_mode)
    settings = {"opponents": "random", "reward": random_mix(rng), **game}
    for env in (SingleSeatEnv(**settings), SkatVectorEnv(autoreset_mode=autoreset_mode, **settings)):
        env.reset(seed=1)
        shape, forfeits, paid, is_over = env.action_space.shape, {}, [], False
        while not is_over:
            mask = env.action_masks().ravel()
            if len(paid) % 4 == 0:
                forfeits[len(paid)] = copy.deepcopy(env).step(np.full(shape, mask.argmin()))[1]
            _, reward, is_over, *_ = env.step(np.full(shape, reckless(np.flatnonzero(mask).tolist(), rng)))
            paid.append(reward)
        for (step, forfeit), discount in itertools.product(forfeits.items(), DISCOUNTS):
            assert forfeit <= discounted(paid[step:], discount) + 1e-4


@pytest.mark.parametrize(
    ("settings", "reward"),
    [
        ({}, -1),
        ({"mode": "match"}, -1),
        ({"reward": "score"}, -1),
        ({"mode": "match", "reward": "points"}, -8),
        ({"ruleset": "tournament"}, -7),
        ({"ruleset": "tournament", "mode": "match"}, -227),
    ],
)
def test_every_environment_pays_the_same_for_a_forfeit(settings, reward):
    parallel = skat_env.parallel_env(**settings)
    observations, _ = parallel.reset(seed=0)
    actions = {agent: seen["action_mask"].argmin() for agent, seen in observations.items()}
    assert sorted(parallel.step(actions)[1].values()) == [reward, 0, 0]
    for env in (SingleSeatEnv("random", **settings), SkatVectorEnv(2, "random", **settings)):
        _, info = env.reset(seed=0)
        assert np.all(env.step(info["action_mask"].argmin(axis=-1))[1] == reward)


def test_sb3_gets_the_forfeits_reward():
    envs = pytest.importorskip("skat_env.envs.sb3").SB3VecEnv(2, opponents="random", ruleset="tournament")
    envs.reset()
    assert envs.step(envs.action_masks().argmin(axis=1))[1].tolist() == [-7, -7]


def test_a_forfeit_costs_only_the_rounds_that_are_left():
    envs = SkatVectorEnv(1, "random", mode="match", reward="points", target=1000, max_rounds=3)
    envs.reset(seed=0)
    while envs.tables.game(0).round_index == 0:
        envs.step(envs.action_masks().argmax(axis=1))
    assert envs.step(envs.action_masks().argmin(axis=1))[1] == -2
