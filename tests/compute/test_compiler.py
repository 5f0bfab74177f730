import gc

import numba
import numpy as np
import pytest

from pliant.compute.compiler import KernelCompiler
from pliant.compute.jit import helper, inlined

kernel = numba.njit(pipeline_class=KernelCompiler, fastmath={"contract"})


@inlined
def blend(x, y):
    return x * y + y * y - x


@helper
def chatty(x):
    print("seen", x)


def fill(a, b):
    for row in range(len(a)):
        own = a[row]
        own[0] = blend(own[1], b[row, 0])


def shift(a, _b):
    a[1:] = a[:-1]


def pick(a, _b):
    a[0, 0] = a[0][a[0] > 0.5][0]


def double(a, b):
    return (a + b)[1]


def view(a, _b):
    return a[1]


@pytest.mark.parametrize("function", [fill, shift, pick, double, view])
def test_only_kernels_that_make_arrays_count_references_and_none_changes(function):
    ours, plain = kernel(function), numba.njit(fastmath={"contract"})(function)
    one, two = (np.random.default_rng(0).random((2, 9, 9)) for _ in range(2))
    assert np.array_equal(ours(*one), plain(*two)) and np.array_equal(one, two)
    (code,) = ours.inspect_llvm().values()
    assert ("NRT_adapt_ndarray_from_python" in code) == (function is not fill)


def test_a_helper_can_print_though_it_has_no_code_of_its_own(capsys):
    kernel(lambda x: chatty(x))(7)
    assert capsys.readouterr().out == "seen 7\n"
    (compiled,) = chatty.overloads.values()
    assert compiled.library._compiled_object is None


def test_a_typing_error_is_reported_and_garbage_is_collected_again():
    with pytest.raises(numba.TypingError, match="add"):
        kernel(lambda x: x + None)(1)
    assert gc.isenabled()


def test_a_literal_first_index_and_any_later_one_still_count_from_the_end():
    def ends(table, row, column):
        table[row, column] = 7
        return table[-1][0], table[row, column], table[row][0]

    compiled, table = numba.njit(pipeline_class=KernelCompiler)(ends), np.arange(6).reshape(3, 2)
    assert compiled(table, 1, -1) == (4, 7, 2) and table[1, 1] == 7
