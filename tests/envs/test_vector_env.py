"""What only the native vector environment and its SB3 adapter do: many rows, each at its own pace."""

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

from skat_env import Bot, IllegalActionError, SkatError, load_bot
from skat_env.encoding.observation import OBSERVATION
from skat_env.envs.vector import SkatVectorEnv
from skat_env.records import read_records


def first_legal(envs):
    return envs.action_masks().argmax(axis=1)


def is_over(observations):
    return observations[..., OBSERVATION["phase"]][..., 3] == 1


def test_make_vec_gives_the_native_env_whose_output_fits_its_spaces():
    envs = gymnasium.make_vec("skat_env:Skat-v0", num_envs=32)
    assert type(envs) is SkatVectorEnv
    assert envs.metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP
    envs.reset(seed=0)
    observations, rewards, terminated, truncated, infos = envs.step(first_legal(envs))
    assert observations in envs.observation_space
    assert [array.dtype for array in (rewards, terminated, truncated)] == [np.float32, bool, bool]
    assert (infos["action_mask"].dtype, infos["action_mask"].shape) == (np.int8, (32, 37))
    assert envs.state().shape == (32, OBSERVATION.size + 64)


def test_a_bot_acts_on_all_its_rows_in_one_call():
    class Counting(Bot):
        def __init__(self):
            self.sizes, self.bot = [], load_bot("heuristic")

        def act_batch(self, views):
            self.sizes.append(len(views))
            return self.bot.act_batch(views)

    envs = SkatVectorEnv(100, bot := Counting(), "declarer")
    envs.reset(seed=0)
    for _ in range(4):
        envs.step(first_legal(envs))
    assert bot.sizes[:2] == [100, 100]
    assert len(bot.sizes) <= 4


def test_next_step_shows_the_final_position_then_ignores_one_action():
    envs = SkatVectorEnv(50, reward="points", illegal_action="raise")
    envs.reset(seed=1)
    finished, ends = np.zeros(50, bool), 0
    for step in range(40):
        observations, rewards, terminated, _, infos = envs.step(
            np.where(finished, 7 * step - 9, first_legal(envs))
        )
        assert np.array_equal(is_over(observations), terminated)
        assert not (terminated | (rewards != 0))[finished].any()
        assert infos["action_mask"][terminated].all()
        assert infos["action_mask"].any(axis=1).all()
        finished, ends = terminated, ends + terminated.sum()
    assert ends > 100


def episodes_by_row(envs, steps):
    """Each row's rewards, final observations and final scores, however the env resets."""
    envs.reset(seed=3)
    rows = [[] for _ in range(envs.num_envs)]
    for _ in range(steps):
        observations, rewards, terminated, _, infos = envs.step(first_legal(envs))
        if "final_obs" in infos:
            assert not is_over(observations).any()
            assert [final is not None for final in infos["final_obs"]] == terminated.tolist()
            assert infos["_final_obs"].tolist() == terminated.tolist()
            observations, infos = infos["final_obs"], infos["final_info"]
        for row in np.flatnonzero(terminated):
            rows[row].append((rewards[row], observations[row].tobytes(), infos["scores"][row].tolist()))
        if envs.autoreset_mode is AutoresetMode.DISABLED and terminated.any():
            with pytest.raises(IllegalActionError, match="reset_mask"):
                envs.step(first_legal(envs))
            envs.reset(options={"reset_mask": terminated})
    return [row[:2] for row in rows]


@pytest.mark.parametrize("autoreset_mode", ["SameStep", AutoresetMode.DISABLED])
def test_every_autoreset_mode_and_any_number_of_rows_play_the_same_episodes(autoreset_mode):
    expected = episodes_by_row(SkatVectorEnv(20, reward="points"), 28)
    assert all(len(row) == 2 for row in expected)
    assert (
        episodes_by_row(SkatVectorEnv(12, reward="points", autoreset_mode=autoreset_mode), 28)
        == expected[:12]
    )


@pytest.mark.parametrize("autoreset_mode", ["NextStep", "SameStep"])
def test_a_forfeit_ends_only_its_own_row(autoreset_mode):
    envs, twin = (SkatVectorEnv(4, autoreset_mode=autoreset_mode) for _ in range(2))
    envs.reset(seed=0)
    twin.reset(seed=0)
    actions = first_legal(envs)
    actions[2] = 36
    with pytest.warns(UserWarning, match="forfeits in row 2"):
        observations, rewards, terminated, _, infos = envs.step(actions)
    assert rewards.tolist() == [0, 0, -1, 0]
    assert terminated.tolist() == infos.get("final_info", infos)["illegal_action"].tolist() == [0, 0, 1, 0]
    assert np.array_equal(observations[[0, 1, 3]], twin.step(first_legal(twin))[0][[0, 1, 3]])
    assert not envs.step(first_legal(envs))[4]["illegal_action"].any()


def test_one_refused_action_names_its_row_and_stops_all():
    envs = SkatVectorEnv(4, illegal_action="raise")
    envs.reset(seed=0)
    before = envs.tables.structs.copy()
    for bad in (36, 99):
        with pytest.raises(IllegalActionError, match="row 3"):
            envs.step([*first_legal(envs)[:3], bad])
    with pytest.raises(IllegalActionError, match="4 integers"):
        envs.step([0])
    assert np.array_equal(envs.tables.structs, before)


