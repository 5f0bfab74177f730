"""Shows where the start frame is tangled: marks in the viewport, and a way to select each place."""

from __future__ import annotations

from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy import props

from pliant.model.overlap import Overlap

from ..bake import attachment, quality
from ..controls.widgets import Panel, fields, say
from ..export import members
from ..geometry import shapes
from ..live import manager
from ..props import setting_values, time_range
from ..window import shaders
from ..window.redraw import redraw_viewports
from ..window.selection import edit_only, select_only

_COLOUR, _LINE_PIXELS, _MARK_SIZE = (1.0, 0.15, 0.45, 0.9), 2.0, 0.004  # Of the view's distance.
_MOST_ROWS = 8
_drawing: Any = None


class Tangle(NamedTuple):
    overlap: Overlap
    objects: tuple[Any, ...]  # Of its two bodies. One that is gone is None.


def tangles_of(scene: Any) -> list[Tangle]:
    """Those of the context scene's bake, or else of Live's run."""
    if attachment.is_attached(scene):
        if isinstance(found := quality.shown(scene), str):
            return []
        report, names = found
        return [
            Tangle(each, tuple(quality.object_of(scene, names, name) for name in each.bodies))
            for each in report.overlaps
        ]
    run = manager.player(scene).run
    if not run or not run.simulation.overlaps:
        return []
    objects = {obj.name_full: obj for obj in scene.objects}
    return [Tangle(each, tuple(map(objects.get, each.bodies))) for each in run.simulation.overlaps]


def marks(context: Any) -> Any:
    """The points to mark, in Blender units. They are where the bodies start, so only then."""
    scene, points = context.scene, [np.zeros((0, 3))]
    if context.window_manager.pliant_mark_tangles and scene.frame_current <= time_range.first(
        scene
    ):
        points += [each.overlap.points for each in tangles_of(scene)]
    return np.concatenate(points) / setting_values.metres_a_unit(scene)


def _draw() -> None:
    import gpu
    from gpu_extras.batch import batch_for_shader

    context = bpy.context
    if not context.space_data.overlay.show_overlays or not len(points := marks(context)):
        return
    arms = _MARK_SIZE * context.region_data.view_distance * np.kron(np.eye(3), [[1], [-1]])
    ends = (points[:, None] + arms).reshape(-1, 3).astype(np.float32)
    shader = shaders.for_lines(_COLOUR, _LINE_PIXELS)
    gpu.state.blend_set("ALPHA")
    batch_for_shader(shader, "LINES", {"pos": ends}).draw(shader)
    gpu.state.blend_set("NONE")


def _has_own_vertices(context: Any, obj: Any) -> bool:
    """A collider is read after its modifiers, and may be a shape."""
    if obj.type != "MESH" or obj.library or obj.data.library:
        return False
    if not members.is_collider(context.scene, obj):
        return not shapes.is_renumbered(obj)
    shown = obj.evaluated_get(context.evaluated_depsgraph_get()).data
    return obj.pliant.shape == "MESH" and len(shown.vertices) == len(obj.data.vertices)


class PLIANT_OT_select_tangle(bpy.types.Operator):
    """Go to the start frame, and select this body's vertices around the tangle"""

    bl_idname = "pliant.select_tangle"
    bl_label = "Select Tangle"
    bl_options = {"UNDO", "INTERNAL"}
    __annotations__ = {"index": props.IntProperty(min=0), "side": props.IntProperty(min=0, max=1)}

    def execute(self, context: Any) -> set[str]:
        found = tangles_of(context.scene)[self.index :]
        obj = found[0].objects[self.side] if found else None
        if not obj or not obj.visible_get():
            self.report({"ERROR"}, "Its object is hidden or gone. Show it, or play again.")
            return {"CANCELLED"}
        context.scene.frame_set(time_range.first(context.scene))
        if context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        select_only(obj)
        if _has_own_vertices(context, obj):
            edit_only(context, obj, np.array(found[0].overlap.vertices[self.side]))
        self.report({"INFO"}, str(found[0].overlap))
        return {"FINISHED"}


class PLIANT_PT_tangles(Panel):
    bl_label = "Tangled Start"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(tangles_of(context.scene))

    def draw(self, context: Any) -> None:
        layout, found = self.layout, tangles_of(context.scene)
        say(layout, context, ["These start touching or crossing. Click one to see where."], "INFO")
        fields(layout, context.window_manager, "pliant_mark_tangles")
        for index, (overlap, objects) in enumerate(found[:_MOST_ROWS]):
            row = layout.row(align=True)
            for side in range(len(set(overlap.bodies))):
                name = objects[side].name if objects[side] else overlap.bodies[side]
                button = row.operator(
                    "pliant.select_tangle", text=name, icon="RESTRICT_SELECT_OFF", translate=False
                )
                button.index, button.side = index, side
        if len(found) > _MOST_ROWS:
            layout.label(text=f"And {len(found) - _MOST_ROWS:,} more")


def attach() -> None:
    global _drawing
    bpy.types.WindowManager.pliant_mark_tangles = props.BoolProperty(
        name="Marks",
        description="On the start frame, mark where surfaces cross or touch",
        default=True,
        update=lambda _owner, _context: redraw_viewports(),
    )
    _drawing = bpy.types.SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_VIEW")


def detach() -> None:
    bpy.types.SpaceView3D.draw_handler_remove(_drawing, "WINDOW")
    del bpy.types.WindowManager.pliant_mark_tangles


CLASSES = (PLIANT_OT_select_tangle, PLIANT_PT_tangles)
