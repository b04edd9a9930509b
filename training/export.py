"""From torch to a policy file, and back."""

import copy
import inspect
import io
import json
import logging
import os
import tempfile
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stderr, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from skat_env import __version__
from skat_env.bots.network_file import (
    METADATA_KEY,
    NetworkFile,
    as_in_training,
    describe_policy,
    trained_length,
)
from skat_env.bots.sources import users_code
from skat_env.encoding.encodings import INPUT_ENCODINGS, encode_inputs
from skat_env.engine.cards import NUM_CARDS
from skat_env.engine.types import Structs
from skat_env.errors import SkatError
from skat_env.files import user_path, write_atomically
from skat_env.game import Ruleset, Tables, find_ruleset
from skat_env.game.rulesets import RULESETS, RulesetLike, ruleset_of
from skat_env.game.tables import action_masks
from skat_env.lazy import collector_paused
from skat_training.config import Config
from skat_training.config.trust import code_in, refuse_code
from skat_training.errors import causes
from skat_training.networks.checks import HIDDEN_STATE
from skat_training.networks.factories import new_actor
from skat_training.networks.inputs import actor_outputs, input_names, mover_views
from skat_training.networks.outputs import NUM_PLACES, Outputs, checked_outputs, known_outputs, named_outputs
from skat_training.networks.phased import playing_actor
from skat_training.networks.samples import perturbed, sample_tables
from skat_training.ppo.state import TrainerState, Weights

_OPSET = 18
_AXES = {
    **dict.fromkeys(("frames", "frame_order"), "frames"),
    **dict.fromkeys(("options", "option_order", "option_frames", "option_actions"), "options"),
}
_GRAPH_KEYS = {
    "ruleset",
    "actor",
    "actor_args",
    "frame_layers",
    "option_layers",
    "order_features",
    "train_phases",
}
_TOLERANCE = 0.005
_ONLY_TORCH = "let forward use only torch operations, its parameters and its buffers, and no chance"
_graphs: dict[str, onnx.ModelProto] = {}


def export_module(
    module: nn.Module,
    path: str | os.PathLike[str],
    *,
    ruleset: RulesetLike | None = None,
    **training: Any,
) -> None:
    """Write a module that maps `(observation, action_mask)` to logits as a policy file.

    If the parameters of its `forward` are all named as a policy's inputs, it gets those. If it returns a
    dict, the file keeps `logits`, `values` and `hidden_cards`. With the last alone, the file is a belief.

    Without `ruleset`, the module's sizes tell which it is for. Any other keywords go into the file's
    metadata, to say how it was trained.
    """
    if not isinstance(module, nn.Module):
        raise SkatError(f"export_module takes an instance of torch.nn.Module, not {module!r}")
    with users_code("the module cannot be copied to the CPU"):
        module = copy.deepcopy(module).cpu().eval()
    with users_code("the keywords cannot be stored as JSON"):
        training = json.loads(json.dumps(training, default=lambda value: value.tolist()))
    if episodes := getattr(
        module, "trained_on", None
    ):  # From `load_actor`: it decides what the file is shown.
        training = {"config": episodes, **training}
    names = [*inspect.signature(module.forward).parameters]
    by_name = INPUT_ENCODINGS.keys() >= set(names)
    names = names if by_name else ["observation", "action_mask"]

    def outputs_of(views: Structs) -> Outputs:
        inputs = {name: torch.from_numpy(array) for name, array in encode_inputs(views, names).items()}
        with users_code("its forward failed"), torch.no_grad():
            returned = module(**inputs) if by_name else module(*inputs.values())
        outputs = checked_outputs(returned, "it", _main_output(returned), len(views), ruleset_of(views))
        if "logits" in outputs:
            is_illegal = torch.from_numpy(action_masks(views)) == 0
            outputs["logits"] = outputs["logits"].masked_fill(is_illegal, -torch.inf)
        return outputs

    rules = _fitting_ruleset(outputs_of, ruleset)
    policy = _with_metadata(_trace(module, names, rules, by_name), training, rules)
    length = trained_length({"ruleset": rules.name, "training": training})
    views = as_in_training(mover_views(sample_tables(Config(ruleset=rules.name))), length)
    _check_file(policy, views, outputs_of(views), _ONLY_TORCH)
    user_path(path).parent.mkdir(parents=True, exist_ok=True)
    write_atomically(user_path(path), policy)


