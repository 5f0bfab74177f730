"""The Meshing panel."""

from typing import Any

from ..controls.widgets import Panel, fields, say
from ..export import members
from ..geometry import tet_attributes

CONFORMING = ("keep_surface", "quality_passes", "meshing_seconds")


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
        has_tets = tet_attributes.has_tets(obj.data)
        if has_tets:
            layout.label(
                text=f"It has {tet_attributes.count(obj.data):,} tets of its own", icon="MESH_DATA"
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
