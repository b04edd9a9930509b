"""The trainer's speed on two cores, and its cost for each deal as an iteration grows."""

import statistics
import tempfile
import time
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from benchmarks.scaling import flat_row, resident_bytes
from benchmarks.table import Row, rate_row
from benchmarks.timing import run_python
from skat_training.config import load_config
from skat_training.machine.device import tuned
from skat_training.machine.distributed import Team
from skat_training.ppo.trainer import Trainer
from skat_training.run.checkpoint import Checkpoint

ITERATIONS = 20
SIZES = (1024, 4096, 10_240)


def deals_per_second(config: str, device: str, **settings: object) -> float:
    """The median iteration of `skat train`, which leaves start-up and compiling out."""
    settings = {"iterations": ITERATIONS, "eval_every": 0, "final_eval_deals": 0} | settings
    flags = [f"--set={key}={value}" for key, value in settings.items()]
    with tempfile.TemporaryDirectory() as folder:
        run_python("-m", "skat_env", "train", config, f"--device={device}", f"--out={folder}", *flags)
        events = EventAccumulator(str(Path(folder, "tensorboard"))).Reload()
        return statistics.median(point.value for point in events.Scalars("throughput/deals_per_second"))


def training(options: Namespace) -> Iterator[Row]:
    ranks = deals_per_second("default", "cpu", processes=2)
    for peer, threads in (("One process, 2 threads", 2), ("One process, 1 thread", 1)):
        alone = deals_per_second("default", "cpu", processes=1, threads=threads)
        yield rate_row("Deals of `skat train`, two ranks", ranks, peer, alone)
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        times, memories = zip(*pool.map(costs_of_a_deal, SIZES), strict=True)
    yield flat_row("Time for each deal", SIZES, times, "µs")
    yield flat_row("Memory for each deal", SIZES, memories, "kB")


def costs_of_a_deal(tables: int, iterations: int = 5) -> tuple[float, float]:
    """Microseconds, and kilobytes by which the process grows at its peak. It needs a process of its own."""
    with tuned(torch.device("cpu"), threads=1):
        small, trainer = (
            Trainer(Checkpoint(load_config("default", {"tables": count})), torch.device("cpu"), Team())
            for count in (64, tables)
        )
        small.iterate()
        before, seconds = resident_bytes(), []
        Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
        for _ in range(iterations):
            start = time.perf_counter()
            trainer.iterate()
            seconds.append(time.perf_counter() - start)
    return 1e6 * statistics.median(seconds) / tables, (resident_bytes("VmHWM") - before) / 1e3 / tables
