"""The PPO update."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeAlias

import numpy as np
import torch
from torch import Tensor, nn

from skat_env.bots.loading import users_code
from skat_env.engine.state import FIRST_CONTRACT_ACTION, HAND, HOLD, PASS, PICKUP, TABLE, VIEW
from skat_env.engine.types import Structs
from skat_env.errors import SkatError
from skat_env.game import Ruleset
from skat_env.tensors import as_structs
from skat_env.tensors.encodings import Capacity, mover_views, option_counts
from skat_env.tensors.launch import field
from skat_training.config import Config
from skat_training.machine.device import Device
from skat_training.machine.distributed import Team
from skat_training.networks import new_actor, new_networks
from skat_training.networks.checks import learns_differently
from skat_training.networks.inputs import policy_logits, position_values
from skat_training.ppo.advantages import Estimates
from skat_training.ppo.episodes import EPISODE, LEARNERS_TURN
from skat_training.ppo.rollout import Choices
from skat_training.ppo.soap import Optimizer, descend

DRIFT_PENALTY = 2e-4
"""Shifting all logits alike changes no probability, so they would wander off to the actor's score limit."""
_LEAST_PROBABILITY = 1e-30
_UNIFORM_SHARE = 0.3  # Of the mean sampling chance, every decision gets this much. It bounds the weights.
_BISECTIONS = 24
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


class _Step(NamedTuple):
    """The choices of one optimiser step."""

    rows: Tensor
    weights: Tensor
    views: Tensor
    capacity: Capacity
    critic_rows: Tensor


class Learner:
    """The networks and their optimiser."""

    def __init__(self, config: Config, device: Device, extra_loss: ExtraLoss | None = None) -> None:
        self._config, self._device, self._extra_loss = config, device, extra_loss
        self.actor, self.critic = (network.to(device.target) for network in new_networks(config))
        self.networks = nn.ModuleList([self.actor, self.critic])
        self.optimizer = Optimizer([*self.networks.parameters()], rotate=config.optimizer == "soap")
        self._old_actor = new_actor(config).to(device.target).train() if learns_differently(config) else None

    def update(
        self,
        choices: Choices,
        estimates: Estimates,
        progress: float,
        team: Team,
        generator: torch.Generator,
        train_actor: bool,
    ) -> dict[str, float]:
        """Learn from a rollout, at the rates for `progress` from 0 to 1, and return the mean diagnostics."""
        config = self._config
        learning_rate = float(np.interp(progress, [0, 1], [config.learning_rate, config.final_learning_rate]))
        entropy_bonus = float(np.interp(progress, [0, 1], [config.entropy, config.final_entropy]))
        balance_bonus = config.contract_balance * (1 - progress)

        diagnostics = []
        with self._learning(train_actor):
            for step in self._steps(choices, estimates, generator):
                terms = self._policy_terms(choices, estimates, step, progress)
                terms["value_loss"] = loss = self._value_loss(choices, estimates, step.critic_rows)
                if train_actor:
                    bonus = entropy_bonus * terms["entropy"] + balance_bonus * terms["contract_balance"]
                    loss = loss + terms["policy_loss"] - bonus + DRIFT_PENALTY * terms["logit_drift"]
                    loss = loss + terms["extra_loss"] if self._extra_loss else loss
                descend(loss, self.networks, self.optimizer, learning_rate, config.max_grad_norm, team)
                diagnostics.append(torch.stack(list(terms.values())).detach())
        self.optimizer.share_states(team)
        team.copy_all_from_leader(self.networks.buffers())  # Running statistics follow each rank's own deals.
        if train_actor and config.mode == "round":
            ignore_the_match(self.actor)

        # All diagnostics come back at once, so that a GPU is not waited for in the loop.
        means = dict(zip(terms, torch.stack(diagnostics).mean(dim=0).tolist(), strict=True))
        return means | {
            "explained_variance": float(estimates.explained_variance),
            "learning_rate": learning_rate,
        }

    def is_finite(self) -> bool:
        learned = [parameter for parameter in self.networks.parameters() if parameter.requires_grad]
        return bool(torch.nn.utils.get_total_norm(learned).isfinite())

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

    def _steps(self, choices: Choices, estimates: Estimates, generator: torch.Generator) -> Iterator[_Step]:
        """The actor's decisions are sampled by their gradient's size, and the critic's uniformly."""
        config, gains, parts = self._config, estimates.gains, self._config.minibatches
        own = (field(choices.episodes, EPISODE, "turn") == LEARNERS_TURN).nonzero().squeeze(1)
        sizes = (
            gains.addcmul(choices.probabilities, gains.sum(dim=1, keepdim=True), value=-1).abs_().sum(dim=1)
        )
        count = max(2 * parts, round(config.update_share * len(own)))  # Batch normalisation needs two rows.
        # The value of an opponent's position counts only when an action that leads there is valued.
        valued = torch.arange(len(gains), device=own.device) if config.action_values else own
        critic_count = max(count, round(config.critic_share * len(valued)))
        for _ in range(config.epochs):
            drawn, weights = importance_sample(sizes[own], count, generator)
            rows = own[drawn]
            shuffled = torch.randperm(len(valued), generator=generator, device=rows.device)
            critic_rows = valued[shuffled[:critic_count]]
            views = mover_views(choices.tables.index_select(0, rows))
            # One wait for the sizes of all steps.
            counts = option_counts(views, config.rules).tensor_split(parts, dim=1)
            capacities = [
                Capacity(*capacity) for capacity in torch.stack([each.sum(dim=1) for each in counts]).tolist()
            ]
            columns = (each.tensor_split(parts) for each in (rows, weights, views))
            yield from map(_Step, *columns, capacities, critic_rows.tensor_split(parts))

    def _policy_terms(
        self, choices: Choices, estimates: Estimates, step: _Step, progress: float
    ) -> dict[str, Tensor]:
        device, ruleset, clip = self._device, self._config.rules, self._config.clip
        old, actions, gains = (
            device.send(column.index_select(0, step.rows))
            for column in (choices.probabilities, choices.actions, estimates.gains)
        )
        if self._old_actor is not None and self.actor.training:
            # The ratio must show what the weights have changed, and not what dropout has. So the old
            # weights are run again, with the dropout and the batch statistics that the new ones will get.
            with torch.no_grad(), device.own_randomness():
                old = policy_logits(self._old_actor, step.views, ruleset, device, step.capacity).softmax(
                    dim=1
                )
        logits, weights = (
            policy_logits(self.actor, step.views, ruleset, device, step.capacity),
            device.send(step.weights),
        )
        log_probs, probabilities = logits.log_softmax(dim=1), logits.softmax(dim=1)
        ratios = probabilities / old.clamp_(min=_LEAST_PROBABILITY)
        surrogate = torch.minimum(ratios * gains, ratios.clamp(1 - clip, 1 + clip) * gains)
        ratio = ratios.detach().gather(1, actions[:, None]).squeeze(1).clamp_(min=_LEAST_PROBABILITY)
        by_decision = {
            "policy_loss": -surrogate.sum(dim=1),
            "entropy": -(probabilities * log_probs).sum(dim=1),
            "logit_drift": (logits - log_probs).gather(1, actions[:, None]).squeeze(1).square(),
            "approx_kl": ratio - 1 - ratio.log(),
            "clip_fraction": (ratio - 1).abs() > clip,
        }
        terms = {name: (weights * values).mean() for name, values in by_decision.items()}
        terms["contract_balance"] = _contract_balance(weights @ probabilities / len(weights), ruleset)
        if self._extra_loss:
            views, tables = as_structs(step.views, VIEW), as_structs(choices.tables[step.rows], TABLE)
            advantages = device.send(estimates.advantages[step.rows])
            batch = Minibatch(self.actor, views, tables, logits, actions, advantages, weights, progress)
            terms["extra_loss"] = _extra_term(self._extra_loss, batch)
        return terms

    def _value_loss(self, choices: Choices, estimates: Estimates, rows: Tensor) -> Tensor:
        tables, positions, returns = (
            column.index_select(0, rows)
            for column in (choices.tables, estimates.positions, estimates.returns)
        )
        values = position_values(self.critic, tables, positions, self._config.rules, self._device)
        return nn.functional.mse_loss(values, self._device.send(returns))