def test_the_caller_may_keep_or_overwrite_what_a_step_returns():
    envs, twin = SkatVectorEnv(8, illegal_action="raise"), SkatVectorEnv(8)
    envs.reset(seed=0)
    twin.reset(seed=0)
    kept, copies = [], []
    for _ in range(15):
        *arrays, infos = envs.step(first_legal(envs))
        for array in (*arrays, *infos.values(), envs.action_masks()):
            array[...] = 0
        kept.append(twin.step(first_legal(twin)))
        copies.append((kept[-1][0].copy(), kept[-1][4]["scores"].copy()))
    assert np.array_equal(envs.tables.structs, twin.tables.structs)
    np.testing.assert_equal([(step[0], step[4]["scores"]) for step in kept], copies)


def test_in_every_phase_unseen_cards_change_nothing_that_a_row_is_shown():
    envs = SkatVectorEnv(30, "random", render_mode="ansi")
    envs.reset(seed=0)
    no_row = {"reset_mask": np.zeros(30, bool)}
    for _ in range(13):
        before = envs.reset(options=no_row), envs.render(), envs.views().tobytes()
        hands = envs.tables.structs["hands"]
        hands[:, [1, 2]] = hands[:, [2, 1]]
        np.testing.assert_equal((envs.reset(options=no_row), envs.render(), envs.views().tobytes()), before)
        hands[:, [1, 2]] = hands[:, [2, 1]]
        envs.step(first_legal(envs))


def test_every_observation_entry_that_a_learner_can_meet_varies():
    seen = []
    for settings in ({}, {"mode": "match", "target": 700}):
        envs, bot = SkatVectorEnv(200, "random", **settings), np.random.default_rng(0)
        envs.reset(seed=0)
        for _ in range(130 if settings else 14):
            observations = envs.step((bot.random((200, 37)) * envs.action_masks()).argmax(axis=1))[0]
            seen += [observations.min(axis=0), observations.max(axis=0)]
    constant = np.ptp(seen, axis=0) == 0
    assert [name for name, entries in OBSERVATION.items() if constant[entries].any()] == ["to_move"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"options": {"declarer": 1}}, "vectorization_mode='sync'"),
        ({"options": {"reset_mask": [1, 0]}}, "2 booleans"),
        ({"options": {"reset_mask": [True, False]}}, "reset of all rows"),
        ({"seed": [1, 2, 3]}, "seed must be a list of 2 seeds"),
        ({"seed": [1, -2]}, r"seed\[1\] must be a whole number"),
    ],
)
def test_bad_resets_name_their_cause(arguments, message):
    with pytest.raises(SkatError, match=message):
        SkatVectorEnv(2).reset(**arguments)


def test_every_finished_round_of_every_row_is_recorded(tmp_path):
    envs = SkatVectorEnv(5, mode="match", max_rounds=3, record=tmp_path / "games.jsonl")
    envs.reset(seed=0)
    for _ in range(33):
        *_, infos = envs.step(first_legal(envs))
    records = {
        (each.info["row"], each.game.round_index): each for each in read_records(tmp_path / "games.jsonl")
    }
    assert len(records) == 15
    assert [list(records[row, 2].game.scores) for row in range(5)] == infos["scores"].tolist()


@pytest.fixture
def sb3_env():
    pytest.importorskip("sb3_contrib")
    from skat_env.envs.sb3 import SB3VecEnv

    return SB3VecEnv


def test_the_sb3_adapter_equals_sb3s_own_loop_over_single_envs(sb3_env):
    from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported
    from stable_baselines3.common.env_util import make_vec_env

    native, looped = (
        sb3_env(3, reward="score"),
        make_vec_env("skat_env:Skat-v0", env_kwargs={"reward": "score"}),
    )
    native.seed(4)
    looped.seed(4)
    assert is_masking_supported(native)
    assert np.array_equal(native.reset()[0], looped.reset()[0])
    ends = 0
    for _ in range(30):
        ours, theirs = (envs.step(get_action_masks(envs).argmax(axis=1)) for envs in (native, looped))
        for part in range(3):
            np.testing.assert_allclose(ours[part][0], theirs[part][0], atol=1e-6)
        if ours[2][0]:
            ends += 1
            np.testing.assert_equal(ours[3][0], {key: theirs[3][0][key] for key in ours[3][0]})
            assert is_over(ours[3][0]["terminal_observation"])
    assert ends == 2


def test_the_sb3_adapter_passes_calls_on_to_all_rows_or_says_why_not(sb3_env):
    envs = sb3_env(4, render_mode="rgb_array")
    envs.reset()
    assert np.array_equal(envs.env_method("action_masks", indices=[2])[0], envs.action_masks()[2])
    assert envs.env_method("set_opponents", "random") == [None] * 4
    with pytest.raises(SkatError, match="all rows at once"):
        envs.env_method("set_opponents", "random", indices=0)
    assert not envs.has_attr("no_such_thing")
    assert envs.render().shape == (2 * 688, 2 * 960, 3)


def test_maskable_ppos_evaluation_plays_whole_legal_episodes(sb3_env):
    from sb3_contrib import MaskablePPO
    from sb3_contrib.common.maskable.evaluation import evaluate_policy
    from stable_baselines3.common.vec_env import VecMonitor

    envs = VecMonitor(sb3_env(4, role="declarer", illegal_action="raise"))
    returns, lengths = evaluate_policy(MaskablePPO("MlpPolicy", envs), envs, 8, return_episode_rewards=True)
    assert (np.abs(returns).tolist(), lengths) == ([1] * 8, [13] * 8)
