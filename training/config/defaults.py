"""What a config means by the keys that it leaves out: by its ruleset, its length and its format."""

from collections.abc import Mapping
from typing import Any

CONFIG_VERSION = 2
UNLIMITED_ITERATIONS = 1_000_000

RULESET_DEFAULTS: dict[str, dict[str, Any]] = {
    "dealer-declares": {},  # Those of `Config`'s fields.
    "tournament": {
        "max_rounds": 36,
        "win_reward": 0.0,
        "points_reward": 1.0,
        "iterations": UNLIMITED_ITERATIONS,
        "tables": 2048,
        "max_minutes": 13.0,
        "schedule": "minutes",
        "frame_layers": [128, 64],
        "minibatches": 8,
        "update_share": 0.3,
        "critic_share": 0.0,
        "action_values": False,
        "decided_share": 1.0,
        "learning_rate": 7e-3,
        "entropy": 0.02,
        "final_entropy": 0.002,
        "contract_balance": 0.04,
        "gae_lambda": 0.75,
        "checkpoint_every": 25,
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
    "minibatches": 8,
    "update_share": 1.0,
    "critic_share": 0.0,
    "action_values": False,
    "decided_share": 1.0,
    "learning_rate": 7e-3,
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
    """The user's settings on top of ours, whose limits never cut short a length that the user chose."""
    schedule = str(chosen.get("schedule", "iterations" if "iterations" in chosen else "")).lower()
    lifted: dict[str, Any] = {}
    if schedule == "minutes":
        lifted["iterations"] = UNLIMITED_ITERATIONS
    elif schedule == "iterations":
        lifted["max_minutes"] = 0.0
        if presets.get("schedule") == "minutes":
            lifted["schedule"] = "either"
    return {**presets, **lifted, **chosen}
