"""Where our compiler makes its own code, the results are those of Numba's."""

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skat_env.engine.cards import points_of
from skat_env.engine.jit import inner, kernel

STRUCT = np.dtype([("flag", "i1"), ("grid", "i2", (2, 3)), ("wide", "i8")], align=True)
TABLE = np.arange(12, dtype=np.int16).reshape(3, 4)
TURNED, SLICED = TABLE.T, TABLE[::2, 1:]


def numbers(whole, small, byte, real):
    extremes = (
        min(whole, small),
        max(small, byte, 3),
        min(real, whole),
        max(real, np.float32(0.1)),
        max(True, False),
    )
    return extremes, int(small) + 1, int(byte), int(real), int(whole > 0)


def items(structs, matrix, row, column):
    structs[row] = structs[0]
    structs[row].grid[row, column] += TABLE[row, column] + TURNED[column, row] * SLICED[row, column]
    matrix[np.uint8(1), column] = 2.75 + matrix[row][column]
    return structs[row].grid[row].shape, structs[row].grid[1, 2], len(TABLE), TABLE.size, TURNED[1][2]


def both(function):
    return kernel(function), numba.njit(function)


NUMBERS, ITEMS = both(numbers), both(items)


@given(st.integers(-(2**63), 2**63 - 1), st.integers(-128, 127), st.integers(0, 255), st.floats(-1e9, 1e9))
def test_int_min_and_max(whole, small, byte, real):
    ours, numbas = (each(whole, np.int8(small), np.uint8(byte), real) for each in NUMBERS)
    assert ours == numbas
    assert NUMBERS[0].nopython_signatures == NUMBERS[1].nopython_signatures


@given(st.integers(-2, 1), st.integers(-3, 2), st.sampled_from([1, 2]), st.binary(min_size=48, max_size=48))
def test_items_tables_and_copies_of_structs(row, column, step, content):
    def results(function):
        memory, matrix = bytearray(content), np.arange(24).reshape(4, 6)
        returned = function(np.frombuffer(memory, STRUCT), matrix[:, ::step], row, column)
        return returned, memory, matrix.tolist()

    assert results(ITEMS[0]) == results(ITEMS[1])


@inner
def _positive(number):
    print(number)
    if number < 0:
        raise ValueError("negative")
    return number


@inner
def _doubled(number):
    return 2 * _positive(number)


@kernel
def _run(number):
    return _doubled(number)


def test_an_inner_function_can_print_and_raise(capsys):
    assert _run(4) == 8
    with pytest.raises(ValueError, match="negative"):
        _run(-1)
    assert capsys.readouterr().out == "4\n-1\n"


def test_other_numba_code_can_call_an_inner_function_and_keeps_all_of_numba():
    assert numba.njit(lambda cards: max([points_of(cards), 7]))(0xFF) == 30
