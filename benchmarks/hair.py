"""Plays a groom: `python -m benchmarks.hair SCENE SOLVER`."""

import dataclasses
import sys
import time

import numpy as np

import pliant
from benchmarks import scenes
from benchmarks.measuring import report
from pliant.arrays import Array, norms
from pliant.geometry.measures import vertex_normals
from pliant.geometry.nearest import nearest_triangles, ways_to_triangles

_STILL = 24  # Frames, as the mane's shot begins.
_EVERY, _SAMPLES = 4, 20_000  # The frames, and the most points, that are tried against the skin.
_SEEN = 2e-4  # m: a flicker of less is finer than a hair is drawn.


def _is_inside(points: Array, skin: Array, triangles: Array) -> Array:
    near = triangles[nearest_triangles(skin[triangles], points)]
    ways = ways_to_triangles(skin[near], points)
    return np.asarray((ways * vertex_normals(skin, triangles)[near].sum(axis=1)).sum(axis=1) > 0)


def of(scene: pliant.Scene) -> dict[str, float]:
    """In metres and in shares of the points. A point flickers if it turns back on each frame."""
    simulation, scalp = pliant.Simulation(scene, warn=False), scene.bodies[0].scalp
    start, triangles = simulation.positions("hair"), simulation.triangles(scalp)
    tried = np.random.RandomState(0).permutation(len(start))[:_SAMPLES]
    tried = tried[~_is_inside(start[tried], simulation.positions(scalp), triangles)]
    x, move, seconds, furthest, inside = start, 0 * start, [], [], []
    reversals, flickers = np.zeros(len(start)), np.zeros(len(start), np.bool_)
    for frame in reversed(range(len(scene.frames) - 1)):
        began, before, last = time.perf_counter(), x, move
        simulation.step()
        x = simulation.positions("hair")
        seconds.append(time.perf_counter() - began)
        move = x - before
        reversals = (reversals + 1) * (np.einsum("ij,ij->i", move, last) < -(_SEEN**2))
        flickers |= reversals >= 4
        furthest.append(norms(x - start).max())
        if frame % _EVERY == 0:
            inside.append(_is_inside(x[tried], simulation.positions(scalp), triangles).mean())
    return {
        "frame_ms": 1000 * float(np.mean(seconds)),
        "droop": max(furthest[:_STILL]),
        "swing": max(furthest),
        "left": float(np.quantile(norms(x - start), 0.99)),
        "inside": inside[-1],
        "most_inside": max(inside),
        "flickering": float(flickers.mean()),
    }


if __name__ == "__main__":
    name, solver = sys.argv[1:]
    report(**of(dataclasses.replace(getattr(scenes, name)(), solver=solver)))
