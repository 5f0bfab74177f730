"""All that baking adds to Blender's interface."""

from typing import Any

import bpy

from . import exporting, operators, panels, quality

CLASSES = (*operators.CLASSES, *exporting.CLASSES, *quality.CLASSES, *panels.CLASSES)
_shortcuts: list[tuple[Any, Any]] = []


def attach() -> None:
    bpy.types.STATUSBAR_HT_header.append(panels.draw_progress)
    if config := bpy.context.window_manager.keyconfigs.addon:
        # There it hears Esc before playback does, and so can tell whom it was meant for.
        keymap = config.keymaps.new(name="Frames")
        _shortcuts.append((keymap, keymap.keymap_items.new("pliant.cancel", "ESC", "PRESS")))


def detach() -> None:
    bpy.types.STATUSBAR_HT_header.remove(panels.draw_progress)
    while _shortcuts:
        keymap, shortcut = _shortcuts.pop()
        keymap.keymap_items.remove(shortcut)
