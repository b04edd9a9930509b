"""The PPO update."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from skat_env.engine.state import FIRST_CONTRACT_ACTION, HAND, HOLD, PASS, PICKUP
from skat_env.game import Ruleset
from skat_env.tensors.encodings import Capacity, mover_views, option_counts
from skat_env.tensors.launch import field
from skat_training.config import Config
from skat_training.machine.device import Device
from skat_training.machine.distributed import Team
from skat_training.networks import new_actor, new_networks
from skat_training.networks.checks import learns_differently
from skat_training.networks.inputs import policy_logits, policy_outputs, position_values, valued_seats
from skat_training.networks.outputs import Outputs, weights_behind
from skat_training.networks.samples import sample_outputs, sample_tables
from skat_training.ppo.advantages import Estimates
from skat_training.ppo.auxiliary import AuxiliaryLoss, ExtraLoss
from skat_training.ppo.curves import mean_figures, phase_entropies, step_figures
from skat_training.ppo.episodes import EPISODE, LEARNERS_TURN
from skat_training.ppo.rollout import Choices
from skat_training.ppo.soap import Optimizer, descend
from skat_training.ppo.valuation import ValuedChoices, valuation_errors

DRIFT_PENALTY = 2e-4
"""Shifting all logits alike changes no probability, so they would wander off to the actor's score limit."""
_LEAST_PROBABILITY = 1e-30
_UNIFORM_SHARE = 0.3  # Of the mean sampling chance, every decision gets this much. It bounds the weights.
_BISECTIONS = 24
_VALUED_WEIGHT = 3
_CALL_BALANCE = 5
"""A good auction has about as many bids and holds as passes, so their balance can count for more."""


class _Step(NamedTuple):
    """The choices of one optimiser step."""

    rows: Tensor
    weights: Tensor
    tables: Tensor
    views: Tensor
    capacity: Capacity
    critic_rows: Tensor | None
    """None if the actor's pass gives the critic's values too."""


