"""Stress and contact pressure, which only the library can work out.

Each frame's values are written to a helper, whose vertices stand for the body's.
"""

from functools import lru_cache
from typing import Any

import numpy as np

import pliant
from pliant.arrays import Array

from ..geometry import meshes
from ..live import manager
from ..playback import baked_bodies
from ..playback.helper_objects import Rig
from ..props import measures, time_range
from . import display_data

READING = "reading"


@lru_cache(maxsize=64)
def _baked(bake: "pliant.Bake", name: str, measure: str, frame: int) -> Array:
    """Each edit to the scene asks again."""
    return np.asarray(getattr(bake, measure)(name, frame), np.float32)


def forget() -> None:
    _baked.cache_clear()


def _of_bake(obj: Any, measure: str, time: float) -> Array | str:
    try:
        bake, name = baked_bodies.source_of(obj)
        if not (bake.has_stress(name) if measure == "stress" else bake.has_readings):
            return (
                f"Its bake holds no {measure.replace('_', ' ')}. Bake again, with Bake Readings on."
            )
        frame, share = divmod(min(max(time, bake.frames[0]), bake.frames[-1]), 1)
        values = _baked(bake, name, measure, int(frame))
        if share:
            values = values + share * (_baked(bake, name, measure, int(frame) + 1) - values)
    except pliant.InputError as error:
        return str(error)
    return values


def _of_live(rig: Rig, measure: str) -> Array | str:
    if not (shown := manager.shown(rig.key)):
        return "It shows the pose that it was saved in. Play from the start frame."
    run, time = shown
    values = run.reading(rig.key, measure, time)
    return (
        "This frame was played without it. Play from the start frame." if values is None else values
    )


def of(scene: Any, rig: Rig) -> Array | str | None:
    """By vertex in Pa, on the frame on show. Or why there is none, or None while it is at rest."""
    if not (measure := measures.reading_of(rig.obj)) or not display_data.is_playing(rig):
        return None
    if rig.is_baked:
        return _of_bake(rig.obj, measure, time_range.now(scene))
    return _of_live(rig, measure)


def fill(helper: Any, values: Array | str | None) -> None:
    """Writes only if it holds something else. With no vertices, it reads as 0."""
    mesh = helper.data
    column = (
        values.astype(np.float32) if isinstance(values, np.ndarray) else np.zeros(0, np.float32)
    )
    if len(mesh.vertices) != len(column):
        mesh.clear_geometry()
        mesh.vertices.add(len(column))
        mesh.update()
    if not len(column):
        return
    stored = mesh.attributes.get(READING) or mesh.attributes.new(READING, "FLOAT", "POINT")
    if not np.array_equal(meshes.read(stored.data, "value", np.float32, 1)[:, 0], column, True):
        stored.data.foreach_set("value", column)
        mesh.update()
