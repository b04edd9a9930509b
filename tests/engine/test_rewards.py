"""The three reward schemes in both modes, against values worked out on paper and against the referee."""

import random

import numpy as np
import pytest
import referee
from scripted import (
    AGENTS,
    SCRIPT_IDS,
    as_options,
    find_round,
    finish,
    ids,
    random_deal,
    scripted_deals,
)

import skat_env

SCHEMES = ["win", "points", "score"]


def payments(actions, deals, declarer=0, **settings):
    """Play an episode to its end. Return the rewards of each step that paid any, by step number."""
    env = skat_env.env(**settings)
    env.reset(options={"declarer": declarer, "deals": deals})
    paid = {}
    for step, action in enumerate(actions, 1):
        assert not any(env.terminations.values())
        env.step(action)
        if any(rewards := [env.rewards[agent] for agent in AGENTS]):
            paid[step] = pytest.approx(rewards)
    assert all(env.terminations.values())
    return paid


SCORE_PAYMENTS = {
    6: [2 / 120, 0, 0],
    9: [2 / 120, 0, 0],
    12: [2 / 120, 0, 0],
    15: [11 / 120, 0, 0],
    18: [13 / 120, 0, 0],
    21: [0, 15 / 120, 0],
    24: [0, 0, 11 / 120],
    27: [0, 0, 16 / 120],
    30: [0, 0, 12 / 120],
    33: [(15 + 21) / 120, 0, 0],
}


@pytest.mark.parametrize(
    ("reward", "expected"),
    [
        ("win", {33: [1, -0.5, -0.5]}),
        ("points", {33: [0.1, -0.05, -0.05]}),
        ("score", SCORE_PAYMENTS),
        ({"win": 0.5, "points": 2}, {33: [0.7, -0.35, -0.35]}),
    ],
)
def test_a_round(reward, expected):
    assert payments(SCRIPT_IDS, scripted_deals(1), reward=reward) == expected


def test_the_declarer_is_paid_at_any_seat():
    assert payments(SCRIPT_IDS, scripted_deals(1, first_declarer=2), declarer=2) == {33: [-0.5, -0.5, 1]}


@pytest.mark.parametrize(
    ("points", "reward", "expected"),
    [
        (60, "win", {33: [-1, 0.5, 0.5]}),
        (60, "points", {}),
        (61, "win", {33: [1, -0.5, -0.5]}),
        (30, "points", {33: [-0.5, 0.25, 0.25]}),
    ],
)
def test_close_and_lost_rounds(points, reward, expected):
    hands, skat, actions = find_round(lambda scores: scores[0] == points)
    assert payments(ids(actions), as_options([(hands, skat)]), reward=reward) == expected


SECOND_ROUND_SCORES = {33 + step: [third, *others] for step, (*others, third) in SCORE_PAYMENTS.items()}


@pytest.mark.parametrize(
    ("reward", "expected"),
    [
        ("win", {66: [1, -0.5, -0.5]}),
        ("points", {33: [0.1, -0.05, -0.05], 66: [-0.05, 0.1, -0.05]}),
        ("score", SCORE_PAYMENTS | SECOND_ROUND_SCORES),
    ],
)
def test_a_match_of_two_rounds(reward, expected):
    assert payments(SCRIPT_IDS * 2, scripted_deals(2), mode="match", target=100, reward=reward) == expected


def test_the_match_pays_who_was_first_to_the_target_and_not_who_won_the_round():
    assert payments(SCRIPT_IDS, scripted_deals(1), mode="match", target=35) == {33: [-0.5, -0.5, 1]}


def test_a_shared_win_splits_evenly():
    hands, skat, actions = find_round(lambda scores: scores[0] < scores[1] == scores[2])
    two_way = payments(ids(actions), as_options([(hands, skat)]), mode="match", max_rounds=1)
    assert two_way == {33: [-0.5, 0.25, 0.25]}
    assert payments(SCRIPT_IDS * 3, scripted_deals(3), mode="match", max_rounds=3) == {}


@pytest.mark.parametrize("reward", SCHEMES)
@pytest.mark.parametrize(("mode", "target"), [("round", None), ("match", 150)])
def test_rewards_and_scores_agree_with_the_referee_at_every_step(mode, target, reward):
    rng, env = random.Random(0), skat_env.env(mode, reward, target=target, max_rounds=3 if target else None)
    for _ in range(30):
        deals, declarer = [random_deal(rng) for _ in range(3 if target else 1)], rng.randrange(3)
        env.reset(options={"declarer": declarer, "deals": as_options(deals)})
        plain = referee.Episode(deals, declarer, target, 3)
        while not plain.is_over:
            assert env.agent_selection == AGENTS[plain.round.to_move]
            action = rng.choice(plain.round.legal())
            env.step(*ids([action]))
            assert [env.rewards[agent] for agent in AGENTS] == pytest.approx(plain.act(action)[reward])
            assert [env.infos[agent]["scores"].tolist() for agent in AGENTS] == [plain.scores] * 3
            assert list(env.terminations.values()) == [plain.is_over] * 3


@pytest.mark.parametrize("mode", ["round", "match"])
def test_last_pays_each_reward_exactly_once(mode):
    rng, scores, wins = random.Random(0), skat_env.env(mode, "score"), skat_env.env(mode, "win")
    for seed in range(10):
        scores.reset(seed)
        assert finish(scores, rng) == pytest.approx(np.array(scores.match.scores) / 120)
        wins.reset(seed)
        assert sorted(finish(wins, rng)) in ([-0.5, -0.5, 1], [-1, 0.5, 0.5])