class Learner:
    """The networks and their optimiser."""

    def __init__(self, config: Config, device: Device, extra_loss: ExtraLoss | None = None) -> None:
        self._config, self._device = config, device
        self.actor, self.critic = new_networks(config)
        self._policy_weights = _weights_of_the_logits(self.actor, config) if config.critic_warmup else []
        networks = [self.actor] if config.shares_trunk else [self.actor, self.critic]
        self.networks = nn.ModuleList(networks).to(device.target)
        self.auxiliary = AuxiliaryLoss(config, self.actor, extra_loss)
        self.optimizer = Optimizer(
            [*self.networks.parameters()], config.optimizer == "soap", config.weight_decay
        )
        if not config.shares_trunk:
            own = set(self.critic.parameters()) - set(self.actor.parameters())
            self.optimizer.rate_factors = dict.fromkeys(own, config.critic_rate_factor)
        self._old_actor = new_actor(config).to(device.target).train() if learns_differently(config) else None

    def update(
        self,
        choices: Choices,
        estimates: Estimates,
        progress: float,
        team: Team,
        generator: torch.Generator,
        train_actor: bool,
        valued: ValuedChoices | None = None,
    ) -> dict[str, float]:
        """Learn from a rollout, at the rates for `progress` from 0 to 1, and return its mean figures."""
        config = self._config
        learning_rate = float(np.interp(progress, [0, 1], [config.learning_rate, config.final_learning_rate]))
        entropy_bonus = float(np.interp(progress, [0, 1], [config.entropy, config.final_entropy]))
        balance_bonus = config.contract_balance * (1 - progress)

        figures, parts = [], valued.split(config.minibatches) if valued else [None]
        with self._learning(train_actor):
            for step, part in zip(self._steps(choices, estimates, generator), cycle(parts)):
                old, weights = self._old_probabilities(choices, step), self._device.send(step.weights)
                outputs = policy_outputs(self.actor, step.views, config.rules, self._device, step.capacity)
                terms, entropies = self._policy_terms(choices, estimates, step, outputs["logits"], old)
                if self.auxiliary.extra_loss:
                    terms["extra_loss"] = self._extra_term(choices, estimates, step, outputs, progress)
                values = self._value_terms(choices, estimates, step, outputs)
                belief, ratios = self.auxiliary.belief_term(outputs, step.tables, weights)
                loss = torch.stack([*values.values()]).sum() + belief
                if train_actor:
                    bonus = entropy_bonus * terms["entropy"] + balance_bonus * terms["contract_balance"]
                    loss = loss + terms["policy_loss"] - bonus + DRIFT_PENALTY * terms["logit_drift"]
                    loss = loss + terms.get("extra_loss", 0)
                if part:
                    total = self._valuation_error(part)
                    loss = loss + total * self._valuation_weight(choices)
                    ratios["valuation/error"] = total.detach(), torch.full_like(total, len(part.views))
                descend(loss, self.networks, self.optimizer, learning_rate, config.max_grad_norm, team)
                ratios |= phase_entropies(entropies, step.views, weights)
                figures.append(step_figures(terms | values, ratios))
        self.optimizer.share_states(team)
        team.copy_all_from_leader(self.networks.buffers())  # Running statistics follow each rank's own deals.
        if train_actor and config.mode == "round":
            ignore_the_match(self.actor)

        return mean_figures(figures) | {
            "explained_variance": float(estimates.explained_variance),
            "learning_rate": learning_rate,
        }

    def is_finite(self) -> bool:
        learned = [parameter for parameter in self.networks.parameters() if parameter.requires_grad]
        return bool(torch.nn.utils.get_total_norm(learned).isfinite())

    @contextmanager
    def _learning(self, train_actor: bool) -> Iterator[None]:
        """Dropout is on, and running statistics move, only in here. A warm-up never changes the logits."""
        if self._old_actor is not None:
            self._old_actor.load_state_dict(self.actor.state_dict())
        self.critic.train()
        self.actor.train(train_actor)
        frozen = [] if train_actor else self._policy_weights
        for weight in frozen:
            weight.requires_grad_(False)
        try:
            yield
        finally:
            self.networks.eval()
            for weight in frozen:
                weight.requires_grad_(True)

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
        is_one_pass = config.shares_trunk and len(valued) == len(own) and critic_count == count
        for _ in range(config.epochs):
            drawn, weights = importance_sample(sizes[own], count, generator)
            rows = own[drawn]
            shuffled = torch.randperm(len(valued), generator=generator, device=rows.device)
            critic_rows = valued[shuffled[:critic_count]]
            views = mover_views(tables := choices.tables.index_select(0, rows))
            # One wait for the sizes of all steps.
            counts = option_counts(views, config.rules).tensor_split(parts, dim=1)
            capacities = [
                Capacity(*capacity) for capacity in torch.stack([each.sum(dim=1) for each in counts]).tolist()
            ]
            columns = (each.tensor_split(parts) for each in (rows, weights, tables, views))
            critic_parts = [None] * parts if is_one_pass else critic_rows.tensor_split(parts)
            yield from map(_Step, *columns, capacities, critic_parts)

    def _old_probabilities(self, choices: Choices, step: _Step) -> Tensor:
        device = self._device
        if self._old_actor is None or not self.actor.training:
            return device.send(choices.probabilities.index_select(0, step.rows))
        # The ratio must show what the weights have changed, and not what dropout has. So the old weights are
        # run again, with the dropout and the batch statistics that the new ones will get.
        with torch.no_grad(), device.own_randomness():
            logits = policy_logits(self._old_actor, step.views, self._config.rules, device, step.capacity)
        return logits.softmax(dim=1)

    def _policy_terms(
        self, choices: Choices, estimates: Estimates, step: _Step, logits: Tensor, old: Tensor
    ) -> tuple[dict[str, Tensor], Tensor]:
        """The means over a step, and each decision's entropy."""
        device, ruleset, clip = self._device, self._config.rules, self._config.clip
        actions, gains = (
            device.send(column.index_select(0, step.rows)) for column in (choices.actions, estimates.gains)
        )
        weights = device.send(step.weights)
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
        return terms, by_decision["entropy"]

    def _valuation_weight(self, choices: Choices) -> Tensor:
        """A step's policy loss is a mean over its decisions. A valued choice counts as several of those."""
        config, is_own = self._config, field(choices.episodes, EPISODE, "turn") == LEARNERS_TURN
        decisions = self._device.send(is_own.sum()) / config.minibatches
        return _VALUED_WEIGHT / (2 * config.value_temperature * decisions)

    def _valuation_error(self, choices: ValuedChoices) -> Tensor:
        if len(choices.views) < 2:  # Batch normalisation needs two rows.
            return torch.zeros((), device=self._device.target)
        return valuation_errors(self.actor, choices, self._config.value_temperature, self._device).sum()

    def _extra_term(
        self, choices: Choices, estimates: Estimates, step: _Step, outputs: Outputs, progress: float
    ) -> Tensor:
        columns = choices.actions[step.rows], estimates.advantages[step.rows], step.weights
        actions, advantages, weights = map(self._device.send, columns)
        return self.auxiliary.extra_term(outputs, step.tables, actions, advantages, weights, progress)

    def _value_terms(
        self, choices: Choices, estimates: Estimates, step: _Step, outputs: Outputs
    ) -> dict[str, Tensor]:
        """An actor's `values` learn beside a separate critic too, since its policy file keeps them."""
        if step.critic_rows is None:
            return {"value_loss": self._actors_value_loss(estimates, step, outputs["values"])}
        terms = {"value_loss": self._value_loss(choices, estimates, step.critic_rows)}
        if "values" in outputs and not self._config.shares_trunk:
            terms["actor_value_loss"] = self._actors_value_loss(estimates, step, outputs["values"])
        return terms

    def _actors_value_loss(self, estimates: Estimates, step: _Step, values: Tensor) -> Tensor:
        returns = estimates.returns.index_select(0, step.rows)
        by_seat = torch.empty_like(returns).scatter_(1, valued_seats(self.critic, step.tables), returns)
        errors = values - self._device.send(by_seat.gather(1, valued_seats(self.actor, step.tables)))
        return (self._device.send(step.weights) * errors.square().mean(dim=1)).mean()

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


def _weights_of_the_logits(actor: nn.Module, config: Config) -> list[nn.Parameter]:
    with torch.enable_grad():
        return weights_behind(sample_outputs(actor, "actor", sample_tables(config))["logits"])
