"""`BatchEnv` and `Tables`: equal to the single table, whatever the threads, and safe against bad input."""

import copy
import pickle
import random

import numpy as np
import pytest
from scripted import AGENTS

import skat_env
from skat_env import BatchEnv, Game, IllegalActionError, MalformedActionError, Match, SeatView, SkatError
from skat_env.encoding.observation import OBSERVATION
from skat_env.game.settings import MatchLength
from skat_env.game.tables import Tables, action_masks, declarer_points, match_winners

both_modes = pytest.mark.parametrize("mode", ["round", "match"])


def started(steps=0, num_envs=5, seed=0, **settings):
    batch = BatchEnv(num_envs, seed, target=100 if settings.get("mode") == "match" else None, **settings)
    batch.reset()
    for _ in range(steps):
        batch.step(batch.sample_actions())
    return batch


def future(batch, steps=120):
    with batch:
        return [[part.tobytes() for part in batch.step(batch.sample_actions())] for _ in range(steps)]


@both_modes
@pytest.mark.parametrize("reward", ["win", "points", "score"])
def test_equal_play_gives_the_observations_and_rewards_of_the_aec_env(mode, reward):
    settings = {"mode": mode, "reward": reward} | (
        {"target": 130, "max_rounds": 3} if mode == "match" else {}
    )
    batch, envs = BatchEnv(4, seed=11, **settings), [skat_env.env(**settings) for _ in range(4)]
    step, episodes = batch.reset(), 0
    for row, env in enumerate(envs):
        game = batch.tables.game(row)
        env.reset(options={"deals": upcoming_deals(batch, row), "declarer": game.declarer})
    for _ in range(330):
        states, views, actions = batch.state(), batch.views(), batch.sample_actions()
        for row, env in enumerate(envs):
            observed = env.last()[0]
            assert AGENTS[step.seat[row]] == env.agent_selection
            assert np.array_equal(step.observation[row], observed["observation"])
            assert np.array_equal(step.action_mask[row], observed["action_mask"])
            assert np.array_equal(states[row], env.state())
            assert SeatView(views[row : row + 1]) == env.view(env.agent_selection)
            env.step(actions[row])
        step = batch.step(actions)
        for row, env in enumerate(envs):
            assert step.rewards[row].tolist() == pytest.approx(list(env.rewards.values()), abs=1e-7)
            assert step.terminated[row] == env.terminations["player_0"]
            if step.terminated[row]:
                episodes += 1
                env.reset(options={"deals": upcoming_deals(batch, row), "declarer": step.seat[row]})
    assert episodes >= 12


def upcoming_deals(batch, row):
    """The deals of the episode that begins in a row. They do not depend on the play, so a copy tells them."""
    ahead, deals = copy.deepcopy(batch), []
    for _ in range(batch.tables.length.max_rounds):
        deals.append(ahead.tables.game(row).dealt)
        ahead.tables.structs["public"]["target"] *= 100  # The copy must not end early.
        for _ in range(33):
            ahead.step(ahead.sample_actions())
    return deals


@both_modes
def test_row_0_has_the_episodes_of_the_aec_env_with_the_same_seed(mode):
    batch, env = BatchEnv(3, seed=5, mode=mode), skat_env.env(mode)
    step = batch.reset()
    env.reset(seed=5)
    for _ in range(600):
        assert np.array_equal(step.observation[0], env.last()[0]["observation"])
        actions = batch.sample_actions()
        step = batch.step(actions)
        env.step(actions[0])
        if step.terminated[0]:
            env.reset()


@both_modes
@pytest.mark.parametrize("threads", [2, 3, 50])
def test_threads_change_nothing(mode, threads):
    settings = {"num_envs": 37, "mode": mode, "reward": "score"}
    assert future(started(threads=threads, **settings)) == future(started(**settings))


def test_reused_buffers_hold_the_same_values():
    assert future(started(reuse_buffers=True)) == future(started())


