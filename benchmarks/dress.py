"""Sews the dress and dances it: `python -m benchmarks.dress SOLVER`."""

import dataclasses
import sys
import time

import ipctk
import numpy as np

import pliant
from benchmarks import scenes
from benchmarks.measuring import report
from pliant.arrays import Array
from pliant.geometry.stitching import Stitches
from pliant.solvers.tailoring.solver import TailoredSolver

STILL = 40  # Frames.


def crosses(cloth: Array, faces: Array, skin: Array, triangles: Array, *, itself: bool) -> bool:
    """The dancer crosses herself, which does not count."""
    x, every = np.vstack([cloth, skin]), np.vstack([faces, triangles + len(cloth)])
    mesh = ipctk.CollisionMesh(x, ipctk.edges(every), every)
    own = np.arange(len(cloth)) * itself
    mesh.can_collide = ipctk.make_vertex_patches_filter(
        np.append(1 + own, np.zeros(len(skin), int))
    )
    return bool(ipctk.has_intersections(mesh, x))


def main(solver: str) -> None:
    scene = dataclasses.replace(scenes.dress(STILL), solver=solver)
    (dress, dancer), simulation = scene.bodies, pliant.Simulation(scene, warn=False)
    assert isinstance(simulation.solver, TailoredSolver)
    stitches, faces = Stitches.of(dress.seams), dress.mesh.triangles
    off_seams = faces[~np.isin(faces, dress.seams[:, :3]).any(axis=1)]
    seconds, crossed, figures = [], np.zeros(3), {}
    for frame in scene.frames[1:]:
        began = time.perf_counter()
        simulation.step()
        x, skin = simulation.positions("dress"), simulation.positions("dancer")
        seconds.append(time.perf_counter() - began)
        inner, body = simulation.solver.solver, (skin, dancer.mesh.triangles)
        own = inner.model.bodies[0]
        crossed += (
            crosses(inner.positions()[own.nodes], own.discrete.faces, *body, itself=True),
            crosses(x, off_seams, *body, itself=True),
            crosses(x, faces, *body, itself=False),
        )
        if frame == scene.frame_start + STILL:
            figures["gap"] = np.linalg.norm(x[stitches.a] - stitches.points(x), axis=1).max()
            figures["distance"] = np.median(np.linalg.norm(x - scenes.draped_dress(), axis=1))
    report(
        sewing_ms=1000 * np.mean(seconds[:STILL]),
        frame_ms=1000 * np.mean(seconds[STILL:]),
        median_ms=1000 * np.median(seconds[STILL:]),
        **dict(zip(("crossings", "shown_crossings", "skin_crossings"), crossed, strict=True)),
        **figures,
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
