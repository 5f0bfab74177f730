"""Ties Live and bakes to Blender's events."""

import threading
from typing import Any

import bpy
from bpy.app.handlers import persistent

from . import dragging, estimates, forces, live, members, rigs, timeline, tubes
from .baking import carrying, folders, jobs, record, shelf, watching
from .meshing import faults
from .robots import parts
from .views import interface as views
from .views import showing, sources


def _is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


def _is_interactive(depsgraph: Any) -> bool:
    """False for a render, and for an export that evaluates the scene on its own thread."""
    return depsgraph.mode == "VIEWPORT" and _is_main_thread()


def _concerns_live(scene: Any, block: Any) -> bool:
    """A change to a body's mesh, shape keys or parent is also reported as one to the body."""
    if isinstance(block, bpy.types.Object):
        if block.original in forces.collected(scene):
            return True
        return bool(rigs.Rig.of(block.original)) or members.is_collider(scene, block.original)
    return isinstance(block, bpy.types.Scene | bpy.types.Action | bpy.types.Collection)


@persistent
def _before_frame(scene: Any, *_: Any) -> None:
    """A render sees only what is written before it evaluates, so cached frames are shown here."""
    if _is_main_thread() and (layer := bpy.context.view_layer) and layer.depsgraph:
        watching.note_pending(layer.depsgraph)
        showing.drop_outdated(scene)  # A body that has become a collider needs its surface back.
    if not timeline.is_paused and (found := rigs.rigs_in(scene.objects)):
        live.player(scene).sandbox = None  # That ends Drag.
        live.show(scene, found)


@persistent
def _after_frame(scene: Any, depsgraph: Any) -> None:
    """Keys and drivers have their values only now. Blender evaluates what this changes again."""
    if timeline.is_paused:
        return
    if _is_interactive(depsgraph):
        live.update(scene, depsgraph, may_step=True)
        if scene.frame_current <= scene.frame_start:  # It may have evaluated an edit.
            sources.note_edit()
        views.follow_frame(scene, depsgraph)
    elif found := rigs.rigs_in(scene.objects):
        live.check_rendered(scene, found)


@persistent
def _after_edit(scene: Any, depsgraph: Any) -> None:
    if not _is_interactive(depsgraph):
        return
    watching.note_edits(depsgraph)
    # Two windows whose scenes share a body would otherwise overwrite it in turn, for ever.
    if timeline.is_paused or scene != bpy.context.scene:
        return
    for block in [update.id.original for update in depsgraph.updates]:
        if isinstance(block, bpy.types.Object) and block.pliant.kind == "ROD":
            tubes.refresh(block)
    live.note_edits(scene, depsgraph)
    if any(_concerns_live(scene, update.id) for update in depsgraph.updates):
        live.update(scene, depsgraph, may_step=False)
        sources.note_edit()
    views.update(scene, depsgraph)


@persistent
def _after_playing(*_: Any) -> None:
    """An edit that a frame change evaluated was never reported as one."""
    watching.forget()


@persistent
def _after_undo(*_: Any) -> None:
    live.distrust_helpers()
    dragging.stop()
    carrying.reclaim()
    watching.forget()
    shelf.forget()
    views.forget()
    _before_frame(bpy.context.scene)


@persistent
def _before_load(*_: Any) -> None:
    forget()


@persistent
def _after_load(*_: Any) -> None:
    """Opening a file is no change of frame, and its copies of bodies may still share helpers."""
    folders.begin_file()
    carrying.reclaim()
    shelf.note(None)
    if rigs.rigs_in(bpy.context.scene.objects):
        live.update(bpy.context.scene, bpy.context.evaluated_depsgraph_get(), may_step=False)


@persistent
def _before_save(blend: str, *_: Any) -> None:
    dragging.stop()
    rigs.separate_copies()
    for scene in bpy.data.scenes:
        parts.separate_copies(scene)
    record.release_unused()
    live.release_unused()
    for obj in bpy.data.objects:
        tubes.refresh(obj)
    carrying.before_save(blend)


@persistent
def _after_save(blend: str, *_: Any, is_saved: bool = True) -> None:
    carrying.after_save(blend, is_saved=is_saved)
    watching.forget()
    shelf.forget()
    jobs.keep_interrupted()


@persistent
def _after_failed_save(blend: str, *_: Any) -> None:
    _after_save(blend, is_saved=False)


def forget() -> None:
    """Ends and drops all that belongs to the open file."""
    for module in (dragging, jobs, watching, shelf, estimates, faults, views, live):
        module.forget()


_HANDLERS = {
    "frame_change_pre": _before_frame,
    "frame_change_post": _after_frame,
    "depsgraph_update_post": _after_edit,
    "animation_playback_post": _after_playing,
    "undo_post": _after_undo,
    "redo_post": _after_undo,
    "load_pre": _before_load,
    "load_post": _after_load,
    "save_pre": _before_save,
    "save_post": _after_save,
    "save_post_fail": _after_failed_save,
}


def attach() -> None:
    for event, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, event).append(handler)


def detach() -> None:
    for event, handler in _HANDLERS.items():
        if handler in (listeners := getattr(bpy.app.handlers, event)):
            listeners.remove(handler)
