"""The game inside OpenSpiel: its own checks, its search, and what a player's information state holds."""

import copy
import pickle
import random
from collections import Counter

import numpy as np
import pytest
from scripted import HANDS, SCRIPT, SKAT, ids

from skat_env import IllegalActionError, SkatError

pyspiel = pytest.importorskip("pyspiel")
openspiel = pytest.importorskip("skat_env.openspiel")

NAMES = ["skat_env", "skat_env(ruleset=tournament)"]
both_rulesets = pytest.mark.parametrize("name", NAMES)


def scripted(name, actions):
    state = pyspiel.load_game(name).new_initial_state()
    for card in ids(" ".join([*HANDS, SKAT])):
        state.apply_action(card)
    for action in actions:
        state.apply_action(state.string_to_action(action))
    return state


def positions(name, seed):
    """One state, at each step of a random round from before the deal to the end."""
    state, draw = pyspiel.load_game(name).new_initial_state(), random.Random(seed)
    yield state
    while not state.is_terminal():
        state.apply_action(draw.choice(state.legal_actions()))
        yield state


def shown(state, player):
    return (
        state.information_state_string(player),
        state.information_state_tensor(player),
        state.observation_string(player),
        state.observation_tensor(player),
        state.current_player(),
        state.move_number(),
        state.legal_actions() if state.current_player() == player else [],
    )


@pytest.mark.parametrize(
    "name", [*NAMES, "skat_env(reward=points)", "skat_env(ruleset=tournament,reward=win)"]
)
def test_openspiels_random_sim_test(name):
    pyspiel.random_sim_test(pyspiel.load_game(name), num_sims=2, serialize=True, verbose=False)


@both_rulesets
def test_openspiels_ismcts_plays_a_round(name):
    from open_spiel.python.algorithms import ismcts, mcts

    game, rng = pyspiel.load_game(name), np.random.RandomState(0)
    bot = ismcts.ISMCTSBot(game, mcts.RandomRolloutEvaluator(1, rng), 2.0, 8, random_state=rng)
    state = game.new_initial_state()
    while not state.is_terminal():
        state.apply_action(rng.choice(state.legal_actions()) if state.is_chance_node() else bot.step(state))
    assert list(state.round.actions) == state.history()[32:]
    assert sum(state.returns()) == pytest.approx(0)


@both_rulesets
@pytest.mark.parametrize("seed", range(4))
def test_a_resampled_state_looks_the_same_to_its_player_and_moves_what_is_hidden(name, seed):
    rng, moved = random.Random(seed).random, 0
    for state in positions(name, seed):
        player = int(rng() * 3)
        other = state.resample_from_infostate(player, rng)
        assert shown(other, player) == shown(state, player)
        moved += shown(other, (player + 1) % 3) != shown(state, (player + 1) % 3)
    assert moved > 10


@pytest.mark.parametrize("steps", range(4))
def test_resampling_keeps_the_number_of_discards_and_ones_own_order(steps):
    state, rng = scripted("skat_env", SCRIPT[:steps]), random.Random(0).random
    for player in (0, 1) * 8:
        assert shown(state.resample_from_infostate(player, rng), player) == shown(state, player)


def test_resampling_follows_its_generator_and_is_even_among_the_worlds():
    state, rng = scripted("skat_env", SCRIPT[:30]), random.Random(0).random
    assert len({state.resample_from_infostate(1, lambda: 0.5).history_str() for _ in range(3)}) == 1
    worlds = Counter(state.resample_from_infostate(1, rng).round.hands for _ in range(360))
    assert worlds.keys() == {game.hands for game in state.round.view(1).sample_games(400, seed=0)}
    assert len(worlds) == 7
    assert all(30 < times < 73 for times in worlds.values())  # Over three standard deviations.


def test_only_the_declarer_recalls_which_card_was_discarded_first():
    first, second = (scripted("skat_env", [*discards, "grand"]) for discards in (("DA", "DT"), ("DT", "DA")))
    assert shown(first, 1) == shown(second, 1)
    assert first.information_state_string(0) != second.information_state_string(0)
    assert first.information_state_tensor(0) != second.information_state_tensor(0)
    assert (
        first.information_state_string(1)
        == "player 1; hand: C8 C9 S8 S9 SQ SK ST SA H8 D9; actions: ## ## grand"
    )
    assert first.observation_tensor(2) == first.round.view(2).observation().tolist()


def test_returns_are_the_environments_rewards_and_reach_the_stated_bounds():
    assert scripted("skat_env", SCRIPT).returns() == [1, -0.5, -0.5]
    assert scripted("skat_env(reward=points)", SCRIPT).returns() == pytest.approx([0.1, -0.05, -0.05])
    assert scripted(NAMES[1], ["pass"] * 3).returns() == [0, 0, 0]
    state = scripted(
        NAMES[1], [*["bid", "hold"] * 63, "pass", "pass", "pickup", "DA", "DT", "diamonds", "plain"]
    )
    while not state.is_terminal():
        state.apply_action(state.legal_actions()[0])
    game = state.get_game()
    assert state.returns() == [game.min_utility(), game.max_utility(), game.max_utility()]
    assert len(state.history()) - 32 <= game.max_game_length()


@pytest.mark.parametrize(
    "duplicate",
    [
        copy.deepcopy,
        lambda state: state.clone(),
        lambda state: pickle.loads(pickle.dumps(state)),
        lambda state: state.get_game().deserialize_state(state.serialize()),
        lambda state: pyspiel.deserialize_game_and_state(
            pyspiel.serialize_game_and_state(state.get_game(), state)
        )[1],
    ],
)
def test_a_copy_is_whole_and_independent(duplicate):
    state = scripted("skat_env(ruleset=tournament,reward=win)", ["bid", "hold", "jump"])
    before, twin = str(state), duplicate(state)
    assert (str(twin), twin.history(), str(twin.get_game())) == (
        before,
        state.history(),
        str(state.get_game()),
    )
    twin.apply_action(twin.legal_actions()[0])
    assert str(twin) != before == str(state)


def test_bad_input_names_its_cause_and_changes_nothing():
    state = pyspiel.load_game("skat_env").new_initial_state()
    state.apply_action(5)
    for card in (5, 32):
        with pytest.raises(IllegalActionError, match="left to deal"):
            state.apply_action(card)
    assert (state.history(), state.dealt) == ([5], (5,))
    with pytest.raises(IllegalActionError, match="grand"):
        scripted("skat_env", []).apply_action(36)
    for parameter, cause in (
        ("ruleset=turnament", "did you mean 'tournament'"),
        ("reward=score", "use win, points"),
    ):
        with pytest.raises(SkatError, match=cause):
            pyspiel.load_game(f"skat_env({parameter})")
    public = pyspiel.IIGObservationType(perfect_recall=True, private_info=pyspiel.PrivateInfoType.NONE)
    with pytest.raises(SkatError, match="one player's cards"):
        state.get_game().make_py_observer(public)


def test_an_unknown_parameter_is_refused():
    with pytest.raises(SkatError, match="unknown parameter 'rewards'"):
        openspiel.SkatGame({"rewards": "win"})
