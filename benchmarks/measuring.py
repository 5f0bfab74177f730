"""Clocks and memory gauges."""

import json
import sys
import time
from pathlib import Path
from typing import Any


def peak_megabytes() -> float | None:
    """This process's largest resident size so far. None on Windows."""
    if sys.platform == "win32":
        return None
    if sys.platform == "linux":  # Its ru_maxrss starts from the parent's size.
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def frame_milliseconds(simulation: Any) -> float:
    """The mean over the scene's frames of a step and of reading every body's positions."""
    began, steps = time.perf_counter(), simulation.scene.frames[1:]
    for _ in steps:
        simulation.step()
        for body in simulation.scene.bodies:
            simulation.positions(body.name)
    return 1000 * (time.perf_counter() - began) / len(steps)


def report(**figures: float | None) -> None:
    print(json.dumps(figures), flush=True)
