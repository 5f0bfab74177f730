"""Both solvers keep swings, spins and bounces at their default settings, and add no energy."""

import numpy as np
import pytest

import pliant
from pliant import Keys, Mesh, Recipe
from pliant.geometry import shapes
from tests.final_scenes import KINDS, body, line, run, sheet, straight, where
from tests.scenes import VACUUM, G, ball, box

WEIGHTLESS = {"gravity": (0, 0, 0)}


@pytest.fixture(params=["live", "final"])
def start(request):
    return lambda *bodies, **world: pliant.Simulation(
        pliant.Scene(bodies=bodies, solver=request.param, **world), warn=False
    )


def final(*bodies, **world):
    return pliant.Simulation(pliant.Scene(bodies=bodies, solver="final", **world), warn=False)


def mean(simulation, values, name="it"):
    nodes = simulation.model.body(name).nodes
    return np.average(values[nodes], axis=0, weights=simulation.model.masses[nodes])


def centres(simulation, frames):
    found = []
    for _ in range(frames):
        simulation.step()
        found.append(mean(simulation, simulation.solver.positions()))
    return np.array(found)


def apex(simulation):
    """The height that its centre is on its way to, or from."""
    state = simulation.state()
    return mean(simulation, state.positions)[2] + mean(simulation, state.velocities)[2] ** 2 / 2 / G


@pytest.mark.parametrize(("length", "degrees"), [(1, 20), (0.3, 60)])
def test_an_undamped_pendulum_keeps_its_swing(start, length, degrees):
    way = np.sin(np.radians(degrees)), 0, -np.cos(np.radians(degrees))
    mesh = line(np.outer(np.linspace(0, length, 11), way))
    rope = Recipe.named("rope").body(name="it", mesh=mesh, pins=[0], radius=0.005, damping=0)
    x, _, z = centres(start(rope, **VACUUM), 140)[120 - 20 :].T
    assert 0.9 < np.degrees(np.arctan2(abs(x), -z)).max() / degrees < 1.01


@pytest.mark.parametrize(("size", "young"), [(0.1, 1e4), (0.4, 2e5)])
def test_an_undamped_jelly_keeps_its_wobble(size, young):
    mesh = box((size,) * 3, (4, 4, 4))
    base = where(mesh, lambda x, y, z: z < -0.49 * size)
    given = {"young": young, "damping": 0, "resolution": size / 4, "velocity": (size, 0, 0)}
    x = centres(final(body("cage", mesh, pins=base, **given), **WEIGHTLESS), 144)[:, 0]
    assert 0.9 < x[-36:].std() / x[:36].std() < 1.02


@pytest.mark.parametrize("rate", ["damping", "air_drag"])
def test_a_wobble_dies_at_the_rate_that_is_set(start, rate):
    mesh = box((0.2,) * 3, (4, 4, 4))
    base = where(mesh, lambda x, y, z: z < -0.09)
    given = {"young": 1e4, "resolution": 0.05, "velocity": (0.1, 0, 0), "pins": base, "damping": 0}

    def kept(**loss):
        x = centres(start(body("cage", mesh, **given | loss), **WEIGHTLESS), 48)[:, 0]
        return x[24:].std() / x[:24].std()

    assert kept(**{rate: 2}) / kept() == pytest.approx(np.exp(-1), rel=0.1)


@pytest.mark.parametrize(("spin", "kept"), [(10, 0.95), (60, 0.9)])
def test_a_free_box_keeps_its_spin(start, spin, kept):
    it = body("rigid", box((0.2, 0.15, 0.05)), angular_velocity=(0, 0, np.degrees(spin)))
    simulation = start(it, **WEIGHTLESS)
    before, after = (complex(*run(simulation, frames)[0, :2]) for frames in (47, 1))
    assert kept < 24 * np.angle(after / before) / spin < 1.001


