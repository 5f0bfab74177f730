"""Times this machine: each solver by its number of threads, and Live on the GPU."""

import time
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.compute.cores import thread_count
from pliant.compute.gpu.device import DeviceError, open_gpu
from pliant.scene.scene import Device, Scene, SolverName
from pliant.solvers.simulation import Simulation
from pliant.solvers.standard_scenes import ball, drape

FRAMES = 16  # By then the ball has landed, and the cloth hangs from the sphere.
_GPU_SECONDS = 40.0  # A slow one is compared on the frames that it reaches in this time.
_DEVIATION = 0.1  # Of the largest move: the most by which a GPU may differ, as a root mean square.


class Timing(NamedTuple):
    scene: str
    on: str
    milliseconds: float  # A frame.
    speedup: float  # Over one thread, on the same frames.
    finding: str
    passed: bool


def standard_scenes() -> dict[str, Scene]:
    return {
        "Live, ball": ball(0.05),
        "Live, drape": replace(drape(), solver=SolverName.LIVE, substeps=0),
        "Final, drape": drape(),
    }


def _thread_counts() -> list[int]:
    most = thread_count()
    return sorted({most, *(2**power for power in range(most.bit_length()))})


def _played(
    scene: Scene, threads: int | None, seconds: float = np.inf
) -> tuple[Array, Array, bool]:
    """Each frame's time and the first body's moves, and whether it ended on its own device."""
    Simulation(scene, threads=threads, warn=False).step()  # Loads kernels, or compiles shaders.
    simulation, name = Simulation(scene, threads=threads, warn=False), scene.bodies[0].name
    start, times, moves = simulation.positions(name), list[float](), []
    while len(times) < FRAMES and sum(times) < seconds:
        began = time.perf_counter()
        simulation.step()
        moves.append(simulation.positions(name) - start)
        times.append(time.perf_counter() - began)
    return np.array(times), np.array(moves), simulation.device is scene.device


def _on_gpu(title: str, scene: Scene, times: Array, moves: Array) -> Timing:
    """Against the `times` and `moves` of one thread."""
    own_times, own_moves, has_stayed = _played(
        replace(scene, device=Device.GPU), None, _GPU_SECONDS
    )
    count = len(own_times)
    squares = np.square(own_moves - moves[:count]).sum(axis=2).mean(axis=1)
    share = float(np.sqrt(squares.max()) / np.linalg.norm(moves[:count], axis=2).max())
    finding = f"within {share:.2%} of the processor's motion over {count} frames"
    return Timing(
        title,
        "GPU",
        1000 * own_times.mean(),
        times[:count].sum() / own_times.sum(),
        finding if has_stayed else "it handed over to the processor",
        has_stayed and share < _DEVIATION,
    )


def timings() -> Iterator[Timing]:
    """With no GPU, those of the processor alone."""
    try:
        has_gpu = bool(open_gpu())
    except DeviceError:
        has_gpu = False
    for title, given in standard_scenes().items():
        scene = replace(given, device=Device.CPU)
        times, moves, _ = _played(scene, 1)
        yield Timing(title, "1 thread", 1000 * times.mean(), 1.0, "", True)
        for threads in _thread_counts()[1:]:
            own_times, own_moves, _ = _played(scene, threads)
            is_same = np.array_equal(own_moves, moves)
            finding = "the same result" if is_same else "another result than one thread's"
            figures = 1000 * own_times.mean(), times.sum() / own_times.sum()
            yield Timing(title, f"{threads} threads", *figures, finding, is_same)
        if has_gpu and not scene.exact:
            yield _on_gpu(title, scene, times, moves)
