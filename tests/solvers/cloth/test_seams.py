"""Sewing, within a body and between bodies."""

import dataclasses

import numpy as np
import pytest

import pliant
from benchmarks import scenes as shots
from pliant.model.simulation_mesh import SimulationMesh
from tests.garments import (
    BOTH,
    COTTON,
    cloth,
    crosses,
    gaps,
    panel,
    run,
    seam,
    start,
    strains,
    together,
)
from tests.scenes import WEIGHTLESS, data_file

CARD = {"young": 1e9, "bending_young": 2e8, "poisson": 0, "air_drag": 8, "self_contact": False}


def sleeve(front_rows=10, back_rows=10, columns=8):
    """Two panels beside a cone, on which they hang once they are sewn."""
    size = (0.33, 0.4)
    mesh, front, back = together(
        panel(size, (columns, front_rows), (0, -0.14, 0), upright=True),
        panel(size, (columns, back_rows), (0, 0.14, 0), upright=True),
    )
    stitches = np.concatenate([seam(front[0], back[0]), seam(front[-1], back[-1])])
    egg = {"shape": "sphere", "scale": (0.125, 0.125, 0.6), "location": (0, 0, -0.58)}
    return mesh, stitches, pliant.Body(name="form", kind="collider", **egg)


@BOTH
@pytest.mark.parametrize("rows", [(10, 10), (13, 10), (7, 17), (24, 7)], ids=str)
def test_panels_are_sewn_around_a_form_and_hang_on_it(solver, rows):
    mesh, stitches, form = sleeve(*rows)
    simulation = start(solver, cloth(mesh, seams=stitches, **COTTON), form)
    for _ in range(44):
        x = run(simulation, 1)
        assert solver == "live" or not crosses(simulation, itself=rows[0] == rows[1])
    assert gaps(stitches, x).max() < 1e-9
    assert -0.45 < x[:, 2].mean() < -0.03 and strains(mesh, x).max() < 0.1
    assert not simulation.solver.solver.model.seams and not simulation.messages


@pytest.mark.parametrize("solver", ["live", pytest.param("final", marks=pytest.mark.slow)])
def test_a_dress_does_not_ride_up_as_it_is_sewn(solver):
    """Sewn with no weight, it ends 3.3 cm from its authors' drape in Live, and 2.8 in Final."""
    data_file("dancer/dress.obj")
    scene = dataclasses.replace(shots.dress(), solver=solver)
    x = run(pliant.Simulation(scene, warn=False), 40, "dress")
    distance = np.median(np.linalg.norm(x - shots.draped_dress(), axis=1))
    assert distance < (0.025 if solver == "final" else 0.028)
    assert gaps(scene.bodies[0].seams, x).max() < 0.003


@pytest.mark.parametrize("rows", [(5, 4), (9, 4), (4, 7)], ids=str)
def test_the_wearer_does_not_show_through_a_coarse_uneven_seam(rows):
    """The seams run over the sharp edges of a crate, which their shown vertices would cut."""
    mesh, left, right = together(
        panel((0.15, 0.5), (3, rows[0]), (-0.09, 0, 0.11)),
        panel((0.15, 0.5), (3, rows[1]), (0.09, 0, 0.11)),
    )
    stitches = seam(left[-1], right[0])
    crate = pliant.Body(name="crate", kind="collider", shape="box", scale=(0.2, 0.11, 0.1))
    simulation = start("final", cloth(mesh, seams=stitches, **COTTON), crate)
    for _ in range(36):
        x = run(simulation, 1)
        assert not crosses(simulation, itself=False)
    assert x[:, 2].min() < 0.05


def test_loose_edges_are_seams_and_the_edges_of_faces_are_not():
    mesh, left, right = together(panel(at=(-0.25, 0, 0)), panel(at=(0.25, 0, 0)))
    pairs = np.column_stack([left[-1], right[0]])
    edges = np.concatenate([pairs, mesh.triangles[:, :2]])
    wired = pliant.Mesh(mesh.vertices, mesh.triangles, edges=edges)
    x = run(start("live", cloth(wired), **WEIGHTLESS), 12)
    assert np.array_equal(
        x, run(start("live", cloth(mesh, seams=pairs.tolist()), **WEIGHTLESS), 12)
    )
    assert np.array_equal(x[left[-1]], x[right[0]]) and abs(strains(mesh, x)).max() < 0.01


