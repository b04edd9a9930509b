"""`Skat-v0`: the single-seat environment, the native vector environment, and what they have in common."""

import copy
import pickle
import random
from collections import Counter

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from scripted import HANDS, SCRIPT_IDS, SKAT, scripted_deals

import skat_env
from skat_env import Bot, IllegalActionError, MalformedActionError, SeatView, SkatError
from skat_env.bots import OpenCardBot
from skat_env.encoding.observation import OBSERVATION
from skat_env.envs.single_seat import SingleSeatEnv
from skat_env.envs.vector import SkatVectorEnv
from skat_env.records import read_records


class OneRow:
    """A vector env of one row behind the single env's API, so that one test serves both."""

    def __init__(self, **settings):
        self.envs = SkatVectorEnv(1, **settings)

    def set_opponents(self, opponents):
        self.envs.set_opponents(opponents)

    def action_masks(self):
        return self.envs.action_masks()[0]

    def reset(self, **arguments):
        observations, infos = self.envs.reset(**arguments)
        return observations[0], self._row(infos)

    def step(self, action):
        *arrays, infos = self.envs.step([action])
        return *(array[0] for array in arrays), self._row(infos)

    def _row(self, infos):
        return {key: value[0] for key, value in infos.items() if not key.startswith("_")}


class Spy(Bot):
    """Plays its lowest action and keeps the views that it was shown."""

    def __init__(self):
        self.views = []

    def act(self, view):
        self.views.append(view)
        return view.legal_actions()[0]


class Scripted(Bot):
    def act(self, view):
        return SCRIPT_IDS[{"discard": len(view.discards), "contract": 2}.get(view.phase, 3 + len(view.plays))]


class Dice:
    """No `Bot`, and random through its constructor alone."""

    def __init__(self, seed=None):
        self.random = random.Random(seed)

    def act(self, view):
        return self.random.choice(view.legal_actions())


@pytest.fixture(params=[SingleSeatEnv, OneRow])
def make(request):
    return request.param


def play_on(env):
    """Play the highest legal action to the episode's end, and return all that the env showed."""
    steps = []
    while not (steps and steps[-1][2]):
        steps.append(env.step(np.flatnonzero(env.action_masks())[-1]))
    return steps


def episode(env, **arguments):
    return [env.reset(**arguments), *play_on(env)]


def illegal_action(env):
    return int(np.flatnonzero(env.action_masks() == 0)[0])


@pytest.mark.parametrize("reward", ["win", "points", "score"])
@pytest.mark.parametrize("role", ["any", "declarer", "defender"])
@pytest.mark.parametrize("mode", ["round", "match"])
def test_a_vector_row_is_the_single_env(mode, role, reward):
    settings = {"opponents": {"random": 2, "heuristic": 1}, "mode": mode, "role": role, "reward": reward}
    target = 130 if settings.get("mode") == "match" else None
    single, row = SingleSeatEnv(**settings, target=target), OneRow(**settings, target=target)
    for seed in (3, None, None):
        for ours, theirs in zip(episode(single, seed=seed), episode(row, seed=seed), strict=True):
            np.testing.assert_equal((ours[0], ours[-1]), (theirs[0], theirs[-1]))
            np.testing.assert_allclose(np.float32(ours[1:-1]), np.float32(theirs[1:-1]), atol=1e-6)


@pytest.mark.parametrize("reward", ["win", "points", "score"])
@pytest.mark.parametrize("mode", ["round", "match"])
def test_rewards_that_fall_due_while_opponents_move_reach_the_learner(make, mode, reward, tmp_path):
    for seed in range(6):
        path = tmp_path / f"{seed}.jsonl"
        env = make(
            opponents="random", mode=mode, reward=reward, target=200 if mode == "match" else None, record=path
        )
        steps = episode(env, seed=seed)[1:]
        games = [record.game for record in read_records(path)]
        shares = [1 if game.declarer == 0 else -0.5 for game in games]
        if reward == "score":
            expected = games[-1].scores[0] / 120
        elif reward == "points":
            expected = sum(
                share * (game.declarer_points - 60) / 60 for share, game in zip(shares, games, strict=True)
            )
        elif mode == "round":
            expected = shares[0] * (1 if games[0].declarer_won else -1)
        else:
            expected = 1 if games[-1].struct["public"]["first_to_target"][0] == 0 else -0.5
        assert sum(step[1] for step in steps) == pytest.approx(expected, abs=1e-5)
        assert len(steps) == sum(13 if game.declarer == 0 else 10 for game in games)
        assert tuple(steps[-1][4]["scores"]) == games[-1].scores


@pytest.mark.parametrize(("declarer", "total"), [(0, 1.0), (1, -0.5), (2, -0.5)])
def test_a_given_deal_pays_as_worked_out_on_paper(declarer, total):
    env = SingleSeatEnv(Scripted())
    env.reset(options={"declarer": declarer, **scripted_deals(1, declarer)[0]})
    rewards, terminated = [], False
    while not terminated:
        observation, reward, terminated, truncated, info = env.step(Scripted().act(env.view()))
        rewards.append(reward)
    assert (rewards[-1], any(rewards[:-1]), truncated) == (total, False, False)
    assert observation[OBSERVATION["phase"]].tolist() == [0, 0, 0, 1]
    assert info["action_mask"].all()


