"""The sub-panel for a simulation range apart from the timeline's."""

from typing import Any

from ..controls.widgets import Panel, fields


class PLIANT_PT_range(Panel):
    bl_label = "Range"
    bl_parent_id = "PLIANT_PT_scene"

    def draw(self, context: Any) -> None:
        world = context.scene.pliant
        own = ("range_start", "range_end") * world.use_own_range
        fields(self.layout, world, "use_own_range", *own)