@BOTH
@pytest.mark.parametrize("how", ["alike", "unlike", "two bodies"])
def test_a_closed_seam_bends_like_the_cloth(solver, how):
    whole, grid = panel((0.2, 0.06), (20, 4), (0.1, 0, 0))
    sag = run(start(solver, cloth(whole, pins=grid[:2].ravel(), **CARD)), 60)[grid[-1], 2].mean()
    root = panel((0.05, 0.06), (5, 4), (0.025, 0, 0))
    tip = panel((0.15, 0.06), (15, 6 if how == "unlike" else 4), (0.13, 0, 0))
    pins = root[1][:2].ravel()
    if how == "two bodies":
        bodies = cloth(root[0], "root", pins=pins, **CARD), cloth(tip[0], **CARD)
        sewn = pliant.Seam(bodies=("cloth", "root"), stitches=seam(tip[1][0], root[1][-1]))
        x, end = run(start(solver, *bodies, seams=[sewn]), 60), tip[1][-1]
    else:
        mesh, near, far = together(root, tip)
        x = run(start(solver, cloth(mesh, pins=pins, seams=seam(far[0], near[-1]), **CARD)), 60)
        end = far[-1]
    assert -0.12 < sag < -0.02 and x[end, 2].mean() == pytest.approx(
        sag, rel=0.15 if how == "two bodies" else 0.1
    )


@BOTH
def test_a_heavy_body_hangs_from_another_by_their_seam(solver):
    (top, upper), (hem, lower) = (
        panel(upright=True),
        panel(cells=(11, 6), at=(0, 0.05, -0.5), upright=True),
    )
    stitches = seam(lower[:, -1], upper[:, 0])
    leather = pliant.Recipe.named("leather").body(name="hem", mesh=hem)
    sewn = pliant.Seam(bodies=("hem", "cloth"), stitches=stitches)
    simulation = start(solver, cloth(top, pins=upper[:, -1], **COTTON), leather, seams=[sewn])
    x = run(simulation, 36, "hem")
    assert gaps(stitches, x, simulation.positions("cloth")).max() < 1e-9
    assert x[lower[:, 0], 2].mean() == pytest.approx(-0.6, abs=0.02)
    assert strains(hem, x).max() < 0.08


@BOTH
def test_a_garment_that_is_too_small_is_let_out_until_it_is_snug(solver):
    mesh, front, back = together(
        *(panel((0.27, 0.1), (12, 4), (0, y, 0), True) for y in (-0.11, 0.11))
    )
    stitches = np.concatenate([seam(front[0], back[0]), seam(front[-1], back[-1])])
    post = pliant.Body(name="post", kind="collider", shape="capsule", scale=(0.095, 0.095, 1))
    simulation = start(solver, cloth(mesh, seams=stitches, **COTTON), post)
    x = run(simulation, 40)
    assert gaps(stitches, x).max() < 1e-9 and abs(x[:, 2].mean()) < 0.02
    assert any("cloth was too tight to sew" in text for text in simulation.messages)
    inner = simulation.solver.solver
    fitted = SimulationMesh.of(inner.model, inner.model.bodies[0])
    assert np.median(fitted.strain(inner.positions())) < 1.06 < np.mean(simulation.stretch("cloth"))


@BOTH
def test_elastic_draws_in_only_once_its_seams_are_closed(solver):
    mesh, front, back = together(
        *(panel((0.31, 0.1), (12, 4), (0, y, 0), True) for y in (-0.11, 0.11))
    )
    stitches = np.concatenate([seam(front[0], back[0]), seam(front[-1], back[-1])])
    post = pliant.Body(name="post", kind="collider", shape="capsule", scale=(0.085, 0.085, 1))
    band = pliant.Recipe.named("denim").body(name="cloth", mesh=mesh, seams=stitches, shrink=0.16)
    simulation = start(solver, band, post, gravity=(0, 0, -0.5))
    x = run(simulation, 48)
    assert gaps(stitches, x).max() < 1e-9 and not simulation.solver.solver.model.seams
    assert np.linalg.norm(x[:, :2], axis=1).max() < 0.092


@BOTH
def test_overlapping_panels_are_sewn_with_no_cloth_between_their_borders(solver):
    mesh, left, right = together(
        panel((0.3, 0.2), (24, 6), (-0.08, 0, 0)), panel((0.3, 0.2), (24, 6), (0.08, 0, 0.02))
    )
    simulation = start(solver, cloth(mesh, seams=seam(left[-1], right[0]), **COTTON), **WEIGHTLESS)
    run(simulation, 30)
    assert not simulation.solver.solver.model.seams and not crosses(simulation)


@BOTH
def test_a_button_stays_where_it_was_glued_while_its_panel_is_sewn(solver):
    mesh, left, right = together(panel(at=(-0.4, 0, 0)), panel(at=(0.4, 0, 0)))
    button = cloth(panel((0.04, 0.04), (1, 1), (0.4, 0, 0.01))[0], "button", glue_to="cloth")
    sewn = cloth(mesh, pins=left[0], seams=seam(left[-1], right[0]), **COTTON)
    simulation = start(solver, sewn, button, **WEIGHTLESS)
    middle = run(simulation, 36)[right[4, 4]]
    assert middle[0] < 0.1
    assert np.linalg.norm(simulation.positions("button").mean(axis=0) - middle) < 0.012


