"""From torch to a policy file, and back."""

import copy
import functools
import logging
import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import onnx
import torch
from numpy.typing import NDArray
from onnx import numpy_helper
from torch import nn

from skat_env import __version__
from skat_env.bots.policy_file import METADATA_KEY, describe_policy, encode_inputs
from skat_env.encoding.options import Options
from skat_env.errors import SkatError
from skat_env.files import write_atomically
from skat_env.game.tables import Tables
from skat_training.networks import Actor
from skat_training.ppo.state import TrainerState, Weights

_OPSET = 18
_AXES = {"frames": "frames", "options": "options", "option_frames": "options", "option_actions": "options"}


def export_module(module: nn.Module, path: str | os.PathLike[str], **training: Any) -> None:
    """Write a module that maps `(observation, action_mask)` to logits as a policy file.

    Any keywords go into the file's metadata, to say how it was trained.
    """
    model = _trace(copy.deepcopy(module).cpu(), _example_inputs("observation", "action_mask"))
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, _with_metadata(model, training))


def policy_bytes(checkpoint: TrainerState) -> bytes:
    """The policy file of a checkpoint's actor."""
    config = checkpoint.config
    model = copy.deepcopy(_actor_graph(tuple(config.frame_layers), tuple(config.option_layers)))
    slots = {initializer.name: initializer for initializer in model.graph.initializer}
    for name, weight in checkpoint.actor.items():
        slots[name].CopyFrom(numpy_helper.from_array(weight.cpu().numpy(), name))
    totals = {name: getattr(checkpoint, name) for name in ("iteration", "deals", "seconds", "cpu_seconds")}
    return _with_metadata(
        model, {"trainer": f"skat-env {__version__}", **totals, "config": config.model_dump()}
    )


def weights_in_policy(path: Path, actor: Actor) -> Weights:
    """The weights in one of this trainer's policy files that are named as `actor` names its own."""
    arrays = {each.name: numpy_helper.to_array(each) for each in onnx.load(path).graph.initializer}
    if not arrays.keys() >= actor.state_dict().keys():
        raise SkatError(f"{path} does not hold a network of this trainer with the config's layers")
    return {name: torch.tensor(arrays[name]) for name in actor.state_dict()}


@functools.cache
def _actor_graph(frame_layers: tuple[int, ...], option_layers: tuple[int, ...]) -> onnx.ModelProto:
    """Tracing takes seconds, so it is done once, and each export only swaps the weights."""
    with torch.random.fork_rng(devices=[]):
        return _trace(Actor(frame_layers, option_layers), _example_inputs(*Options._fields))


def _example_inputs(*names: str) -> dict[str, NDArray[Any]]:
    return encode_inputs(Tables(3, seed=0).views(), names)


def _trace(module: nn.Module, inputs: Mapping[str, NDArray[Any]]) -> onnx.ModelProto:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # It would list each operator of torchvision.
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            module.eval(),
            tuple(map(torch.from_numpy, inputs.values())),
            input_names=list(inputs),
            output_names=["logits"],
            dynamic_shapes=tuple({0: _AXES.get(name, "views")} for name in inputs),
            opset_version=_OPSET,
            dynamo=True,
            optimize=False,  # It would fold weights into unnamed constants; onnxruntime optimises on loading.
            verbose=False,
        )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    # The exporter's notes hold stack traces, with the paths of this machine.
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        del part.metadata_props[:]
    return model


def _with_metadata(model: onnx.ModelProto, training: Mapping[str, Any]) -> bytes:
    inputs = [each.name for each in model.graph.input]
    onnx.helper.set_model_props(model, {METADATA_KEY: describe_policy(inputs, training)})
    content: bytes = model.SerializeToString()
    return content
