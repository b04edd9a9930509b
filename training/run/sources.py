"""A trained network as a source of weights and settings: a run, a checkpoint or a policy file."""

import operator
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from torch import nn

from skat_env.bots import BotSpec, load_bot
from skat_env.bots.loading import spec_name
from skat_env.bots.network_file import trained_length
from skat_env.bots.policy import PolicyBot
from skat_env.bots.sources import shipped_policy
from skat_env.errors import SkatError, error_context
from skat_env.files import user_path
from skat_training.config import Config, parse_config
from skat_training.config.fields import Phase
from skat_training.config.settings import LAYER_KEYS, REWARD_KEYS, typed_keys
from skat_training.config.trust import code_in, refuse_code
from skat_training.export import weights_in_policy
from skat_training.networks import new_actor
from skat_training.networks.factories import load_weights
from skat_training.networks.phased import playing_actor
from skat_training.ppo.state import Weights
from skat_training.run.checkpoint import Checkpoint
from skat_training.run.folder import read_checkpoint

_FEWEST_TABLES = 128
_GAME_KEYS = {"mode", "target", "max_rounds", "defender_leads", *REWARD_KEYS}


def source_path(spec: str) -> Path:
    return shipped_policy(spec) or user_path(spec)


def read_source(path: Path) -> Checkpoint:
    """A policy file gives no weights here, since reading them takes an actor: see `policys_weights`."""
    if path.suffix.lower() != ".onnx":
        return read_checkpoint(path)
    policy = PolicyBot(path)
    # A file keeps only the outputs that were trained.
    has_values, has_belief = (name in policy.output_names for name in ("values", "hidden_cards"))
    return Checkpoint(_policys_config(policy), iteration=int(has_values), has_learned_belief=has_belief)


def policys_weights(
    path: Path, phases: list[Phase], config: Config, actor: nn.Module
) -> tuple[Weights, Weights]:
    """Those of a policy file's actor and, if it learned only some `phases`, of its frozen one.

    `config` and `actor` are the new run's, so no factory that the file names is called.
    """
    whole = playing_actor(config.model_copy(update={"train_phases": phases}), actor)
    weights = weights_in_policy(path, whole, config.rules)
    if not phases:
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
    if trained_length(policy.metadata):
        vars(actor)["trained_on"] = config.model_dump(include={"mode", "target", "max_rounds"})
    return actor


def taken_over(config: Config, source: Checkpoint, chosen: Mapping[str, Any]) -> Config:
    """The config with the source's values for some keys that are not `chosen`.

    With `inherit` these are many. Otherwise they are only layers that could not hold the source's weights.
    """

    def changed(config: Config, values: Mapping[str, Any]) -> Config:
        changes = {key: value for key, value in values.items() if key not in chosen}
        typed = typed_keys(chosen) if config.inherit else ()
        return parse_config(config.model_dump(exclude_unset=True) | changes, "with its settings", typed)

    config = changed(config, source.config.model_dump(include=set(misfit_layers(config, source))))
    if not config.inherit:
        return config
    config = changed(config, source.config.model_dump(include=_inherited_keys(config, source, chosen)))
    return changed(config, _gentle_start(config, source, chosen))


def misfit_layers(config: Config, source: Checkpoint) -> list[str]:
    """A built-in network can be widened, but needs as many layers."""
    kinds, earlier = ("actor", "critic") if source.critic else ("actor",), source.config
    keys = (LAYER_KEYS[kind] for kind in kinds if config.is_built_in(kind) and earlier.is_built_in(kind))
    pairs = {key: (getattr(config, key), getattr(earlier, key)) for each in keys for key in each}
    return [
        key for key, (new, old) in pairs.items() if len(new) != len(old) or any(map(operator.lt, new, old))
    ]


def _policys_config(policy: PolicyBot) -> Config:
    training = policy.metadata["training"]
    stored = training.get("config") if isinstance(training, dict) else None
    if not isinstance(stored, dict) or not stored.keys() >= set(LAYER_KEYS["actor"]):
        raise SkatError("it was not made by this trainer")
    known = {key: value for key, value in stored.items() if key in Config.model_fields}
    return parse_config(known | {"ruleset": policy.metadata["ruleset"]}, "its settings", typed=())


def _inherited_keys(config: Config, source: Checkpoint, chosen: Collection[str]) -> set[str]:
    """Factories are never among them, since a received file must not choose the code that runs."""
    keys, earlier = {*LAYER_KEYS["actor"], "train_phases"}, source.config
    if config.mode == earlier.mode or "mode" not in chosen:
        keys |= _GAME_KEYS
    if config.actor == earlier.actor:
        keys |= {"actor_args", "critic"} if earlier.shares_trunk else {"actor_args"}
    if source.critic and config.critic == earlier.critic:
        keys |= {"critic_args", *LAYER_KEYS["critic"]}
    return keys


def _gentle_start(config: Config, source: Checkpoint, chosen: Collection[str]) -> dict[str, Any]:
    earlier = source.config
    # The policy is at rest under the bonus that its training ended with.
    entropy = config.entropy if "entropy" in chosen else earlier.final_entropy
    values: dict[str, Any] = {"entropy": entropy, "final_entropy": min(entropy, earlier.final_entropy)}
    if config.mode == "match":  # So a warm-up takes about as long as with single rounds.
        values["tables"] = max(_FEWEST_TABLES, 2 * config.tables // config.rounds_per_episode)
    brings_critic = source.iteration > 0 and bool(source.critic or earlier.shares_trunk)
    is_warm = brings_critic and (config.critic, config.mode) == (earlier.critic, earlier.mode)
    return values | {"critic_warmup": 0 if is_warm else min(config.critic_warmup, config.iterations // 2)}
