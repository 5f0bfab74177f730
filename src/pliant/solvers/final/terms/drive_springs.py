"""The springs that pull driven nodes: stiff until their force levels off."""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.compute.crew import Chunk, parallel
from pliant.geometry.vectors import add, dot, put, row, scale, subtract
from pliant.solvers.final.linear.sparsity import Pattern
from pliant.solvers.final.terms.node_kernels import NODES


class DriveSprings(NamedTuple):
    """By driven node."""

    nodes: Array
    targets: Array
    forgiven: Array
    forces: Array  # At which each levels off,
    slack: Array  # and the lag over which it does.
    bedding: Array
    viscosity: Array


@parallel(NODES)
def spring_energy(chunk: Chunk, s: DriveSprings, x: Array) -> float:
    total = 0.0
    for k in range(chunk.first, chunk.last):
        node = s.nodes[k]
        lag = subtract(row(x, node), row(s.targets, k))
        square, stride = dot(lag, lag), add(lag, row(s.forgiven, k))
        total += s.forces[k] * (np.sqrt(s.slack[k] * s.slack[k] + square) - s.slack[k])
        total += 0.5 * (s.bedding[k] * square + s.viscosity[k] * dot(stride, stride))
    return total


@parallel(NODES)
def add_springs(
    chunk: Chunk,
    s: DriveSprings,
    calm: float,
    x: Array,
    pattern: Pattern,
    gradient: Array,
    blocks: Array,
) -> None:
    for k in range(chunk.first, chunk.last):
        node = s.nodes[k]
        lag = subtract(row(x, node), row(s.targets, k))
        # The true stiffness vanishes along the lag, and overshoots.
        secant = s.forces[k] / np.sqrt(s.slack[k] * s.slack[k] + dot(lag, lag)) + s.bedding[k]
        force = add(scale(secant, lag), scale(s.viscosity[k], add(lag, row(s.forgiven, k))))
        put(gradient, node, add(row(gradient, node), force))
        diagonal = pattern.starts[pattern.rows[node] + 1] - 1
        for axis in range(3):
            blocks[diagonal, axis, axis] += secant + calm * s.viscosity[k]
