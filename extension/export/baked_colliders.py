"""A baked body as the others meet it: a collider that moves as its bake does."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import pliant
from pliant.bakes.colliders import CONTACT, BakedSurface
from pliant.errors import about

from ..geometry import shapes
from ..playback import baked_bodies
from ..props import setting_values
from .scene_export import label

_surface = lru_cache(maxsize=64)(BakedSurface)  # Live asks again at each edit.


def surface_of(obj: Any, metres: float) -> BakedSurface:
    with about(label(obj), obj.name_full):
        return _surface(*baked_bodies.shown_source(obj, metres))


def describe(obj: Any, surface: BakedSurface, frames: range, metres: float) -> pliant.Body:
    """Its contact settings are those that it has now, which can be tuned without unlocking it."""
    declared = {name: setting_values.BODY_SETTINGS[name] for name in CONTACT}
    settings = setting_values.values(obj.pliant, declared, metres)
    if (group := obj.pliant.friction_group) and obj.pliant.kind != "ROD":
        settings["friction_weights"] = [(0, 0), *shapes.of(obj).weights([group])]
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
