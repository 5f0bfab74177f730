"""Cloth that parts."""

import numpy as np
import pytest

import pliant
from pliant.geometry.components import components
from pliant.geometry.measures import area
from pliant.geometry.topology import borders, edges_of
from tests.garments import (
    BOTH,
    COTTON,
    cloth,
    crosses,
    panel,
    rim,
    run,
    seam,
    start,
    together,
    welded,
)
from tests.scenes import ball


def pulled(by=0.25, cells=12, **settings):
    mesh, grid = panel((0.4, 0.3), (cells, cells * 3 // 4))
    hook = pliant.Hook(pins=grid[-1], location=pliant.Keys([(1, (0, 0, 0)), (25, (by, 0, 0))]))
    return cloth(mesh, pins=grid[0], hooks=[hook], **COTTON | {"fail_stretch": 1.2} | settings)


def pieces(x, triangles):
    x, triangles = welded(x, triangles)
    return np.bincount(components(triangles, len(x))[triangles[:, 0]])


@BOTH
def test_a_sheet_holds_until_its_failing_stretch_and_then_parts_in_two(solver):
    simulation = start(solver, pulled())
    triangles, first = simulation.triangles("cloth"), simulation.positions("cloth")
    assert np.array_equal(first[: 13 * 10], simulation.scene.bodies[0].mesh.vertices)
    assert len(pieces(run(simulation, 5), triangles)) == 1 and not simulation.torn("cloth").any()
    for _ in range(30):
        x = run(simulation, 1)
        assert solver == "live" or not crosses(simulation)
    assert len(pieces(x, triangles)) == 2 and x.shape == first.shape
    assert area(x, triangles) == pytest.approx(0.12, rel=0.03)
    frames = simulation.torn_frames("cloth")
    assert 7 <= frames.min() <= 10 and np.isfinite(frames).mean() < 0.2


@BOTH
def test_cloth_that_never_tears_moves_as_plain_cloth_does(solver):
    x = run(start(solver, pulled(0.03, fail_stretch=0)), 12)
    assert run(start(solver, pulled(0.03)), 12)[: len(x)] == pytest.approx(x, abs=2e-3)


@BOTH
def test_a_ball_breaks_through_a_framed_sheet_that_would_otherwise_hold_it(solver):
    def height(fail_stretch):
        mesh, grid = panel((0.6, 0.6), (16, 16))
        sheet = cloth(mesh, pins=rim(grid), fail_stretch=fail_stretch, **COTTON)
        shot = pliant.Body(
            name="ball", kind="rigid", mesh=ball(0.08, 4), mass=20, location=(0, 0, 0.2)
        )
        simulation = start(solver, sheet, shot)
        for _ in range(20):
            simulation.step()
            assert solver == "live" or not crosses(simulation)
        return simulation.positions("ball")[:, 2].mean()

    assert height(1.08) < -0.8 and height(0) > -0.3


def test_no_tear_runs_along_a_tough_edge():
    mesh = pulled().mesh
    edges = edges_of(mesh.triangles)
    diagonals = edges[(abs(np.diff(mesh.vertices[edges], axis=1))[:, 0, :2] > 1e-6).all(axis=1)]
    simulation = start("live", pulled(tough_edges=diagonals, rotation=(0, 0, 40)))
    first, triangles = simulation.positions("cloth"), simulation.triangles("cloth")
    x, joined = welded(run(simulation, 30), triangles)
    rest = np.zeros_like(x)
    rest[joined] = first[triangles]
    assert len(pieces(x, joined)) > 1
    assert np.linalg.norm(np.diff(rest[borders(joined)], axis=1), axis=2).max() < 0.034


@BOTH
def test_a_tear_resumes_bit_for_bit_and_plays_from_a_bake(solver, tmp_path):
    scene = pliant.Scene(bodies=[pulled(cells=8)], solver=solver, frame_end=20)
    first, second = pliant.Simulation(scene, warn=False), pliant.Simulation(scene, warn=False)
    while not first.torn("cloth").any():
        first.step()
    state, x = first.state(), run(first, 20 - first.frame)
    second.restore(state)
    assert np.array_equal(run(second, 20 - second.frame), x)
    bake = pliant.bake(scene, tmp_path / "bake")
    assert bake.positions("cloth", 20) == pytest.approx(x, abs=1e-6)
    assert len(pieces(bake.positions("cloth", 20), bake.triangles("cloth"))) == 2
    assert np.array_equal(bake.torn_frames("cloth"), first.torn_frames("cloth"))


@BOTH
def test_sewn_cloth_can_tear_too(solver):
    mesh, left, right = together(
        panel((0.2, 0.3), (6, 7), (-0.11, 0, 0)), panel((0.2, 0.3), (6, 9), (0.11, 0, 0))
    )
    hook = pliant.Hook(pins=right[-1], location=pliant.Keys([(14, (0, 0, 0)), (34, (0.25, 0, 0))]))
    sewn = cloth(
        mesh, pins=left[0], hooks=[hook], seams=seam(right[0], left[-1]), fail_stretch=1.2, **COTTON
    )
    simulation = start(solver, sewn)
    run(simulation, 13)
    assert not simulation.torn("cloth").any()
    x = run(simulation, 26)
    assert area(x, simulation.triangles("cloth")) == pytest.approx(0.12, rel=0.05)


@BOTH
def test_a_sealed_balloon_loses_its_air_when_it_tears(solver):
    rising = pliant.Keys([(1, 0), (12, 2e5), (13, 2e5)])
    skin = dict(pliant.Recipe.named("latex").values) | {"sealed": True, "fail_stretch": 1.2}
    simulation = start(
        solver, cloth(ball(0.1, 5), pressure=rising, location=(0, 0, 0.2), **skin), ground=True
    )
    x = run(simulation, 36)
    assert simulation.torn("cloth").any() and np.ptp(x[:, 2]) < 0.15


@BOTH
def test_creases_outlast_a_tear_elsewhere(solver):
    foil, grid = panel((0.2, 0.04), (10, 2), (0, 1, 0))
    keys = pliant.Keys([(1, 8.0), (4, 8.0), (5, 0.0)])
    bent = cloth(
        foil,
        "foil",
        pins=grid[:2].ravel(),
        young=1e8,
        yield_angle=1,
        gravity_scale=keys,
        air_drag=8,
    )
    tips = [
        run(start(solver, pulled(fail_stretch=s), bent), 30, "foil")[grid[-1], 2].mean()
        for s in (0, 1.2)
    ]
    assert tips[0] < -0.03 and tips[1] == pytest.approx(tips[0], rel=0.05)
