"""The AEC environment: PettingZoo's checks, options, bad input, and faults that similar projects had."""

import copy
import pickle
import random
import warnings

import numpy as np
import pytest
from pettingzoo.test import api_test, seed_test
from pettingzoo.test.state_test import state_test
from scripted import AGENTS, HANDS, SCRIPT_IDS, SKAT, finish, ids, legal_in, scripted_deals, snapshot

import skat_env
from skat_env import Game, IllegalActionError, MalformedActionError, SkatError
from skat_env.envs.aec import parallel_env

both_modes = pytest.mark.parametrize("mode", ["round", "match"])


def started(seed=0, steps=0, **settings):
    env, rng = skat_env.env(**settings), random.Random(0)
    env.reset(seed)
    for _ in range(steps):
        env.step(rng.choice(legal_in(env)))
    return env


def future(env):
    """What an environment shows now, when its episode ends, and in the next one."""
    shown = [snapshot(env), finish(env, random.Random(0)), env.match.scores]
    env.reset()
    return [*shown, snapshot(env)]


def an_illegal_action(env):
    return min(set(range(37)).difference(legal_in(env)))


@both_modes
@pytest.mark.parametrize("reward", ["win", "points", "score"])
@pytest.mark.filterwarnings("ignore::UserWarning")  # It frowns on any dict observation but PettingZoo's own.
def test_pettingzoos_api_test(mode, reward):
    api_test(skat_env.env(mode, reward), num_cycles=150)


@both_modes
def test_pettingzoos_seed_test(mode):
    seed_test(lambda: skat_env.env(mode), num_cycles=300)


@both_modes
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_pettingzoos_state_test(mode):
    state_test(skat_env.env(mode), parallel_env(mode))


@both_modes
def test_every_seat_can_be_observed_at_every_step(mode):
    env, rng = started(mode=mode, target=100 if mode == "match" else None), random.Random(0)
    assert env.observation_space("player_0") == skat_env.env().observation_space("player_2")
    for mover in env.agent_iter():
        is_over = env.terminations[mover]
        for agent in env.agents:
            observed = env.observe(agent)
            assert (observed["observation"].dtype, observed["action_mask"].dtype) == (np.float32, np.int8)
            assert observed in env.observation_space(agent)
            assert observed["observation"].any()
            assert observed["action_mask"].any() == (agent == mover and not is_over)
            shapes = {key: np.shape(value) for key, value in env.infos[agent].items()}
            assert shapes == {"scores": (3,), "illegal_action": ()}
        assert env.state() in env.state_space
        env.step(None if is_over else rng.choice(legal_in(env)))


def test_what_the_caller_keeps_is_never_overwritten():
    env = started(steps=5)
    kept = (env.last(), env.state(), env.rewards)
    before = pickle.dumps(copy.deepcopy(kept))
    finish(env, random.Random(0))
    env.reset()
    assert pickle.dumps(copy.deepcopy(kept)) == before


def test_reset_options_fix_the_cards_and_the_declarer():
    env, dealt = skat_env.env(), Game(HANDS, SKAT).dealt
    for options in ({"hands": HANDS, "skat": SKAT}, {"hands": np.array(dealt.hands)}, {"deals": [dealt]}):
        env.reset(options=options | {"declarer": 2})
        assert (env.match.game.dealt, env.agent_selection) == (dealt, "player_2")
    env.reset(seed=1, options={"skat": SKAT})
    first = env.match.game.dealt
    env.reset(options={"skat": SKAT})
    assert first.skat == env.match.game.skat == dealt.skat
    assert first.hands != env.match.game.dealt.hands


def test_the_seed_deals_the_rounds_that_follow_the_given_ones():
    fixed, free = skat_env.env("match"), started(seed=4, steps=33, mode="match")
    fixed.reset(seed=4, options={"declarer": 0, "deals": scripted_deals(1)})
    for action in SCRIPT_IDS:
        fixed.step(action)
    assert fixed.match.game.dealt == free.match.game.dealt


@both_modes
def test_a_seed_changes_randomness_and_nothing_else(mode):
    env = skat_env.env(mode, "score", "raise", target=50 if mode == "match" else None)
    for seed in (1, None, 2):
        env.reset(seed)
        with pytest.raises(IllegalActionError):
            env.step(32)
        assert env.match.game.target == (50 if mode == "match" else None)
        assert sum(finish(env, random.Random(0))) == pytest.approx(len(env.match.rounds))


@both_modes
def test_each_environment_owns_its_generator(mode):
    expected = future(started(7, mode=mode))
    global_states = pickle.dumps((random.getstate(), np.random.get_state()))
    env, other = started(7, mode=mode), started(7, mode=mode)
    other.reset()
    finish(other, random.Random(1))
    assert future(env) == expected
    assert pickle.dumps((random.getstate(), np.random.get_state())) == global_states


def test_unseeded_environments_differ():
    assert started(None).match.game.dealt != started(None).match.game.dealt


@both_modes
@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_in_mid_round_keeps_state_and_generator_and_is_independent(mode, duplicate):
    env = started(steps=17, mode=mode, reward="score")
    assert future(duplicate(env)) == future(env)


