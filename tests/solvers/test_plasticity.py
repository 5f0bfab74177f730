"""What is bent or squashed past its yield springs back by the elastic part, and no more."""

import dataclasses

import numpy as np
import pytest

import pliant
from pliant import Body, Keys, Recipe
from pliant.geometry.measures import signed_volume
from tests.final_scenes import body, line, run, sheet, straight
from tests.scenes import ball, box

JOINTS, LENGTH = 7, 0.4


@pytest.fixture(params=["live", "final"])
def scene(request):
    return lambda *bodies, **world: pliant.Scene(bodies=bodies, solver=request.param, **world)


def cantilever(kind, **settings):
    """Weightless, and clamped up to its first joint. A smooth bar bends it and draws back."""
    mesh = straight(LENGTH, JOINTS + 2) if kind == "rod" else sheet((LENGTH, 0.1), (JOINTS + 1, 2))
    pins = np.flatnonzero(mesh.vertices[:, 0] < -0.149)
    material = {"young": 1e8, "poisson": 0, "radius": 0.005, "thickness": 0.01, "damping": 5}
    it = body(kind, mesh, pins=pins, gravity_scale=0, location=(0, 0, 1), **material | settings)
    depths = 0.09 * np.sin(np.linspace(0, np.pi, 97)) ** 2
    path = Keys([(1 + frame, (0.09, 0, 1.02 - depth)) for frame, depth in enumerate(depths)])
    bar = body("collider", box((0.02, 0.3, 0.02)), "bar", location=path, friction=0)
    return it, bar


def bends(simulation):
    """At the joints of its middle line, in degrees."""
    rest, x = simulation.scene.bodies[0].mesh.vertices, simulation.positions("it")
    middle = np.flatnonzero(abs(rest[:, 1]) < 1e-9)
    along, _, up = np.diff(x[middle[np.argsort(rest[middle, 0])]], axis=0).T
    return -np.diff(np.degrees(np.arctan2(up, along)))


def held_and_kept(scene):
    simulation = pliant.Simulation(scene, warn=False)
    run(simulation, 48)
    held = bends(simulation)
    run(simulation, 60)
    return held, bends(simulation)


@pytest.mark.parametrize("kind", ["rod", "cloth"])
@pytest.mark.parametrize("yield_angle", [2, 4])
def test_a_beam_bent_past_its_yield_springs_back_by_the_elastic_part(scene, kind, yield_angle):
    """A hinge forms at the root. The moment falls from there to the bar, five joints along."""
    held, kept = held_and_kept(scene(*cantilever(kind, yield_angle=yield_angle)))
    assert kept[0] > yield_angle and abs(kept[1:]).max() < 0.05 * yield_angle
    assert held[0] - kept[0] == pytest.approx(yield_angle, rel=0.05)
    assert (held - kept).sum() == pytest.approx(yield_angle * (1 + 0.8 + 0.6 + 0.4 + 0.2), rel=0.05)


@pytest.mark.parametrize("kind", ["rod", "cloth"])
@pytest.mark.parametrize("yield_angle", [0, 25])
def test_a_beam_that_does_not_yield_springs_straight(scene, kind, yield_angle):
    held, kept = held_and_kept(scene(*cantilever(kind, yield_angle=yield_angle)))
    assert held.sum() > 15 and abs(kept).max() < 0.1


def test_a_curve_keeps_its_plane_and_does_not_uncoil(scene):
    """Half a ring, clamped at one end, swings down. With no frames, only a yield keeps planes."""
    angles = np.linspace(0, np.pi, 9)
    ring = line(0.1 * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles]))

    def flatness(yield_angle):
        it = body("rod", ring, young=1e9, radius=0.002, keep_bends=True, yield_angle=yield_angle)
        it = dataclasses.replace(it, pins=[0, 1], twist_young=0)
        x = run(pliant.Simulation(scene(it), warn=False), 48)
        sizes = np.linalg.svd(x - x.mean(axis=0), compute_uv=False)
        return sizes[2] / sizes[0] + abs(np.linalg.norm(x[-1] - x[0]) / 0.2 - 1)

    assert flatness(10) < 0.05 and flatness(0) > 0.2


def test_soft_wire_holds_itself_up_unless_the_budget_forbids(scene):
    wire = Recipe.named("soft_wire").body(name="it", mesh=straight(0.3, 31), pins=[0, 1])
    simulation = pliant.Simulation(scene(wire))
    droop = 2700 * 9.81 * 0.295**4 / (2 * 7e10 * 0.001**2)  # q L^4 / 8EI
    assert -run(simulation, 48)[-1, 2] == pytest.approx(droop, rel=0.08)
    if not simulation.scene.exact:
        with pytest.warns(pliant.PliantWarning, match="so it yields sooner"):
            assert -run(pliant.Simulation(scene(wire, substep_budget=64)), 24)[-1, 2] > 10 * droop


def test_a_yield_of_the_other_kind_is_pointed_out(scene):
    with pytest.warns(pliant.PliantWarning, match="yield_angle is ignored.*Set yield_stretch"):
        pliant.Simulation(scene(Body(name="it", kind="solid", mesh=box(), yield_angle=5)))


