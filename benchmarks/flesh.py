"""What each feature of flesh adds to a frame of ball 24k, in processor time on one thread."""

import dataclasses
import sys
import time

import numpy as np

import pliant
from benchmarks import scenes
from benchmarks.measuring import report


def _nudged(value: float) -> pliant.Keys:
    """New on every frame, but too little to change the motion and so the work."""
    return pliant.Keys([(1, value), (49, 1.001 * value)])


def main(solver: str) -> None:
    scene = scenes.ball_24k()
    ball = scene.bodies[0]
    vertices = ball.mesh.vertices
    muscle = {"fibre_young": 2e5, "contraction": 0.3, "wavelength": 2.0, "wave_noise": 0.3}
    fibres = {"fibre_curve": [(-1, 0, 0), (1, 0, 0)], **muscle}
    cases = {
        "plain": {},
        "keyed": {"young": _nudged(ball.young), "poisson": _nudged(ball.poisson)},
        "fibres": fibres,
        "keyed fibres": fibres | {name: _nudged(value) for name, value in muscle.items()},
        "painted": {"stiffness_weights": [(n, 0.99) for n in range(len(vertices))]},
        "failing": {"fail_stretch": 3},
        "rigged": {
            "attach_stiffness": 0.01,
            "deform": pliant.Keys([(1, vertices), (49, 1.1 * vertices)]),
        },
    }
    world = {"solver": solver, "substeps": scene.substeps * (solver == "live")}
    running = [
        pliant.Simulation(
            dataclasses.replace(scene, bodies=[dataclasses.replace(ball, **own)], **world),
            threads=1,
            warn=False,
        )
        for own in cases.values()
    ]
    seconds = np.zeros((3, 48 if solver == "live" else 20, len(cases)))
    for run, frame, case in np.ndindex(seconds.shape):  # In turn, so a busy moment slows them all.
        if not frame:
            running[case].restore(running[case].model.start())
        began = time.process_time()
        running[case].step()
        seconds[run, frame, case] = time.process_time() - began
    report(**dict(zip(cases, (1000 * seconds.min(axis=0).mean(axis=0)).tolist(), strict=True)))


if __name__ == "__main__":
    main(sys.argv[1])