def test_a_step_that_the_caller_keeps_is_never_overwritten():
    batch = started()
    kept = [batch.step(batch.sample_actions()) for _ in range(5)]
    rows = [step.observation[0] for step in (batch.step(batch.sample_actions()) for _ in range(5))]
    expected = future(started(), 10)
    future(batch)
    assert [[part.tobytes() for part in step] for step in kept] == expected[:5]
    assert [row.tobytes() for row in rows] == [step[0][: rows[0].nbytes] for step in expected[5:]]


@both_modes
def test_uint8_is_the_compact_form_of_float32(mode):
    wide, compact = started(mode=mode), started(mode=mode, dtype="uint8")
    for _ in range(120):
        actions = wide.sample_actions()
        floats, small = wide.step(actions).observation, compact.step(actions).observation
        assert (floats.dtype, small.dtype) == (np.float32, np.uint8)
        assert np.array_equal(OBSERVATION.to_float(small), floats)
        assert np.array_equal(OBSERVATION.to_compact(floats), small)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda batch: pickle.loads(pickle.dumps(batch))])
@pytest.mark.parametrize("settings", [{}, {"mode": "match", "threads": 2, "reuse_buffers": True}])
def test_a_copy_in_mid_round_keeps_state_and_generator_and_is_independent(duplicate, settings):
    batch = started(17, **settings)
    assert future(duplicate(batch)) == future(batch)


def test_a_seed_restarts_the_batch_and_keeps_its_settings():
    global_states = pickle.dumps((random.getstate(), np.random.get_state()))
    batch = started(40, seed=1, mode="match", reward="score")
    batch.reset(seed=2)
    assert future(batch) == future(started(seed=2, mode="match", reward="score"))
    assert pickle.dumps((random.getstate(), np.random.get_state())) == global_states


def test_a_reset_without_a_seed_deals_new_cards():
    batch = BatchEnv(3, seed=0)
    first, second = batch.reset(), batch.reset()
    assert (first.observation != second.observation).any(axis=1).all()
    assert not second.rewards.any()
    assert not second.terminated.any()


def test_sampled_actions_are_uniform_among_the_legal_ones():
    batch = started(2, num_envs=5000)
    counts = np.bincount(batch.sample_actions(), minlength=37)
    assert not counts[:32].any()
    assert np.abs(counts[32:] - 1000).max() < 120  # About four standard deviations.


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    ("spoil", "error", "cause"),
    [
        (lambda legal: [*legal[:3], 36, legal[4]], IllegalActionError, "row 3: grand .* already named"),
        (lambda legal: [*legal[:4], 37], MalformedActionError, "row 4: .* 0 to 36, not 37"),
        (lambda legal: [-1, *legal[1:]], MalformedActionError, "row 0: .* 0 to 36, not -1"),
        (lambda legal: legal + 64, MalformedActionError, "row 0"),
        (lambda legal: legal + 2**32, MalformedActionError, "row 0"),
        (lambda legal: legal[:4], MalformedActionError, "5 integers"),
        (lambda legal: legal[:, None], MalformedActionError, r"shape \(5, 1\)"),
        (lambda legal: legal.astype(float), MalformedActionError, "float64"),
        (lambda legal: legal > 0, MalformedActionError, "bool"),
        (lambda legal: [*legal[:4], [1, 2]], MalformedActionError, "5 integers"),
        (lambda legal: [], MalformedActionError, "5 integers"),
        (lambda legal: None, MalformedActionError, "5 integers"),
    ],
)
def test_one_bad_action_is_named_and_no_row_moves(spoil, error, cause, threads):
    batch, untouched = started(7, threads=threads), started(7)
    untouched.sample_actions()
    with pytest.raises(error, match=cause):
        batch.step(spoil(batch.sample_actions()))
    assert future(batch, 40) == future(untouched, 40)


