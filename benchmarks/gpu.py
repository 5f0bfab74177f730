"""Runs one of `scenes` on the GPU: `python -m benchmarks.gpu NAME [FRAMES | all]`."""

import dataclasses
import statistics
import sys
import time

import pliant
from benchmarks import scenes
from benchmarks.measuring import report
from pliant.compute.gpu.device import describe


def main(name: str, count: str = "16") -> None:
    """It times `count` frames after the first, which compiles the shaders and sends the scene."""
    scene = dataclasses.replace(getattr(scenes, name)(), device="gpu")
    frames = scene.frame_end - scene.frame_start - 1 if count == "all" else int(count)
    simulation, encoded = pliant.Simulation(scene, warn=False), []
    simulation.step()
    backend, began = simulation.solver.backend, time.perf_counter()
    dispatches, submissions = backend.dispatches, backend.submissions
    waited = backend.seconds()["wait"]
    for _ in range(frames):
        before = backend.seconds()["encode"]
        simulation.step()
        for body in scene.bodies:
            simulation.positions(body.name)
        encoded.append(backend.seconds()["encode"] - before)
    seconds = time.perf_counter() - began
    if simulation.device != "gpu":
        sys.exit("\n".join(simulation.messages))
    print(describe())
    report(
        dispatches=(backend.dispatches - dispatches) / frames,
        submissions=(backend.submissions - submissions) / frames,
        encode_ms=1000 * statistics.mean(encoded),
        wait_ms=1000 * (backend.seconds()["wait"] - waited) / frames,
        frame_ms=1000 * seconds / frames,
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
