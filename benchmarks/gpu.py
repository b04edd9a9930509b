"""The engine and the trainer on a GPU, once its results have proved equal to the CPU's."""

from argparse import Namespace
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

import skat_env
from benchmarks.table import Row, per_second
from benchmarks.timing import race
from skat_env.errors import SkatError

TABLES = 2**20
STEPS = 99
DECISIONS_TARGET = 500e6
DEALS_TARGET = 100e3
BATCHES = [
    (ruleset, dtype) for ruleset in ("dealer-declares", "tournament") for dtype in ("uint8", "float32")
]


def what_is_missing() -> str:
    """Why this part cannot run here, or nothing."""
    if find_spec("torch") is None:
        return "it needs torch and an NVIDIA GPU; run pip install -e '.[train,cuda]'"
    import torch

    from skat_env.tensors import has_cuda_engine

    if not torch.cuda.is_available():
        return f"it needs an NVIDIA GPU, and torch {torch.__version__} finds none"
    return "" if has_cuda_engine() else "it needs the cuda extra; run pip install -e '.[train,cuda]'"


def gpu(options: Namespace) -> Iterator[Row]:
    if missing := what_is_missing():
        raise SkatError(missing)
    import torch

    yield from measure("cuda", torch.cuda.get_device_name(), TABLES)


def measure(device: str, name: str, tables: int) -> Iterator[Row]:
    import torch

    from benchmarks import training

    for ruleset, dtype in BATCHES:
        skat_env.BatchEnv(1, dtype=dtype, ruleset=ruleset, device=device)  # On a GPU, this runs the check.
    yield Row(f"{name} beside the CPU, both rulesets and dtypes", "equal results")
    for ruleset, dtype in BATCHES:
        rate = _decisions_per_second(
            skat_env.BatchEnv(tables, 0, dtype=dtype, ruleset=ruleset, device=device)
        )
        yield _row(f"`BatchEnv`, {tables:,} tables, {dtype}, {ruleset} decisions", rate, DECISIONS_TARGET)
    torch.cuda.empty_cache()  # The trainer is another process.
    rate = training.deals_per_second("gpu", device)
    yield _row("Deals of `skat train gpu`", rate, DEALS_TARGET)


def _decisions_per_second(batch: Any) -> float:
    def work() -> int:
        for _ in range(STEPS):
            batch.step(batch.sample_actions())
        batch.check_actions()  # It waits for the device, whose time would otherwise go uncounted.
        return STEPS * batch.num_envs

    batch.reset()
    return race(work, repeats=5)[0]


def _row(work: str, rate: float, target: float) -> Row:
    return Row(work, per_second(rate), target=f"≥ {per_second(target)}", is_met=rate >= target)
