"""A solid under a far heavier body keeps its surface from folding through itself."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import pliant
from pliant import ContactPair, Keys, Mesh
from pliant.geometry import shapes
from pliant.geometry.measures import signed_volume
from pliant.solvers.live.integrator import BALLAST
from tests.final_scenes import body, crosses, live, made_of, run, where
from tests.scenes import G, ball, box
from tests.solvers.live.gpu.scenes import gpu_or_skip

SLAB, RING = box((1, 0.7, 0.3), (4, 4, 4)), Mesh(*shapes.torus(0.35, 0.15, 8))


def crushed(mesh, weight, **settings):
    """A ball of 80 cm falls on the edge of 10 kg of foam or less, and flies off after a second."""
    foam = made_of("foam", mesh, location=(0, 0, 0.152), **settings)
    lift = {"gravity_scale": Keys([(24, 1), (25, -3)]), "location": (0.3, 0.05, 0.72)}
    bodies = [foam, body("rigid", ball(0.4, 5), "weight", mass=weight, **lift)]
    return pliant.Simulation(pliant.Scene(bodies=bodies, ground=True), warn=False)


def crossings(simulation, frames):
    """Of the surfaces on each frame, whatever the ground does."""
    scene = replace(simulation.scene, ground=False)
    view = SimpleNamespace(
        scene=scene, positions=simulation.positions, triangles=simulation.triangles
    )
    return [crosses(view) for _ in range(frames) if len(run(simulation, 1))]


def test_a_crushed_slab_does_not_fold_through_itself():
    assert sum(crossings(crushed(SLAB, 300), 20)) <= 2
    assert sum(crossings(crushed(SLAB, 300, self_contact=False), 20)) >= 6


@pytest.mark.parametrize("mesh", [SLAB, RING])
def test_what_tonnes_have_crushed_through_itself_springs_back(mesh):
    simulation = crushed(mesh, 2000)
    seen = crossings(simulation, 54)
    assert any(seen) and not any(seen[-10:])
    assert np.ptp(simulation.positions("it")[:, 2]) > 0.28


def test_the_ground_holds_nodes_that_carry_ballast():
    simulation = crushed(SLAB, 2000)
    places = simulation.solver.dynamics.layout.places
    frames = [(run(simulation, 1)[:, 2].min(), places[:, BALLAST].max()) for _ in range(16)]
    lowest, ballast = np.transpose(frames)
    assert lowest.min() > -0.005 and ballast.max() > 30


def test_a_crushed_solid_repeats_from_a_state():
    first, second = crushed(SLAB, 2000), crushed(SLAB, 2000)
    run(first, 9)
    second.restore(first.state())
    assert np.array_equal(run(first, 3), run(second, 3))


@pytest.mark.filterwarnings("ignore:.*which is software")
def test_a_gpu_keeps_the_core_as_the_cpu_does():
    gpu_or_skip()

    def thinnest(device, self_contact):
        """At the middle of a slab that collapses under its own weight."""
        mesh = box((0.4, 0.4, 0.2), (2, 2, 1))
        foot, (top,) = where(mesh, lambda x, y, z: z < 0), where(mesh, middle)
        soft = {"young": 3e3, "poisson": 0, "resolution": 0.1, "self_contact": self_contact}
        it = body("cage", mesh, pins=foot, damping=20, **soft)
        return run(live(it, device=device, gravity=(0, 0, -60)), 6)[top, 2] + 0.1

    def middle(x, y, z):
        return (abs(x) + abs(y) < 0.01) & (z > 0)

    assert thinnest("cpu", False) < 0.02 and thinnest("cpu", True) > 0.045
    assert thinnest("gpu", True) == pytest.approx(thinnest("cpu", True), abs=0.005)


def touches_itself(*bodies, **world):
    simulation = live(*bodies, **world)
    simulation.step()
    return bool(simulation.solver._collision.contacts.leads[0, 0])


def test_unset_self_contact_is_on_only_under_a_load_and_where_it_is_cheap():
    it, other = body("cage"), body("rigid", name="other", location=(0, 0, 0.21), mass=3000)
    assert touches_itself(it, other)
    assert not touches_itself(replace(it, self_contact=False), other)
    assert touches_itself(replace(it, self_contact=True), replace(other, mass=1))
    for harmless in ({"mass": 1}, {"location": (100, 0, 0)}, {"fixed": True}):
        assert not touches_itself(it, replace(other, **harmless))
    assert not touches_itself(replace(it, attach_stiffness=0.5), other)
    off = [ContactPair(materials=("jelly", "jelly"), enabled=False)]
    assert not touches_itself(replace(it, contact_material="jelly"), other, contact_pairs=off)
    more = [body("cage", name=f"{k}", location=(0, 0, k + 2)) for k in range(8)]
    assert touches_itself(it, other, *more[:7]) and not touches_itself(it, other, *more)


def sliding_lid(friction):
    """A lid of 1,500 kg slides over a glued pad, whose shear modulus is 0.5 MPa."""
    mesh = box((0.4, 0.4, 0.04), (4, 4, 1))
    soft = {"young": 1e6, "poisson": 0, "resolution": 0.04, "friction": friction}
    pad = body("cage", mesh, pins=where(mesh, lambda x, y, z: z < 0), **soft)
    sliding = {"location": (0, 0, 0.071), "velocity": (12, 0, 0), "friction": friction}
    return live(pad, body("rigid", box((8, 2, 0.1)), "lid", mass=1500, **sliding), fps=120)


def test_friction_follows_coulomb_under_a_heavy_body():
    simulation = sliding_lid(1.0)
    x = [run(simulation, 5, "lid").mean(axis=0) for _ in range(3)]
    along, _, up = np.diff(x, 2, axis=0)[0] * 24**2
    assert -along == pytest.approx(G + up, rel=0.03) and abs(up) < G / 4


def test_friction_stops_where_it_would_shear_a_cell_by_its_width():
    simulation, most = sliding_lid(10.0), 0.0
    for _ in range(10):
        simulation.step()
        pairs = simulation.state().memory["live/contact/values"]
        normals, forces = pairs[:, :3], pairs[:, 3:6]
        most = np.linalg.norm(np.cross(normals, forces), axis=1).max(initial=most)
    assert most == pytest.approx(5e5 * 0.04**2, rel=0.05)


def test_thin_solids_that_are_driven_through_each_other_keep_their_shapes():
    """Ten soft bands, thinner than their cells, strike the bottom of a can faster than sound."""
    rims = np.outer([0.055, 0.07, 0.07, 0.055], np.exp(2j * np.pi * np.arange(24) / 24)).ravel()
    faces = shapes.grid_triangles(np.pad(np.arange(96).reshape(4, 24), (0, 1), "wrap").T)
    band = Mesh(np.column_stack([rims.real, rims.imag, np.repeat([-0.02, 0.02], 48)]), faces)
    can = Mesh(*shapes.lathe(np.array([(0, 0), (0.13, 0), (0.13, 2), (0, 2)]), 16))
    random, soft = np.random.default_rng(0), {"young": 1.5e4, "resolution": 0.028}
    bodies = [
        body(
            "solid",
            band,
            f"band {index}",
            location=(*random.uniform(-0.03, 0.03, 2), 0.08 + 0.15 * index),
            rotation=(90, 0, random.uniform(0, 180)),
            velocity=(0, 0, -6),
            **soft,
        )
        for index in range(10)
    ]
    scene = pliant.Scene(bodies=[*bodies, body("collider", can, "can")])
    simulation = pliant.Simulation(scene, warn=False)
    for _ in range(24):
        simulation.step()
        volumes = [signed_volume(simulation.positions(each.name), faces) for each in bodies]
        shares = np.divide(volumes, signed_volume(band.vertices, faces))
        assert shares.mean() > 0.4
    assert shares.min() > 0.7 and shares.mean() > 0.9
