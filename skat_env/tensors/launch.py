"""Running a row kernel on tensors, wherever they are."""

import functools
import inspect
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from importlib.metadata import version
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numba
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from skat_env.engine.types import Structs
from skat_env.errors import SkatError

if TYPE_CHECKING:
    from skat_env.tensors.cuda import Launcher

NUMBA_CUDA_VERSIONS = (0, 30, 4), (0, 31)
"""From the first to below the second, as in the `cuda` extra. `cuda.py` uses private names of these."""
_is_checking = ContextVar("is_checking", default=False)


def launch(kernel: Callable[..., None], *arguments: Any) -> None:
    """Call a kernel that loops over `each_row`. Its tensors are contiguous, and all on one device.

    On a GPU it joins torch's current stream, and the host does not wait for it.
    """
    device = _device_of(kernel, arguments)
    if device.type == "cpu":
        _run_on_cpu(kernel, arguments)
    elif _is_checking.get():
        _run_on_both(kernel, arguments, device)
    else:
        _gpu_launcher(device).launch(kernel, arguments, struct_dtypes(kernel))


def has_cuda_engine() -> bool:
    """Whether the `cuda` extra is installed. That says nothing about a GPU."""
    return find_spec("numba_cuda") is not None


def require_cuda_engine() -> None:
    advice = "in the project's folder, run: pip install '.[cuda]'"
    if numba.config.DISABLE_CUDA:
        raise SkatError("NUMBA_DISABLE_CUDA keeps the engine off the GPU")
    if not has_cuda_engine():
        raise SkatError(f"the engine needs the cuda extra on a GPU; {advice}")
    found, (first, end) = version("numba-cuda"), NUMBA_CUDA_VERSIONS
    if not first <= tuple(map(int, re.findall(r"\d+", found))) < end:
        raise SkatError(f"the engine does not work with numba-cuda {found}; {advice}")


@contextmanager
def checking_launches() -> Iterator[None]:
    """Repeat each launch on a GPU on CPU copies, and raise a `SkatError` if any byte differs. It is slow."""
    token = _is_checking.set(True)
    try:
        yield
    finally:
        _is_checking.reset(token)


@functools.cache
def struct_dtypes(kernel: Callable[..., None]) -> list[np.dtype[np.void] | None]:
    """For each parameter, the struct that its annotation names, if any."""
    parameters = inspect.signature(kernel).parameters.values()
    return [getattr(parameter.annotation, "__metadata__", (None,))[0] for parameter in parameters]


def as_tensor(array: NDArray[Any]) -> Tensor:
    """A CPU tensor of an array's memory."""
    array = np.ascontiguousarray(array)
    return torch.from_numpy(array.view(np.uint8).reshape(-1, array.itemsize) if array.dtype.names else array)


def as_structs(structs: Tensor, dtype: np.dtype[np.void]) -> Structs:
    """The structs in a tensor. Only on the CPU do they share its memory."""
    return structs.contiguous().cpu().numpy().ravel().view(dtype)


def field(structs: Tensor, dtype: np.dtype[Any], *path: str) -> Tensor:
    """A live view of one field, such as `field(tables, TABLE, "public", "phase")`."""
    start = 0
    for name in path:
        dtype, offset = dtype[name], dtype.fields[name][1]  # type: ignore[index]
        start += offset
    columns = structs[:, start : start + dtype.itemsize]
    if dtype.names:
        return columns
    columns = columns.view(getattr(torch, dtype.base.name))
    return columns if dtype.shape else columns.squeeze(1)


def _device_of(kernel: Callable[..., None], arguments: Sequence[Any]) -> torch.device:
    tensors = [argument for argument in arguments if isinstance(argument, Tensor)]
    device = tensors[0].device
    if not all(tensor.device == device and tensor.is_contiguous() for tensor in tensors):
        raise SkatError(f"the tensors for {kernel.__name__} must be contiguous, and all on one device")
    return device


def _run_on_cpu(kernel: Callable[..., None], arguments: Sequence[Any]) -> None:
    kernel(*map(_as_array, arguments, struct_dtypes(kernel)))


def _as_array(argument: Any, dtype: np.dtype[np.void] | None) -> Any:
    if not isinstance(argument, Tensor):
        return argument
    return argument.numpy() if dtype is None else as_structs(argument, dtype)


@functools.cache
def _gpu_launcher(device: torch.device) -> "Launcher":
    if device.type != "cuda":
        raise SkatError(f"the engine runs on cpu and cuda, not on {device}")
    require_cuda_engine()
    from skat_env.tensors.cuda import Launcher

    return Launcher(device.index)


def _run_on_both(kernel: Callable[..., None], arguments: Sequence[Any], device: torch.device) -> None:
    # By identity, so that a tensor that is passed twice is one tensor on the CPU too.
    copies = {id(each): _host_copy(each) for each in arguments if isinstance(each, Tensor)}
    _gpu_launcher(device).launch(kernel, arguments, struct_dtypes(kernel))
    _run_on_cpu(kernel, [copies.get(id(each), each) for each in arguments])
    for name, each in zip(inspect.signature(kernel).parameters, arguments, strict=True):
        if id(each) in copies and each.cpu().numpy().tobytes() != copies[id(each)].numpy().tobytes():
            raise SkatError(
                f"the kernel {kernel.__module__}.{kernel.__name__} gives other `{name}` on {device} "
                "than on the CPU, so the engine cannot be trusted there; NUMBA_DISABLE_CUDA=1 keeps it off"
            )


def _host_copy(tensor: Tensor) -> Tensor:
    """As bytes, since torch may turn what an unwritten bool holds into 1."""
    raw = tensor.view(torch.uint8) if tensor.dtype == torch.bool else tensor
    return raw.to("cpu", copy=True).view(tensor.dtype)
