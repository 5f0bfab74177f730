"""Attaches a bake to a scene and takes it off again. `scene.pliant.bake` records what it is."""

from __future__ import annotations

import contextlib
import json
from collections import Counter
from collections.abc import Container
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import bpy

import pliant
from pliant.bakes import manifest
from pliant.bakes.colliders import CONTACT
from pliant.errors import about

from ..export import members
from ..export.scene_export import label
from ..live import manager
from ..playback import bake_folders, baked_bodies, dents, helper_objects, mesh_cache, modifier_stack
from ..playback.baked_bodies import Source
from ..playback.helper_objects import Rig
from ..props import setting_values
from ..staleness import digests
from . import records
from .shot import Shot


def is_attached(scene: Any) -> bool:
    """A new scene that copied another's settings has its record, but none of its objects."""
    objects = (member.object for member in scene.pliant.bake.members)
    return any(obj and scene.objects.get(obj.name) == obj for obj in objects)


def frames(scene: Any) -> range:
    """Those that the bake was meant to hold, whatever the timeline's range is now."""
    return range(scene.pliant.bake.first, scene.pliant.bake.last + 1)


def plays_apart(scene: Any, member: Any) -> bool:
    """Whether a body of the attached bake is locked to another, or was when that was made."""
    if member.folder or not (member.object and baked_bodies.is_locked(member.object)):
        return bool(member.folder)
    own = baked_bodies.folder_of(member.object)
    return bool(own and own.name != records.name_of(scene.pliant.bake))


def _mesh_caches(scene: Any) -> list[Any]:
    own = (member for member in scene.pliant.bake.members if not plays_apart(scene, member))
    found = (mesh_cache.mesh_cache(member.object) for member in own)
    return [modifier for modifier in found if modifier]


def every_mesh_cache(scene: Any) -> list[Any]:
    """With those of locked bodies, which play whether or not a bake is attached."""
    objects = {*(member.object for member in scene.pliant.bake.members)}
    objects |= {obj for obj in baked_bodies.locked(scene) if not obj.library}
    return [modifier for modifier in map(mesh_cache.mesh_cache, objects) if modifier]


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

    record = scene.pliant.bake
    if is_attached(scene) and folder(scene).name == source.name:
        record.folder = stored(target, blend)
    for modifier in every_mesh_cache(scene):  # Saving remaps these, but not a record's paths.
        if (path := mesh_cache.file_of(modifier)).parent.name == source.name:
            modifier.filepath = stored(target / path.name, bpy.data.filepath or blend)
    for holder in (each for one in records.every(scene) for each in records.holders(one)):
        if records.name_of(holder) == source.name:
            holder.folder = stored(target, blend)


def _put_back(obj: Any, tree: Any, stack: list[Any], order: str) -> None:
    if rig := Rig.of(obj):
        rig.modifier.node_group, obj.pliant.stack_order = tree, order
        modifier_stack.reorder(obj, stack)


def _connect(obj: Any, source: Source, metres: float) -> None:
    bake, name = source
    was_locked = baked_bodies.is_locked(obj)
    baked_bodies.recall_shape(obj)
    rig, fits = helper_objects.attach(obj), False
    with contextlib.suppress(IndexError):  # A cloth that can tear is bound by its mesh's own rows.
        mesh_cache.connect(rig, bake, name, metres)
        fits = rig.fits_its_mesh
    if not fits:
        raise pliant.InputError(
            f"{label(obj)}: its vertex count has changed since the bake. Undo that, or bake again."
        )
    settings = bake.manifest["settings"]
    is_exact = settings["solver"] == "final" or settings["quasistatic"]
    if is_exact and obj.pliant.kind in ("CLOTH", "SOLID"):
        mesh_cache.keep_diagonals(rig, bake, name)
    baked_bodies.set_locked(obj, was_locked)


def _connect_all(scene: Any, sources: dict[Any, Source]) -> None:
    """If any body fails, every one gets back what it had."""
    metres = setting_values.metres_a_unit(scene)
    with ExitStack() as undo:
        for obj, source in sources.items():
            if rig := Rig.of(obj):
                stack, order = obj.modifiers[:], obj.pliant.stack_order
                undo.callback(_put_back, obj, rig.modifier.node_group, stack, order)
            else:
                undo.callback(helper_objects.detach, obj)
            _connect(obj, source, metres)
        undo.pop_all()


