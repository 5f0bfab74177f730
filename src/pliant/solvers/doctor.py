"""Checks the installation by using it. Run as a module, it prints each check as JSON."""

import json
import platform
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeAlias

import numba
import numpy as np

from pliant.arrays import Array
from pliant.compute.cache import cache_folder
from pliant.compute.cores import thread_count
from pliant.compute.gpu.device import describe
from pliant.compute.host import FLOAT32_LANES
from pliant.geometry.shapes import ball, box, sheet
from pliant.model.constraints.grab import Grab
from pliant.model.inputs import Inputs
from pliant.scene.body import Body, Kind
from pliant.scene.mesh import Mesh
from pliant.scene.scene import Scene, SolverName
from pliant.solvers.simulation import Simulation
from pliant.solvers.warmup import Milestone, compile_kernels
from pliant.version import __version__

Finding: TypeAlias = tuple[str, bool]  # What was found, and whether that is as it should be.
_FRAMES, _SUBSTEPS = 6, 10
_GRAB_TARGET = (0.3, 0.0, 0.2)


def examine() -> Iterator[tuple[str, str, bool]]:
    """Yields each check's subject, its finding and whether it passed."""
    libraries = (
        f"Python {platform.python_version()}, NumPy {np.__version__}, Numba {numba.__version__}"
    )
    yield "Pliant", f"{__version__} on {libraries}", True
    yield (
        "Processor",
        f"{platform.machine()}, {FLOAT32_LANES} lanes, {thread_count()} threads",
        True,
    )
    yield "GPU", describe(), True
    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=cache_folder()).close()
        yield "Kernel cache", str(cache_folder()), True
    except OSError as error:
        advice = "so every start compiles. Set PLIANT_CACHE_DIR to a folder of your own"
        yield (
            "Kernel cache",
            f"{cache_folder()} cannot be written ({error.strerror}), {advice}",
            False,
        )

    for subject, check in _CHECKS.items():
        try:
            yield subject, *check()
        except Exception as error:  # A faulty installation can raise anything.
            cause = re.sub(r"\x1b\[\d+m", "", str(error)).strip().splitlines()[:2]
            yield subject, " ".join([f"{type(error).__name__}:", *cause]), False


def _kernels() -> Finding:
    began = time.perf_counter()
    list(compile_kernels(Milestone.FINAL))
    return f"ready in {time.perf_counter() - began:.1f} s", True


def _ball(threads: int | None = None) -> Simulation:
    body = Body(name="ball", kind=Kind.SOLID, mesh=Mesh(*ball()), resolution=0.1)
    return Simulation(Scene(bodies=[body], substeps=_SUBSTEPS), threads=threads)


def _run(simulation: Simulation, frames: int, name: str, inputs: Inputs | None = None) -> Array:
    for _ in range(frames):
        simulation.step(inputs)
    return simulation.positions(name)


def _free_fall() -> Finding:
    steps = _FRAMES * _SUBSTEPS
    exact = 9.81 * steps * (steps + 1) / 2 / (24 * _SUBSTEPS) ** 2
    miss = abs(-_run(_ball(), _FRAMES, "ball")[:, 2].mean() / exact - 1)
    return f"within {miss:.0e} of the exact drop", bool(miss < 1e-3)


def _threads() -> Finding:
    same = np.array_equal(_run(_ball(1), _FRAMES, "ball"), _run(_ball(), _FRAMES, "ball"))
    return "the same result as one thread" if same else "differ from one thread", same


def _landing(solver: SolverName) -> Finding:
    """A mat and a brick fall on a table whose top is at a height of zero."""
    mat, brick = Mesh(*sheet((0.4, 0.4), (4, 4))), Mesh(*box((0.2, 0.2, 0.2)))
    bodies = [
        Body(name="table", kind=Kind.COLLIDER, mesh=Mesh(*box((2, 2, 1))), location=(0, 0, -0.5)),
        Body(name="mat", kind=Kind.CLOTH, mesh=mat, location=(-0.4, 0, 0.05)),
        Body(name="brick", kind=Kind.RIGID, mesh=brick, location=(0.4, 0, 0.15)),
    ]
    simulation = Simulation(Scene(bodies=bodies, solver=solver), warn=False)
    lows = _run(simulation, 12, "mat")[:, 2].min(), simulation.positions("brick")[:, 2].min()
    finding = "a mat and a brick rest {:.1f} and {:.1f} mm above a table"
    return finding.format(*(1000 * low for low in lows)), all(0 < low < 0.003 for low in lows)


def _grab() -> Finding:
    body = Body(name="box", kind=Kind.SOLID, mesh=Mesh(*box()), resolution=0.5, young=1e6)
    grab = Grab("box", range(8), _GRAB_TARGET)
    held = _run(
        Simulation(Scene(bodies=[body]), warn=False), 24, "box", Inputs({}, [{}], grab=grab)
    )
    miss = float(np.linalg.norm(held.mean(axis=0) - _GRAB_TARGET))
    return f"holds a box {1000 * miss:.1f} mm from its target", miss < 0.01


def _speed() -> Finding:
    simulation, began = _ball(), time.perf_counter()
    _run(simulation, _FRAMES, "ball")
    milliseconds = 1000 * (time.perf_counter() - began) / _FRAMES
    return f"{milliseconds:.1f} ms a frame for a ball of 25,000 tets", True


_CHECKS: dict[str, Callable[[], Finding]] = {
    "Kernels": _kernels,
    "Free fall": _free_fall,
    "Threads": _threads,
    "Live contact": partial(_landing, SolverName.LIVE),
    "Grab": _grab,
    "Final contact": partial(_landing, SolverName.FINAL),
    "Speed": _speed,
}


if __name__ == "__main__":
    for check in examine():
        print(json.dumps(check), flush=True)
