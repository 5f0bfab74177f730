"""Keeps an edge's ghost beside its middle; see `rod_twist`.

No frame depends on how far off the ghost is, or how far ahead. So these two springs carry only its
own inertia, and ring about as fast as the rod's shortest bends, or a hundredth as fast as its
stretch. The corners are the edge's ends and the ghost.
"""

from collections.abc import Sequence

import numpy as np

from pliant.arrays import Array
from pliant.compute.algebra import ZERO, Mat3, Scalar, Vec3
from pliant.materials.energy import Energy, Relaxation, Settings, Strains
from pliant.materials.rest_shape import RestShape
from pliant.materials.rod_bend import bending_rigidity
from pliant.materials.rod_stretch import ROD_STRETCH
from pliant.materials.rod_twist import Frame

# In its edge's length and mass. Together they give twist waves the pace of the shortest bends, so
# Live needs no more substeps for them. A far, light ghost hardly shifts the edge's weight.
ARM, MASS = 4.0, 1 / 64
_OF_BENDING, _OF_STRETCH = 3.0, 1e-4


def ghost_rest(corners: Array, shares: Array | float = 1.0, areas: Array | float = 1.0) -> Array:
    """From rest positions (n, 3, 3): the arm, and what each modulus adds to the stiffness."""
    frame = Frame.of(*(Vec3(*corner) for corner in corners.transpose(1, 2, 0)))
    bending, stretch = _OF_BENDING * shares * frame.per_length**2, _OF_STRETCH * areas
    factor = MASS * frame.per_length
    return np.column_stack([1 / frame.per_arm, frame.lead, factor * bending, factor * stretch])


def _strains(x: list[Vec3], rest: Sequence[Scalar], moduli: Sequence[Scalar]) -> Strains:
    frame, k = Frame.of(*x), rest[2] * moduli[0] + rest[3] * moduli[1]
    (toward, _, tangent), arm = frame.axes, 1 / frame.per_arm
    values = Vec3(arm - rest[0], (frame.lead - rest[1]) / frame.per_length, 0.0)
    tilt = (arm * frame.per_length) * toward - (0.5 + rest[1]) * tangent
    slopes = [Mat3(-(0.5 + frame.lead) * toward, tilt, ZERO), Mat3(toward, tangent, ZERO)]
    return Strains.of_edges(values, slopes, Mat3(Vec3(k, 0.0, 0.0), Vec3(0.0, k, 0.0), ZERO))


def _value(x: list[Vec3], rest: Sequence[Scalar], moduli: Sequence[Scalar]) -> Scalar:
    values, _, stiffness = _strains(x, rest, moduli)
    return 0.5 * values.dot(stiffness.apply(values))


def _elements(shape: RestShape, _settings: Settings) -> tuple[Array, Array] | None:
    if not (frames := shape.frames):
        return None
    shares, areas = np.zeros(len(frames.edges)), shape.sections(frames.edges[:, :2], 2)
    np.maximum.at(shares, frames.joints, frames.shares[:, None])
    shares = np.maximum(shares, areas * areas)
    return frames.edges, ghost_rest(shape.positions[frames.edges], shares, areas)


ROD_GHOST = Energy(
    name="rod_ghost",
    kind="rod",
    corners=3,
    rest_fields=4,
    units=(1, -1),
    elements=_elements,
    moduli=lambda settings: (bending_rigidity(settings), *ROD_STRETCH.moduli(settings)),
    value=_value,
    derivatives=lambda *given: _strains(*given).derivatives(),
    relaxation=Relaxation(_strains, None, bears=False, is_usual=False),
)
