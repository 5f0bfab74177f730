"""The array type that every layer speaks, and its inner product."""

from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, Any]


def inner(a: Array, b: Array) -> float:
    """The sum of the products of two arrays' entries.

    `np.vdot` hands long sums to BLAS, whose threads change the rounding with their number and
    then keep spinning on the cores that ours need.
    """
    return float(np.einsum("i,i", a.ravel(), b.ravel()))
