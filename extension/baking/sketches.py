"""Digests of what the user authored, which show an edit without going through the timeline.

A sketch maps what a message would name, such as "mesh" or "young", to its digest. It is the same on
every frame. It errs toward seeing a change; `validating.py` has the last word.
"""

import hashlib
from typing import Any

import bpy

from pliant.scene.settings import Effect, Setting

from .. import describing, gravity, members, meshes, properties
from .authoring import Reader, animated_in

Sketch = dict[str, str]

# Each Blender gives constraints and modifiers other options, so their digest names the version.
_OPTIONS = "constraint or modifier"


def _digest(parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _versioned(name: str, parts: list[Any]) -> Sketch:
    version = "{}.{}".format(*bpy.app.version)
    return {name: f"{version} {_digest(parts)}"} if parts else {}


def _settings(reader: Reader, owner: Any, declared: dict[str, Setting]) -> Sketch:
    """Defaults are left out, so that a new setting does not make old bakes look stale."""
    animated = {path for path, _ in animated_in(owner)}
    sketch = {}
    for name, value in properties.values(owner.pliant, declared, 1).items():
        setting = declared[name]
        if f"pliant.{name}" in animated:
            sketch[name] = _digest(reader.curves(owner, (f"pliant.{name}",)))
        elif setting.effect is not Effect.NONE and setting.check(name, value) != setting.default:
            sketch[name] = repr(value)
    return sketch


def of_object(obj: Any) -> tuple[Sketch, set[int]]:
    """Its sketch, and the `session_uid` of each block of data that went into it."""
    reader, is_body = Reader(), members.is_body(obj)
    kind = obj.pliant.kind if is_body else "COLLIDER"
    has_mesh = is_body or obj.pliant.shape == "MESH"
    sketch = {
        "kind": kind,
        "place or animation": _digest(reader.motion(obj, shapes=has_mesh and not is_body)),
    }
    sketch |= _settings(reader, obj, properties.settings_for(kind))
    if has_mesh and obj.type == "MESH":
        sketch["mesh"] = _digest([*reader.mesh(obj)])
    if describing.has_pins(kind) and (groups := meshes.pin_groups(obj)):
        present = [name for name in groups if name in obj.vertex_groups]
        sketch["pin_group"] = _digest(
            (len(groups) - len(present), meshes.pin_weights(obj, present))
        )
    return sketch | _versioned(_OPTIONS, reader.noted), reader.seen


def of_scene(scene: Any) -> Sketch:
    reader, animated = Reader(), animated_in(scene)
    pull = reader.fields(scene, ("gravity", "use_gravity"), animated)
    pull += [gravity.to_si(scene), *reader.curves(scene, ("gravity", "use_gravity"))]
    pairs = [
        (sorted((row.first, row.second)), properties.values(row, properties.PAIR_SETTINGS, 1))
        for row in scene.pliant.contact_pairs
    ]
    return _settings(reader, scene, properties.scene_settings(scene)) | {
        "frame rate (fps)": f"{scene.render.fps / scene.render.fps_base:.6g}",
        "Unit Scale": repr(properties.metres_a_unit(scene)),
        "gravity": _digest(pull),
        "table of contact pairs": _digest(sorted(map(repr, pairs))),
    }


def comparable(stored: Sketch, first_seen: Sketch) -> Sketch:
    """A stored sketch, with what another Blender digested taken from this one's first look."""
    versions = {each.get(_OPTIONS, "").partition(" ")[0] for each in (stored, first_seen)}
    is_foreign = len(versions) == 2 and "" not in versions
    return stored | {_OPTIONS: first_seen[_OPTIONS]} if is_foreign else stored


def changes(before: Sketch, now: Sketch) -> list[str]:
    """The names of what differs."""
    if before.get("kind") != now.get("kind"):
        return ["kind"]
    return [name for name in before | now if before.get(name) != now.get(name)]
