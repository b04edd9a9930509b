"""Where a new run starts: from nothing, or from another run's weights."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import nn

from skat_env.bots import load_bot
from skat_env.bots.base import check_ruleset
from skat_env.bots.sources import shipped_policies
from skat_env.engine.types import Structs
from skat_env.errors import SkatError, error_context, suggestion
from skat_env.files import user_path
from skat_env.game.rulesets import DEFAULT_RULESET
from skat_env.starts import read_starts
from skat_env.tensors import as_tensor
from skat_training.config import Config, shipped_configs
from skat_training.config.reading import Given
from skat_training.config.settings import typed_keys
from skat_training.export import Exporter
from skat_training.networks import new_actor, new_networks, widened
from skat_training.networks.checks import check_network
from skat_training.networks.factories import load_weights
from skat_training.networks.outputs import OUTPUTS
from skat_training.ppo.auxiliary import named_extra_loss
from skat_training.ppo.state import Weights
from skat_training.run.checkpoint import Checkpoint
from skat_training.run.folder import read_checkpoint
from skat_training.run.sources import misfit_layers, policys_weights, read_source, source_path, taken_over


def with_inputs_game(given: Given, changes: Mapping[str, Any]) -> dict[str, Any]:
    """The changes, with the ruleset of the run's inputs and an inherited mode, if nobody names them.

    These come first, since they decide the other settings' defaults and which of them may be set.
    """
    changes = dict(changes)
    if not given.named_ruleset(changes):
        changes |= _implied_ruleset(given.chosen(DEFAULT_RULESET.name, changes))
    values = given.values(given.named_ruleset(changes) or DEFAULT_RULESET.name, changes)
    if values.get("inherit") is True and "mode" not in values:
        with suppress(SkatError):  # It is reported later.
            changes["mode"] = read_source(source_path(str(values.get("init_from")))).config.mode
    return changes


def fresh_start(config: Config, chosen: Mapping[str, Any] | None = None) -> Checkpoint:
    """`chosen` are the settings that the user gave. Without them, all of the config's stay as they are."""
    if config.inherit and not config.init_from:
        raise SkatError("this config goes on from a trained policy; name it with --set init_from=BOT")
    check_bots(config)
    return with_starts(_from_source(config, chosen) if config.init_from else Checkpoint(config))


def with_starts(start: Checkpoint) -> Checkpoint:
    """The state with the deals of its `starts`, which must be those that the run began with."""
    config = start.config
    if not config.starts:
        return start
    if not user_path(config.starts).is_file():
        moved = "; if it has moved, name its new place with --set starts=..." if start.iteration else ""
        raise SkatError(f"starts: there is no record file {config.starts!r}{moved}")
    with error_context("starts"):
        tables = read_starts(config.starts, config.start_at, ruleset=config.ruleset).tables
    digest = _digest(tables)
    if start.starts_digest not in ("", digest):
        raise SkatError(f"starts: {config.starts} holds other deals than those that the run began with")
    return replace(start, starts=as_tensor(tables), starts_digest=digest)


def inputs_of(given: Given, config: Config) -> list[str | Path]:
    """What a new run reads, and so must not replace."""
    return [*given.files, config.init_from, config.starts, *config.bots]


def checked_exporter(
    start: Checkpoint, target: torch.device, kinds: tuple[str, ...] = ("actor", "critic")
) -> Exporter:
    """Try the networks, the loss's name and the export, and return the exporter that has passed."""
    named_extra_loss(start.config)
    kinds = kinds[:1] if start.config.shares_trunk else kinds
    for kind, network in zip(kinds, new_networks(start.config), strict=False):
        load_weights(network, getattr(start, kind), f"the {kind} {getattr(start.config, kind)}")
        check_network(network, kind, start.config, target)
    exporter = Exporter(start.config)
    exporter.check()
    return exporter


def check_bots(config: Config, has_begun: bool = False) -> None:
    for key, specs in (("league_bots", config.seated_bots), ("eval_against", config.eval_opponents)):
        for spec in specs:
            try:
                bot = load_bot(spec)
            except SkatError as error:
                moved = f"; if it has moved, name its new place with --set {key}=..."
                raise SkatError(f"{key}: {error}{moved if has_begun else _how_to_make(spec)}") from error
            check_ruleset(bot, spec, config.rules)


