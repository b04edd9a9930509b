"""Where the networks run, and how arrays get there."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from skat_env.errors import SkatError
from skat_env.tensors import as_tensor, has_cuda_engine
from skat_training.config import Config

_HOST = torch.device("cpu")


@dataclass(frozen=True)
class Device:
    target: torch.device
    mixed_precision: bool = False
    engine: torch.device = _HOST
    """Where the tables are. Without the cuda extra, that is the CPU even if the networks are on a GPU."""
    runs_ahead: bool = False
    """Whether the host queues work without waiting for results. It then has to fix all sizes in advance."""

    @property
    def rows_per_call(self) -> int:
        """Positions for one call of a network: enough to fill a GPU, or few enough for a CPU's cache."""
        return 1024 if self.target.type == "cpu" else 2**16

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
        with torch.autocast(self.target.type, torch.bfloat16, enabled=self.mixed_precision):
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
    """The tables join the networks on a GPU, if the cuda extra is installed."""
    if device.target.type == "cuda" and has_cuda_engine():
        return replace(device, engine=device.target, runs_ahead=True)
    return device


def _has_bfloat16(target: torch.device) -> bool:
    """In hardware. Emulated, it is slower than float32."""
    if target.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())


def pick_device(device: torch.device | str, local_rank: int = 0) -> torch.device:
    """`auto` is CUDA where there is any. Each process of a machine takes the GPU of its own number."""
    name = str(device).strip().lower()
    if name in ("cpu", "cpu:0") or (name == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    kind, _, index = name.partition(":")
    if name != "auto" and (kind != "cuda" or not (index or "0").isdecimal()):
        raise SkatError(f"unknown device {name!r}; use auto, cpu, cuda or cuda:N")
    number = int(index or 0) + local_rank
    if number >= torch.cuda.device_count():
        raise SkatError(
            f"cuda:{number} is wanted, but torch finds {torch.cuda.device_count()} GPUs; use --device cpu"
        )
    return torch.device("cuda", number)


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
