"""Memory, disk and time of a 1,000-frame bake: of ball 24k in Live, or of a rigid body in Final."""

import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from unittest import mock

import pliant
from benchmarks import scenes
from benchmarks.measuring import peak_megabytes, report
from pliant.geometry import shapes

_FRAMES = 1000


def restless_brick() -> pliant.Scene:
    """Tilted gravity keeps it moving along the ground."""
    mesh = pliant.Mesh(*shapes.box((0.4, 0.3, 0.2)))
    brick = pliant.Body(
        name="brick", kind="rigid", mesh=mesh, location=(0, 0, 0.5), friction=2, air_drag=2
    )
    return pliant.Scene(bodies=[brick], solver="final", ground=True, gravity=(7, 5, -7))


def timed(function: Callable[..., None], seconds: list[float]) -> Callable[..., None]:
    def call(*arguments: object) -> None:
        began = time.perf_counter()
        function(*arguments)
        seconds[0] += time.perf_counter() - began

    return call


if __name__ == "__main__":
    scene = restless_brick() if sys.argv[1:] == ["rigid"] else scenes.ball_24k()
    with tempfile.TemporaryDirectory() as folder:
        for name in ("first", "short"):  # A second bake of any length grows the allocator's heap.
            pliant.bake(replace(scene, frame_end=50), Path(folder, name))
        short, stepping, began = peak_megabytes(), [0.0], time.perf_counter()
        with mock.patch.object(pliant.Simulation, "step", timed(pliant.Simulation.step, stepping)):
            bake = pliant.bake(replace(scene, frame_end=_FRAMES), Path(folder, "long"))
        solving = stepping[0] + bake.manifest["seconds"]["prepare"]
        report(
            gained_mb=(peak_megabytes() or 0) - (short or 0),
            storing=(time.perf_counter() - began) / solving - 1,
            frame_bytes=sum(path.stat().st_size for path in bake.folder.iterdir()) / _FRAMES,
            reading_bytes=next(bake.folder.glob("readings-*")).stat().st_size / _FRAMES,
        )
