"""Open and sealed pressure, against the shapes and strains that are known."""

import numpy as np
import pytest
import trimesh

import pliant
from pliant.geometry.measures import signed_volume
from tests.garments import BOTH, COTTON, cloth, panel, rim, run, start, together
from tests.scenes import WEIGHTLESS, G, joined

RUBBER = {"young": 1e6, "poisson": 0, "thickness": 1e-3, "damping": 10, "self_contact": False}


def ball(radius=0.2):
    sphere = trimesh.creation.icosphere(3, radius)
    return pliant.Mesh(sphere.vertices, sphere.faces)


def swelling(x, mesh):
    return np.linalg.norm(x - x.mean(axis=0), axis=1).mean() / np.linalg.norm(mesh.vertices[0]) - 1


def volume(x, mesh):
    return signed_volume(x, mesh.triangles)


@BOTH
@pytest.mark.parametrize("fault", ["none", "inside out", "mixed", "holes"])
def test_a_thin_ball_swells_by_p_r_over_2_e_t(solver, fault):
    mesh = ball()
    triangles = mesh.triangles.copy()
    flipped = {"inside out": slice(None), "mixed": slice(0, None, 3)}.get(fault, slice(0))
    triangles[flipped] = triangles[flipped, ::-1]
    triangles = np.delete(triangles, [7, 500, 900] * (fault == "holes"), axis=0)
    body = cloth(pliant.Mesh(mesh.vertices, triangles), pressure=100, **RUBBER)
    x = run(start(solver, body, **WEIGHTLESS), 24)
    assert swelling(x, mesh) == pytest.approx(100 * 0.2 / (2 * 1e3), rel=0.05)
    assert x.mean(axis=0) == pytest.approx(0, abs=1e-3)


@BOTH
def test_a_sealed_ball_follows_boyles_law(solver):
    mesh, stiff = ball(), RUBBER | {"young": 2e7, "thickness": 2e-3, "density": 1e4}
    x = run(start(solver, cloth(mesh, pressure=8e3, sealed=True, **stiff), **WEIGHTLESS), 24)
    # The skin's p r / 2 E t, with a pressure that has fallen by three times the strain.
    assert swelling(x, mesh) == pytest.approx(8e3 / (4e5 + 3 * 109_325), rel=0.05)


@BOTH
def test_a_sealed_ball_bears_a_weight_that_flattens_an_open_one(solver):
    def left(sealed):
        mesh = ball(0.1)
        skin = cloth(mesh, location=(0, 0, 0.102), sealed=sealed, pressure=20, **RUBBER)
        lid = pliant.Keys([(1, (0, 0, 0.31)), (13, (0, 0, 0.22))])
        press = pliant.Body(
            name="press", kind="collider", shape="box", scale=(1, 1, 0.1), location=lid
        )
        return volume(run(start(solver, skin, press, ground=True), 18), mesh) / volume(
            mesh.vertices, mesh
        )

    assert left(True) > 0.96 and left(False) < 0.85


@BOTH
def test_each_part_is_a_chamber_and_pressure_can_be_keyed(solver):
    small, large = ball(0.1), ball(0.2)
    keys = pliant.Keys([(6, 0), (12, 100)])
    both = cloth(joined((small, (-1, 0, 0)), (large, (1, 0, 0))), pressure=keys, **RUBBER)
    simulation, count = start(solver, both, **WEIGHTLESS), len(small.vertices)
    assert swelling(run(simulation, 5)[count:], large) == pytest.approx(0, abs=1e-5)
    x = run(simulation, 24)
    assert swelling(x[:count], small) == pytest.approx(0.005, rel=0.05)
    assert swelling(x[count:], large) == pytest.approx(0.01, rel=0.05)


def tea_bag(solver, cells):
    sides = [panel((1, 1), (cells, cells), (0, 0, z)) for z in (0, 0.02)]
    mesh, below, above = together(*sides)
    film = {"young": 2e7, "poisson": 0, "bending_young": 0, "damping": 10, "self_contact": False}
    bag = cloth(mesh, seams=np.column_stack([rim(below), rim(above)]), pressure=1000, **film)
    x, (lower, upper) = run(start(solver, bag, **WEIGHTLESS), 24), np.split(mesh.triangles, 2)
    return abs(signed_volume(x, np.concatenate([lower[:, ::-1], upper])))


