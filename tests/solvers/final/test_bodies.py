import numpy as np
import pytest

import pliant
from pliant import Hook, Keys, Mesh
from pliant.geometry.measures import signed_volume
from pliant.geometry.rotations import rotation_matrix
from tests.final_scenes import KINDS, block, body, line, run, sheet, start, straight, where
from tests.scenes import VACUUM, WEIGHTLESS, G, box

BALANCE = {"quasistatic": True, "accuracy": "converged"}
ALONG_X = {"gravity": (G, 0, 0)}


def pulled(strain, **settings):
    """A strip 1 m by 0.1 m, stretched between two grips."""
    mesh = sheet((1, 0.1), (20, 2))
    hook = Hook(
        pins=where(mesh, lambda x, y, z: x == 0.5),
        location=Keys([(1, (0, 0, 0)), (2, (strain, 0, 0))]),
    )
    pins = where(mesh, lambda x, y, z: x == -0.5)
    cloth = body("cloth", mesh, pins=pins, hooks=[hook], **settings)
    return mesh, run(start(cloth, **BALANCE, **WEIGHTLESS), 1)


def hanging_growth(kind, mesh, **settings):
    """How far the end of a body 1 m long moves under its weight along X."""
    pins = where(mesh, lambda x, y, z: x == -0.5)
    x = run(start(body(kind, mesh, pins=pins, **settings), **BALANCE, **ALONG_X), 1)
    return x[mesh.vertices[:, 0] == 0.5, 0].mean() - 0.5


@pytest.mark.parametrize(
    ("kind", "mesh"),
    [("cloth", sheet((1, 0.2), (10, 2))), ("rod", straight()), ("solid", block((1, 0.2, 0.2)))],
)
@pytest.mark.parametrize("young", [1e6, 2e11])
def test_a_hanging_body_grows_as_its_modulus_says(kind, mesh, young):
    growth = hanging_growth(kind, mesh, young=young, poisson=0)
    assert growth == pytest.approx(1000 * G / (2 * young), rel=0.02)


@pytest.mark.parametrize("poisson", [0, 0.2, 0.45])
def test_stretched_cloth_narrows_by_its_poisson_ratio(poisson):
    mesh, x = pulled(0.01, poisson=poisson)
    middle = x[abs(mesh.vertices[:, 0]) < 1e-9]
    assert (1 - np.ptp(middle[:, 1]) / 0.1) / 0.01 == pytest.approx(poisson, abs=0.01)


def test_stiffening_follows_its_formula():
    load, stiffening = 1000 * G / 5e4, 20
    strains = (np.sqrt(1 + 4 * stiffening * load * np.linspace(0.005, 0.995, 100)) - 1) / 40
    mesh = sheet((1, 0.2), (20, 2))
    growth = hanging_growth("cloth", mesh, young=5e4, poisson=0, stretch_stiffening=stiffening)
    assert growth == pytest.approx(strains.mean(), rel=0.02)


@pytest.mark.parametrize(
    ("settings", "shear"),
    [
        ({}, 1e6 / 2.6),
        ({"shear_young": 1e5}, 1e5 / 2.6),
        ({"shear_young": 1e5, "shear_poisson": 0}, 1e5 / 2),
    ],
)
def test_cloth_has_its_own_shear_modulus(settings, shear):
    """A long strip held along both sides is in pure shear under a weight along itself."""
    mesh = sheet((4, 0.2), (20, 4))
    pins = where(mesh, lambda x, y, z: abs(y) == 0.1)
    cloth = body("cloth", mesh, pins=pins, young=1e6, poisson=0.3, **settings)
    middle = np.linalg.norm(mesh.vertices, axis=1).argmin()
    moved = run(start(cloth, **BALANCE, **ALONG_X), 1)[middle, 0]
    assert moved == pytest.approx(1000 * G * 0.2**2 / (8 * shear), rel=0.02)


def strip(pattern, count):
    """1 m by 0.2 m beyond a clamp that takes the first row of cells."""
    cell = 1 / (count - 0.5)
    across = round(0.2 / cell * (np.sqrt(3) / 2 if pattern == "equilateral" else 1))
    grid = sheet((1, 1), (count, across))
    row, column = np.indices((count + 1, across + 1)).reshape(2, -1)
    x, y, triangles = (row - 0.5) * cell, column * 0.2 / across, grid.triangles.copy()
    quads = triangles.reshape(-1, 6)
    flipped = np.zeros(len(quads), bool)
    if pattern == "equilateral":
        y = (column + 0.5 * (row % 2)) * cell * 2 / np.sqrt(3)
        flipped = row[quads[:, 0]] % 2 == 0
    if pattern == "irregular":
        random = np.random.default_rng(0)
        inner = (row > 1) & (row < count)
        x = x + inner * random.uniform(-0.25, 0.25, len(x)) * cell
        y = y + inner * (column % across > 0) * random.uniform(-0.25, 0.25, len(x)) * cell
        flipped = random.random(len(quads)) < 0.5
    quads[flipped] = quads[flipped][:, [0, 1, 5, 1, 2, 5]]
    return Mesh(np.column_stack([x, y, 0 * x]), triangles), row


