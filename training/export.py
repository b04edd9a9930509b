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
from typing import Any

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from skat_env import __version__
from skat_env.bots.loading import users_code
from skat_env.bots.policy import METADATA_KEY, PolicyBot, describe_policy
from skat_env.encoding.encodings import INPUT_ENCODINGS, encode_inputs
from skat_env.engine.types import Structs
from skat_env.errors import SkatError
from skat_env.files import user_path, write_atomically
from skat_env.game import Ruleset, SeatView, Tables, find_ruleset
from skat_env.game.rulesets import RULESETS, RulesetLike, ruleset_of
from skat_env.game.tables import action_masks
from skat_training.config import Config
from skat_training.config.trust import code_in, refuse_code
from skat_training.errors import causes
from skat_training.networks.checks import HIDDEN_STATE
from skat_training.networks.factories import new_actor
from skat_training.networks.inputs import actor_logits, input_names, mover_views
from skat_training.networks.samples import perturbed, sample_tables
from skat_training.ppo.state import TrainerState, Weights

_OPSET = 18
_AXES = {
    **dict.fromkeys(("frames", "frame_order"), "frames"),
    **dict.fromkeys(("options", "option_order", "option_frames", "option_actions"), "options"),
}
_GRAPH_KEYS = {"ruleset", "actor", "actor_args", "frame_layers", "option_layers", "order_features"}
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

    If the parameters of its `forward` are all named as a policy's inputs, it gets those. Without `ruleset`,
    its sizes tell which it is for. Any other keywords go into the file's metadata, to say how it was trained.
    """
    if not isinstance(module, nn.Module):
        raise SkatError(f"export_module takes an instance of torch.nn.Module, not {module!r}")
    with users_code("the module cannot be copied to the CPU"):
        module = copy.deepcopy(module).cpu().eval()
    with users_code("the keywords cannot be stored as JSON"):
        training = json.loads(json.dumps(training, default=lambda value: value.tolist()))
    names = [*inspect.signature(module.forward).parameters]
    by_name = INPUT_ENCODINGS.keys() >= set(names)
    names = names if by_name else ["observation", "action_mask"]

    def logits_of(views: Structs) -> Tensor:
        inputs = {name: torch.from_numpy(array) for name, array in encode_inputs(views, names).items()}
        with users_code("its forward failed"), torch.no_grad():
            logits = module(**inputs) if by_name else module(*inputs.values())
        shape = [len(views), ruleset_of(views).num_actions]
        if not isinstance(logits, Tensor) or [*logits.shape] != shape:
            found = [*logits.shape] if isinstance(logits, Tensor) else type(logits).__name__
            raise SkatError(f"it returns {found}, not logits of shape {shape}")
        return logits.float().masked_fill(torch.from_numpy(action_masks(views)) == 0, -torch.inf)

    rules = _fitting_ruleset(logits_of, ruleset)
    policy = _with_metadata(_trace(module, names, rules, by_name), training, rules)
    views = mover_views(sample_tables(Config(ruleset=rules.name)))
    _check_plays_alike(policy, views, logits_of(views), _ONLY_TORCH)
    user_path(path).parent.mkdir(parents=True, exist_ok=True)
    write_atomically(user_path(path), policy)


def _fitting_ruleset(logits_of: Callable[[Structs], Tensor], named: RulesetLike | None) -> Ruleset:
    misfits = {}
    for ruleset in RULESETS:
        try:
            logits_of(Tables(2, seed=0, ruleset=ruleset).views())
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
        totals = {name: getattr(state, name) for name in ("iteration", "deals", "seconds", "cpu_seconds")}
        training = {"trainer": f"skat-env {__version__}", **totals, "config": state.config.model_dump()}
        training["has_extra_loss"] = state.has_extra_loss
        policy = _with_metadata(
            _with_weights(self._graph, actor.state_dict()), training | notes, config.rules
        )
        _check_actor(policy, actor, config, HIDDEN_STATE)
        return policy

    @cached_property
    def _graph(self) -> onnx.ModelProto:
        config, key = self._config, self._config.model_dump_json(include=_GRAPH_KEYS)
        if key in _graphs:
            with suppress(SkatError):  # In a notebook, the same name may stand for new code by now.
                return _verified(_graphs[key], config)
        actor = new_actor(config)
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
    """The graph, if it plays as the actor does with weights other than the traced ones."""
    actor = perturbed(new_actor(config))
    _check_actor(
        _with_metadata(_with_weights(graph, actor.state_dict()), {}, config.rules), actor, config, _ONLY_TORCH
    )
    return graph


@torch.no_grad()
def _check_actor(policy: bytes, actor: nn.Module, config: Config, advice: str) -> None:
    if not config.is_built_in("actor"):
        views = mover_views(sample_tables(config))
        _check_plays_alike(policy, views, actor_logits(actor, views, next(actor.parameters()).device), advice)


def _check_plays_alike(policy: bytes, views: Structs, logits: Tensor, advice: str) -> None:
    """On one view at a time, and on all together."""
    expected = logits.softmax(1).cpu().numpy()
    try:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "policy.onnx")
            path.write_bytes(policy)
            bot = PolicyBot(path)
        alone = np.stack([bot.probabilities(SeatView(view)) for view in views[:, None]])
        together = expected[np.arange(len(views)), bot.act_batch(views)]
    except SkatError as error:
        reason = str(error).removeprefix(f"{path} is no usable policy: ")
        raise SkatError(f"the network cannot be exported for any batch size: {reason}") from None
    if np.abs(alone - expected).max() > _TOLERANCE or (expected.max(axis=1) - together).max() > _TOLERANCE:
        raise SkatError(f"the network cannot be exported, since its ONNX file plays other moves: {advice}")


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
