"""Steps copies of the articulated grasp: `python -m benchmarks.batch`, or one with `SOLVER`."""

import dataclasses
import sys
import time
from pathlib import Path

import numpy as np

import pliant
from benchmarks.measuring import report

_COPIES, _FRAMES = 64, 26  # By then the block has been lifted.
_EXAMPLE = Path(__file__).parents[1] / "examples" / "hand" / "articulated.toml"


def alone(scene: pliant.Scene) -> dict[str, float]:
    simulation, seconds = pliant.Simulation(scene, warn=False), []
    for _ in scene.frames[1:]:
        began = time.perf_counter()
        simulation.step()
        seconds.append(time.perf_counter() - began)
    return {"frame_ms": 1000 * float(np.mean(seconds[1:]))}


def together(scene: pliant.Scene) -> dict[str, float]:
    """Each copy's thumb has its own command. The first step loads kernels, and is not timed."""
    bends = np.linspace(0.5, 0.6, _COPIES)
    inputs = [pliant.Inputs(joints={"hand": {"thumb_bend": bend}}) for bend in bends]
    simulations = [pliant.Simulation(scene, warn=False) for _ in inputs]
    seconds = np.zeros((_FRAMES, 2))
    with pliant.Batch(scene, _COPIES) as batch:
        for row in seconds:
            began = time.perf_counter()
            for simulation, own in zip(simulations, inputs, strict=True):
                simulation.step(own)
            halfway = time.perf_counter()
            batch.step(inputs)
            row[:] = halfway - began, time.perf_counter() - halfway
        differences = batch.positions("block") != [each.positions("block") for each in simulations]
    in_turn, at_once = seconds[1:].mean(axis=0)
    unequal = float(differences.any(axis=(1, 2)).sum())
    return {"speedup": in_turn / at_once, "unequal": unequal, "frame_ms": 1000 * at_once}


if __name__ == "__main__":
    example = pliant.load_scene(_EXAMPLE)
    given = sys.argv[1:]
    report(**alone(dataclasses.replace(example, solver=given[0])) if given else together(example))
