"""Other libraries' own checks, registries and wrappers. `.ci/compat` runs this file at other versions."""

import subprocess
import sys
from functools import partial

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers import vector as vector_wrappers
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test, render_test, seed_test

import skat_env

ID, TOURNAMENT_ID = "skat_env:Skat-v0", "skat_env:SkatTournament-v0"
TOURNAMENT = {"ruleset": "tournament"}
SHORT_LIST = {"ruleset": "tournament", "mode": "match", "max_rounds": 2}

# The checkers play without the mask.
pytestmark = pytest.mark.filterwarnings("ignore:.*forfeits")


@pytest.mark.parametrize(
    "settings", [{}, {"role": "declarer"}, {"role": "defender", "mode": "match"}, TOURNAMENT, SHORT_LIST]
)
def test_gymnasiums_check_env_has_no_complaint(settings, recwarn):
    check_env(gymnasium.make(ID, **settings).unwrapped)
    assert [str(warning.message) for warning in recwarn if "WARN" in str(warning.message)] == []


@pytest.mark.parametrize(
    "settings", [{}, {"opponents": "random", "mode": "match", "render_mode": "rgb_array"}, TOURNAMENT]
)
def test_sb3s_check_env(settings):
    checker = pytest.importorskip("stable_baselines3.common.env_checker")
    checker.check_env(gymnasium.make(ID, **settings), skip_render_check=False)


@pytest.mark.filterwarnings(
    "ignore::UserWarning:pettingzoo.test.api_test"
)  # Advice against dict observations.
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"mode": "match", "reward": "score"},
        {"render_mode": "ansi"},
        TOURNAMENT,
        SHORT_LIST,
        {"flat": True},
    ],
)
def test_pettingzoos_api_and_seed_tests(settings):
    api_test(skat_env.env(**settings), num_cycles=200)
    seed_test(lambda: skat_env.env(**settings), num_cycles=50)


@pytest.mark.parametrize("settings", [{}, TOURNAMENT])
def test_pettingzoos_render_test(settings):
    render_test(partial(skat_env.env, **settings))


@pytest.mark.parametrize("settings", [{}, TOURNAMENT, {"flat": True}])
def test_pettingzoos_parallel_tests(settings):
    parallel_api_test(skat_env.parallel_env(mode="match", **settings), num_cycles=400)
    parallel_seed_test(partial(skat_env.parallel_env, **settings))


def test_the_parallel_api_takes_only_the_movers_action_and_pays_each_seat_once():
    env = skat_env.parallel_env(illegal_action="raise")
    observations, _ = env.reset(seed=2)
    totals, steps = dict.fromkeys(env.agents, 0.0), 0
    while env.agents:
        assert sum(seen["action_mask"].any() for seen in observations.values()) == 1
        actions = {agent: seen["action_mask"].argmax() for agent, seen in observations.items()}
        observations, rewards, *_ = env.step(actions)
        totals, steps = {agent: totals[agent] + rewards[agent] for agent in totals}, steps + 1
    game = env.unwrapped.match.game
    stake = 1 if game.declarer_won else -1
    assert steps == 33
    assert list(totals.values()) == [stake if seat == game.declarer else -stake / 2 for seat in range(3)]


@pytest.mark.parametrize("imports", ["skat_env, gymnasium, pettingzoo", "pettingzoo, gymnasium, skat_env"])
def test_the_registries_know_skat_in_any_import_order(imports):
    script = f"""
import {imports}
assert gymnasium.spec("Skat-v0").vector_entry_point
if hasattr(pettingzoo, "spec"):
    assert pettingzoo.spec("aec", "skat_v0") and pettingzoo.spec("parallel", "skat_v0")
"""
    subprocess.run([sys.executable, "-W", "error::UserWarning", "-c", script], check=True)