@BOTH
def test_a_tea_bag_nears_its_known_volume(solver):
    coarse, fine = tea_bag(solver, 6), tea_bag(solver, 18)
    assert coarse < fine and 0.95 * 0.2055 < fine < 0.217


def disc(rings):
    """Of radius 1, with its rim last."""
    from scipy.spatial import Delaunay

    turns = [
        np.exp(2j * np.pi * np.arange(6 * k) / (6 * k)) * k / rings for k in range(1, rings + 1)
    ]
    flat = np.concatenate([[0], *turns])
    flat = np.column_stack([flat.real, flat.imag])
    return pliant.Mesh(np.pad(flat, ((0, 0), (0, 1))), Delaunay(flat).simplices)


@BOTH
def test_a_mylar_balloon_has_its_known_radius_and_thickness(solver):
    side = disc(20)
    count, mesh = len(side.vertices), joined((side, (0, 0, 0)), (side, (0, 0, 0.02)))
    edge = np.arange(count - 120, count)
    film = {"young": 2e7, "poisson": 0, "bending_young": 0, "damping": 10, "self_contact": False}
    balloon = cloth(mesh, seams=np.column_stack([edge, edge + count]), pressure=500, **film)
    x = run(start(solver, balloon, **WEIGHTLESS), 24)
    axis = x[count] - x[0]
    radius = np.linalg.norm(np.cross(x[edge] - x.mean(axis=0), axis), axis=1).mean()
    assert np.linalg.norm(axis) == pytest.approx(0.914, rel=0.05)
    assert radius / np.linalg.norm(axis) == pytest.approx(0.763, rel=0.05)


@BOTH
def test_a_framed_sheet_bulges_along_its_normals(solver):
    mesh, grid = panel()
    x = run(start(solver, cloth(mesh, pins=rim(grid), pressure=50, **COTTON)), 18)
    assert x[grid[4, 4], 2] > 0.01


@BOTH
@pytest.mark.parametrize("sealed", [False, True])
def test_a_tight_ball_rolls_down_a_slope_as_a_shell_does(solver, sealed):
    skin = RUBBER | {"young": 2e7, "damping": 1, "friction": 1, "pressure": 5e3, "sealed": sealed}
    world = {"ground": True, "ground_friction": 1, "air_density": 0, "gravity": (0.3 * G, 0, -G)}
    rolling = start(solver, cloth(ball(0.1), location=(0, 0, 0.102), **skin), **world)
    assert run(rolling, 24)[:, 0].mean() == pytest.approx(0.5 * 0.6 * 0.3 * G, rel=0.12)


def test_a_sealed_mesh_with_no_volume_is_refused_with_its_place():
    label, round_one = panel()[0], ball()
    mixed = joined((round_one, (0, 0, 0)), (label, (1, 0, 0)))
    with pytest.raises(pliant.InputError, match=r'"cloth": it is sealed.* no volume') as caught:
        start("live", cloth(mixed, sealed=True))
    assert caught.value.body == "cloth"
    assert caught.value.faces == tuple(range(len(round_one.triangles), len(mixed.triangles)))


def test_pressure_cannot_appear_through_inputs_alone():
    with pytest.raises(pliant.InputError, match="pressure cannot be raised"):
        start("live", cloth(ball())).step(pliant.Inputs({}, [{"pressure": 5}]))


@pytest.mark.parametrize("sealed", [True, False])
def test_an_inflated_ball_rebounds_in_final_as_it_does_in_short_steps(sealed):
    def rebound(substeps):
        settings = {"pressure": 2000, "sealed": sealed, "young": 5e6, "mass": 0.2}
        skin = cloth(ball(0.15), location=(0, 0, 0.65), **settings)
        simulation = start("final", skin, ground=True, substeps=substeps)
        return max([run(simulation, 1)[:, 2].min() for _ in range(20)][9:])

    assert rebound(0) == pytest.approx(rebound(40), rel=0.25)
    assert rebound(0) > 0.15