def clay(mesh=None, **settings):
    settings = {"resolution": 0.025, "location": (0, 0, 0.051)} | settings
    return Recipe.named("clay").body(
        name="it", mesh=mesh or box((0.1, 0.1, 0.1), (4, 4, 4)), **settings
    )


def volume(simulation):
    mesh = simulation.scene.bodies[0].mesh
    before, now = mesh.vertices, simulation.positions("it")
    return signed_volume(now, mesh.triangles) / signed_volume(before, mesh.triangles)


def press(height):
    path = Keys([(1, (0, 0, 0.153)), (25, (0, 0, height + 0.05)), (28, (0, 0, height + 0.05)),
                 (34, (0, 0, 0.2))])  # fmt: skip
    return Body(name="press", kind="collider", mesh=box((0.4, 0.4, 0.1)), location=path, friction=0)


@pytest.mark.parametrize("yield_stretch", [0, 1.1])
def test_squashed_clay_keeps_the_dent_and_its_volume(scene, yield_stretch):
    it = clay(friction=0, yield_stretch=yield_stretch, air_drag=10)
    simulation = pliant.Simulation(scene(it, press(0.06), ground=True), warn=False)
    held = np.ptp(run(simulation, 27)[:, 2])
    kept = np.ptp(run(simulation, 24)[:, 2])
    assert held == pytest.approx(0.06, abs=0.003)
    assert volume(simulation) == pytest.approx(1, abs=0.01)
    # The squash that has the same distortion as that stretch.
    squash = np.roots([1, 0, -(1.1**2 + 2 / 1.1), 2]).real
    springs_back_to = held / squash[(squash > 0) & (squash < 1)][0] if yield_stretch else 0.1
    assert kept - held == pytest.approx(springs_back_to - held, rel=0.1)


@pytest.mark.parametrize(("load", "flows"), [(0.7, False), (2.5, True)])
def test_a_column_slumps_only_under_more_than_its_yield_stress(scene, load, flows):
    stress = 2e5 / 2.98 * (1.04**2 - 1 / 1.04)
    it = clay(box((0.05, 0.05, 0.1)), friction=0, air_drag=100)
    none, full = (0, 0, 0), (0, 0, -load * stress / (1700 * 0.1))
    world = {"gravity": Keys([(1, none), (12, full), (24, full), (30, none)])}
    simulation = pliant.Simulation(scene(it, ground=True, **world), warn=False)
    height = np.ptp(run(simulation, 36)[:, 2])
    assert height < 0.09 if flows else height == pytest.approx(0.1, abs=2e-4)


@pytest.mark.parametrize("speed", [3, 12])
def test_a_ball_of_clay_thrown_at_the_floor_is_flattened_and_settles(scene, speed):
    it = clay(ball(0.05, 8), resolution=0.01, velocity=(0, 0, -speed))
    simulation = pliant.Simulation(scene(it, ground=True), warn=False)
    before, after = run(simulation, 35), run(simulation, 1)
    assert after[:, 2].max() < (0.093 if speed < 5 else 0.055)
    assert volume(simulation) == pytest.approx(1, abs=0.02)
    radii = [np.linalg.norm(x - x.mean(axis=0), axis=1) for x in (before, after)]
    assert radii[1] == pytest.approx(radii[0], abs=2e-4)
    assert abs(after).max() < 0.25 and abs(simulation.state().positions).max() < 0.25


def plastic(kind):
    if kind == "solid":
        return [clay(velocity=(0, 0, -6))]
    return cantilever(kind, yield_angle=2)


@pytest.mark.parametrize("kind", ["solid", "cloth", "rod"])
@pytest.mark.filterwarnings("ignore::pliant.PliantWarning")
def test_a_resumed_bake_remembers_the_shape(scene, kind, tmp_path):
    whole = scene(*plastic(kind), ground=True, frame_end=60)
    pliant.bake(dataclasses.replace(whole, frame_end=44), tmp_path / "cut")
    resumed = pliant.bake(whole, tmp_path / "cut", resume=True)
    straight_through = pliant.bake(whole, tmp_path / "whole")
    assert np.array_equal(resumed.positions("it", 60), straight_through.positions("it", 60))


@pytest.mark.parametrize("kind", ["solid", "cloth", "rod"])
def test_going_back_to_the_start_forgets_it(scene, kind):
    simulation = pliant.Simulation(scene(*plastic(kind), ground=True), warn=False)
    start, early = simulation.state(), run(simulation, 2)
    run(simulation, 44)
    simulation.restore(start)
    assert np.array_equal(run(simulation, 2), early)


def test_clay_that_tears_still_flows_elsewhere(scene):
    it = clay(velocity=(0, 0, -8), fail_stretch=1.3)
    simulation = pliant.Simulation(scene(it, ground=True), warn=False)
    assert np.ptp(run(simulation, 24)[:, 2]) < 0.085
    assert np.isfinite(simulation.torn_frames("it")).any()


def test_a_stretch_that_would_yield_at_rest_is_refused():
    with pytest.raises(pliant.InputError, match=r'body "it".*yield_stretch is 0.03.*1.04'):
        Body(name="it", kind="solid", mesh=box(), yield_stretch=0.03)
