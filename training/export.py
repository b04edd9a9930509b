"""From torch to a policy file, and back."""

import copy
import inspect
import io
import logging
import os
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stderr, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import nn

from skat_env import __version__
from skat_env.bots.policy import PolicyBot
from skat_env.bots.policy_file import INPUT_ENCODINGS, METADATA_KEY, describe_policy, encode_inputs
from skat_env.errors import SkatError
from skat_env.files import write_atomically
from skat_env.game import Ruleset, SeatView, Tables, find_ruleset
from skat_env.game.rulesets import DEFAULT_RULESET, RulesetLike
from skat_training.config import Config
from skat_training.errors import causes
from skat_training.networks.factories import new_actor
from skat_training.networks.inputs import input_names, mover_views
from skat_training.networks.samples import perturbed, sample_outputs, sample_tables
from skat_training.ppo.state import TrainerState, Weights

_OPSET = 18
_AXES = {
    **dict.fromkeys(("frames", "frame_order"), "frames"),
    **dict.fromkeys(("options", "option_order", "option_frames", "option_actions"), "options"),
}
_GRAPH_KEYS = {"ruleset", "actor", "actor_args", "frame_layers", "option_layers", "order_features"}
_TOLERANCE = 0.005
_graphs: dict[str, onnx.ModelProto] = {}


def export_module(
    module: nn.Module,
    path: str | os.PathLike[str],
    *,
    ruleset: RulesetLike = DEFAULT_RULESET.name,
    **training: Any,
) -> None:
    """Write a module that maps `(observation, action_mask)` to logits as a policy file.

    If the parameters of its `forward` are all named as a policy's inputs, it gets those. Any other keywords
    go into the file's metadata, to say how it was trained.
    """
    names, ruleset = [*inspect.signature(module.forward).parameters], find_ruleset(ruleset)
    by_name = INPUT_ENCODINGS.keys() >= set(names)
    names = names if by_name else ["observation", "action_mask"]
    model = _trace(copy.deepcopy(module).cpu(), names, ruleset, by_name)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, _with_metadata(model, training, ruleset))


class Exporter:
    """Makes the policy files of one config. Tracing takes seconds, so each export only swaps the weights."""

    def __init__(self, config: Config) -> None:
        self._config = config

    def check(self) -> None:
        """Refuse an actor that cannot be exported. The built-in one can, and is traced when it is needed."""
        if not self._config.is_built_in("actor"):
            self.policy_bytes(TrainerState(self._config))

    def policy_bytes(self, state: TrainerState, **notes: Any) -> bytes:
        totals = {name: getattr(state, name) for name in ("iteration", "deals", "seconds", "cpu_seconds")}
        training = {"trainer": f"skat-env {__version__}", **totals, "config": state.config.model_dump()}
        return _with_metadata(_with_weights(self._graph, state.actor), training | notes, self._config.rules)

    @cached_property
    def _graph(self) -> onnx.ModelProto:
        config, key = self._config, self._config.model_dump_json(include=_GRAPH_KEYS)
        if key in _graphs:
            with suppress(SkatError):  # In a notebook, the same name may stand for new code by now.
                return _verified(_graphs[key], config)
        actor = new_actor(config)
        _graphs[key] = _verified(_trace(actor, input_names(actor), config.rules), config)
        return _graphs[key]


def policy_bytes(checkpoint: TrainerState) -> bytes:
    """The policy file of a checkpoint's actor. This imports the actor's factory."""
    new_actor(checkpoint.config, checkpoint.actor)  # Refuses weights that the code no longer fits.
    return Exporter(checkpoint.config).policy_bytes(checkpoint)


def weights_in_policy(path: Path, actor: nn.Module, ruleset: Ruleset = DEFAULT_RULESET) -> Weights:
    """The weights in one of this trainer's policy files that are named as `actor` names its own."""
    arrays = {each.name: numpy_helper.to_array(each) for each in onnx.load(path).graph.initializer}
    if missing := actor.state_dict().keys() - arrays.keys():  # A file holds only those that playing needs.
        missing &= {each.name for each in _trace(actor, input_names(actor), ruleset).graph.initializer}
    if missing:
        raise SkatError(f"{path} does not hold the config's actor: it has no weight {min(missing)!r}")
    return {name: torch.tensor(arrays[name]) for name in actor.state_dict() if name in arrays}


def _trace(module: nn.Module, names: list[str], ruleset: Ruleset, by_name: bool = True) -> onnx.ModelProto:
    examples = encode_inputs(Tables(7, seed=0, ruleset=ruleset).views(), names)
    inputs = {name: torch.from_numpy(array) for name, array in examples.items()}
    axes = {name: {0: _AXES.get(name, "views")} for name in names}
    with _tracing():
        program = torch.onnx.export(
            module.eval(),
            () if by_name else tuple(inputs.values()),
            kwargs=inputs if by_name else None,
            input_names=names,
            output_names=["logits"],
            dynamic_shapes=axes if by_name else tuple(axes.values()),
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


@contextmanager
def _tracing() -> Iterator[None]:
    """The exporter prints pages, of which only the first cause of a failure helps."""
    earlier = logging.root.manager.disable
    logging.disable()
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()), torch.enable_grad():
            yield
    except torch.onnx.OnnxExporterError as error:
        first = causes(error)[-1]
        reason = str(first).strip().partition("\n")[0][:300]
        raise SkatError(
            f"the network cannot be exported to ONNX: {type(first).__name__}: {reason}"
        ) from error
    finally:
        logging.disable(earlier)


def _verified(graph: onnx.ModelProto, config: Config) -> onnx.ModelProto:
    """The graph, if with other weights it plays as the actor does, on one view and on many."""
    if config.is_built_in("actor"):
        return graph
    actor, tables = perturbed(new_actor(config)), sample_tables(config)
    views, expected = mover_views(tables), sample_outputs(actor, "actor", tables).detach().softmax(1).numpy()
    try:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "policy.onnx")
            path.write_bytes(_with_metadata(_with_weights(graph, actor.state_dict()), {}, config.rules))
            bot = PolicyBot(path)
        alone = np.stack([bot.probabilities(SeatView(view)) for view in views[:, None]])
        together = expected[np.arange(len(views)), bot.act_batch(views)]
    except SkatError as error:
        reason = str(error).removeprefix(f"{path} is no usable policy: ")
        raise SkatError(f"the actor cannot be exported for any batch size: {reason}") from None
    if np.abs(alone - expected).max() > _TOLERANCE or (expected.max(axis=1) - together).max() > _TOLERANCE:
        raise SkatError(
            "the actor cannot be exported: its ONNX file plays otherwise than it does. "
            "Let forward use only torch operations, its parameters and its buffers"
        )
    return graph


def _with_weights(graph: onnx.ModelProto, weights: Weights) -> onnx.ModelProto:
    model = copy.deepcopy(graph)
    for slot in model.graph.initializer:
        if slot.name in weights:
            slot.CopyFrom(numpy_helper.from_array(weights[slot.name].cpu().numpy(), slot.name))
    return model


def _with_metadata(model: onnx.ModelProto, training: Mapping[str, Any], ruleset: Ruleset) -> bytes:
    inputs = [each.name for each in model.graph.input]
    onnx.helper.set_model_props(model, {METADATA_KEY: describe_policy(inputs, training, ruleset)})
    content: bytes = model.SerializeToString()
    return content