def test_importing_the_package_loads_no_rl_library():
    script = "import sys, skat_env; assert not {'gymnasium', 'pettingzoo', 'numpy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.skipif(not hasattr(pettingzoo, "make"), reason="PettingZoo has a registry from 1.27 on")
def test_pettingzoos_make_passes_settings_on():
    env = pettingzoo.make("aec", "skat_v0", mode="match", target=200)
    env.reset(seed=0)
    assert env.match.game.target == 200
    assert isinstance(pettingzoo.make("parallel", "skat_v0"), pettingzoo.ParallelEnv)
    for api in ("aec", "parallel"):
        env = pettingzoo.make(api, "skat_tournament_v0")
        assert (str(env), env.action_space("player_0").n) == ("skat_tournament_v0", 48)


def test_gymnasium_has_an_id_for_tournament_skat():
    assert gymnasium.make(TOURNAMENT_ID).action_space.n == 48
    assert gymnasium.make_vec(TOURNAMENT_ID, 2).single_action_space.n == 48


def test_gymnasiums_vector_wrappers_count_whole_episodes():
    envs = gymnasium.make_vec(ID, num_envs=6, role="declarer", illegal_action="raise")
    envs = vector_wrappers.NormalizeObservation(vector_wrappers.RecordEpisodeStatistics(envs))
    _, infos = envs.reset(seed=0)
    episodes = []
    for _ in range(2 * 14):
        *_, infos = envs.step(infos["action_mask"].argmax(axis=1))
        if "episode" in infos:
            episodes += zip(infos["episode"]["l"], abs(infos["episode"]["r"]), strict=True)
    assert episodes == [(13, 1)] * 12


def test_only_gymnasiums_from_1_4_count_whole_episodes_with_same_step_autoreset():
    envs = gymnasium.make_vec(ID, role="defender", autoreset_mode="SameStep")
    envs = vector_wrappers.RecordEpisodeStatistics(envs)
    _, infos = envs.reset(seed=0)
    for _ in range(20):
        *_, infos = envs.step(infos["action_mask"].argmax(axis=1))
    is_mended = [int(part) for part in gymnasium.__version__.split(".")[:2]] >= [1, 4]
    assert list(envs.length_queue) == [10, 10 if is_mended else 9]


def test_gymnasium_splits_vector_infos_into_those_of_single_envs():
    _, infos = vector_wrappers.DictInfoToList(gymnasium.make_vec(ID, num_envs=3)).reset(seed=0)
    np.testing.assert_equal(infos[0], gymnasium.make(ID).reset(seed=0)[1])


@pytest.mark.parametrize("vectorization_mode", ["sync", "async"])
def test_gymnasiums_own_vector_envs_work_even_under_spawn(vectorization_mode):
    context = {"context": "spawn"} if vectorization_mode == "async" else {}
    envs = gymnasium.make_vec(ID, 1, vectorization_mode, context, role="defender", illegal_action="raise")
    _, infos = envs.reset(seed=0)
    ends = []
    for _ in range(11):
        _, _, terminated, _, infos = envs.step(envs.action_space.sample(tuple(infos["action_mask"])))
        ends.append(bool(terminated[0]))
    envs.close()
    assert ends == [False] * 9 + [True, False]


def test_gymnasium_records_a_video(tmp_path):
    moviepy = pytest.importorskip("moviepy")
    env = gymnasium.make(ID, role="defender", render_mode="rgb_array")
    env = gymnasium.wrappers.RecordVideo(env, str(tmp_path / "videos"), episode_trigger=lambda _: True)
    _, info = env.reset(seed=0)
    for _ in range(10):
        *_, info = env.step(info["action_mask"].argmax())
    last_frame = env.unwrapped.render()
    env.close()
    (path,) = (tmp_path / "videos").glob("*.mp4")
    with moviepy.VideoFileClip(path) as clip:
        frames = list(clip.iter_frames())
    assert len(frames) == 11
    assert np.abs(frames[-1].astype(int) - last_frame).mean() < 5
