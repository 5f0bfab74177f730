"""Tells an edit from the last digits, in which two Blenders or processors evaluate a rig apart.

Rounding hides most of that, but among many vertices and frames some value always falls on an edge.
"""

from __future__ import annotations

import dataclasses
from typing import Any

import numpy as np

import pliant
from pliant.scene import start_state
from pliant.scene.fingerprint import fingerprint
from pliant.scene.keys import blend_at
from pliant.scene.settings import settings_of

_NOISE = 2e-5  # Of a value's largest entry.
_LEAST_SIZE = {"rotation": 100.0, "location": 1e-2}  # Near zero, noise comes from larger terms.


def _is_near(now: Any, then: Any, frames: range, least_size: float = 0) -> bool:
    if now is None or then is None:
        return now is then
    keys = [
        pliant.Keys((frame, np.asarray(entry)) for frame, entry in value.keys)
        if isinstance(value, pliant.Keys)
        else pliant.Keys([(0, np.asarray(value))])
        for value in (now, then)
    ]
    size = max(least_size, *(abs(entry).max() for _, entry in keys[1].keys))
    is_still = all(len(each.keys) == 1 for each in keys)
    pairs = ((blend_at(keys[0], at), blend_at(keys[1], at)) for at in frames[: is_still or None])
    return all(a.shape == b.shape and abs(a - b).max() <= _NOISE * size for a, b in pairs)


def _near_settings(now: Any, then: Any, frames: range) -> dict[str, Any]:
    return {
        name: getattr(then, name)
        for name, setting in settings_of(type(now)).items()
        if (setting.moves or (setting.animatable and isinstance(getattr(now, name), pliant.Keys)))
        and _is_near(getattr(now, name), getattr(then, name), frames, _LEAST_SIZE.get(name, 0))
    }


def _body(now: pliant.Body, then: pliant.Body, frames: range) -> pliant.Body:
    changes = _near_settings(now, then, frames) if now.kind is then.kind else {}
    a, b = now.mesh, then.mesh
    is_alike = np.array_equal(a.triangles, b.triangles) and np.array_equal(a.edges, b.edges)
    if changes and is_alike and _is_near(a.vertices, b.vertices, frames):
        changes["mesh"] = b
        if _is_near(now.deform or a.vertices, then.deform or b.vertices, frames):
            changes["deform"] = then.deform
    if changes and _is_near(
        now.centre_of_mass, then.centre_of_mass, frames, _LEAST_SIZE["location"]
    ):
        changes["centre_of_mass"] = then.centre_of_mass
    for name in ("fibre_curve", "rest_vertices", *start_state.SETTINGS):
        own, baked = getattr(now, name), getattr(then, name)
        if len(own) and len(baked) and _is_near(own, baked, frames):
            changes[name] = baked
    return dataclasses.replace(now, **changes)


def _constraint(
    now: pliant.Constraint, then: pliant.Constraint, frames: range
) -> pliant.Constraint:
    """Besides its keys, these come from matrices."""
    names = ("location", "other_location", "axis", "start", "lower", "upper", "target")
    near = {
        name: getattr(then, name)
        for name in names
        if _is_near(getattr(now, name), getattr(then, name), frames, _LEAST_SIZE["location"])
    }
    return dataclasses.replace(now, **_near_settings(now, then, frames) | near)


def without_noise(scene: pliant.Scene, bake: pliant.Bake) -> pliant.Scene:
    """With the baked value wherever it is all but the same. It needs the worker's scene file."""
    from pliant.bakes import folders, job

    try:
        baked = pliant.load_scene(bake.folder / folders.JOB / job.SCENE)
    except pliant.InputError:
        return scene
    if fingerprint(baked) != bake.fingerprint or len(baked.bodies) != len(scene.bodies):
        return scene
    bodies = [_body(*pair, scene.frames) for pair in zip(scene.bodies, baked.bodies, strict=True)]
    if len(baked.fields) == len(scene.fields):
        pairs = zip(scene.fields, baked.fields, strict=True)
        fields = [dataclasses.replace(a, **_near_settings(a, b, scene.frames)) for a, b in pairs]
        scene = dataclasses.replace(scene, fields=fields)
    if len(baked.constraints) == len(scene.constraints):
        tied = zip(scene.constraints, baked.constraints, strict=True)
        scene = dataclasses.replace(
            scene, constraints=[_constraint(*p, scene.frames) for p in tied]
        )
    return dataclasses.replace(scene, bodies=bodies, **_near_settings(scene, baked, scene.frames))
