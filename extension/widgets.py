"""What the panels share."""

import textwrap
from collections.abc import Iterable
from typing import Any

import bpy

from . import property_groups

_PIXELS_A_LETTER, _MARGIN_PIXELS = 6.0, 85
# For settings whose names are cut off at the sidebar's default width.
_SHORT = {
    "attach_damping": "Damping",
    "attach_stiffness": "Stiffness",
    "bending_poisson": "Bend Poisson",
    "bending_young": "Bending",
    "break_distance": "Break At",
    "collision_offset": "Offset",
    "contact_distance": "Gap",
    "contact_group": "Group",
    "contact_material": "Material",
    "contact_resistance": "Resistance",
    "drive_strength": "Strength",
    "fail_stretch": "Fails At",
    "fibre_layout": "Fibres",
    "fibre_pitch": "Pitch",
    "fibre_young": "Stiffness",
    "glue_contact": "Collide",
    "glue_stiffness": "Stiffness",
    "glue_two_way": "Two-Way",
    "ground_friction": "Friction",
    "ground_height": "Height",
    "linear_tolerance_text": "Linear",
    "max_iterations": "At Most",
    "max_line_search": "Line Search",
    "meshing_seconds": "Time Limit",
    "min_iterations": "At Least",
    "newton_tolerance_text": "Newton",
    "quality_passes": "Passes",
    "relative_tolerance_text": "Relative",
    "rigid_tolerance_text": "Rigid",
    "shear_young": "Shear",
    "slide_acceleration": "Accel. (m/s²)",
    "slide_speed": "Speed (m/s)",
    "stretch_stiffening": "Stiffening",
    "substep_budget": "At Most",
    "turn_acceleration": "Accel. (/s²)",
    "turn_speed": "Speed (/s)",
    "turn_strength": "Turning",
    "use_gravity": "Gravity",
    "wave_bend": "Bend",
    "wave_noise": "Noise",
    "wave_phase": "Phase",
    "wave_speed": "Speed",
    "wave_squareness": "Squareness",
}


class Panel(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Pliant"


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.1f} MB"


def say(layout: Any, context: Any, texts: Iterable[str], icon: str) -> None:
    """Labels do not wrap, so each text is cut into lines that fit the sidebar."""
    pixels = context.region.width / (context.preferences.system.ui_scale or 1) - _MARGIN_PIXELS
    for text in texts:
        column = layout.box().column(align=True)
        column.alert, column.scale_y = icon == "ERROR", 0.8
        for row, line in enumerate(textwrap.wrap(text, max(12, int(pixels / _PIXELS_A_LETTER)))):
            column.label(text=line, icon="BLANK1" if row else icon, translate=False)


def _optional(layout: Any, group: Any, name: str) -> None:
    """A setting that Pliant chooses until it is set, with a button to switch between the two."""
    split = layout.split(factor=0.36)
    caption = split.row()
    caption.alignment = "RIGHT"
    caption.label(text=_SHORT.get(name, group.bl_rna.properties[name].name))
    row = split.row(align=True)
    row.use_property_split = False
    if is_set := group.is_property_set(name):
        is_switch = isinstance(value := getattr(group, name), bool)
        row.prop(
            group, name, text=("On" if value else "Off") if is_switch else "", toggle=is_switch
        )
    is_off_in_live = name == "self_contact" and group.kind in ("NONE", "SOLID")
    automatic = "Only in Final" if is_off_in_live else "Automatic"
    look = {"text": "", "icon": "X"} if is_set else {"text": automatic}
    row.operator("pliant.toggle_automatic", **look).setting = name


def fields(layout: Any, group: Any, *names: str) -> Any:
    column = layout.column()
    column.use_property_split = True
    for name in names:
        if name in property_groups.optional_settings(group):
            _optional(column, group, name)
        else:
            column.prop(group, name, **({"text": _SHORT[name]} if name in _SHORT else {}))
    return column
