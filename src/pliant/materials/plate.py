"""A sheet's bending, from each triangle's curvature (Gingold et al. 2004).

The changes in the three hinge angles of a triangle give its whole curvature tensor,
`S = sum(theta |e| / (A + A') t t^T)`, with `t` across the edge `e` and `A'` the area beyond it. The
energy is a Kirchhoff plate's, `A D/2 ((1 - nu) S:S + nu tr(S)^2)`. A free edge takes the angle that
costs least. Hinges counted one by one would be simpler, but on a grid of squares they let a strip
twist as it bends, and it sags 22% too far.

Corners 0 to 2 are the triangle. Corner 3 + i lies beyond the edge that faces corner i. The Hessian
is Gauss-Newton's.

Plasticity is perfect: a hinge's rest angle is dragged along, never more than `yield_angle` behind.
"""

import math
from collections.abc import Sequence

import numpy as np

from pliant.arrays import Array
from pliant.compute.algebra import IDENTITY, ZERO, Mat3, Scalar, Vec3, select
from pliant.compute.spectral import unit
from pliant.geometry.topology import opposites, wings
from pliant.geometry.unfolding import unfolded
from pliant.materials.energy import (
    Derivatives,
    Energy,
    Evolution,
    Relaxation,
    Settings,
    Strains,
    own_or,
)
from pliant.materials.plate_calibration import calibrated
from pliant.materials.rest_shape import RestShape

# Each hinge's edge, then its far corners.
_HINGES = ((1, 2, 0, 3), (2, 0, 1, 4), (0, 1, 2, 5))


class _Hinge:
    def __init__(self, x: list[Vec3], index: int) -> None:
        start, end, near, far = (x[corner] for corner in _HINGES[index])
        self.edge, self.arms = end - start, (near - start, far - start)
        self.normals = self.edge.cross(self.arms[0]), self.arms[1].cross(self.edge)
        # The sine and cosine of the bend, both times one positive factor.
        self.sine = self.normals[1].cross(self.normals[0]).dot(self.edge)
        self.cosine = self.normals[0].dot(self.normals[1]) * self.edge.norm()

    def bend_from(self, sine: Scalar, cosine: Scalar) -> Scalar:
        return np.arctan2(
            self.sine * cosine - self.cosine * sine, self.cosine * cosine + self.sine * sine
        )

    def slopes(self) -> list[Vec3]:
        """Of the angle, by the hinge's four corners."""
        square = self.edge.dot(self.edge) + 1e-30
        near, far = (
            np.sqrt(square) / (n.dot(n) + 1e-12 * square * square) * n for n in self.normals
        )
        end = -(
            self.arms[0].dot(self.edge) / square * near + self.arms[1].dot(self.edge) / square * far
        )
        return [-(end + near + far), end, near, far]


def plate_rest(corners: Array) -> Array:
    """From rest positions (n, 6, 3), in which a free edge has the near corner as its far one.

    For each hinge: the sine and cosine of its bend, its weight in the curvature, the squared cosine
    between the two other edges, and 1 if it is free.
    """
    x = [Vec3(*corner) for corner in corners.transpose(1, 2, 0)]
    hinges, fields = [_Hinge(x, index) for index in range(3)], []
    for index, hinge in enumerate(hinges):
        angle, (near, far) = hinge.bend_from(0.0, 1.0), (0.5 * n.norm() for n in hinge.normals)
        free = (corners[:, index] == corners[:, 3 + index]).all(axis=1)
        weight = ~free * hinge.edge.norm() * np.sqrt(near) / (near + far)
        between = unit(hinges[index - 1].edge).dot(unit(hinges[index - 2].edge))
        fields += [np.sin(angle), np.cos(angle), weight, between**2, free]
    return np.column_stack(fields)


def _stiffness(rest: Sequence[Scalar], rigidity: Scalar, poisson: Scalar) -> Mat3:
    """Of the three angles."""
    yz, zx, xy = ((1 - poisson) * between + poisson for between in rest[3::5])
    Q = Mat3.of([0.0, xy, zx, xy, 0.0, yz, zx, yz, 0.0]) + (1 + 1e-9) * IDENTITY
    for index, free in enumerate(rest[4::5]):
        column = [*Q][index]
        Q = Q - (free / [*column][index] * column).outer(column)
    weights = Mat3(*(weight * axis for weight, axis in zip(rest[2::5], IDENTITY, strict=True)))
    return rigidity * (weights @ Q @ weights)


