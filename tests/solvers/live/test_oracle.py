"""The compiled float32 frame against the same element functions in float64 NumPy."""

import os
import subprocess
import sys

import numpy as np
import pytest

import pliant
from pliant.compute.host import FLOAT32_LANES
from pliant.compute.ports import unpack
from pliant.solvers.live import damping, integrator
from pliant.solvers.live.collision import ground
from pliant.solvers.live.elements import strain_elements
from pliant.solvers.live.elements.cell_variants import cell_sweep
from pliant.solvers.live.elements.kinds import CELLS, STRAIN_KINDS
from pliant.solvers.live.layout import BLOCKS
from pliant.solvers.live.layout_setup import lay_out
from pliant.solvers.live.uniforms import Step
from tests.final_scenes import body, final, sheet, straight
from tests.scenes import ROOT, VACUUM, ball, box, joined, simulation


def fit_rigid_motion(s, work):
    s.part_moments[:] = 0
    for first, last, part, _ in work.chunks:
        moments = np.zeros((damping.MOMENTS, FLOAT32_LANES))
        damping.measure(first, last, (s.places, s.motion, s.traits, s.rigid[part], moments))
        s.part_moments[part, :, 0] += moments.sum(axis=1)
    damping.fit(0, len(s.rigid), (s.part_moments, s.freedom, s.fitted))
    s.fitted[s.pivots >= 0, :3, 0] = s.places[s.pivots[s.pivots >= 0], :3]
    s.rigid[:] = s.fitted[:, :, 0]


SWEEPS = (cell_sweep(CELLS), *map(strain_elements.sweep_of, STRAIN_KINDS))


def substep(s, work, uniforms):
    step = Step(*uniforms[: len(Step._fields)])
    assert step.stride == 1
    ports = (s.places, s.moves, s.probe_nodes, s.probe_weights, s.touch, uniforms)

    def height(probe):
        z = (s.places + s.moves)[s.probe_nodes[probe, :, 0], 2]
        return s.probe_weights[probe, :4, 0] @ z - step.ground

    def solve_ground():
        for probe in near:
            if s.touch[probe, 2, 0] == 0:
                if height(probe) >= 0:
                    continue
                ground.renew_touch(probe, probe + 1, ports)
            ground.solve_touch(probe, probe + 1, ports)

    for first, last, part, _ in work.chunks:
        arrays = (s.places, s.moves, s.forces, s.motion, s.traits, s.rigid[part], uniforms)
        integrator.predict(first, last, arrays)
    near = []
    for probe in range(len(s.touch) if len(work.grounds) else 0):
        if s.touch[probe, 2, 0] > 0:
            ground.renew_touch(probe, probe + 1, ports)
        elif height(probe) > 0.25 * step.cell:
            continue
        near.append(probe)
    solve_ground()
    kinds = ((*s.cells, *[None] * 4), *s.strained)
    for batch in (*work.even, *work.odd):
        for sweep, elements, blocks in zip(
            SWEEPS, kinds, batch[BLOCKS:].reshape(-1, 2), strict=True
        ):
            for block in range(*blocks):
                sweep(block, block + 1, (s.places, s.moves, s.forces, *elements, uniforms))
    solve_ground()
    integrator.integrate(0, len(s.motion), (s.places, s.moves, s.motion, uniforms))
    fit_rigid_motion(s, work)


WORLD = {"fps": 96, "substeps": 3, "gravity": (1, -2, -9), **VACUUM}
CASES = {
    "sliding on the ground": lambda: simulation(
        ball(0.5, 3), {**WORLD, "ground": True}, location=(0, 0, 0.5), velocity=(1, 0, -2),
        young=1e6, resolution=0.2, damping=20),
    "two parts, held and feathered": lambda: simulation(
        joined((box(), 0), (box(), (2, 0, 0))), WORLD, rotation=(10, 20, 30), young=5e6,
        pin_weights=[(0, 1), (1, 1), (8, 0.4)], resolution=0.4, damping=20, air_drag=2),
    "cloth": lambda: pliant.Simulation(final(body(
        "cloth", sheet((2, 2), (20, 20)), young=3e6, bending_young=3e8, poisson=0.3, pins=[0],
        stretch_stiffening=5, self_contact=False), solver="live", **WORLD), warn=False),
    "rod": lambda: pliant.Simulation(final(body(
        "rod", straight(3, 30), young=1e6, radius=0.02, self_contact=False), solver="live",
        **WORLD), warn=False),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES)
def test_compiled_frames_match_float64_numpy(case):
    live = CASES[case]()
    start = live.state()
    noise = np.random.default_rng(1).normal(size=(2, *start.positions.shape))
    free = (live.model.pins < 1)[:, None]
    x, v = start.positions + 0.02 * noise[0] * free, start.velocities + noise[1] * free
    live.restore(pliant.State(1, x, v))

    for _ in range(2):
        live.step()
    soft = live.solver.dynamics.softs[0]
    s, works = lay_out(live.model, [soft], real=np.float64)
    s.places[s.slots, :3] = x - soft.origin
    s.motion[s.slots // FLOAT32_LANES, :3, s.slots % FLOAT32_LANES] = v
    for _ in range(2):
        fit_rigid_motion(s, works[0])
    for _ in range(2 * WORLD["substeps"]):
        substep(s, works[0], live.solver.dynamics.layout.steps[0].astype(np.float64))

    end = live.state()
    assert s.touch.any() == live.scene.ground
    assert abs(end.positions - x - v * 2 / 96).max() > 0.01  # Elasticity has had work to do.
    assert abs(end.positions - soft.origin - s.places[s.slots, :3]).max() < 1e-5
    assert abs(end.velocities - unpack(s.motion)[s.slots, :3]).max() < 1e-3


@pytest.mark.slow
@pytest.mark.skipif(FLOAT32_LANES == 8, reason="this processor has 8 lanes already")
def test_eight_lanes_match_too(tmp_path):
    environment = os.environ | {
        "NUMBA_CPU_NAME": "haswell",
        "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma",
        "PLIANT_CACHE_DIR": str(tmp_path),
    }
    script = (
        "import sys, pytest; from pliant.compute.host import FLOAT32_LANES as n; assert n == 8; "
        "sys.exit(pytest.main(['-q', '-k', 'float64 or thread_count', 'tests/solvers/live']))"
    )
    subprocess.run([sys.executable, "-c", script], env=environment, cwd=ROOT, check=True)
