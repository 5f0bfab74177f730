"""Sew, and the buttons that show and remove a seam between two objects."""

from typing import Any

import bmesh
import bpy
from bpy import props

from pliant import InputError

from ..controls.widgets import count
from ..geometry import stitches
from ..props import seams
from ..window.selection import edit_together
from . import borders, writing


def _selected(context: Any) -> list[borders.Chain]:
    """The finer first."""
    edited = sorted(context.objects_in_mode_unique_data, key=lambda obj: obj.name)
    found = [c for obj in edited for c in borders.chains(obj, bmesh.from_edit_mesh(obj.data))]
    if len(found) != 2:
        hint = " For a dart, leave out its tip." * (len(found) == 1)
        raise InputError(
            f"Select two separate runs of border edges. The selection has {len(found)}.{hint}"
        )
    for obj in (chain.obj for chain in found):
        if obj.pliant.kind not in ("NONE", "CLOTH"):
            raise InputError(f"Only cloth can be sewn. Set the Kind of {obj.name} to Cloth.")
    return sorted(found, key=lambda chain: -len(chain.vertices))


class PLIANT_OT_sew(bpy.types.Operator):
    """Sew two selected borders together, in one cloth or in two. Their vertex counts may differ"""

    bl_idname = "pliant.sew"
    bl_label = "Sew"
    bl_options = {"REGISTER", "UNDO"}
    __annotations__ = {
        "reverse": props.BoolProperty(
            name="Reverse",
            description="Match the borders the other way round",
            options={"SKIP_SAVE"},
        )
    }

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Select two borders, in Edit Mode")
        return bool(context.mode == "EDIT_MESH")

    def execute(self, context: Any) -> set[str]:
        try:
            fine, coarse = _selected(context)
            sides = borders.matched(fine, coarse, reverse=self.reverse)
            if fine.obj == coarse.obj:
                made = writing.sew_within(fine.obj, *sides)
            else:
                made = writing.sew_between(fine.obj, coarse.obj, *sides)
        except InputError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        fine.obj.pliant.kind = coarse.obj.pliant.kind = "CLOTH"
        self.report({"INFO"}, f"Sewed {count(made, 'point')}")
        return {"FINISHED"}


class _OnSeam(bpy.types.Operator):
    bl_options = {"UNDO", "INTERNAL"}
    __annotations__ = {"index": props.IntProperty(min=0)}  # Among the active object's.

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Select a cloth that is sewn to another")
        return bool(
            context.object and context.object.type == "MESH" and seams.links(context.object)
        )

    def run(self, context: Any, obj: Any, link: seams.Link) -> None:
        raise NotImplementedError

    def execute(self, context: Any) -> set[str]:
        obj, found = context.object, seams.links(context.object)[self.index :]
        if not found:
            self.report({"ERROR"}, f"{obj.name} has no seam {self.index}.")
            return {"CANCELLED"}
        if linked := [each.name for each in (obj, found[0].other) if each.data.library]:
            self.report({"ERROR"}, f"{linked[0]} is linked. Edit its seams in its own file.")
            return {"CANCELLED"}
        self.run(context, obj, found[0])
        return {"FINISHED"}


class PLIANT_OT_select_seam(_OnSeam):
    """Go to Edit Mode, with both borders of this seam selected"""

    bl_idname = "pliant.select_seam"
    bl_label = "Select Seam"
    __annotations__ = {**_OnSeam.__annotations__}

    def run(self, context: Any, obj: Any, link: seams.Link) -> None:
        if context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        shown = [obj, *[link.other] * link.other.visible_get()]
        edit_together(context, {o: stitches.border(o.data, link.name).vertices for o in shown})


class PLIANT_OT_remove_seam(_OnSeam):
    """Take this seam out of both cloths"""

    bl_idname = "pliant.remove_seam"
    bl_label = "Remove Seam"
    __annotations__ = {**_OnSeam.__annotations__}

    def run(self, _context: Any, obj: Any, link: seams.Link) -> None:
        seams.remove(obj, link)


CLASSES = (PLIANT_OT_sew, PLIANT_OT_select_seam, PLIANT_OT_remove_seam)


def _draw_sew(menu: Any, _context: Any) -> None:
    menu.layout.separator()
    menu.layout.operator("pliant.sew")


def attach() -> None:
    bpy.types.VIEW3D_MT_edit_mesh_edges.append(_draw_sew)


def detach() -> None:
    bpy.types.VIEW3D_MT_edit_mesh_edges.remove(_draw_sew)
