"""What the panels share."""

import textwrap
from collections.abc import Iterable
from typing import Any

import bpy

from ..geometry import weight_names
from ..props import setting_values
from . import labels, property_groups, wording

_PIXELS_A_LETTER, _MARGIN_PIXELS = 6.0, 85
_SETTINGS = (
    setting_values.SCENE_SETTINGS | setting_values.PAIR_SETTINGS | setting_values.BODY_SETTINGS
)


class Panel(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Pliant"


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 1e5 else f"{size / 1e3:.0f} kB"


def duration(seconds: float) -> str:
    return f"{max(1e3 * seconds, 0.1):,.1f} ms" if seconds < 1 else f"{seconds:,.1f} s"


def time_left(seconds: float) -> str:
    """Roughly, as befits a forecast."""
    if seconds > 90:
        return f"{round(seconds / 60)} min left"
    return f"{5 * max(1, round(seconds / 5))} s left"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def say(layout: Any, context: Any, texts: Iterable[str], icon: str) -> None:
    """Labels do not wrap, so each text is cut into lines that fit the sidebar."""
    pixels = context.region.width / (context.preferences.system.ui_scale or 1) - _MARGIN_PIXELS
    for text in wording.for_panel(texts):
        column = layout.box().column(align=True)
        column.alert, column.scale_y = icon == "ERROR", 0.8
        for row, line in enumerate(textwrap.wrap(text, max(12, int(pixels / _PIXELS_A_LETTER)))):
            column.label(text=line, icon="BLANK1" if row else icon, translate=False)


def facts(layout: Any, lines: Iterable[str]) -> None:
    column = layout.column(align=True)
    column.scale_y = 0.8
    for line in lines:
        column.label(text=line, translate=False)


def caption(group: Any, name: str) -> str:
    text = labels.CAPTIONS.get(name, group.bl_rna.properties[name].name)
    unit = labels.CAPTIONED_UNITS.get(_SETTINGS[name].unit) if name in _SETTINGS else None
    if name in labels.AUTOMATIC_AT_ZERO and not getattr(group, name):
        unit = "auto"
    return f"{text} ({unit})" if unit else text


def beside(layout: Any, text: str) -> Any:
    """A row with a caption, in line with those of `fields`."""
    split = layout.split(factor=0.4, align=True)
    split.use_property_split = False
    left = split.row()
    left.alignment = "RIGHT"
    left.label(text=text)
    return split.row(align=True)


def weights(layout: Any, owner: Any, name: str, text: str) -> None:
    """The name of a vertex group or an attribute. It is red while the object has no such thing."""
    row, given = layout.row(align=True), getattr(owner, name)
    row.alert = bool(given) and not weight_names.exists(owner.id_data, given)
    row.prop(owner, name, text=text, icon="GROUP_VERTEX")


def _optional(layout: Any, group: Any, name: str) -> None:
    """A setting that Pliant chooses until it is set, with a button to switch between the two."""
    row = beside(layout, caption(group, name))
    if is_set := bool(group.resolution) if name == "resolution" else group.is_property_set(name):
        is_switch = isinstance(value := getattr(group, name), bool)
        text = ("On" if value else "Off") if is_switch else ""
        row.column(align=True).prop(group, name, text=text, toggle=is_switch)
    is_off_in_live = name == "self_contact" and group.kind in ("NONE", "SOLID")
    automatic = "Only in Final" if is_off_in_live else labels.UNSET.get(name, "Automatic")
    look = {"text": "", "icon": "X"} if is_set else {"text": automatic}
    row.operator("pliant.toggle_automatic", **look).setting = name


def fields(layout: Any, group: Any, *names: str) -> Any:
    column = layout.column()
    column.use_property_split, column.use_property_decorate = True, False
    for name in names:
        if name == "resolution" or name in property_groups.optional_settings(group):
            _optional(column, group, name)
        else:
            column.prop(
                group, name, text=caption(group, name), placeholder=labels.HINTS.get(name, "")
            )
    return column


def link(layout: Any, body: Any, name: str, text: str) -> None:
    row = fields(layout, body).row(align=True)
    row.prop(body, name, text=text)
    if getattr(body, f"{name}_name") and not getattr(body, name):
        row.operator("pliant.clear_missing", text="", icon="X")
