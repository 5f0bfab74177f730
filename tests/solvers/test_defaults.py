"""What is left unset suits the body."""

import dataclasses

import numpy as np
import pytest

import pliant
from pliant import Mesh
from tests.final_scenes import body, run, sheet, straight, where
from tests.scenes import box

both_solvers = pytest.mark.parametrize("solver", ["live", "final"])


def start(solver, *bodies, **world):
    return pliant.Simulation(pliant.Scene(bodies=bodies, solver=solver, **world), warn=False)


@both_solvers
@pytest.mark.parametrize("kind", ["cloth", "rod"])
@pytest.mark.parametrize("length", [0.5, 10])
def test_plain_cloth_and_cord_hang_to_their_own_length(solver, kind, length):
    mesh = sheet((length, length / 4), (12, 3)) if kind == "cloth" else straight(length, 13)
    top = where(mesh, lambda x, y, z: x < -0.49 * length)
    it = body(kind, mesh, rotation=(0, 90, 0), pins=top, air_drag=5)
    assert np.ptp(run(start(solver, it), 24)[:, 2]) == pytest.approx(length, rel=0.01)


@pytest.mark.parametrize("kind", ["cloth", "rod"])
def test_they_are_limp_unless_young_is_set(kind):
    mesh = sheet((0.2, 0.05), (20, 2)) if kind == "cloth" else straight(0.2, 21)
    it = body(kind, mesh, pins=where(mesh, lambda x, y, z: x < -0.085), air_drag=10)
    stiff = dataclasses.replace(it, young=3e8)
    limp, board = (-run(start("final", each), 36)[:, 2].min() for each in (it, stiff))
    assert limp > 0.15 and board < 0.1


@pytest.mark.parametrize("young", [None, 5e4, 1e7])
@pytest.mark.parametrize("kind", ["cloth", "cage"])
def test_a_saved_scene_keeps_what_was_set_and_what_was_not(tmp_path, kind, young):
    scene = pliant.Scene(bodies=[body(kind, young=young)])
    pliant.save_scene(scene, tmp_path / "scene.toml")
    expected = young or (5e4 if kind == "cage" else None)
    assert pliant.load_scene(tmp_path / "scene.toml").bodies[0].young == expected


@both_solvers
@pytest.mark.parametrize("width", [0.005, 0.03])
def test_a_small_part_drops_through_a_slot_with_a_fortieth_to_spare(solver, width):
    walls = [
        body(
            "collider",
            box((width, 4 * width, width)),
            name,
            location=(side * 1.025 * width, 0, width / 2),
        )
        for name, side in (("left", -1), ("right", 1))
    ]
    peg = body("rigid", box((width, width, 2 * width)), location=(0, 0, 2.2 * width), friction=0.1)
    lowest = run(start(solver, peg, *walls, ground=True), 12)[:, 2].min()
    assert lowest < 0.02 * width
    if solver == "final":
        wide = start(solver, peg, *walls, ground=True, contact_distance=0.1 * width)
        assert run(wide, 12)[:, 2].min() > 0.9 * width


@both_solvers
def test_a_small_body_far_away_changes_no_gap(solver):
    table = body("collider", box((1, 1, 0.2)), "table", location=(0, 0, -0.1))
    bodies = body("rigid", location=(0, 0, 0.12)), table
    speck = body(
        "rigid",
        Mesh(0.01 * table.mesh.vertices, table.mesh.triangles),
        "speck",
        location=(100, 0, 0),
    )
    alone, beside = (run(start(solver, *each), 12) for each in (bodies, (*bodies, speck)))
    assert np.array_equal(alone, beside) and alone[:, 2].min() == pytest.approx(0.001, abs=2e-4)
