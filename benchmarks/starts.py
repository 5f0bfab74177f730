"""From starting Python to the first frame of ball 24k, with an empty and a filled kernel cache."""

import os
import statistics
import subprocess
import sys
import tempfile
import time

from benchmarks.measuring import report

_FIRST_FRAME = """
import pliant
from benchmarks.scenes import ball_24k
simulation = pliant.Simulation(ball_24k())
simulation.step()
print(simulation.positions("ball")[0], flush=True)
"""


def start_milliseconds(cache: str) -> float:
    began = time.perf_counter()
    command, environment = [sys.executable, "-c", _FIRST_FRAME], {"PLIANT_CACHE_DIR": cache}
    with subprocess.Popen(command, env=os.environ | environment, stdout=subprocess.PIPE) as process:
        if not process.stdout or not process.stdout.readline():
            sys.exit("The first frame never came.")
        return 1000 * (time.perf_counter() - began)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        cold = start_milliseconds(cache)
        report(cold_ms=cold, warm_ms=statistics.median(start_milliseconds(cache) for _ in range(3)))
