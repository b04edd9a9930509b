"""Asking the processor for memory before it is needed."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_CACHE_LINE = 64


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(typing_context: Any, array: Any, start: Any, length: Any) -> Any:
    """Start loading `length` items that will soon be written, counted through all of the array's rows.

    With a constant length, it is one instruction for each cache line. Items past the end do no harm.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        number, word, pointer = ir.IntType(32), ir.IntType(64), ir.IntType(8).as_pointer()
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_writing, into_every_cache, as_data = number(1), number(3), number(1)

        items = context.make_array(array)(context, builder, args[0]).data
        first = builder.bitcast(builder.gep(items, [args[1]]), pointer)
        size = builder.mul(args[2], word(context.get_abi_sizeof(context.get_data_type(array.dtype))))
        with cgutils.for_range_slice(builder, word(0), size, word(_CACHE_LINE)) as (offset, _):
            builder.call(function, [builder.gep(first, [offset]), for_writing, into_every_cache, as_data])

    return types.void(array, types.int64, types.int64), generate