@both_modes
@pytest.mark.parametrize("steps", [0, 2, 7])
def test_an_illegal_move_a_reset_and_a_full_episode_work_in_sequence(mode, steps):
    env = started(steps=steps, mode=mode)
    offender = env.agent_selection
    with pytest.warns(UserWarning, match=f"{offender} forfeits"):
        env.step(an_illegal_action(env))
    assert [env.infos[agent]["illegal_action"] for agent in AGENTS] == [a == offender for a in AGENTS]
    assert not any(env.observe(agent)["action_mask"].any() for agent in AGENTS)
    assert finish(env, None) == [-(agent == offender) for agent in AGENTS]
    env.reset(seed=3)
    assert future(env) == future(started(3, mode=mode))
    with warnings.catch_warnings(action="error"):  # It warns only once.
        env.step(an_illegal_action(env))


@pytest.mark.parametrize("steps", [0, 2, 6, 7])
def test_raise_leaves_the_state_as_it_was(steps):
    env, untouched = (started(steps=steps, illegal_action="raise", reward="score") for _ in range(2))
    for action in set(range(37)).difference(legal_in(env)):
        with pytest.raises(IllegalActionError, match=f"action {action}. is illegal"):
            env.step(action)
    assert future(env) == future(untouched)


@pytest.mark.parametrize("illegal_action", ["forfeit", "raise"])
def test_a_malformed_action_always_raises_and_changes_nothing(illegal_action):
    env = started(steps=4, illegal_action=illegal_action)
    for action in [None, -1, 37, 64, 2**70, 1.0, float("nan"), True, np.True_, np.array([1, 2]), [3], "x"]:
        with pytest.raises(MalformedActionError, match="whole number from 0 to 36"):
            env.step(action)
    assert future(env) == future(started(steps=4))


@pytest.mark.parametrize("kind", [np.int8, np.uint8, np.int32, np.int64, np.uint64, np.array])
def test_numpy_integers_are_actions(kind):
    env = skat_env.env(illegal_action="raise")
    env.reset(np.int64(1), {"hands": HANDS, "declarer": np.int8(0)})
    for action in SCRIPT_IDS:
        env.step(kind(action))
    assert list(env.match.game.actions) == SCRIPT_IDS


def test_tensors_are_actions():
    torch = pytest.importorskip("torch")
    env, game, batch = skat_env.env(illegal_action="raise"), Game.deal(0), skat_env.BatchEnv(1, seed=0)
    env.reset(0)
    batch.reset()
    action = torch.tensor(game.legal_actions()[0])
    for take in (env.step, game.apply, lambda tensor: batch.step(tensor[None])):
        with pytest.raises(MalformedActionError):
            take(action.float().requires_grad_())
        take(action)
    assert env.match.game.actions == game.actions == batch.tables.game(0).actions == (action.item(),)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"seed": -1}, "seed must be"),
        ({"seed": "7"}, "seed must be"),
        ({"options": ["hands"]}, "options must be a dict"),
        ({"options": {"declarer": 3}}, "declarer must be"),
        ({"seed": 9, "options": {"declarer": "player_0"}}, "declarer must be"),
        ({"options": {"skat": "CJ SJ", "declarer": -1}}, "declarer must be"),
        ({"options": {"hands": HANDS, "skat": "CJ DT"}}, "duplicate card: CJ"),
        ({"options": {"skat": "CJ XX"}}, "unknown card 'XX'"),
        ({"options": {"skat": SKAT, "deals": []}}, "not both"),
        ({"options": {"deals": scripted_deals(3)}}, "only 2 can be played"),
        ({"options": {"deals": scripted_deals(1)[0]}}, "deals must be a list"),
        ({"options": {"deals": [*scripted_deals(1), {"hands": HANDS[:2]}]}}, r"deals\[1\]: hands must be"),
        ({"options": {"deals": [{"hands": HANDS, "scat": SKAT}]}}, "did you mean 'skat'"),
    ],
)
def test_a_bad_reset_changes_nothing(arguments, cause):
    env, untouched = (started(steps=8, mode="match", max_rounds=2) for _ in range(2))
    with pytest.raises(SkatError, match=cause):
        env.reset(**arguments)
    assert future(env) == future(untouched)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"mode": "matches"}, "did you mean 'match'"),
        ({"reward": "point"}, "did you mean 'points'"),
        ({"reward": {}}, "names no scheme"),
        ({"reward": {"win": float("inf")}}, "finite number"),
        ({"reward": {"wins": 1}}, "unknown reward 'wins'"),
        ({"illegal_action": "ignore"}, "use forfeit, raise"),
        ({"target": 0}, "target must be"),
        ({"target": 2**31}, "target must be"),
        ({"max_rounds": 0}, "max_rounds must be"),
        ({"max_rounds": 256}, "max_rounds must be"),
    ],
)
def test_bad_settings_are_refused_by_name(settings, cause):
    with pytest.raises(SkatError, match=cause):
        skat_env.env(**settings)


def test_calls_out_of_order_say_what_to_do():
    env = skat_env.env()
    for call in (env.last, env.state, lambda: env.step(0), lambda: env.observe("player_0")):
        with pytest.raises(SkatError, match=r"call reset\(\) first"):
            call()
    env = started(steps=33)
    with pytest.raises(SkatError, match="unknown agent 'player_3'"):
        env.observe("player_3")
    before = snapshot(env)
    with pytest.raises(IllegalActionError, match="step each agent with None"):
        env.step(*ids("CJ"))
    assert snapshot(env) == before
    finish(env, None)
    with pytest.raises(IllegalActionError, match="call reset"):
        env.step(None)
