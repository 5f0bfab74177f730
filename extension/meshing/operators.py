"""Import Tet Mesh, Make Tets, Discard Tets and Select Fault."""

import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import bpy
from bpy_extras.io_utils import ImportHelper

import pliant
from pliant.bakes import waiting

from ..bodies.operators import LET_THROUGH, POLL_SECONDS
from ..controls import wording
from ..export import members, mesh_faults
from ..geometry import tet_attributes
from ..live import manager
from ..live.prepare_batch import Batch
from ..props import time_range
from ..window import modal_jobs
from ..window.redraw import redraw_sidebars
from ..window.selection import select_only
from . import tet_objects


class _InObjectMode(bpy.types.Operator):
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Switch to Object Mode")
        return context.mode == "OBJECT"

    def refuse(self, error: pliant.PliantError) -> set[str]:
        self.report({"ERROR"}, *wording.for_report(self, [mesh_faults.noted(error)]))
        redraw_sidebars()
        return {"CANCELLED"}

    def show(self, context: Any, obj: Any, tets: int, *said: str) -> set[str]:
        context.view_layer.update()
        select_only(obj)
        headline = f"{obj.name} has {len(obj.data.vertices):,} nodes and {tets:,} tets"
        self.report({"INFO"}, ". ".join([headline, *said]))
        return {"FINISHED"}


class PLIANT_OT_import_tets(_InObjectMode, ImportHelper):
    """Make a solid from a Gmsh, Medit, TetGen or VTK file, with every node as a vertex"""

    bl_idname = "pliant.import_tets"
    bl_label = "Import Tet Mesh"
    __annotations__ = {
        "filter_glob": bpy.props.StringProperty(
            default="*.msh;*.mesh;*.node;*.ele;*.vtk;*.vtu;*.npz", options={"HIDDEN"}
        )
    }

    def execute(self, context: Any) -> set[str]:
        try:
            obj = tet_objects.imported(context, Path(bpy.path.abspath(self.filepath)))
        except pliant.PliantError as error:
            return self.refuse(error)
        return self.show(context, obj, tet_attributes.count(obj.data))


class PLIANT_OT_make_tets(_InObjectMode):
    """Make a copy filled with tets, whose inner nodes can be pinned. The original is hidden"""

    bl_idname = "pliant.make_tets"
    bl_label = "Make Tets"

    @classmethod
    def poll(cls, context: Any) -> bool:
        obj = context.object
        if not obj or obj.type != "MESH" or members.kind_of(context.scene, obj) != "SOLID":
            cls.poll_message_set("Select a mesh that is a solid")
        elif tet_attributes.has_tets(obj.data):
            cls.poll_message_set("It has tets already")
        elif Batch.current:
            cls.poll_message_set("Pliant is still preparing")
        else:
            return super().poll(context)
        return False

    def _begin(self, context: Any) -> None:
        scene = context.scene
        scene.frame_set(time_range.first(scene))
        self._key, self._stop = context.object.session_uid, threading.Event()
        self._source = tet_objects.Source.of(scene, context.object)
        thread, budget = ThreadPoolExecutor(1, "pliant-mesh"), scene.pliant.node_budget
        self._meshing = thread.submit(
            pliant.mesh_body, self._source.body, node_budget=budget, cancel=self._stop
        )
        thread.shutdown(wait=False)

    def _conclude(self, context: Any) -> set[str]:
        try:
            waiting.until(self._meshing.done)
            meshed = self._meshing.result()
        except pliant.PliantError as error:
            return self.refuse(error)
        finally:
            self._stop.set()
        obj = next((obj for obj in context.scene.objects if obj.session_uid == self._key), None)
        if not obj:
            return {"CANCELLED"}
        made = tet_objects.with_tets(context.scene, obj, self._source, meshed)
        mesh_faults.clear(obj)
        manager.release_unused()
        said = [f"{obj.name} is hidden", *meshed.messages]
        said += ["Its shape keys stay with it"] * bool(obj.data.shape_keys)
        return self.show(context, made, len(meshed.mesh.tets), *said)

    def execute(self, context: Any) -> set[str]:
        try:
            self._begin(context)
        except pliant.PliantError as error:
            return self.refuse(error)
        return self._conclude(context)

    def invoke(self, context: Any, _event: Any) -> set[str]:
        if bpy.app.background:
            return self.execute(context)
        modal_jobs.stop_playback(context)
        try:
            self._begin(context)
        except pliant.PliantError as error:
            return self.refuse(error)
        self._timer = context.window_manager.event_timer_add(POLL_SECONDS, window=context.window)
        context.window_manager.modal_handler_add(self)
        context.window.cursor_modal_set("WAIT")
        context.workspace.status_text_set("Pliant: making tets. Esc cancels")
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[str]:
        if event.type == "ESC":
            self.cancel(context)
            return {"CANCELLED"}
        if self._meshing.done():
            self.cancel(context)
            return self._conclude(context)
        return {"PASS_THROUGH"} if event.type.startswith(LET_THROUGH) else {"RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        self._stop.set()
        context.window_manager.event_timer_remove(self._timer)
        if context.window:
            context.window.cursor_modal_restore()
            context.workspace.status_text_set(None)


class PLIANT_OT_discard_tets(_InObjectMode):
    """Forget this mesh's tets, and simulate it by its surface. Its vertices are kept"""

    bl_idname = "pliant.discard_tets"
    bl_label = "Discard Tets"

    @classmethod
    def poll(cls, context: Any) -> bool:
        obj = context.object
        if not (obj and obj.type == "MESH" and tet_attributes.has_tets(obj.data)):
            cls.poll_message_set("Select a mesh that has tets of its own")
        elif obj.data.library:
            cls.poll_message_set("The mesh is linked. Make it local first")
        else:
            return super().poll(context)
        return False

    def execute(self, context: Any) -> set[str]:
        tet_attributes.discard(context.object.data)
        return {"FINISHED"}


class PLIANT_OT_select_fault(bpy.types.Operator):
    """Go to Edit Mode and select the vertices or faces that were refused"""

    bl_idname = "pliant.select_fault"
    bl_label = "Select Fault"
    bl_options = {"UNDO"}
    __annotations__ = {
        "object": bpy.props.StringProperty(
            description="Its name. By default the active object, or else any with a fault",
            options={"SKIP_SAVE"},
        )
    }

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("No refusal points at a part of a mesh")
        return bool(mesh_faults.among(context.scene))

    def execute(self, context: Any) -> set[str]:
        if context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        found = [
            obj for obj in mesh_faults.among(context.scene) if self.object in ("", obj.name_full)
        ]
        if obj := context.object if context.object in found else next(iter(found), None):
            mesh_faults.review(obj)
        if not obj or not (fault := mesh_faults.of(obj)):
            self.report({"WARNING"}, "The mesh has changed since it was refused. Try it again.")
            return {"CANCELLED"}
        if obj.library or obj.data.library or obj.hide_viewport or obj.hide_select:
            self.report(
                {"ERROR"}, f"{obj.name} is linked, disabled or locked, so cannot be edited."
            )
            return {"CANCELLED"}
        count = mesh_faults.select(context, obj)
        self.report({"INFO"}, f"{fault.kind} at fault in {obj.name}: {count:,}")
        return {"FINISHED"}


CLASSES = (
    PLIANT_OT_import_tets, PLIANT_OT_make_tets, PLIANT_OT_discard_tets, PLIANT_OT_select_fault,
)  # fmt: skip
