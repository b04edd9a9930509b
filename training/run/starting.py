"""Where a run starts: from nothing, from another run's weights, or from its own checkpoint."""

import operator
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from torch import nn

from skat_env.bots import load_bot
from skat_env.bots.base import check_ruleset
from skat_env.bots.factories import import_factory, users_code
from skat_env.bots.specs import Kind, parse_spec, shipped_policies, shipped_policy
from skat_env.errors import SkatError, suggestion
from skat_env.files import user_path
from skat_training.config import RESUMABLE_KEYS, Config, parse_config, shipped_configs
from skat_training.config.reading import Given, read_toml
from skat_training.export import Exporter, weights_in_policy
from skat_training.networks import new_networks, widened
from skat_training.networks.checks import check_network
from skat_training.networks.factories import load_weights
from skat_training.ppo.state import Weights
from skat_training.run.checkpoint import Checkpoint
from skat_training.run.folder import RunFolder, read_checkpoint

_LAYERS = {"actor": ("frame_layers", "option_layers"), "critic": ("critic_layers",)}
_MOVABLE_KEYS = ("league_bots", "init_from", "actor", "critic")


def fresh_start(config: Config) -> Checkpoint:
    _check_bots(config)
    if not config.init_from:
        return Checkpoint(config)
    source = shipped_policy(config.init_from) or user_path(config.init_from)
    if not source.exists():
        hint = _how_to_make(config.init_from) or suggestion(config.init_from, shipped_policies())
        raise SkatError(f"init_from: there is no run, checkpoint or policy {config.init_from!r}{hint}")
    is_policy = source.suffix.lower() == ".onnx"
    earlier = Checkpoint(_policys_config(source)) if is_policy else read_checkpoint(source)
    if earlier.config.order_features:  # The actor's weights are of no use without their inputs.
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


def resumed_start(folder: RunFolder, changes: Mapping[str, Any]) -> Checkpoint:
    """A run that was cut off before its first checkpoint starts again, with the settings that it noted."""
    if folder.checkpoint.exists():
        start = read_checkpoint(folder.path)
        config = _resumed_config(start.config, changes)
        _check_bots(config, "; if it has moved, name its new place with --set league_bots=...")
        return replace(start, config=config)
    if folder.unsaved.exists():
        return fresh_start(_resumed_config(folder.stored_config(), changes))
    raise SkatError(
        f"{folder.checkpoint} is missing, so this run cannot be resumed; "
        f"a new one can start from its policy, with --set init_from={folder.policy}"
    )


def edits(folder: RunFolder, given: Mapping[str, Any]) -> dict[str, Any]:
    """Where a config differs from the one that the run was last given."""
    before, defaults = read_toml(folder.given), Config().model_dump()
    differing = [key for key in {**before, **given} if before.get(key) != given.get(key)]
    return {key: given.get(key, defaults.get(key)) for key in differing}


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


def _resumed_config(stored: Config, changes: Mapping[str, Any]) -> Config:
    config = stored.changed(changes)
    for key in Config.model_fields:
        old, new = getattr(stored, key), getattr(config, key)
        if new != old and key not in RESUMABLE_KEYS and not (key in _MOVABLE_KEYS and _has_moved(old, new)):
            raise SkatError(
                f"a resumed run keeps its settings, and this one has {key} = {old!r}, not {new!r}; "
                f"only these can change: {', '.join(RESUMABLE_KEYS)}, and the place of a moved file"
            )
    return config


def _has_moved(old: str | list[str], new: str | list[str]) -> bool:
    """Whether `new` may stand for `old`: nothing is at the old place any more, or the very same policy."""
    if isinstance(old, list) or isinstance(new, list):
        return len(old) == len(new) and all(a == b or _has_moved(a, b) for a, b in zip(old, new, strict=True))
    try:
        if (parsed := parse_spec(old)).kind is Kind.FACTORY:
            with users_code(old):
                import_factory(old)
    except SkatError:
        return bool(old and new)
    if parsed.path is None:
        return False
    try:
        return bool(getattr(load_bot(old), "content", None) == getattr(load_bot(new), "content", None))
    except SkatError:
        return False


def _check_bots(config: Config, hint: str = "") -> None:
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
