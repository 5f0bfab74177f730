"""Validate and Render, and the buttons of the queue."""

from typing import Any

import bpy
from bpy import props

import pliant

from ..bake import jobs, validate
from ..bake.operator_bases import LongOperator
from ..window import modal_jobs
from ..window.redraw import redraw_sidebars
from . import job_setup, queue


class _Rendering(LongOperator):
    needs_rest = False


def _switch(name: str, description: str) -> Any:
    return props.BoolProperty(name=name, description=description, options={"SKIP_SAVE"})


class PLIANT_OT_render(_Rendering):
    """Validate the bake, and render only if it is whole, current and holds the frames"""

    bl_idname = "pliant.render"
    bl_label = "Validate and Render"
    __annotations__ = {
        "animation": _switch("Animation", "Render the timeline's frames, not only this one"),
        "write_still": _switch("Write Image", "Save a single frame to the output path"),
    }

    def run(self, context: Any) -> list[str]:
        scene = context.scene
        frames = range(scene.frame_current, scene.frame_current + 1)
        if self.animation:
            frames = range(scene.frame_start, scene.frame_end + 1, scene.frame_step)
        job_setup.require_camera(scene)
        validate.require_valid(scene, frames)
        manner = "EXEC_DEFAULT" if self.blocks else "INVOKE_DEFAULT"
        try:
            how = bpy.ops.render.render(
                manner, animation=self.animation, write_still=self.write_still
            )
        except RuntimeError as error:
            raise pliant.PliantError(str(error).removeprefix("Error: ").strip()) from None
        if "CANCELLED" in how:
            raise pliant.PliantError("Blender did not start the render. Is another one running?")
        return []


class PLIANT_OT_render_queue(_Rendering):
    """Validate the bake, and render a snapshot of the file to PNG images in the background"""

    bl_idname = "pliant.render_queue"
    bl_label = "Queue Render"
    __annotations__ = {
        "resume": _switch("Resume", "Render the missing and damaged images of an earlier snapshot")
    }

    @classmethod
    def poll(cls, _context: Any) -> bool:
        cls.poll_message_set("A queued render is running")
        return queue.running is None

    @classmethod
    def description(cls, _context: Any, options: Any) -> str:
        return options.bl_rna.properties["resume"].description if options.resume else ""

    def run(self, context: Any) -> list[str]:
        queue.start(context.scene, self.resume)
        if self.blocks:
            return [queue.wait()]
        modal_jobs.watch(queue.poll)
        return []


class PLIANT_OT_render_cancel(bpy.types.Operator):
    """Stop the queued render. The finished images are kept, and it can be resumed"""

    bl_idname = "pliant.render_cancel"
    bl_label = "Cancel Render"

    @classmethod
    def poll(cls, _context: Any) -> bool:
        cls.poll_message_set("No queued render is running")
        return queue.running is not None

    def invoke(self, context: Any, event: Any) -> set[str]:
        if event.type == "ESC" and (jobs.running or modal_jobs.is_escape_taken(context)):
            return {"PASS_THROUGH"}
        return self.execute(context)

    def execute(self, _context: Any) -> set[str]:
        queue.stop()
        redraw_sidebars()
        self.report({"INFO"}, "Cancelled the render. Its finished images are kept")
        return {"FINISHED"}


class PLIANT_OT_render_camera_add(bpy.types.Operator):
    """Render with another camera. With none listed, the queue uses the scene's own"""

    bl_idname = "pliant.render_camera_add"
    bl_label = "Add Camera"
    bl_options = {"UNDO", "INTERNAL"}

    def execute(self, context: Any) -> set[str]:
        scene = context.scene
        listed = [entry.camera for entry in scene.pliant_render.cameras]
        offers = (context.object, scene.camera, *scene.objects)
        cameras = (obj for obj in offers if obj and obj.type == "CAMERA" and obj not in listed)
        scene.pliant_render.cameras.add().camera = next(cameras, None)
        return {"FINISHED"}


class PLIANT_OT_render_camera_remove(bpy.types.Operator):
    """Take this camera off the list. The camera itself is kept"""

    bl_idname = "pliant.render_camera_remove"
    bl_label = "Remove Camera"
    bl_options = {"UNDO", "INTERNAL"}
    __annotations__ = {"index": props.IntProperty(min=0)}

    def execute(self, context: Any) -> set[str]:
        context.scene.pliant_render.cameras.remove(self.index)
        return {"FINISHED"}


CLASSES = (
    PLIANT_OT_render, PLIANT_OT_render_queue, PLIANT_OT_render_cancel, PLIANT_OT_render_camera_add,
    PLIANT_OT_render_camera_remove,
)  # fmt: skip
