"""A baked body as the others meet it: a collider that moves as its bake does."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np

import pliant
from pliant.arrays import Array, arange
from pliant.bakes.colliders import CONTACT, BakedSurface
from pliant.errors import about

from ..geometry import shapes, weight_names
from ..playback import baked_bodies, parting
from ..props import setting_values
from .scene_export import label

_surface = lru_cache(maxsize=64)(BakedSurface)  # Live asks again at each edit.


def surface_of(obj: Any, metres: float) -> BakedSurface:
    with about(label(obj), obj.name_full):
        return _surface(*baked_bodies.shown_source(obj, metres))


def _rod_vertices(surface: BakedSurface) -> Array:
    """The one that each vertex of a rod's sleeves lies around."""
    from pliant.geometry.nearest import nearest  # It needs Numba.

    first = surface.bake.frames[0]
    return nearest(surface.bake.positions(surface.name, first), surface.vertices(first))


def _frictions(obj: Any, surface: BakedSurface, group: str, depsgraph: Any) -> Array:
    """The group may have been chosen or painted since the bake."""
    weight_names.check(obj, group, "grip by")
    shape, known = baked_bodies.present_shape(obj, depsgraph), shapes.of(obj)
    shape = shape if shape.vertex_count == known.vertex_count else known
    rows, weights = np.reshape(shape.weights([group]), (-1, 2)), np.zeros(shape.vertex_count)
    shapes.check_kept(obj, group, rows)
    weights[rows[:, 0].astype(int)] = rows[:, 1]
    shown = surface.bake.triangles(surface.name)
    if not len(shown):
        weights = weights[_rod_vertices(surface)]
    elif shown.max() >= len(weights) and (order := parting.corner_order(shape, shown)):
        # Each corner of a cloth that can tear may have a vertex of its own.
        weights = np.pad(weights, (0, shown.max() + 1 - len(weights)))
        weights[shown] = weights[shape.triangles[:, order]]
    return np.column_stack([arange(len(weights)), weights])


def describe(
    obj: Any, surface: BakedSurface, frames: range, metres: float, depsgraph: Any = None
) -> pliant.Body:
    """Its contact settings are those that it has now, which can be tuned without unlocking it."""
    declared = {name: setting_values.BODY_SETTINGS[name] for name in CONTACT}
    settings = setting_values.values(obj.pliant, declared, metres)
    if group := obj.pliant.friction_group:
        with about(label(obj), obj.name_full):
            settings["friction_weights"] = _frictions(obj, surface, group, depsgraph)
    return surface.collider(frames, name=obj.name_full, **settings)


def held(body: pliant.Body, surface: BakedSurface, frame: int) -> pliant.Body:
    """One that was described on the start frame, and stands from `frame` on as it does there."""
    if not body.deform or frame <= body.deform.keys[0][0]:
        return body
    keys = pliant.Keys([body.deform.keys[0], (frame, surface.vertices(frame))])
    return dataclasses.replace(body, deform=keys)


def poses(
    surfaces: Mapping[str, BakedSurface], scene: pliant.Scene, frame: int
) -> dict[str, pliant.Pose]:
    """For Live, which reads a frame at a time. `surfaces` go by their names in `scene`."""
    return {
        body.name: pliant.Pose(
            pliant.Pose.at(body, frame).transforms, surfaces[body.name].vertices(frame)
        )
        for body in scene.bodies
        if body.name in surfaces and body.deform
    }