def _bends(hinges: list[_Hinge], rest: Sequence[Scalar]) -> Vec3:
    return Vec3(*(hinge.bend_from(rest[5 * i], rest[5 * i + 1]) for i, hinge in enumerate(hinges)))


def _value(x: list[Vec3], rest: Sequence[Scalar], moduli: Sequence[Scalar]) -> Scalar:
    bends = _bends([_Hinge(x, index) for index in range(3)], rest)
    return 0.5 * bends.dot(_stiffness(rest, *moduli).apply(bends))


def _strains(x: list[Vec3], rest: Sequence[Scalar], moduli: Sequence[Scalar]) -> Strains:
    hinges = [_Hinge(x, index) for index in range(3)]
    by_hinge = [
        dict(zip(corners, hinge.slopes(), strict=True))
        for corners, hinge in zip(_HINGES, hinges, strict=True)
    ]
    slopes = [Mat3(*(own.get(corner, ZERO) for own in by_hinge)) for corner in range(1, 6)]
    return Strains.of_edges(_bends(hinges, rest), slopes, _stiffness(rest, *moduli))


def _derivatives(x: list[Vec3], rest: Sequence[Scalar], moduli: Sequence[Scalar]) -> Derivatives:
    return _strains(x, rest, moduli).derivatives()


def _creased(x: list[Vec3], rest: Sequence[Scalar], limit: Sequence[Scalar]) -> list[Scalar]:
    """`limit` is the sine and cosine of the yield angle. Angles are turned as complex numbers."""
    fields, (most_sine, most_cosine) = list(rest), limit
    for index in range(3):
        hinge, sine, cosine = _Hinge(x, index), rest[5 * index], rest[5 * index + 1]
        size = np.sqrt(hinge.sine * hinge.sine + hinge.cosine * hinge.cosine)
        across = hinge.sine * cosine - hinge.cosine * sine
        along = hinge.cosine * cosine + hinge.sine * sine
        yields = np.maximum(across, -across) * most_cosine > along * most_sine
        back, scale = select(across > 0, most_sine, -most_sine), 1 / np.maximum(size, 1e-36)
        new_sine = scale * (hinge.sine * most_cosine - hinge.cosine * back)
        new_cosine = scale * (hinge.cosine * most_cosine + hinge.sine * back)
        fields[5 * index] = select(yields, new_sine, sine)
        fields[5 * index + 1] = select(yields, new_cosine, cosine)
    return fields


def _yield_limit(settings: Settings) -> tuple[float, ...] | None:
    angle = math.radians(settings["yield_angle"])
    return (math.sin(angle), math.cos(angle)) if angle else None


def _elements(shape: RestShape, settings: Settings) -> tuple[Array, Array] | None:
    if settings["bending_young"] == 0:
        return None
    patches = np.column_stack([shape.faces, wings(shape.faces)])
    corners = shape.positions[patches]
    if shape.pattern is not None:
        corners = unfolded(shape.faces, shape.pattern)
    rest = plate_rest(corners)
    factors, rest[:, 3::5] = calibrated(corners, opposites(shape.faces).reshape(-1, 3) // 3)
    rest[:, 2::5] *= factors
    return patches, rest


def _moduli(settings: Settings) -> tuple[float, ...]:
    young = own_or(settings, "bending_young", "young")
    poisson = own_or(settings, "bending_poisson", "poisson")
    return young * settings["thickness"] ** 3 / (12 * (1 - poisson**2)), poisson


PLATE = Energy(
    name="plate",
    kind="cloth",
    corners=6,
    rest_fields=15,
    units=(0, None),
    elements=_elements,
    moduli=_moduli,
    value=_value,
    derivatives=_derivatives,
    # Its angles wrap around, which calls for more caution.
    relaxation=Relaxation(_strains, (1.0, 0.0), bends=True, is_limp=True, caution=2.0),
    evolution=Evolution(_creased, 2, _yield_limit, fields=[0, 1, 5, 6, 10, 11]),
    kept_until=0.5,
)
