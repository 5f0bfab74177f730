"""Everything that the stages of flesh are given."""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Float32, Int32, Int64
from pliant.compute.declared import Constant, Input, Lasting, State, Stretched
from pliant.compute.host import FLOAT32_LANES as LANES

# Columns of `shifts`, which lead from a body's blocks of nodes or of cells to its blocks here.
TETHERS, HEADINGS, FIBRES, TEARS, DENTS = range(5)
ABSENT = 1 << 30


class Flesh(NamedTuple):
    shifts: Constant[Int64]
    uniforms: Input[Float32]
    tethers: Stretched[Float32]
    heading_nodes: Constant[Int32]
    heading_weights: Constant[Float32]
    fibres: Input[Float32]
    tensions: State[Float32]
    tears: Input[Float32]
    dents: Lasting[Float32]  # Each tet's inverse plastic deformation, less the identity.


def no_flesh(bodies: int) -> Flesh:
    real, whole = np.zeros((0, 0, LANES), np.float32), np.zeros((0, 0, LANES), np.int32)
    shifts, uniforms = np.full((bodies, 5), ABSENT, np.int64), np.zeros((bodies, 4), np.float32)
    return Flesh(shifts, uniforms, real, whole, real, real, real, real, real)
