"""The PPO update."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from skat_env.bots.factories import users_code
from skat_env.encoding.critic_features import encode_positions
from skat_env.engine.many import Ints
from skat_env.engine.state import BIDDING, FIRST_CONTRACT_ACTION, HAND, HOLD, PASS, PICKUP
from skat_env.engine.types import Structs
from skat_env.errors import SkatError
from skat_env.game import Ruleset
from skat_training.config import Config
from skat_training.machine.device import Device
from skat_training.machine.distributed import Team
from skat_training.networks import actor_logits, critic_values, new_actor, new_networks
from skat_training.networks.checks import learns_differently
from skat_training.networks.inputs import mover_views, valued_seats
from skat_training.ppo.advantages import seat_advantages
from skat_training.ppo.optimizer import Optimizer, descend
from skat_training.ppo.rollout import Rollout
from skat_training.ppo.selection import Selection, select

DRIFT_PENALTY = 2e-4
"""Shifting all logits alike changes no probability, so they would wander off to the actor's score limit."""
_CALL_BALANCE = 5
"""A good auction has about as many bids and holds as passes, so their balance can count for more."""


class Minibatch(NamedTuple):
    """The decisions of one optimiser step, as an extra loss term gets them."""

    actor: nn.Module
    views: Structs
    """What each mover knew. `skat_env.observe` makes arrays of them."""
    tables: Structs
    """The same positions with all cards."""
    logits: Tensor
    """[decisions, actions]: masked, and with their gradient."""
    actions: Tensor
    advantages: Tensor
    weights: Tensor
    """Weight a mean with these. They are 1 unless `update_share` is below 1."""
    progress: float
    """How far the annealing has come, from 0 to 1."""


ExtraLoss: TypeAlias = Callable[[Minibatch], Tensor]


class Targets(NamedTuple):
    positions: NDArray[np.uint8]
    returns: NDArray[np.float32]
    """[decisions, 3], in the order of the critic's values."""
    advantages: NDArray[np.float32]
    """[decisions], for the seat that decided."""
    explained_variance: float


