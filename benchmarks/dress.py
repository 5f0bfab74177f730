"""Sews the dress and dances it: `python -m benchmarks.dress SOLVER`."""

import dataclasses
import sys
import time

import numpy as np

import pliant
from benchmarks import scenes
from benchmarks.crossings import cross
from benchmarks.measuring import report
from pliant.geometry.stitching import Stitches
from pliant.solvers.tailoring.solver import TailoredSolver

STILL = 40  # Frames.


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
        inner, body = simulation.solver.solver, (skin, dancer.mesh.triangles, True)
        own = inner.model.bodies[0]
        crossed += (
            cross([(inner.positions()[own.nodes], own.discrete.faces, False), body]),
            cross([(x, off_seams, False), body]),
            cross([(x, faces, True), body]),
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
