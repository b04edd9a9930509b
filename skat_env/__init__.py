"""Skat for reinforcement learning: environments, bots and evaluation."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from skat_env.errors import IllegalActionError, MalformedActionError, SkatError
from skat_env.registration import register_environments

__version__ = "0.1.0"

# onnxruntime reads this once, when it loads, and otherwise sends usage reports.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

register_environments()

if TYPE_CHECKING:
    from skat_env.bots import Bot, load_bot
    from skat_env.envs.aec import env, parallel_env
    from skat_env.envs.batch import BatchEnv
    from skat_env.game import Game, Match
    from skat_env.search import solve
    from skat_env.seat_view import SeatView

# Numba takes half a second to import, so each name loads on first use.
_HOMES = {
    "BatchEnv": "envs.batch",
    "Bot": "bots",
    "Game": "game",
    "Match": "game",
    "SeatView": "seat_view",
    "env": "envs.aec",
    "load_bot": "bots",
    "parallel_env": "envs.aec",
    "solve": "search",
}

__all__ = [
    "BatchEnv",
    "Bot",
    "Game",
    "IllegalActionError",
    "MalformedActionError",
    "Match",
    "SeatView",
    "SkatError",
    "env",
    "load_bot",
    "parallel_env",
    "solve",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
