"""The buttons that lock a body's bake, and that choose among takes."""

from typing import Any

from bpy import props

from pliant import InputError
from pliant.errors import about

from ..controls.widgets import count, megabytes
from ..export.scene_export import label
from ..playback import bake_folders, baked_bodies, helper_objects
from ..props import setting_values
from . import attachment, jobs, records, takes, unused_bakes, watcher
from .operator_bases import BakeOperator, Deleting


class _OnBodies(BakeOperator):
    bl_options = {"UNDO"}
    __annotations__ = {
        "body": props.StringProperty(
            description="An object's name. With none, the selected bodies",
            options={"HIDDEN", "SKIP_SAVE"},
        )
    }

    def bodies(self, context: Any) -> list[Any]:
        helper_objects.separate_copies()
        named = [obj for obj in context.scene.objects if obj.name_full == self.body]
        if self.body and not named:
            raise InputError(f'The scene has no object "{self.body}".')
        if not (found := [*filter(baked_bodies.is_baked, named or context.selected_objects)]):
            whom = f'"{self.body}" plays no' if self.body else "No selected body plays a"
            raise InputError(f"{whom} bake. Bake it first.")
        for obj in found:
            helper_objects.check_attachable(obj)
        return found


class PLIANT_OT_lock(_OnBodies):
    """Keep this body's bake as it is. Later bakes redo only the others, which collide with it"""

    bl_idname = "pliant.lock"
    bl_label = "Lock Bake"

    def run(self, context: Any) -> list[str]:
        bodies = self.bodies(context)
        for obj in bodies:
            with about(label(obj), obj.name_full):
                baked_bodies.shown_source(obj, setting_values.metres_a_unit(context.scene))
        takes.note(context.scene)
        for obj in bodies:
            baked_bodies.set_locked(obj, True)
        return [f"Locked {count(len(bodies), 'bake')}"]


class PLIANT_OT_unlock(_OnBodies):
    """Let the next bake redo this body. Until then it plays the attached take, or else Live"""

    bl_idname = "pliant.unlock"
    bl_label = "Unlock Bake"

    def run(self, context: Any) -> list[str]:
        bodies = [*filter(baked_bodies.is_locked, self.bodies(context))]
        attachment.unlock(context.scene, bodies)
        watcher.forget()
        unused_bakes.forget()
        return [f"Unlocked {count(len(bodies), 'bake')}"]


_INDEX = props.IntProperty(min=0, description="The take's place in the list, from 0")


class PLIANT_OT_play_take(BakeOperator):
    """Play this take. Locked bodies keep their own, and no setting is changed"""

    bl_idname = "pliant.play_take"
    bl_label = "Play Take"
    bl_options = {"UNDO"}
    __annotations__ = {"index": _INDEX}

    def run(self, context: Any) -> list[str]:
        said = takes.play(context.scene, self.index)
        jobs.replaced(context.scene)
        return [f"Playing {takes.at(context.scene, self.index).name}", *said]


class PLIANT_OT_free_take(Deleting):
    """Delete this take and its files"""

    bl_idname = "pliant.free_take"
    bl_label = "Free Take"
    bl_options = {"UNDO"}
    __annotations__ = {"index": _INDEX}

    def run(self, context: Any) -> list[str]:
        scene, take = context.scene, takes.at(context.scene, self.index)
        folder = records.folder_of(take.bake)
        if users := takes.users(scene, folder.name):
            raise InputError(
                f'"{take.name}" is needed by {", ".join(users)}. Unlock or free that first.'
            )
        owner = bake_folders.other_owner(folder)
        freed = 0 if owner else unused_bakes.free(folder)
        if takes.playing(scene) == self.index:
            jobs.detach(scene)
        takes.remove(scene, self.index)
        kept = [f"Its files belong to {owner}, and are kept"] if owner else []
        return [f"Freed {megabytes(freed)}", *kept]


CLASSES = (PLIANT_OT_lock, PLIANT_OT_unlock, PLIANT_OT_play_take, PLIANT_OT_free_take)
