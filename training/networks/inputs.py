"""Calling a network. The parameter names of its `forward` choose its inputs."""

import functools
import inspect
from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from skat_env.bots.sources import users_code
from skat_env.encoding.encodings import INPUT_ENCODINGS
from skat_env.engine.state import NOBODY, NUM_SEATS, TABLE, VIEW
from skat_env.engine.types import Structs
from skat_env.errors import SkatError, error_context, suggestion
from skat_env.game.rulesets import Ruleset, ruleset_of
from skat_env.tensors import as_structs, as_tensor, encodings
from skat_env.tensors.encodings import Capacity
from skat_env.tensors.launch import field
from skat_training.machine.device import Device, DeviceLike, as_device
from skat_training.networks.outputs import Outputs, checked_outputs

ILLEGAL_LOGIT = -1e9  # Finite, so that 0 * log(0) stays 0 in the entropy.
OFFERED_INPUTS = {"actor": (*INPUT_ENCODINGS,), "critic": (*INPUT_ENCODINGS, "state", "positions")}


def input_names(network: nn.Module, kind: str = "actor") -> list[str]:
    """The inputs that an actor or a critic reads. Any other parameter must have a default."""
    return [*_names_read_by(network.forward, kind)]


@functools.lru_cache(8)  # Reading a signature takes as long as a small layer.
def _names_read_by(forward: Callable[..., object], kind: str) -> list[str]:
    offered, names = OFFERED_INPUTS[kind], []
    choices = f"its inputs can be {', '.join(offered)}"
    for name, parameter in inspect.signature(forward).parameters.items():
        is_variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        if name in offered:
            names.append(name)
        elif name in OFFERED_INPUTS["critic"]:
            raise SkatError(
                f"only a critic may read {name!r}, which shows all cards; for the actor, {choices}"
            )
        elif parameter.default is parameter.empty and not is_variadic:
            raise SkatError(
                f"the {kind}'s forward has the unknown parameter {name!r}{suggestion(name, offered)}; "
                + choices
            )
    if not names:
        raise SkatError(f"the {kind} needs a forward whose parameters name what it reads; {choices}")
    return names


def policy_outputs(
    actor: nn.Module, views: Tensor, ruleset: Ruleset, device: Device, capacity: Capacity | None = None
) -> Outputs:
    """All that an actor returns, by name. Its `logits` leave no probability for illegal actions."""
    names = input_names(actor)
    inputs = encodings.encode_inputs(views, ruleset, names, capacity)
    returned = _call(actor, "actor", {name: inputs[name] for name in names}, device)
    outputs = checked_outputs(returned, "the actor", "logits", len(views), ruleset)
    if not vars(type(actor)).get("masks_its_logits"):  # Not inherited, since a subclass may change them.
        is_illegal = device.send(inputs["action_mask"]) == 0
        outputs["logits"] = outputs["logits"].masked_fill(is_illegal, ILLEGAL_LOGIT)
    return outputs


def policy_logits(
    actor: nn.Module, views: Tensor, ruleset: Ruleset, device: Device, capacity: Capacity | None = None
) -> Tensor:
    """[views, actions], masked."""
    return policy_outputs(actor, views, ruleset, device, capacity)["logits"]


def position_values(
    critic: nn.Module, tables: Tensor, positions: Tensor, ruleset: Ruleset, device: Device
) -> Tensor:
    """[tables, 3], for the seats that `valued_seats` gives."""
    names = input_names(critic, "critic")
    inputs = {"positions": positions}
    if "state" in names:
        inputs["state"] = encodings.encode_states(tables, ruleset)
    if of_the_view := INPUT_ENCODINGS.keys() & names:
        inputs |= encodings.encode_inputs(encodings.mover_views(tables), ruleset, of_the_view)
    returned = _call(critic, "critic", {name: inputs[name] for name in names}, device)
    return checked_outputs(returned, "the critic", "values", len(tables), ruleset)["values"]


def actor_outputs(actor: nn.Module, views: Structs, device: DeviceLike = "cpu") -> Outputs:
    """`policy_outputs` for an array of views. `device` is where the actor is."""
    device = as_device(device)
    with error_context(f"in the ruleset {ruleset_of(views).name}"):
        return policy_outputs(actor, as_tensor(views).to(device.engine), ruleset_of(views), device)


def actor_logits(actor: nn.Module, views: Structs, device: DeviceLike = "cpu") -> Tensor:
    """Masked logits [views, actions] for an array of views. `device` is where the actor is."""
    return actor_outputs(actor, views, device)["logits"]


def critic_values(
    critic: nn.Module, tables: Structs, positions: NDArray[np.uint8], device: DeviceLike = "cpu"
) -> Tensor:
    """Values [tables, 3] for tables and their `encode_positions`. `device` is where the critic is."""
    device = as_device(device)
    structs, features = (as_tensor(array).to(device.engine) for array in (tables, positions))
    return position_values(critic, structs, features, ruleset_of(tables), device)


def sees_all_cards(critic: nn.Module) -> bool:
    """Otherwise a critic reads only the mover's view."""
    return not INPUT_ENCODINGS.keys() >= set(input_names(critic, "critic"))


def valued_seats(critic: nn.Module, tables: Tensor) -> Tensor:
    """[tables, 3]: whose values a critic gives. It counts the seats as its inputs do."""
    names = input_names(critic, "critic")
    declarer, forehand, mover = (
        field(tables, TABLE, "public", name) for name in ("declarer", "first_leader", "to_move")
    )
    first = torch.where(declarer == NOBODY, forehand, declarer) if "positions" in names else mover
    first = torch.zeros_like(first) if "state" in names else first
    return (first[:, None] + torch.arange(NUM_SEATS, device=tables.device)) % NUM_SEATS


def mover_views(tables: Structs) -> Structs:
    return as_structs(encodings.mover_views(as_tensor(tables)), VIEW)


def _call(network: nn.Module, kind: str, inputs: dict[str, Tensor], device: Device) -> object:
    with users_code(f"the {kind}'s forward failed"):
        return device.run(network, **inputs)
