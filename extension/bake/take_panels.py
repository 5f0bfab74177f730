"""The list of takes, and each baked body's lock."""

from typing import Any

import bpy

from ..controls.widgets import say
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


def draw_takes(layout: Any, scene: Any) -> None:
    """Draw it above any message about the bake, or it would move under the mouse at each click."""
    if (world := scene.pliant).takes:
        layout.template_list("PLIANT_UL_takes", "", world, "takes", world, "active_take", rows=2)
    for obj in baked_bodies.locked(scene):
        row = layout.row(align=True)
        row.label(text=f"{obj.name}: {takes.name_for(obj, scene)}", translate=False)
        row.operator("pliant.unlock", text="", icon="LOCKED", depress=True).body = obj.name_full


CLASSES = (PLIANT_UL_takes,)
