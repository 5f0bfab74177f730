"""The scenes by which machines are compared. Changing one outdates its figures."""

from typing import Any

import numpy as np

from pliant.arrays import arange
from pliant.geometry import shapes
from pliant.scene.body import Body, Kind
from pliant.scene.mesh import Mesh
from pliant.scene.scene import Scene


def ball(resolution: float, substeps: int = 10, frames: int = 48) -> Scene:
    """A sphere of radius 1 m, dropped 0.5 m on the ground."""
    body = Body(
        name="ball",
        kind=Kind.SOLID,
        mesh=Mesh(*shapes.ball(1.0, 32)),
        location=(0, 0, 1.5),
        young=1e5,
        poisson=0.45,
        density=1000,
        resolution=resolution,
    )
    return Scene(bodies=[body], ground=True, substeps=substeps, frame_end=1 + frames)


def _globe(radius: float, rings: int = 16, segments: int = 32) -> Mesh:
    polar, around = np.meshgrid(
        np.pi * arange(1, rings) / rings,
        2 * np.pi * arange(segments) / segments,
        indexing="ij",
    )
    points = np.stack(
        [np.sin(polar) * np.cos(around), np.sin(polar) * np.sin(around), np.cos(polar)], axis=-1
    ).reshape(-1, 3)
    index = np.pad(arange(len(points)).reshape(polar.shape), ((0, 0), (0, 1)), "wrap")
    north, south = np.full(segments, len(points)), np.full(segments, len(points) + 1)
    caps = [
        np.column_stack([north, index[0, :-1], index[0, 1:]]),
        np.column_stack([south, index[-1, 1:], index[-1, :-1]]),
    ]
    return Mesh(
        radius * np.vstack([points, (0, 0, 1), (0, 0, -1)]),
        np.vstack([shapes.grid_triangles(index), *caps]),
    )


def drape(side: int = 64) -> Scene:
    """A cloth 2 m wide falls over a sphere of 960 triangles."""
    cloth = Body(
        name="cloth",
        kind=Kind.CLOTH,
        mesh=Mesh(*shapes.sheet((2, 2), (side - 1,) * 2)),
        location=(0, 0, 0.6),
        thickness=5e-4,
        density=400,
        young=2e6,
        bending_young=1e6,
        poisson=0,
    )
    sphere = Body(name="sphere", kind=Kind.COLLIDER, mesh=_globe(0.5))
    world: dict[str, Any] = {"solver": "final", "substeps": 2, "air_density": 0}
    return Scene(bodies=[cloth, sphere], frame_end=41, **world)
