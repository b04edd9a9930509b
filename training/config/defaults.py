"""What a config means by the keys that it leaves out: by its ruleset, its length and its format."""

from collections.abc import Mapping
from typing import Any

from skat_env.errors import SkatError
from skat_training.config.fields import SHARED_TRUNK

CONFIG_VERSION = 2
UNLIMITED_ITERATIONS = 1_000_000

RULESET_DEFAULTS: dict[str, dict[str, Any]] = {
    "dealer-declares": {},  # Those of `Config`'s fields.
    "tournament": {
        "max_rounds": 36,
        "win_reward": 0.0,
        "points_reward": 1.0,
        "iterations": UNLIMITED_ITERATIONS,
        "tables": 1536,
        "max_minutes": 6.5,
        "schedule": "minutes",
        "frame_layers": [128],
        "option_layers": [64, 64],
        "order_features": True,
        "minibatches": 8,
        "update_share": 0.4,
        "critic_share": 0.0,
        "action_values": False,
        "decided_share": 1.0,
        "learning_rate": 6e-3,
        "entropy": 0.045,
        "final_entropy": 0.015,
        "contract_balance": 0.03,
        "gae_lambda": 0.75,
        "weight_decay": 0.05,
        "exploring_starts": 0.4,
        "mixed_precision": False,
    },
}

VERSION_1_DEFAULTS: dict[str, Any] = {
    "win_reward": 0.5,
    "points_reward": 1.0,
    "iterations": 300,
    "tables": 1024,
    "max_minutes": 0.0,
    "schedule": "iterations",
    "frame_layers": [96, 64],
    "option_layers": [48, 32],
    "order_features": False,
    "minibatches": 8,
    "update_share": 1.0,
    "critic_share": 0.0,
    "action_values": False,
    "decided_share": 1.0,
    "learning_rate": 7e-3,
    "final_learning_rate": 2e-5,
    "weight_decay": 0.0,
    "exploring_starts": 0.6,
    "final_exploring_starts": 0.1,
    "entropy": 0.03,
    "final_entropy": 0.003,
    "contract_balance": 0.15,
    "gae_lambda": 0.75,
    "checkpoint_every": 25,
    "eval_every": 50,
    "processes": 1,
    "mixed_precision": False,
}
"""Format 1 has these for both rulesets. Whoever changes another default adds its old value here."""


def migrated(values: Mapping[str, Any]) -> dict[str, Any]:
    """The same settings in today's format."""
    if values.get("version") != 1:
        return dict(values)
    return {**VERSION_1_DEFAULTS, **values, "version": CONFIG_VERSION}


def overridden(presets: Mapping[str, Any], chosen: Mapping[str, Any]) -> dict[str, Any]:
    """The user's `chosen` settings on top of `presets`, which are defaults or a shipped config.

    A length in minutes lifts the preset iterations, and a length in iterations lifts the preset time limit.
    """
    schedule = str(chosen.get("schedule", "")).lower()
    lifted: dict[str, Any] = {}
    if schedule == "minutes":
        lifted = {"iterations": UNLIMITED_ITERATIONS}
    elif schedule == "iterations" or "iterations" in chosen:
        if "iterations" not in chosen and presets.get("iterations") == UNLIMITED_ITERATIONS:
            raise SkatError('schedule = "iterations" needs iterations, since this config goes by the clock')
        lifted = {"max_minutes": 0.0} | (
            {"schedule": "either"} if presets.get("schedule") == "minutes" else {}
        )
    return {**presets, **lifted, **chosen}


def on_defaults(defaults: Mapping[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """Minutes alone are the run's length, and no default makes an annealed value rise."""
    is_timed = values.get("max_minutes") and not values.keys() & {"iterations", "schedule"}
    settings = overridden(defaults, {"schedule": "minutes", **values} if is_timed else values)
    if str(values.get("critic")).strip().lower() == SHARED_TRUNK:
        # A critic that sees only the next player's view compares moves poorly.
        settings["action_values"] = values.get("action_values", False)
    for key in ("learning_rate", "entropy", "exploring_starts"):
        if f"final_{key}" not in values and isinstance(settings[key], int | float):
            settings[f"final_{key}"] = min(settings[f"final_{key}"], max(0, settings[key]))
    return settings
