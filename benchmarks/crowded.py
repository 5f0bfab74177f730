"""All threads against one, while two other processes keep their cores busy."""

import subprocess
import sys

import pliant
from benchmarks import scenes
from benchmarks.measuring import frame_milliseconds, report
from pliant.solvers.warmup import compile_kernels

# It ends with its input, so that it cannot outlive a benchmark that is killed.
_BUSY = """
import os, sys, threading
threading.Thread(target=lambda: (sys.stdin.read(), os._exit(0))).start()
print(flush=True)
while True: pass
"""


def busy_process() -> subprocess.Popen[bytes]:
    pipe = subprocess.PIPE
    process = subprocess.Popen([sys.executable, "-c", _BUSY], stdin=pipe, stdout=pipe)
    if process.stdout:
        process.stdout.readline()
    return process


def frame(scene: pliant.Scene, threads: int | None) -> float:
    return frame_milliseconds(pliant.Simulation(scene, threads=threads))


if __name__ == "__main__":
    list(compile_kernels())
    large, small = scenes.ball_176k(), scenes.ball(0.1, frames=240)
    with busy_process(), busy_process():
        report(
            one_ms=frame(large, 1),
            team_ms=frame(large, None),
            small_one_ms=frame(small, 1),
            small_team_ms=frame(small, None),
        )
