"""Where a run starts: from nothing, from another run's weights, or from its own checkpoint."""

import operator
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from torch import nn

from skat_env.bots import load_bot
from skat_env.bots.base import check_ruleset
from skat_env.bots.specs import parse_spec, shipped_policies, shipped_policy
from skat_env.errors import SkatError, suggestion
from skat_env.files import user_path
from skat_env.game.rulesets import DEFAULT_RULESET
from skat_training.config import RESUMABLE_KEYS, Config, parse_config, shipped_configs
from skat_training.config.defaults import overridden
from skat_training.config.reading import Given, read_given, read_toml
from skat_training.config.settings import BUILT_IN, typed_keys, with_changes, with_defaults
from skat_training.config.trust import code_in, refuse_code, runs_code
from skat_training.export import Exporter, weights_in_policy
from skat_training.networks import new_networks, widened
from skat_training.networks.checks import check_network
from skat_training.networks.factories import load_weights
from skat_training.ppo.state import Weights
from skat_training.run.checkpoint import Checkpoint
from skat_training.run.folder import RunFolder, read_checkpoint

_LAYERS = {"actor": ("frame_layers", "option_layers"), "critic": ("critic_layers",)}
_MOVABLE_KEYS = ("league_bots", "init_from", "actor", "critic")


def with_inputs_ruleset(given: Given, changes: Mapping[str, Any]) -> dict[str, Any]:
    """The changes, and if nobody names a ruleset, that of the policy to start from or of a league bot."""
    if given.named_ruleset(changes) is None:
        chosen = given.chosen(DEFAULT_RULESET.name, changes)
        bots = chosen.get("league_bots")
        for spec in (chosen.get("init_from"), *(bots if isinstance(bots, list) else ())):
            if (
                isinstance(spec, str)
                and spec
                and (ruleset := _ruleset_of(spec)) not in (None, DEFAULT_RULESET.name)
            ):
                return {**changes, "ruleset": ruleset}
    return dict(changes)


def fresh_start(config: Config, chosen: Mapping[str, Any] | None = None) -> Checkpoint:
    """`chosen` are the settings that the user gave."""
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


def resumed_start(folder: RunFolder, changes: Mapping[str, Any], trusted: Iterable[str] | None) -> Checkpoint:
    """Of the code that the run names, only the `trusted` may be called. `None` trusts all.

    A run that was cut off before its first checkpoint starts again, with the settings that it noted.
    """

    def resumed(stored: Config) -> Config:
        config = _resumed_config(stored, changes)
        refuse_code(() if trusted is None else code_in(config).difference(trusted))
        return config

    if folder.checkpoint.exists():
        start = read_checkpoint(folder.path)
        config = resumed(start.config)
        _check_bots(config, "; if it has moved, name its new place with --set league_bots=...")
        return replace(start, config=config)
    if folder.unsaved.exists():
        return fresh_start(resumed(folder.stored_config()))
    raise SkatError(
        f"{folder.checkpoint} is missing, so this run cannot be resumed; "
        f"a new one can start from its policy, with --set init_from={folder.policy}"
    )


def reread(folder: RunFolder, source: Config | str | Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """What a run's config says today, and the settings edited in it since the run last read it."""
    stored = read_checkpoint(folder.path).config if folder.checkpoint.exists() else folder.stored_config()
    before = read_toml(folder.given) if folder.given.exists() else {}
    version = before.setdefault("version", 1)  # A file means what it meant when the run began.
    given = read_given(source, version)
    said = given.values(stored.ruleset, {})
    if not folder.given.exists():  # The first release kept no copy.
        return said, given.chosen(stored.ruleset, {})
    old, new = (with_defaults({"ruleset": stored.ruleset} | each) for each in (before, said))
    return said, {key: new.get(key) for key in {**before, **said} if old.get(key) != new.get(key)}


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
    if stored.max_minutes == with_defaults({"ruleset": stored.ruleset})["max_minutes"]:
        changes = overridden({"schedule": stored.schedule}, changes)  # The default clock, as at the start.
    config = parse_config(with_changes(stored.model_dump(), changes), "--set", typed=())
    for key in Config.model_fields:
        old, new = getattr(stored, key), getattr(config, key)
        if new != old and key not in RESUMABLE_KEYS and not (key in _MOVABLE_KEYS and _has_moved(old, new)):
            raise SkatError(
                f"a resumed run keeps its settings, and this one has {key} = {old!r}, not {new!r}; "
                f"only these can change: {', '.join(RESUMABLE_KEYS)}, and the place of a moved file"
            )
    return config


def _has_moved(old: str | list[str], new: str | list[str]) -> bool:
    """Whether `old` is a file that is gone, the same policy as `new`, or a factory of the same name."""
    if isinstance(old, list) or isinstance(new, list):
        return len(old) == len(new) and all(a == b or _has_moved(a, b) for a, b in zip(old, new, strict=True))
    if old in BUILT_IN.values() or new in BUILT_IN.values():
        return False
    if runs_code(old):  # Importing it to see whether it is gone would run it.
        return old.partition(":")[2] == new.partition(":")[2]
    try:
        path = parse_spec(old).path
    except SkatError:
        return bool(old and new)
    with suppress(SkatError):
        return bool(
            path and getattr(load_bot(old), "content", None) == getattr(load_bot(new), "content", None)
        )
    return False


def _ruleset_of(spec: str) -> str | None:
    """The one ruleset that a checkpoint or a bot is for. One that cannot be read is reported later."""
    with suppress(SkatError):
        if spec.endswith(".pt"):
            return read_checkpoint(user_path(spec)).config.ruleset
        if len(rulesets := load_bot(spec).rulesets or ()) == 1:
            return rulesets[0]
    return None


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