@pytest.mark.parametrize(("role", "declarers"), [("any", {0, 1, 2}), ("declarer", {0}), ("defender", {1, 2})])
@pytest.mark.parametrize("mode", ["round", "match"])
def test_the_role_decides_who_declares_first(make, mode, role, declarers):
    env = make(opponents="random", role=role, mode=mode)
    env.reset(seed=0)
    assert {env.reset()[1]["declarer"] for _ in range(40)} == declarers


def test_each_seat_can_have_its_own_bot_which_sees_only_its_view(make):
    left, right = Spy(), Spy()
    episode(make(opponents=(left, right), role="declarer"), seed=1)
    for seat, spy in ((1, left), (2, right)):
        assert [(type(view), view.seat, view.skat) for view in spy.views] == [(SeatView, seat, ())] * 10


def test_a_pool_is_drawn_from_by_weight_once_an_episode():
    often, seldom, never = Spy(), Spy(), Spy()
    envs = SkatVectorEnv(200, {often: 3, seldom: 1, never: 0}, "declarer")
    envs.reset(seed=0)
    for _ in range(13):
        envs.step(envs.action_masks().argmax(axis=1))
    assert 0.68 < len(often.views) / 4000 < 0.82
    assert never.views == []
    cards_held = Counter(len(view.hand) for view in seldom.views)
    assert cards_held == dict.fromkeys(range(1, 11), len(seldom.views) // 10)


def test_new_opponents_sit_down_only_when_an_episode_starts(make):
    old, new = Spy(), Spy()
    env = make(opponents=old, role="declarer")
    env.reset(seed=0)
    env.set_opponents("random")
    env.set_opponents(new)
    with pytest.raises(SkatError, match="unknown bot"):
        env.set_opponents(("random", "heuristik"))
    play_on(env)
    assert (len(old.views), len(new.views)) == (20, 0)
    episode(env)
    assert (len(old.views), len(new.views)) == (20, 20)


def test_an_open_card_opponent_gets_the_table(make):
    class Peeker(OpenCardBot):
        def act_on_tables(self, tables):
            return np.array([skat_env.Game.from_struct(table).legal_actions()[0] for table in tables])

    assert data_equivalence(episode(make(opponents=Peeker()), seed=4), episode(make(opponents=Spy()), seed=4))


def test_an_opponents_illegal_action_is_an_error_that_names_it_and_no_forfeit(make):
    class Clumsy(Bot):
        def act(self, view):
            return 36

    env = make(opponents=Clumsy(), role="declarer")
    env.reset(seed=0)
    with pytest.raises(SkatError, match=r"the opponent Clumsy failed: .*grand"):
        play_on(env)
    with pytest.raises(SkatError, match=r"call reset\(\)"):
        env.step(0)
    env.set_opponents("random")
    assert len(episode(env)) == 14


@pytest.mark.parametrize("opponents", ["random", {"random": 1, "heuristic": 1}, f"{__name__}:Dice"])
def test_a_seed_changes_randomness_and_nothing_else(make, opponents):
    settings = {"opponents": opponents, "role": "defender", "reward": "score", "mode": "match", "target": 100}
    used = make(**settings | {"opponents": "heuristic"})
    episode(used)
    used.set_opponents(opponents)
    first = episode(used, seed=np.int64(7)) + episode(used)
    fresh = make(**settings)
    assert data_equivalence(first, episode(fresh, seed=7) + episode(fresh), exact=True)
    assert not data_equivalence(first[0], fresh.reset(seed=8))
    assert sum(step[1] for step in episode(used, seed=7)[1:]) * 120 == pytest.approx(
        episode(fresh, seed=7)[-1][4]["scores"][0]
    )


def test_interleaved_envs_and_global_generators_do_not_affect_each_other(make):
    alone = episode(make(opponents="random"), seed=5)
    env, other = make(opponents="random"), make(opponents="random")
    steps = [env.reset(seed=5)]
    for index in range(len(alone) - 1):
        np.random.seed(index)
        random.seed(index)
        before = np.random.get_state()[1].tobytes(), random.getstate()
        other.reset(seed=index)
        steps.append(env.step(np.flatnonzero(env.action_masks())[-1]))
        assert before == (np.random.get_state()[1].tobytes(), random.getstate())
    assert data_equivalence(steps, alone, exact=True)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_in_mid_round_keeps_state_and_generators_and_is_independent(make, clone):
    env = make(opponents={"random": 1, "heuristic": 1}, role="defender", mode="match", target=100)
    env.reset(seed=2)
    for _ in range(4):
        env.step(env.action_masks().argmax())
    twin = clone(env)
    assert data_equivalence(play_on(env) + episode(env), play_on(twin) + episode(twin), exact=True)


def test_in_every_phase_unseen_cards_change_nothing_that_the_learner_is_shown():
    # Seats 1 and 2 trade the two cards that they play last but one, so all play before that stays legal.
    moved = [HANDS[0], HANDS[1].replace("SK", "HK"), HANDS[2].replace("HK", "SK")]
    shown = []
    for hands in (HANDS, moved):
        env = SingleSeatEnv(Scripted(), render_mode="ansi")
        steps = [env.reset(options={"hands": hands, "skat": SKAT, "declarer": 0}), env.render()]
        for _ in range(8):
            steps += [env.step(Scripted().act(env.view())), env.action_masks(), env.render()]
        shown.append((steps, env.view(), env.state()))
    assert data_equivalence(shown[0][0], shown[1][0], exact=True)
    assert shown[0][1] == shown[1][1]
    assert not np.array_equal(shown[0][2], shown[1][2])


def test_an_illegal_move_a_reset_and_a_full_round_work_in_sequence(make):
    env = make(role="declarer")
    env.reset(seed=0)
    with pytest.warns(UserWarning, match="forfeits.*mask"):
        _, reward, terminated, truncated, info = env.step(illegal_action(env))
    assert (reward, terminated, truncated, info["illegal_action"]) == (-1, True, False, True)
    steps = episode(env)
    assert len(steps) == 14
    assert not any(step[-1]["illegal_action"] for step in steps)


@pytest.mark.filterwarnings("ignore:.*forfeits")
def test_a_forfeit_costs_exactly_one_after_other_rewards_and_warns_once(make, recwarn):
    env = make(reward="score", role="declarer")
    for seed in range(4):
        env.reset(seed=seed)
        for _ in range(8):
            env.step(env.action_masks().argmax())
        assert env.step(illegal_action(env))[1] == -1
    assert len(recwarn) == 1


def test_refused_actions_and_resets_change_nothing(make):
    env, twin = (make(opponents="random", role="defender", illegal_action="raise") for _ in range(2))
    env.reset(seed=1)
    twin.reset(seed=1)
    with pytest.raises(IllegalActionError, match="is illegal"):
        env.step(illegal_action(env))
    for action in (37, -1, 1.5, None, "CJ"):
        with pytest.raises(MalformedActionError):
            env.step(action)
    for arguments in ({"seed": -1}, {"seed": 1.5}, {"options": 3}, {"seed": 9, "options": {"hands": ["CJ"]}}):
        with pytest.raises(SkatError):
            env.reset(**arguments)
    assert data_equivalence(play_on(env) + episode(env), play_on(twin) + episode(twin), exact=True)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"role": "defnder"}, "did you mean 'defender'"),
        ({"opponents": "heuristc"}, "did you mean 'heuristic'"),
        ({"opponents": ["random"] * 3}, "give a dict of weights"),
        ({"opponents": {}}, "at least one bot"),
        ({"opponents": {"random": 0}}, "weight above 0"),
        ({"opponents": {"random": -1}}, "finite number"),
        ({"opponents": {"random": float("nan")}}, "finite number"),
        ({"opponents": None}, "no bot"),
        ({"mode": "game"}, "unknown mode"),
        ({"reward": "wins"}, "unknown reward"),
        ({"illegal_action": "ignore"}, "unknown illegal_action"),
        ({"render_mode": "window"}, "unknown render_mode"),
        ({"render_seat": 3, "render_mode": "ansi"}, "render_seat must be"),
    ],
)
def test_bad_settings_name_their_cause(make, settings, message):
    with pytest.raises(SkatError, match=message):
        make(**settings)


