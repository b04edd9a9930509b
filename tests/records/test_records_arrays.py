"""Records as arrays for imitation learning."""

import numpy as np
import pytest
from record_samples import FIXTURES, random_game

import skat_env
from skat_env import SkatError
from skat_env.encoding.observation import OBSERVATION
from skat_env.records import Record, array_batches, to_arrays

VERSION_1 = FIXTURES / "records-v1.jsonl"


@pytest.mark.parametrize("mode", ["round", "match"])
def test_rows_are_what_the_environment_showed(tmp_path, mode):
    env, chance, rows = skat_env.env(mode=mode, record=tmp_path / "games.jsonl"), np.random.default_rng(0), []
    env.reset(seed=5)
    while not any(env.terminations.values()):
        seen = env.observe(env.agent_selection)
        action = chance.choice(np.flatnonzero(seen["action_mask"]))
        rows.append((seen["observation"], seen["action_mask"], action, int(env.agent_selection[-1])))
        env.step(action)
    decisions = to_arrays(tmp_path / "games.jsonl")
    for found, expected in zip(decisions[:4], zip(*rows, strict=True), strict=True):
        np.testing.assert_array_equal(found, expected)
    assert (decisions.observation.dtype, decisions.action_mask.dtype) == (np.float32, np.int8)


def test_outcomes_belong_to_the_movers_side():
    decisions = to_arrays(VERSION_1)
    found = set(
        zip(decisions.game.tolist(), decisions.seat.tolist(), decisions.outcome.tolist(), strict=True)
    )
    won, lost = {(0, 0, 1), (0, 1, -1), (0, 2, -1)}, {(1, 0, -1), (1, 1, 1), (1, 2, 1)}
    assert found == won | lost | {(2, seat, 0) for seat in range(3)}


def test_batches_add_up_to_the_whole():
    games = [random_game(seed, actions) for seed, actions in enumerate([33, 0, 7, 33, 1, 33, 2])]
    whole, batches = to_arrays(games), list(array_batches(iter(games), games=3, dtype="uint8"))
    assert [len(batch.action) for batch in batches] == [40, 67, 2]
    observations, *joined = (np.concatenate(parts) for parts in zip(*batches, strict=True))
    np.testing.assert_array_equal(OBSERVATION.to_float(observations), whole.observation)
    for found, expected in zip(joined, whole[1:], strict=True):
        np.testing.assert_array_equal(found, expected)


def test_only_the_named_players_decisions():
    decisions = to_arrays(VERSION_1, players="bob")
    assert (decisions.seat.tolist(), decisions.game.tolist()) == ([1] * 10, [0] * 10)
    assert to_arrays(VERSION_1, players=["Zoe\u0308"]).seat.tolist() == [2] * 10


def test_no_row_shows_a_player_another_game_than_was_played():
    game = random_game(0)
    seats = to_arrays([Record(game, info={"hand_game": True})]).seat.tolist()
    assert (len(seats), game.declarer in seats) == (20, False)
    assert len(to_arrays([Record(game, info={"hand_game": True, "announcement": "schwarz"})]).seat) == 0


def test_no_games_give_no_rows():
    assert to_arrays([]).observation.shape == (0, OBSERVATION.size)
    assert list(array_batches([])) == []


@pytest.mark.parametrize(("settings", "message"), [({"games": 0}, "games"), ({"dtype": "int64"}, "dtype")])
def test_bad_settings_fail_at_the_call(settings, message):
    with pytest.raises(SkatError, match=message):
        array_batches(VERSION_1, **settings)
