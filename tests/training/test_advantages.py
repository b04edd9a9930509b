"""Returns and the worth of each action, against plain Python."""

import numpy as np
import pytest
import torch
from reference_gae import seat_advantages
from training_runs import LEAGUE, OWN_NETWORKS, estimates_of, played_by, tiny, trainer_for

from skat_env import Game
from skat_env.encoding.encodings import encode_positions
from skat_env.engine.state import TABLE
from skat_env.tensors import as_structs, as_tensor
from skat_training.machine.device import CPU
from skat_training.networks.inputs import critic_values, valued_seats
from skat_training.ppo import advantages
from skat_training.ppo.episodes import EPISODE, LEARNERS_TURN

WINS_ONLY = {"win_reward": 1.0, "points_reward": 0.0}


@torch.no_grad()
def values_by_seat(critic, tables, players):
    values = critic_values(critic, tables, encode_positions(tables, players), CPU).numpy()
    return np.take_along_axis(values, valued_seats(critic, as_tensor(tables)).argsort().numpy(), axis=1)


def assert_standardised(found, by_seat, tables):
    movers = tables["public"]["to_move"]
    own, is_declarer = by_seat[np.arange(len(movers)), movers], movers == tables["public"]["declarer"]
    for side in (is_declarer, ~is_declarer):
        np.testing.assert_allclose(found[side], (own[side] - own[side].mean()) / own[side].std(), atol=1e-3)


def value_after(critic, game, action):
    game = game.copy()
    game.apply(action)
    while len(game.legal_actions()) == 1:
        game.apply(game.legal_actions()[0])
    if game.is_over:
        return np.where(np.arange(3) == game.declarer, 1, -0.5) * (1 if game.declarer_won else -1)
    return values_by_seat(critic, game.struct, np.zeros((1, 3), np.int8))[0]


def test_the_reference_on_a_round_worked_out_by_hand():
    # Three decisions, at steps 0, 4 and 30. Seat 1 takes a trick worth 0.1 at step 5, and at the forced last
    # card the declarer, seat 0, wins.
    is_choice, rewards = np.zeros((33, 1), bool), np.zeros((33, 1, 3), np.float32)
    is_choice[[0, 4, 30]] = True
    rewards[5, 0], rewards[32, 0] = [0, 0.1, 0], [1, -0.5, -0.5]
    values = np.array([[0.2, -0.1, -0.1], [0.4, -0.3, -0.1], [0.8, -0.4, -0.4]], np.float32)
    # TD errors: [0.2, -0.2, 0], [0.4, 0, -0.3] and [0.2, -0.1, -0.1]. Add half the next advantage.
    expected = [[0.45, -0.225, -0.175], [0.5, -0.05, -0.35], [0.2, -0.1, -0.1]]
    np.testing.assert_allclose(seat_advantages(is_choice, rewards, values, 0.5), expected, atol=1e-6)


@pytest.mark.parametrize("mode", ["round", "match"])
def test_without_action_values_it_is_gae_and_an_opponents_choices_are_part_of_the_game(mode):
    trainer = trainer_for(tiny(mode=mode, gae_lambda=0.6, **LEAGUE))
    rollout = played_by(trainer)
    found, choices = estimates_of(trainer, rollout), rollout.choices
    tables, episodes = as_structs(choices.tables, TABLE), as_structs(choices.episodes, EPISODE)
    is_own = episodes["turn"] == LEARNERS_TURN
    assert not is_own.all()
    values, by_episode = values_by_seat(trainer.critic, tables, episodes["players"]), []
    for row in range(trainer.config.tables):
        part = choices.rows.numpy() == row
        rewards = choices.rewards.numpy()[part, None]
        by_episode.append(seat_advantages(is_own[part, None], rewards, values[part & is_own], 0.6))
    expected, seats = np.concatenate(by_episode), valued_seats(trainer.critic, choices.tables).numpy()[is_own]
    returns = np.take_along_axis(values[is_own] + expected, seats, axis=1)
    np.testing.assert_allclose(found.returns.numpy()[is_own], returns, atol=1e-5)
    assert_standardised(found.advantages.numpy()[is_own], expected, tables[is_own])


@pytest.mark.parametrize("networks", [{}, OWN_NETWORKS], ids=["built-in", "own"])
def test_with_action_values_it_is_expected_sarsa(monkeypatch, networks):
    monkeypatch.setattr(advantages, "_ALWAYS_VALUED", 1e-9)
    monkeypatch.setattr(advantages, "_moments", lambda *_: (torch.tensor(0.0), torch.tensor(1.0)))
    trainer = trainer_for(tiny(tables=4, action_values=True, gae_lambda=0.6, **WINS_ONLY, **networks))
    rollout, critic = played_by(trainer), trainer.critic
    found = estimates_of(trainer, rollout)
    choices, seats = rollout.choices, valued_seats(critic, rollout.choices.tables)

    residuals = np.zeros((4, 3))  # For each episode, what later play has shown of the action before.
    for index in reversed(range(len(seats))):
        game, row = Game.from_struct(as_structs(choices.tables, TABLE)[index]), choices.rows[index]
        legal, taken = game.legal_actions(), int(choices.actions[index])
        chances = choices.probabilities[index, legal].numpy()
        worths = np.array([value_after(critic, game, action) for action in legal])
        returns = chances @ worths + residuals[row]
        np.testing.assert_allclose(found.returns[index], returns[seats[index]], atol=1e-5)
        gains = chances * (worths - chances @ worths)[:, game.to_move]
        gains[legal.index(taken)] += residuals[row, game.to_move]
        np.testing.assert_allclose(found.gains[index, legal], gains, atol=1e-5)
        value = values_by_seat(critic, game.struct, np.zeros((1, 3), np.int8))[0]
        residuals[row] = 0.6 * (returns - value)


def test_valuing_rare_actions_only_now_and_then_is_right_on_average():
    choices = played_by(trainer_for(tiny())).choices.take(torch.zeros(20_000, dtype=torch.long))
    chances = choices.probabilities[0]
    assert ((chances > 0) & (chances < 0.1)).sum() > 5
    rows, actions, weights = advantages._alternatives(choices, torch.Generator().manual_seed(0))
    assert len(rows) < 20_000 * ((chances > 0).sum() - 1)
    means = torch.zeros_like(chances).index_add(0, actions, weights) / 20_000
    torch.testing.assert_close(means, chances.index_fill(0, choices.actions[0], 0), atol=2e-3, rtol=0)
