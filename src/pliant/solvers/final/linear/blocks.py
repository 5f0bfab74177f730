"""3x3 blocks as tuples of their three rows, for the sparse kernels."""

import math
from typing import TypeAlias

from pliant.arrays import Array
from pliant.compute.jit import helper
from pliant.geometry.vectors import Vector, add, dot, put, row, scale

Block: TypeAlias = tuple[Vector, Vector, Vector]


@helper
def block(blocks: Array, k: int) -> Block:
    return row(blocks, 3 * k), row(blocks, 3 * k + 1), row(blocks, 3 * k + 2)


@helper
def put_block(blocks: Array, k: int, m: Block) -> None:
    put(blocks, 3 * k, m[0])
    put(blocks, 3 * k + 1, m[1])
    put(blocks, 3 * k + 2, m[2])


@helper
def add_block(blocks: Array, k: int, m: Block) -> None:
    old = block(blocks, k)
    put_block(blocks, k, (add(old[0], m[0]), add(old[1], m[1]), add(old[2], m[2])))


@helper
def transposed(m: Block) -> Block:
    return (m[0][0], m[1][0], m[2][0]), (m[0][1], m[1][1], m[2][1]), (m[0][2], m[1][2], m[2][2])


@helper
def times(m: Block, v: Vector) -> Vector:
    return dot(m[0], v), dot(m[1], v), dot(m[2], v)


@helper
def transposed_times(m: Block, v: Vector) -> Vector:
    return add(add(scale(v[0], m[0]), scale(v[1], m[1])), scale(v[2], m[2]))


@helper
def inverse_factor(m: Block) -> Block:
    """The inverse of a symmetric block's Cholesky factor; not finite unless it is definite."""
    a = 1 / math.sqrt(m[0][0])
    b, c = m[1][0] * a, m[2][0] * a
    d = 1 / math.sqrt(m[1][1] - b * b)
    e = (m[2][1] - b * c) * d
    f = 1 / math.sqrt(m[2][2] - c * c - e * e)
    return (a, 0.0, 0.0), (-a * b * d, d, 0.0), (a * f * (b * d * e - c), -d * e * f, f)
