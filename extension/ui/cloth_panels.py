"""The sub-panels for cloth: its seams and pattern, and the air that it holds."""

from typing import Any

from ..controls.widgets import Panel, fields, say, weights
from ..export import members
from ..props import features, seams


class _ClothPanel(Panel):
    bl_parent_id = "PLIANT_PT_body"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        obj = context.object
        is_free = obj is not None and obj.type == "MESH" and not obj.pliant.fixed
        return is_free and members.kind_of(context.scene, obj) == "CLOTH"


class PLIANT_PT_sewing(_ClothPanel):
    bl_label = "Sewing and Pattern"

    def draw(self, context: Any) -> None:
        layout, obj, body = self.layout, context.object, context.object.pliant
        layout.operator("pliant.sew", icon="MOD_CLOTH")
        self._draw_seams(context, obj)
        column = fields(layout, body, "rest_shape")
        if body.rest_shape == "MESH" and (keys := obj.data.shape_keys):
            column.prop_search(body, "rest_key", keys, "key_blocks")
        elif body.rest_shape == "MESH" and body.rest_key:
            column.prop(body, "rest_key")
        column = fields(layout, body, "shrink")
        weights(column, body, "shrink_group", "Group")
        fields(layout, body, "weft_young", "stretch_limit", "layer")

    def _draw_seams(self, context: Any, obj: Any) -> None:
        links, acting = seams.links(obj), seams.acting(obj)
        for index, link in enumerate(links):
            row, text = self.layout.row(align=True), f"Seam to {link.other.name}"
            row.operator(
                "pliant.select_seam", text=text, icon="RESTRICT_SELECT_OFF", translate=False
            ).index = index
            row.operator("pliant.remove_seam", text="", icon="X").index = index
        idle = dict.fromkeys(link.other.name for link in links if link not in acting)
        notes = (f"{name} is not cloth, so the seam to it does nothing." for name in idle)
        say(self.layout, context, notes, "INFO")


class PLIANT_PT_pressure(_ClothPanel):
    bl_label = "Pressure"

    def draw(self, context: Any) -> None:
        body = context.object.pliant
        column = fields(self.layout, body, "pressure", "sealed")
        if "pressure_group" not in features.idle(context.object):
            weights(column, body, "pressure_group", "Group")


CLASSES = (PLIANT_PT_sewing, PLIANT_PT_pressure)
