"""Runs one of `scenes` in Live with contact: `python -m benchmarks.touching NAME`."""

import sys
import time

import pliant
from benchmarks import scenes
from benchmarks.crossings import crosses
from benchmarks.measuring import report


def main(name: str) -> None:
    """The first run compiles and looks for crossings. The second, which moves alike, is timed."""
    scene, crossings, stretch = getattr(scenes, name)(), 0, 0.0
    simulation, frames = pliant.Simulation(scene, warn=False), len(scene.frames) - 1
    for _ in range(frames):
        simulation.step()
        crossings += crosses(simulation)
        stretch = max(stretch, scenes.stretch(simulation, scene.bodies[0].name))

    del simulation
    began = time.perf_counter()
    simulation = pliant.Simulation(scene, warn=False)
    prepared = time.perf_counter()
    for _ in range(frames):
        simulation.step()
        for body in scene.bodies:
            simulation.positions(body.name)
    seconds = time.perf_counter() - prepared
    report(
        tets=sum(len(body.discrete.tets) for body in simulation.model.bodies if body.plan),
        nodes=len(simulation.model.positions),
        prepare_ms=1000 * (prepared - began),
        frame_ms=1000 * seconds / frames,
        crossings=crossings,
        stretch=stretch,
        **{
            f"{stage}_share": spent / seconds
            for stage, spent in simulation.solver.seconds().items()
        },
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
