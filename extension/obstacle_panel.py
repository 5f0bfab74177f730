"""All that the extension shows while it cannot use the library. It imports none of it."""

import textwrap
from typing import Any

import bpy

from .wheels import OBSTACLE

_LETTERS = 36  # That fit across the sidebar at its default width.


class PLIANT_PT_obstacle(bpy.types.Panel):
    bl_label = "Pliant Cannot Start"
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Pliant"

    def draw(self, _context: Any) -> None:
        column = self.layout.column(align=True)
        for line in textwrap.wrap(OBSTACLE or "", _LETTERS):
            column.label(text=line)


def register() -> None:
    print(OBSTACLE)  # A script has no sidebar.
    bpy.utils.register_class(PLIANT_PT_obstacle)


def unregister() -> None:
    bpy.utils.unregister_class(PLIANT_PT_obstacle)
