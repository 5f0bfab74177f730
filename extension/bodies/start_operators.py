"""Start from This Frame, and its Clear."""

from typing import Any

import bpy

from pliant import PliantError

from ..controls import wording
from ..controls.widgets import count
from ..live import drag_session, manager
from ..playback import baked_bodies, start_state
from ..props import time_range
from ..window import modal_jobs
from . import start_taking


def with_states(scene: Any) -> list[Any]:
    """A locked body keeps its state, with which its bake was made."""
    found = (obj for obj in scene.objects if start_state.holder(obj) and not obj.library)
    return [obj for obj in found if not baked_bodies.is_locked(obj)]


def _start_again(context: Any, bodies: list[Any]) -> str:
    """Returns what is left to do. A bake goes on showing what it holds."""
    if not (is_baked := any(map(baked_bodies.is_baked, bodies))):
        modal_jobs.stop_playback(context)
        context.scene.frame_set(time_range.first(context.scene))
    manager.release_unused()
    return ". Bake again to see it" * is_baked


class PLIANT_OT_start_from_frame(bpy.types.Operator):
    """Have the bodies start where they are on this frame, and as fast. Their meshes and rest \
shapes stay as they are"""

    bl_idname = "pliant.start_from_frame"
    bl_label = "Start from This Frame"
    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        if context.mode != "OBJECT":
            cls.poll_message_set("Switch to Object Mode")
        elif drag_session.is_armed():
            cls.poll_message_set("Turn Drag off")
        elif time_range.is_at_start(context.scene):
            cls.poll_message_set("Play or bake, and go to the frame that it should start as")
        else:
            return True
        return False

    def execute(self, context: Any) -> set[str]:
        frame = start_taking.frame_on_show(context.scene)
        try:
            bodies, moved = start_taking.take(context.scene)
        except PliantError as error:
            self.report({"ERROR"}, wording.for_report(self, [str(error)])[0])
            return {"CANCELLED"}
        whom = bodies[0].name if len(bodies) == 1 else count(len(bodies), "object")
        said = f"{whom} will start as on frame {frame}{_start_again(context, bodies)}"
        if moved:
            more = f" and {count(len(moved) - 1, 'other')} are" if moved[1:] else " is"
            said += (
                f". But {moved[0].name}{more} elsewhere on the start frame. To go on from here, "
                f"start an Own Range on frame {frame}"
            )
        self.report({"WARNING" if moved else "INFO"}, said)
        return {"FINISHED"}


class PLIANT_OT_clear_start_state(bpy.types.Operator):
    """Start as modelled again"""

    bl_idname = "pliant.clear_start_state"
    bl_label = "Clear Start State"
    bl_options = {"UNDO"}
    __annotations__ = {
        "only_active": bpy.props.BoolProperty(
            description="Leave the other bodies' states", options={"HIDDEN", "SKIP_SAVE"}
        )
    }

    def execute(self, context: Any) -> set[str]:
        found = with_states(context.scene)
        bodies = [obj for obj in found if obj == context.object or not self.only_active]
        if not bodies:
            self.report(
                {"WARNING"}, "There is no start state to clear. A locked body keeps its own"
            )
            return {"CANCELLED"}
        for obj in bodies:
            obj.pliant.start_state = None
        self.report({"INFO"}, f"Cleared the start state{_start_again(context, bodies)}")
        return {"FINISHED"}


CLASSES = (PLIANT_OT_start_from_frame, PLIANT_OT_clear_start_state)