def _main_output(returned: object) -> str:
    if isinstance(returned, Mapping):
        is_belief = "hidden_cards" in returned and "logits" not in returned
    else:
        is_belief = isinstance(returned, Tensor) and returned.shape[1:] == (NUM_CARDS, NUM_PLACES)
    return "hidden_cards" if is_belief else "logits"


def _fitting_ruleset(outputs_of: Callable[[Structs], Outputs], named: RulesetLike | None) -> Ruleset:
    misfits = {}
    for ruleset in RULESETS:
        try:
            outputs_of(Tables(2, seed=0, ruleset=ruleset).views())
        except SkatError as error:
            misfits[ruleset] = f"in the ruleset {ruleset.name}, {error}"
    fitting = [ruleset for ruleset in RULESETS if ruleset not in misfits]
    if not fitting:
        raise SkatError(f"the network cannot be exported: {'; '.join(misfits.values())}")
    if named is not None and find_ruleset(named) in misfits:
        raise SkatError(f"the network is for the ruleset {fitting[0].name}, not {find_ruleset(named).name}")
    return fitting[0] if named is None else find_ruleset(named)


class Exporter:
    """Makes the policy files of one config. Tracing takes seconds, so each export only swaps the weights."""

    def __init__(self, config: Config) -> None:
        self._config = config

    def check(self) -> None:
        """Refuse an actor that cannot be exported. The built-in one can, and is traced when it is needed."""
        if not self._config.is_built_in("actor"):
            self.policy_bytes(TrainerState(self._config), new_actor(self._config))

    def policy_bytes(self, state: TrainerState, actor: nn.Module, **notes: Any) -> bytes:
        """The policy file of a live actor. A user's is refused unless the file plays as it does."""
        config = self._config
        actor = playing_actor(config, actor, state.frozen)
        totals = {name: getattr(state, name) for name in ("iteration", "deals", "seconds", "cpu_seconds")}
        training = {"trainer": f"skat-env {__version__}", **totals, "config": state.config.model_dump()}
        training["has_extra_loss"] = state.has_extra_loss
        model = _with_weights(self._graph, actor.state_dict())
        for output in [each for each in model.graph.output if each.name not in state.trained_outputs]:
            model.graph.output.remove(output)  # A search would use an untrained belief unasked.
        policy = _with_metadata(model, training | notes, config.rules)
        _check_actor(policy, actor, config, HIDDEN_STATE)
        return policy

    @cached_property
    def _graph(self) -> onnx.ModelProto:
        config, key = self._config, self._config.model_dump_json(include=_GRAPH_KEYS)
        if key in _graphs:
            with suppress(SkatError):  # In a notebook, the same name may stand for new code by now.
                return _verified(_graphs[key], config)
        actor = playing_actor(config, new_actor(config))
        _graphs[key] = _verified(_trace(actor, input_names(actor), config.rules), config)
        return _graphs[key]


def policy_bytes(checkpoint: TrainerState, *, trust_code: bool = False) -> bytes:
    """The policy file of a checkpoint's actor. One of the user's own needs `trust_code`."""
    config = checkpoint.config
    if not trust_code:
        refuse_code(code_in(config) & {config.actor})
    return Exporter(config).policy_bytes(checkpoint, new_actor(config, checkpoint.actor))


