"""The sub-panel for the simulation's own time: its range, its start and its pace."""

from typing import Any

from ..bodies.start_operators import with_states
from ..controls.widgets import Panel, count, fields


class PLIANT_PT_range(Panel):
    bl_label = "Time"
    bl_parent_id = "PLIANT_PT_scene"

    def draw(self, context: Any) -> None:
        layout, world = self.layout, context.scene.pliant
        own = ("range_start", "range_end") * world.use_own_range
        started = with_states(context.scene)
        fields(layout, world, "use_own_range", *own)
        fields(layout, world, "pre_roll").active = not started  # A start state stands in for it.
        fields(layout, world, "time_scale")
        layout.operator("pliant.start_from_frame", icon="REW")
        if started:
            row = layout.row()
            row.label(text=f"Start state: {count(len(started), 'object')}", translate=False)
            row.operator("pliant.clear_start_state", text="", icon="X")
