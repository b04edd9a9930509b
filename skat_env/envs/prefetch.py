"""Asking the processor for memory before it is needed."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_CACHE_LINE = 64
_ROWS_AHEAD = 3


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def prefetch_third(typing_context: Any, array: Any, row: Any, width: Any, third: Any) -> Any:
    """Start loading a third of a row that comes a little after `row`. One past the array's end does no harm.

    Asking for all of a float32 row at once would stall the processor. `width`, which is the length of a row,
    and `third` are constants, so that this is one instruction for each cache line.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        number, word, pointer = ir.IntType(32), ir.IntType(64), ir.IntType(8).as_pointer()
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_writing, into_every_cache, as_data = number(1), number(3), number(1)

        size = width.literal_value * array.dtype.bitwidth // 8
        first = builder.bitcast(context.make_array(array)(context, builder, args[0]).data, pointer)
        start = builder.gep(first, [builder.mul(args[1], word(size))])
        lines = range(_ROWS_AHEAD * size, (_ROWS_AHEAD + 1) * size, _CACHE_LINE)
        for offset in np.array_split(lines, 3)[third.literal_value].tolist():
            address = builder.gep(start, [word(offset)])
            builder.call(prefetch, [address, for_writing, into_every_cache, as_data])

    return types.void(array, row, width, third), generate
