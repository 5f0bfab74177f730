"""A function means in a shader what it means in Python."""

import math
from typing import NamedTuple

import numpy as np
import pytest

from pliant.compute.gpu.heap import Heap, Roles, stand_in
from pliant.compute.gpu.shaders import Shader, make_pipeline
from pliant.compute.gpu.submissions import Dispatch, Submissions
from pliant.compute.programs import RUNNING
from tests.solvers.live.gpu.scenes import gpu_or_skip

ROLES = Roles(["out"], ["gates"], [], [], [], {}, {})
TABLE = (3, 1, 4, 1, 5)


class Root(NamedTuple):
    gates: np.ndarray
    whole: np.ndarray
    real: np.ndarray
    out: np.ndarray


def floors(a, b, x, row):
    return a // b + 100 * (a % b)


def true_division(a, b, x, row):
    return a / b + x**2 - (abs(x) + 1) ** -1


def bits(a, b, x, row):
    return (a << 3 ^ b) >> 1 & 255 | 2


def chains_and_logic(a, b, x, row):
    return int(-3 < a <= b) + 2 * (a > 0 and not x > 0) + 4 * (b in (2, 3) or x < -1)


def truncation(a, b, x, row):
    return int(3 * x) + float(a) * bool(a)


def a_sum_that_widens(a, b, x, row):
    total = 0
    for k in range(abs(a)):
        total += x * k
    return total


def jumps(a, b, x, row):
    total = 0
    for k in range(9, a, -2):
        if k == b:
            continue
        if total > 15:
            break
        total += k
    return total


def early_return(a, b, x, row):
    while a < 20:
        a += abs(b)
        if a % 7 == 0:
            return -1.5
    return a


def swaps_in_a_loop(a, b, x, row):
    for _ in range(abs(b)):
        a, x = x, a + x
    return a - x


def indices(a, b, x, row):
    return row[-1] + 2 * row[a % 4 - 4] + 3 * row[1:][1] + len(row[:3]) * TABLE[a % 5]


def _ordered(p, q):
    if p > q:
        p, q = q, p
    shift = 0.5 if p < 0 else 0
    return p + shift, q


def calls(a, b, x, row):
    low, high = _ordered(a, x)
    return math.sqrt(max(high - low, 0.0)) + min(*_ordered(b, a), 2)


def on_gpu(function, root):
    def run(root, turn):
        k = turn.task
        root.out[k] = function(root.whole[k, 0], root.whole[k, 1], root.real[k, 0], root.real[k])

    gpu, shader = gpu_or_skip(), Shader(run, 1, RUNNING)
    make_pipeline(gpu, shader, stand_in(root, ROLES), {})
    heap = Heap(gpu, root, ROLES)
    heap.feed(root)
    heap.run(Submissions(gpu, [[Dispatch(shader, len(root.out))]]))
    return heap.read(root, ["out"])[0]["out"]


@pytest.fixture
def root():
    random = np.random.default_rng(0)
    whole = np.column_stack([random.integers(-9, 10, 200), random.choice([-4, -1, 2, 3, 7], 200)])
    real = random.uniform(-3, 3, (200, 4)).astype(np.float32)
    return Root(np.ones(1, np.int64), whole, real, np.zeros(200, np.float32))


FUNCTIONS = [floors, true_division, bits, chains_and_logic, truncation, a_sum_that_widens, jumps]
FUNCTIONS += [early_return, swaps_in_a_loop, indices, calls]


@pytest.mark.parametrize("function", FUNCTIONS)
def test_a_shader_gives_what_python_does(function, root):
    rows = zip(root.whole.tolist(), root.real.tolist(), strict=True)
    expected = [function(a, b, row[0], row) for (a, b), row in rows]
    assert on_gpu(function, root) == pytest.approx(expected, rel=1e-5, abs=1e-5)


def test_what_cannot_be_translated_is_refused_with_its_place(root):
    def listing(a, b, x, row):
        return [a, b][0]

    with pytest.raises(NotImplementedError, match=r"cannot hold `\[a, b\]`") as caught:
        on_gpu(listing, root)
    assert caught.value.__notes__[0].endswith(f".py:{listing.__code__.co_firstlineno + 1}")
