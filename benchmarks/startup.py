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


def start_up(options: Namespace) -> Iterator[Row]:
    yield _seconds_row("`skat --help`", _median_seconds("-m", "skat_env", "--help"), 0.3)
    for name, script in FIRST_STEPS.items():
        with tempfile.TemporaryDirectory() as cache:
            cold = run_python("-c", script, NUMBA_CACHE_DIR=cache)[0]
            warm = _median_seconds("-c", script, NUMBA_CACHE_DIR=cache)
        yield _seconds_row(f"Import to first step, {name}, warm cache", warm, 1.5)
        yield _seconds_row(f"Import to first step, {name}, first compile", cold, 20)


def _median_seconds(*arguments: str, **environment: str) -> float:
    return statistics.median(run_python(*arguments, **environment)[0] for _ in range(REPEATS))


def _seconds_row(work: str, seconds: float, at_most: float) -> Row:
    return Row(work, f"{seconds:.2f} s", target=f"≤ {at_most:g} s", is_met=seconds <= at_most)
