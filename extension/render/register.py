"""All that rendering adds to Blender's interface."""

from typing import Any

import bpy
from bpy.app.handlers import persistent

from ..bake import attachment
from ..controls.widgets import Panel, fields, say
from ..window import modal_jobs
from . import operators, properties, queue


def _draw_progress(layout: Any) -> None:
    if render := queue.running:
        row = layout.row(align=True)
        row.progress(factor=render.done / render.total, text=render.status)
        row.operator("pliant.render_cancel", text="", icon="X")


def _draw_in_status_bar(header: Any, _context: Any) -> None:
    if queue.running:
        row = header.layout.row()
        row.ui_units_x = 10
        _draw_progress(row)


class PLIANT_PT_render(Panel):
    bl_label = "Render"
    bl_parent_id = "PLIANT_PT_bake"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout, settings = self.layout, context.scene.pliant_render
        if not attachment.is_attached(context.scene):
            say(layout, context, ["These render a bake. Press Bake first."], "INFO")
        layout.label(text="Validate and Render")
        row = layout.row(align=True)
        row.operator("pliant.render", text="Image", icon="RENDER_STILL")
        row.operator("pliant.render", text="Animation", icon="RENDER_ANIMATION").animation = True

        layout.label(text="Background Queue")
        fields(layout, settings, "follows_timeline", "frame_start", "frame_end", "output")
        column = layout.column()
        for index, entry in enumerate(settings.cameras):
            row = column.row(align=True)
            row.prop(entry, "enabled", text="")
            row.prop(entry, "camera", text="")
            row.operator("pliant.render_camera_remove", text="", icon="REMOVE").index = index
        column.operator("pliant.render_camera_add", icon="ADD")
        _draw_progress(layout)
        row = layout.row(align=True)
        row.operator("pliant.render_queue", text="Queue", icon="RENDERLAYERS")
        row.operator("pliant.render_queue", text="Resume", icon="PLAY").resume = True
        fields(layout, settings, "job")
        if queue.last:
            say(layout, context, [queue.last[1]], queue.last[0])


CLASSES = (*properties.CLASSES, *operators.CLASSES, PLIANT_PT_render)
_register_classes, _unregister_classes = bpy.utils.register_classes_factory(CLASSES)


@persistent
def _before_load(*_: Any) -> None:
    queue.forget()


def attach() -> None:
    _register_classes()
    bpy.types.Scene.pliant_render = bpy.props.PointerProperty(type=properties.PliantRender)
    bpy.app.handlers.load_pre.append(_before_load)
    bpy.types.STATUSBAR_HT_header.append(_draw_in_status_bar)
    modal_jobs.cancel_on_escape("pliant.render_cancel")


def detach() -> None:
    queue.forget()
    bpy.types.STATUSBAR_HT_header.remove(_draw_in_status_bar)
    bpy.app.handlers.load_pre.remove(_before_load)
    del bpy.types.Scene.pliant_render
    _unregister_classes()
