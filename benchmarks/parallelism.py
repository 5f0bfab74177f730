"""How much of a scene threads can share: `python -m benchmarks.parallelism NAME SOLVER`.

One thread does the work, cut as for eight, and each chunk of each shared loop is timed.
"""

import dataclasses
import sys
import time
from typing import Any
from unittest.mock import patch

import pliant
from benchmarks import scenes
from benchmarks.dress import STILL
from benchmarks.measuring import report
from pliant.compute.crew import Crew
from pliant.compute.team import Team

_CORES = 8
_HANDING_OUT = 2e-6  # Seconds a loop. That is allowed for, since only one thread is measured.


def main(name: str, solver: str) -> None:
    scene = (
        getattr(scenes, name)()
        if hasattr(scenes, name)
        else scenes.shot(f"shots/{name}/{name}.toml")
    )
    scene = dataclasses.replace(scene, solver=solver, device="cpu")
    simulation = pliant.Simulation(scene, threads=_CORES, warn=False)
    skipped = STILL if name == "dress" else 1  # The sewing, or the loading of kernels.
    for _ in range(skipped):
        simulation.step()
    inner: Any = getattr(simulation.solver, "solver", simulation.solver)
    before, began = inner.crew.effort, time.perf_counter()
    for _ in scene.frames[1 + skipped :]:
        simulation.step()
        for body in scene.bodies:
            simulation.positions(body.name)
    seconds = time.perf_counter() - began
    work, span, loops = (now - then for now, then in zip(inner.crew.effort, before, strict=True))
    serial = seconds - work
    fixed = serial + loops * _HANDING_OUT
    report(
        frame_ms=1000 * seconds / (len(scene.frames) - 1 - skipped),
        serial=serial / seconds,
        critical_path=(serial + span) / seconds,
        least_speedup=seconds / (fixed + span + (work - span) / _CORES),  # Graham 1966.
        most_speedup=seconds / (fixed + max(span, work / _CORES)),
    )


if __name__ == "__main__":
    with patch.object(Team, "start"), patch.object(Crew, "is_timed", True):
        main(*sys.argv[1:])
