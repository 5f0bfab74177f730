"""The meshes that Live chooses, so that it can afford their true stiffness."""

from dataclasses import replace

import numpy as np
import pytest

import pliant
from benchmarks import scenes
from pliant import Hook, Keys, Mesh, Recipe
from pliant.geometry import shapes
from pliant.model.bodies.cloth import cloth_form
from pliant.model.bodies.proxy import proxy_of
from pliant.model.bodies.rod import rod_form
from tests.final_scenes import body, live, run, sheet, start, straight, where
from tests.scenes import G, ball


def nodes(simulation, name="it"):
    return len(simulation.nodes(name))


@pytest.mark.parametrize("side", [128, 256])
def test_a_dense_drape_does_not_stretch(side):
    simulation = pliant.Simulation(replace(scenes.drape(side), solver="live", substeps=0))
    assert nodes(simulation, "cloth") < 6000
    for _ in range(12):
        assert len(run(simulation, 1, "cloth")) == side * side
        assert scenes.stretch(simulation, "cloth") < 0.1


def test_a_dense_curtain_keeps_its_shape_its_weight_and_every_pin():
    flat = sheet((1, 1), (100, 100))
    mesh = Mesh(
        flat.vertices + np.outer(0.03 * np.sin(9 * flat.vertices[:, 0]), (0, 0, 1)), flat.triangles
    )
    rail = where(mesh, lambda x, y, z: y > 0.499)
    hook = Hook(pins=rail[1::10], location=Keys([(1, (0, 0, 0)), (5, (0, 0, 0.01))]))
    curtain = Recipe.named("cotton").body(name="it", mesh=mesh, pins=rail[6::10], hooks=[hook])
    simulation, whole = (
        pliant.Simulation(pliant.Scene(bodies=[replace(curtain, simplify=each)]), warn=False)
        for each in (True, False)
    )
    assert nodes(simulation) < 0.5 * nodes(whole) == 0.5 * len(mesh.vertices)
    assert simulation.positions("it") == pytest.approx(mesh.vertices, abs=5e-4)
    assert simulation.model.masses.sum() == pytest.approx(whole.model.masses.sum())
    moved = run(simulation, 4) - mesh.vertices
    assert abs(moved[rail[6::10]]).max() < 1e-6
    assert abs(moved[rail[1::10]] - (0, 0, 0.01)).max() < 1e-6
    assert nodes(start(curtain)) == len(mesh.vertices)


def test_each_of_two_close_layers_rides_its_own_proxy():
    one = sheet((1, 1), (30, 30))
    vertices = np.concatenate([one.vertices, one.vertices + np.array([0.003, 0, 1e-4])])
    cloth = body("cloth", Mesh(vertices, np.concatenate([one.triangles, one.triangles + 961])))
    proxy = proxy_of(cloth, cloth_form(cloth), 0.1, 1e-3, np.zeros(0, np.int64))
    assert len(proxy.positions) < 500
    assert proxy.embedding.apply(proxy.positions) == pytest.approx(vertices, abs=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_chains_and_loops_are_thinned_within_the_tolerance_however_they_are_numbered(seed):
    turn = np.linspace(0, 2 * np.pi, 100, endpoint=False)
    loop = np.column_stack([np.cos(turn), np.sin(turn), 0 * turn])
    corner = np.array([(min(t, 1), max(t - 1, 0), 2) for t in np.linspace(0, 2, 101)])
    edges = np.concatenate([shapes.chain(100), [(99, 0)], shapes.chain(101) + 100])
    order = np.random.default_rng(seed).permutation(201)
    points = np.concatenate([loop, corner])[order]
    rod = body("rod", Mesh(points, edges=np.argsort(order)[edges]))
    proxy = proxy_of(rod, rod_form(rod), 0.5, 0.02, np.zeros(0, np.int64))
    assert len(proxy.edges) == len(proxy.positions) - 1 < 35
    assert np.linalg.norm(proxy.embedding.apply(proxy.positions) - points, axis=1).max() <= 0.02


def test_a_fine_steel_wire_droops_as_a_beam_and_bakes_whole(tmp_path):
    wire = Recipe.named("wire").body(
        name="it", mesh=straight(0.3, 121), radius=0.001, pins=[0, 1], air_drag=60
    )
    scene = pliant.Scene(bodies=[wire], frame_end=13)
    bake = pliant.bake(scene, tmp_path / "bake")
    assert pliant.estimate(scene)[0].nodes == nodes(pliant.Simulation(scene)) < 60
    droop = 7850 * G * 0.29875**4 / (2 * 2e11 * 0.001**2)
    assert -bake.positions("it", 13)[120, 2] == pytest.approx(droop, rel=0.08)
    assert np.array_equal(bake.edges("it"), wire.mesh.edges)


def test_a_raised_budget_buys_a_finer_cage():
    eraser = Recipe.named("rubber").body(name="it", mesh=ball(0.01, 6))
    assert nodes(live(eraser)) < 0.5 * nodes(live(eraser, substep_budget=5000))


@pytest.mark.parametrize("solver", ["live", "final"])
def test_a_crowd_shares_its_cells_but_not_with_a_distant_body(solver):
    def jellies(step):
        places = [np.multiply(step, count) for count in range(8)]
        balls = [body("solid", ball(0.1, 4), f"{i}", location=at) for i, at in enumerate(places)]
        return [each.nodes for each in pliant.estimate(pliant.Scene(bodies=balls, solver=solver))]

    alone = pliant.estimate(pliant.Scene(bodies=[body("solid", ball(0.1, 4))], solver=solver))
    assert jellies((100, 0, 0)) == [alone[0].nodes] * 8
    assert sum(jellies((0, 0, 100))) == sum(jellies((0.3, 0, 0))) < alone[0].nodes
