"""Everything that the stages of flesh are given."""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, Int32Array
from pliant.compute.host import FLOAT32_LANES as LANES

# Columns of `shifts`, which lead from a body's blocks of nodes or of cells to its blocks here.
TETHERS, HEADINGS, FIBRES, TEARS = range(4)
ABSENT = 1 << 30


class Glue(NamedTuple):
    links: Array  # A row for each glued body of the group; see `glue`.
    nodes: Array  # By glued node: itself, then its anchor's four.
    weights: Array
    heights: Array
    springs: Array  # Stiffness in kg, which is N/m times the substep squared; and the kept share.
    state: Array  # The lag that it keeps, and its impulse so far.
    units: Array  # By body: one over its unit of mass.
    rigids: Array


class Flesh(NamedTuple):
    shifts: Array
    uniforms: Array
    tethers: Array
    heading_nodes: Int32Array
    heading_weights: Array
    fibres: Array
    tensions: Array
    tears: Array
    glue: Glue


def no_flesh(bodies: int) -> Flesh:
    real, whole = np.zeros((0, 0, LANES), np.float32), np.zeros((0, 0, LANES), np.int32)
    rows, tables = np.zeros((0, 0)), np.zeros((0, 0, 3))
    indices = np.zeros((0, 0), np.int64)
    glue = Glue(indices, indices, rows, np.zeros(0), rows, tables, np.zeros(0), tables)
    shifts, uniforms = np.full((bodies, 4), ABSENT, np.int64), np.zeros((bodies, 4), np.float32)
    return Flesh(shifts, uniforms, real, whole, real, real, real, real, glue)
