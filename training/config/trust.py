"""A received run is data. The code that it names is called only if the user says so."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from skat_env.bots.loading import Kind, parse_spec
from skat_env.errors import SkatError
from skat_training.config.fields import factory_name
from skat_training.config.settings import BUILT_IN, Config


def runs_code(bot: str) -> bool:
    """Whether loading this bot spec would call code that does not come with the package."""
    with suppress(SkatError):  # Then it cannot be loaded either.
        parsed = parse_spec(bot)
        if parsed.kind is Kind.SEARCH:
            return runs_code(parsed.policy)
        return parsed.kind is not Kind.BASELINE and parsed.path is None
    return False


def code_in(config: Config) -> set[str]:
    """The users' factories and league bots that a run of this config calls."""
    networks = {getattr(config, kind) for kind in BUILT_IN if not config.is_built_in(kind)}
    return networks | set(filter(runs_code, config.seated_bots))


def named_code(*settings: Mapping[str, Any]) -> set[str]:
    """The factories and league bots that the user names in these settings."""
    networks = {factory_name(each[kind]) for each in settings for kind in BUILT_IN if kind in each}
    bots = (each.get("league_bots") for each in settings)
    return networks | {str(bot) for each in bots if isinstance(each, list) for bot in each}


def refuse_code(specs: Collection[str]) -> None:
    if specs:
        raise SkatError(
            f"the run names code to call: {', '.join(map(repr, sorted(specs)))}. "
            "If you trust where it came from, add --trust-code, or trust_code=True"
        )
