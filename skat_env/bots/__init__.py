"""Players. A bot gets a seat's view, never the game."""

from typing import TYPE_CHECKING

from skat_env.bots.base import Bot, OpenCardBot, choose_action, choose_actions
from skat_env.bots.function import FunctionBot
from skat_env.bots.loading import BotSpec, load_bot
from skat_env.bots.mixed import MixedBot
from skat_env.bots.rollouts import rollout
from skat_env.lazy import lazy_names

if TYPE_CHECKING:
    from skat_env.bots.beliefs import load_belief

__all__ = [
    "Bot",
    "BotSpec",
    "FunctionBot",
    "MixedBot",
    "OpenCardBot",
    "choose_action",
    "choose_actions",
    "load_belief",
    "load_bot",
    "rollout",
]

# The baselines must not wait for what only a network needs.
__getattr__ = lazy_names(__name__, beliefs="load_belief")
