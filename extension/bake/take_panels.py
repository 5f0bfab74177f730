"""The list of takes, and each baked body's lock."""

from typing import Any

import bpy

from ..controls.widgets import Panel, say
from ..playback import baked_bodies
from . import takes


def draw_lock(layout: Any, context: Any, obj: Any) -> None:
    """For a body that plays a bake."""
    if not baked_bodies.is_locked(obj):
        layout.operator("pliant.lock", icon="UNLOCKED")
        return
    layout.operator("pliant.unlock", icon="LOCKED", depress=True)
    note = (
        f"It is locked to {takes.name_for(obj, context.scene)}. The others collide with it, and "
        "only its contact settings count."
    )
    say(layout, context, [note], "INFO")


class PLIANT_UL_takes(bpy.types.UIList):
    def draw_item(
        self,
        context: Any,
        layout: Any,
        _world: Any,
        take: Any,
        _icon: int,
        _owner: Any,
        _name: str,
        index: int,
    ) -> None:
        row = layout.row(align=True)
        icon = "RADIOBUT_ON" if takes.playing(context.scene) == index else "RADIOBUT_OFF"
        row.operator("pliant.play_take", text="", icon=icon, emboss=False).index = index
        row.prop(take, "name", text="", emboss=False)
        icon = "FAKE_USER_ON" if take.is_kept else "FAKE_USER_OFF"
        row.prop(take, "is_kept", text="", icon=icon, emboss=False)
        row.operator("pliant.free_take", text="", icon="TRASH", emboss=False).index = index


class PLIANT_PT_takes(Panel):
    bl_label = "Takes"
    bl_parent_id = "PLIANT_PT_bake"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(context.scene.pliant.takes or baked_bodies.locked(context.scene))

    def draw(self, context: Any) -> None:
        layout, scene = self.layout, context.scene
        world = scene.pliant
        layout.template_list("PLIANT_UL_takes", "", world, "takes", world, "active_take", rows=3)
        column = layout.column(align=True)
        for obj in baked_bodies.locked(scene):
            row = column.row(align=True)
            row.label(text=f"{obj.name}: {takes.name_for(obj, scene)}", translate=False)
            row.operator("pliant.unlock", text="", icon="LOCKED", depress=True).body = obj.name_full


CLASSES = (PLIANT_UL_takes, PLIANT_PT_takes)
