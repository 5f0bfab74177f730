"""From starting Python to the first frame, with an empty and a filled kernel cache.

For Live that is of ball 24k. With the argument `final`, it is of a scene with every kind of body.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time

from benchmarks.measuring import report

_FIRST_FRAME = """
import pliant
from benchmarks import scenes
simulation = pliant.Simulation(scenes.{scene}())
simulation.step()
print(simulation.positions(simulation.scene.bodies[0].name)[0], flush=True)
"""


def start_milliseconds(cache: str) -> float:
    program = _FIRST_FRAME.format(scene="pile" if sys.argv[1:] == ["final"] else "ball_24k")
    command, environment = [sys.executable, "-c", program], {"PLIANT_CACHE_DIR": cache}
    began = time.perf_counter()
    with subprocess.Popen(command, env=os.environ | environment, stdout=subprocess.PIPE) as process:
        if not process.stdout or not process.stdout.readline():
            sys.exit("The first frame never came.")
        return 1000 * (time.perf_counter() - began)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        cold = start_milliseconds(cache)
        report(cold_ms=cold, warm_ms=statistics.median(start_milliseconds(cache) for _ in range(3)))
