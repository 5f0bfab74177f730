"""Reads what shapes a character besides its mesh and its keys: bones, weights and what it names."""

from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np

from pliant.scene.fingerprint import array_digest

from ..export import members
from ..export.rna_reader import Reader, animated_in
from ..geometry import meshes, weight_names
from ..playback import modifier_stack
from ..props import features

_BONE = ("use_deform", "use_connect", "use_inherit_rotation", "inherit_scale", "use_local_location",
         "envelope_distance", "envelope_weight", "head_radius", "tail_radius", "bbone_segments",
         "head_local", "tail_local", "matrix_local")  # fmt: skip


def links(reader: Reader, obj: Any) -> dict[str, Any]:
    """Its painted groups, partner and curve. A rename changes none of them."""
    found: dict[str, Any] = {
        name: meshes.pin_weights(obj, [group]) if weight_names.exists(obj, group) else None
        for name, group in features.groups(obj).items()
    }
    if below := features.partner(obj) or features.scalp(obj):
        # Only a member's place in the bake's order is sure to outlast renames and reopening.
        orders = (members.of(scene) for scene in obj.users_scene)
        name = "scalp" if features.is_hair(obj) else "glue_to"
        found[name] = next((order.index(below) for order in orders if below in order), None)
    if curve := features.fibre_curve(obj):
        found["fibre_curve"] = reader.motion(curve, shapes=True), bool(curve.users_scene)
    return found


def _armature(reader: Reader, obj: Any) -> Iterator[Any]:
    reader.seen.add(obj.data.session_uid)
    animated, keyed = animated_in(obj.data), {path for path, _ in animated_in(obj)}
    yield reader.curves(obj.data), reader.fields(obj.data, ["pose_position"], animated)
    bones = obj.data.bones
    for bone in bones:
        yield reader.fields(bone, _BONE, animated), bone.parent and bones.find(bone.parent.name)
    for bone in obj.pose.bones if obj.pose else ():
        for name, value in bone.items():
            path = f'{bone.path_from_id()}["{bpy.utils.escape_identifier(name)}"]'
            if isinstance(value, float | int) and path not in keyed:
                yield float(value)


def skeleton(reader: Reader, obj: Any) -> Iterator[Any]:
    """Of a rigged or driven body, once `reader` has followed its motion."""
    for other in [each for each in bpy.data.objects if each.session_uid in reader.seen]:
        if other.type == "ARMATURE":
            yield from _armature(reader, other)
        elif other.type == "LATTICE" and other.data.shape_keys:
            yield reader.curves(other.data.shape_keys)
    if not modifier_stack.can_deform(obj):
        return
    yield [each.vertex_indices[:] for each in modifier_stack.leaders(obj) if each.type == "HOOK"]
    yield weights(obj)


def weights(obj: Any) -> str:
    """Of every vertex group, since a modifier may read any."""
    rows = [(v.index, m.group, m.weight) for v in obj.data.vertices for m in v.groups]
    return array_digest(np.array(rows))
