"""Timing workloads side by side, and whole processes."""

import os
import statistics
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import TypeAlias

Workload: TypeAlias = Callable[[], int]
"""Does some work, and returns how many units of it."""

REPEATS = 15


def race(*workloads: Workload, repeats: int = REPEATS) -> list[float]:
    """Each workload's median units a second, by the wall clock.

    They take turns, so that a slow spell of the machine hits them alike. A first turn only warms up.
    """
    turns = [[_rate(work) for work in workloads] for _ in range(1 + repeats)]
    return [statistics.median(rates) for rates in zip(*turns[1:], strict=True)]


def _rate(work: Workload) -> float:
    start = perf_counter()
    return work() / (perf_counter() - start)


def run_python(*arguments: str, **environment: str) -> tuple[float, str]:
    """Run a new interpreter in the checkout. Return the seconds from launch to exit, and what it printed."""
    start = perf_counter()
    finished = subprocess.run(
        [sys.executable, *arguments],
        cwd=Path(__file__).parents[1],
        # An installed package has its bytecode, so let the checkout keep some too.
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | environment,
        capture_output=True,
        text=True,
        check=True,
    )
    return perf_counter() - start, finished.stdout
