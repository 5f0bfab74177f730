"""The sub-panel for the simulation's own time: its range, its pre-roll and its pace."""

from typing import Any

from ..controls.widgets import Panel, fields


class PLIANT_PT_range(Panel):
    bl_label = "Time"
    bl_parent_id = "PLIANT_PT_scene"

    def draw(self, context: Any) -> None:
        world = context.scene.pliant
        own = ("range_start", "range_end") * world.use_own_range
        fields(self.layout, world, "use_own_range", *own, "pre_roll", "time_scale")
