"""With `train_phases`, a policy is two networks: the one that learns those phases, and a frozen one."""

import functools
import inspect
from collections.abc import Collection, Mapping
from typing import Any

import torch
from torch import Tensor, nn

from skat_env.encoding.phase import PHASES
from skat_training.config import Config
from skat_training.networks.factories import new_actor
from skat_training.networks.inputs import input_names
from skat_training.networks.outputs import known_outputs


class PhasedActor(nn.Module):
    """It takes its networks' inputs, and `phase`. Each row gets the outputs of the network that plays it."""

    is_learned: Tensor

    def __init__(self, learner: nn.Module, frozen: nn.Module, phases: Collection[str]) -> None:
        super().__init__()
        self.learner, self.frozen, self._names = learner, frozen, input_names(learner)
        self.register_buffer("is_learned", torch.tensor([phase in phases for phase in PHASES]))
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
        return {name: pick(output, frozen[name]) for name, output in known_outputs(learned).items()}


def playing_actor(
    config: Config, learner: nn.Module, frozen: Mapping[str, Tensor] | None = None
) -> nn.Module:
    """The network that plays whole rounds. `frozen` are the weights of the second one, if there is one."""
    if not config.train_phases:
        return learner
    phased = PhasedActor(learner, new_actor(config, frozen), config.train_phases)
    return phased.to(next(learner.parameters()).device)
