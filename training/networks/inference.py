"""A network as a plain function, for as long as its weights stay as they are.

On a CPU, the built-in networks run as their sparse twins, which are quicker.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from skat_env.bots.sparse import Arrays, SparseActor, SparseCritic
from skat_env.encoding.encodings import encode_inputs
from skat_env.engine.state import VIEW
from skat_env.engine.types import Structs
from skat_env.game import Ruleset
from skat_env.tensors import as_structs
from skat_env.tensors.encodings import Capacity
from skat_training.machine.device import Device
from skat_training.networks.inputs import (
    ILLEGAL_LOGIT,
    actor_logits,
    input_names,
    policy_logits,
    position_values,
)

Policy: TypeAlias = Callable[[Tensor], Tensor]
"""From views to probabilities [views, actions]. On a GPU, a view that did not fit gets a row of zeros."""
HostPolicy: TypeAlias = Callable[[Structs], NDArray[Any]]
"""The same for arrays, wherever the actor is. A row need not add up to 1."""
ValueFunction: TypeAlias = Callable[[Tensor, Tensor], Tensor]
"""From tables and their positions to `position_values`."""


def policy_of(actor: nn.Module, ruleset: Ruleset, device: Device) -> Policy:
    if _is_built_in(actor) and _is_plain_cpu(device):
        return partial(_host_probabilities, host_policy_of(actor, device))
    return partial(_probabilities, actor, ruleset, device)


def host_policy_of(actor: nn.Module, device: Device) -> HostPolicy:
    if _is_built_in(actor):
        sparse, names = SparseActor(_arrays(actor)), input_names(actor)
        return lambda views: sparse.odds(encode_inputs(views, names))
    return torch.no_grad()(lambda views: actor_logits(actor, views, device).softmax(dim=1).cpu().numpy())


def value_function_of(critic: nn.Module, ruleset: Ruleset, device: Device) -> ValueFunction:
    if _is_built_in(critic) and _is_plain_cpu(device):
        sparse = SparseCritic(_arrays(critic))
        return lambda _, positions: torch.from_numpy(sparse.values(positions.numpy()))
    return partial(position_values, critic, ruleset=ruleset, device=device)


def _is_built_in(network: nn.Module) -> bool:
    return bool(vars(network).get("is_built_in"))


def _is_plain_cpu(device: Device) -> bool:
    return device.target.type == "cpu" and not device.runs_ahead


def _arrays(network: nn.Module) -> Arrays:
    return {name: weights.cpu().numpy() for name, weights in network.state_dict().items()}


def _host_probabilities(policy: HostPolicy, views: Tensor) -> Tensor:
    odds = policy(as_structs(views, VIEW))
    return torch.from_numpy((odds / odds.sum(axis=1, keepdims=True)).astype(np.float32))


def _probabilities(actor: nn.Module, ruleset: Ruleset, device: Device, views: Tensor) -> Tensor:
    # Enough on average, and for the two largest positions. A view that does not fit waits for a later step.
    capacity = Capacity(3 * len(views) // 2 + 12, 6 * len(views) + 144) if device.runs_ahead else None
    logits = policy_logits(actor, views, ruleset, device, capacity)
    probabilities = logits.softmax(dim=1)
    return probabilities.masked_fill_(logits == ILLEGAL_LOGIT, 0) if capacity else probabilities
