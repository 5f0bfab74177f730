"""Everyday inputs that simulators get wrong, in both solvers. Others are in their topic's file."""

from dataclasses import replace

import numpy as np
import pytest

import pliant
from pliant import InputError, Keys, Mesh
from tests.final_scenes import body, run, sheet
from tests.model.test_caging import letter_l
from tests.scenes import VACUUM, G, box, drop, volume_ratio

pytestmark = pytest.mark.parametrize("solver", ["live", "final"])


def begin(solver, *bodies, **world):
    return pliant.Simulation(pliant.Scene(bodies=bodies, solver=solver, **world), warn=False)


@pytest.mark.parametrize("fps", [23.976, 60])
def test_any_frame_rate_gives_the_same_fall_in_seconds(solver, fps):
    simulation = begin(solver, body("cloth"), fps=fps, **VACUUM)
    drops = np.array([-run(simulation, 1)[0, 2] for _ in range(round(fps))])
    assert np.diff(drops, 2) == pytest.approx(G / fps**2, rel=2e-3)
    assert drops[-1] == pytest.approx(G / 2 * (round(fps) / fps) ** 2, rel=0.025)


def test_a_bake_keeps_its_frames_when_the_scene_is_cut_short(solver, tmp_path):
    scene = pliant.Scene(bodies=[body("rigid")], solver=solver, frame_end=250, gravity=(0, 0, -1))
    last = pliant.bake(scene, tmp_path).positions("it", 250)
    bake = pliant.open_bake(tmp_path)
    bake.validate(replace(scene, frame_end=22))
    assert bake.frames == range(1, 251)
    assert np.array_equal(bake.positions("it", 250), last)


def test_a_bake_of_another_mesh_is_refused_by_name(solver, tmp_path):
    scene = drop({"solver": solver, "frame_end": 2})
    other = replace(scene, bodies=[replace(scene.bodies[0], mesh=box(divisions=(2, 1, 1)))])
    with pytest.raises(InputError, match='body "jelly": its mesh has changed'):
        pliant.bake(scene, tmp_path).validate(other)


def jaws(gap, closed):
    size, lowering = (0.3, 0.3, 0.05), Keys([(1, (0, 0, 0.05 + gap)), (4, (0, 0, 0.05 + closed))])
    return [
        pliant.Body(name=name, kind="collider", shape="box", scale=size, location=location)
        for name, location in (("anvil", (0, 0, -0.05)), ("hammer", lowering))
    ]


def test_pinched_cloth_does_not_creep_out_in_ten_seconds(solver):
    cloth = body("cloth", sheet((0.8, 0.2), (8, 2)), location=(0.45, 0, 0.002), young=1e6)
    simulation = begin(solver, cloth, *jaws(0.004, 0.002), gravity=(G, 0, 0))
    held = run(simulation, 12)[:3]
    assert held[:, 0] == pytest.approx(0.05, abs=0.04)
    assert run(simulation, 240)[:3] == pytest.approx(held, abs=1e-3)


def test_the_run_goes_on_when_colliders_close_on_cloth(solver):
    simulation = begin(solver, body("cloth", location=(0, 0, 0.01)), *jaws(0.02, -0.02))
    assert (abs(run(simulation, 24)) < (0.3, 0.3, 0.1)).all()  # It is still between the jaws.


@pytest.mark.parametrize("shape", ["open cube", "text"])
def test_a_mesh_with_holes_or_loose_caps_fills_and_keeps_its_volume(solver, shape):
    whole = box() if shape == "open cube" else letter_l()
    mesh = Mesh(whole.vertices, whole.triangles[2:]) if shape == "open cube" else whole
    it = body("cage", mesh, resolution=0.2, young=1e6, poisson=0.45, location=(0, 0, 0.6))
    simulation = begin(solver, it, ground=True)
    volume = 1.0 if shape == "open cube" else 0.3 * 0.51
    assert simulation.model.masses.sum() == pytest.approx(it.density * volume, rel=0.08)
    x = run(simulation, 16)
    assert x[:, 2].min() < 0.02
    assert volume_ratio(x, whole) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("kind", ["cloth", "cage"])
def test_flat_collapsed_and_flipped_faces_simulate_and_keep_the_vertex_order(solver, kind):
    clean = sheet((0.4, 0.4), (4, 4)) if kind == "cloth" else box((0.4,) * 3, (2, 2, 2))
    (a, b, c), count = clean.triangles[0], len(clean.vertices)
    vertices = np.vstack([clean.vertices, clean.vertices[[a, b]].mean(axis=0)])
    # The first face is a quad with three corners in line, cut so that one half has no area.
    triangles = np.vstack([clean.triangles, [(a, count, b), (a, a, c), (b, b, b)]])
    triangles[1::3] = triangles[1::3, ::-1]
    it = body(kind, Mesh(vertices, triangles), location=(0, 0, 0.25), young=1e6)
    x = run(begin(solver, it, ground=True), 12)
    assert x.shape == vertices.shape
    assert x[:, 2].min() < 0.02
    assert x - x.mean(axis=0) == pytest.approx(vertices - vertices.mean(axis=0), abs=0.01)
