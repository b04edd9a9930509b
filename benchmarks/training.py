"""The trainer's speed on two cores: two ranks against one process with two threads."""

import statistics
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from benchmarks.table import Row, rate_row
from benchmarks.timing import run_python

ITERATIONS = 20


def deals_per_second(processes: int, threads: int) -> float:
    """The median iteration of the default config, which leaves start-up and compiling out."""
    settings = {"processes": processes, "threads": threads, "iterations": ITERATIONS, "final_eval_deals": 0}
    flags = [f"--set={key}={value}" for key, value in settings.items()]
    with tempfile.TemporaryDirectory() as folder:
        run_python("-m", "skat_env", "train", "--device=cpu", f"--out={folder}", *flags)
        events = EventAccumulator(str(Path(folder, "tensorboard"))).Reload()
        return statistics.median(point.value for point in events.Scalars("throughput/deals_per_second"))


def training(options: Namespace) -> Iterator[Row]:
    ranks = deals_per_second(processes=2, threads=1)
    for peer, threads in (("One process, 2 threads", 2), ("One process, 1 thread", 1)):
        yield rate_row("Deals of `skat train`, two ranks", ranks, peer, deals_per_second(1, threads))