def _unless_locked(sources: dict[Any, Source]) -> tuple[dict[Any, Source], list[str]]:
    """Without the bodies that are locked to another bake, and what to say of those."""
    held = [
        obj
        for obj, source in sources.items()
        if baked_bodies.is_locked(obj)
        and (own := baked_bodies.folder_of(obj))
        and own.name != source.bake.folder.name
    ]
    said = [f"{label(obj)}: it is locked, and keeps the bake that it had" for obj in held]
    return {obj: source for obj, source in sources.items() if obj not in held}, said


def _tidy_rigs(scene: Any) -> None:
    for rig in helper_objects.every_rig(scene.objects):
        if members.is_body(rig.obj):
            rig.modifier.show_viewport = rig.modifier.show_render = True
        elif helper_objects.is_own(rig.obj, rig.modifier):
            helper_objects.detach(rig.obj)  # It has become a collider, or has no kind any more.


def _show_dents(scene: Any, shot: Shot, bake: pliant.Bake) -> list[str]:
    metres, said = setting_values.metres_a_unit(scene), []
    for obj, body, name in zip(shot.objects, shot.scene.bodies, bake.bodies, strict=True):
        if shot.scene.exact and not members.is_body(obj):
            said += dents.connect(obj, shot.scene, body, bake, name, metres)
    return said


def _take_from_others(scene: Any, bodies: Container[Any], bake: pliant.Bake) -> list[str]:
    """A body that is in several scenes has one modifier, and so plays one bake."""
    said = []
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


def sketch_of(obj: Any, *, is_borrowed: bool) -> tuple[digests.Sketch, set[int]]:
    """To a bake that only collides with it, a body is its own bake and its contact settings."""
    sketch, sources = digests.of_object(obj)
    if is_borrowed:
        modifier = mesh_cache.mesh_cache(obj)
        played = mesh_cache.file_of(modifier).parts[-2:] if modifier else ()
        sketch = {name: sketch[name] for name in (*CONTACT, "friction_group") if name in sketch}
        sketch["locked bake"] = repr((played, modifier and modifier.frame_start))
    return sketch, sources


def attach(scene: Any, shot: Shot, bake: pliant.Bake) -> list[str]:
    """All or nothing. The bake must be one of `shot`. Returns what to tell the user."""
    everyone = members.of(scene)
    sketched = [json.dumps(sketch_of(o, is_borrowed=o in shot.borrowed)[0]) for o in everyone]
    world = json.dumps(digests.of_scene(scene) | digests.of_constraints(scene))
    helper_objects.separate_copies()
    sources, said = _unless_locked(
        {
            obj: Source(bake, name)
            for obj, name in zip(shot.objects, bake.bodies, strict=True)
            if members.is_body(obj) and obj not in shot.borrowed
        }
    )
    try:
        _connect_all(scene, sources)
        _tidy_rigs(scene)
        notes = [*shot.messages, *_show_dents(scene, shot, bake)]
    finally:
        manager.release_unused()
    members.assign_ids(scene)
    record = scene.pliant.bake
    record.members.clear()
    for obj, sketch in zip(everyone, sketched, strict=True):
        member = record.members.add()
        member.object, member.name, member.sketch = obj, obj.name, sketch
        member.is_skipped = obj not in shot.objects
        member.is_dented = not members.is_body(obj) and bool(mesh_cache.mesh_cache(obj))
        if source := shot.borrowed.get(obj):
            member.folder, member.body = bake_folders.stored(source.bake.folder), source.name
        if not obj.library:
            obj.pliant.format_version = setting_values.FORMAT_VERSION
    record.format_version = scene.pliant.format_version = setting_values.FORMAT_VERSION
    record.first, record.last = shot.scene.frame_start, shot.scene.frame_end
    record.last_finished, record.sketch = bake.frames[-1], world
    record.folder, record.notes = bake_folders.stored(bake.folder), "\n".join(notes)
    return said + _take_from_others(scene, sources, bake)


def warnings(scene: Any) -> list[str]:
    """Those of the attached bake, for as long as it is attached."""
    try:
        solvers = baked_bodies.opened(folder(scene)).messages
    except pliant.InputError:  # The panel names that as the cause of a stale bake.
        solvers = []
    return [*scene.pliant.bake.notes.splitlines(), *solvers]


