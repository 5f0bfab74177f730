"""The buttons that make a new take from the attached bake: a longer one, or a loop."""

import contextlib
from typing import Any

from bpy import props

import pliant
from pliant.bakes.folders import JOB

from ..playback import bake_folders, baked_bodies
from ..props import time_range
from . import attachment, first_release, jobs, records, takes, unused_bakes, validate
from .operator_bases import BakeOperator
from .operators import Baking
from .shot import describe_shot


def can_extend(scene: Any) -> bool:
    """Whether the range that is simulated begins with the attached bake, and goes beyond it."""
    kept = scene.pliant.bake
    return time_range.first(scene) == kept.first and time_range.last(scene) > kept.last_finished


class PLIANT_OT_extend(Baking):
    """Bake on from the attached bake's last frame to the end of the range, as a new take"""

    bl_idname = "pliant.extend"
    bl_label = "Extend"
    needs_bake = True

    def run(self, context: Any) -> list[str]:
        from pliant.bakes.extending import begin_extension

        scene, kept = context.scene, context.scene.pliant.bake
        if not can_extend(scene):
            raise pliant.InputError(
                f"The bake holds frames {kept.first} to {kept.last_finished}. To extend it, start "
                "the range on the first of those, and end it after the last."
            )
        baked = validate.require_valid(scene, range(kept.first, kept.last_finished + 1))
        bake, folder = validate.attached_bake(scene), bake_folders.new_folder()
        borrowed = [member.object for member in records.borrowed(kept)]
        if locked := [obj for obj in baked_bodies.locked(scene) if obj not in borrowed]:
            raise pliant.InputError(
                f'body "{locked[0].name}": it was simulated in this bake, and is locked. Unlock it '
                "to extend the bake."
            )
        shot = describe_shot(scene, time_range.frames(scene), borrowed)
        shot = first_release.as_read_for(bake, shot)
        begin_extension(bake, baked, shot.scene, folder)
        return self.bake(scene, folder, shot)


class PLIANT_OT_loop(BakeOperator):
    """Blend the end of the attached bake into its start, as a new take"""

    bl_idname = "pliant.loop"
    bl_label = "Loop"
    bl_options = {"UNDO"}
    needs_bake = True
    __annotations__ = {
        "blend": props.IntProperty(
            name="Blend (frames)",
            description="Over how many frames the end is eased. 0 is the last third of the bake",
            min=0,
        )
    }

    def invoke(self, context: Any, _event: Any) -> set[str]:
        self.blend = self._frames(context.scene)
        return context.window_manager.invoke_props_dialog(self)

    def _frames(self, scene: Any) -> int:
        return int(self.blend or max(2, len(attachment.frames(scene)) // 3))

    def run(self, context: Any) -> list[str]:
        from pliant.bakes.looping import loop_bake  # It needs Numba.

        scene, bake = context.scene, validate.attached_bake(context.scene)
        looped = loop_bake(bake, bake_folders.new_folder(), self._frames(scene))
        with contextlib.suppress(OSError):  # With its scene file, Validate forgives rounding.
            bake_folders.copy(bake.folder / JOB, looped.folder / JOB)
        try:
            said = takes.play_variant(scene, looped.folder, "loop")
        except pliant.InputError:
            unused_bakes.discard(looped.folder)
            raise
        jobs.replaced(scene)
        held = (each.name for each in records.borrowed(scene.pliant.bake))
        said += (f'body "{name}": it has a bake of its own, which is not looped' for name in held)
        first, last = looped.frames[0], looped.frames[-1]
        return [f"Frame {last} is now frame {first} again. Play {first} to {last - 1}", *said]


CLASSES = (PLIANT_OT_extend, PLIANT_OT_loop)
