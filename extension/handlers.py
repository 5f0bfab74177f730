"""Ties Live and bakes to Blender's events."""

import threading
from typing import Any

import bpy
from bpy.app.handlers import persistent

from .bake import attachment, first_release, jobs, save_as, takes, unused_bakes, watcher
from .bodies import estimates
from .constraints import overlay
from .export import force_fields, frame_eval, members, mesh_faults, robot_parts, stand_ins
from .live import drag_session, manager
from .playback import bake_folders, helper_objects, tubes
from .props import constraints, time_range
from .views import display_data, sync
from .views import register as views


def _is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


def _is_interactive(depsgraph: Any) -> bool:
    """False for a render, and for an export that evaluates the scene on its own thread."""
    return depsgraph.mode == "VIEWPORT" and _is_main_thread()


def _concerns_live(scene: Any, block: Any) -> bool:
    """A change to a body's mesh, shape keys or parent is also reported as one to the body."""
    if isinstance(block, bpy.types.Object):
        obj = block.original
        if obj in force_fields.collected(scene) or robot_parts.is_root(obj):
            return True
        if constraints.is_constraint(obj) or robot_parts.is_controller(obj):
            return True
        return bool(helper_objects.Rig.of(block.original)) or members.is_collider(
            scene, block.original
        )
    return isinstance(block, bpy.types.Scene | bpy.types.Action | bpy.types.Collection)


@persistent
def _before_frame(scene: Any, *_: Any) -> None:
    """A render sees only what is written before it evaluates, so cached frames are shown here."""
    if _is_main_thread() and (layer := bpy.context.view_layer) and layer.depsgraph:
        watcher.note_pending(layer.depsgraph)
        sync.drop_outdated(scene)  # A body that has become a collider needs its surface back.
    if frame_eval.is_paused or manager.holds_its_pose(scene):
        return
    if found := helper_objects.rigs_in(scene.objects):
        manager.player(scene).sandbox = None  # That ends Drag.
        manager.show(scene, found)
    sync.show_readings(scene)


@persistent
def _after_frame(scene: Any, depsgraph: Any) -> None:
    """Keys and drivers have their values only now. Blender evaluates what this changes again."""
    if frame_eval.is_paused:
        return
    if _is_interactive(depsgraph):
        overlay.forget()
        if stand_ins.follow(scene, depsgraph, reveals=True):
            watcher.forget()
        manager.update(scene, depsgraph, may_step=True)
        if time_range.is_at_start(scene):  # It may have evaluated an edit.
            display_data.note_edit()
        views.follow_frame(scene, depsgraph)
    elif found := helper_objects.rigs_in(scene.objects):
        manager.check_rendered(scene, found)


@persistent
def _after_edit(scene: Any, depsgraph: Any) -> None:
    if not _is_interactive(depsgraph):
        return
    watcher.note_edits(depsgraph)
    overlay.forget()
    # Two windows whose scenes share a body would otherwise overwrite it in turn, for ever.
    if frame_eval.is_paused or scene != bpy.context.scene:
        return
    for block in [update.id.original for update in depsgraph.updates]:
        if isinstance(block, bpy.types.Object) and block.pliant.kind == "ROD":
            tubes.refresh(block)
    manager.note_edits(scene, depsgraph)
    if not drag_session.is_armed():
        estimates.note_edits(depsgraph)
    if any(_concerns_live(scene, update.id) for update in depsgraph.updates):
        manager.update(scene, depsgraph, may_step=False)
        display_data.note_edit()
    views.update(scene, depsgraph)
    if stand_ins.follow(scene, depsgraph, reveals=False):
        watcher.forget()


@persistent
def _after_playing(*_: Any) -> None:
    """An edit that a frame change evaluated was never reported as one."""
    watcher.forget()


@persistent
def _after_undo(*_: Any) -> None:
    manager.distrust_helpers()
    stand_ins.after_undo(bpy.context.scene)
    drag_session.stop()
    save_as.reclaim()
    watcher.forget()
    unused_bakes.forget()
    estimates.doubt()
    views.forget()
    overlay.forget()
    _before_frame(bpy.context.scene)


@persistent
def _before_load(*_: Any) -> None:
    forget()


@persistent
def _after_load(*_: Any) -> None:
    """Opening a file is no change of frame, and its copies of bodies may still share helpers."""
    bake_folders.begin_file()
    first_release.keep_rods()
    save_as.reclaim()
    unused_bakes.note(None)
    if helper_objects.rigs_in(bpy.context.scene.objects):
        manager.update(bpy.context.scene, bpy.context.evaluated_depsgraph_get(), may_step=False)


@persistent
def _before_save(blend: str, *_: Any) -> None:
    drag_session.stop()
    helper_objects.separate_copies()
    for scene in bpy.data.scenes:
        robot_parts.separate_copies(scene)
        constraints.renew_names(scene)
    attachment.release_unused()
    takes.release_unused()
    manager.release_unused()
    for obj in bpy.data.objects:
        tubes.refresh(obj)
    save_as.before_save(blend)


@persistent
def _after_save(blend: str, *_: Any, is_saved: bool = True) -> None:
    save_as.after_save(blend, is_saved=is_saved)
    watcher.forget()
    unused_bakes.forget()
    jobs.keep_interrupted()


@persistent
def _after_failed_save(blend: str, *_: Any) -> None:
    _after_save(blend, is_saved=False)


def forget() -> None:
    """Ends and drops all that belongs to the open file."""
    for module in (
        drag_session,
        jobs,
        watcher,
        unused_bakes,
        estimates,
        mesh_faults,
        views,
        overlay,
        manager,
    ):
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
