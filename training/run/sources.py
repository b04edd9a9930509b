"""A trained network as a source of weights and settings: a run, a checkpoint or a policy file."""

import operator
from collections.abc import Collection
from pathlib import Path
from typing import Any

from torch import nn

from skat_env.bots import BotSpec, load_bot
from skat_env.bots.loading import spec_name
from skat_env.bots.policy import PolicyBot
from skat_env.bots.sources import shipped_policy
from skat_env.errors import SkatError, error_context
from skat_env.files import user_path
from skat_training.config import Config, parse_config
from skat_training.config.settings import LAYER_KEYS, REWARD_KEYS
from skat_training.config.trust import code_in, refuse_code
from skat_training.export import weights_in_policy
from skat_training.networks import new_actor
from skat_training.networks.factories import load_weights
from skat_training.networks.phased import playing_actor
from skat_training.ppo.state import Weights
from skat_training.run.checkpoint import Checkpoint
from skat_training.run.folder import read_checkpoint

_FEWEST_TABLES = 128
_GAME_KEYS = ("mode", "target", "max_rounds", "defender_leads", *REWARD_KEYS)
_ACTOR_KEYS = ("actor", "actor_args", "order_features", "train_phases", *LAYER_KEYS["actor"])


def source_path(spec: str) -> Path:
    return shipped_policy(spec) or user_path(spec)


def read_source(path: Path) -> Checkpoint:
    """A policy file gives only its settings here. Reading its weights takes an actor: `policys_weights`."""
    return (
        Checkpoint(_policys_config(PolicyBot(path)))
        if path.suffix.lower() == ".onnx"
        else read_checkpoint(path)
    )


def policys_weights(path: Path, config: Config, actor: nn.Module) -> tuple[Weights, Weights]:
    """Those of a policy file's actor and of its frozen one, if any, under the names that `actor` has."""
    weights = weights_in_policy(path, playing_actor(config, actor), config.rules)
    if not config.train_phases:
        return weights, {}
    learner, frozen = (
        {name.removeprefix(part): each for name, each in weights.items() if name.startswith(part)}
        for part in ("learner.", "frozen.")
    )
    return learner, frozen


def load_actor(bot: BotSpec, *, trust_code: bool = False) -> nn.Module:
    """A policy of this trainer as a torch module. Its `forward` takes the bot's `inputs(views)`, as tensors.

    An actor other than the built-in one is made by the factory that the file names, which needs `trust_code`.
    """
    policy = load_bot(bot)
    if not isinstance(policy, PolicyBot):
        raise SkatError(f"{spec_name(bot)} is no policy file, so it has no actor")
    with error_context(spec_name(bot)):
        config = _policys_config(policy)
        if not trust_code:
            refuse_code(code_in(config) & {config.actor})
        actor = playing_actor(config, new_actor(config))
        load_weights(actor, weights_in_policy(policy.path, actor, config.rules), "its actor", strict=False)
    return actor


def taken_over(config: Config, source: Checkpoint, chosen: Collection[str]) -> Config:
    """The config with the source's values for some keys that are not `chosen`.

    With `inherit` these are many. Otherwise they are only layers that could not hold the source's weights.
    """
    taken = source.config.model_dump(include=set(misfit_layers(config, source)))
    if config.inherit:
        taken |= _inherited(config, source.config, bool(source.critic), chosen)
    changes = {key: value for key, value in taken.items() if key not in chosen}
    return parse_config(config.model_dump(exclude_unset=True) | changes, "with its settings", typed=())


def misfit_layers(config: Config, source: Checkpoint) -> list[str]:
    """A built-in network can be widened, but needs as many layers."""
    kinds, earlier = ("actor", "critic") if source.critic else ("actor",), source.config
    keys = (LAYER_KEYS[kind] for kind in kinds if config.is_built_in(kind) and earlier.is_built_in(kind))
    pairs = {key: (getattr(config, key), getattr(earlier, key)) for each in keys for key in each}
    return [
        key for key, (new, old) in pairs.items() if len(new) != len(old) or any(map(operator.lt, new, old))
    ]


def _policys_config(policy: PolicyBot) -> Config:
    """As much of a policy's settings as another run can take over."""
    training = policy.metadata["training"]
    stored = training.get("config") if isinstance(training, dict) else None
    if not isinstance(stored, dict) or not stored.keys() >= set(LAYER_KEYS["actor"]):
        raise SkatError("it was not made by this trainer")
    keys = (
        *_GAME_KEYS,
        *_ACTOR_KEYS,
        "critic",
        "init_from",
        "tables",
        "minibatches",
        "processes",
        "final_entropy",
    )
    settings = {key: stored[key] for key in keys if key in stored} | {"ruleset": policy.metadata["ruleset"]}
    return parse_config(settings, "its settings", typed=())


def _inherited(config: Config, source: Config, has_critic: bool, chosen: Collection[str]) -> dict[str, Any]:
    """Factories are never inherited, since a received file must not choose the code that runs."""
    keys = {*LAYER_KEYS["actor"], "train_phases"}
    if config.mode == source.mode or "mode" not in chosen:
        keys |= set(_GAME_KEYS)
    if config.actor == source.actor:
        keys |= {"actor_args", "critic"} if source.shares_trunk else {"actor_args"}
    if has_critic and config.critic == source.critic:
        keys |= {"critic_args", *LAYER_KEYS["critic"]}
    values = source.model_dump(include=keys)
    # The policy is at rest under the bonus that its training ended with.
    values["entropy"] = values["final_entropy"] = source.final_entropy
    if "entropy" in chosen:
        values["final_entropy"] = min(config.entropy, source.final_entropy)
    if values.get("mode") == "match":  # So a warm-up takes about as long as with single rounds.
        values["tables"] = max(_FEWEST_TABLES, 2 * config.tables // source.rounds_per_episode)
    if "critic" in keys or "critic_args" in keys:
        values["critic_warmup"] = 0
    return values
