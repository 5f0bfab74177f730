"""Runs a shot of the public test data to its end: `python -m benchmarks.shots NAME SOLVER`."""

import dataclasses
import sys
import time

import numpy as np

import pliant
from benchmarks import scenes
from benchmarks.crossings import crosses
from benchmarks.measuring import report

SHOTS = {
    "skirt": "dancer/skirt.toml",
    "walk": "shots/walk/walk.toml",
    "letters": "shots/letters/letters.toml",
    "tablecloth": "shots/tablecloth/tablecloth.toml",
}


def main(name: str, solver: str) -> None:
    scene = dataclasses.replace(scenes.shot(SHOTS[name]), solver=solver)
    pliant.Simulation(scene, warn=False).step()  # Loads the kernels.
    simulation, seconds, crossings, stretch = pliant.Simulation(scene, warn=False), [], 0, 0.0
    cloths = [body.name for body in scene.bodies if body.kind == "cloth"]
    for _ in scene.frames[1:]:
        began = time.perf_counter()
        simulation.step()
        for body in scene.bodies:
            simulation.positions(body.name)
        seconds.append(time.perf_counter() - began)
        crossings += crosses(simulation)
        stretch = max([stretch, *(scenes.stretch(simulation, cloth) for cloth in cloths)])
    report(
        frame_ms=1000 * np.mean(seconds),
        slowest=max(seconds) / np.median(seconds),
        frames=len(seconds),
        crossings=crossings,
        stretch=stretch,
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
