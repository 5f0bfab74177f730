"""The sub-panels for a rod's twist and for hair."""

from typing import Any

from ..controls.widgets import Panel, fields, link, say, weights
from ..export import members
from ..props import features


class _RodPanel(Panel):
    bl_parent_id = "PLIANT_PT_body"

    @classmethod
    def poll(cls, context: Any) -> bool:
        obj = context.object
        is_free = obj is not None and obj.type == "MESH" and not obj.pliant.fixed
        return is_free and members.kind_of(context.scene, obj) == "ROD"


class PLIANT_PT_strands(_RodPanel):
    bl_label = "Strands"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout, obj, body = self.layout, context.object, context.object.pliant
        fields(layout, body, "keep_style", "twist_young", "rest_twist")
        weights(fields(layout, body), body, "radius_group", "Radius Group")
        fields(layout, body, "hair")
        if not features.is_hair(obj):
            return
        link(layout, body, "scalp", "Scalp")
        fields(layout, body, *["guide_count"] * (not body.guide_group))
        weights(fields(layout, body), body, "guide_group", "Guide Group")
        fields(layout, body, "guide_edges", "fullness")
        if not body.scalp:
            say(layout, context, ["With no scalp, its roots ride the object's motion."], "INFO")


CLASSES = (PLIANT_PT_strands,)
