"""Calling a network. The parameter names of its `forward` choose its inputs."""

import inspect
from collections.abc import Collection
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from skat_env.bots.factories import users_code
from skat_env.bots.policy_file import INPUT_ENCODINGS, encode_inputs
from skat_env.encoding.critic_features import first_seats
from skat_env.encoding.observation import encode_states
from skat_env.engine import many
from skat_env.engine.state import NUM_SEATS, VIEW
from skat_env.engine.types import Structs
from skat_env.errors import SkatError, suggestion
from skat_training.machine.device import Device

ILLEGAL_LOGIT = -1e9  # Finite, so that 0 * log(0) stays 0 in the entropy.
OFFERED_INPUTS = {"actor": (*INPUT_ENCODINGS,), "critic": (*INPUT_ENCODINGS, "state", "positions")}


def input_names(network: nn.Module, kind: str = "actor") -> list[str]:
    """The inputs that an actor or a critic reads. Any other parameter must have a default."""
    offered, names = OFFERED_INPUTS[kind], []
    choices = f"its inputs can be {', '.join(offered)}"
    for name, parameter in inspect.signature(network.forward).parameters.items():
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


def actor_logits(actor: nn.Module, views: Structs, device: Device) -> Tensor:
    """[views, actions], with no probability left for illegal actions."""
    names = input_names(actor)
    inputs = encode_inputs(views, {*names, "action_mask"})
    masks = inputs["action_mask"]
    logits = _output(actor, "actor", {name: inputs[name] for name in names}, masks.shape, device)
    if vars(type(actor)).get("masks_its_logits"):  # Not inherited, since a subclass may change them.
        return logits
    return logits.masked_fill(device.send(masks == 0), ILLEGAL_LOGIT)


def critic_values(critic: nn.Module, tables: Structs, positions: NDArray[np.uint8], device: Device) -> Tensor:
    """[tables, 3], for the seats that `valued_seats` gives."""
    names = input_names(critic, "critic")
    inputs: dict[str, NDArray[Any]] = {"positions": positions} if "positions" in names else {}
    if "state" in names:
        inputs["state"] = encode_states(tables)
    if of_the_view := INPUT_ENCODINGS.keys() & names:
        inputs |= encode_inputs(mover_views(tables), of_the_view)
    return _output(critic, "critic", inputs, (len(tables), NUM_SEATS), device)


def valued_seats(critic: nn.Module, tables: Structs) -> NDArray[np.int64]:
    """[tables, 3]: whose values a critic gives. It counts the seats as its inputs do."""
    names = input_names(critic, "critic")
    first = first_seats(tables) if "positions" in names else tables["public"]["to_move"]
    first = np.zeros_like(first) if "state" in names else first
    return (first[:, None] + np.arange(NUM_SEATS)) % NUM_SEATS


def mover_views(tables: Structs) -> Structs:
    views = np.zeros(len(tables), VIEW)
    many.write_views(tables, np.arange(len(tables)), tables["public"]["to_move"].astype(np.int64), views)
    return views


def _output(
    network: nn.Module, kind: str, inputs: dict[str, NDArray[Any]], shape: Collection[int], device: Device
) -> Tensor:
    with users_code(f"the {kind}'s forward failed"):
        output = device.run(network, **inputs)
    if not isinstance(output, Tensor) or not output.is_floating_point():
        found = output.dtype if isinstance(output, Tensor) else type(output).__name__
        raise SkatError(f"the {kind} must return one tensor of floats, not {found}")
    if output.shape != shape:
        wanted = "a logit for each action" if kind == "actor" else "a value for each seat"
        raise SkatError(f"the {kind} returns shape {list(output.shape)}, not {list(shape)}: {wanted}")
    return output.to(torch.float32)