def sag(pattern="squares", count=20, **settings):
    """The tip's drop over that of a light cantilever with a modulus of 1e9."""
    mesh, row = strip(pattern, count)
    settings = {"young": 1e9, "poisson": 0, "thickness": 0.03, "self_contact": False} | settings
    x = run(start(body("cloth", mesh, pins=np.flatnonzero(row < 2), **settings), **BALANCE), 1)
    return -x[row == count, 2].mean() / (1000 * G * 12 / (8 * 1e9 * 0.03**2))


@pytest.mark.parametrize("pattern", ["squares", "equilateral", "irregular"])
def test_a_finer_strip_bends_more_like_a_plate(pattern):
    coarse, fine = (abs(sag(pattern, count) - 1) for count in (20, 70))
    assert fine < min(0.02, coarse / 2)


def test_cloth_has_its_own_bending_moduli():
    assert sag(bending_young=4e9) == pytest.approx(sag() / 4, rel=0.01)
    # Between a narrow beam, which Poisson's ratio does not stiffen, and an endless plate.
    assert 1 - 0.45**2 < sag(bending_poisson=0.45) / sag() < 0.99


@pytest.mark.parametrize(
    ("kind", "mesh"), [("cloth", sheet((1, 0.2), (6, 2))), ("rod", straight())]
)
def test_with_no_bending_a_clamped_body_hangs_straight_down(kind, mesh):
    pins = where(mesh, lambda x, y, z: x < -0.3)
    limp = body(kind, mesh, pins=pins, young=1e8, bending_young=0, air_drag=6)
    x, root = run(start(limp), 72), mesh.vertices[pins, 0].max()
    assert x[-1, [0, 2]] == pytest.approx([root, root - 0.5], abs=5e-3)


def ring(count=12, radii=(0.2, 0.2)):
    angles = 2 * np.pi * np.arange(count) / count
    points = np.column_stack([radii[0] * np.cos(angles), radii[1] * np.sin(angles), 0 * angles])
    return Mesh(points, edges=np.column_stack([np.arange(count), np.roll(np.arange(count), 1)]))


def test_a_closed_rod_springs_round():
    rod = body("rod", ring(16, (0.3, 0.15)), radius=0.01, young=1e8, damping=20)
    x = run(start(rod, **WEIGHTLESS), 24)
    radii = np.linalg.norm(x - x.mean(axis=0), axis=1)
    assert np.ptp(radii) < 0.03 * radii.mean()


def test_each_chain_of_a_rod_moves_alone():
    one = straight(1, 6)
    mesh = Mesh(
        np.concatenate([one.vertices, one.vertices + np.array([0, 1, 0])]),
        edges=np.concatenate([one.edges, one.edges[::-1, ::-1] + 6]),
    )
    x = run(start(body("rod", mesh, pins=range(6), damping=50), **VACUUM), 6)
    assert np.array_equal(x[:6], one.vertices)
    assert x[6:, 2] == pytest.approx(-G / 2 * (6 / 24) ** 2, rel=1e-3)


@pytest.mark.parametrize(("keep", "reach"), [(True, 0.2 * np.sqrt(2)), (False, 0.4)])
def test_a_bent_rod_keeps_its_angle_only_if_asked(keep, reach):
    mesh = line([(0.2, 0, 0), (0.1, 0, 0), (0, 0, 0), (0, 0.1, 0), (0, 0.2, 0)])
    rod = body("rod", mesh, radius=0.01, young=1e8, keep_bends=keep, damping=20)
    x = run(start(rod, **WEIGHTLESS), 24)
    assert np.linalg.norm(x[0] - x[-1]) == pytest.approx(reach, rel=0.005)


@pytest.mark.parametrize("rigidity", [1e6, 1e9])
def test_rigidity_is_a_young_modulus(rigidity):
    cube = body("rigid", box(), location=(0, 0, 0.501), rigidity=rigidity, friction=0)
    x = run(start(cube, ground=True, accuracy="converged"), 24)
    assert 1 - np.ptp(x[:, 2]) == pytest.approx(1000 * G / (2 * rigidity), rel=0.02)


@pytest.mark.parametrize("kind", KINDS)
def test_a_mirrored_body_lands_right_side_out(kind):
    simulation = start(body(kind, scale=(-1, 1, 2), location=(0, 0, 0.25), young=1e6), ground=True)
    x = run(simulation, 12)
    assert 0 < x[:, 2].min() < 0.003
    if kind not in ("cloth", "rod"):
        assert signed_volume(x, simulation.triangles("it")) == pytest.approx(0.048, rel=0.02)


