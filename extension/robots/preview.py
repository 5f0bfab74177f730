"""Draws a paused robot's links where the joints aim them, wherever they show somewhere else.

On the start frame Live shows the links themselves there. Later, and in a bake, they show what was
solved. This is only drawn over the viewport, so it can harm neither a cache nor a bake.
"""

from typing import Any

import bpy
import numpy as np

from pliant.arrays import Array

from ..export import robot_parts
from ..geometry import meshes
from ..props import setting_values

_COLOUR = (1.0, 0.55, 0.1, 0.25)
_LEAST_GAP = 1e-3  # Metres. A free link tracks closer than this.
_handles: list[Any] = []


def ghosts(context: Any) -> list[tuple[Array, Array]]:
    """The vertices, in the world, and the triangles of each link to draw."""
    root = robot_parts.root_of(context.object)
    if not root or not root.pliant_robot.preview:
        return []
    depsgraph, found = context.evaluated_depsgraph_get(), []
    least = _LEAST_GAP / setting_values.metres_a_unit(context.scene)
    for link in robot_parts.links(root):
        if not link.visible_get() or link.mode != "OBJECT" or not link.data.polygons:
            continue
        evaluated = link.evaluated_get(depsgraph)
        matrix = np.array(evaluated.matrix_world, np.float32)
        aimed, shown = (
            meshes.read(mesh.vertices, "co", np.float32) @ matrix[:3, :3].T
            for mesh in (link.data, evaluated.data)
        )
        if aimed.shape != shown.shape or abs(aimed - shown).max() > least:
            found.append((aimed + matrix[:3, 3], meshes.triangles(link.data)))
    return found


def _draw() -> None:
    context = bpy.context
    if context.screen.is_animation_playing or not context.space_data.overlay.show_overlays:
        return
    if not (found := ghosts(context)):
        return
    import gpu
    from gpu_extras.batch import batch_for_shader

    shader = gpu.shader.from_builtin("UNIFORM_COLOR")
    shader.uniform_float("color", _COLOUR)
    gpu.state.blend_set("ALPHA")
    for vertices, triangles in found:
        batch_for_shader(shader, "TRIS", {"pos": vertices}, indices=triangles).draw(shader)
    gpu.state.blend_set("NONE")


def attach() -> None:
    _handles.append(bpy.types.SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_VIEW"))


def detach() -> None:
    while _handles:
        bpy.types.SpaceView3D.draw_handler_remove(_handles.pop(), "WINDOW")
