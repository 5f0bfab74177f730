"""A joint's bending and twisting, between the material frames of its two edges (Kirchhoff).

An edge's frame is its tangent and the way across it to its *ghost*, a light node beside its middle
(Umetani et al. 2014). So twist is made of nodes like any other. The strain `s` is `2 tan(a / 2)`
times the axis, for the turn `a` by which the second frame is off its rest. The energy is
`(E I |s_across|^2 + G J s_along^2) / (2 L)`, and the Hessian is Gauss-Newton's.

The corners are three nodes in a row and then the two ghosts. The rest fields are the quaternion of
the second frame in the first, and one over `L` times the joint's share of the moduli.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.compute.algebra import IDENTITY, Mat3, Scalar, Vec3
from pliant.compute.spectral import unit
from pliant.materials.energy import Energy, Evolution, Relaxation, Settings, Strains
from pliant.materials.rest_shape import RestShape
from pliant.materials.rod_bend import bending_rigidity, yield_limit

_ALONG = Vec3(0.0, 0.0, 1.0)


class Frame(NamedTuple):
    axes: Mat3  # Toward the ghost, across that, and along the edge.
    per_length: Scalar
    per_arm: Scalar
    lead: Scalar  # How far the ghost is ahead of the middle, in lengths.

    @staticmethod
    def of(start: Vec3, end: Vec3, ghost: Vec3) -> "Frame":
        per_length = 1 / np.maximum((end - start).norm(), 1e-10)
        tangent, arm = per_length * (end - start), ghost - 0.5 * (start + end)
        lead = arm.dot(tangent)
        per_arm = 1 / np.maximum((arm := arm - lead * tangent).norm(), 1e-10)
        axes = Mat3(per_arm * arm, tangent.cross(per_arm * arm), tangent)
        return Frame(axes, per_length, per_arm, lead * per_length)

    def slopes(self, axis: Vec3) -> tuple[Vec3, Vec3, Vec3]:
        """Of its turn about an axis, by its start, its end and its ghost."""
        _, across, tangent = self.axes
        ghost = (self.per_arm * axis.dot(tangent)) * across
        end = self.per_length * axis.cross(tangent) - (0.5 + self.lead) * ghost
        return -(end + ghost), end, ghost


def matrix_of(quaternion: Sequence[Scalar]) -> Mat3:
    w, v = quaternion[0], Vec3(*quaternion[1:4])
    return Mat3(*(e + 2.0 * v.cross(v.cross(e) + w * e) for e in IDENTITY))


def turned(half: Vec3, quaternion: Sequence[Scalar]) -> list[Scalar]:
    """After a further turn, which is given as its axis times the tangent of half its angle."""
    w, v = quaternion[0], Vec3(*quaternion[1:4])
    scale = 1 / np.sqrt((1 + half.dot(half)) * (w * w + v.dot(v)))
    return [scale * (w - half.dot(v)), *(scale * (v + w * half + half.cross(v)))]


def _half_strain(first: Mat3, second: Mat3, rest: Mat3) -> Vec3:
    """In the first frame."""
    x, y, z = off = (first.T @ second) @ rest.T
    skew = Vec3(y.z - z.y, z.x - x.z, x.y - y.x)
    return (1 / np.maximum(1 + off.dot(IDENTITY), 1e-6)) * skew


def joint_stiffness(rest: Mat3, bending: Scalar, twisting: Scalar) -> Mat3:
    """Twist is about the line between the two tangents."""
    axis = unit(_ALONG + rest.apply(_ALONG))
    return bending * IDENTITY + ((twisting - bending) * axis).outer(axis)


def _frames(x: list[Vec3]) -> tuple[Frame, Frame]:
    return Frame.of(x[0], x[1], x[3]), Frame.of(x[1], x[2], x[4])


def _strains(x: list[Vec3], rest: Sequence[Scalar], moduli: Sequence[Scalar]) -> Strains:
    (first, second), turn = _frames(x), matrix_of(rest)
    half = _half_strain(first.axes, second.axes, turn)
    world, columns = first.axes.apply(half), []
    for axis, share in zip(first.axes, half, strict=True):
        axis = axis + world.cross(axis) + share * world
        (_, end, ghost), (start, last, other) = first.slopes(axis), second.slopes(axis)
        columns.append((start - end, last, -ghost, other))
    stiffness = joint_stiffness(turn, rest[4] * moduli[0], rest[4] * moduli[1])
    slopes = [Mat3(*own) for own in zip(*columns, strict=True)]
    return Strains.of_edges(2.0 * half, slopes, stiffness)


def _value(x: list[Vec3], rest: Sequence[Scalar], moduli: Sequence[Scalar]) -> Scalar:
    values, _, stiffness = _strains(x, rest, moduli)
    return 0.5 * values.dot(stiffness.apply(values))


def _kinked(x: list[Vec3], rest: Sequence[Scalar], limit: Sequence[Scalar]) -> list[Scalar]:
    """The rest is dragged along, never more than `yield_angle` behind."""
    first, second = _frames(x)
    size = (half := _half_strain(first.axes, second.axes, matrix_of(rest))).norm()
    excess = np.maximum(size - limit[0], 0.0) / (1 + size * limit[0])
    return [*turned(excess * unit(half), rest), rest[4]]


def _elements(shape: RestShape, _settings: Settings) -> tuple[Array, Array] | None:
    if not (frames := shape.frames):
        return None
    before, after = frames.joints.T
    edges, ghosts = frames.edges[before], frames.edges[frames.joints, 2]
    nodes = np.column_stack([edges[:, :2], frames.edges[after, 1], ghosts])
    lengths = np.linalg.norm(np.diff(shape.positions[nodes[:, :3]], axis=1), axis=2).mean(axis=1)
    return nodes, np.column_stack([frames.turns, frames.shares / lengths])


def twisting_moduli(settings: Settings) -> tuple[float, ...]:
    """`E I` and `G J`."""
    bending, young = bending_rigidity(settings), settings["twist_young"]
    twisting = bending if young is None else young * math.pi * settings["radius"] ** 4 / 4
    return bending, twisting / (1 + settings["poisson"])


ROD_TWIST = Energy(
    name="rod_twist",
    kind="rod",
    corners=5,
    rest_fields=5,
    units=(1, 1),
    elements=_elements,
    moduli=twisting_moduli,
    value=_value,
    derivatives=lambda *given: _strains(*given).derivatives(),
    relaxation=Relaxation(_strains, None, bends=True, is_limp=True, is_usual=False),
    evolution=Evolution(_kinked, 1, yield_limit, fields=slice(0, 4)),
)
