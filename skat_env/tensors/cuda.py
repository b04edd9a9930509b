"""Row kernels on NVIDIA GPUs. numba-cuda only compiles them; the driver runs them in torch's context.

All that depends on numba-cuda is in this file.
"""

import dis
import functools
import struct
import threading
from collections.abc import Callable, Sequence
from types import CellType, FunctionType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple, TypeAlias
from unittest import mock

import numba
import numpy as np
import torch
from cuda.bindings import driver
from llvmlite import ir
from numba import cuda
from numba.cuda import compiler, dispatcher, target
from torch import Tensor

from skat_env.engine import bits, jit
from skat_env.errors import SkatError

Dtypes: TypeAlias = Sequence[np.dtype[Any] | None]
"""For each argument, the struct that its tensor holds, if any."""

WARP = 32
THREADS_PER_BLOCK = 128
MOST_BLOCKS = 2**16
_WORD = 8


class Launcher:
    """One GPU. A kernel is compiled at its first launch with each set of argument types."""

    def __init__(self, index: int) -> None:
        _call(driver.cuInit, 0)
        self._index, self._device = index, _call(driver.cuDeviceGet, index)
        self._context = _call(driver.cuDevicePrimaryCtxRetain, self._device)  # The one that torch uses.
        self._loaded: dict[tuple[Any, ...], _Loaded] = {}
        self._lock = threading.Lock()

    def launch(self, kernel: Callable[..., None], arguments: Sequence[Any], dtypes: Dtypes) -> None:
        # Any number of threads gives the same result, and no loop is likely to be longer than this.
        rows = max(each.shape[0] for each in arguments if isinstance(each, Tensor))
        if rows == 0:
            return
        key, values = (kernel, *map(_kind, arguments)), _parameters(arguments, dtypes)
        stream = torch._C._cuda_getCurrentRawStream(self._index)
        with self._lock:
            _call(driver.cuCtxPushCurrent, self._context)
            try:
                if (loaded := self._loaded.get(key)) is None:
                    loaded = self._loaded[key] = self._load(kernel, argument_types(arguments, dtypes), values)
                threads, shared = THREADS_PER_BLOCK, 0
                if loaded.writes_rows:
                    threads, shared = WARP, WARP * _widest_row(arguments)
                loaded.layout.pack_into(loaded.words.data, 0, *values)
                grid, block = (min(-(-rows // threads), MOST_BLOCKS), 1, 1), (threads, 1, 1)
                _call(
                    driver.cuLaunchKernel, loaded.function, *grid, *block, shared, stream, loaded.pointers, 0
                )
            finally:
                _call(driver.cuCtxPopCurrent)

    def _load(self, kernel: Callable[..., None], types: tuple[Any, ...], values: list[Any]) -> "_Loaded":
        capability = self._attribute("COMPUTE_CAPABILITY_MAJOR"), self._attribute("COMPUTE_CAPABILITY_MINOR")
        compiled = compile_kernel(kernel, types, capability)
        module = _call(driver.cuModuleLoadData, compiled.cubin)
        function = _call(driver.cuModuleGetFunction, module, compiled.name.encode())
        if writes_rows := ".extern .shared" in compiled.ptx:  # Unless asked, a block gets at most 48 kB.
            limit = driver.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
            _call(
                driver.cuFuncSetAttribute,
                function,
                limit,
                self._attribute("MAX_SHARED_MEMORY_PER_BLOCK_OPTIN"),
            )
        layout = struct.Struct("".join("d" if isinstance(value, float) else "q" for value in values))
        words = np.zeros(len(values), np.int64)
        pointers = words.ctypes.data + _WORD * np.arange(len(values), dtype=np.uintp)
        return _Loaded(function, writes_rows, layout, words, pointers)

    def _attribute(self, name: str) -> int:
        attribute = getattr(driver.CUdevice_attribute, f"CU_DEVICE_ATTRIBUTE_{name}")
        return int(_call(driver.cuDeviceGetAttribute, attribute, self._device))


class _Loaded(NamedTuple):
    function: Any
    writes_rows: bool
    layout: struct.Struct
    words: Any
    """The parameters of a launch. The driver copies them before it returns."""
    pointers: Any
    """To each of the words."""


def _call(function: Any, *arguments: Any) -> Any:
    status, *results = function(*arguments)
    if status != driver.CUresult.CUDA_SUCCESS:
        raise SkatError(f"the CUDA driver answers {function.__name__} with {status.name}")
    return results[0] if results else None


def _kind(argument: Any) -> Any:
    """What decides an argument's Numba type, and is much quicker to find."""
    if isinstance(argument, Tensor):
        return argument.dtype, argument.ndim
    return (type(argument), *map(type, argument)) if isinstance(argument, tuple) else type(argument)


def _parameters(arguments: Sequence[Any], dtypes: Dtypes) -> list[Any]:
    """Numba passes an array as two null owners, then its size, item size, data, shape and strides."""
    values: list[Any] = []
    for each, dtype in zip(arguments, dtypes, strict=True):
        if not isinstance(each, Tensor):
            values += each if isinstance(each, tuple) else (each,)
        elif dtype is None:
            item = each.itemsize
            values += 0, 0, each.numel(), item, each.data_ptr(), *each.shape
            values += [item * stride for stride in each.stride()]
        else:
            count = each.nbytes // dtype.itemsize
            values += 0, 0, count, dtype.itemsize, each.data_ptr(), count, dtype.itemsize
    return values


def _widest_row(arguments: Sequence[Any]) -> int:
    return max(
        each.shape[1] * each.itemsize for each in arguments if isinstance(each, Tensor) and each.ndim == 2
    )


def argument_types(arguments: Sequence[Any], dtypes: Dtypes) -> tuple[Any, ...]:
    """The Numba types that the CPU's kernel would get."""

    def example(each: Any, dtype: np.dtype[Any] | None) -> Any:
        if not isinstance(each, Tensor):
            return each
        if dtype is not None:
            return np.empty(1, dtype)
        return torch.empty((1,) * each.ndim, dtype=each.dtype, device="cpu").numpy()

    return tuple(map(numba.typeof, map(example, arguments, dtypes)))


class Compiled(NamedTuple):
    name: str
    modules: list[str]
    """In LLVM's language, as NVVM gets them."""
    ptx: str
    cubin: bytes


@functools.cache
def compile_kernel(kernel: Any, types: tuple[Any, ...], capability: tuple[int, int]) -> Compiled:
    """This needs no GPU. A fused multiply-add would round otherwise than the CPU, so there is none."""
    device = SimpleNamespace(compute_capability=capability)
    with (
        compiler.global_compiler_lock,
        mock.patch.object(dispatcher, "get_current_device", return_value=device),
        mock.patch.object(target.CUDATargetContext, "pack_value", _store_value),
    ):
        options = {"opt": 3, "fma": False}
        result = compiler.compile_cuda(
            _for_gpu(kernel.py_func), numba.void, types, nvvm_options=options, cc=capability
        )
    library, name = result.library, result.fndesc.llvm_func_name
    compiler.kernel_fixup(library.get_function(name), debug=False)
    return Compiled(
        name, library.llvm_strs, library.get_asm_str(capability), library.get_cubin(capability).code
    )


def _store_value(context: Any, builder: Any, kind: Any, value: Any, pointer: Any, align: Any = None) -> None:
    """Copy an aligned struct word by word, which NVVM would copy byte by byte."""
    if not (isinstance(kind, numba.types.Record) and kind.dtype.alignment == _WORD):
        target.BaseContext.pack_value(context, builder, kind, value, pointer, align)
        return
    word = ir.IntType(64)
    source, destination = (builder.bitcast(each, word.as_pointer()) for each in (value, pointer))
    words = [builder.load(builder.gep(source, [word(index)])) for index in range(kind.size // _WORD)]
    for index, loaded in enumerate(words):
        builder.store(loaded, builder.gep(destination, [word(index)]))


def _for_gpu(function: Any) -> FunctionType:
    """A copy of a function whose names stand for the GPU's forms of what it calls."""
    scope = function.__globals__
    names = {each.argval for each in dis.get_instructions(function) if each.opname == "LOAD_GLOBAL"}
    scope = scope | {name: _gpu_form(scope[name], name) for name in names & scope.keys()}
    cells = tuple(CellType(_gpu_form(cell.cell_contents)) for cell in function.__closure__ or ())
    return FunctionType(function.__code__, scope, None, function.__defaults__, cells)


def _gpu_form(value: Any, name: str = "") -> Any:
    if name == "each_row":
        return _device_function(_each_row)
    if isinstance(value, numba.core.registry.CPUDispatcher):
        return _device_function(_REPLACEMENTS.get(value, value.py_func))
    if isinstance(value, ModuleType) and value.__name__.startswith("skat_"):
        module = ModuleType(value.__name__)
        vars(module)["__getattr__"] = lambda member: _gpu_form(getattr(value, member), member)
        return module
    return value


@functools.cache
def _device_function(function: Any) -> Any:
    return _Inner(_for_gpu(function), {"device": True, "opt": True, "debug": False, "forceinline": True})


class _Inner(dispatcher.CUDADispatcher):  # type: ignore[misc]
    def get_call_template(self, args: Any, kws: Any) -> Any:
        return super().get_call_template(jit.widened(args), kws)


def _each_row(count: int) -> range:
    return range(cuda.grid(1), count, cuda.gridsize(1))


def _write_32_flags(row: Any, start: int, members: int) -> None:
    """The CPU's vector store is unaligned, so a GPU would split even floats into bytes."""
    for member in range(32):
        row[np.uint64(start + member)] = np.uint8(members >> member & 1)


def _write_row(write: Callable[[Any, Any], None], source: Any, array: Any, row: int) -> None:
    """A block is one warp here. It drafts its rows in shared memory, and stores them as one coalesced run."""
    lane, width = cuda.threadIdx.x, array.shape[1]
    lanes = min(WARP, len(array) - (row - lane))
    drafts = cuda.shared.array(0, array.dtype)
    write(source, drafts[lane * width : (lane + 1) * width])
    cuda.syncwarp((1 << lanes) - 1)
    run = array[row - lane]  # The other rows follow it, and no index is checked.
    for turn in range(width):
        index = np.uint32(turn * lanes + lane)
        run[index] = drafts[index]
    cuda.syncwarp((1 << lanes) - 1)


_REPLACEMENTS = {bits.write_32_flags: _write_32_flags, jit.write_row: _write_row}
"""What a GPU runs in place of a function that is made for the CPU."""
