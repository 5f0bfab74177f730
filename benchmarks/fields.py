"""What force fields add to a frame of Live, in processor time on one thread."""

import dataclasses
import time

import numpy as np

import pliant
from benchmarks import scenes
from benchmarks.measuring import report
from pliant.scene.field import FieldKind


def main() -> None:
    each = [pliant.Field(kind=kind, strength=0.1, falloff_power=1) for kind in FieldKind]
    cases = {"none": [], "wind": each[1:2], "turbulence": each[3:], "all": each}
    ball = scenes.ball_24k()
    running = [
        pliant.Simulation(dataclasses.replace(ball, fields=fields), threads=1, warn=False)
        for fields in cases.values()
    ]
    seconds = np.zeros((48, len(cases)))
    for frame, case in np.ndindex(seconds.shape):  # In turn, so that a busy moment slows them all.
        began = time.process_time()
        running[case].step()
        seconds[frame, case] = time.process_time() - began
    report(**dict(zip(cases, (1000 * np.median(seconds, axis=0)).tolist(), strict=True)))


if __name__ == "__main__":
    main()
