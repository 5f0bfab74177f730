"""Where a collider, a drive's target, or a soft body's hooks and rig are at one moment."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from pliant.arrays import Array
from pliant.geometry.rotations import axis_rotation, euler_degrees, rotation_matrix, shortest_turn
from pliant.scene.body import Body, Kind
from pliant.scene.keys import Keys, blend_at, value_at
from pliant.scene.mesh import Mesh


def is_driven(body: Body) -> bool:
    keyed = any(isinstance(value, Keys) for value in (body.location, body.rotation, body.scale))
    if body.is_posed and not body.has_target:  # It is held, by being fixed, until its start frame.
        return body.fixed or bool(body.hooks)
    if body.fixed:
        return body.start_frame is not None and body.is_posed
    return bool(keyed or body.deform or body.hooks or body.has_target)


def keeps_shape(body: Body) -> bool:
    """Whether it is a collider that four nodes carry."""
    return body.kind is Kind.COLLIDER and not body.deform


def as_posed(body: Body, frame: int) -> Body:
    """A rigged or driven body, standing still as its animation has it: its shape at rest."""
    if not body.is_posed:
        return body
    mesh = body.mesh
    if body.deform:
        vertices = blend_at(body.deform, frame)
        mesh = Mesh(vertices, mesh.triangles, edges=mesh.edges, tets=mesh.tets, uvs=mesh.uvs)
    location, rotation = value_at(body.location, frame), value_at(body.rotation, frame)
    return replace(body, mesh=mesh, deform=None, location=location, rotation=rotation)


def placed(body: Body, frame: int) -> Array:
    """Its vertices in the world, as they are modelled and animated."""
    transform = [[value_at(own, frame) for own in (body.location, body.rotation, body.scale)]]
    vertices = blend_at(body.deform, frame) if body.deform else body.mesh.vertices
    return Pose(np.array(transform, np.float64)).place(vertices)


@dataclass(frozen=True, eq=False)
class Pose:
    # Rows of location, rotation and scale: one for each hook, then that of a collider, a rig or a
    # drive. Blending angles, not matrices, keeps a fast spin rigid between frames.
    transforms: Array
    vertices: Array | None = None  # Of a body that has `deform`, in its own space.

    @staticmethod
    def at(body: Body, frame: float) -> Pose:
        rows = [(hook.location, hook.rotation, (1, 1, 1)) for hook in body.hooks]
        if body.kind is Kind.COLLIDER or body.is_posed:
            rows.append((body.location, body.rotation, body.scale))
        transforms = np.array([[value_at(value, frame) for value in row] for row in rows], float)
        return Pose(transforms, blend_at(body.deform, frame) if body.deform else None)

    def toward(self, other: Pose, share: float) -> Pose:
        transforms = (1 - share) * self.transforms + share * other.transforms
        if self.vertices is None or other.vertices is None:
            return Pose(transforms)
        return Pose(transforms, (1 - share) * self.vertices + share * other.vertices)

    def place(self, points: Array, row: int = 0) -> Array:
        location, rotation, scale = self.transforms[row]
        return (points * scale) @ rotation_matrix(rotation).T + location


def between(body: Body, before: Pose, after: Pose, share: float) -> Pose:
    """A drive's target turns by the shortest arc, whatever angles its poses are given in."""
    pose = before.toward(after, share)
    if body.is_link and 0 < share < 1:
        start, end = (rotation_matrix(each.transforms[0, 1]) for each in (before, after))
        axis, angle = shortest_turn(start, end)
        pose.transforms[0, 1] = euler_degrees(axis_rotation(axis, share * angle) @ start)
    return pose


def degrees_between(body: Body, before: Pose, after: Pose) -> float:
    """The most that anything turns on the way."""
    if body.is_link:
        start, end = (rotation_matrix(each.transforms[0, 1]) for each in (before, after))
        return float(np.degrees(shortest_turn(start, end)[1]))
    return float(abs(after.transforms - before.transforms)[:, 1].sum(axis=1).max())
