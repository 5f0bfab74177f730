"""The buttons, which are also `bpy.ops.pliant`."""

from typing import Any

import bpy

from . import animation, live, rigs, warmup
from .preparing import Batch
from .redrawing import redraw_sidebars

_POLL_SECONDS = 0.05
# While a batch runs the view can be turned, but nothing can be edited or undone under it.
_LET_THROUGH = ("MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NDOF", "MOUSEMOVE", "TIMER")


def _selected_meshes(context: Any) -> list[Any]:
    return [o for o in context.selected_objects if o.type == "MESH" and not rigs.is_helper(o)]


class _OnSelection(bpy.types.Operator):
    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        if context.mode != "OBJECT":
            cls.poll_message_set("Switch to Object Mode")
        elif Batch.current:
            cls.poll_message_set("Pliant is still preparing")
        elif not _selected_meshes(context):
            cls.poll_message_set("Select a mesh")
        else:
            return True
        return False


class PLIANT_OT_prepare(_OnSelection):
    """Build a cage around each selected mesh and go to the start frame, ready to play"""

    bl_idname = "pliant.prepare"
    bl_label = "Prepare"

    def _begin(self, context: Any) -> Batch:
        # Going to the start frame also brings animated parents and shape keys there.
        context.scene.frame_set(context.scene.frame_start)
        return Batch(_selected_meshes(context))

    def execute(self, context: Any) -> set[str]:
        batch = self._begin(context)
        while not batch.is_done:
            batch.work(context.scene, None)
        return self._conclude(context, batch)

    def invoke(self, context: Any, _event: Any) -> set[str]:
        if bpy.app.background:
            return self.execute(context)
        if context.screen.is_animation_playing:
            bpy.ops.screen.animation_cancel(restore_frame=False)
        Batch.current = self._begin(context)
        self._timer = context.window_manager.event_timer_add(_POLL_SECONDS, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[str]:
        batch = Batch.current
        assert batch
        if event.type == "TIMER" and warmup.progress() is None:
            try:
                batch.work(context.scene, _POLL_SECONDS / 2)
            except BaseException:
                self.cancel(context)
                raise
        if batch.is_done or event.type == "ESC":
            self.cancel(context)
            return self._conclude(context, batch)
        context.workspace.status_text_set(f"Pliant: {batch.progress[1]}. Esc cancels")
        redraw_sidebars()
        return {"PASS_THROUGH"} if event.type.startswith(_LET_THROUGH) else {"RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        Batch.current = None
        context.window_manager.event_timer_remove(self._timer)
        if context.workspace:
            context.workspace.status_text_set(None)
        redraw_sidebars()

    def _conclude(self, context: Any, batch: Batch) -> set[str]:
        for failure in batch.failures:
            self.report({"WARNING" if batch.prepared else "ERROR"}, failure)
        if not batch.prepared:
            return {"CANCELLED"}
        scene = context.scene
        scene.render.use_lock_interface = True  # Live writes to its helpers during a render.
        live.release_unused()
        scene.frame_set(scene.frame_start)
        stopped = [] if batch.is_done else ["Cancelled the rest"]
        said = [f"Prepared {', '.join(batch.prepared)}", *stopped, *batch.messages]
        if batch.failures:
            said.append(f"Failed: {' '.join(batch.failures)}")
        self.report({"WARNING" if batch.failures else "INFO"}, ". ".join(said))
        return {"FINISHED"}


class PLIANT_OT_remove(_OnSelection):
    """Take Pliant's modifier, helpers, settings and keys off the selected meshes"""

    bl_idname = "pliant.remove"
    bl_label = "Remove"

    def execute(self, context: Any) -> set[str]:
        for obj in _selected_meshes(context):
            if obj.library or obj.override_library:
                self.report({"WARNING"}, f"{obj.name} is linked. Remove Pliant in its own file.")
                continue
            rigs.detach(obj)
            animation.clear(obj)
            obj.property_unset("pliant")
        live.release_unused()
        return {"FINISHED"}


class _OnPins(bpy.types.Operator):
    bl_options = {"UNDO", "INTERNAL"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.object is not None and context.object.type == "MESH"


class PLIANT_OT_pin_group_add(_OnPins):
    """Pin with another vertex group. Where groups overlap, the highest weight wins"""

    bl_idname = "pliant.pin_group_add"
    bl_label = "Add Group"

    def execute(self, context: Any) -> set[str]:
        context.object.pliant.more_pin_groups.add()
        return {"FINISHED"}


class PLIANT_OT_pin_group_remove(_OnPins):
    """Stop pinning with this vertex group. The group itself is kept"""

    bl_idname = "pliant.pin_group_remove"
    bl_label = "Remove Group"
    __annotations__ = {"index": bpy.props.IntProperty(min=0)}

    def execute(self, context: Any) -> set[str]:
        context.object.pliant.more_pin_groups.remove(self.index)
        context.object.update_tag()
        return {"FINISHED"}


CLASSES = (PLIANT_OT_prepare, PLIANT_OT_remove, PLIANT_OT_pin_group_add, PLIANT_OT_pin_group_remove)
