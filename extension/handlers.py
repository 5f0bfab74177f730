"""Ties Live to Blender's events."""

import threading
from typing import Any

import bpy
from bpy.app.handlers import persistent

from . import estimates, live, rigs


def _is_interactive(depsgraph: Any) -> bool:
    """False for a render, and for an export that evaluates the scene on its own thread."""
    return depsgraph.mode == "VIEWPORT" and threading.current_thread() is threading.main_thread()


def _concerns_live(block: Any) -> bool:
    """A change to a body's mesh, shape keys or parent is also reported as one to the body."""
    if isinstance(block, bpy.types.Object):
        return rigs.Rig.of(block.original) is not None
    return isinstance(block, bpy.types.Scene | bpy.types.Action)


@persistent
def _before_frame(scene: Any, *_: Any) -> None:
    """A render sees only what is written before it evaluates, so cached frames are shown here."""
    if found := rigs.rigs_in(scene.objects):
        live.show(scene, found)


@persistent
def _after_frame(scene: Any, depsgraph: Any) -> None:
    """Keys and drivers have their values only now. Blender evaluates what this changes again."""
    if _is_interactive(depsgraph):
        live.update(scene, depsgraph, may_step=True)
    elif found := rigs.rigs_in(scene.objects):
        live.check_rendered(scene, found)


@persistent
def _after_edit(scene: Any, depsgraph: Any) -> None:
    # Two windows whose scenes share a body would otherwise overwrite it in turn, for ever.
    if not _is_interactive(depsgraph) or scene != bpy.context.scene:
        return
    if any(_concerns_live(update.id) for update in depsgraph.updates):
        live.update(scene, depsgraph, may_step=False)


@persistent
def _after_undo(*_: Any) -> None:
    live.distrust_helpers()
    _before_frame(bpy.context.scene)


@persistent
def _before_load(*_: Any) -> None:
    live.forget()
    estimates.forget()


@persistent
def _after_load(*_: Any) -> None:
    """A file that opens on its start frame has no frame change to note where its bodies start."""
    if rigs.rigs_in(bpy.context.scene.objects):
        live.update(bpy.context.scene, bpy.context.evaluated_depsgraph_get(), may_step=False)


@persistent
def _before_save(*_: Any) -> None:
    rigs.separate_copies()
    live.release_unused()


_HANDLERS = {
    "frame_change_pre": _before_frame,
    "frame_change_post": _after_frame,
    "depsgraph_update_post": _after_edit,
    "undo_post": _after_undo,
    "redo_post": _after_undo,
    "load_pre": _before_load,
    "load_post": _after_load,
    "save_pre": _before_save,
}


def attach() -> None:
    for event, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, event).append(handler)


def detach() -> None:
    for event, handler in _HANDLERS.items():
        if handler in (listeners := getattr(bpy.app.handlers, event)):
            listeners.remove(handler)
