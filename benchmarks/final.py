"""Runs one of `scenes` in Final, after compilation: `python -m benchmarks.final NAME`."""

import subprocess
import sys
import time
from collections import Counter

import pliant
from benchmarks import scenes
from benchmarks.measuring import peak_megabytes, report

_WARM_UP = "import pliant, benchmarks.scenes as s; pliant.Simulation(s.pile()).step()"


def main(name: str) -> None:
    # Compiling here would leave the compiler's memory in the peak.
    subprocess.run([sys.executable, "-c", _WARM_UP], check=True)
    pliant.Simulation(scenes.pile()).step()
    scene = getattr(scenes, name)()
    simulation, seconds, stretch, records = pliant.Simulation(scene), 0.0, 0.0, []
    for _ in scene.frames[1:]:
        began = time.perf_counter()
        simulation.step()
        for body in scene.bodies:
            simulation.positions(body.name)
        seconds += time.perf_counter() - began
        stretch = max(stretch, scenes.stretch(simulation, scene.bodies[0].name))
        records += simulation.solver.records

    frames, stages = len(scene.frames) - 1, sum((Counter(r.seconds) for r in records), Counter())
    report(
        tets=sum(len(body.mesh.tets) for body in scene.bodies),
        nodes=len(simulation.model.positions),
        frame_ms=1000 * seconds / frames,
        peak_mb=peak_megabytes(),
        stretch=stretch,
        iterations=sum(record.newton_iterations for record in records) / frames,
        linear_iterations=sum(record.linear_iterations for record in records) / frames,
        **{stage: spent / seconds for stage, spent in stages.items()},
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
