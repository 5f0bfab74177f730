"""Scenes and measures that many tests share."""

import os
from pathlib import Path

import numpy as np
import pytest

import pliant
from pliant.geometry import shapes
from pliant.geometry.measures import signed_volume

ROOT = Path(__file__).parents[1]
G = 9.81
WEIGHTLESS = {"gravity": (0, 0, 0)}
VACUUM = {"air_density": 0}
GROUND = {"ground": True}


def data_file(name):
    """A file of the public test data, which is not kept in the repository."""
    path = Path(os.environ.get("PLIANT_TEST_DATA") or ROOT.parent / "shared" / "data", name)
    if not path.is_file():
        pytest.skip(f"needs {name}; set PLIANT_TEST_DATA to the folder that holds it")
    return path


def box(size=(1, 1, 1), divisions=(1, 1, 1)):
    return pliant.Mesh(*shapes.box(size, divisions))


def ball(radius=0.5, divisions=8):
    return pliant.Mesh(*shapes.ball(radius, divisions))


def joined(*parts):
    """One mesh from (mesh, offset) pairs."""
    firsts = np.cumsum([0, *(len(mesh.vertices) for mesh, _ in parts)])
    return pliant.Mesh(
        np.concatenate([mesh.vertices + offset for mesh, offset in parts]),
        np.concatenate([mesh.triangles + firsts[n] for n, (mesh, _) in enumerate(parts)]),
    )


def solid(mesh=None, name="jelly", **settings):
    return pliant.Body(name=name, kind="solid", mesh=mesh or box(), **settings)


def scene(mesh=None, world=None, **settings):
    """One solid named "jelly". `world` holds the scene's settings."""
    return pliant.Scene(bodies=[solid(mesh, **settings)], **(world or {}))


def simulation(mesh=None, world=None, **settings):
    return pliant.Simulation(scene(mesh, world, **settings))


def drop(world=None, **settings):
    """A coarse, tilted cube that hits the ground in its first frames."""
    body = {"location": (0, 0, 0.8), "rotation": (20, 10, 0), "resolution": 0.25, "young": 2e5}
    return scene(box(), {"ground": True, "frame_end": 12, **(world or {})}, **body | settings)


def run(simulation, frames, name="jelly"):
    for _ in range(frames):
        simulation.step()
    return simulation.positions(name)


def track(simulation, frames, name="jelly"):
    """The vertices after each step, shape (frames, n, 3)."""
    return np.array([run(simulation, 1, name) for _ in range(frames)])


def volume_ratio(positions, mesh):
    return signed_volume(positions, mesh.triangles) / signed_volume(mesh.vertices, mesh.triangles)


def obj_text(mesh):
    lines = [f"v {x!r} {y!r} {z!r}" for x, y, z in mesh.vertices.tolist()]
    return "\n".join([*lines, *(f"f {a} {b} {c}" for a, b, c in mesh.triangles + 1), ""])


def contents(folder):
    """Everything under a folder, hidden files too."""
    return {p.relative_to(folder): p.is_file() and p.read_bytes() for p in folder.rglob("*")}
