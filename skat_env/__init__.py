"""Skat for reinforcement learning: environments, bots and evaluation."""

import os
import sys

# `python -m skat_env` looks in the working folder first, where a user's file could hide a standard module.
if (
    sys.argv[:1] == ["-m"]
    and sys.orig_argv[-len(sys.argv)].removeprefix("-m") == __name__
    and not sys.flags.safe_path
):
    sys.path.append(sys.path.pop(0))

from typing import TYPE_CHECKING

from skat_env.errors import IllegalActionError, MalformedActionError, SkatError
from skat_env.lazy import lazy_names
from skat_env.registration import register_environments

__version__ = "0.2.0"

# onnxruntime reads this once, when it loads, and otherwise sends usage reports.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

register_environments()

if TYPE_CHECKING:
    from skat_env.bots import Bot, FunctionBot, MixedBot, load_belief, load_bot, rollout
    from skat_env.encoding import observe
    from skat_env.envs.aec import env, parallel_env
    from skat_env.envs.batch import BatchEnv
    from skat_env.game import Game, Match, Outcome, Ruleset, SeatView
    from skat_env.search import solve

__all__ = [
    "BatchEnv",
    "Bot",
    "FunctionBot",
    "Game",
    "IllegalActionError",
    "MalformedActionError",
    "Match",
    "MixedBot",
    "Outcome",
    "Ruleset",
    "SeatView",
    "SkatError",
    "env",
    "load_belief",
    "load_bot",
    "observe",
    "parallel_env",
    "rollout",
    "solve",
]


# Numba takes half a second to import, so each name loads on first use.
__getattr__ = lazy_names(
    __name__,
    bots="Bot FunctionBot MixedBot load_belief load_bot rollout",
    encoding="observe",
    envs="BatchEnv env parallel_env",
    game="Game Match Outcome Ruleset SeatView",
    search="solve",
)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
