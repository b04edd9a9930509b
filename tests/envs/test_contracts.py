"""What PettingZoo, Gymnasium and SB3 promise their users, beyond what their checkers test."""

import copy
import pickle
import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import gymnasium
import numpy as np
import pytest
from pettingzoo.utils.wrappers import BaseWrapper, TerminateIllegalWrapper
from scripted import AGENTS, HANDS, SKAT

import skat_env
from skat_env import BatchEnv, IllegalActionError, MalformedActionError, SkatError
from skat_env.envs.single_seat import SingleSeatEnv
from skat_env.envs.vector import SkatVectorEnv

MAKERS = [skat_env.env, skat_env.parallel_env, lambda: BatchEnv(2), SingleSeatEnv, lambda: SkatVectorEnv(2)]
gymnasium_envs = pytest.mark.parametrize("make", [SingleSeatEnv, lambda *bots: SkatVectorEnv(2, *bots)])


def next_deal(env, **arguments):
    env.reset(**arguments)
    return env.state().tobytes()


def first_legal(env):
    return env.last()[0]["action_mask"].argmax()


@pytest.mark.parametrize("make", MAKERS)
def test_copies_differ_until_the_first_reset_and_go_on_alike_after_it(make):
    env = make()
    template = pickle.dumps(env)
    assert len({next_deal(pickle.loads(template)) for _ in range(4)}) == 4
    env.reset()
    assert next_deal(copy.deepcopy(env)) == next_deal(env)


def test_copies_of_a_seeded_batch_are_alike_from_the_start():
    batch = BatchEnv(2, seed=0)
    assert next_deal(copy.deepcopy(batch)) == next_deal(batch)


def test_the_opponents_of_unseeded_copies_differ_too():
    template, options = SingleSeatEnv("random"), {"hands": HANDS, "skat": SKAT, "declarer": 1}
    assert len({next_deal(copy.deepcopy(template), options=options) for _ in range(6)}) > 2


@gymnasium_envs
def test_np_random_seed_repeats_an_unseeded_run(make):
    env, again = make("random"), make("random")
    assert next_deal(env) == next_deal(again, seed=env.np_random_seed)
    assert next_deal(env) == next_deal(again)


@gymnasium_envs
def test_setting_np_random_or_giving_a_seed_sequence_seeds_the_deals(make):
    used, fresh = make("random"), make("random")
    used.reset(seed=1)
    used.np_random, fresh.np_random = np.random.default_rng(5), np.random.default_rng(5)
    assert next_deal(used) == next_deal(fresh) != next_deal(used)
    assert next_deal(used, seed=np.random.SeedSequence(7)) == next_deal(fresh, seed=7)


def test_a_list_of_seeds_and_a_mask_deal_as_in_gymnasiums_own_vector_env():
    ours, theirs = (gymnasium.make_vec("skat_env:Skat-v0", 3, mode) for mode in (None, "sync"))
    for seeds, mask in (([4, 4, 9], [1, 1, 1]), ([None, 3, None], [1, 1, 1]), ([5, 6, 7], [0, 1, 0])):
        shown = [
            envs.reset(seed=seeds, options={"reset_mask": np.array(mask, bool)}) for envs in (ours, theirs)
        ]
        assert np.array_equal(shown[0][0], shown[1][0])


@pytest.mark.parametrize("autoreset_mode", ["NextStep", "SameStep"])
def test_a_time_limit_truncates_as_in_gymnasiums_own_vector_env(autoreset_mode):
    settings, autoreset = {"max_episode_steps": 11}, {"autoreset_mode": autoreset_mode}
    ours = gymnasium.make_vec("skat_env:Skat-v0", 4, **settings, **autoreset)
    theirs = gymnasium.make_vec("skat_env:Skat-v0", 4, "sync", autoreset, **settings)
    theirs.reset(seed=[0, 1, 2, 3])
    ours.reset(seed=[0, 1, 2, 3])
    ends = np.zeros(2)
    for _ in range(30):
        actions = ours.action_masks().argmax(axis=1)
        step = ours.step(actions)
        np.testing.assert_equal(step[:4], theirs.step(actions)[:4])
        ends += step[2].sum(), step[3].sum()
    assert ends.all()
    assert "autoreset_mode" not in SingleSeatEnv.metadata