def _recorded(scene: Any, record: Any, bake: pliant.Bake) -> dict[Any, tuple[Any, Source]]:
    """Each object that is left of a record, with its member and what that plays."""
    baked = [member for member in record.members if not member.is_skipped]
    if len(baked) != len(bake.bodies):
        raise pliant.InputError(f"{bake.folder} holds another bake now. Use Attach Bake on it.")
    found = {}
    for member, name in zip(baked, bake.bodies, strict=True):
        if (obj := member.object) and (scene.objects.get(obj.name) == obj or member.is_dented):
            with about(label(obj), obj.name_full):
                own = baked_bodies.opened(records.folder_of(member)) if member.folder else bake
            found[obj] = member, Source(own, member.body or name)
    return found


def _moved_by(recorded: dict[Any, tuple[Any, Source]]) -> dict[Any, Source]:
    """The objects that are bodies, and were."""

    def was_body(bake: pliant.Bake, name: str) -> bool:
        return bool(bake.manifest["bodies"][bake.bodies.index(name)]["kind"] != "collider")

    sources = {obj: source for obj, (_, source) in recorded.items()}
    return {o: source for o, source in sources.items() if members.is_body(o) and was_body(*source)}


def attach_recorded(scene: Any, record: Any) -> list[str]:
    """Plays a bake as an earlier record has it. All or nothing. Returns what to tell the user."""
    if not (place := records.folder_of(record)).is_dir():
        raise pliant.InputError(f"its folder is missing ({place}). Put it back, or bake again.")
    helper_objects.separate_copies()
    recorded = _recorded(scene, record, bake := pliant.open_bake(place))
    sources, said = _unless_locked(_moved_by(recorded))
    sources = {obj: source for obj, source in sources.items() if not baked_bodies.is_locked(obj)}
    try:
        _connect_all(scene, sources)
        _hand_to_live(scene, [obj for obj in scene.objects if obj not in sources])
        _tidy_rigs(scene)
        for obj, (member, source) in recorded.items():
            if member.is_dented and members.is_collider(scene, obj) and not Rig.of(obj):
                dents.show(obj, *source, setting_values.metres_a_unit(scene))
    finally:
        manager.release_unused()
    records.copy(record, scene.pliant.bake)
    scene.pliant.bake.folder = bake_folders.stored(place)
    return said + _take_from_others(scene, sources, bake)


def _hand_to_live(scene: Any, objects: Any) -> None:
    """Those that are baked and not locked."""
    for rig in helper_objects.every_rig(objects):
        is_own = not rig.obj.library and not rig.modifier.node_group.library
        if rig.is_baked and is_own and not baked_bodies.is_locked(rig.obj):
            if members.is_collider(scene, rig.obj):
                helper_objects.detach(rig.obj)
                continue
            rig.renew()
            scene.render.use_lock_interface = True  # Live writes to its helpers during a render.


def detach(scene: Any) -> None:
    """Hands the bodies back to Live, but for the locked ones. No file is touched."""
    _hand_to_live(scene, scene.objects)
    scene.pliant.property_unset("bake")
    manager.release_unused()


def unlock(scene: Any, bodies: list[Any]) -> None:
    """Each then plays as the attached bake has it, or goes back to Live if that has it not."""
    recorded: dict[Any, Source] = {}
    with contextlib.suppress(pliant.InputError):  # A bake that is lost must not hold a lock.
        if is_attached(scene):
            bake = baked_bodies.opened(folder(scene))
            found = _moved_by(_recorded(scene, scene.pliant.bake, bake))
            wanted = {obj: found[obj] for obj in bodies if obj in found}
            in_place = _unless_locked(wanted)[0]
            _connect_all(scene, {o: each for o, each in wanted.items() if o not in in_place})
            recorded = wanted
    for obj in bodies:
        baked_bodies.set_locked(obj, False)
    _hand_to_live(scene, [obj for obj in bodies if obj not in recorded])
    manager.release_unused()


def let_go(record: Any, obj: Any) -> None:
    for member in record.members:
        if member.object == obj:
            member.object, member.name = None, obj.name


def drop(scene: Any, obj: Any) -> None:
    """Lets go of an object that is leaving. The bake then counts as stale."""
    let_go(scene.pliant.bake, obj)


def release_unused() -> None:
    """A record would keep deleted objects in the file, even once none is left to play."""
    for scene in bpy.data.scenes:
        if not scene.library and scene.pliant.bake.members and not is_attached(scene):
            scene.pliant.property_unset("bake")
