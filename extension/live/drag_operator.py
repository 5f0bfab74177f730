"""The Drag button: the mouse, the clock and the line that `dragging.py` is driven and shown by."""

from __future__ import annotations

import time
from typing import Any

import bpy
import numpy as np

import pliant

from ..playback import helper_objects
from ..window import modal_jobs, shaders
from ..window.redraw import redraw_status_bars, redraw_viewports
from . import drag_session
from .picking import View

_TICK_SECONDS = 1 / 240
_COLOUR, _LINE_PIXELS, _RING_PIXELS = (1.0, 0.75, 0.1, 1.0), 2.5, 7.0
_HINT = "Pliant: click a body to drag it, and let go to throw it. Esc ends"

_drawing: Any = None
_last_tick = 0.0


def _draw() -> None:
    import gpu
    from gpu_extras.batch import batch_for_shader

    session, region = drag_session.current, bpy.context.region
    if not session or session.is_over or not session.hold or session.scene != bpy.context.scene:
        return
    held, target = View.of(region).pixels(np.array([session.held_point(), session.hold.target]))
    scale, angles = bpy.context.preferences.system.ui_scale, np.linspace(0, 2 * np.pi, 25)
    ring = held + scale * _RING_PIXELS * np.column_stack([np.cos(angles), np.sin(angles)])
    shader = shaders.for_lines(_COLOUR, _LINE_PIXELS)
    gpu.state.blend_set("ALPHA")
    for line in (ring, (held, target)):
        batch_for_shader(shader, "LINE_STRIP", {"pos": [(x, y, 0) for x, y in line]}).draw(shader)
    gpu.state.blend_set("NONE")


def _tick() -> float | None:
    """An application timer goes on while the view is being turned, and an operator's does not."""
    global _last_tick
    session, windows = drag_session.current, bpy.context.window_manager.windows
    if session and any(window.scene == session.scene for window in windows):
        before, _last_tick = _last_tick, time.perf_counter()
        if not bpy.app.is_job_running("RENDER"):
            session.advance(_last_tick - before)
        if not session.is_over:
            return _TICK_SECONDS
    _tidy()
    return None


def _tidy() -> None:
    global _drawing
    drag_session.stop()
    if _drawing:
        bpy.types.SpaceView3D.draw_handler_remove(_drawing, "WINDOW")
        _drawing = None
        redraw_status_bars()
        redraw_viewports()


def put_away() -> None:
    if bpy.app.timers.is_registered(_tick):
        bpy.app.timers.unregister(_tick)
    _tidy()


def _viewport_at(screen: Any, x: int, y: int) -> tuple[Any, Any] | None:
    """The 3D viewport and its main region, unless a sidebar or a header covers that point."""
    for area in screen.areas:
        under = [r for r in area.regions if 0 <= x - r.x < r.width and 0 <= y - r.y < r.height]
        if area.type == "VIEW_3D" and [region.type for region in under] == ["WINDOW"]:
            return area, under[0]
    return None


class PLIANT_OT_drag(bpy.types.Operator):
    """Grab live bodies with the mouse and throw them, while the timeline waits. Esc ends it"""

    bl_idname = "pliant.drag"
    bl_label = "Drag"

    @classmethod
    def poll(cls, context: Any) -> bool:
        if bpy.app.background or not context.window:
            cls.poll_message_set("Drag needs a window")
        elif context.mode != "OBJECT":
            cls.poll_message_set("Switch to Object Mode")
        elif not drag_session.is_armed() and not helper_objects.rigs_in(context.scene.objects):
            cls.poll_message_set("Prepare a body that is not baked")
        else:
            return True
        return False

    def execute(self, context: Any) -> set[str]:
        global _drawing, _last_tick
        was_armed = drag_session.is_armed()
        put_away()
        if was_armed:
            return {"FINISHED"}
        modal_jobs.stop_playback(context)
        try:
            self._session = drag_session.start(context.scene)
        except pliant.PliantError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        _drawing = bpy.types.SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_PIXEL")
        _last_tick = time.perf_counter()
        bpy.app.timers.register(_tick, persistent=True)
        context.workspace.status_text_set_internal(_HINT)
        context.window_manager.modal_handler_add(self)
        redraw_viewports()
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[str]:
        session = self._session
        if session.is_over:
            return {"CANCELLED", "PASS_THROUGH"}
        if event.type == "ESC" and event.value == "PRESS":
            put_away()
            return {"FINISHED"}
        if event.type == "WINDOW_DEACTIVATE":
            session.release()
        elif session.hold and event.type == "LEFTMOUSE" and event.value == "RELEASE":
            session.release()
            return {"RUNNING_MODAL"}
        elif session.hold and event.type == "MOUSEMOVE":
            self._move(context, event)
        elif event.type == "LEFTMOUSE" and event.value == "PRESS" and self._grab(context, event):
            return {"RUNNING_MODAL"}
        return {"PASS_THROUGH"}

    def _grab(self, context: Any, event: Any) -> bool:
        """With Alt, some keymaps turn the view."""
        x, y = event.mouse_x, event.mouse_y
        if event.alt or not (found := _viewport_at(context.screen, x, y)):
            return False
        area, region = found
        self._region = region.as_pointer()  # Only ever compared: the region may be closed.
        return self._session.grab(
            View.of(region),
            (x - region.x, y - region.y),
            lambda obj: obj.visible_get(viewport=area.spaces.active),
        )

    def _move(self, context: Any, event: Any) -> None:
        viewports = (area for area in context.screen.areas if area.type == "VIEW_3D")
        for region in (region for area in viewports for region in area.regions):
            if region.as_pointer() == self._region:
                pixel = (event.mouse_x - region.x, event.mouse_y - region.y)
                self._session.move(View.of(region), pixel)
                region.tag_redraw()

    def cancel(self, _context: Any) -> None:
        """Its window is closing, or its file. The timer tidies up."""
        self._session.abandon()


CLASSES = (PLIANT_OT_drag,)