def importance_sample(sizes: Tensor, count: int, generator: torch.Generator) -> tuple[Tensor, Tensor]:
    """`count` distinct rows in random order, and weights that make their mean an unbiased one.

    Most decisions have almost no gradient. So sampling them by its size saves work and adds little noise.
    """
    order = torch.randperm(len(sizes), generator=generator, device=sizes.device)
    if count >= len(sizes):
        return order, torch.ones_like(sizes)
    chances = _chances(sizes[order].double(), count)
    # Systematic sampling, which draws exactly `count` rows.
    first = torch.rand(1, generator=generator, dtype=chances.dtype, device=sizes.device)
    hits = torch.searchsorted(
        chances.cumsum(0)[:-1], first + torch.arange(count, device=sizes.device), right=True
    )
    return order[hits], (count / len(sizes) / chances[hits]).float()


def _chances(sizes: Tensor, count: int) -> Tensor:
    """Chances of at most 1 that add up to `count`."""
    sizes = sizes.nan_to_num(posinf=0)  # Divergence is reported by the trainer.
    sizes = sizes / sizes.mean().clamp(min=1e-300) + 1e-9
    floor = _UNIFORM_SHARE * count / len(sizes)
    low, high = (0.1 * floor / sizes.mean()).log(), -sizes.min().log()
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        is_short = (middle.exp() * sizes).add_(floor).clamp_(max=1).sum() < count
        low, high = torch.where(is_short, middle, low), torch.where(is_short, high, middle)
    chances = (high.exp() * sizes).add_(floor).clamp_(max=1)
    return chances * (count / chances.sum())


def ignore_the_match(actor: nn.Module) -> None:
    """After learning from single rounds, let an actor that has such a method drop its weights for a match."""
    getattr(actor, "ignore_the_match", lambda: None)()


def _contract_balance(means: Tensor, ruleset: Ruleset) -> Tensor:
    """Highest when the contracts are named equally often over the batch, whatever happens on one hand.

    Grand and Null take longer to learn than a suit. Without this they are dropped early, and then never
    practised. The same holds for bidding against passing, and for Hand against the pickup.
    """
    rivals = [(slice(FIRST_CONTRACT_ACTION, FIRST_CONTRACT_ACTION + len(ruleset.contract_names)), 1)]
    if ruleset.has_auction:
        rivals += [(slice(PASS, HOLD + 1), _CALL_BALANCE), (slice(PICKUP, HAND + 1), 1)]
    terms = []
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
