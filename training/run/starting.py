"""Where a run starts: from nothing, from another run's weights, or from its own checkpoint."""

import operator
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from skat_env.bots import load_bot
from skat_env.bots.specs import shipped_policies
from skat_env.errors import SkatError, suggestion
from skat_env.files import user_path
from skat_training.config import RESUMABLE_KEYS, Config, parse_config, shipped_configs
from skat_training.export import weights_in_policy
from skat_training.networks import new_networks, widened
from skat_training.run.checkpoint import Checkpoint
from skat_training.run.folder import RunFolder, read_checkpoint

_ACTOR_LAYERS = ("frame_layers", "option_layers")


def fresh_start(config: Config) -> Checkpoint:
    _check_bots(config)
    if not config.init_from:
        return Checkpoint(config)
    source = shipped_policies().get(config.init_from.lower(), user_path(config.init_from))
    if not source.exists():
        hint = suggestion(config.init_from, shipped_policies())
        if source.parent.name == "runs" and source.name in shipped_configs():
            hint = f"; make it first, with: skat train {source.name}"
        raise SkatError(f"init_from: there is no run, checkpoint or policy {config.init_from!r}{hint}")
    if source.suffix.lower() == ".onnx":
        stored = getattr(load_bot(source), "metadata", {})["training"].get("config", {})
        if not isinstance(stored, dict) or not stored.keys() >= set(_ACTOR_LAYERS):
            raise SkatError(f"init_from: {config.init_from} was not made by this trainer")
        layers = parse_config({key: stored[key] for key in _ACTOR_LAYERS}, f"init_from: {config.init_from}")
        _check_layers(config, layers, _ACTOR_LAYERS)
        earlier = Checkpoint(layers, actor=weights_in_policy(source, new_networks(layers)[0]))
    else:
        earlier = read_checkpoint(source)
        _check_layers(config, earlier.config, (*_ACTOR_LAYERS, "critic_layers"))
    new_actor, new_critic = new_networks(config)
    return Checkpoint(
        config, actor=widened(earlier.actor, new_actor), critic=widened(earlier.critic, new_critic)
    )


def resumed_start(folder: RunFolder, changes: Mapping[str, Any]) -> Checkpoint:
    """A run that was cut off before its first checkpoint starts again, with the settings that it noted."""
    if folder.checkpoint.exists():
        start = read_checkpoint(folder.path)
    elif folder.unsaved.exists():
        start = fresh_start(folder.stored_config())
    else:
        raise SkatError(
            f"{folder.checkpoint} is missing, so this run cannot be resumed; "
            f"a new one can start from its policy, with --set init_from={folder.policy}"
        )
    config = start.config.changed(changes)
    for key in changes.keys() - set(RESUMABLE_KEYS):
        if getattr(config, key) != getattr(start.config, key):
            raise SkatError(
                f"a resumed run keeps its settings, and this one has {key} = {getattr(start.config, key)!r}; "
                f"only these can change: {', '.join(RESUMABLE_KEYS)}"
            )
    _check_bots(config)
    return replace(start, config=config)


def _check_bots(config: Config) -> None:
    for spec in config.league_bots if config.league_share else ():
        load_bot(spec)


def _check_layers(config: Config, earlier: Config, keys: tuple[str, ...]) -> None:
    for key in keys:
        widths, stored = getattr(config, key), getattr(earlier, key)
        if len(widths) != len(stored) or any(map(operator.lt, widths, stored)):
            raise SkatError(
                f"init_from: {config.init_from} has {key} = {stored}; "
                "set the same, or as many layers that are wider"
            )
