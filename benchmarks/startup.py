"""How long a new process takes, from launch to exit."""

import statistics
import tempfile
from argparse import Namespace
from collections.abc import Iterator

from benchmarks.table import Row
from benchmarks.timing import run_python

REPEATS = 3
FIRST_STEPS = {
    "`BatchEnv`": "import skat_env; e = skat_env.BatchEnv(4096); e.reset(); e.step(e.sample_actions())",
    "AEC": "import skat_env; e = skat_env.env(); e.reset(); e.step(e.last()[0]['action_mask'].argmax())",
    "Gymnasium against `heuristic`": (
        "import gymnasium; e = gymnasium.make('skat_env:Skat-v0', role='defender');"
        "e.step(e.reset()[1]['action_mask'].argmax())"
    ),
}
README_EXAMPLE = """
import skat_env
env, bot = skat_env.env(mode="round"), skat_env.load_bot("ppo-v2")
env.reset(seed=1)
for agent in env.agent_iter():
    env.step(None if env.last()[2] else bot.act(env.view(agent)))
"""
SEARCHED_DEAL = """
import skat_env
game, bot = skat_env.Game.deal(1, ruleset="tournament"), skat_env.load_bot("ppo-tournament-v2+search", 0)
while not game.is_over:
    game.apply(bot.act(game.view(game.to_move)))
"""


def start_up(options: Namespace) -> Iterator[Row]:
    yield _seconds_row("`skat --help`", _median_seconds("-m", "skat_env", "--help"), 0.3)
    for name, script in FIRST_STEPS.items():
        with tempfile.TemporaryDirectory() as cache:
            cold = run_python("-c", script, NUMBA_CACHE_DIR=cache)[0]
            warm = _median_seconds("-c", script, NUMBA_CACHE_DIR=cache)
        yield _seconds_row(f"Import to first step, {name}, warm cache", warm, 1.5)
        yield _seconds_row(f"Import to first step, {name}, first compile", cold, 20)
    with tempfile.TemporaryDirectory() as run:
        works = {
            "The README's example": ("-c", README_EXAMPLE),
            "A deal by `ppo-tournament-v2+search`": ("-c", SEARCHED_DEAL),
            "`skat train smoke`": ("-m", "skat_env", "train", "smoke", "--out", run),
            "`skat compile`": ("-m", "skat_env", "compile"),
        }
        for name, arguments in works.items():
            with tempfile.TemporaryDirectory() as cache:
                yield Row(
                    f"{name}, first compile", f"{run_python(*arguments, NUMBA_CACHE_DIR=cache)[0]:.2f} s"
                )


def _median_seconds(*arguments: str, **environment: str) -> float:
    return statistics.median(run_python(*arguments, **environment)[0] for _ in range(REPEATS))


def _seconds_row(work: str, seconds: float, at_most: float) -> Row:
    return Row(work, f"{seconds:.2f} s", target=f"≤ {at_most:g} s", is_met=seconds <= at_most)
