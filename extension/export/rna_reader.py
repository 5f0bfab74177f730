"""Reads what the user authored as plain values, which are the same on every frame."""

from collections.abc import Iterable, Iterator
from typing import Any

import bpy
import numpy as np

from pliant.scene.fingerprint import array_digest

from ..compat import every_curve
from ..geometry import meshes, tet_attributes
from ..playback import modifier_stack
from ..playback.helper_objects import is_helper
from ..props import features
from . import members

_CHANNELS = ("location", "rotation_mode", "rotation_euler", "rotation_quaternion",
             "rotation_axis_angle", "scale")  # fmt: skip
_DELTAS = ("delta_location", "delta_rotation_euler", "delta_rotation_quaternion", "delta_scale")
_MOVING_PATHS = (*_CHANNELS, *_DELTAS, "constraints[", "pose.", '["')
_COSMETIC = ("name", "active", "is_", "show_expanded", "show_in_editmode", "show_on_cage",
             "show_render", "show_group", "show_manage", "render_", "open_", "use_pin_to_last",
             "use_apply_on_spline")  # fmt: skip


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return value + 0.0
    if isinstance(value, set):
        return sorted(value)
    return value if isinstance(value, str | int | None) else [*map(_plain, value)]


def animated_in(block: Any) -> set[tuple[str, int]]:
    return {(curve.data_path, curve.array_index) for curve in every_curve(block)}


def own_modifiers(obj: Any) -> list[Any]:
    """Without Pliant's, which is off while a scene is read. Of a body, those above that."""
    is_body = members.is_body(obj)
    if features.is_rigged(obj) or (is_body and modifier_stack.is_remade(obj)):
        return [*dict.fromkeys([*modifier_stack.above(obj), *modifier_stack.painters(obj)])]
    return [each for each in obj.modifiers if not is_helper(getattr(each, "node_group", None))]


def option_names(struct: Any) -> list[str]:
    return [
        each.identifier
        for each in struct.bl_rna.properties
        if not each.is_readonly and not each.identifier.startswith(_COSMETIC)
    ]