@pytest.mark.parametrize("wrap", [lambda env: env, BaseWrapper])
def test_nothing_of_an_episode_can_be_read_before_the_reset(wrap):
    env = wrap(skat_env.env())
    for name in (
        "agents",
        "num_agents",
        "agent_selection",
        "rewards",
        "terminations",
        "truncations",
        "infos",
    ):
        with pytest.raises(AttributeError, match=r"call reset\(\) first"):
            getattr(env.unwrapped if name == "num_agents" else env, name)
    with pytest.raises((SkatError, AttributeError), match=r"call reset\(\) first"):
        list(env.agent_iter())


def test_a_loop_that_forgets_to_step_is_stopped():
    env = skat_env.env()
    env.reset()
    assert len(list(env.agent_iter(1))) == 1
    with pytest.raises(SkatError, match=r"call step\(\)"):
        list(env.agent_iter(2))


@pytest.mark.parametrize("flag", ["truncations", "terminations"])
@pytest.mark.parametrize("stopped", [AGENTS, AGENTS[1:2]])
def test_agents_that_a_wrapper_stops_leave_with_their_rewards_and_take_the_others_along(flag, stopped):
    env = skat_env.env(reward="score")
    env.reset(seed=0)
    for _ in range(6):
        env.step(first_legal(env))
    getattr(env, flag).update(dict.fromkeys(stopped, True))
    total, left = 0.0, []
    for agent in env.agent_iter(10):
        _, reward, terminated, truncated, _ = env.last()
        total += reward
        if terminated or truncated:
            left.append(agent)
            with pytest.raises(IllegalActionError, match="with None"):
                env.step(0)
        env.step(None if terminated or truncated else first_legal(env))
    assert (sorted(left), env.agents) == (list(AGENTS), [])
    assert total * 120 == pytest.approx(sum(env.match.scores))
    assert total > 0


@pytest.mark.parametrize("flat", [False, True])
def test_pettingzoos_own_wrapper_for_illegal_moves_works(flat):
    env = TerminateIllegalWrapper(skat_env.env(flat=flat), illegal_reward=-3)
    env.reset(options={"declarer": 1})
    env.step(36)
    rewards = {}
    for agent in env.agent_iter():
        rewards[agent] = env.last()[1]
        env.step(None)
    assert rewards == {"player_0": 0, "player_1": -3, "player_2": 0}


def test_the_parallel_api_always_names_the_mover_and_never_alters_what_it_has_returned():
    env = skat_env.parallel_env()
    with pytest.raises(SkatError, match=r"call reset\(\) first"):
        env.step({})
    observations, infos = env.reset(seed=0)
    with pytest.raises(MalformedActionError, match=f"action for {infos['player_0']['active_agent']}"):
        env.step({})
    kept = []
    while env.agents:
        (mover,) = (agent for agent in env.agents if observations[agent]["action_mask"].any())
        kept.append((mover, infos, env.agents))
        observations, *_, infos = env.step({mover: observations[mover]["action_mask"].argmax()})
    for mover, infos, agents in kept:
        assert [infos[agent]["active_agent"] for agent in agents] == [mover] * 3


@pytest.mark.filterwarnings("ignore:.*forfeits")
@pytest.mark.parametrize("ruleset", ["dealer-declares", "tournament"])
def test_a_flat_observation_has_its_mask_in_the_infos(ruleset):
    flat, nested = (skat_env.env("match", flat=flat, ruleset=ruleset) for flat in (True, False))
    flat.reset(seed=0)
    nested.reset(seed=0)
    for step in range(51):
        for agent in AGENTS:
            assert flat.observe(agent) in flat.observation_space(agent)
            shown = {"observation": flat.observe(agent), "action_mask": flat.infos[agent]["action_mask"]}
            np.testing.assert_equal(shown, nested.observe(agent))
        mask = nested.last()[0]["action_mask"]
        for env in (flat, nested):
            env.step(mask.argmax() if step < 49 else mask.argmin() if step == 49 else None)


