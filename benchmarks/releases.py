"""This checkout's speed against another's: `python -m benchmarks.releases OTHER_CHECKOUT`.

Each side runs in its own process and virtual environment. They take short turns, so that the machine's drift
hits both alike, and each row is the median of the ratios of neighbouring turns.
"""

import argparse
import statistics
import subprocess
from pathlib import Path

# Only names that every release has.
_WORKER = """
import functools, os, sys, time, numpy, torch
from benchmarks import solver, workloads
from skat_env import BatchEnv
from skat_env.encoding.options import encode_options
from skat_training.checkpoint import Checkpoint
from skat_training.config import Config
from skat_training.critic_features import encode_positions
from skat_training.distributed import Team
from skat_training.trainer import Trainer

def solving():
    positions = solver.random_positions(6)
    return lambda: list(map(solver.measure, positions))

def each_step(read):
    batch, found = BatchEnv(512, seed=0), []
    batch.reset()
    for _ in range(33):
        found.append(read(batch))
        batch.step(batch.sample_actions())
    return found

def options():
    views = each_step(BatchEnv.views)
    return lambda: [len(encode_options(step)) for step in views]

def positions():
    tables, players = each_step(lambda batch: batch.tables.records.copy()), numpy.zeros((512, 3), "int8")
    return lambda: [len(encode_positions(step, players)) for step in tables]

def training():
    torch.set_num_threads(1)
    config = Config(tables=512)  # Unlike the shipped configs, the defaults never change.
    return Trainer(Checkpoint(config), torch.device("cpu"), Team()).iterate

if hasattr(os, "sched_setaffinity"):  # Cores differ in speed from moment to moment.
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
made = functools.cache(lambda text: eval(text))
for line in sys.stdin:
    work = made(line)
    start = time.perf_counter()
    work()
    print(time.perf_counter() - start, flush=True)
"""
ROWS = {
    "aec": "workloads.aec_loop(60)",
    "float32": "workloads.BatchLoop(4096, 1)",
    "uint8": "workloads.BatchLoop(4096, 2, 'uint8')",
    "uint8-large": "workloads.BatchLoop(32_768, 1, 'uint8')",
    "playouts": "workloads.playouts(30_000)",
    "options": "options()",
    "positions": "positions()",
    "solver": "solving()",
    "training": "training()",
}


def seconds(worker: subprocess.Popen[str], row: str) -> float:
    assert worker.stdin
    assert worker.stdout
    print(ROWS[row], file=worker.stdin, flush=True)
    return float(worker.stdout.readline())


def start(checkout: Path) -> subprocess.Popen[str]:
    command = [checkout.absolute() / ".venv" / "bin" / "python", "-c", _WORKER]
    return subprocess.Popen(command, cwd=checkout, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.releases", description=__doc__)
    parser.add_argument("other", type=Path, help="a checkout with its .venv, as `make test` leaves it")
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--turns", type=int, default=40)
    options = parser.parse_args()
    with start(Path(__file__).parents[1]) as ours, start(options.other) as theirs:
        for row in options.rows:
            ratios = [seconds(theirs, row) / seconds(ours, row) for _ in range(1 + options.turns)]
            low, middle, high = statistics.quantiles(ratios[1:])  # The first turn only warms up.
            print(f"{row}: {middle:.3f}× the other's speed (quartiles {low:.3f} and {high:.3f})", flush=True)


if __name__ == "__main__":
    main()
