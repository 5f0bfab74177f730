"""The rows of the model's constraint table that one group solves, as its stage reads them."""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Float64, Int32, Int64
from pliant.compute.declared import Input, Output
from pliant.solvers.live.constraints.rows import MOST_NODES, ConstraintRows, new_rows

FIRST, LAST, PASSIVE = range(3)  # Columns of a run. One-way rows have a passive body.
# Columns of `laws`, for one substep: the compliance over its square, the share of a lag that
# damping keeps, the largest impulse, the greatest length, and the most error that is corrected.
COMPLIANCE, KEPT, LIMIT, LENGTH, REACH = range(5)


class ConstraintTable(NamedTuple):
    runs: Int64  # Of rows that join the same two bodies.
    nodes: Int32
    weights: Float64
    frames: Int32
    offsets: Float64
    normals: Float64
    laws: Float64
    lengths: Float64  # The greatest in the substep in hand, with what damping keeps.
    forces: Output[Input[Float64]]
    rows: ConstraintRows


NO_CONSTRAINTS = ConstraintTable(
    np.zeros((0, 3), np.int64),
    np.zeros((0, MOST_NODES), np.int32),
    np.zeros((0, MOST_NODES)),
    np.zeros((0, 3), np.int32),
    np.zeros((0, 3)),
    np.zeros((0, 3)),
    np.zeros((0, REACH + 1)),
    np.zeros(0),
    np.zeros((0, 3)),
    new_rows(0),
)