def _digest(tables: Structs) -> str:
    """Checkpoints store it, so it must not depend on how a release lays out a table."""
    public, digest = tables["public"], hashlib.sha256()
    facts = ("declarer", "first_leader", "contract", "is_hand", "announcement", "levels")
    for column in (tables["hands"], tables["discards"], *(public[name] for name in facts)):
        digest.update(column.astype("<i8").tobytes())
    return digest.hexdigest()


def _implied_ruleset(chosen: Mapping[str, Any]) -> dict[str, str]:
    """That of `init_from`, a league bot or the starts. One that cannot be read is reported later."""
    bots = chosen.get("league_bots")
    specs = (chosen.get("init_from"), *(bots if isinstance(bots, list) else ()))
    found = [_ruleset_of(str(spec)) for spec in specs if spec]
    if chosen.get("starts"):
        with suppress(SkatError, OSError):
            found.append(read_starts(chosen["starts"], most=1).ruleset.name)
    return next(({"ruleset": name} for name in found if name and name != DEFAULT_RULESET.name), {})


def _ruleset_of(spec: str) -> str | None:
    """The one ruleset that a checkpoint or a bot is for."""
    with suppress(SkatError):
        if spec.endswith(".pt"):
            return read_checkpoint(user_path(spec)).config.ruleset
        if len(rulesets := load_bot(spec).rulesets or ()) == 1:
            return rulesets[0]
    return None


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


def _from_source(config: Config, chosen: Mapping[str, Any] | None) -> Checkpoint:
    path = source_path(config.init_from)
    if not path.exists():
        hint = _how_to_make(config.init_from) or suggestion(config.init_from, shipped_policies())
        raise SkatError(f"init_from: there is no run, checkpoint or policy {config.init_from!r}{hint}")
    with error_context(f"init_from: {config.init_from}"):
        source = read_source(path)
        config = _continuing(config, source, chosen)
        actor, critic = new_networks(config)
        if is_policy := not source.actor:
            source.actor, source.frozen = policys_weights(path, source.config.train_phases, config, actor)
        start = Checkpoint(config, actor=_fitted(actor, "actor", config, source, is_whole=not is_policy))
        if config.train_phases:
            frozen = replace(source, actor=source.frozen or source.actor)
            start.frozen = _fitted(new_actor(config), "actor", config, frozen, is_whole=not is_policy)
            start.frozen_lacks = sorted(OUTPUTS.keys() - source.trained_outputs)
        if source.critic and source.config.critic == config.critic:
            start.critic = _fitted(critic, "critic", config, source)
    return start


def _continuing(config: Config, source: Checkpoint, chosen: Mapping[str, Any] | None) -> Config:
    """The config, once it can go on from the source."""
    earlier = source.config
    if earlier.ruleset != config.ruleset:
        raise SkatError(f"it is for the ruleset {earlier.ruleset}, not {config.ruleset}")
    if config.is_built_in("actor") and not earlier.is_built_in("actor"):
        raise SkatError(f"its actor is {earlier.actor}; if you trust that code, name it with --set actor=...")
    if earlier.order_features and not config.order_features:  # Its weights are of no use without them.
        if "order_features" in typed_keys(chosen or {}):
            raise SkatError("it reads the order of play, so it needs order_features")
        config = config.changed({"order_features": True})
    if chosen is not None:
        config = taken_over(config, source, chosen)
    if key := next(iter(misfit_layers(config, source)), None):
        raise SkatError(
            f"it has {key} = {getattr(earlier, key)}; set the same, or as many layers that are wider"
        )
    if config.train_phases and (earlier.mode, config.mode) == ("match", "round"):
        raise SkatError('it has learned from matches, and its frozen copy needs them too; set mode = "match"')
    if earlier.train_phases and set(earlier.train_phases) != set(config.train_phases):
        raise SkatError(
            f"it has learned only {earlier.train_phases}, and a second network plays its other phases; set "
            "the same train_phases, or train the others from its own source and join both in a MixedBot"
        )
    return config


def _fitted(
    network: nn.Module, kind: str, config: Config, source: Checkpoint, is_whole: bool = True
) -> Weights:
    """The built-in networks can be widened. Any other must have the earlier one's names and shapes."""
    weights = getattr(source, kind)
    if config.is_built_in(kind) and source.config.is_built_in(kind):
        return widened(weights, network)
    load_weights(network, weights, f"the {kind} {getattr(config, kind)}", strict=is_whole)
    return network.state_dict()
