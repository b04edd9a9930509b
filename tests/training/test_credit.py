"""Returns and the worth of each action, against plain Python."""

import numpy as np
import pytest
import torch
from training_runs import LEAGUE, OWN_NETWORKS, played_by, tiny, trainer_for

from skat_env import BatchEnv, Game
from skat_env.encoding.critic_features import encode_positions
from skat_env.engine.state import TABLE
from skat_env.tensors import as_structs, as_tensor
from skat_training.machine.device import CPU
from skat_training.networks.inputs import critic_values, valued_seats
from skat_training.ppo import credit
from skat_training.ppo.advantages import seat_advantages
from skat_training.ppo.episodes import EPISODE, LEARNERS_TURN
from skat_training.ppo.rollout import play_episodes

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


@pytest.mark.parametrize(("mode", "action_values"), [("round", False), ("match", False), ("round", True)])
def test_for_a_scripts_rollout_it_is_generalised_advantage_estimation(mode, action_values):
    trainer = trainer_for(tiny(mode=mode, gae_lambda=0.6, action_values=action_values, **LEAGUE))
    playing = (trainer.actor, trainer.league, CPU, np.random.default_rng(0))
    rollout = play_episodes(BatchEnv(16, mode=mode), *playing)
    values = values_by_seat(trainer.critic, rollout.tables, rollout.players)
    expected = values + seat_advantages(rollout.is_choice, rollout.rewards, values, 0.6)
    seats = valued_seats(trainer.critic, as_tensor(rollout.tables)).numpy()
    found = trainer.learner.targets(rollout)
    np.testing.assert_allclose(found.returns, np.take_along_axis(expected, seats, axis=1), atol=1e-5)
    assert_standardised(found.advantages, expected - values, rollout.tables)


@pytest.mark.parametrize("mode", ["round", "match"])
def test_without_action_values_an_opponents_choices_are_part_of_the_game(mode):
    trainer = trainer_for(tiny(mode=mode, gae_lambda=0.6, **LEAGUE))
    experience = played_by(trainer)
    found = credit.assign_credit(experience, trainer.critic, trainer.config, CPU, torch.Generator())
    choices = experience.choices
    tables, episodes = as_structs(choices.tables, TABLE), as_structs(choices.episodes, EPISODE)
    is_own = episodes["turn"] == LEARNERS_TURN
    assert not is_own.all()
    values, advantages = values_by_seat(trainer.critic, tables, episodes["players"]), []
    for row in range(trainer.config.tables):
        part = choices.rows.numpy() == row
        rewards = choices.rewards.numpy()[part, None]
        advantages.append(seat_advantages(is_own[part, None], rewards, values[part & is_own], 0.6))
    assert_standardised(found.advantages.numpy()[is_own], np.concatenate(advantages), tables[is_own])


@pytest.mark.parametrize("networks", [{}, OWN_NETWORKS], ids=["built-in", "own"])
def test_with_action_values_it_is_expected_sarsa(monkeypatch, networks):
    monkeypatch.setattr(credit, "_ALWAYS_VALUED", 1e-9)
    monkeypatch.setattr(credit, "_standards", lambda *_: (torch.tensor(0.0), torch.tensor(1.0)))
    trainer = trainer_for(tiny(tables=4, action_values=True, gae_lambda=0.6, **WINS_ONLY, **networks))
    experience, critic = played_by(trainer), trainer.critic
    found = credit.assign_credit(experience, critic, trainer.config, CPU, torch.Generator())
    choices, seats = experience.choices, valued_seats(critic, experience.choices.tables)

    surprises = np.zeros((4, 3))  # For each episode, what later play has shown of the action before.
    for index in reversed(range(len(seats))):
        game, row = Game.from_struct(as_structs(choices.tables, TABLE)[index]), choices.rows[index]
        legal, taken = game.legal_actions(), int(choices.actions[index])
        chances = choices.probabilities[index, legal].numpy()
        worths = np.array([value_after(critic, game, action) for action in legal])
        returns = chances @ worths + surprises[row]
        np.testing.assert_allclose(found.returns[index], returns[seats[index]], atol=1e-5)
        gains = chances * (worths - chances @ worths)[:, game.to_move]
        gains[legal.index(taken)] += surprises[row, game.to_move]
        np.testing.assert_allclose(found.gains[index, legal], gains, atol=1e-5)
        value = values_by_seat(critic, game.struct, np.zeros((1, 3), np.int8))[0]
        surprises[row] = 0.6 * (returns - value)


def test_valuing_rare_actions_only_now_and_then_is_right_on_average():
    choices = played_by(trainer_for(tiny())).choices.take(torch.zeros(20_000, dtype=torch.long))
    chances = choices.probabilities[0]
    assert ((chances > 0) & (chances < 0.1)).sum() > 5
    rows, actions, weights = credit._alternatives(choices, torch.Generator().manual_seed(0))
    assert len(rows) < 20_000 * ((chances > 0).sum() - 1)
    means = torch.zeros_like(chances).index_add(0, actions, weights) / 20_000
    torch.testing.assert_close(means, chances.index_fill(0, choices.actions[0], 0), atol=2e-3, rtol=0)