@pytest.mark.parametrize("kind", KINDS)
def test_a_body_starts_to_spin_about_its_centre_of_mass(start, kind):
    given = {"location": (5, 2, 1), "rotation": (0, 0, 40), "velocity": (0, 0, 1), "young": 1e6}
    simulation = start(body(kind, angular_velocity=(0, 0, 90), **given), **WEIGHTLESS, **VACUUM)
    before = simulation.positions("it") - (5, 2, 1)
    turned = np.column_stack([-before[:, 1], before[:, 0], before[:, 2] + 1])
    assert run(simulation, 24) - (5, 2, 1) == pytest.approx(turned, abs=0.004)


@pytest.mark.parametrize("kind", KINDS)
def test_a_mass_acts_as_the_density_that_gives_it(start, kind):
    def hanging(**weight):
        it = body(kind, young=2e5, location=(0, 0, 0.102), **weight)
        return start(it, ground=True, fields=[pliant.Field(kind="wind", rotation=(0, 90, 0))])

    by_density = hanging(density=300)
    by_mass = hanging(mass=by_density.model.masses.sum(), density=9000)
    assert by_mass.model.masses == pytest.approx(by_density.model.masses)
    assert run(by_mass, 4) == pytest.approx(run(by_density, 4), abs=1e-4)


@pytest.mark.parametrize("floor", ["ground", "collider"])
@pytest.mark.parametrize("bounce", [0, 0.3, 0.8, 1])
@pytest.mark.parametrize(("radius", "height"), [(0.11, 1.0), (0.02, 0.93)])
def test_a_rigid_ball_leaves_with_its_bounce(start, floor, bounce, radius, height):
    it = body("rigid", ball(radius, 6), bounce=bounce, location=(0, 0, radius + height))
    table = body("collider", box((1, 1, 0.2)), "table", location=(0.1, 0, -0.1))
    simulation = start(it, *[table] * (floor == "collider"), ground=floor == "ground")
    run(simulation, 13)
    assert apex(simulation) - radius == pytest.approx(bounce**2 * height, rel=0.05, abs=0.002)


def test_a_ball_that_is_thrown_along_bounces_as_high_as_one_that_is_dropped(start):
    it = body("rigid", ball(0.03, 10), bounce=0.9, location=(0, 0, 0.33), velocity=(2, 0, 0))
    simulation, apexes = start(it, ground=True), []
    for frames in (11, 10, 9):
        run(simulation, frames)
        apexes.append(apex(simulation) - 0.03)
    assert apexes == pytest.approx(0.3 * 0.81 ** np.arange(1.0, 4), rel=0.05)


@pytest.mark.parametrize("floor", ["ground", "collider"])
@pytest.mark.parametrize("bounce", [0, 0.93])
def test_a_ball_that_is_bowled_rolls_on_at_five_sevenths_without_hopping(start, floor, bounce):
    it = body("rigid", ball(0.03, 10), bounce=bounce, location=(0, 0, 0.0305), velocity=(2, 0, 0))
    lane = body("collider", box((8, 1, 0.2)), "lane", location=(3, 0, -0.1))
    x = centres(start(it, *[lane] * (floor == "collider"), ground=floor == "ground"), 48)
    assert x[:, 2].max() < 0.034
    assert 6 * (x[-1] - x[-5]) == pytest.approx((2 * 5 / 7, 0, 0), abs=0.05)


def test_a_large_coarse_ball_rolls_without_dipping_or_leaping(start):
    it = body("rigid", ball(0.5, 5), location=(0, 0, 0.501), velocity=(6, 0.1, 0))
    simulation = start(it, ground=True)
    lowest = [run(simulation, 1)[:, 2].min() for _ in range(36)]
    assert min(lowest) > -1e-6 and max(lowest) < 0.04


def test_two_bouncy_blocks_swap_their_speeds_and_a_bouncy_one_comes_to_rest(start):
    cube = box((0.2, 0.2, 0.2))
    first = body("rigid", cube, bounce=1, velocity=(2, 0, 0), location=(-0.4, 0, 0))
    simulation = start(first, body("rigid", box((0.2, 0.16, 0.25)), "other"), **WEIGHTLESS)
    run(simulation, 6)
    speeds = [mean(simulation, simulation.state().velocities, n)[0] for n in ("it", "other")]
    assert speeds == pytest.approx([0, 2], abs=0.06)

    simulation = start(body("rigid", cube, bounce=0.6, location=(0, 0, 0.3)), ground=True)
    assert abs(np.diff(centres(simulation, 48)[-6:], axis=0)).max() < 1e-5


