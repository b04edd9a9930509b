"""Trials of a GPU. Each raises a `SkatError` with the cause, or passes once and for all.

A GPU that torch lists may be too old, taken or full. A trial has a process of its own, since a CUDA error can
leave a process unable to use the GPU again, and a driver or a compiler may crash or hang.
"""

import functools
import subprocess
import sys
from collections.abc import Callable

import torch
from torch import Tensor

from skat_env.errors import SkatError, printable
from skat_env.game import Tables
from skat_env.game.rulesets import DEFAULT_RULESET
from skat_env.tensors.encodings import encode_inputs, mover_views
from skat_env.tensors.launch import as_tensor, checking_launches, require_cuda_engine

_SECONDS = 300  # Enough for many ranks that import torch at once from a network disk.
_LEAST_FREE_BYTES = 2**28
_TABLES = 40  # A whole warp and a part of one.
_CHILD = """
import pkgutil, sys
trial, gpu, *sys.path = sys.argv[1:]
import torch
from skat_env.tensors.trials import _cause_of_failure
print("\\n" + _cause_of_failure(pkgutil.resolve_name(trial), torch.device(gpu)))
"""


def find_gpu(index: int) -> torch.device:
    if index >= (count := torch.cuda.device_count()):
        raise SkatError(f"cuda:{index} is wanted, but torch {torch.__version__} finds {count} GPUs")
    return torch.device("cuda", index)


@functools.cache
def try_torch(gpu: torch.device) -> None:
    """Torch's kernels and a backward pass must work there."""
    _run(_learn_a_step, gpu, f"torch {torch.__version__} fails on {gpu}")


@functools.cache
def try_engine(gpu: torch.device) -> None:
    """The engine's kernels must compile for it, and give the CPU's bytes."""
    require_cuda_engine()
    _run(_observe_tables, gpu, f"the engine fails on {gpu}")


def _learn_a_step(device: torch.device) -> None:
    torch.empty(_LEAST_FREE_BYTES, dtype=torch.uint8, device=device)
    numbers = torch.arange(64, dtype=torch.float32, device="cpu").reshape(8, 8) % 5 - 2  # Sums stay exact.
    if not _gradient(numbers.to(device)).cpu().equal(_gradient(numbers)):
        raise SkatError("it gives another gradient than the CPU")


def _gradient(weights: Tensor) -> Tensor:
    with torch.inference_mode(False), torch.enable_grad():
        weights = weights.clone().requires_grad_()
        return torch.autograd.grad((weights @ weights).relu().sum(), weights)[0]


def _observe_tables(device: torch.device) -> None:
    tables = as_tensor(Tables(_TABLES, seed=0).structs).to(device)
    with checking_launches():
        encode_inputs(mover_views(tables), DEFAULT_RULESET, ["observation"])


def _run(trial: Callable[[torch.device], None], gpu: torch.device, complaint: str) -> None:
    # A GPU may admit only one process, so one that is on it already makes the trial itself.
    attempt = _cause_of_failure if torch.cuda.memory_reserved(gpu) else _cause_of_failure_in_child
    if cause := attempt(trial, gpu):
        raise SkatError(f"{complaint} ({printable(cause)})")


def _cause_of_failure(trial: Callable[[torch.device], None], gpu: torch.device) -> str:
    """One line, which is empty if the trial passes."""
    try:
        trial(gpu)
    except Exception as error:
        line = str(error).strip().partition("\n")[0]
        return line if isinstance(error, SkatError) else f"{type(error).__name__}: {line}"
    return ""


def _cause_of_failure_in_child(trial: Callable[[torch.device], None], gpu: torch.device) -> str:
    arguments = [f"{trial.__module__}:{trial.__name__}", str(gpu), *map(str, sys.path)]
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-X", "utf8", "-c", _CHILD, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return f"no answer in {_SECONDS} seconds"
    if child.returncode:
        last_words = child.stderr.strip().splitlines()[-1:]
        return ": ".join([f"its trial crashed with status {child.returncode}", *last_words])
    return child.stdout.splitlines()[-1]
