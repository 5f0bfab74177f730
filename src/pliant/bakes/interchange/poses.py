"""The motion of a body that keeps its shape, fitted to the four nodes that carry it."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, units
from pliant.bakes.reading import Bake
from pliant.errors import InputError
from pliant.formats import pc2
from pliant.geometry.rotations import quaternions_of
from pliant.scene.body import Kind

_MISFIT = 1e-4  # Of the body's size: how far a node may lie from where its pose puts it.
_ROUNDING = 4 * float(np.finfo(np.float32).eps)  # Of a stored coordinate.


class Poses(NamedTuple):
    """One for each frame, or one for all. A point is scaled, then rotated, then moved."""

    locations: Array  # (poses, 3)
    rotations: Array  # (poses, 3, 3)
    scales: Array  # (poses, 3). The first is 1.

    @staticmethod
    def fixed_at(location: Array) -> Poses:
        return Poses(location[None], np.eye(3)[None], np.ones((1, 3)))

    @property
    def are_animated(self) -> bool:
        return len(self.locations) > 1

    @property
    def are_scaled(self) -> bool:
        return bool((self.scales != 1).any())

    def quaternions(self) -> Array:
        """Rows of w, x, y and z. Their signs are such that blends go the short way."""
        found = quaternions_of(self.rotations)
        flips = np.where((found[1:] * found[:-1]).sum(axis=1) < 0, -1.0, 1.0)
        return np.asarray(found * np.cumprod(np.append(1.0, flips))[:, None])

    def matrices(self) -> Array:
        matrices = np.tile(np.eye(4), (len(self.locations), 1, 1))
        matrices[:, :3, :3] = self.rotations * self.scales[:, None]
        matrices[:, :3, 3] = self.locations
        return matrices


def has_moved(first: Array, later: Array) -> bool:
    """Whether nodes are further from where they began than rounding takes them."""
    return bool(abs(later - first).max() > _ROUNDING * np.ptp(first, axis=0).max())


def fitted_poses(bake: Bake, name: str) -> Poses | None:
    """None unless it is a rigid body or a collider, and poses give all of its motion."""
    entry = bake.manifest["bodies"][bake.bodies.index(name)]
    is_rigid = entry["kind"] == Kind.RIGID
    keeps_shape = entry["kind"] == Kind.COLLIDER and "deform" not in entry["digests"]
    if not (is_rigid or keeps_shape) or entry["nodes"] != 4:
        return None
    stored = pc2.read_samples(bake.nodes_file(name), 4, 0, entry["samples"]).astype(np.float64)
    if not (abs(stored) < 1e16).all():
        raise InputError(f'{bake.folder}: the nodes of body "{name}" are damaged. Bake again.')
    if not has_moved(stored[0], stored):
        stored = stored[:1]
    origin, axes = _own_frame(bake, name, is_rigid)
    rest = (stored[0] + bake.origin(name) - origin) @ axes
    middles, spokes = stored.mean(axis=1), rest - rest.mean(axis=0)
    arms = (stored - middles[:, None]).swapaxes(1, 2)
    rounding, size = _ROUNDING * abs(stored).max(), np.ptp(rest, axis=0).max()
    if is_rigid:  # Kabsch's fit, which a thin body's rounding does not upset.
        rotations, scales = _nearest_rotations(arms @ spokes), np.ones_like(middles)
    else:
        linear = arms @ np.linalg.pinv(spokes.T)
        rotations = _nearest_rotations(linear)
        scales = np.einsum("fij,fij->fj", rotations, linear)
        scales[abs(scales - 1) * size < 2 * rounding] = 1
    linear = rotations * scales[:, None]
    if abs(linear @ spokes.T - arms).max() > _MISFIT * size + rounding:
        return None
    return Poses(middles + bake.origin(name) - linear @ rest.mean(axis=0), rotations, scales)


def _own_frame(bake: Bake, name: str, is_rigid: bool) -> tuple[Array, Array]:
    """The origin and axes of its mesh on the first frame, or with no readings, stand-ins."""
    start = bake.frames[0]
    with suppress(InputError):
        matrix = bake.transform(name, start)
        return matrix[:3, 3], _axes_along(matrix[:3, :3].T)
    nodes = bake.nodes(name, start)
    if is_rigid:
        return nodes.mean(axis=0), np.eye(3)
    # A collider is scaled along its own axes, and its nodes lie along those from the first one.
    return bake.positions(name, start).mean(axis=0), _axes_along(nodes[1:] - nodes[0])


def _axes_along(directions: Array) -> Array:
    """A rotation whose columns lie along these rows. If they mirror, the first is reversed."""
    axes = units(directions).T
    axes[:, 0] *= np.copysign(1, np.linalg.det(axes))
    return np.asarray(_nearest_rotations(axes[None])[0])


def _nearest_rotations(matrices: Array) -> Array:
    left, _, right = np.linalg.svd(matrices)
    left[:, :, 2] *= np.sign(np.linalg.det(left @ right))[:, None]
    return np.asarray(left @ right)
