"""Advantage estimation: returns for the critic, and each action's advantage for the actor.

With action values this is Expected SARSA(λ). The critic values the position after each legal action, which
takes the luck of sampling out of both. Without them it is generalised advantage estimation (GAE).
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from skat_env.engine.jit import each_row, kernel
from skat_env.engine.many import Ints
from skat_env.engine.state import BIDDING, NUM_SEATS, TABLE
from skat_env.tensors import launch
from skat_env.tensors.encodings import encode_positions
from skat_env.tensors.launch import field
from skat_training.config import Config
from skat_training.machine.device import Device
from skat_training.networks.inference import value_function_of
from skat_training.networks.inputs import sees_all_cards, valued_seats
from skat_training.ppo.episodes import EPISODE, LEARNERS_TURN, OVER, Floats, advance
from skat_training.ppo.rollout import Choices, Rollout

_ALWAYS_VALUED = 0.1
"""Actions with a lower probability are importance-sampled."""


class Estimates(NamedTuple):
    """A row for each choice."""

    positions: Tensor
    returns: Tensor
    """[choices, 3], in the order of the critic's values."""
    advantages: Tensor
    """Of the action taken, for its seat."""
    gains: Tensor
    """[choices, actions]: the policy gradient is that of the log probabilities, weighted with these."""
    explained_variance: Tensor


@torch.no_grad()
def estimate_advantages(
    rollout: Rollout, critic: nn.Module, config: Config, device: Device, generator: torch.Generator
) -> Estimates:
    value_function, choices = _ValueFunction(critic, config, device), rollout.choices
    positions = value_function.positions(choices.tables, choices.episodes)
    values = value_function.values(choices.tables, positions)
    is_last = nn.functional.pad(choices.rows.diff() != 0, (0, 1), value=True)
    taken_values = choices.rewards + values.roll(-1, 0).masked_fill_(is_last[:, None], 0)
    mover = field(choices.tables, TABLE, "public", "to_move").long()[:, None]

    # The regret is how much better the policy's mean action is than the one taken.
    gains, regrets = torch.zeros_like(choices.probabilities), torch.zeros_like(values)
    if config.action_values:
        rows, actions, weights = _alternatives(choices, generator)
        better = weights[:, None] * (
            value_function.action_values(rollout, rows, actions) - taken_values[rows]
        )
        gains[rows, actions] = better.gather(1, mover[rows]).squeeze(1)
        regrets.index_add_(0, rows, better)
    own_regrets = regrets.gather(1, mover)
    gains.addcmul_(choices.probabilities, own_regrets, value=-1)

    # The λ-return corrects the value of the action taken.
    expected = taken_values + regrets
    returns, decays = expected.clone(), _decays(choices, mover, critic, config.gae_lambda)
    launch(_add_traces, choices.rows, values, decays, returns)
    residuals = (returns - (expected if config.action_values else values)).gather(1, mover)

    means, scales = _moments(choices, (residuals - own_regrets).squeeze(1))
    gains.scatter_add_(1, choices.actions[:, None], residuals - means).div_(scales)
    return Estimates(
        positions,
        returns.gather(1, valued_seats(critic, choices.tables)),
        ((residuals - own_regrets - means) / scales).squeeze(1),
        gains,
        1 - (returns - values).var() / (returns.var() + 1e-8),
    )