class Reader:
    """Follows parents, constraints, drivers and modifiers to all that an object depends on."""

    def __init__(self, *, is_thorough: bool = False) -> None:
        self.is_thorough = is_thorough  # Whether it follows collections, textures and fonts too.
        self.seen: set[int] = set()
        self.noted: list[Any] = []  # The options of constraints and modifiers.
        self.shaped: list[Any] = []  # The objects whose surfaces count.

    def fields(self, struct: Any, names: Iterable[str], animated: set[tuple[str, int]]) -> Any:
        """Animated values are left out, since they differ from frame to frame."""
        found = []
        for name in names:
            value = getattr(struct, name)
            if isinstance(value, bpy.types.Object):
                found.append((name, self.motion(value, shapes=value.type != "EMPTY")))
            elif self.is_thorough and isinstance(value, bpy.types.ID):
                found += self.block(value)
            elif not isinstance(value, bpy.types.bpy_struct | bpy.types.bpy_prop_collection):
                entries = plain if isinstance(plain := _plain(value), list) else [plain]
                path = struct.path_from_id(name) if animated else ""
                kept = [each for at, each in enumerate(entries) if (path, at) not in animated]
                found.append((name, kept))
        return found

    def block(self, block: Any) -> list[Any]:
        """Of a collection, a texture or a font. Other data gives nothing."""
        if isinstance(block, bpy.types.VectorFont):
            return [block.name]
        if not isinstance(block, bpy.types.Collection | bpy.types.Texture):
            return []
        self.seen.add(block.session_uid)
        if isinstance(block, bpy.types.Collection):
            placed = [self.motion(each, shapes=True) for each in block.all_objects]
            return [_plain(block.instance_offset), placed]
        names = [n for n in option_names(block) if n not in bpy.types.ID.bl_rna.properties]
        return [self.curves(block), self.fields(block, names, animated_in(block))]

    def options(self, struct: Any, animated: set[tuple[str, int]]) -> Any:
        """Notes those of a constraint or a modifier, and returns its type and targets' motion."""
        names = option_names(struct)
        targets = sorted(n for n in names if isinstance(getattr(struct, n), bpy.types.Object))
        self.noted.append(self.fields(struct, [n for n in names if n not in targets], animated))
        return struct.bl_rna.identifier, self.fields(struct, targets, animated)

    def _driver(self, driver: Any) -> Iterator[Any]:
        yield driver.type, driver.expression
        for target in (target for variable in driver.variables for target in variable.targets):
            yield target.data_path, target.transform_type, target.transform_space
            if isinstance(target.id, bpy.types.Object):
                yield self.motion(target.id)
            if target.id and target.data_path.startswith('["'):
                self.seen.add(target.id.session_uid)
                value = target.id.get(bpy.utils.unescape_identifier(target.data_path[2:-2]))
                if isinstance(value, float | int) and (target.data_path, 0) not in animated_in(
                    target.id
                ):
                    yield _plain(value)

    def curves(self, block: Any, paths: tuple[str, ...] = ("",)) -> list[Any]:
        found: list[Any] = []
        for curve in every_curve(block):
            self.seen.add(curve.id_data.session_uid)
            if curve.data_path.startswith(paths) and not curve.mute:
                keys = curve.keyframe_points
                points = [
                    meshes.read(keys, name, np.float32, 2)
                    for name in ("co", "handle_left", "handle_right")
                ]
                modes = [
                    meshes.read(keys, name, np.int32, 1) for name in ("interpolation", "easing")
                ]
                found += [curve.data_path, curve.array_index, curve.extrapolation]
                found += [
                    array_digest(*points, *modes),
                    *(self.options(m, set()) for m in curve.modifiers),
                ]
                found += self._driver(curve.driver) if curve.driver else ()
        for track in block.animation_data.nla_tracks if found else ():
            timing = ("mute", "frame_start", "frame_end", "scale", "repeat", "blend_type")
            found += [track.mute, *(self.fields(strip, timing, set()) for strip in track.strips)]
        return found

    def _placing(self, struct: Any, animated: set[tuple[str, int]]) -> Any:
        constraints = [self.options(each, animated) for each in struct.constraints]
        return self.fields(struct, _CHANNELS, animated), constraints

    def motion(self, obj: Any, *, shapes: bool = False) -> Any:
        """With `shapes`, also what its modifiers and shape keys do to it."""
        if obj.session_uid in self.seen:
            return None
        self.seen.add(obj.session_uid)
        animated = animated_in(obj)
        found = [self._placing(obj, animated), self.fields(obj, _DELTAS, animated)]
        found += self.curves(obj, (*_MOVING_PATHS, "modifiers[") if shapes else _MOVING_PATHS)
        if obj.parent:
            found += [_plain(obj.matrix_parent_inverse), obj.parent_type, self.motion(obj.parent)]
        found += [self._placing(bone, animated) for bone in obj.pose.bones] if obj.pose else ()
        if shapes:
            self.shaped.append(obj)
            found += [self.options(each, animated) for each in own_modifiers(obj)]
        return found

    def mesh(self, obj: Any) -> Iterator[Any]:
        mesh = obj.data
        self.seen.add(mesh.session_uid)
        yield array_digest(meshes.read(mesh.vertices, "co", np.float32)), meshes.topology(mesh)
        if tet_attributes.has_tets(mesh):
            yield tet_attributes.digest(mesh)
        if not mesh.polygons:
            yield array_digest(meshes.edges(mesh))
        if keys := mesh.shape_keys:
            animated = animated_in(keys)
            yield self.curves(keys), self.fields(keys, ["eval_time"], animated)
            for key in keys.key_blocks:
                yield array_digest(meshes.read(key.data, "co", np.float32))
                yield self.fields(key, ("value", "mute"), animated)
