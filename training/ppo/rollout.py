"""Experience as NumPy arrays, for scripts. The trainer itself keeps it in tensors."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from skat_env.encoding.critic_features import first_seats
from skat_env.engine.many import Ints
from skat_env.engine.state import NUM_SEATS, TABLE
from skat_env.engine.types import Structs
from skat_env.game.rulesets import ruleset_of
from skat_env.tensors import as_structs, as_tensor
from skat_training.machine.device import Device
from skat_training.ppo.episodes import EPISODE, LEARNERS_TURN, Terms
from skat_training.ppo.league import League
from skat_training.ppo.playing import Choices, Experience, play

if TYPE_CHECKING:
    from skat_env.envs.batch import BatchEnv


class Rollout(NamedTuple):
    is_choice: NDArray[np.bool_]
    """[steps, tables]: where the learner had more than one legal action. Only those steps are decisions."""
    rewards: NDArray[np.float32]
    """[steps, tables, 3], and zero once a table's episode is over."""
    tables: Structs
    """[decisions], in the order of `is_choice.nonzero()`, like the next three."""
    players: NDArray[np.int8]
    actions: Ints
    log_probs: NDArray[np.float32]
    rounds: Structs
    """Every finished round."""


class Targets(NamedTuple):
    """A row for each decision of a `Rollout`."""

    positions: NDArray[np.uint8]
    returns: NDArray[np.float32]
    """[decisions, 3], in the order of the critic's values."""
    advantages: NDArray[np.float32]
    """[decisions], for the seat that decided."""
    explained_variance: float


def play_episodes(
    env: "BatchEnv", actor: nn.Module, league: League, device: Device, generator: np.random.Generator
) -> Rollout:
    """Play new deals at an environment's tables, with its rewards."""
    env.reset(int(generator.integers(2**63)))
    lineup = league.draw_lineup(first_seats(env.tables.structs), generator)
    experience = play(env.tables, lineup, actor, Terms(*env._weights), device, generator)
    env.reset()

    rows, _, _, probabilities, actions, rewards = (column.cpu().numpy() for column in experience.choices)
    tables, episodes = (
        as_structs(experience.choices.tables, TABLE),
        as_structs(experience.choices.episodes, EPISODE),
    )
    steps = np.arange(len(rows)) - rows.searchsorted(rows)
    places = np.full((steps.max() + 1, env.num_envs), -1)
    places[steps, rows] = np.arange(len(rows))
    is_choice = (places >= 0) & (episodes["turn"][places] == LEARNERS_TURN)
    own = places[is_choice]
    return Rollout(
        is_choice,
        rewards[places] * (places >= 0)[..., None],
        tables.take(own),
        episodes["players"][own],
        actions[own],
        np.log(probabilities[own, actions[own]]),
        as_structs(experience.rounds, TABLE),
    )


def experience_of(rollout: Rollout, device: Device) -> tuple[Experience, Ints]:
    """Also return each decision's row in it."""
    steps, rows = rollout.is_choice.nonzero()
    order = rows.argsort(kind="stable")
    episodes = np.zeros(len(rows), EPISODE)
    episodes["players"], episodes["turn"] = rollout.players, LEARNERS_TURN
    probabilities = np.zeros((len(rows), ruleset_of(rollout.tables).num_actions), np.float32)
    probabilities[np.arange(len(rows)), rollout.actions] = np.exp(rollout.log_probs)

    to_come = rollout.rewards[::-1].cumsum(axis=0)[::-1][steps, rows][order]
    goes_on = np.diff(rows[order], append=-1) == 0
    rewards = np.empty((len(rows), NUM_SEATS), np.float32)
    rewards[order] = to_come - np.roll(to_come, -1, axis=0) * goes_on[:, None]

    columns = (rows, rollout.tables, episodes, probabilities, rollout.actions, rewards)
    choices = Choices(*(as_tensor(column[order]).to(device.engine) for column in columns))
    rounds = as_tensor(rollout.rounds)
    skipped = torch.zeros(len(rounds), dtype=torch.bool)
    return Experience(choices, Terms(0.0, 0.0, 0.0), rounds, skipped, has_alternatives=False), order.argsort()
