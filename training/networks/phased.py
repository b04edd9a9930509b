"""With `train_phases`, a policy is two networks: the one that learns those phases, and a frozen one."""

import functools
import inspect
from collections.abc import Collection
from typing import Any

import torch
from torch import Tensor, nn

from skat_env.encoding.phase import PHASES
from skat_training.config import Config
from skat_training.networks.inputs import input_names


class PhasedActor(nn.Module):
    """It takes its networks' inputs, and `phase`. Each row gets the outputs of the network that plays it."""

    is_learned: Tensor

    def __init__(self, learner: nn.Module, frozen: nn.Module, phases: Collection[str]) -> None:
        super().__init__()
        self.learner, self.frozen, self._names = learner, frozen, input_names(learner)
        is_learned = torch.tensor([phase in phases for phase in PHASES])
        self.register_buffer("is_learned", is_learned.to(next(learner.parameters()).device))
        # Callers and the exporter read an actor's inputs from the signature of its `forward`.
        forward: Any = functools.partial(self._by_phase)
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        names = dict.fromkeys([*self._names, "phase"])
        forward.__signature__ = inspect.Signature([inspect.Parameter(name, kind) for name in names])
        self.forward = forward
        self.eval()

    def _by_phase(self, *args: Tensor, **kwargs: Tensor) -> Tensor | dict[str, Tensor]:
        given = inspect.signature(self.forward).bind(*args, **kwargs).arguments
        inputs, is_learned = {name: given[name] for name in self._names}, self.is_learned[given["phase"]]

        def pick(learned: Tensor, frozen: Tensor) -> Tensor:
            return torch.where(is_learned.view(-1, *[1] * (learned.ndim - 1)), learned, frozen)

        learned, frozen = self.learner(**inputs), self.frozen(**inputs)
        if isinstance(learned, Tensor):
            return pick(learned, frozen)
        return {
            name: pick(learned[name], frozen[name])
            for name in ("logits", "values", "hidden_cards")
            if name in learned
        }


def playing_actor(config: Config, learner: nn.Module, frozen: nn.Module | None) -> nn.Module:
    """The network that plays whole rounds."""
    return PhasedActor(learner, frozen, config.train_phases) if config.train_phases and frozen else learner
