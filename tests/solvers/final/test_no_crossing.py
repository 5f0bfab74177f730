"""The IPC Toolkit finds no crossing on any frame. Each scene also shows that contact acted."""

import dataclasses

import numpy as np
import pytest

import pliant
from benchmarks import scenes
from tests.final_scenes import body, crosses, final, run, run_apart, sheet, start
from tests.scenes import ROOT, ball, box
from tests.solvers.final import hard_scenes


def test_the_oracle_sees_a_crossing():
    off = pliant.ContactPair(materials=("default", "default"), enabled=False)
    simulation = start(
        body("cloth", location=(0, 0, 0.3)), body("collider", name="ball"), contact_pairs=[off]
    )
    assert not crosses(simulation)
    run(simulation, 5)
    assert crosses(simulation)


def test_the_example_lands_in_a_pile():
    simulation = run_apart(pliant.load_scene(ROOT / "examples" / "pile" / "pile.toml"))
    for name in ("cloth", "rope", "jelly", "cube"):
        assert 0.2 < simulation.positions(name)[:, 2].mean() < 0.7, name


def test_stack():
    """The balls have no damping, so the upper one is still bouncing."""
    simulation = run_apart(scenes.stack())
    lower, upper = (simulation.positions(name)[:, 2].mean() for name in ("lower", "upper"))
    assert 0.33 < lower < 0.55 and 1.25 < upper < 1.6


@pytest.mark.slow
def test_drape():
    scene, stretches = scenes.drape(), []
    run_apart(scene, lambda simulation: stretches.append(scenes.stretch(simulation, "cloth")))
    assert 0 < max(stretches) < 0.1


@pytest.mark.parametrize("kind", ["solid", "cloth"])
def test_mat_twisted_two_turns(kind):
    scene = hard_scenes.twisted_mat(kind)
    points, rest = run_apart(scene).positions("it"), scene.bodies[0].mesh.vertices
    ends, middle = abs(rest[:, 0]) > 0.499, abs(rest[:, 0]) < 0.1
    assert points[ends] == pytest.approx(rest[ends], abs=1e-4)
    assert np.linalg.norm(points[middle, 1:], axis=1).max() < 0.4 * rest[:, 1].max()


def test_knot_pulled_tight_stays_tied():
    points = run_apart(hard_scenes.knot()).positions("it")
    edges = np.diff(points, axis=0)
    # A rod that had slipped through itself would be straight. A tight knot takes 10 diameters.
    taken = np.linalg.norm(edges, axis=1).sum() - np.linalg.norm(points[-1] - points[0])
    assert 9 * 0.008 < taken < 13 * 0.008


@pytest.mark.parametrize("kind", ["rigid", "cage"])
def test_ball_at_100_metres_a_second_is_caught(kind):
    def check(simulation):
        assert simulation.positions("ball")[:, 2].min() > simulation.positions("it")[:, 2].min()

    run_apart(hard_scenes.shot(kind), check)


@pytest.mark.slow
def test_a_hundred_cubes_stay_in_the_bowl():
    scene = hard_scenes.cubes_in_a_bowl()
    heights = []  # To which the liveliest cube's energy would lift it.

    def weigh(simulation):
        state = simulation.state()
        nodes = np.square(state.velocities).sum(axis=1) / (2 * 9.81) + state.positions[:, 2]
        heights.append(nodes[:400].reshape(100, 4).mean(axis=1).max())

    simulation = run_apart(scene, weigh)
    assert max(heights[14:]) < 0.5 * heights[0]
    for cube in scene.bodies[:-1]:
        points = simulation.positions(cube.name)
        assert np.linalg.norm(points, axis=1).max() < 0.6
        assert np.linalg.norm(points[0] - points[7]) == pytest.approx(0.1 * 3**0.5, rel=1e-3)
    assert np.median(np.linalg.norm(simulation.state().velocities, axis=1)) < 0.01


@pytest.mark.parametrize(
    ("case", "lowest"),
    [
        ("spikes", None),
        ("spike in a crack", 0),
        ("cube on the cliff", 0.5),
        ("cube on a cube", 0.5),
    ],
)
def test_erleben_landings(case, lowest):
    simulation = run_apart(hard_scenes.erleben(case))
    if lowest is not None:
        assert simulation.positions("it")[:, 2].min() == pytest.approx(lowest, abs=0.005)


@pytest.mark.parametrize(
    ("case", "axis", "speed", "frames"),
    [("spike along a crack", 1, -2, 24), ("cube off the cliff", 0, 1, 10)],
)
def test_erleben_slides_do_not_snag(case, axis, speed, frames):
    speeds = []

    def note(simulation):
        masses = simulation.model.masses
        speeds.append(masses @ simulation.state().velocities[:, axis] / masses.sum())

    run_apart(hard_scenes.erleben(case), note)
    assert speeds[:frames] == pytest.approx([speed] * frames, rel=0.02)


