"""Attaches a bake to a scene and takes it off again. `scene.pliant.bake` records what it is."""

from __future__ import annotations

import json
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import bpy

import pliant
from pliant.bakes import manifest

from ..export import members
from ..live import manager
from ..playback import bake_folders, dents, helper_objects, mesh_cache, modifier_stack
from ..playback.helper_objects import Rig
from ..props import setting_values
from ..staleness import digests
from .shot import Shot


def is_attached(scene: Any) -> bool:
    """A new scene that copied another's settings has its record, but none of its objects."""
    objects = (member.object for member in scene.pliant.bake.members)
    return any(obj and scene.objects.get(obj.name) == obj for obj in objects)


def frames(scene: Any) -> range:
    """Those that the bake was meant to hold, whatever the timeline's range is now."""
    return range(scene.pliant.bake.first, scene.pliant.bake.last + 1)


def _mesh_caches(scene: Any) -> list[Any]:
    found = (mesh_cache.mesh_cache(member.object) for member in scene.pliant.bake.members)
    return [modifier for modifier in found if modifier]


def played_folders(scene: Any) -> list[Path]:
    """Where the bodies read their nodes, the most used first."""
    played = Counter(mesh_cache.file_of(modifier).parent for modifier in _mesh_caches(scene))
    return [place for place, _ in played.most_common()]


def folder(scene: Any) -> Path:
    """Blender keeps a modifier's path right through Save As and Find Missing Files."""
    places = [*played_folders(scene), bake_folders.resolved(scene.pliant.bake.folder, scene)]
    return next((place for place in places if (place / manifest.NAME).is_file()), places[0])


def repoint(
    scene: Any, source: Path, target: Path, blend: str = "", *, absolute: bool = False
) -> None:
    """Plays the same files from another folder. `blend` is where the file is about to be saved."""

    def stored(path: Path, beside: str) -> str:
        return str(path) if absolute else bake_folders.stored(path, beside)

    for modifier in _mesh_caches(scene):  # Saving remaps these, but not the record's own path.
        if (path := mesh_cache.file_of(modifier)).parent.name == source.name:
            modifier.filepath = stored(target / path.name, bpy.data.filepath or blend)
    scene.pliant.bake.folder = stored(target, blend)


def _put_back(obj: Any, tree: Any, stack: list[Any], order: str) -> None:
    if rig := Rig.of(obj):
        rig.modifier.node_group, obj.pliant.stack_order = tree, order
        modifier_stack.reorder(obj, stack)


def _connect_all(scene: Any, shot: Shot, bake: pliant.Bake) -> None:
    """If any body fails, every one gets back what it had."""
    metres = setting_values.metres_a_unit(scene)
    with ExitStack() as undo:
        for obj, name in zip(shot.objects, bake.bodies, strict=True):
            if not members.is_body(obj):
                continue
            if rig := Rig.of(obj):
                stack, order = obj.modifiers[:], obj.pliant.stack_order
                undo.callback(_put_back, obj, rig.modifier.node_group, stack, order)
            else:
                undo.callback(helper_objects.detach, obj)
            mesh_cache.connect(rig := helper_objects.attach(obj), bake, name, metres)
            if shot.scene.exact and obj.pliant.kind in ("CLOTH", "SOLID"):
                mesh_cache.keep_diagonals(rig, bake, name)
        undo.pop_all()


def _show_dents(scene: Any, shot: Shot, bake: pliant.Bake) -> list[str]:
    metres, said = setting_values.metres_a_unit(scene), []
    for obj, body, name in zip(shot.objects, shot.scene.bodies, bake.bodies, strict=True):
        if shot.scene.exact and not members.is_body(obj):
            said += dents.connect(obj, shot.scene, body, bake, name, metres)
    return said


def _take_from_others(scene: Any, shot: Shot, bake: pliant.Bake) -> list[str]:
    """A body that is in several scenes has one modifier, and so plays one bake."""
    bodies, said = {*filter(members.is_body, shot.objects)}, []
    for other in bpy.data.scenes:
        kept = other.pliant.bake
        if (
            other == scene
            or other.library
            or bake_folders.resolved(kept.folder, other) == bake.folder
        ):
            continue
        for obj in [member.object for member in kept.members if member.object in bodies]:
            drop(other, obj)
            said.append(f'{obj.name} no longer plays the bake of scene "{other.name}"')
    return said


def attach(scene: Any, shot: Shot, bake: pliant.Bake) -> list[str]:
    """All or nothing. The bake must be one of `shot`. Returns what to tell the user."""
    everyone = members.of(scene)
    sketched = [json.dumps(digests.of_object(obj)[0]) for obj in everyone]
    world = json.dumps(digests.of_scene(scene))
    helper_objects.separate_copies()
    try:
        _connect_all(scene, shot, bake)
        for rig in helper_objects.every_rig(scene.objects):
            if members.is_body(rig.obj):
                rig.modifier.show_viewport = rig.modifier.show_render = True
            elif helper_objects.is_own(rig.obj, rig.modifier):
                helper_objects.detach(rig.obj)  # It has become a collider, or has no kind any more.
        said = _show_dents(scene, shot, bake)
    finally:
        manager.release_unused()
    members.assign_ids(scene)
    record = scene.pliant.bake
    record.members.clear()
    for obj, sketch in zip(everyone, sketched, strict=True):
        member = record.members.add()
        member.object, member.name, member.sketch = obj, obj.name, sketch
        member.is_skipped = obj not in shot.objects
        if not obj.library:
            obj.pliant.format_version = setting_values.FORMAT_VERSION
    record.format_version = scene.pliant.format_version = setting_values.FORMAT_VERSION
    record.first, record.last = shot.scene.frame_start, shot.scene.frame_end
    record.last_finished, record.sketch = bake.frames[-1], world
    record.folder = bake_folders.stored(bake.folder)
    return said + _take_from_others(scene, shot, bake)


def detach(scene: Any) -> None:
    """Hands the bodies back to Live. No file is touched."""
    for rig in helper_objects.every_rig(scene.objects):
        if rig.is_baked and not rig.obj.library and not rig.modifier.node_group.library:
            if members.is_collider(scene, rig.obj):
                helper_objects.detach(rig.obj)
                continue
            rig.renew()
            scene.render.use_lock_interface = True  # Live writes to its helpers during a render.
    scene.pliant.property_unset("bake")
    manager.release_unused()


def drop(scene: Any, obj: Any) -> None:
    """Lets go of an object that is leaving. The bake then counts as stale."""
    for member in scene.pliant.bake.members:
        if member.object == obj:
            member.object, member.name = None, obj.name


def release_unused() -> None:
    """A record would keep deleted objects in the file, even once none is left to play."""
    for scene in bpy.data.scenes:
        if not scene.library and scene.pliant.bake.members and not is_attached(scene):
            scene.pliant.property_unset("bake")
