"""The loss terms beside PPO's and imitation's own: the belief's cross-entropy, and a user's."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import torch
from torch import Tensor, nn

from skat_env.bots.sources import import_factory, users_code
from skat_env.engine.state import TABLE, VIEW
from skat_env.engine.types import Structs
from skat_env.errors import SkatError
from skat_env.tensors import as_structs
from skat_env.tensors.encodings import hidden_cards, mover_views
from skat_training.config import Config
from skat_training.networks.outputs import Outputs, graph_of
from skat_training.ppo.curves import Ratios, belief_ratios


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
    """In imitation, all are 1."""
    weights: Tensor
    """Weight a mean with these. They are 1 unless `update_share` is below 1."""
    progress: float
    """How far the annealing has come, from 0 to 1."""
    outputs: Outputs
    """All that the actor's `forward` has returned, by name."""
    hidden_cards: Tensor
    """[decisions, 32]: 0 for a card that the mover can place; else 1 next seat, 2 other seat, 3 the skat."""


ExtraLoss: TypeAlias = Callable[[Minibatch], Tensor]


def named_extra_loss(config: Config) -> ExtraLoss | None:
    if not config.extra_loss:
        return None
    with users_code(f"cannot load the extra_loss {config.extra_loss!r}"):
        function: ExtraLoss = import_factory(config.extra_loss)
        if not callable(function):
            raise TypeError(f"it is of the type {type(function).__name__}, and no function")
    return function


class AuxiliaryLoss:
    def __init__(self, config: Config, actor: nn.Module, extra_loss: ExtraLoss | None = None) -> None:
        self._actor, self._belief_weight = actor, config.hidden_cards_weight
        self.extra_loss = extra_loss or named_extra_loss(config)
        self.has_learned_belief = False
        """Whether either term has trained the actor's `hidden_cards`."""

    def belief_term(self, outputs: Outputs, tables: Tensor, weights: Tensor) -> tuple[Tensor | int, Ratios]:
        """The weighted cross-entropy of a hidden card, and the belief's curves. Without a belief, 0."""
        if (logits := outputs.get("hidden_cards")) is None:
            return 0, {}
        places = hidden_cards(tables).to(logits.device).long()
        losses = nn.functional.cross_entropy(
            logits.transpose(1, 2), places - 1, ignore_index=-1, reduction="none"
        )
        total, count = weights @ losses.sum(dim=1), weights @ (places > 0).sum(dim=1).float()
        ratios = {"belief/loss": (total.detach(), count)} | belief_ratios(logits, places, tables, weights)
        self.has_learned_belief |= self._belief_weight > 0
        return self._belief_weight * total / count.clamp(min=1e-6) if self._belief_weight else 0, ratios

    def extra_term(
        self,
        outputs: Outputs,
        tables: Tensor,
        actions: Tensor,
        advantages: Tensor,
        weights: Tensor,
        progress: float,
    ) -> Tensor:
        assert self.extra_loss
        structs = as_structs(mover_views(tables), VIEW), as_structs(tables, TABLE)
        decisions = outputs["logits"], actions, advantages, weights
        places = hidden_cards(tables).to(actions.device, torch.int64)
        with users_code("extra_loss failed"):
            term = self.extra_loss(
                Minibatch(self._actor, *structs, *decisions, progress, {**outputs}, places)
            )
        if not isinstance(term, Tensor) or term.numel() != 1:
            found = f"shape {list(term.shape)}" if isinstance(term, Tensor) else type(term).__name__
            raise SkatError(f"extra_loss must return a tensor of one number, not {found}")
        if "hidden_cards" in outputs and not self.has_learned_belief:
            self.has_learned_belief = outputs["hidden_cards"].grad_fn in graph_of(term)
        return term.reshape(())
