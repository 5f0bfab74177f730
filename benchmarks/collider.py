"""Makes a dense mesh ready as a collider for Live: afresh, and from disk in a new process."""

import os
import statistics
import subprocess
import sys
import tempfile
import time

import numpy as np

import pliant
from benchmarks.measuring import peak_megabytes, report
from pliant.geometry import shapes
from pliant.model.bodies.collider_sdf import collider_shape


def boulder(divisions: int = 92) -> pliant.Mesh:
    """As wide as it is long and high, which gives the largest field."""
    vertices, triangles = shapes.ball(1, divisions)
    bumps = 0.08 * np.sin(7 * vertices).prod(axis=1) + 0.01 * np.sin(23 * vertices).prod(axis=1)
    return pliant.Mesh(vertices * (1 + bumps[:, None]), triangles)


def ready_milliseconds(mesh: pliant.Mesh) -> float:
    began = time.perf_counter()
    collider_shape(mesh)
    return 1000 * (time.perf_counter() - began)


def main() -> None:
    with tempfile.TemporaryDirectory() as cache:
        os.environ["PLIANT_CACHE_DIR"] = cache
        collider_shape(boulder(20))  # Loads the kernels.
        built = ready_milliseconds(mesh := boulder())
        command = [sys.executable, "-m", "benchmarks.collider", "again"]
        read = statistics.median(float(subprocess.check_output(command)) for _ in range(3))
    report(triangles=len(mesh.triangles), built_ms=built, read_ms=read, peak_mb=peak_megabytes())


if __name__ == "__main__":
    if sys.argv[1:] == ["again"]:
        print(ready_milliseconds(boulder()))
    else:
        main()
