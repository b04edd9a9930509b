"""A received run is data. The code that it names is called only if the user says so."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from skat_env.bots.loading import Kind, parse_spec
from skat_env.errors import SkatError
from skat_training.config.fields import SHARED_TRUNK, factory_name
from skat_training.config.settings import BOT_KEYS, BUILT_IN, Config

_FUNCTION_KEYS = (*BUILT_IN, "extra_loss")


def runs_code(bot: str) -> bool:
    """Whether loading this bot spec would call code that does not come with the package."""
    with suppress(SkatError):  # Then it cannot be loaded either.
        parsed = parse_spec(bot)
        if parsed.kind is Kind.SEARCH:
            return runs_code(parsed.policy)
        return parsed.kind is not Kind.BASELINE and parsed.path is None
    return False


def code_in(config: Config) -> set[str]:
    """The users' factories, loss and bots that a run of this config calls."""
    functions = {getattr(config, key) for key in _FUNCTION_KEYS} - {*BUILT_IN.values(), SHARED_TRUNK, ""}
    return functions | set(filter(runs_code, config.bots))


def named_code(*settings: Mapping[str, Any]) -> set[str]:
    """The factories, loss and bots that the user names in these settings."""
    functions = {factory_name(each[key]) for each in settings for key in _FUNCTION_KEYS if key in each}
    bots = (each.get(key) for each in settings for key in BOT_KEYS)
    return functions | {str(bot) for each in bots if isinstance(each, list | tuple) for bot in each}


def refuse_code(specs: Collection[str]) -> None:
    if specs:
        raise SkatError(
            f"the run names code to call: {', '.join(map(repr, sorted(specs)))}. "
            "If you trust where it came from, add --trust-code, or trust_code=True"
        )
