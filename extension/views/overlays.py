"""Draws the selected bodies' simulation meshes, fixed nodes and thickness guides."""

from collections.abc import Callable
from typing import Any, NamedTuple

import bpy
import numpy as np

from pliant.arrays import Array

from ..export import members
from ..playback import helper_objects
from ..props import setting_values
from ..window import shaders
from . import display_data, guides
from .display_data import Source


class _Style(NamedTuple):
    points: Callable[[Source, Array], Array]
    primitive: str
    colour: tuple[float, ...]
    pixels: float
    is_hidden_by_surfaces: bool


_STYLES = {
    "mesh": _Style(guides.mesh_lines, "LINES", (0.1, 0.85, 1, 0.7), 1, True),
    "thickness": _Style(guides.thickness_lines, "LINES", (1, 0.8, 0.1, 1), 2, False),
    "fixed": _Style(guides.fixed_points, "POINTS", (1, 0.1, 0.1, 1), 6, False),
}
_NEARER = 1e-3  # Of the view's distance, so that lines on a surface are not lost in it.
# By rig and overlay: the source that it was made from, and its batch unless it is empty.
batches: dict[tuple[int, str], tuple[Source, Any]] = {}


def forget() -> None:
    """After an edit or a change of frame. Turning the view is neither."""
    batches.clear()


def wanted(context: Any) -> list[tuple[helper_objects.Rig, Source, str]]:
    scene = context.scene
    names = [name for name in _STYLES if getattr(scene.pliant.overlays, name)]
    if not names or context.mode.startswith("EDIT"):
        return []
    depsgraph, found = context.evaluated_depsgraph_get(), []
    for rig in helper_objects.every_rig(context.selected_objects):
        is_shown = rig.is_whole and members.is_body(rig.obj) and rig.modifier.show_viewport
        if is_shown and isinstance(source := display_data.of(scene, rig, depsgraph), Source):
            found += [(rig, source, name) for name in names]
    return found


def points(context: Any, rig: helper_objects.Rig, source: Source, name: str) -> Array:
    """In the world, in Blender units."""
    nodes = display_data.nodes(context.scene, rig, source, context.evaluated_depsgraph_get())
    found = np.zeros((0, 3)) if nodes is None else _STYLES[name].points(source, nodes)
    return (found / setting_values.metres_a_unit(context.scene)).astype(np.float32)


def _shader(style: _Style) -> Any:
    bound = shaders.for_lines if style.primitive == "LINES" else shaders.for_points
    return bound(style.colour, style.pixels)


def draw() -> None:
    context = bpy.context
    if not context.space_data.overlay.show_overlays or not (found := wanted(context)):
        return
    import gpu
    from gpu_extras.batch import batch_for_shader

    view, projection = context.region_data, gpu.matrix.get_projection_matrix()
    projection[2][3] -= _NEARER * abs(
        projection[2][3] if view.is_perspective else projection[2][2] * view.view_distance
    )
    gpu.state.blend_set("ALPHA")
    with gpu.matrix.push_pop_projection():
        gpu.matrix.load_projection_matrix(projection)
        for rig, source, name in found:
            style, key = _STYLES[name], (rig.key, name)
            shader = _shader(style)
            if key not in batches or batches[key][0] is not source:
                content = {"pos": points(context, rig, source, name)}
                is_empty = not len(content["pos"])
                batch = None if is_empty else batch_for_shader(shader, style.primitive, content)
                batches[key] = source, batch
            is_tested = style.is_hidden_by_surfaces and not context.space_data.shading.show_xray
            gpu.state.depth_test_set("LESS_EQUAL" if is_tested else "NONE")
            if (batch := batches[key][1]) is not None:
                batch.draw(shader)
    gpu.state.depth_test_set("NONE")
    gpu.state.point_size_set(1)
    gpu.state.blend_set("NONE")
