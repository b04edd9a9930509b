"""The settings of a run, and reading them. Nothing here loads torch."""

from skat_training.config.fields import Amount, Count, Layers, Positive, Role, Share
from skat_training.config.reading import MAX_CONFIG_BYTES, load_config, parse_changes, shipped_configs
from skat_training.config.settings import MAX_ROUNDS_PER_ITERATION, RESUMABLE_KEYS, Config, parse_config

__all__ = [
    "MAX_CONFIG_BYTES",
    "MAX_ROUNDS_PER_ITERATION",
    "RESUMABLE_KEYS",
    "Amount",
    "Config",
    "Count",
    "Layers",
    "Positive",
    "Role",
    "Share",
    "load_config",
    "parse_changes",
    "parse_config",
    "shipped_configs",
]