@pytest.mark.parametrize("kind", ["solid", "cage", "cloth", "rod", "rigid"])
@pytest.mark.parametrize("other", ["cloth", "rod", "rigid"])
def test_every_kind_stops_on_every_other(kind, other):
    lower = body(other, name="lower", fixed=True, rotation=(0, 0, 90))
    thrown = body(kind, location=(0.013, 0.017, 0.5), velocity=(0, 0, -8), young=1e6)
    assert run_apart(final(thrown, lower, frame_end=4)).positions("it")[:, 2].max() > 0


def test_an_anvil_lands_on_thin_cloth():
    """It weighs a million times what a vertex of the cloth does."""
    cloth = body(
        "cloth",
        sheet((1, 1), (12, 12)),
        "cloth",
        location=(0, 0, 0.01),
        density=200,
        thickness=3e-4,
    )
    anvil = body(
        "rigid", box((0.4, 0.4, 0.4)), density=8000, location=(0, 0, 0.6), rotation=(20, 25, 0)
    )
    heights = run_apart(final(cloth, anvil, ground=True, frame_end=30)).positions("it")[:, 2]
    assert np.sort(heights) == pytest.approx([0.002] * 4 + [0.402] * 4, abs=0.002)


def test_cloth_that_is_thicker_than_its_edges_lies_flat():
    mesh = sheet((0.1, 0.1), (12, 12))
    cloth = body(
        "cloth", mesh, location=(0, 0, 0.05), rotation=(30, 0, 0), thickness=0.012, young=2e4
    )
    points = run_apart(final(cloth, ground=True, frame_end=13)).positions("it")
    assert points[:, 2] == pytest.approx(0.007, abs=3e-4)
    assert np.ptp(points[:, :2], axis=0) == pytest.approx([0.1, 0.1], rel=0.02)


@pytest.mark.slow
def test_ball_at_100_metres_a_second_stretches_limp_cloth_for_metres():
    mesh = sheet((1, 1), (20, 20))
    rim = np.flatnonzero(abs(mesh.vertices).max(axis=1) > 0.499)
    cloth = body("cloth", mesh, pins=rim, young=5e4)
    bullet = body("rigid", ball(0.1, 6), "ball", location=(0, 0, 1), velocity=(0, 0, -100))
    simulation = run_apart(final(cloth, bullet, frame_end=5))
    assert simulation.positions("it")[:, 2].min() < simulation.positions("ball")[:, 2].min() < -2


@pytest.mark.parametrize("count", [5, 10])
def test_a_tower_of_boxes_stands_still(count):
    cube = box((0.2, 0.2, 0.2))
    boxes = [body("rigid", cube, f"{n}", location=(0, 0, 0.1 + 0.202 * n)) for n in range(count)]
    simulation = run_apart(final(*boxes, ground=True, frame_end=73))
    top = simulation.positions(f"{count - 1}").mean(axis=0)
    assert top == pytest.approx([0, 0, 0.201 * count - 0.101], abs=0.003)
    assert abs(simulation.state().velocities).max() < 5e-4


@pytest.mark.parametrize(("recipe", "size", "height"), [("rubber", 0.02, 0.75), ("flesh", 0.1, 1)])
def test_a_plain_cube_that_is_dropped_is_a_cube_again(recipe, size, height):
    mesh = box((size,) * 3)
    given = {"location": (0, 0, height), "resolution": size / 6, "damping": 200}
    cube = pliant.Recipe.named(recipe).body(name="it", mesh=mesh, **given)
    x = run(pliant.Simulation(final(cube, ground=True)), 36)
    before, after = (np.linalg.norm(p[:, None] - p, axis=2) for p in (mesh.vertices, x))
    assert abs(after - before).max() < 0.05 * size


@pytest.mark.parametrize("kind", ["cloth", "rod"])
def test_soft_pins_that_pull_against_a_collider_hold_still(kind):
    it = body(kind, location=(0, 0, 0.003), damping=20)
    it = dataclasses.replace(it, pin_weights=[(n, 0.45) for n in range(len(it.mesh.vertices))])
    rising = pliant.Keys([(1, (0, 0, -0.05)), (13, (0, 0, 0.05))])
    bar = body("collider", box((0.15, 1, 0.1)), "bar", location=rising)
    simulation = pliant.Simulation(final(it, bar, gravity=(0, 0, 0)))
    poses = [run(simulation, 1) for _ in range(30)]
    speeds = 24 * np.linalg.norm(np.diff(poses, axis=0), axis=2).max(axis=1)
    assert speeds.max() < 1.5 * 0.2 and speeds[20:].max() < 0.01
