"""Bake, and the buttons that look after a bake."""

from pathlib import Path
from typing import Any

import bpy

import pliant

from ..controls.widgets import megabytes
from ..playback import bake_folders
from ..window import modal_jobs
from ..window.redraw import redraw_sidebars
from . import attachment, jobs, takes, unused_bakes, validate
from .operator_bases import BakeOperator, Deleting, LongOperator, OnFolder
from .shot import Shot, timeline_of


def _attached(scene: Any, messages: list[str]) -> list[str]:
    kept = scene.pliant.bake
    headline = f"Baked frames {kept.first} to {kept.last_finished}"
    if spare := unused_bakes.unused():
        headline += f". Unused bakes take {megabytes(sum(spare.values()))}"
    return [headline, *messages]


def _interrupted() -> Path:
    unused_bakes.forget()
    if not (folder := unused_bakes.interrupted()):
        raise pliant.InputError("No bake of this file was interrupted. Press Bake.")
    return folder


class Baking(LongOperator):
    bl_options = {"UNDO"}

    def bake(self, scene: Any, resumed: Path | None, shot: Shot | None = None) -> list[str]:
        jobs.start(scene, resumed, shot)
        if self.blocks:
            return _attached(scene, jobs.wait())
        modal_jobs.watch(jobs.poll)
        return []


class PLIANT_OT_bake(Baking):
    """Simulate the frame range with the chosen solver, into a new folder beside the file"""

    bl_idname = "pliant.bake"
    bl_label = "Bake"

    def run(self, context: Any) -> list[str]:
        return self.bake(context.scene, None)


class PLIANT_OT_resume(Baking):
    """Go on with the interrupted bake from its last checkpoint"""

    bl_idname = "pliant.resume"
    bl_label = "Resume"

    def run(self, context: Any) -> list[str]:
        return self.bake(context.scene, _interrupted())


class PLIANT_OT_cancel(bpy.types.Operator):
    """Stop baking. The finished frames are kept, and so is the bake that is attached"""

    bl_idname = "pliant.cancel"
    bl_label = "Cancel Bake"

    @classmethod
    def poll(cls, _context: Any) -> bool:
        cls.poll_message_set("No bake is running")
        return jobs.running is not None

    def invoke(self, context: Any, event: Any) -> set[str]:
        if event.type == "ESC" and modal_jobs.is_escape_taken(context):
            return {"PASS_THROUGH"}
        return self.execute(context)

    def execute(self, _context: Any) -> set[str]:
        if not jobs.cancel():
            return {"CANCELLED"}
        redraw_sidebars()
        self.report({"INFO"}, "Cancelled the bake")
        return {"FINISHED"}


class PLIANT_OT_play_finished(BakeOperator):
    """Attach the frames that the interrupted bake finished. The attached bake's files are kept"""

    bl_idname = "pliant.play_finished"
    bl_label = "Play Finished Frames"
    bl_options = {"UNDO"}

    def run(self, context: Any) -> list[str]:
        bake = unused_bakes.finished_frames(_interrupted())
        return _attached(context.scene, jobs.attach(context.scene, bake))


class PLIANT_OT_validate(BakeOperator):
    """Check every byte of the bake, and that it still matches the scene and plays as attached"""

    bl_idname = "pliant.validate"
    bl_label = "Validate"
    needs_rest = False

    def run(self, context: Any) -> list[str]:
        validate.require_valid(context.scene)
        held, wanted = attachment.frames(context.scene), timeline_of(context.scene)
        said = ["The bake is whole and matches the scene"]
        if wanted[0] < held[0] or wanted[-1] > held[-1]:
            said.append(f"The range reaches beyond the baked frames, {held[0]} to {held[-1]}")
        return said


class PLIANT_OT_detach(BakeOperator):
    """Stop playing the bake and go back to Live. Its files are kept, and locked bodies play on"""

    bl_idname = "pliant.detach"
    bl_label = "Detach"
    bl_options = {"UNDO"}
    needs_rest = False

    def run(self, context: Any) -> list[str]:
        jobs.detach(context.scene)
        return []


class PLIANT_OT_free(Deleting):
    """Detach the bake and delete its files"""

    bl_idname = "pliant.free"
    bl_label = "Free"
    bl_options = {"UNDO"}
    needs_bake = True

    def run(self, context: Any) -> list[str]:
        folder = attachment.folder(context.scene)
        if owner := bake_folders.other_owner(folder):
            jobs.detach(context.scene)
            return ["Detached the bake", f"Its files belong to {owner}, and are kept"]
        if users := takes.users(context.scene, folder.name):
            jobs.detach(context.scene)
            return ["Detached the bake", f"Its files are kept for {', '.join(users)}"]
        freed = unused_bakes.free(folder)
        jobs.detach(context.scene)
        if (place := takes.place_of(context.scene, folder.name)) is not None:
            takes.remove(context.scene, place)
        return [f"Freed {megabytes(freed)}"]


class PLIANT_OT_free_unused(Deleting):
    """Delete this file's earlier, detached and interrupted bakes, but for kept and locked takes"""

    bl_idname = "pliant.free_unused"
    bl_label = "Free Unused Bakes"
    bl_options = {"UNDO"}

    def run(self, _context: Any) -> list[str]:
        unused_bakes.forget()
        freed, kept = 0, []
        for folder in unused_bakes.unused():
            try:
                freed += unused_bakes.free(folder)
            except pliant.InputError as error:
                kept.append(str(error))
        takes.release_unused()
        return [f"Freed {megabytes(freed)}", *kept]


class PLIANT_OT_attach(OnFolder):
    """Play a bake of this scene that was detached, or made elsewhere from its scene file"""

    bl_idname = "pliant.attach"
    bl_label = "Attach Bake"
    bl_options = {"UNDO"}

    def run(self, context: Any) -> list[str]:
        bake = pliant.open_bake(self.folder)
        return _attached(context.scene, jobs.attach(context.scene, bake))


CLASSES = (
    PLIANT_OT_bake, PLIANT_OT_resume, PLIANT_OT_cancel, PLIANT_OT_play_finished, PLIANT_OT_validate,
    PLIANT_OT_detach, PLIANT_OT_free, PLIANT_OT_free_unused, PLIANT_OT_attach,
)  # fmt: skip
