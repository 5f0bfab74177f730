"""Shows a deforming collider as it was baked, where that is not where its animation has it.

It gets a body's modifier, but last in its stack, and only for the frames of the bake.
"""

from __future__ import annotations

from typing import Any

import numpy as np

import pliant
from pliant.model.contact_gaps import contact_gap

from . import helper_objects, mesh_cache, modifier_kinds, node_tree

_SHOWN = 0.2  # Of its gap. A shallower dent leaves the surfaces apart as they are.


def _is_dented(scene: pliant.Scene, body: pliant.Body, bake: pliant.Bake, name: str) -> bool:
    least = _SHOWN * contact_gap(scene, body)
    for frame in bake.frames if body.deform else ():
        pose = pliant.Pose.at(body, frame)
        assert pose.vertices is not None
        if np.abs(bake.positions(name, frame) - pose.place(pose.vertices)).max() > least:
            return True
    return False


def _only_within(tree: Any, frames: range) -> None:
    build = node_tree.Builder(tree)
    result = node_tree.result_of(tree)
    frame = build.add("GeometryNodeInputSceneTime")["Frame"]
    middle, half = (frames[0] + frames[-1]) / 2, (len(frames) - 1) / 2
    is_within = build.math("COMPARE", frame, middle, half + 0.5)
    animated, baked = build.add("NodeGroupInput")[0], result.links[0].from_socket
    tree.links.new(build.switch(is_within, animated, baked, "GEOMETRY"), result)


def connect(
    obj: Any, scene: pliant.Scene, body: pliant.Body, bake: pliant.Bake, name: str, metres: float
) -> list[str]:
    """Returns what to tell the user."""
    if not _is_dented(scene, body, bake, name):
        return []
    if obj.type != "MESH" or obj.library or obj.override_library:
        return [f"{obj.name} is dented in the bake, which only a local mesh can show. Make it one"]
    return show(obj, bake, name, metres)


def show(obj: Any, bake: pliant.Bake, name: str, metres: float) -> list[str]:
    """For a local mesh that is known to be dented."""
    rig = helper_objects.append(obj)
    mesh_cache.connect(rig, bake, name, metres)
    _only_within(rig.modifier.node_group, bake.frames)
    if modifier := next(filter(modifier_kinds.differs_in_renders, obj.modifiers), None):
        return [
            f'Renders show the dents in {obj.name} only if "{modifier.name}" is as in the viewport'
        ]
    return []
