"""What the Body panel offers for a text, a curve, a metaball, an instancer or a groom."""

from typing import Any

from ..controls.widgets import say
from ..export import stand_ins
from ..props import sources


def draw_source(layout: Any, context: Any) -> None:
    if not stand_ins.is_source(context.scene, obj := context.object):
        return
    row = layout.row(align=True)
    row.scale_y = 1.4
    row.operator("pliant.prepare", icon="MOD_SOFT").starting_values = True
    if sources.SOURCE in obj:
        row.operator("pliant.remove", icon="X")
        name = sources.family(context.scene, obj)[0].name
        say(layout, context, [f'Its bodies follow it. Select "{name} Body" for settings.'], "INFO")