def test_supersuit_pads_and_stacks_flat_observations():
    supersuit = pytest.importorskip("supersuit")

    def wrap(env):
        return supersuit.frame_stack_v1(supersuit.pad_action_space_v0(supersuit.pad_observations_v0(env)), 2)

    env, parallel = (
        wrap(make(flat=True, illegal_action="raise")) for make in (skat_env.env, skat_env.parallel_env)
    )
    env.reset(seed=0)
    _, infos = parallel.reset(seed=0)
    for _ in range(33):
        observation, *_, info = env.last()
        assert np.array_equal(observation[339:], env.unwrapped.observe(env.agent_selection))
        env.step(info["action_mask"].argmax())
        *_, infos = parallel.step({agent: infos[agent]["action_mask"].argmax() for agent in infos})
    assert parallel.agents == []
    assert env.unwrapped.match.game.actions == parallel.unwrapped.match.game.actions


@pytest.mark.parametrize(
    "make", [BatchEnv, lambda rows: SkatVectorEnv(rows, role="declarer", illegal_action="raise")]
)
def test_two_threads_take_turns(make):
    shared, twin, start = make(5000), make(5000), threading.Barrier(2)
    shared.reset(seed=0)
    twin.reset(seed=0)

    def step(actions):
        start.wait()
        shared.step(actions)

    with ThreadPoolExecutor(2) as pool:
        for _ in range(12):  # No action is legal twice in a row, so just one call can succeed.
            actions = skat_env.observe(twin.views())[1].argmax(axis=1)
            errors = [future.exception() for future in [pool.submit(step, actions) for _ in range(2)]]
            twin.step(actions)
            assert {type(error) for error in errors} == {type(None), IllegalActionError}
            assert np.array_equal(shared.tables.structs, twin.tables.structs)


@pytest.fixture
def sb3_envs():
    pytest.importorskip("sb3_contrib")
    from skat_env.envs.sb3 import SB3VecEnv

    envs = SB3VecEnv(3, ruleset="tournament", max_episode_steps=2)
    envs.reset()
    return envs


def test_each_sb3_row_looks_like_a_single_env(sb3_envs):
    single = SingleSeatEnv(ruleset="tournament")
    for name in ("observation_space", "action_space"):
        assert sb3_envs.get_attr(name) == [getattr(single, name)] * 3
    np.testing.assert_equal(sb3_envs.env_method("reset", seed=8, indices=1), [single.reset(seed=8)])
    for name in ("action_masks", "state", "view"):
        assert np.all(sb3_envs.get_attr(name, -2)[0]() == getattr(single, name)())
        assert np.all(sb3_envs.env_method(name)[1] == getattr(single, name)())
    with pytest.raises(IndexError):
        sb3_envs.get_attr("render_mode", [3])
    with pytest.warns(UserWarning, match="rgb_array"):
        assert sb3_envs.get_images() == [None] * 3


def test_sb3_gets_reset_infos_and_hears_of_a_time_limit(sb3_envs):
    for _ in range(2):
        np.testing.assert_equal(
            [info["action_mask"] for info in sb3_envs.reset_infos], sb3_envs.action_masks()
        )
        for _ in range(2):  # The highest action is to jump, hold or play Hand, which never ends a deal.
            *_, is_done, infos = sb3_envs.step(sb3_envs.action_masks().cumsum(axis=1).argmax(axis=1))
        assert is_done.tolist() == [info["TimeLimit.truncated"] for info in infos] == [True] * 3


def test_a_subclass_keeps_its_own_name():
    class Mine(skat_env.env):
        metadata = skat_env.env.metadata | {"name": "mine_v1"}

    assert str(Mine()) == str(Mine(ruleset="tournament")) == "mine_v1"


def test_the_parallel_api_takes_actions_that_are_made_on_demand():
    env = skat_env.parallel_env()
    env.reset(seed=0)
    card = first_legal(env.aec_env)
    env.step(defaultdict(lambda: card))
    assert env.unwrapped.match.game.discards == (card,)