@BOTH
def test_a_seam_that_cannot_close_stops_nothing_and_is_told_of(solver):
    mesh, left, right = together(panel(at=(-0.4, 0, 0)), panel(at=(0.4, 0, 0)))
    apart = cloth(mesh, pins=[*left[0], *right[-1]], seams=seam(left[-1], right[0]), **COTTON)
    simulation = start(solver, apart)
    assert strains(mesh, run(simulation, 48)).max() < 0.25
    assert any("A seam of cloth is still" in text for text in simulation.messages)


@BOTH
@pytest.mark.parametrize("frames", [5, 28])
def test_a_run_resumes_bit_for_bit_before_and_after_the_weld(solver, frames):
    mesh, stitches, form = sleeve(7, 5, 5)
    first, second = (start(solver, cloth(mesh, seams=stitches, **COTTON), form) for _ in "12")
    run(first, frames)
    state, x = first.state(), run(first, 30 - frames)
    for simulation in (first, second):
        simulation.restore(state)
        assert np.array_equal(run(simulation, 30 - frames), x)


@BOTH
def test_an_edited_pose_stays_sewn(solver):
    mesh, stitches, _ = sleeve()
    simulation = start(solver, cloth(mesh, seams=stitches, **COTTON), **WEIGHTLESS)
    x, state = run(simulation, 30), simulation.state()
    moved = dataclasses.replace(
        state, positions=state.positions + 1, velocities=0 * state.velocities
    )
    simulation.restore(moved)
    assert run(simulation, 1) == pytest.approx(x + 1, abs=0.01)
    assert gaps(stitches, simulation.positions("cloth")).max() < 1e-9


def test_a_dense_garment_is_sewn_through_a_proxy():
    mesh, stitches, form = sleeve(83, 70, 60)
    simulation = start("live", cloth(mesh, seams=stitches, rest_shape="uv", **COTTON), form)
    x = run(simulation, 36)
    assert len(simulation.solver.solver.positions()) < len(x) / 2
    assert gaps(stitches, x).max() < 1e-9 and x[:, 2].mean() > -0.45


def test_seams_go_through_a_scene_file_and_a_bake(tmp_path):
    mesh, stitches, form = sleeve(7, 5, 5)
    patch, grid = panel((0.1, 0.1), (2, 2), (0, -0.2, 0), upright=True)
    scene = pliant.Scene(
        bodies=[cloth(mesh, seams=stitches, rest_shape="uv"), cloth(patch, "patch"), form],
        seams=[pliant.Seam(bodies=("patch", "cloth"), stitches=[(grid[0, 0], 20)])],
        frame_end=30,
    )
    pliant.save_scene(scene, tmp_path / "scene.toml")
    bake = pliant.bake(pliant.load_scene(tmp_path / "scene.toml"), tmp_path / "bake")
    x = run(pliant.Simulation(scene), 29)
    assert bake.positions("cloth", 30) == pytest.approx(x, abs=1e-6)
    assert abs(bake.stretch("cloth", 30) - 1).max() < 0.5
    bake.validate(scene)
    with pytest.raises(pliant.InputError, match="seams between bodies have changed"):
        bake.validate(dataclasses.replace(scene, seams=[]))


@pytest.mark.parametrize("stitch", [[3, 81], [81, 3], [3, 81, 90, 0.5]])
def test_a_seam_to_a_missing_vertex_is_refused_with_its_other_end(stitch):
    with pytest.raises(
        pliant.InputError, match='"cloth": row 1 of seams names vertex 81'
    ) as caught:
        cloth(panel()[0], seams=[[0, 8], stitch])
    assert (caught.value.body, caught.value.vertices) == ("cloth", (3,))


@pytest.mark.parametrize(
    ("bodies", "stitches", "said"),
    [
        (("a", "c"), [], 'no body is named "c"'),
        (("a", "a"), [], "two different"),
        (("a", "form"), [], "only cloth can be sewn"),
        (("a", "b"), [[0, 500]], "vertex 500, but b's vertices run"),
        (("a", "b"), [[0, 1, 2, 3]], "share t from 0 to 1"),
    ],
)
def test_a_bad_seam_between_bodies_is_refused(bodies, stitches, said):
    present = [cloth(panel()[0], "a"), cloth(panel()[0], "b"), sleeve()[2]]
    with pytest.raises(pliant.InputError, match=said):
        pliant.Scene(bodies=present, seams=[pliant.Seam(bodies=bodies, stitches=stitches)])
