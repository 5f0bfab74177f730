"""Where a body's start state is kept: in a hidden mesh, in the object's own space.

Its points are the body's vertices and then a solid's nodes. It is never edited, so copies of the
body can share it, and Blender saves, links and undoes it with the pointer to it.
"""

from typing import Any

import bpy
import numpy as np

from pliant import InputError
from pliant.scene.fingerprint import array_digest
from pliant.scene.start_state import StartState

from ..geometry import meshes
from .modifier_kinds import MARK

_VELOCITY, _COUNT = "velocity", "vertex_count"


def holder(obj: Any) -> Any:
    """The mesh, if the object has a state that counts."""
    body = obj.pliant
    return None if body.fixed or body.kind == "COLLIDER" else body.start_state


def store(obj: Any, state: StartState) -> None:
    mesh = bpy.data.meshes.new(".Pliant start state")
    rows = np.concatenate([np.hstack([state.vertices, state.velocities]), state.nodes])
    mesh.vertices.add(len(rows))
    mesh.attributes.new(_VELOCITY, "FLOAT_VECTOR", "POINT")
    for name, columns in (("position", rows[:, :3]), (_VELOCITY, rows[:, 3:])):
        mesh.attributes[name].data.foreach_set("vector", columns.astype(np.float32).ravel())
    mesh[MARK], mesh[_COUNT] = True, len(state.vertices)
    obj.pliant.start_state = mesh


def vertex_count(mesh: Any) -> int:
    return int(mesh.get(_COUNT, 0))


def read(obj: Any, count: int) -> StartState | None:
    """For a body that now has `count` vertices."""
    if not (mesh := holder(obj)):
        return None
    if (stored := vertex_count(mesh)) != count:
        raise InputError(
            f"its start state was taken with {stored:,} vertices, but it now has {count:,}. Undo "
            "that, or clear the state under Motion and Contact."
        )
    places = meshes.read(mesh.vertices, "co", np.float32)
    rows = np.hstack([places, meshes.attribute(mesh, _VELOCITY, "POINT", "FLOAT_VECTOR")])
    own, nodes = np.split(rows.astype(np.float64), [count])
    return StartState(own[:, :3], own[:, 3:], nodes if obj.pliant.kind == "SOLID" else nodes[:0])


def digest(mesh: Any) -> str:
    speeds = meshes.attribute(mesh, _VELOCITY, "POINT", "FLOAT_VECTOR")
    return array_digest(meshes.read(mesh.vertices, "co", np.float32), speeds)
