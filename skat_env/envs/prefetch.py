"""Asking the processor for memory before it is needed."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from skat_env.engine.jit import inlined

_CACHE_LINE = 64


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(typing_context: Any, array: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        number, pointer = ir.IntType(32), ir.IntType(8).as_pointer()
        start = builder.bitcast(context.make_array(array)(context, builder, args[0]).data, pointer)
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_writing, into_every_cache, as_data = number(1), number(3), number(1)
        builder.call(prefetch, [builder.gep(start, [args[1]]), for_writing, into_every_cache, as_data])

    return types.void(array, types.int64), generate


@inlined
def prefetch_row(array: NDArray[Any], row: int) -> None:
    """Start loading a row that will soon be written. A row past the array's end does no harm."""
    for offset in range(0, array.strides[0], _CACHE_LINE):
        _prefetch(array, row * array.strides[0] + offset)