@pytest.mark.parametrize(
    "convert",
    [
        list,
        lambda actions: actions.astype(np.uint8),
        lambda actions: actions.astype(">i4"),
        lambda actions: np.repeat(actions, 2)[::2],
        lambda actions: np.frombuffer(actions.tobytes(), np.int64),
    ],
)
def test_actions_may_be_integers_of_any_type_and_layout(convert):
    batch = started()
    assert [[part.tobytes() for part in batch.step(convert(batch.sample_actions()))]] == future(started(), 1)


@pytest.mark.parametrize(
    "settings",
    [
        {"num_envs": 0},
        {"num_envs": 10**12},
        {"threads": 0},
        {"dtype": "float64"},
        {"seed": 1.5},
        {"mode": "x"},
    ],
)
def test_bad_settings_are_refused_by_name(settings):
    with pytest.raises(SkatError, match=next(iter(settings))):
        BatchEnv(**{"num_envs": 4, **settings})


def test_a_step_before_the_reset_says_what_to_do():
    with pytest.raises(SkatError, match=r"call reset\(\) first"):
        BatchEnv(1).step([0])


def test_tables_move_at_their_own_pace_and_agree_with_a_match():
    tables, match, rng = (
        Tables(6, seed=3, length=MatchLength(150, 12)),
        Match(3, 150),
        np.random.default_rng(0),
    )
    while not tables.is_over.all():
        assert np.array_equal(match_winners(tables.structs).any(axis=1), tables.is_over)
        rows = rng.permutation(np.flatnonzero(~tables.is_over))[:3]
        actions = (action_masks(tables.views(rows)) * (1 + rng.random((len(rows), 37)))).argmax(axis=1)
        tables.apply(actions, rows)
        for action in actions[rows == 0]:
            match.apply(action)
        assert tables.structs[0] == match.game.struct[0]
    assert tuple(np.flatnonzero(match_winners(tables.structs)[0])) == match.winners
    assert declarer_points(tables.last_rounds)[0] == match.rounds[-1].declarer_points
    with pytest.raises(IllegalActionError, match=r"row 2: .* the round is over"):
        tables.apply([0], [2])
    with pytest.raises(SkatError, match="no seat to move"):
        tables.views()
    tables.deal([2, 4], declarers=[1, 0])
    assert tables.to_move.tolist() == [-1, -1, 1, -1, 0, -1]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda tables: tables.views([3]), "rows must be"),
        (lambda tables: tables.deal([-1]), "rows must be"),
        (lambda tables: tables.views([True, False, True]), "rows must be"),
        (lambda tables: tables.checked_actions([0], np.array([10**6])), "rows must be"),
        (lambda tables: tables.game(3), "row must be"),
        (lambda tables: tables.views(seats=3), "a seat must be"),
        (lambda tables: tables.deal(declarers=[0, 1]), "one for each of the 3 rows"),
        (lambda tables: tables.apply(tables.game(0).legal_actions()[:1] * 2, [0, 0]), "named twice"),
        (lambda tables: action_masks(tables.structs), "views"),
        (lambda tables: declarer_points(tables.views()), "tables"),
        (lambda tables: match_winners(tables), "tables"),
        (lambda tables: Game.from_struct(tables.views()[0]), "one of the engine's tables"),
        (lambda tables: Game.from_struct(tables.structs), "one of the engine's tables"),
        (lambda tables: SeatView(tables.views([])), "one of the engine's views"),
        (lambda tables: Tables(1, length=MatchLength(301, 0)), "max_rounds"),
        (lambda tables: tables.to_move.fill(9), "read-only"),
        (lambda tables: tables.declarer.fill(9), "read-only"),
    ],
)
def test_tables_let_nothing_unchecked_reach_a_kernel(call, cause):
    tables = Tables(3, seed=0)
    before = pickle.dumps((tables.structs, tables.streams))
    with pytest.raises(ValueError, match=cause):
        call(tables)
    assert pickle.dumps((tables.structs, tables.streams)) == before
