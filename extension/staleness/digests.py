"""Digests of what the user authored, which show an edit without going through the timeline.

A sketch maps what a message would name, such as "mesh" or "young", to its digest. It is the same on
every frame. It errs toward seeing a change; `validating.py` has the last word.
"""

import hashlib
from typing import Any

import bpy

from pliant.scene.body import SOLID_YOUNG
from pliant.scene.fingerprint import array_digest
from pliant.scene.settings import Effect, Setting

from ..export import force_fields, gravity, joints, members, scene_export
from ..export.rna_reader import Reader, animated_in
from ..geometry import meshes, stitches, weight_names
from ..playback import modifier_stack, start_state
from ..props import features, seams, setting_values
from ..props import sources as source_links
from . import armature_inputs, geometry_inputs

Sketch = dict[str, str]

# Each Blender gives these other options, so their digests name its version.
_OPTIONS, _CURVES, _NODES = "constraint or modifier", "curve or target", "Geometry Nodes setup"
_SOURCE = "source object"
LOOSE_EDGES, GUSTS = "set of loose edges", "wind's noise"


def _digest(parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _versioned(name: str, parts: list[Any]) -> Sketch:
    version = "{}.{}".format(*bpy.app.version)
    return {name: f"{version} {_digest(parts)}"} if parts else {}


def _settings(reader: Reader, owner: Any, declared: dict[str, Setting]) -> Sketch:
    """Defaults are left out, so that a new setting does not make old bakes look stale."""
    animated = {path for path, _ in animated_in(owner)}
    sketch = {}
    for name, value in setting_values.values(owner.pliant, declared, 1).items():
        setting, is_solid = declared[name], name == "young" and owner.pliant.kind == "SOLID"
        usual = SOLID_YOUNG if is_solid else setting.default
        if f"pliant.{name}" in animated:
            sketch[name] = _digest(reader.curves(owner, (f"pliant.{name}",)))
        elif setting.effect is not Effect.NONE and (
            usual is None or setting.check(name, value) != usual
        ):
            sketch[name] = repr(value)
    return sketch


def _surfaces(obj: Any, first: Reader) -> tuple[Sketch, set[int]]:
    """Of the objects that `first` found to shape `obj`, and of those that they in turn do."""
    reader, shaped = Reader(is_thorough=first.is_thorough), first.shaped
    reader.shaped += shaped
    reader.seen |= {each.session_uid for each in (obj, *shaped)}
    curves: list[Any] = []
    nodes: list[Any] = []
    for each in reader.shaped:  # Reading one can add more.
        curves += () if each == obj and obj.type == "MESH" else geometry_inputs.data(reader, each)
        nodes += geometry_inputs.node_trees(reader, each)
    nodes += reader.noted if nodes else ()
    return _versioned(_CURVES, curves) | _versioned(_NODES, nodes), reader.seen


def _source(source: Any) -> tuple[Sketch, set[int]]:
    """Of the text, curve, metaball or instancer behind a stand-in, and of all that it instances."""
    reader = Reader(is_thorough=True)
    first = source_links.family(source.users_scene[0], source)
    parts = [reader.motion(each, shapes=True) for each in first]
    for each in reader.shaped:  # Reading one can add more.
        parts += geometry_inputs.data(reader, each)
        parts += geometry_inputs.node_trees(reader, each)
        parts += geometry_inputs.instancing(reader, each)
    return _versioned(_SOURCE, [*parts, *reader.noted]), reader.seen


def seams_name(obj: Any) -> str:
    """The entry of a cloth's sketch for the seams within its mesh."""
    return "sewing" if stitches.is_sewn_by_tool(obj.data) else LOOSE_EDGES


def _cloth(obj: Any) -> tuple[Sketch, set[int]]:
    """Only what it uses, and the `session_uid` of each object and mesh that it is sewn to."""
    mesh, sketch, links = obj.data, {}, seams.acting(obj)
    if len(rows := stitches.within(mesh)):
        sketch[seams_name(obj)] = _digest(array_digest(rows))
    if features.rests_as_uvs(obj):
        sketch["UV map"] = _digest(array_digest(meshes.uvs(mesh)))
    if name := features.rest_key_name(obj):
        sketch["rest shape key"] = repr(mesh.shape_keys and mesh.shape_keys.key_blocks.find(name))
    if links:  # A name is no sure guide to the other, but both have the attribute.
        borders = [(k.name, array_digest(*stitches.border(mesh, k.name)[:2])) for k in links]
        sketch["seam to another cloth"] = _digest(sorted(borders))
    others = (link.other for link in seams.links(obj))
    return sketch, {block.session_uid for other in others for block in (other, other.data)}


def of_object(obj: Any) -> tuple[Sketch, set[int]]:
    """Its sketch, and the `session_uid` of each block of data that went into it."""
    is_body = members.is_body(obj)
    is_remade = is_body and modifier_stack.is_remade(obj)
    kind = obj.pliant.kind if is_body else "COLLIDER"
    has_mesh = is_body or obj.pliant.shape == "MESH"
    is_rigged = is_body and features.is_rigged(obj)
    reader = Reader(is_thorough=is_remade and not is_rigged)
    is_repainted = is_body and bool(modifier_stack.painters(obj))
    is_shaped = is_rigged or is_remade or is_repainted
    motion = reader.motion(obj, shapes=is_shaped if is_body else has_mesh)
    sketch = {"kind": kind, "place or animation": _digest(motion)}
    sketch |= _settings(reader, obj, setting_values.settings_in_use(obj, kind))
    if is_body:
        sketch |= {name: _digest(part) for name, part in armature_inputs.links(reader, obj).items()}
    elif has_mesh and obj.type == "MESH" and (group := obj.pliant.friction_group):
        exists = weight_names.exists(obj, group)
        sketch["friction_group"] = _digest(exists and meshes.pin_weights(obj, [group]))
    if is_body and features.has_target(obj):
        sketch["rig or weights"] = _digest([*armature_inputs.skeleton(reader, obj)])
    elif is_shaped and obj.vertex_groups:
        sketch["rig or weights"] = _digest(armature_inputs.weights(obj))
    if has_mesh and obj.type == "MESH":
        sketch["mesh"] = _digest([*reader.mesh(obj)])
    if scene_export.has_pins(kind) and (groups := meshes.pin_groups(obj)):
        present = [name for name in groups if weight_names.exists(obj, name)]
        sketch["pin_group"] = _digest(
            (len(groups) - len(present), meshes.pin_weights(obj, present))
        )
    if is_body and (held := start_state.holder(obj)):
        sketch["start state"] = _digest(start_state.digest(held))
    shapes, sources = _surfaces(obj, reader)
    if is_body and (source := source_links.source_of(obj)):
        authored, read = _source(source)
        sketch, sources = sketch | authored, sources | read
    if kind == "CLOTH":
        tailoring, sewn = _cloth(obj)
        sketch, sources = sketch | tailoring, sources | sewn
    return sketch | _versioned(_OPTIONS, reader.noted) | shapes, reader.seen | sources


def sources(obj: Any) -> set[int]:
    """The `session_uid` of each object and action that moves or shapes it."""
    reader = Reader()
    reader.motion(obj, shapes=True)
    return reader.seen


def of_scene(scene: Any) -> Sketch:
    reader, animated = Reader(), animated_in(scene)
    pull = reader.fields(scene, ("gravity", "use_gravity"), animated)
    pull += [gravity.to_si(scene), *reader.curves(scene, ("gravity", "use_gravity"))]
    pairs = [
        (
            sorted((row.first, row.second)),
            setting_values.values(row, setting_values.PAIR_SETTINGS, 1),
        )
        for row in scene.pliant.contact_pairs
    ]
    blown = (
        {"set of force fields": _digest(found)} if (found := force_fields.authored(scene)) else {}
    )
    if gusts := force_fields.gusts(scene):
        blown[GUSTS] = _digest(gusts)
    return _settings(reader, scene, setting_values.scene_settings(scene)) | {
        **blown,
        "frame rate (fps)": f"{scene.render.fps / scene.render.fps_base:.6g}",
        "Unit Scale": repr(setting_values.metres_a_unit(scene)),
        "gravity": _digest(pull),
        "table of contact pairs": _digest(sorted(map(repr, pairs))),
    }


def of_constraints(scene: Any) -> Sketch:
    """A part of the scene's sketch, which is slower to read than the rest."""
    found = joints.authored(scene, joints.acting(scene))
    return {"set of constraints": _digest(found)} if found else {}


def migrated(stored: Sketch, first_seen: Sketch, ignored: set[str]) -> Sketch:
    """A sketch of format 1 leaves out what was set to a default of its day, or was `ignored`."""
    declared = setting_values.BODY_SETTINGS | setting_values.SCENE_SETTINGS
    return {
        name: text
        for name, text in first_seen.items()
        if name in ignored or (name in declared and text == repr(declared[name].released))
    } | stored


def comparable(stored: Sketch, first_seen: Sketch) -> Sketch:
    """A stored sketch, with what another Blender digested taken from this one's first look."""
    taken = {}
    for name in stored.keys() & first_seen.keys() & {_OPTIONS, _CURVES, _NODES, _SOURCE}:
        if stored[name].partition(" ")[0] != first_seen[name].partition(" ")[0]:
            taken[name] = first_seen[name]
    return stored | taken


def changes(before: Sketch, now: Sketch) -> list[str]:
    """The names of what differs."""
    if before.get("kind") != now.get("kind"):
        return ["kind"]
    return [name for name in before | now if before.get(name) != now.get(name)]