@pytest.mark.parametrize("seed", range(4))
def test_a_whirling_cube_that_strikes_another_hands_on_its_momentum(start, seed):
    random, cube = np.random.default_rng(seed), box((0.1,) * 3)
    given = {"rotation": random.uniform(0, 90, 3), "angular_velocity": random.normal(0, 2850, 3)}
    whirling = body("rigid", cube, location=(-0.25, 0, 0), velocity=(2, 0, 0), **given)
    simulation = start(whirling, body("rigid", cube, "other", location=(0, 0.02, 0)), **WEIGHTLESS)
    run(simulation, 6)
    own, other = (mean(simulation, simulation.state().velocities, n) for n in ("it", "other"))
    assert own + other == pytest.approx([2, 0, 0], abs=0.04) and np.linalg.norm(other) > 0.5


def shares_of_a_blow(start, gap, bounce, speed):
    row = [
        body(
            "rigid",
            ball(0.02, 16),
            str(i),
            bounce=bounce,
            rotation=(20 * i, 31 * i, 7),
            location=(i * (0.04 + gap) - 0.1 * (i == 0), 0, 0),
            velocity=(speed * (i == 0), 0, 0),
        )
        for i in range(5)
    ]
    simulation = start(*row, **WEIGHTLESS)
    run(simulation, 4, "0")
    return np.array([mean(simulation, simulation.state().velocities, b.name) for b in row]) / speed


@pytest.mark.parametrize(("gap", "speed"), [(0.0003, 2), (0.0003, 4), (0.0004, 2)])
def test_a_row_of_balls_that_touch_keeps_its_momentum(start, gap, speed):
    assert shares_of_a_blow(start, gap, 0.9, speed)[:, 0].sum() == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("gap", [0.0004, 0.002, 0.005])
@pytest.mark.parametrize("bounce", [1, 0.9])
def test_a_blow_runs_through_a_row_of_balls_to_the_last(start, gap, bounce):
    shares = shares_of_a_blow(start, gap, bounce, 1.3)
    reached = ((1 + bounce) / 2) ** np.arange(5.0)
    assert shares[:, 0] == pytest.approx(-np.diff(reached, append=0), abs=0.05)
    assert np.square(shares).sum() < 1.02


@pytest.mark.parametrize(("gap", "speed"), [(0.0002, 1.3), (0.0003, 2), (0.0005, 1.3), (0.0005, 2)])
def test_balls_near_the_contact_gap_pass_a_blow_straight_on(gap, speed):
    shares = shares_of_a_blow(final, gap, 1, speed)
    assert shares == pytest.approx(np.outer([0, 0, 0, 0, 1], [1, 0, 0]), abs=0.05)


def rubber(size, **world):
    given = {"location": (0, 0, size + 0.05), "velocity": (0, 0, -4), "resolution": size / 4}
    it = Recipe.named("rubber").body(name="it", mesh=ball(size, 6), **given)
    simulation = pliant.Simulation(pliant.Scene(bodies=[it], ground=True, **world))
    run(simulation, 1)
    return apex(simulation) - size


@pytest.mark.parametrize("size", [0.11, 0.05])
def test_a_rubber_ball_rebounds_as_it_does_in_very_short_steps(size):
    reference = rubber(size, solver="final", substeps=200)
    assert 0.7 < reference < 0.05 + 4**2 / 2 / G
    assert rubber(size, solver="final") == pytest.approx(reference, rel=0.1)


def energy(simulation):
    state, masses = simulation.state(), simulation.model.masses
    falls = state.positions @ np.array(simulation.scene.gravity)
    return masses @ (0.5 * (state.velocities**2).sum(axis=1) - falls)


def wire(tilt):
    given = {"rotation": (0, tilt, 0), "location": (0, 0, 0.1), "velocity": (0, 0, -2)}
    return Recipe.named("wire").body(name="it", mesh=straight(0.1, 15), radius=0.0005, **given)