class _ValueFunction:
    """The critic on any number of positions. It gives values by seat, as rewards are."""

    def __init__(self, critic: nn.Module, config: Config, device: Device) -> None:
        self._critic, self._ruleset, self._device = critic, config.rules, device
        self._values = value_function_of(critic, config.rules, device)

    def positions(self, tables: Tensor, episodes: Tensor) -> Tensor:
        return encode_positions(tables, field(episodes, EPISODE, "players").contiguous(), self._ruleset)

    def values(self, tables: Tensor, positions: Tensor) -> Tensor:
        size = self._device.rows_per_call
        parts = zip(torch.split(tables, size), torch.split(positions, size), strict=True)
        values = torch.cat([self._values(*part) for part in parts]).to(tables.device)
        return torch.empty_like(values).scatter_(1, valued_seats(self._critic, tables), values)

    def action_values(self, rollout: Rollout, rows: Tensor, actions: Tensor) -> Tensor:
        values = rollout.choices.rewards.new_zeros(len(rows), NUM_SEATS)
        for start in range(0, len(rows), size := 8 * self._device.rows_per_call):
            part = slice(start, start + size)
            self._look_ahead(rollout, rows[part], actions[part], values[part])
        return values

    def _look_ahead(self, rollout: Rollout, rows: Tensor, actions: Tensor, values: Tensor) -> None:
        """All actions of one choice lead to the same next deal, since they start from the same stream."""
        choices = rollout.choices
        tables, episodes = choices.tables.index_select(0, rows), choices.episodes.index_select(0, rows)
        each = torch.arange(len(rows), device=rows.device)
        unread = torch.empty_like(tables), torch.empty_like(rows, dtype=torch.bool)
        launch(advance, tables, episodes, each, actions, rollout.shaping.plain, values, *unread)
        is_over = field(episodes, EPISODE, "turn") == OVER
        values += self.values(tables, self.positions(tables, episodes)).masked_fill_(is_over[:, None], 0)


def _alternatives(choices: Choices, generator: torch.Generator) -> tuple[Tensor, Tensor, Tensor]:
    """The rows and the untaken actions to value, and unbiased weights for their probabilities."""
    probabilities = choices.probabilities
    marks = torch.rand(len(probabilities), 1, generator=generator, device=probabilities.device)
    is_valued = (probabilities > _ALWAYS_VALUED * marks).scatter_(1, choices.actions[:, None], False)
    rows, actions = is_valued.nonzero().T.contiguous()
    return rows, actions, probabilities[rows, actions].clamp(min=_ALWAYS_VALUED)


def _decays(choices: Choices, mover: Tensor, critic: nn.Module, gae_lambda: float) -> Tensor:
    """[choices, 3]: λ where a seat's return may bootstrap from a choice's value, and else 1.

    It may not at an opponent's choice. Nor may it from another seat's view: there, a move that only looks
    strong would seem as good as one that is.
    """
    is_own = field(choices.episodes, EPISODE, "turn") == LEARNERS_TURN
    is_informed = (mover == torch.arange(NUM_SEATS, device=mover.device)) | sees_all_cards(critic)
    return torch.where(is_own[:, None] & is_informed, gae_lambda, 1.0)


@kernel
def _add_traces(episodes: Ints, values: Floats, decays: Floats, returns: Floats) -> None:
    """Turn one-step returns into λ-returns, undiscounted. Every seat's runs through all choices."""
    for last in each_row(len(episodes)):
        if last + 1 < len(episodes) and episodes[last + 1] == episodes[last]:
            continue
        later = last
        while later > 0 and episodes[later - 1] == episodes[last]:
            for seat in range(NUM_SEATS):
                error = returns[later, seat] - values[later, seat]
                returns[later - 1, seat] += decays[later, seat] * error
            later -= 1


def _moments(choices: Choices, advantages: Tensor) -> tuple[Tensor, Tensor]:
    """The mean and the deviation [choices, 1] of each choice's side: the declarer, the defenders or bidders.

    A defender's stakes are half the declarer's, so each side is standardised on its own.
    """
    mover, declarer, phase = (
        field(choices.tables, TABLE, "public", name) for name in ("to_move", "declarer", "phase")
    )
    is_own = field(choices.episodes, EPISODE, "turn") == LEARNERS_TURN
    is_declarer, is_bidding = mover == declarer, phase == BIDDING
    sides = (torch.stack([is_declarer, ~is_declarer & ~is_bidding, is_bidding]) & is_own).float()
    shares = sides / sides.sum(dim=1, keepdim=True).clamp(min=1)
    means = shares @ advantages @ sides
    deviations = (shares @ (advantages - means).square()).sqrt() @ sides
    return means[:, None], deviations[:, None] + 1e-8
