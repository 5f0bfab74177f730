"""Tells at once whether an edit has made the bake stale. It reads only what was edited."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

import bpy

from ..export import members
from ..export.scene_export import label
from ..playback import mesh_cache
from ..props import setting_values
from ..staleness import digests
from ..staleness.digests import Sketch
from . import attachment, first_release

_SOURCES = ("OBJECT", "COLLECTION", "MESH", "KEY", "ACTION", "NODETREE", "CURVE", "META", "LATTICE")
OTHER_TAKE = "it does not play the take that this bake has it in"
MEND_TAKE = "Unlock it and play this take again, or bake again."


@dataclass(frozen=True)
class _Look:
    sketch: Sketch
    sources: set[int]  # The session_uid of each block of data that it was read from.
    playback: str | None


_looks: dict[tuple[int, int], _Look] = {}  # By scene and object.
# By scene: its objects' changes, their state, and the sketch of its constraints.
_found: dict[int, tuple[list[str], Any, Sketch]] = {}
_baked: dict[tuple[int, str], Sketch] = {}  # By owner, and the text that its record stores.
_verdicts: dict[int, tuple[Any, list[str]]] = {}  # Of the last full validation, and of what state.


def forget() -> None:
    _looks.clear()
    _found.clear()


def begin(scene: Any) -> None:
    """Once another bake is attached."""
    forget()
    _baked.clear()
    _verdicts.pop(scene.session_uid, None)


def note_edits(depsgraph: Any) -> None:
    _found.clear()
    if _looks:
        edited = {update.id.original.session_uid for update in depsgraph.updates}
        for key in [key for key, look in _looks.items() if not edited.isdisjoint(look.sources)]:
            del _looks[key]


def note_pending(depsgraph: Any) -> None:
    """A change of frame is about to evaluate any edits, and will not report them as such.

    Only their types can be asked for: the depsgraph may still point to data that was deleted.
    """
    if (_looks or _found) and any(map(depsgraph.id_type_updated, _SOURCES)):
        forget()


def _playback(scene: Any, obj: Any, member: Any) -> str | None:
    if not members.is_body(obj):
        return None
    if member and attachment.plays_apart(scene, member) and not member.folder:
        return OTHER_TAKE
    own = mesh_cache.mesh_cache(obj) if member and member.folder else None
    return mesh_cache.problem(obj, int(own.frame_start) if own else scene.pliant.bake.first)


def _look(scene: Any, obj: Any, member: Any) -> _Look:
    if (key := (scene.session_uid, obj.session_uid)) not in _looks:
        sketch = attachment.sketch_of(obj, is_borrowed=bool(member and member.folder))
        _looks[key] = _Look(*sketch, _playback(scene, obj, member))
    return _looks[key]


def _in_words(name: str) -> str:
    is_setting = name in setting_values.BODY_SETTINGS | setting_values.SCENE_SETTINGS
    return f"{setting_values.label(name)} ({name})" if is_setting else name


def _changed(scene: Any, owner: Any, stored: str, now: Sketch) -> list[str]:
    if (owner.session_uid, stored) not in _baked:
        sketch = json.loads(stored)
        if scene.pliant.bake.format_version == 1:
            sketch = digests.migrated(sketch, now, first_release.ignored(owner))
        _baked[owner.session_uid, stored] = digests.comparable(sketch, now)
    names = digests.changes(_baked[owner.session_uid, stored], now)
    subject = label(owner) if isinstance(owner, bpy.types.Object) else f'scene "{owner.name}"'
    return [f"{subject}: its {_in_words(name)} has changed since the bake." for name in names]


def membership(baked: list[Any], present: list[Any]) -> list[str]:
    """Who has come or gone, given members of the record and objects."""
    before, now = {member.object for member in baked}, set(present)
    gone = [m.object.name if m.object else m.name for m in baked if m.object not in now]
    return [
        *(f'body "{name}": it was baked, but no longer takes part.' for name in gone),
        *(f"{label(obj)}: it is not in the bake." for obj in present if obj not in before),
    ]


def _survey(scene: Any) -> tuple[list[str], Any]:
    baked, present = list(scene.pliant.bake.members), members.of(scene)
    found, recorded = membership(baked, present), {member.object: member for member in baked}
    looks = {obj: _look(scene, obj, recorded.get(obj)) for obj in present}
    for member in baked:
        if look := looks.get(member.object):
            found += _changed(scene, member.object, member.sketch, look.sketch)
            found += [f"{label(member.object)}: {look.playback}."] if look.playback else []
    return found, [(obj.session_uid, look.sketch, look.playback) for obj, look in looks.items()]


def _state(scene: Any) -> tuple[list[str], Any]:
    if scene.session_uid not in _found:
        _found[scene.session_uid] = (*_survey(scene), digests.of_constraints(scene))
    found, objects, joined = _found[scene.session_uid]
    kept, world = scene.pliant.bake, digests.of_scene(scene) | joined
    found = [*_changed(scene, scene, kept.sketch, world), *found]
    return found, (kept.folder, world, objects)


def is_unedited(scene: Any) -> bool:
    """Whether all that the user authored is as it was when the bake was attached."""
    forget()
    return not _state(scene)[0]


def problems(scene: Any) -> list[str]:
    """Why the attached bake is stale; nothing if it looks current or there is none."""
    if not attachment.is_attached(scene):
        return []
    if scene.pliant.bake.format_version > setting_values.FORMAT_VERSION:
        return ["The bake was attached by a newer Pliant. Update the extension."]
    found, state = _state(scene)
    judged, verdict = _verdicts.get(scene.session_uid, (None, []))
    return verdict if judged == state else found


def note_verdict(scene: Any, verdict: list[str]) -> None:
    """What a full validation found stands until the next edit."""
    forget()
    _verdicts[scene.session_uid] = (_state(scene)[1], verdict)