@pytest.mark.parametrize("kind", KINDS)
def test_a_fixed_body_stays_and_carries_another(kind):
    top = {"cloth": 0.0005, "rod": 0.001}.get(kind, 0.1)
    hoop = body("rod", ring(8, (0.05, 0.05)), "load", rotation=(0, 90, 0), radius=0.005, young=1e8)
    cube = body("rigid", box((0.1,) * 3), "load", location=(0, 0, top + 0.06))
    simulation = start(body(kind, fixed=True, velocity=(1, 0, 0)), hoop if kind == "rod" else cube)
    before, load = simulation.positions("it"), run(simulation, 8, "load")
    assert np.array_equal(simulation.positions("it"), before)
    assert load[:, 2].min() == pytest.approx(-0.095 if kind == "rod" else top, abs=0.012)


@pytest.mark.parametrize("kind", ["solid", "cage", "cloth", "rod"])
def test_feathered_pins_sag_as_their_springs_say(kind):
    mesh = box((0.4, 0.3, 0.1), (8, 6, 2)) if kind == "cage" else body(kind).mesh
    weights = [(vertex, 0.25) for vertex in range(len(mesh.vertices))]
    simulation = start(body(kind, mesh, pin_weights=weights, air_drag=20))
    before = simulation.positions("it")
    assert (before - run(simulation, 24))[:, 2] == pytest.approx(G / 250, rel=0.02)


@pytest.mark.parametrize("kind", KINDS)
def test_air_drag_gives_a_terminal_speed(kind):
    simulation = start(body(kind, air_drag=10), **VACUUM)
    before = run(simulation, 24)
    assert (before - run(simulation, 1))[:, 2] * 24 == pytest.approx(G / 10, rel=0.005)


@pytest.mark.parametrize("kind", ["solid", "cloth", "rod"])
def test_damping_is_the_rate_at_which_deformation_slows(kind):
    simulation = start(
        body(kind, young=1e-3, damping=6), accuracy="converged", **WEIGHTLESS, **VACUUM
    )
    state = simulation.state()
    state.velocities[:] = 0.1 * state.positions + 1
    simulation.restore(state)
    run(simulation, 4)
    expected = 1 + (state.velocities - 1) / np.e
    assert simulation.state().velocities == pytest.approx(expected, abs=1e-4)


def test_a_keyed_modulus_lands_on_its_own_frame():
    young = Keys([(2, 1e6), (3, 4e6)])
    simulation = start(body("rod", straight(), pins=[0], young=young), **BALANCE, **ALONG_X)
    growth = [run(simulation, 1)[-1, 0] - 0.5 for _ in range(2)]
    assert growth == pytest.approx([1000 * G / 2e6, 1000 * G / 8e6], rel=0.01)


def test_keyed_gravity_wakes_a_body():
    simulation = start(body("cloth"), gravity=Keys([(3, (0, 0, 0)), (4, (0, 0, -G))]), **VACUUM)
    assert not run(simulation, 2)[:, 2].any()
    assert run(simulation, 1)[:, 2] == pytest.approx(-G / 2 / 24**2, rel=1e-3)


def test_keyed_friction_lets_a_body_go():
    cube = body("rigid", location=(0, 0, 0.101), friction=Keys([(6, 1), (7, 0)]))
    simulation = start(cube, ground=True, gravity=(2, 0, -G))
    assert run(simulation, 5)[:, 0].mean() == pytest.approx(0, abs=1e-4)
    assert run(simulation, 5)[:, 0].mean() == pytest.approx((5 / 24) ** 2, rel=0.02)


@pytest.mark.parametrize("kind", ["solid", "cage", "cloth", "rod"])
def test_a_hook_carries_its_vertices_exactly_as_far_as_it_moves(kind):
    mesh = body(kind).mesh
    pins = where(mesh, lambda x, y, z: x == -0.2)
    hook = Hook(pins=pins, location=Keys([(1, (5, 0, 0)), (9, (5, 0, 1))]))
    x = run(start(body(kind, hooks=[hook], young=1e6)), 8)
    assert x[pins] == pytest.approx(mesh.vertices[pins] + [0, 0, 1], abs=1e-4)
    assert x[:, 2].min() > 0.4


def test_threads_jam_on_the_bias_only_in_a_fabric_that_stiffens():
    turned = sheet((0.4, 0.1), (16, 4))
    mesh = Mesh(turned.vertices @ rotation_matrix((0, 0, 45)).T, turned.triangles)
    pins = where(turned, lambda x, y, z: x < -0.19)

    def stretch(solver, stiffening):
        given = {
            "pins": pins,
            "air_drag": 20,
            "stretch_stiffening": stiffening,
            "gravity_scale": 100,
        }
        strip = pliant.Recipe.named("cotton").body(name="it", mesh=mesh, **given)
        x = run(start(strip, gravity=(7, 7, 0), solver=solver, substep_budget=1000), 12)
        return np.ptp(x @ (0.5**0.5, 0.5**0.5, 0)) / 0.4 - 1

    assert stretch("final", 300) < 0.6 * stretch("final", 0)
    assert stretch("live", 300) == pytest.approx(stretch("final", 300), rel=0.1)
