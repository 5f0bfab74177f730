"""Where an object stands and how it is shaped on one frame."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pliant import InputError
from pliant.arrays import Array
from pliant.geometry.rotations import euler_degrees, rotation_matrix

from ..geometry import curves, meshes, shapes
from ..playback import modifier_stack, stack_output
from ..props import features
from . import animated_weights
from .keyed_settings import has_other_animation

_GIMBAL_LOCK = 1e-5  # The cosine of the Y angle below which X and Z turn about one axis.


def rounded(lengths: Array) -> Array:
    """To a micrometre, or to seven digits of the largest if that is finer. Beyond lies noise."""
    size = min(float(abs(lengths).max(initial=0)), 1.0) or 1.0
    digits = 10.0 ** (6 - np.floor(np.log10(max(size, 1e-30) * (1 + 1e-6))))
    return np.rint(lengths * digits) / digits + 0.0


def rounded_direction(vector: Array) -> Array:
    return np.asarray((vector / np.linalg.norm(vector)).round(6) + 0.0)


def check_matrix(matrix: Array) -> None:
    linear = matrix[:3, :3]
    if not np.isfinite(matrix).all():
        raise InputError("its transform is NaN or infinite. Reset its transform.")
    if abs(np.linalg.det(linear)) <= 1e-6 * np.linalg.norm(linear, axis=0).prod():
        raise InputError("its scale, or a parent's, is zero along an axis. Give it a size.")


def turn_and_stretch(linear: Array) -> tuple[Array, Array]:
    """An orthogonal matrix and, applied before it, a triangular one with a positive diagonal."""
    turn, stretch = np.linalg.qr(linear)
    signs = np.sign(np.diag(stretch))
    # Six digits drop the float32 noise that differs from one rotation to the next.
    digits = 10.0 ** (5 - np.floor(np.log10(np.linalg.norm(linear, axis=0))))
    return turn * signs, np.rint(signs[:, None] * stretch * digits) / digits + 0.0


def rounded_degrees(degrees: Array) -> Array:
    return degrees.round(4) + 0.0


def nearest_angles(rotation: Array, before: Array) -> Array:
    """Of all the Euler angles for a rotation, those nearest to the frame before's."""
    x, y, z = euler_degrees(rotation)
    if np.hypot(*rotation[:2, 0]) < _GIMBAL_LOCK:
        rest = rotation_matrix((0, 0, -before[2])) @ rotation
        x, z = np.degrees(np.arctan2(-rest[1, 2], rest[1, 1])), before[2]
    options = np.array([[x, y, z], [x + 180, 180 - y, z + 180]])
    options += 360 * np.floor((before - options) / 360 + 0.5 + 1e-6)
    return rounded_degrees(options[np.argmin(abs(options - before).sum(axis=1).round(2))])


@dataclass(frozen=True, eq=False)
class Pose:
    matrix: Array  # From the object's space to the world, in Blender units.
    mix: tuple[float, ...]
    led: Array | None  # A rigged body's vertices, as its animation has them.
    spine: Array | None  # The points of its fibre curve, in the world.
    remade: shapes.Remade | None = None  # What its modifiers make of its mesh.
    rest: Array | None = None  # And of its rest shape key.
    unposed: Array | None = None  # A rigged body's vertices as a pre-roll starts.
    weights: dict[str, Array] = field(default_factory=dict)  # Its tables, if modifiers paint them.

    @staticmethod
    def of(obj: Any, depsgraph: Any) -> Pose:
        curve, remade = features.fibre_curve(obj), stack_output.remade(obj, depsgraph)
        led = rest = unposed = None
        count = remade.vertex_count if remade else len(obj.data.vertices)
        if features.is_rigged(obj):
            led = stack_output.led_vertices(obj, depsgraph, count)
            unposed = stack_output.unposed(obj, modifier_stack.leaders(obj), depsgraph, count)
        if remade and (key := features.rest_key(obj)):
            rest = stack_output.in_shape_key(obj, key, depsgraph, remade.vertex_count)
        return Pose(
            np.array(obj.evaluated_get(depsgraph).matrix_world, np.float64),
            meshes.shape_key_mix(obj),
            led,
            curves.spine(curve, depsgraph) if curve else None,
            remade,
            rest,
            unposed,
            animated_weights.tables(obj, depsgraph, count),
        )

    def vertices(self, obj: Any) -> Array:
        """Those that are simulated, in the object's own space."""
        if self.led is not None:
            return self.led
        return self.remade.vertices if self.remade else meshes.vertices(obj, self.mix)

    def split(self) -> tuple[Array, Array, Array]:
        """The matrix as a stretch (which may shear), then a mirror, then XYZ Euler degrees.

        A cage is built before the rotation, so turning an object does not build it again.
        """
        check_matrix(self.matrix)
        rotation, stretch = turn_and_stretch(self.matrix[:3, :3])
        mirror = np.ones(3)
        if np.linalg.det(rotation) < 0:
            mirror[np.argmin(np.diag(rotation))] = -1
        return stretch, mirror, rounded_degrees(euler_degrees(rotation * mirror))


def can_move(obj: Any) -> bool:
    """Whether its pose may differ from one frame to the next."""
    keys = getattr(obj.data, "shape_keys", None)
    if keys and keys.animation_data:
        return True
    while obj:
        carried = obj.constraints or obj.rigid_body or obj.parent_type != "OBJECT"
        if carried or has_other_animation(obj):
            return True
        obj = obj.parent
    return False
