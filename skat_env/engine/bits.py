"""Sets as bits of an int64: bit `i` is set when card or action `i` is a member."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from skat_env.engine.jit import inlined, inner


def _bit_counter(instruction: str) -> Any:
    @intrinsic  # type: ignore[untyped-decorator]
    def typed(typing_context: Any, bits: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            if instruction == "ctpop":
                return builder.ctpop(args[0])
            return getattr(builder, instruction)(args[0], ir.Constant(ir.IntType(1), 0))

        return types.int64(types.int64), generate

    return typed


_count_ones = _bit_counter("ctpop")
_trailing_zeros = _bit_counter("cttz")
_leading_zeros = _bit_counter("ctlz")


@intrinsic  # type: ignore[untyped-decorator]
def _store_32_flags(typing_context: Any, row: Any, start: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        element = context.get_data_type(row.dtype)
        vector = ir.VectorType(element, 32)
        flags = builder.bitcast(builder.trunc(args[2], ir.IntType(32)), ir.VectorType(ir.IntType(1), 32))
        widen = builder.uitofp if isinstance(row.dtype, types.Float) else builder.zext
        first = builder.gep(context.make_array(row)(context, builder, args[0]).data, [args[1]])
        builder.store(widen(flags, vector), builder.bitcast(first, vector.as_pointer()), align=1)

    return (types.void(row, types.int64, types.int64), generate) if row.layout == "C" else None


@intrinsic  # type: ignore[untyped-decorator]
def _store_word(typing_context: Any, row: Any, start: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.gep(context.make_array(row)(context, builder, args[0]).data, [args[1]])
        builder.store(args[2], builder.bitcast(first, ir.IntType(64).as_pointer()), align=1)

    return types.void(row, types.int64, types.int64), generate


@inner
def unsigned(small: int) -> int:
    """A number known to lie in 0 to 255. As an index, it spares Numba's test for a negative one."""
    return small & 0xFF


@inner
def only_if(condition: bool, members: int) -> int:
    """The set, or else the empty one. It has no branch, which the processor might mispredict."""
    return members & -int(condition)


@inner
def contains(members: int, member: int) -> bool:
    return (members >> member) & 1 == 1


@inner
def count(members: int) -> int:
    return int(_count_ones(members))


@inner
def lowest(members: int) -> int:
    """The smallest member; 64 if there is none."""
    return int(_trailing_zeros(members))


@inner
def highest(members: int) -> int:
    """The largest member; -1 if there is none."""
    return 63 - int(_leading_zeros(members))


@inner
def without_lowest(members: int) -> int:
    return members & (members - 1)


@inlined
def nth_lowest(members: int, n: int) -> int:
    """Found by halving, since the processor cannot predict when a loop of `n` turns ends."""
    member = 0
    for width in (32, 16, 8, 4, 2, 1):
        below = members & ((1 << (member + width)) - 1)
        member += width * (count(below) <= n)
    return member


@inner
def write_32_flags(row: NDArray[Any], start: int, members: int) -> None:
    """Spread members 0 to 31 over `row[start : start + 32]` as ones and zeros, in one vector store."""
    _store_32_flags(row, start, members)


@inner
def write_8_bytes(row: list[int], start: int, word: int) -> None:
    """Copy a word's bytes to `row[start : start + 8]`, in one store."""
    _store_word(row, start, word)


def members_of(members: int) -> list[int]:
    """The members in rising order. For Python callers."""
    members = int(members)
    return [member for member in range(members.bit_length()) if members >> member & 1]
