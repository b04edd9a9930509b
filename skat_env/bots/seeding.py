"""Giving a loaded bot a new seed, whoever wrote it."""

import inspect
import pkgutil
from typing import Any

from skat_env.bots.base import Bot, ForeignBot
from skat_env.bots.loading import BotSpec, load_bot
from skat_env.bots.specs import Kind, parse_spec
from skat_env.errors import SkatError


def reseeded(bot: Bot, spec: BotSpec | None, seed: int) -> Bot:
    """Call the bot's own `seed` method or, failing that, have the factory in `spec` make the bot again."""
    player = unwrapped(bot)
    if callable(getattr(player, "seed", None)) and getattr(type(player), "seed", None) is not Bot.seed:
        try:
            player.seed(seed)
        except (Exception, SystemExit) as error:
            raise SkatError(
                f"cannot seed the bot: {type(player).__name__}.seed({seed}) raised "
                f"{type(error).__name__}: {error}"
            ) from error
    elif spec and (factory := factory_of(spec)) and "seed" in inspect.signature(factory).parameters:
        return load_bot(spec, seed)
    return bot


def unwrapped(bot: Bot) -> Any:
    """The bot as its author made it."""
    return bot.player if isinstance(bot, ForeignBot) else bot


def factory_of(spec: BotSpec | None) -> Any:
    """What `module:factory` names, once `load_bot` has imported it. For any other bot, `None`."""
    # A policy's file may be gone by now, so only a text that could be a factory is parsed again.
    is_factory = isinstance(spec, str) and ":" in spec and parse_spec(spec).kind is Kind.FACTORY
    return pkgutil.resolve_name(str(spec)) if is_factory else None
