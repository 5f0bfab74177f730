"""What long jobs share while they run beside the interface."""

from collections.abc import Callable
from typing import Any

import bpy

POLL_SECONDS = 0.2
_shortcuts: list[tuple[Any, Any]] = []


def watch(poll: Callable[[], float | None]) -> None:
    """By a timer, since Blender does not autosave while a modal operator runs."""
    if not bpy.app.timers.is_registered(poll):
        bpy.app.timers.register(poll, first_interval=POLL_SECONDS)


def unwatch(poll: Callable[[], float | None]) -> None:
    if bpy.app.timers.is_registered(poll):
        bpy.app.timers.unregister(poll)


def stop_playback(context: Any) -> None:
    if context.screen and context.screen.is_animation_playing:
        bpy.ops.screen.animation_cancel(restore_frame=False)


def cancel_on_escape(operator: str) -> None:
    if config := bpy.context.window_manager.keyconfigs.addon:
        # There it hears Esc before playback does, and so can tell whom it was meant for.
        keymap = config.keymaps.new(name="Frames")
        _shortcuts.append((keymap, keymap.keymap_items.new(operator, "ESC", "PRESS")))


def release_escape() -> None:
    while _shortcuts:
        keymap, shortcut = _shortcuts.pop()
        keymap.keymap_items.remove(shortcut)


def is_escape_taken(context: Any) -> bool:
    """Esc also stops playback and Blender's own render, and then it is meant for them."""
    is_in_image = bool(context.area) and context.area.type == "IMAGE_EDITOR"
    return is_in_image or context.screen.is_animation_playing or bpy.app.is_job_running("RENDER")
