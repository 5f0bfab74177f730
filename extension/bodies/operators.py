"""Prepare and Remove, which make objects into bodies and back."""

from typing import Any

import bpy

from ..bake import attachment, takes, unused_bakes
from ..controls import wording
from ..export import adoption, keyed_settings, members, stand_ins
from ..live import manager
from ..live.prepare_batch import Batch
from ..playback import helper_objects, tubes
from ..props import seams, sources, time_range
from ..window import modal_jobs
from ..window.redraw import redraw_sidebars
from .starting_values import FirstUse

POLL_SECONDS = 0.05
_MOST_NAMED = 8
# While a batch runs the view can be turned, but nothing can be edited or undone under it.
LET_THROUGH = ("MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NDOF", "MOUSEMOVE", "TIMER")


def selection(context: Any) -> list[Any]:
    """Its meshes, its colliders, and whatever else shows a surface."""
    scene, found = context.scene, context.selected_objects
    return [
        obj
        for obj in found
        if not helper_objects.is_helper(obj)
        and (
            obj.type == "MESH" or members.is_collider(scene, obj) or stand_ins.is_source(scene, obj)
        )
    ]


def _listed(names: list[str]) -> str:
    return ", ".join(names) if len(names) <= _MOST_NAMED else f"{len(names)} objects"


class OnSelection(bpy.types.Operator):
    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        if context.mode != "OBJECT":
            cls.poll_message_set("Switch to Object Mode")
        elif Batch.current:
            cls.poll_message_set("Pliant is still preparing")
        elif not selection(context):
            cls.poll_message_set(
                "Select a mesh, a text, a curve with faces, hair, a metaball or an instancer"
            )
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
        known = {obj for obj in context.scene.objects if sources.SOURCE in obj}
        objects, refusals = adoption.bodies_for(context.scene, selection(context))
        found = {sources.source_of(obj) for obj in objects} - {None, *known}
        self._new_sources = {source.session_uid for source in found}
        batch = Batch(objects)
        batch.failures += map(str, refusals)
        return batch

    def _settle_sources(self, context: Any) -> None:
        """The selection passes to the bodies. A source that got none is left as it was."""
        scene, active = context.scene, context.view_layer.objects
        for source in [obj for obj in scene.objects if obj.session_uid in self._new_sources]:
            if not (
                made := [obj for obj in sources.stand_ins(source) if helper_objects.Rig.of(obj)]
            ):
                stand_ins.remove(scene, source)
                continue
            for obj in sources.family(scene, source):
                obj.select_set(False)
                active.active = made[0] if active.active == obj else active.active
            for obj in made:
                obj.select_set(True)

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
        if event.type == "TIMER" and not batch.is_done and batch.is_ready(context.scene):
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
        self._settle_sources(context)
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
        said = [f"Prepared {_listed(batch.prepared)}", *stopped, *dict.fromkeys(batch.messages)]
        if batch.failures:
            said.append(f"Failed: {' '.join(batch.failures)}")
        self.report({"WARNING" if batch.failures else "INFO"}, ". ".join(said))
        return {"FINISHED"}


def _strip(scene: Any, obj: Any) -> None:
    helper_objects.detach(obj)
    tubes.remove(obj)
    if obj.type == "MESH":
        seams.remove_all(obj)
    members.uncollect(scene, obj)
    for each in bpy.data.scenes:
        attachment.drop(each, obj)
        takes.drop(each, obj)
    keyed_settings.clear(obj)
    obj.property_unset("pliant")


def _bring_back(context: Any, source: Any) -> None:
    family = sources.family(context.scene, source)
    for obj in sources.stand_ins(family[0]):
        _strip(context.scene, obj)
    stand_ins.remove(context.scene, source)
    context.view_layer.update()
    if source.visible_get():
        source.select_set(True)
        context.view_layer.objects.active = context.view_layer.objects.active or source


class PLIANT_OT_remove(OnSelection):
    """Take Pliant's modifier, helpers, settings and keys off the selected objects"""

    bl_idname = "pliant.remove"
    bl_label = "Remove"

    def execute(self, context: Any) -> set[str]:
        scene = context.scene
        # A stand-in goes with its siblings, and its source comes back.
        for obj in dict.fromkeys(sources.source_of(obj) or obj for obj in selection(context)):
            rig = helper_objects.Rig.of(obj)
            if obj.library or (rig and not helper_objects.is_own(obj, rig.modifier)):
                self.report({"WARNING"}, f"{obj.name} is linked. Remove Pliant in its own file.")
                continue
            if sources.SOURCE in obj:
                _bring_back(context, obj)
            _strip(scene, obj)
            stand_ins.set_free(obj)
        attachment.release_unused()
        takes.release_unused()
        unused_bakes.forget()
        manager.release_unused()
        return {"FINISHED"}


CLASSES = (PLIANT_OT_prepare, PLIANT_OT_remove)
