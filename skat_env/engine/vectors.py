"""64 floats as one value, which a kernel keeps in the processor's vector registers.

Numba would keep a row of running sums in memory, and load and store it for each term.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 64
_FLOATS = ir.VectorType(ir.FloatType(), LANES)


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("Vector")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


_VECTOR = _VectorType()


def _pointer(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """To the vector at `matrix[row, column]`, which are the first three arguments."""
    matrix = signature.args[0]
    array = context.make_array(matrix)(context, builder, args[0])
    first = cgutils.get_item_pointer(context, builder, matrix, array, args[1:3])
    return builder.bitcast(first, ir.VectorType(context.get_data_type(matrix.dtype), LANES).as_pointer())


@intrinsic  # type: ignore[untyped-decorator]
def load(typing_context: Any, matrix: Any, row: Any, column: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, args), align=1)

    return _VECTOR(matrix, types.intp, types.intp), generate


@intrinsic  # type: ignore[untyped-decorator]
def store(typing_context: Any, matrix: Any, row: Any, column: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[3], _pointer(context, builder, signature, args), align=1)

    return types.void(matrix, types.intp, types.intp, _VECTOR), generate


@intrinsic  # type: ignore[untyped-decorator]
def positives(typing_context: Any, matrix: Any, row: Any, column: Any) -> Any:
    """The set of the lanes that are above zero, in a matrix of bytes or floats."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = builder.load(_pointer(context, builder, signature, args), align=1)
        compare = builder.fcmp_ordered if matrix.dtype == types.float32 else builder.icmp_unsigned
        return builder.bitcast(compare(">", lanes, ir.Constant(lanes.type, None)), ir.IntType(LANES))

    return types.int64(matrix, types.intp, types.intp), generate


@intrinsic  # type: ignore[untyped-decorator]
def add_scaled(typing_context: Any, sums: Any, factor: Any, vector: Any) -> Any:
    """`sums + factor * vector`"""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(ir.Constant(_FLOATS, None), args[1], cgutils.int32_t(0))
        factors = builder.shuffle_vector(
            first, first, ir.Constant(ir.VectorType(cgutils.int32_t, LANES), None)
        )
        return builder.fadd(args[0], builder.fmul(factors, args[2], flags=["contract"]), flags=["contract"])

    return _VECTOR(_VECTOR, types.float32, _VECTOR), generate
