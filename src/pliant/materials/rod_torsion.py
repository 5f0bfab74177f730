"""Keeps the planes of a plastic rod's neighbouring bends in line, so that a curve does not uncoil.

It acts on the torsion of the centreline: the angle `phi` between two joints' curvature binormals.
The energy is that of the sideways bending which a change of `phi` takes,
`E I kappa^2 (phi - phi0)^2 / (2 L)`. It fades out where the rod has kept no bend, so a straight
stretch still passes no twist on. The corners are four nodes in a row.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pliant.arrays import Array
from pliant.compute.algebra import ZERO, Mat3, Scalar, Vec3, select
from pliant.compute.spectral import unit
from pliant.geometry.topology import joints
from pliant.materials.energy import Evolution, Relaxation, Settings, Strains
from pliant.materials.rest_shape import RestShape
from pliant.materials.rod_bend import ROD_BEND, curvature_slopes, kept_curvature, yield_limit

_STRAIGHT = 0.03  # Radians. A bend that is much smaller has no plane worth keeping.


def _bends(x: list[Vec3]) -> tuple[tuple[Vec3, list[Mat3]], tuple[Vec3, list[Mat3]], Vec3]:
    """Each joint's curvature with its slopes, and the direction of the edge between them."""
    first, second = curvature_slopes([x[1], x[0], x[2]]), curvature_slopes([x[2], x[1], x[3]])
    return first, second, unit(x[2] - x[1])


def _torsion(first: Vec3, second: Vec3, tangent: Vec3) -> Vec3:
    """Its cosine and sine, and 0."""
    return unit(Vec3(first.dot(second), first.cross(second).dot(tangent), 0.0))


def torsion_rest(corners: Array, keep_bends: bool) -> Array:
    """From rest positions (n, 4, 3): `phi0`'s cosine and sine, each `kappa0`, and the length."""
    x = [Vec3(*corner) for corner in corners.transpose(1, 2, 0)]
    (first, _), (second, _), tangent = _bends(x)
    cosine, sine, _ = _torsion(first, second, tangent)
    kept = keep_bends * first.norm(), keep_bends * second.norm()
    return np.column_stack([cosine, sine, *kept, (x[2] - x[1]).norm()])


def _strains(x: list[Vec3], rest: Sequence[Scalar], moduli: Sequence[Scalar]) -> Strains:
    """The one strain is `|kappa1| |kappa2| sin(phi - phi0)`."""
    (first, (first_behind, first_ahead)), (second, (behind, ahead)), tangent = _bends(x)
    cosine, sine, bent = rest[0], rest[1], rest[2] * rest[3]
    by_first = cosine * second.cross(tangent) - sine * second
    by_second = cosine * tangent.cross(first) - sine * first
    gradients = [
        behind.apply(by_second) - (first_behind + first_ahead).apply(by_first),
        first_ahead.apply(by_first) - (behind + ahead).apply(by_second),
        ahead.apply(by_second),
    ]
    faded = bent + _STRAIGHT * _STRAIGHT
    stiffness = Mat3(Vec3(moduli[0] / rest[4] * bent / (faded * faded), 0.0, 0.0), ZERO, ZERO)
    slopes = [Mat3(gradient, ZERO, ZERO) for gradient in gradients]
    return Strains.of_edges(Vec3(first.dot(by_first), 0.0, 0.0), slopes, stiffness)


def _value(x: list[Vec3], rest: Sequence[Scalar], moduli: Sequence[Scalar]) -> Scalar:
    values, _, stiffness = _strains(x, rest, moduli)
    return 0.5 * values.dot(stiffness.apply(values))


def _set(x: list[Vec3], rest: Sequence[Scalar], limit: Sequence[Scalar]) -> list[Scalar]:
    """While either joint yields, the planes are kept as they lie."""
    (first, _), (second, _), tangent = _bends(x)
    kept = [kept_curvature(k.norm(), rest[2 + i], limit[0]) for i, k in enumerate((first, second))]
    yields = abs(kept[0] - rest[2]) + abs(kept[1] - rest[3]) > 0
    cosine, sine, _ = _torsion(first, second, tangent)
    return [select(yields, cosine, rest[0]), select(yields, sine, rest[1]), *kept, rest[4]]


def _elements(shape: RestShape, settings: Settings) -> tuple[Array, Array] | None:
    if settings["bending_young"] == 0 or not settings["yield_angle"] or shape.frames:
        return None
    bends, neighbours = joints(shape.edges), np.full(len(shape.positions), -1, np.int64)
    neighbours[bends[:, 0]] = bends[:, 1] + bends[:, 2]
    b, c = shape.edges[(neighbours[shape.edges] >= 0).all(axis=1)].T
    rows = np.column_stack([neighbours[b] - c, b, c, neighbours[c] - b]).astype(bends.dtype)
    rows = rows[rows[:, 0] != rows[:, 3]]  # A loop of three edges is flat.
    rest = torsion_rest(shape.positions[rows], settings["keep_bends"])
    rest[:, 4] /= shape.sections(rows[:, 1:3], 4)
    return rows, rest


ROD_TORSION = replace(
    ROD_BEND,
    name="rod_torsion",
    corners=4,
    rest_fields=5,
    elements=_elements,
    value=_value,
    derivatives=lambda *given: _strains(*given).derivatives(),
    relaxation=Relaxation(_strains, (1.0,), bends=True),
    evolution=Evolution(_set, 1, yield_limit, is_optional=False),
)
