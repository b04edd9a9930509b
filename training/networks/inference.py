"""A network as a plain function, for as long as its weights stay as they are.

On a CPU, the built-in networks run as their sparse twins, which are quicker.
"""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np
import torch
from torch import Tensor, nn

from skat_env.bots.sparse import Arrays, SparseActor, SparseCritic
from skat_env.encoding.encodings import encode_inputs
from skat_env.engine.state import VIEW
from skat_env.game import Ruleset
from skat_env.tensors import as_structs
from skat_env.tensors.encodings import Capacity
from skat_training.machine.device import Device
from skat_training.networks.builtin import Actor, Critic, OrderActor
from skat_training.networks.inputs import ILLEGAL_LOGIT, input_names, policy_logits, position_values

Policy: TypeAlias = Callable[[Tensor], Tensor]
"""From views to probabilities [views, actions]. On a GPU, a view that did not fit gets a row of zeros."""
ValueFunction: TypeAlias = Callable[[Tensor, Tensor], Tensor]
"""From tables and their positions to `position_values`."""


def policy_of(actor: nn.Module, ruleset: Ruleset, device: Device) -> Policy:
    if type(actor) in (Actor, OrderActor) and _is_plain_cpu(device):
        return partial(_sparse_probabilities, SparseActor(_arrays(actor)), input_names(actor))
    return partial(_probabilities, actor, ruleset, device)


def value_function_of(critic: nn.Module, ruleset: Ruleset, device: Device) -> ValueFunction:
    if type(critic) is Critic and _is_plain_cpu(device):
        sparse = SparseCritic(_arrays(critic))
        return lambda _, positions: torch.from_numpy(sparse.values(positions.numpy()))
    return partial(position_values, critic, ruleset=ruleset, device=device)


def _is_plain_cpu(device: Device) -> bool:
    return device.target.type == "cpu" and not device.runs_ahead


def _arrays(network: nn.Module) -> Arrays:
    return {name: weights.numpy() for name, weights in network.state_dict().items()}


def _sparse_probabilities(actor: SparseActor, names: list[str], views: Tensor) -> Tensor:
    odds = actor.odds(encode_inputs(as_structs(views, VIEW), names))
    return torch.from_numpy((odds / odds.sum(axis=1, keepdims=True)).astype(np.float32))


def _probabilities(actor: nn.Module, ruleset: Ruleset, device: Device, views: Tensor) -> Tensor:
    # Enough on average, and for the two largest positions. A view that does not fit waits for a later step.
    capacity = Capacity(3 * len(views) // 2 + 12, 6 * len(views) + 144) if device.runs_ahead else None
    logits = policy_logits(actor, views, ruleset, device, capacity)
    probabilities = logits.softmax(dim=1)
    return probabilities.masked_fill_(logits == ILLEGAL_LOGIT, 0) if capacity else probabilities