def weights_in_policy(path: Path, actor: nn.Module, ruleset: Ruleset) -> Weights:
    """The weights in one of this trainer's policy files that are named as `actor` names its own."""
    arrays = {each.name: numpy_helper.to_array(each) for each in onnx.load(path).graph.initializer}
    if missing := actor.state_dict().keys() - arrays.keys():  # A file holds only those that playing needs.
        missing &= {each.name for each in _trace(actor, input_names(actor), ruleset).graph.initializer}
    if missing:
        raise SkatError(f"{path} does not hold the config's actor: it has no weight {min(missing)!r}")
    return {name: torch.tensor(arrays[name]) for name in actor.state_dict() if name in arrays}


@collector_paused()
def _trace(module: nn.Module, names: list[str], ruleset: Ruleset, by_name: bool = True) -> onnx.ModelProto:
    examples = encode_inputs(Tables(7, seed=0, ruleset=ruleset).views(), names)
    inputs = {name: torch.from_numpy(array) for name, array in examples.items()}
    axes = {name: {0: _AXES.get(name, "views")} for name in names}
    args, kwargs = ((), inputs) if by_name else (tuple(inputs.values()), {})
    with users_code("the network's forward failed"), torch.no_grad():
        output_names = [*_file_outputs(module.eval()(*args, **kwargs))]
    if taken := module.state_dict().keys() & {*names, *output_names}:
        raise SkatError(
            f"the network cannot be exported, since its weight {min(taken)!r} has the name of an input or an "
            "output; rename it"
        )
    # A hook leaves the weights their names, which a wrapping module would change.
    with _tracing(), module.register_forward_hook(lambda *call: (*_file_outputs(call[-1]).values(),)):
        program = torch.onnx.export(
            module,
            args,
            kwargs=kwargs,
            input_names=names,
            output_names=output_names,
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


def _file_outputs(returned: object) -> Outputs:
    return known_outputs(named_outputs(returned, _main_output(returned)))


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
        if "inferred a static shape" in str(first):
            reason = "an operation fixes the batch size, as len(x) or take_along_dim can; use x.shape[0]"
        raise SkatError(
            f"the network cannot be exported to ONNX: {type(first).__name__}: {reason}"
        ) from error
    finally:
        logging.disable(earlier)


def _verified(graph: onnx.ModelProto, config: Config) -> onnx.ModelProto:
    """The graph, if it plays as the actor does with weights other than the traced ones."""
    actor = perturbed(playing_actor(config, new_actor(config)))
    _check_actor(
        _with_metadata(_with_weights(graph, actor.state_dict()), {}, config.rules), actor, config, _ONLY_TORCH
    )
    return graph


@torch.no_grad()
def _check_actor(policy: bytes, actor: nn.Module, config: Config, advice: str) -> None:
    if not config.is_built_in("actor"):
        views = mover_views(sample_tables(config))
        _check_file(policy, views, actor_outputs(actor, views, next(actor.parameters()).device), advice)


def _check_file(content: bytes, views: Structs, outputs: Outputs, advice: str) -> None:
    """The file must give the module's outputs, on one view at a time and on all together."""
    kind: Literal["policy", "belief"] = "policy" if "logits" in outputs else "belief"
    try:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"{kind}.onnx")
            path.write_bytes(content)
            file = NetworkFile(path, kind)
        together, alone = file.outputs(views), [file.outputs(view) for view in views[:, None]]
    except SkatError as error:
        reason = str(error).removeprefix(f"{path} is no usable {kind}: ")
        raise SkatError(f"the network cannot be exported for any batch size: {reason}") from None
    for name in file.output_names:
        found = torch.tensor(
            np.stack([together[name], np.concatenate([each[name] for each in alone])])
        ).float()
        expected = outputs[name].cpu()
        if name == "logits":
            found = found.masked_fill(torch.from_numpy(action_masks(views)) == 0, -torch.inf)
        if name != "values":
            found, expected = found.softmax(dim=-1), expected.softmax(dim=-1)
        if not torch.isclose(found, expected, rtol=_TOLERANCE, atol=_TOLERANCE).all():
            fault = "plays other moves" if name == "logits" else f"gives other {name}"
            raise SkatError(f"the network cannot be exported, since its ONNX file {fault}: {advice}")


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
