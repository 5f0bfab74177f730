"""The mesh that a body simulates: its own, or what the modifiers above Pliant's make of it."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property
from typing import Any

import numpy as np

from pliant import InputError
from pliant.arrays import Array, arange

from . import meshes, stitches, weight_names


class Shape:
    """An object's own mesh, read as it is asked for. It must not outlive a handler's call."""

    def __init__(self, obj: Any, mesh: Any) -> None:
        self._obj, self._mesh = obj, mesh
        self.vertex_count, self.corner_count = len(mesh.vertices), len(mesh.loops)

    @cached_property
    def edges(self) -> Array:
        return meshes.edges(self._mesh)

    @cached_property
    def triangle_loops(self) -> Array:
        return meshes.triangle_loops(self._mesh)

    @cached_property
    def triangles(self) -> Array:
        return meshes.triangles(self._mesh)

    @cached_property
    def quad_loops(self) -> Array:
        return meshes.quad_loops(self._mesh)

    @cached_property
    def quads(self) -> Array:
        return meshes.quads(self._mesh)

    @cached_property
    def uvs(self) -> Array:
        return meshes.uvs(self._mesh)

    @cached_property
    def seams(self) -> Array:
        return stitches.within(self._mesh)

    def border(self, name: str) -> stitches.Border:
        return stitches.border(self._mesh, name)

    def weights(self, groups: Collection[str]) -> list[tuple[int, float]]:
        return meshes.pin_weights(self._obj, groups)


class Remade(Shape):
    """What modifiers gave. Blender frees that mesh, so it is read at once and then let go."""

    def __init__(self, evaluated: Any, mesh: Any, groups: Collection[str], *, sewn: bool) -> None:
        """Of the vertex groups it keeps the named ones, and its seams only if it may be `sewn`."""
        super().__init__(None, mesh)
        self.vertices = meshes.read(mesh.vertices, "co", np.float32)
        self.topology = meshes.topology(mesh)
        for name in ("edges", "triangle_loops", "triangles", "quad_loops", "quads", "uvs"):
            getattr(self, name)
        self.seams = stitches.within(mesh, is_subdivided=True) if sewn else np.zeros((0, 4))
        names = stitches.border_names(mesh) if sewn else set()
        self._borders = {name: stitches.border(mesh, name) for name in names}
        self._weights = {name: weights_in(evaluated, mesh, name) for name in groups}
        self._mesh = None

    def border(self, name: str) -> stitches.Border:
        return self._borders.get(name, stitches.Border(arange(0), np.zeros(0), False))

    def weights(self, groups: Collection[str]) -> list[tuple[int, float]]:
        return [row for name in groups for row in self._weights.get(name, ())]


def weights_in(evaluated: Any, mesh: Any, name: str) -> list[tuple[int, float]]:
    """Geometry Nodes may have turned the group into an attribute."""
    if name in mesh.attributes:
        weight_names.check_attribute(mesh.attributes[name])
        return meshes.attribute_weights(mesh, name)
    group = evaluated.vertex_groups.get(name)
    return meshes.memberships(mesh, {group.index}) if group else []


def check_kept(obj: Any, name: str, rows: Any) -> None:
    """Refuses a painted group of which its modifiers give no `rows`, unless one of them paints."""
    if len(rows) or name in weight_names.written(obj):
        return
    is_mixed = any(each.type.startswith("VERTEX_WEIGHT") for each in obj.modifiers)
    if not is_mixed and any(weight for _, weight in meshes.pin_weights(obj, [name])):
        raise InputError(
            f'a modifier drops its group "{name}". Apply that and paint the group again, or '
            "choose none."
        )


# By the object's session_uid. Playback binds a mesh where nothing may be evaluated.
_last_read: dict[int, Remade] = {}


def note(obj: Any, remade: Remade | None) -> None:
    if remade:
        _last_read[obj.session_uid] = remade
    else:
        _last_read.pop(obj.session_uid, None)


def keep_only(objects: Any) -> None:
    for key in _last_read.keys() - {obj.session_uid for obj in objects}:
        del _last_read[key]


def of(obj: Any) -> Shape:
    """As the body was last described."""
    return _last_read.get(obj.session_uid) or Shape(obj, obj.data)


def is_renumbered(obj: Any) -> bool:
    """Whether the numbers of the simulated vertices and faces mean nothing in its own mesh."""
    remade = _last_read.get(obj.session_uid)
    return remade is not None and remade.topology != meshes.topology(obj.data)
