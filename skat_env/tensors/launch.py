"""Running a row kernel on tensors, wherever they are."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from skat_env.engine.types import Structs


def launch(kernel: Callable[..., None], *arguments: Any) -> None:
    """Call a kernel that loops over `each_row`. Its tensors are contiguous, and all on one device."""
    kernel(*map(_as_array, arguments, struct_dtypes(kernel)))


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


def _as_array(argument: Any, dtype: np.dtype[np.void] | None) -> Any:
    if not isinstance(argument, Tensor):
        return argument
    assert argument.is_contiguous()
    return argument.numpy() if dtype is None else as_structs(argument, dtype)
