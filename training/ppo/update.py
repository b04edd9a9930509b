"""The PPO update."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from skat_env.encoding.critic_features import encode_positions
from skat_env.encoding.options import encode_options
from skat_env.engine import many
from skat_env.engine.many import Ints
from skat_env.engine.state import FIRST_CONTRACT_ACTION, NUM_SEATS, VIEW
from skat_env.engine.types import Structs
from skat_training.config import Config
from skat_training.machine.device import Device
from skat_training.machine.distributed import Team
from skat_training.networks import new_networks
from skat_training.ppo.advantages import seat_advantages
from skat_training.ppo.optimizer import Optimizer
from skat_training.ppo.rollout import Rollout
from skat_training.ppo.selection import Selection, select

# Shifting all logits alike changes no probability, so they would wander off to the actor's score limit.
_DRIFT_PENALTY = 2e-4


class Targets(NamedTuple):
    positions: NDArray[np.uint8]
    returns: NDArray[np.float32]
    """[decisions, 3], counted from the declarer, like the critic's values."""
    advantages: NDArray[np.float32]
    """[decisions], for the seat that decided."""
    explained_variance: float


class Learner:
    """The networks and their optimiser."""

    def __init__(self, config: Config, device: Device) -> None:
        self._config, self._device = config, device
        actor, critic = new_networks(config)
        self.actor, self.critic = actor.to(device.target), critic.to(device.target)
        self._parameters = [*self.actor.parameters(), *self.critic.parameters()]
        self.optimizer = Optimizer(self._parameters, rotate=config.optimizer == "soap")

    def update(
        self, rollout: Rollout, progress: float, team: Team, generator: np.random.Generator, train_actor: bool
    ) -> dict[str, float]:
        """Learn from a rollout, at the rates for `progress` from 0 to 1, and return the mean diagnostics."""
        config = self._config
        learning_rate = float(np.interp(progress, [0, 1], [config.learning_rate, config.final_learning_rate]))
        entropy_bonus = float(np.interp(progress, [0, 1], [config.entropy, config.final_entropy]))
        balance_bonus = config.contract_balance * (1 - progress)

        targets = self.targets(rollout)
        diagnostics = []
        for _ in range(config.epochs):
            for chosen, critic_rows in self._minibatches(rollout, targets, generator):
                terms = self._policy_terms(rollout, targets, chosen)
                terms["value_loss"] = loss = self._value_loss(targets, critic_rows)
                if train_actor:
                    bonus = entropy_bonus * terms["entropy"] + balance_bonus * terms["contract_balance"]
                    loss = loss + terms["policy_loss"] - bonus + _DRIFT_PENALTY * terms["logit_drift"]
                self._descend(loss, learning_rate, team)
                diagnostics.append(torch.stack(list(terms.values())).detach())
        if train_actor and config.mode == "round":
            self.actor.ignore_the_match()

        # All diagnostics come back at once, so that a GPU is not waited for in the loop.
        means = dict(zip(terms, torch.stack(diagnostics).mean(dim=0).tolist(), strict=True))
        return means | {"explained_variance": targets.explained_variance, "learning_rate": learning_rate}

    def is_finite(self) -> bool:
        return bool(torch.nn.utils.get_total_norm(self._parameters).isfinite())

    @torch.no_grad()
    def targets(self, rollout: Rollout) -> Targets:
        positions = encode_positions(rollout.tables, rollout.players)
        batches = np.array_split(positions, self._config.minibatches)
        values = torch.cat([self._device.run(self.critic, batch) for batch in batches]).cpu().numpy()

        # The critic counts seats from the declarer, who changes within a match; rewards go by seat.
        public = rollout.tables["public"]
        roles = (np.arange(NUM_SEATS) - public["declarer"][:, None]) % NUM_SEATS
        seats = (np.arange(NUM_SEATS) + public["declarer"][:, None]) % NUM_SEATS
        seat_values = np.take_along_axis(values, roles, axis=1)
        by_seat = seat_advantages(rollout.is_choice, rollout.rewards, seat_values, self._config.gae_lambda)
        returns = values + np.take_along_axis(by_seat, seats, axis=1)

        # A defender's stakes are half the declarer's, so each side is standardised on its own.
        advantages = by_seat[np.arange(len(by_seat)), public["to_move"]]
        is_declarer = public["to_move"] == public["declarer"]
        for side in (is_declarer, ~is_declarer):
            if side.any():
                own = advantages[side]
                advantages[side] = (own - own.mean()) / (own.std() + 1e-8)
        return Targets(positions, returns, advantages, float(1 - by_seat.var() / (returns.var() + 1e-8)))

    def _minibatches(
        self, rollout: Rollout, targets: Targets, generator: np.random.Generator
    ) -> Iterator[tuple[Selection, Ints]]:
        """The actor's decisions, and as many for the critic, to which all are worth the same."""
        total, parts = len(rollout.actions), self._config.minibatches
        count = max(parts, round(self._config.update_share * total))
        chances_of_another_action = -np.expm1(rollout.log_probs)
        rows, weights = select(np.abs(targets.advantages) * chances_of_another_action, count, generator)
        critic_rows = rows if count >= total else generator.choice(total, count, replace=False)
        for part in np.array_split(np.arange(len(rows)), parts):
            yield Selection(rows[part], weights[part]), critic_rows[part]

    def _policy_terms(self, rollout: Rollout, targets: Targets, chosen: Selection) -> dict[str, Tensor]:
        send, clip = self._device.send, self._config.clip
        rows, weights = chosen.rows, send(chosen.weights)
        logits = self._device.run(self.actor, *encode_options(_mover_views(rollout.tables, rows)))
        log_probs, probabilities = logits.log_softmax(dim=1), logits.softmax(dim=1)
        taken = log_probs.gather(1, send(rollout.actions[rows, None])).squeeze(1)
        log_ratio = taken - send(rollout.log_probs[rows])
        ratio, advantages = log_ratio.exp(), send(targets.advantages[rows])
        surrogate = torch.minimum(ratio * advantages, ratio.clamp(1 - clip, 1 + clip) * advantages)
        by_decision = {
            "policy_loss": -surrogate,
            "entropy": -(probabilities * log_probs).sum(dim=1),
            "logit_drift": logits.logsumexp(dim=1).square(),
            "approx_kl": ratio - 1 - log_ratio,
            "clip_fraction": (ratio - 1).abs() > clip,
        }
        terms = {name: (weights * values).mean() for name, values in by_decision.items()}
        return terms | {"contract_balance": _contract_balance(weights[:, None] * probabilities)}

    def _value_loss(self, targets: Targets, rows: Ints) -> Tensor:
        values = self._device.run(self.critic, targets.positions[rows])
        return (values - self._device.send(targets.returns[rows])).square().mean()

    def _descend(self, loss: Tensor, learning_rate: float, team: Team) -> None:
        self.optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        team.average_gradients(self._parameters)
        for network in (self.actor, self.critic):
            torch.nn.utils.clip_grad_norm_(network.parameters(), self._config.max_grad_norm, foreach=True)
        self.optimizer.step(learning_rate, team)


def _contract_balance(probabilities: Tensor) -> Tensor:
    """Highest when the contracts are named equally often over the batch, whatever happens on one hand.

    Grand takes longer to learn than a suit. Without this it is dropped early, and then never practised.
    """
    weights = probabilities[:, FIRST_CONTRACT_ACTION:].mean(dim=0)
    total = weights.sum().detach()
    return total * (weights + 1e-3 * total + 1e-12).log().sum()


def _mover_views(tables: Structs, rows: Ints) -> Structs:
    views = np.zeros(len(rows), VIEW)
    many.write_views(tables, rows, tables["public"]["to_move"][rows].astype(np.int64), views)
    return views
