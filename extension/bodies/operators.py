"""Prepare and Remove, which make objects into bodies and back."""

from typing import Any

import bpy

from ..bake import attachment, takes, unused_bakes
from ..controls import wording
from ..export import keyed_settings, members
from ..live import manager
from ..live.prepare_batch import Batch
from ..playback import helper_objects, tubes
from ..props import seams, time_range
from ..window import modal_jobs
from ..window.redraw import redraw_sidebars
from .starting_values import FirstUse

POLL_SECONDS = 0.05
# While a batch runs the view can be turned, but nothing can be edited or undone under it.
LET_THROUGH = ("MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NDOF", "MOUSEMOVE", "TIMER")


def selection(context: Any) -> list[Any]:
    """Its meshes and colliders."""
    found = filter(members.can_collide, context.selected_objects)
    return [o for o in found if o.type == "MESH" or members.is_collider(context.scene, o)]


class OnSelection(bpy.types.Operator):
    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        if context.mode != "OBJECT":
            cls.poll_message_set("Switch to Object Mode")
        elif Batch.current:
            cls.poll_message_set("Pliant is still preparing")
        elif not selection(context):
            cls.poll_message_set("Select a mesh")
        else:
            return True
        return False


class PLIANT_OT_prepare(OnSelection):
    """Mesh and bind each selected body and go to the start frame, ready to play"""

    bl_idname = "pliant.prepare"
    bl_label = "Prepare"
    __annotations__ = {
        "starting_values": bpy.props.BoolProperty(
            description="Give new bodies a ground if they have nothing to land on",
            options={"HIDDEN", "SKIP_SAVE"},
        )
    }

    def _begin(self, context: Any) -> Batch:
        self._first_use = FirstUse(context.scene)
        # Going to the start frame also brings animated parents and shape keys there.
        context.scene.frame_set(time_range.first(context.scene))
        return Batch(selection(context))

    def execute(self, context: Any) -> set[str]:
        batch = self._begin(context)
        while not batch.is_done:
            batch.work(context.scene, POLL_SECONDS)
        return self._conclude(context, batch)

    def invoke(self, context: Any, _event: Any) -> set[str]:
        if bpy.app.background:
            return self.execute(context)
        modal_jobs.stop_playback(context)
        Batch.current = self._begin(context)
        self._timer = context.window_manager.event_timer_add(POLL_SECONDS, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[str]:
        batch = Batch.current
        assert batch
        if event.type == "TIMER" and batch.is_ready(context.scene):
            try:
                batch.work(context.scene, POLL_SECONDS / 2)
            except BaseException:
                self.cancel(context)
                raise
        if batch.is_done or event.type == "ESC":
            self.cancel(context)
            return self._conclude(context, batch)
        context.workspace.status_text_set(f"Pliant: {batch.progress[1]}. Esc cancels")
        redraw_sidebars()
        return {"PASS_THROUGH"} if event.type.startswith(LET_THROUGH) else {"RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        Batch.current = None
        context.window_manager.event_timer_remove(self._timer)
        if context.workspace:
            context.workspace.status_text_set(None)
        redraw_sidebars()

    def _conclude(self, context: Any, batch: Batch) -> set[str]:
        batch.failures = wording.for_report(self, batch.failures)
        batch.messages = wording.for_report(self, batch.messages)
        for failure in batch.failures:
            self.report({"WARNING" if batch.prepared else "ERROR"}, failure)
        if not batch.prepared:
            return {"CANCELLED"}
        scene = context.scene
        scene.render.use_lock_interface = True  # Live writes to its helpers during a render.
        if self.starting_values:
            batch.messages += self._first_use.choose(scene)
        manager.release_unused()
        scene.frame_set(time_range.first(scene))
        stopped = [] if batch.is_done else ["Cancelled the rest"]
        said = [f"Prepared {', '.join(batch.prepared)}", *stopped, *batch.messages]
        if batch.failures:
            said.append(f"Failed: {' '.join(batch.failures)}")
        self.report({"WARNING" if batch.failures else "INFO"}, ". ".join(said))
        return {"FINISHED"}


class PLIANT_OT_remove(OnSelection):
    """Take Pliant's modifier, helpers, settings and keys off the selected objects"""

    bl_idname = "pliant.remove"
    bl_label = "Remove"

    def execute(self, context: Any) -> set[str]:
        for obj in selection(context):
            if obj.library or obj.override_library:
                self.report({"WARNING"}, f"{obj.name} is linked. Remove Pliant in its own file.")
                continue
            helper_objects.detach(obj)
            tubes.remove(obj)
            if obj.type == "MESH":
                seams.remove_all(obj)
            members.uncollect(context.scene, obj)
            for scene in bpy.data.scenes:
                attachment.drop(scene, obj)
                takes.drop(scene, obj)
            keyed_settings.clear(obj)
            obj.property_unset("pliant")
        attachment.release_unused()
        takes.release_unused()
        unused_bakes.forget()
        manager.release_unused()
        return {"FINISHED"}


CLASSES = (PLIANT_OT_prepare, PLIANT_OT_remove)
