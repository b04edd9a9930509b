"""Where a new run starts: from nothing, or from another run's weights."""

import operator
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from torch import nn

from skat_env.bots import load_bot
from skat_env.bots.base import check_ruleset
from skat_env.bots.loading import shipped_policies, shipped_policy
from skat_env.errors import SkatError, suggestion
from skat_env.files import user_path
from skat_env.game.rulesets import DEFAULT_RULESET
from skat_training.config import Config, parse_config, shipped_configs
from skat_training.config.reading import Given
from skat_training.config.settings import typed_keys
from skat_training.export import Exporter, weights_in_policy
from skat_training.networks import new_networks, widened
from skat_training.networks.checks import check_network
from skat_training.networks.factories import load_weights
from skat_training.ppo.state import Weights
from skat_training.run.checkpoint import Checkpoint
from skat_training.run.folder import read_checkpoint

_LAYERS = {"actor": ("frame_layers", "option_layers"), "critic": ("critic_layers",)}


def with_inputs_ruleset(given: Given, changes: Mapping[str, Any]) -> dict[str, Any]:
    """The changes, and if nobody names a ruleset, that of the policy to start from or of a league bot."""
    chosen = {} if given.named_ruleset(changes) else given.chosen(DEFAULT_RULESET.name, changes)
    bots = chosen.get("league_bots")
    for spec in filter(None, (chosen.get("init_from"), *(bots if isinstance(bots, list) else ()))):
        if (ruleset := _ruleset_of(str(spec))) not in (None, DEFAULT_RULESET.name):
            return {**changes, "ruleset": ruleset}
    return dict(changes)


def fresh_start(config: Config, chosen: Mapping[str, Any] | None = None) -> Checkpoint:
    """`chosen` are the settings that the user gave."""
    check_bots(config)
    if not config.init_from:
        return Checkpoint(config)
    source = shipped_policy(config.init_from) or user_path(config.init_from)
    if not source.exists():
        hint = _how_to_make(config.init_from) or suggestion(config.init_from, shipped_policies())
        raise SkatError(f"init_from: there is no run, checkpoint or policy {config.init_from!r}{hint}")
    is_policy = source.suffix.lower() == ".onnx"
    earlier = Checkpoint(_policys_config(source)) if is_policy else read_checkpoint(source)
    if earlier.config.order_features:  # The actor's weights are of no use without their inputs.
        if not config.order_features and "order_features" in typed_keys(chosen or {}):
            raise SkatError(
                f"init_from: {config.init_from} reads the order of play, so it needs order_features"
            )
        config = config.changed({"order_features": True})
    actor, critic = new_networks(config)
    try:
        if earlier.config.ruleset != config.ruleset:
            raise SkatError(f"it is for the ruleset {earlier.config.ruleset}, not {config.ruleset}")
        _check_layers("actor", config, earlier.config)
        if is_policy:
            earlier.actor = weights_in_policy(source, actor, config.rules)
        start = Checkpoint(config, actor=_fitted(actor, "actor", config, earlier, is_whole=not is_policy))
        if earlier.critic and earlier.config.critic == config.critic:
            _check_layers("critic", config, earlier.config)
            start.critic = _fitted(critic, "critic", config, earlier)
    except SkatError as error:
        raise SkatError(f"init_from: {config.init_from}: {error}") from None
    return start


def inputs_of(given: Given, config: Config) -> list[str | Path]:
    """What a new run reads, and so must not replace."""
    return [*given.files, config.init_from, *config.seated_bots]


def checked_exporter(start: Checkpoint, kinds: tuple[str, ...] = ("actor", "critic")) -> Exporter:
    """Try the networks and the export, and return the exporter that has passed."""
    for kind, network in zip(kinds, new_networks(start.config), strict=False):
        load_weights(network, getattr(start, kind), f"the {kind} {getattr(start.config, kind)}")
        check_network(network, kind, start.config)
    exporter = Exporter(start.config)
    exporter.check()
    return exporter


def _ruleset_of(spec: str) -> str | None:
    """The one ruleset that a checkpoint or a bot is for. One that cannot be read is reported later."""
    with suppress(SkatError):
        if spec.endswith(".pt"):
            return read_checkpoint(user_path(spec)).config.ruleset
        if len(rulesets := load_bot(spec).rulesets or ()) == 1:
            return rulesets[0]
    return None


def check_bots(config: Config, hint: str = "") -> None:
    for spec in config.seated_bots:
        try:
            bot = load_bot(spec)
        except SkatError as error:
            raise SkatError(f"league_bots: {error}{hint or _how_to_make(spec)}") from error
        check_ruleset(bot, spec, config.rules)


def _how_to_make(spec: str) -> str:
    """Shipped configs name their earlier stages `runs/CONFIG`, and other seeds `runs/CONFIG-SEED`."""
    run = Path(spec)
    if run.parent.name != "runs" or run.exists():
        return ""
    if run.name in shipped_configs():
        return f"; make it first, with: skat train {run.name}"
    name, _, seed = run.name.rpartition("-")
    if name in shipped_configs() and seed.isdecimal():
        return f"; make it first, with: skat train {name} --out {spec} --set seed={seed}"
    return ""


def _policys_config(path: Path) -> Config:
    """As much of a policy's settings as its actor's shape depends on."""
    metadata = getattr(load_bot(path), "metadata", {})
    stored = metadata["training"].get("config") if isinstance(metadata["training"], dict) else None
    if not isinstance(stored, dict) or not stored.keys() >= set(_LAYERS["actor"]):
        raise SkatError(f"init_from: {path} was not made by this trainer")
    shape = {key: stored[key] for key in ("actor", "order_features", *_LAYERS["actor"]) if key in stored}
    return parse_config(shape | {"ruleset": metadata["ruleset"]}, f"init_from: {path}")


def _check_layers(kind: str, config: Config, earlier: Config) -> None:
    for key in _LAYERS[kind] if config.is_built_in(kind) and earlier.is_built_in(kind) else ():
        widths, stored = getattr(config, key), getattr(earlier, key)
        if len(widths) != len(stored) or any(map(operator.lt, widths, stored)):
            raise SkatError(f"it has {key} = {stored}; set the same, or as many layers that are wider")


def _fitted(
    network: nn.Module, kind: str, config: Config, earlier: Checkpoint, is_whole: bool = True
) -> Weights:
    """The built-in networks can be widened. Any other must have the earlier one's names and shapes."""
    weights = getattr(earlier, kind)
    if config.is_built_in(kind) and earlier.config.is_built_in(kind):
        return widened(weights, network)
    load_weights(network, weights, f"the {kind} {getattr(config, kind)}", strict=is_whole)
    return network.state_dict()
