"""Checks the installation by using it. Run as a module, it prints each check as JSON."""

import json
import platform
import tempfile
import time
from collections.abc import Iterator

import numba
import numpy as np

from pliant.arrays import Array
from pliant.compute.cache import cache_folder
from pliant.compute.gpu.device import describe
from pliant.compute.host import FLOAT32_LANES, thread_count
from pliant.geometry.shapes import ball
from pliant.scene.body import Body, Kind
from pliant.scene.mesh import Mesh
from pliant.scene.scene import Scene
from pliant.solvers.simulation import Simulation
from pliant.solvers.warmup import compile_kernels
from pliant.version import __version__

_FRAMES, _SUBSTEPS = 6, 10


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

    began = time.perf_counter()
    list(compile_kernels())
    yield "Kernels", f"ready in {time.perf_counter() - began:.1f} s", True

    (alone, _), (together, seconds) = _drop(1), _drop(thread_count())
    steps = _FRAMES * _SUBSTEPS
    miss = abs(
        -together[:, 2].mean() / (9.81 * steps * (steps + 1) / 2 / (24 * _SUBSTEPS) ** 2) - 1
    )
    yield "Free fall", f"within {miss:.0e} of the exact drop", bool(miss < 1e-3)
    same = np.array_equal(alone, together)
    yield "Threads", "the same result as one thread" if same else "differ from one thread", same
    yield "Speed", f"{1000 * seconds / _FRAMES:.1f} ms a frame for a ball of 25,000 tets", True


def _drop(threads: int) -> tuple[Array, float]:
    body = Body(name="ball", kind=Kind.SOLID, mesh=Mesh(*ball()), resolution=0.1)
    simulation = Simulation(Scene(bodies=[body], substeps=_SUBSTEPS), threads=threads)
    began = time.perf_counter()
    for _ in range(_FRAMES):
        simulation.step()
    return simulation.positions("ball"), time.perf_counter() - began


if __name__ == "__main__":
    for check in examine():
        print(json.dumps(check), flush=True)