class Learner:
    """The networks and their optimiser."""

    def __init__(self, config: Config, device: Device, extra_loss: ExtraLoss | None = None) -> None:
        self._config, self._device, self._extra_loss = config, device, extra_loss
        self.actor, self.critic = (network.to(device.target) for network in new_networks(config))
        self.networks = nn.ModuleList([self.actor, self.critic])
        self.optimizer = Optimizer([*self.networks.parameters()], rotate=config.optimizer == "soap")
        self._old_actor = new_actor(config).to(device.target).train() if learns_differently(config) else None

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
        with self._learning(train_actor):
            for chosen, critic_rows in self._minibatches(rollout, targets, generator):
                terms = self._policy_terms(rollout, targets, chosen, progress)
                terms["value_loss"] = loss = self._value_loss(rollout, targets, critic_rows)
                if train_actor:
                    bonus = entropy_bonus * terms["entropy"] + balance_bonus * terms["contract_balance"]
                    loss = loss + terms["policy_loss"] - bonus + DRIFT_PENALTY * terms["logit_drift"]
                    loss = loss + terms["extra_loss"] if self._extra_loss else loss
                descend(loss, self.networks, self.optimizer, learning_rate, config.max_grad_norm, team)
                diagnostics.append(torch.stack(list(terms.values())).detach())
        team.copy_all_from_leader(self.networks.buffers())  # Running statistics follow each rank's own deals.
        if train_actor and config.mode == "round":
            ignore_the_match(self.actor)

        # All diagnostics come back at once, so that a GPU is not waited for in the loop.
        means = dict(zip(terms, torch.stack(diagnostics).mean(dim=0).tolist(), strict=True))
        return means | {"explained_variance": targets.explained_variance, "learning_rate": learning_rate}

    def is_finite(self) -> bool:
        learned = [parameter for parameter in self.networks.parameters() if parameter.requires_grad]
        return bool(torch.nn.utils.get_total_norm(learned).isfinite())

    @torch.no_grad()
    def targets(self, rollout: Rollout) -> Targets:
        tables, positions = rollout.tables, encode_positions(rollout.tables, rollout.players)
        parts = np.array_split(np.arange(len(tables)), self._config.minibatches)
        outputs = [
            critic_values(self.critic, tables.take(rows), positions[rows], self._device) for rows in parts
        ]
        values = torch.cat(outputs).cpu().numpy()

        # A critic may count seats from the declarer, who changes within a match; rewards go by seat.
        seats = valued_seats(self.critic, tables)
        seat_values = np.empty_like(values)
        np.put_along_axis(seat_values, seats, values, axis=1)
        by_seat = seat_advantages(rollout.is_choice, rollout.rewards, seat_values, self._config.gae_lambda)
        returns = values + np.take_along_axis(by_seat, seats, axis=1)

        # A defender's stakes are half the declarer's, so each side is standardised on its own, as are bids.
        public = tables["public"]
        advantages = by_seat[np.arange(len(by_seat)), public["to_move"]]
        is_declarer, is_bidding = public["to_move"] == public["declarer"], public["phase"] == BIDDING
        for side in (is_declarer, ~is_declarer & ~is_bidding, is_bidding):
            if side.any():
                own = advantages[side]
                advantages[side] = (own - own.mean()) / (own.std() + 1e-8)
        return Targets(positions, returns, advantages, float(1 - by_seat.var() / (returns.var() + 1e-8)))

    @contextmanager
    def _learning(self, train_actor: bool) -> Iterator[None]:
        """Dropout is on, and running statistics move, only in here."""
        if self._old_actor is not None:
            self._old_actor.load_state_dict(self.actor.state_dict())
        self.actor.train(train_actor)
        self.critic.train()
        try:
            yield
        finally:
            self.networks.eval()

    def _minibatches(
        self, rollout: Rollout, targets: Targets, generator: np.random.Generator
    ) -> Iterator[tuple[Selection, Ints]]:
        """The actor's decisions, and as many for the critic, to which all are worth the same."""
        total, parts = len(rollout.actions), self._config.minibatches
        count = max(
            2 * parts, round(self._config.update_share * total)
        )  # Batch normalisation needs two rows.
        chances_of_another_action = -np.expm1(rollout.log_probs)
        for _ in range(self._config.epochs):
            rows, weights = select(np.abs(targets.advantages) * chances_of_another_action, count, generator)
            critic_rows = rows if count >= total else generator.choice(total, count, replace=False)
            for part in np.array_split(np.arange(len(rows)), parts):
                yield Selection(rows[part], weights[part]), critic_rows[part]

    def _policy_terms(
        self, rollout: Rollout, targets: Targets, chosen: Selection, progress: float
    ) -> dict[str, Tensor]:
        send, clip = self._device.send, self._config.clip
        rows, weights = chosen.rows, send(chosen.weights)
        tables, actions = rollout.tables.take(rows), send(rollout.actions[rows])
        views, old_log_probs = mover_views(tables), send(rollout.log_probs[rows])
        if self._old_actor is not None and self.actor.training:
            # The ratio must show what the weights have changed, and not what dropout has. So the old
            # weights are run again, with the dropout and the batch statistics that the new ones will get.
            with torch.no_grad(), self._device.own_randomness():
                old_logits = actor_logits(self._old_actor, views, self._device)
            old_log_probs = old_logits.log_softmax(dim=1).gather(1, actions[:, None]).squeeze(1)
        logits = actor_logits(self.actor, views, self._device)
        log_probs, probabilities = logits.log_softmax(dim=1), logits.softmax(dim=1)
        log_ratio = log_probs.gather(1, actions[:, None]).squeeze(1) - old_log_probs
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
        terms["contract_balance"] = _contract_balance(weights[:, None] * probabilities, self._config.rules)
        if self._extra_loss:
            batch = Minibatch(self.actor, views, tables, logits, actions, advantages, weights, progress)
            terms["extra_loss"] = _extra_term(self._extra_loss, batch)
        return terms

    def _value_loss(self, rollout: Rollout, targets: Targets, rows: Ints) -> Tensor:
        values = critic_values(self.critic, rollout.tables.take(rows), targets.positions[rows], self._device)
        return (values - self._device.send(targets.returns[rows])).square().mean()


def ignore_the_match(actor: nn.Module) -> None:
    """After learning from single rounds, let an actor that has such a method drop its weights for a match."""
    getattr(actor, "ignore_the_match", lambda: None)()


def _contract_balance(probabilities: Tensor, ruleset: Ruleset) -> Tensor:
    """Highest when the contracts are named equally often over the batch, whatever happens on one hand.

    Grand and Null take longer to learn than a suit. Without this they are dropped early, and then never
    practised. The same holds for bidding against passing, and for Hand against the pickup.
    """
    rivals = [(slice(FIRST_CONTRACT_ACTION, FIRST_CONTRACT_ACTION + len(ruleset.contract_names)), 1)]
    if ruleset.has_auction:
        rivals += [(slice(PASS, HOLD + 1), _CALL_BALANCE), (slice(PICKUP, HAND + 1), 1)]
    means, terms = probabilities.mean(dim=0), []
    for actions, weight in rivals:
        total = means[actions].sum().detach()
        terms.append(weight * total * (means[actions] + 1e-3 * total + 1e-12).log().sum())
    return torch.stack(terms).sum()


def _extra_term(extra_loss: ExtraLoss, batch: Minibatch) -> Tensor:
    with users_code("extra_loss failed"):
        term = extra_loss(batch)
    if not isinstance(term, Tensor) or term.numel() != 1:
        found = f"shape {list(term.shape)}" if isinstance(term, Tensor) else type(term).__name__
        raise SkatError(f"extra_loss must return a tensor of one number, not {found}")
    return term.reshape(())
