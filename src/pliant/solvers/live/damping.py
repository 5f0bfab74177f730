"""The rigid motion that has a part's momentum. Damping pulls velocities toward it, so it can
never slow a fall or a spin.
"""

import numpy as np

from pliant.arrays import Array
from pliant.compute.algebra import IDENTITY, Mat3, Scalar, Vec3
from pliant.compute.elements import element
from pliant.compute.host import FLOAT32_LANES
from pliant.compute.ports import Columns, Rows, Sums, Uniforms

MOMENTS = 16
# Fields of `rigid`.
CENTRE, DRIFT, SPIN = slice(0, 3), slice(3, 6), slice(6, 9)
# Fields of `freedom`: 1 if the part can travel, and the projector onto the axes it can turn about.
_TRAVELS, _AXES = 0, slice(1, 10)


def rigid_velocity(rigid: Uniforms, x: Vec3) -> Vec3:
    return Vec3(*rigid[DRIFT]) + Vec3(*rigid[SPIN]).cross(x - Vec3(*rigid[CENTRE]))


def freedom_of(held: Array, parts: Array, count: int) -> Array:
    """By part, how it can move rigidly when nodes at these positions, of these parts, are held."""
    firsts, is_free = np.zeros((count, 3)), np.bincount(parts, minlength=count) == 0
    firsts[parts[::-1]] = held[::-1]
    arms, moments = held - firsts[parts], np.zeros((count, 3, 3))
    np.add.at(moments, parts, arms[:, :, None] * arms[:, None])
    spread, directions = np.linalg.eigh(moments)
    hinges = directions[:, :, 2] * (spread[:, 1:2] < 1e-12 * spread[:, 2:])
    axes = np.where(spread[:, 2:, None] == 0, np.eye(3), hinges[:, :, None] * hinges[:, None])
    return np.column_stack([is_free, axes.reshape(-1, 9)])


def moments_of(r: Vec3, v: Vec3, mass: Scalar) -> list[Scalar]:
    first, momentum = mass * r, mass * v
    second = [*(first.x * r), first.y * r.y, first.y * r.z, first.z * r.z]
    return [mass, *first, *momentum, *r.cross(momentum), *second]


@element(FLOAT32_LANES)
def measure(places: Rows, motion: Columns, traits: Columns, rigid: Uniforms, moments: Sums) -> None:
    """Sums moments about the last centre and drift, which keeps float32's digits."""
    r = Vec3(*places.get()[:3]) - Vec3(*rigid[CENTRE])
    moments.add(moments_of(r, Vec3(*motion[:3]) - Vec3(*rigid[DRIFT]), traits[0]))


@element(1)
def fit(moments: Columns, freedom: Columns, rigid: Columns) -> None:
    _fit(moments, freedom, rigid, 1e-7)


@element(1)
def fit_in_float32(moments: Columns, freedom: Columns, rigid: Columns) -> None:
    _fit(moments, freedom, rigid, 1e-5)


def _fit(moments: Columns, freedom: Columns, rigid: Columns, excess: float) -> None:
    """Turns a part's moments into its rigid motion. A held part keeps its centre and drift."""
    mass, (xx, xy, xz, yy, yz, zz) = moments[0], moments[10:16]
    share: Scalar = freedom[_TRAVELS] / mass
    first, momentum = Vec3(*moments[1:4]), Vec3(*moments[4:7])
    shift = share * first
    second = Mat3.of([xx, xy, xz, xy, yy, yz, xz, yz, zz]) - shift.outer(first)
    size = second.dot(IDENTITY) + 1e-30
    inertia = (1 + excess) * size * IDENTITY - second  # The excess guards a part crushed to a line.
    axes = Mat3.of(freedom[_AXES])
    inverse = (axes @ ((1 / size) * inertia) @ axes + (IDENTITY - axes)).symmetric_inverse()
    angular = Vec3(*moments[7:10]) - shift.cross(momentum)
    rigid[CENTRE] = Vec3(*rigid[CENTRE]) + shift
    rigid[DRIFT] = Vec3(*rigid[DRIFT]) + share * momentum
    rigid[SPIN] = (1 / size) * inverse.apply(axes.apply(angular))
