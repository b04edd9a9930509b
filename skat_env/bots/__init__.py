"""Players. A bot gets a seat's view, never the game."""

from skat_env.bots.base import Bot, OpenCardBot, choose_action, choose_actions
from skat_env.bots.function import FunctionBot
from skat_env.bots.loading import BotSpec, load_bot
from skat_env.bots.mixed import MixedBot
from skat_env.bots.rollouts import rollout

__all__ = [
    "Bot",
    "BotSpec",
    "FunctionBot",
    "MixedBot",
    "OpenCardBot",
    "choose_action",
    "choose_actions",
    "load_bot",
    "rollout",
]