def test_steps_before_the_start_and_after_the_end_are_refused(make):
    env = make()
    for early in (lambda: env.step(0), env.action_masks):
        with pytest.raises(SkatError, match=r"call reset\(\) first"):
            early()
    if make is SingleSeatEnv:
        episode(env)
        with pytest.raises(IllegalActionError, match="episode is over"):
            env.step(0)


def test_a_declarer_must_fit_the_role():
    env = gymnasium.make("skat_env:Skat-v0", role="declarer")
    with pytest.raises(SkatError, match="does not fit role='declarer'"):
        env.reset(options={"declarer": 1})


def test_records_name_the_players(make, tmp_path):
    episode(make(opponents=("random", Spy()), record=tmp_path / "games.jsonl"), seed=0)
    (record,) = read_records(tmp_path / "games.jsonl")
    assert list(record.players) == ["learner", "random", "Spy"]


def test_the_aec_env_records_each_finished_round_and_no_other(tmp_path):
    env = skat_env.env(mode="match", record=tmp_path / "games.jsonl")
    env.reset(seed=0)
    for _ in range(2 * 33 + 5):
        env.step(env.match.legal_actions()[0])
    games = [record.game for record in read_records(tmp_path / "games.jsonl")]
    assert [(game.actions, game.scores) for game in games] == [
        (g.actions, g.scores) for g in env.match.rounds
    ]
    assert len(games) == 2
