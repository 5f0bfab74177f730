"""Prepares and runs one of `scenes`, after compilation: `python -m benchmarks.frames NAME`."""

import math
import subprocess
import sys
import time

import pliant
from benchmarks import scenes
from benchmarks.measuring import frame_milliseconds, peak_megabytes, report
from pliant.solvers.warmup import compile_kernels


def main(name: str) -> None:
    # Compiling here would leave the compiler's memory in the peak.
    subprocess.run([sys.executable, "-m", "pliant.solvers.warmup"], check=True, capture_output=True)
    list(compile_kernels())
    scene, idle = getattr(scenes, name)(), peak_megabytes()

    began = time.perf_counter()
    simulation = pliant.Simulation(scene)
    prepare = 1000 * (time.perf_counter() - began)
    frame, peak = frame_milliseconds(simulation), peak_megabytes()

    added = peak - idle if peak and idle else math.nan
    estimates = pliant.estimate(scene)
    report(
        tets=sum(len(body.cage.tets) for body in simulation.model.bodies),
        prepare_ms=prepare,
        frame_ms=frame,
        substep_ms=frame / max(body.substeps for body in estimates),
        peak_mb=peak,
        scene_mb=added,
        time_share=frame / sum(1000 * body.seconds_a_frame for body in estimates),
        memory_share=added / sum(body.memory / 1e6 for body in estimates),
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
