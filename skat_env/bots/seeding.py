"""Giving a loaded bot a new seed, whoever wrote it."""

import inspect
import os
import pkgutil
from typing import Any

from skat_env.bots.base import Bot, ForeignBot
from skat_env.bots.loading import BotSpec, load_bot
from skat_env.errors import SkatError
from skat_env.files import user_path


def reseeded(bot: Bot, spec: BotSpec | None, seed: int) -> Bot:
    """Call the bot's own `seed` method or, failing that, have the factory in `spec` make the bot again."""
    player = unwrapped(bot)
    if callable(getattr(player, "seed", None)) and getattr(type(player), "seed", None) is not Bot.seed:
        try:
            player.seed(seed)
        except Exception as error:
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
    if not isinstance(spec, str) or not spec.partition(":")[2][:1].isidentifier():
        return None
    is_file = os.path.exists(user_path(spec))  # noqa: PTH110 - Path.exists raises for an overlong name.
    return None if is_file else pkgutil.resolve_name(spec)
