"""Where the networks run, and how arrays get there."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from skat_env.errors import SkatError
from skat_env.tensors import as_tensor
from skat_env.tensors.trials import find_gpu, try_engine, try_torch
from skat_training.config import Config

_HOST = torch.device("cpu")
_MOST_FUSED_ROWS = 65_535
"""CUDA's fused attention fails on a larger batch."""


@dataclass(frozen=True)
class Device:
    target: torch.device
    mixed_precision: bool = False
    engine: torch.device = _HOST
    """Where the tables are. That may be the CPU even if the networks are on a GPU."""
    runs_ahead: bool = False
    """Whether the host queues work without waiting for results. It then has to fix all sizes in advance."""

    @property
    def rows_per_call(self) -> int:
        """Positions for one call of a network: enough to fill a GPU, or few enough for a CPU's cache."""
        return 1024 if self.target.type == "cpu" else _MOST_FUSED_ROWS - 1  # A rollout adds a spare row.

    def send(self, array: NDArray[Any] | Tensor) -> Tensor:
        """An array reaches a GPU as it is, through pinned memory, and nobody waits for the copy."""
        tensor = array if isinstance(array, Tensor) else as_tensor(array)
        if tensor.device.type == self.target.type:
            return tensor
        return tensor.pin_memory().to(self.target, non_blocking=True)

    def run(
        self, network: nn.Module, *inputs: NDArray[Any] | Tensor, **named: NDArray[Any] | Tensor
    ) -> Tensor:
        tensors = {name: self.send(array) for name, array in named.items()}
        # A minibatch cannot be split, as its rows may share statistics. Plain attention takes any number.
        is_large = any(len(each) > _MOST_FUSED_ROWS for each in (*inputs, *named.values()))
        with (
            torch.autocast(self.target.type, torch.bfloat16, enabled=self.mixed_precision),
            sdpa_kernel(SDPBackend.MATH) if is_large and self.target.type == "cuda" else nullcontext(),
        ):
            output: Tensor = network(*map(self.send, inputs), **tensors)
        return output

    def generator(self, source: np.random.Generator) -> torch.Generator:
        return torch.Generator(self.engine).manual_seed(int(source.integers(2**63)))

    @contextmanager
    def own_randomness(self, seed: int | None = None) -> Iterator[None]:
        """Torch's generators start from `seed`, or else from where they are, and are put back afterwards."""
        gpus = [self.target] if self.target.type == "cuda" else []
        with torch.random.fork_rng(devices=gpus):
            if seed is not None:
                torch.default_generator.manual_seed(seed)
                for gpu in gpus:
                    torch.cuda.default_generators[gpu.index or 0].manual_seed(seed)
            yield


CPU = Device(_HOST)
DeviceLike: TypeAlias = Device | torch.device | str


def as_device(device: DeviceLike) -> Device:
    return device if isinstance(device, Device) else Device(pick_device(device))


def device_for(target: torch.device, config: Config) -> Device:
    if config.mixed_precision != "auto":
        return Device(target, config.mixed_precision)
    # A user's network may not run in bfloat16 at all.
    return Device(
        target, config.is_built_in("actor") and config.is_built_in("critic") and _has_bfloat16(target)
    )


def with_engine(device: Device) -> Device:
    """The tables join the networks on a GPU, if the engine passes its trial there."""
    if device.target.type != "cuda":
        return device
    try:
        try_engine(device.target)
    except SkatError as error:
        print(f"The games stay on the CPU: {error}", file=sys.stderr)
        return device
    return replace(device, engine=device.target, runs_ahead=True)


def _has_bfloat16(target: torch.device) -> bool:
    """In hardware. Emulated, it is slower than float32."""
    if target.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())


def pick_device(device: torch.device | str, local_rank: int = 0) -> torch.device:
    """`auto` is a GPU if it passes a trial. Each process of a machine takes the GPU of its own number."""
    name = str(device).strip().lower()
    kind, _, index = name.partition(":")
    if name in ("cpu", "cpu:0"):
        return _HOST
    if name != "auto" and (kind != "cuda" or not (index or "0").isdecimal()):
        raise SkatError(f"unknown device {name!r}; use auto, cpu, cuda or cuda:N")
    try:
        try_torch(gpu := find_gpu(int(index or 0) + local_rank))
    except SkatError as error:
        if name != "auto":
            raise SkatError(f"{error}; use --device cpu") from None
        is_expected = torch.cuda.device_count() or torch.cuda.is_available() or shutil.which("nvidia-smi")
        if is_expected:
            print(f"Using the CPU: {error}", file=sys.stderr)
        return _HOST
    return gpu


@contextmanager
def tuned(target: torch.device, threads: int) -> Iterator[None]:
    """Set torch up for training, and leave the caller's process as it was."""
    earlier_threads = torch.get_num_threads()
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # The optimiser's state for an idle unit decays into slow denormals.
    try:
        with torch.cuda.device(target) if target.type == "cuda" else nullcontext():
            yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(earlier_threads)
