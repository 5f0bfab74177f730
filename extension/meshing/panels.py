"""The Meshing panel, and the buttons that follow a refusal."""

from typing import Any

from .. import members
from ..widgets import Panel, fields, say
from . import faults, storing

CONFORMING = ("keep_surface", "quality_passes", "meshing_seconds")


def draw_faults(layout: Any, context: Any, said: list[str]) -> None:
    """A button for each body that was refused, under its refusal unless that is `said` already."""
    for obj in faults.among(context.scene):
        fault = faults.of(obj)
        assert fault
        say(layout, context, {str(fault.error)} - {*said} if obj == context.object else (), "ERROR")
        whose = "" if obj == context.object else f" of {obj.name}"
        text = f"Select Faulty {fault.kind}{whose}"
        button = layout.operator(
            "pliant.select_fault", text=text, icon="RESTRICT_SELECT_OFF", translate=False
        )
        button.object = obj.name_full


def draw_import(menu: Any, _context: Any) -> None:
    menu.layout.operator("pliant.import_tets", text="Tet Mesh for Pliant (.msh/.mesh/.node/.vtk)")


class PLIANT_PT_meshing(Panel):
    bl_label = "Meshing"
    bl_parent_id = "PLIANT_PT_body"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        obj = context.object
        return bool(obj) and obj.type == "MESH" and members.kind_of(context.scene, obj) == "SOLID"

    def draw(self, context: Any) -> None:
        layout, obj = self.layout, context.object
        has_tets = storing.has_tets(obj.data)
        if has_tets:
            layout.label(
                text=f"It has {storing.count(obj.data):,} tets of its own", icon="MESH_DATA"
            )
            layout.operator("pliant.discard_tets", icon="X")
        else:
            fields(layout, obj.pliant, "meshing")
        fields(layout, obj.pliant, "hollow")
        if not has_tets and obj.pliant.meshing == "CONFORMING":
            fields(layout, obj.pliant, *CONFORMING)
            layout.operator("pliant.make_tets", icon="MOD_TRIANGULATE")
        if has_tets or obj.pliant.meshing == "CONFORMING":
            note = "Final simulates the tets. Live previews them through a cage."
            say(layout, context, [note], "INFO")
        layout.operator("pliant.import_tets", icon="IMPORT")
