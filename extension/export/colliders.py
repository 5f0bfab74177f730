"""Reads a collider as Blender has evaluated it: its surface once, and then its pose each frame."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

import pliant
from pliant.arrays import Array

from ..geometry import meshes
from ..playback import stack_output
from ..playback.modifier_kinds import is_ours
from .animated_weights import painted_friction
from .members import SURFACES
from .static_check import is_steady
from .transforms import check_matrix, nearest_angles, rounded, turn_and_stretch

_LEAST_SHEAR = 3e-5  # Less is what rounding leaves.


@contextmanager
def _evaluated_mesh(obj: Any, depsgraph: Any) -> Iterator[Any]:
    evaluated = obj.evaluated_get(depsgraph)
    try:
        yield evaluated.to_mesh() if obj.type in SURFACES else None
    finally:
        evaluated.to_mesh_clear()


def _vertices(mesh: Any, metres: float) -> Array:
    vertices = meshes.read(mesh.vertices, "co", np.float32).astype(np.float64)
    if len(bad := np.flatnonzero(~np.isfinite(vertices).all(axis=1))):
        raise pliant.InputError(
            f"vertex {bad[0]} is NaN or infinite. Move or delete it.", vertices=bad
        )
    return rounded(metres * vertices)


def can_deform(obj: Any) -> bool:
    """Whether its own surface may differ from one frame to the next."""
    return obj.pliant.shape == "MESH" and obj.type in SURFACES and not is_steady(obj)


@dataclass(frozen=True, eq=False)
class Surface:
    """A collider's surface as the simulation starts, in its own space. It holds no Blender data."""

    mesh: pliant.Mesh
    unit: float  # Metres to a unit of the mesh: a primitive's is one Blender unit wide.
    topology: str | None  # Only of one that can deform.
    frictions: Array | None = None  # Its table of painted weights.

    @staticmethod
    def of(obj: Any, depsgraph: Any, metres: float) -> Surface | None:
        """With its modifiers and shape keys. None if it has no faces."""
        if (shape := obj.pliant.shape) != "MESH":
            primitive = pliant.Body(name=shape, kind=pliant.Kind.COLLIDER, shape=shape)
            return Surface(primitive.mesh, metres, None)
        with _evaluated_mesh(obj, depsgraph) as mesh:
            if not mesh or not mesh.polygons:
                return None
            read = pliant.Mesh(_vertices(mesh, metres), meshes.triangles(mesh))
            topology = meshes.topology(mesh) if can_deform(obj) else None
        shown = [each for each in obj.modifiers if not is_ours(each)] if topology else []
        if (rest := stack_output.unposed(obj, shown, depsgraph, len(read.vertices))) is not None:
            read = pliant.Mesh(rounded(metres * rest.astype(np.float64)), read.triangles)
        return Surface(read, 1.0, topology, painted_friction(obj, depsgraph))


def _mirror(evaluated: Any, linear: Array) -> Array:
    """The sign of each axis's scale. A matrix alone shows two flipped axes as a half turn."""
    signs, link = np.ones(3), evaluated
    while link:
        signs[np.multiply(link.scale, link.delta_scale) < 0] *= -1
        link = link.parent
    signs[0] *= signs.prod() * np.sign(np.linalg.det(linear))
    return signs


def read_pose(
    obj: Any, depsgraph: Any, metres: float, surface: Surface, before: pliant.Pose | None = None
) -> pliant.Pose:
    """The collider's pose on the frame that `depsgraph` shows, continuous with the pose `before`.

    Its vertices are None unless it can deform, or is sheared on this frame. A change of topology
    or a flip through zero scale raises `InputError`.
    """
    evaluated = obj.evaluated_get(depsgraph)
    matrix = np.array(evaluated.matrix_world, np.float64)
    check_matrix(matrix)
    mirror = _mirror(evaluated, matrix[:3, :3])
    if before and (mirror * before.transforms[0, 2] < 0).any():
        raise pliant.InputError(
            "it is scaled through zero, which turns it inside out. Keep each axis's sign."
        )
    vertices = None
    if surface.topology:
        with _evaluated_mesh(obj, depsgraph) as mesh:
            if not mesh or meshes.topology(mesh) != surface.topology:
                raise pliant.InputError(
                    "its topology changes. Apply or turn off the modifier that adds or removes "
                    "vertices, or collide with a simpler stand-in."
                )
            vertices = _vertices(mesh, metres)
    turn, stretch = turn_and_stretch(matrix[:3, :3] * mirror)
    scale = np.diag(stretch) * mirror
    shear = stretch * mirror / scale[:, None]
    if abs(np.triu(stretch / np.diag(stretch), 1)).max() > _LEAST_SHEAR:
        vertices = rounded((surface.mesh.vertices if vertices is None else vertices) @ shear.T)
    angles = nearest_angles(turn, before.transforms[0, 1] if before else np.zeros(3))
    location = rounded(metres * matrix[:3, 3])
    return pliant.Pose(np.array([[location, angles, surface.unit * scale]]), vertices)