TUMBLING = {"location": (0, 0, 0.6), "rotation": (20, 30, 0), "angular_velocity": (0, 200, 0)}
PASSIVE = {
    "wire end on": lambda: wire(90),
    "wire aslant": lambda: wire(60),
    "bouncy box": lambda: body("rigid", bounce=1, friction=0, **TUMBLING),
    "bouncy rough box": lambda: body("rigid", bounce=1, friction=1, **TUMBLING),
    "stiff solid": lambda: body("cage", young=1e9, damping=0, **TUMBLING),
    "rubber cube": lambda: body("cage", young=1.5e6, damping=0, **TUMBLING),
    "flag": lambda: body("cloth", sheet((0.5, 0.5)), pins=[0], damping=0, location=(0, 0, 0.8)),
}


@pytest.mark.parametrize("substeps", [0, 2])
@pytest.mark.parametrize("name", PASSIVE)
def test_nothing_passive_gains_energy(name, substeps):
    simulation = final(PASSIVE[name](), ground=True, substeps=substeps)
    first = energy(simulation)
    for _ in range(30):
        simulation.step()
        assert energy(simulation) < 1.02 * first


def test_a_platform_that_starts_at_once_does_not_throw_its_load(start):
    rising = Keys([(4, (0, 0, -0.1)), (28, (0, 0, 0.9))])
    platform = body("collider", box((1, 1, 0.2)), "platform", location=rising)
    simulation = start(body("rigid", location=(0, 0, 0.101)), platform)
    heights = centres(simulation, 20)[:, 2] - np.maximum(np.arange(2, 22) - 4, 0) / 24
    assert heights == pytest.approx(0.101, abs=0.002)


def test_final_takes_short_steps_only_through_an_impact():
    simulation, counts = (
        final(body("cage", young=1e6, damping=50, air_drag=5, location=(0, 0, 0.5)), ground=True),
        [],
    )
    for _ in range(120):
        simulation.step()
        counts.append(len(simulation.solver.records))
        assert all(record.solved for record in simulation.solver.records)
    assert counts[2] == 2 and max(counts) > 8 and counts[-1] <= 2


@pytest.mark.parametrize("friction", [0.3, 0.6])
def test_a_rope_runs_off_a_drum_only_past_the_capstan_ratio(friction):
    """Its ends hang 0.2 m and 0.8 m. The sliding chain's equation gives 107 mm in 9 frames."""
    radius, angles = 0.054, np.linspace(np.pi, 0, 18)
    short = [(-radius, 0, z) for z in np.linspace(-0.2, 0, 21)[:-1]]
    over = radius * np.column_stack([np.cos(angles), 0 * angles, np.sin(angles)])
    long = [(radius, 0, z) for z in np.linspace(0, -0.8, 81)[1:]]
    given = {"radius": 0.003, "young": 1e7, "bending_young": 1e3, "damping": 0}
    rope = body("rod", line(np.concatenate([short, over, long])), friction=friction, **given)
    vertices, triangles = shapes.lathe(
        np.array([(0, -0.2), (0.05, -0.2), (0.05, 0.2), (0, 0.2)]), 48
    )
    drum = Mesh(vertices[:, [0, 2, 1]], triangles[:, ::-1])
    sunk = -0.8 - run(final(rope, body("collider", drum, "drum", friction=friction)), 9)[-1, 2]
    assert sunk == pytest.approx(0.107 if friction < 0.5 else 0, rel=0.25, abs=0.003)


@pytest.mark.parametrize("bounce", [0.5, 1])
def test_a_ball_that_strikes_a_row_passes_on_no_more_than_its_momentum(start, bounce):
    balls = [
        body(
            "rigid",
            ball(0.025, 6),
            f"{i}",
            bounce=bounce,
            location=(x, 0, 0),
            velocity=(float(i == 0), 0, 0),
        )
        for i, x in enumerate((-0.2, 0, 0.0505, 0.101))
    ]
    simulation = start(*balls, **WEIGHTLESS)
    run(simulation, 10, "0")
    speeds = simulation.state().velocities[:, 0].reshape(4, 4).mean(axis=1)
    assert speeds.sum() == pytest.approx(1, abs=0.01) and speeds[3] > 0.8 * ((1 + bounce) / 2) ** 3
