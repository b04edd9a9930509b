"""Tournament Skat in the PettingZoo, Gymnasium and SB3 environments."""

import pickle

import numpy as np
import pytest
from scripted import AGENTS, HANDS, SKAT

import skat_env
from skat_env import Bot, MalformedActionError, SkatError
from skat_env.envs.single_seat import SingleSeatEnv
from skat_env.envs.vector import SkatVectorEnv
from skat_env.records import read_records

TOURNAMENT = {"ruleset": "tournament", "illegal_action": "raise"}
NAMES = skat_env.Game.deal(0, ruleset="tournament").ruleset.action_names
PASS = NAMES.index("pass")


class Passer(Bot):
    def act(self, view):
        return PASS if PASS in view.legal_actions() else view.legal_actions()[0]


def lead_over_the_others(scores, seat=0):
    return (scores[seat] - (sum(scores) - scores[seat]) / 2) / 100


def test_a_list_pays_only_after_each_deal_and_is_recorded(tmp_path):
    env, bot = (
        skat_env.env("match", record=tmp_path / "list.jsonl", **TOURNAMENT),
        skat_env.load_bot("heuristic"),
    )
    env.reset(seed=1)
    batch = skat_env.BatchEnv(1, 1, "match", ruleset="tournament")
    step, totals = batch.reset(), dict.fromkeys(AGENTS, 0.0)
    for agent in env.agent_iter():
        observed, reward, terminated, _, info = env.last()
        totals[agent] += reward
        if terminated:
            env.step(None)
            continue
        assert observed in env.observation_space(agent)
        assert np.array_equal(observed["observation"], step.observation[0])
        assert np.array_equal(observed["action_mask"], step.action_mask[0])
        assert np.array_equal(env.state(), batch.state()[0])
        assert tuple(info["scores"]) == env.match.game.scores_before
        action, deals = bot.act(env.view(agent)), len(env.match.rounds)
        env.step(action)
        step = batch.step([action])
        assert len(env.match.rounds) > deals or not any(env.rewards.values())
    assert env.state() in env.state_space
    expected = [lead_over_the_others(env.match.scores, seat) for seat in range(3)]
    assert list(totals.values()) == pytest.approx(expected)
    recorded = [(record.game.actions, record.game.scores) for record in read_records(tmp_path / "list.jsonl")]
    assert recorded == [(game.actions, game.scores) for game in env.match.rounds]
    assert len(recorded) == 36


@pytest.mark.parametrize("leader", range(3))
@pytest.mark.parametrize("reward", ["win", "points", "score"])
def test_a_deal_that_is_passed_in_gives_the_learner_one_turn_and_nothing(leader, reward):
    env = SingleSeatEnv(Passer(), reward=reward, **TOURNAMENT)
    _, info = env.reset(options={"hands": HANDS, "skat": SKAT, "leader": leader})
    assert (env.match.game.leader, env.view().to_move, info["declarer"]) == (leader, 0, -1)
    _, reward, terminated, _, info = env.step(PASS)
    assert (reward, terminated, info["declarer"], info["scores"].tolist()) == (0, True, -1, [0, 0, 0])


@pytest.mark.parametrize("opponents", ["random", "heuristic", Passer()])
def test_a_vector_row_plays_a_list_as_the_single_env_does_and_no_reward_is_lost(opponents, tmp_path):
    settings = {"opponents": opponents, "mode": "match", "max_rounds": 5, **TOURNAMENT}
    single, row = SingleSeatEnv(**settings), SkatVectorEnv(1, record=tmp_path / "list.jsonl", **settings)
    single.reset(seed=2)
    row.reset(seed=2)
    total, terminated = 0.0, False
    while not terminated:
        action = Passer().act(single.view())
        observation, reward, terminated, _, info = single.step(action)
        observations, rewards, ends, _, infos = row.step([action])
        np.testing.assert_equal((observations[0], ends[0]), (observation, terminated))
        np.testing.assert_equal({key: infos[key][0] for key in info}, info)
        assert rewards[0] == pytest.approx(reward)
        total += reward
    assert total == pytest.approx(lead_over_the_others(single.match.scores))
    assert len(list(read_records(tmp_path / "list.jsonl"))) == 5


def test_in_a_hand_game_nothing_that_the_declarer_gets_depends_on_the_skat():
    swapped = HANDS[1].split()[-1], SKAT.split()[0]
    moved = [HANDS[0], HANDS[1].replace(*swapped), HANDS[2]], SKAT.replace(*reversed(swapped))
    shown = []
    for hands, skat in ((HANDS, SKAT), moved):
        env = skat_env.env(
            reward={"win": 1, "points": 1, "score": 1}, render_mode="ansi", render_seat=0, **TOURNAMENT
        )
        env.reset(options={"hands": hands, "skat": skat, "leader": 0})
        seen = []
        for name in ("pass", "pass", "bid", "hand", "grand", "plain", "CJ", "S8", "D7"):
            env.step(NAMES.index(name))
            seen.append(pickle.dumps((env.observe("player_0"), env.rewards, env.infos, env.render())))
        shown.append((seen, env.state().tobytes()))
    assert shown[0][0] == shown[1][0]
    assert shown[0][1] != shown[1][1]


def test_the_leader_option_works_in_the_first_ruleset_too():
    env = skat_env.env()
    env.reset(options={"declarer": 0, "leader": 2})
    assert (env.match.game.declarer, env.match.game.leader) == (0, 2)


@pytest.mark.parametrize("make", [SingleSeatEnv, SkatVectorEnv])
@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"role": "declarer"}, "the auction finds the declarer"),
        ({"opponents": "ppo"}, "the bot ppo plays the ruleset dealer-declares, not tournament"),
        ({"opponents": ("random", {"ppo": 1})}, "the bot ppo plays"),
        ({"mode": "match", "target": 500}, "no target"),
    ],
)
def test_what_does_not_fit_the_ruleset_is_refused_by_name(make, settings, cause):
    with pytest.raises(SkatError, match=cause):
        make(**settings, **TOURNAMENT)


def test_a_declarer_and_an_action_past_the_last_are_refused():
    env = skat_env.env(**TOURNAMENT)
    with pytest.raises(SkatError, match="name forehand with leader"):
        env.reset(options={"declarer": 0})
    env.reset()
    with pytest.raises(MalformedActionError, match="0 to 47"):
        env.step(48)
