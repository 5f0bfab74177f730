"""The scene's list of colliders and its table of contact pairs: their buttons and panels."""

from typing import Any

import bpy

from ..controls.widgets import Panel, fields
from ..export import members
from ..playback import helper_objects


class _OnScene(bpy.types.Operator):
    bl_options = {"UNDO"}


class PLIANT_OT_collider_add(_OnScene):
    """Put the selected objects in the collider collection"""

    bl_idname = "pliant.collider_add"
    bl_label = "Add Selected"

    def execute(self, context: Any) -> set[str]:
        scene, added = context.scene, False
        for obj in filter(members.can_collide, context.selected_objects):
            if members.is_body(obj):
                self.report({"WARNING"}, f"{obj.name} is a body, so it was not made a collider")
                continue
            if not scene.pliant.colliders:
                scene.pliant.colliders = bpy.data.collections.new("Colliders")
                scene.collection.children.link(scene.pliant.colliders)
            if obj not in members.collected(scene):
                scene.pliant.colliders.objects.link(obj)
            if obj.type == "EMPTY" and obj.pliant.shape == "MESH":
                obj.pliant.shape = "BOX" if obj.empty_display_type == "CUBE" else "SPHERE"
            added = True
        if not any(map(members.can_collide, context.selected_objects)):
            self.report({"WARNING"}, "Select a mesh, a curve or an Empty to collide with")
        return {"FINISHED" if added else "CANCELLED"}


class PLIANT_OT_collider_remove(_OnScene):
    """Stop colliding with the selected objects. They stay in the scene"""

    bl_idname = "pliant.collider_remove"
    bl_label = "Remove Selected"

    def execute(self, context: Any) -> set[str]:
        for obj in context.selected_objects:
            members.uncollect(context.scene, obj)
            if obj.pliant.kind == "COLLIDER":
                obj.pliant.kind = "NONE"
                helper_objects.detach(obj)
        return {"FINISHED"}


class PLIANT_OT_contact_pair_add(_OnScene):
    """Set how two contact materials meet"""

    bl_idname = "pliant.contact_pair_add"
    bl_label = "Add Contact Pair"

    def execute(self, context: Any) -> set[str]:
        settings = context.scene.pliant
        pair = settings.contact_pairs.add()
        if context.object and context.object.pliant.contact_material:
            pair.first = context.object.pliant.contact_material
        settings.active_contact_pair = len(settings.contact_pairs) - 1
        return {"FINISHED"}


class PLIANT_OT_contact_pair_remove(_OnScene):
    """Delete the highlighted contact pair"""

    bl_idname = "pliant.contact_pair_remove"
    bl_label = "Remove Contact Pair"

    @classmethod
    def poll(cls, context: Any) -> bool:
        settings = context.scene.pliant
        cls.poll_message_set("Highlight a contact pair")
        return 0 <= settings.active_contact_pair < len(settings.contact_pairs)

    def execute(self, context: Any) -> set[str]:
        settings = context.scene.pliant
        settings.contact_pairs.remove(settings.active_contact_pair)
        settings.active_contact_pair = max(0, settings.active_contact_pair - 1)
        return {"FINISHED"}


class PLIANT_UL_colliders(bpy.types.UIList):
    def draw_item(
        self, _context: Any, layout: Any, _data: Any, obj: Any, icon: int, _owner: Any, _active: str
    ) -> None:
        layout.label(text=obj.name, icon_value=icon, translate=False)
        layout.prop(obj.pliant, "shape", text="")

    def filter_items(self, context: Any, data: Any, name: str) -> tuple[list[int], list[int]]:
        wanted = self.filter_name.lower()
        shown = (
            members.is_collider(context.scene, obj) and wanted in obj.name.lower()
            for obj in getattr(data, name)
        )
        return [self.bitflag_filter_item * each for each in shown], []


class PLIANT_UL_contact_pairs(bpy.types.UIList):
    def draw_item(
        self,
        _context: Any,
        layout: Any,
        _data: Any,
        pair: Any,
        _icon: int,
        _owner: Any,
        _active: str,
    ) -> None:
        layout.label(text=f"{pair.first} and {pair.second}", translate=False)
        layout.prop(pair, "enabled", text="")


def _list(layout: Any, what: str, owner: Any, items: str, settings: Any) -> None:
    row = layout.row()
    row.template_list(f"PLIANT_UL_{what}s", "", owner, items, settings, f"active_{what}", rows=3)
    buttons = row.column(align=True)
    buttons.operator(f"pliant.{what}_add", text="", icon="ADD")
    buttons.operator(f"pliant.{what}_remove", text="", icon="REMOVE")


class PLIANT_PT_colliders(Panel):
    bl_label = "Colliders"
    bl_parent_id = "PLIANT_PT_scene"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        scene = context.scene
        fields(self.layout, scene.pliant, "colliders")
        _list(self.layout, "collider", scene, "objects", scene.pliant)


class PLIANT_PT_contact_pairs(Panel):
    bl_label = "Contact Pairs"
    bl_parent_id = "PLIANT_PT_scene"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        settings = context.scene.pliant
        _list(self.layout, "contact_pair", settings, "contact_pairs", settings)
        if 0 <= settings.active_contact_pair < len(settings.contact_pairs):
            pair = settings.contact_pairs[settings.active_contact_pair]
            fields(self.layout, pair, "first", "second", "friction", "resistance")


CLASSES = (
    PLIANT_OT_collider_add, PLIANT_OT_collider_remove, PLIANT_OT_contact_pair_add,
    PLIANT_OT_contact_pair_remove, PLIANT_UL_colliders, PLIANT_UL_contact_pairs,
    PLIANT_PT_colliders, PLIANT_PT_contact_pairs,
)  # fmt: skip
