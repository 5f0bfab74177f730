"""What a cage makes of tidy and untidy meshes."""

import numpy as np
import pytest

import pliant
from pliant.geometry import shapes
from pliant.geometry.measures import signed_volume
from pliant.model.model import build_model
from tests.scenes import GROUND, ball, box, joined, run, scene, simulation, volume_ratio

CUBE = box()


def cage_of(mesh, **settings):
    return build_model(scene(mesh, **settings)).bodies[0].cage


def mass(mesh, **settings):
    return build_model(scene(mesh, **settings)).masses.sum()


def letter_l():
    """Extruded as text is: its caps share no vertex with its sides."""
    outline = np.array([(0, 0), (1, 0), (1, 0.3), (0.3, 0.3), (0.3, 1), (0, 1)])
    rings = np.concatenate([np.c_[outline, np.full(6, z)] for z in (0, 0.3)])
    cap = np.array([(0, 1, 2), (0, 2, 3), (0, 3, 4), (0, 4, 5)])
    sides = shapes.grid_triangles(np.pad(np.arange(12).reshape(2, 6).T, ((0, 1), (0, 0)), "wrap"))
    return pliant.Mesh(np.tile(rings, (2, 1)), np.concatenate([cap[:, ::-1], cap + 6, sides + 12]))


def flipped(mesh, which):
    triangles = mesh.triangles.copy()
    triangles[which] = triangles[which, ::-1]
    return pliant.Mesh(mesh.vertices, triangles)


def unwelded(mesh):
    corners = mesh.vertices[mesh.triangles.ravel()]
    return pliant.Mesh(corners, np.arange(len(corners)).reshape(-1, 3))


def with_slivers():
    """A vertex halfway along an edge, and triangles collapsed to a line and to a point."""
    vertices = np.concatenate([CUBE.vertices, CUBE.vertices[:2].mean(axis=0, keepdims=True)])
    return pliant.Mesh(vertices, [*CUBE.triangles, (0, 8, 1), (2, 2, 3), (4, 4, 4)])


UNTIDY = {
    "a face missing": (pliant.Mesh(CUBE.vertices, CUBE.triangles[2:]), 1),
    "the top missing": (pliant.Mesh(CUBE.vertices, CUBE.triangles[:-2]), 1),
    "inside out": (flipped(CUBE, slice(None)), 1),
    "one triangle flipped": (flipped(CUBE, 3), 1),
    "mixed winding": (flipped(box(divisions=(3, 3, 3)), slice(None, None, 2)), 1),
    "mixed winding, unwelded": (unwelded(flipped(CUBE, slice(0, 6))), 1),
    "every face doubled": (pliant.Mesh(CUBE.vertices, np.tile(CUBE.triangles, (2, 1))), 1),
    "unwelded": (unwelded(CUBE), 1),
    "slivers": (with_slivers(), 1),
    "overlapping shells": (joined((CUBE, 0), (CUBE, (0.5, 0, 0))), 1.5),
    "a cavity": (joined((CUBE, 0), (flipped(box((0.6,) * 3), slice(2, None)), 0)), 1 - 0.6**3),
    "extruded text": (letter_l(), 0.3 * 0.51),
}


@pytest.mark.parametrize("case", UNTIDY)
def test_an_untidy_mesh_fills_and_simulates(case):
    mesh, volume = UNTIDY[case]
    live = simulation(mesh, GROUND, location=(0, 0, 0.6), young=1e6, damping=80, resolution=0.11)
    assert live.model.masses.sum() == pytest.approx(1000 * volume, rel=0.05)
    start = live.positions("jelly")
    assert start == pytest.approx(mesh.vertices + np.array([0, 0, 0.6]))
    assert run(live, 36) == pytest.approx(start - (0, 0, start[:, 2].min()), abs=0.02)


@pytest.mark.parametrize("resolution", [0.2, 0.1, 0.05])
def test_mass_follows_the_mesh_whatever_the_resolution(resolution):
    mesh = pliant.Mesh(*shapes.torus())
    exact = 700 * signed_volume(mesh.vertices, mesh.triangles)
    assert mass(mesh, resolution=resolution, density=700) == pytest.approx(exact, rel=0.02)


def test_mixed_winding_changes_neither_the_default_resolution_nor_the_triangles():
    mixed = flipped(ball(), slice(None, None, 2))
    assert np.array_equal(cage_of(mixed).nodes, cage_of(ball()).nodes)
    assert np.array_equal(simulation(mixed, resolution=0.5).triangles("jelly"), mixed.triangles)


def test_every_point_of_a_thin_spike_lies_inside_a_cell():
    tips = np.array([(0, 0, 0), (0.01, 0, 0), (0, 0.01, 0), (2, 1.3, 0.7)])
    spike = pliant.Mesh(tips, [(0, 2, 1), (0, 1, 3), (1, 2, 3), (2, 0, 3)])
    cage = cage_of(spike, resolution=0.1)
    assert cage.vertices.weights.min() > -1e-3
    assert cage.vertices.apply(cage.nodes) == pytest.approx(tips)
    points = np.random.default_rng(0).dirichlet([0.3] * 4, 500) @ tips
    distances = abs(points[:, None] - cage.nodes[cage.cells].mean(axis=1)).max(axis=2).min(axis=1)
    assert distances.max() <= 0.501 * cage.cell_size
    assert len(cage.parts) == 2


def test_tets_tile_the_cells_and_match_across_faces():
    cage = cage_of(CUBE, resolution=0.25)
    volumes = np.linalg.det(cage.nodes[cage.tets[:, 1:]] - cage.nodes[cage.tets[:, :1]]) / 6
    assert volumes.min() > 0
    assert volumes.sum() == pytest.approx(1)
    faces = np.concatenate([np.delete(np.sort(cage.tets), n, axis=1) for n in range(4)])
    assert (np.unique(faces, axis=0, return_counts=True)[1] == 1).sum() == 6 * 16 * 2


def test_the_default_resolution_follows_the_size():
    small, large = (cage_of(ball(), scale=scale) for scale in (1e-3, 100))
    assert len(small.cells) == len(large.cells) == pytest.approx(4000, rel=0.3)
    assert cage_of(box((1, 0.3, 0.3)), resolution=0.3).cell_size == pytest.approx(1 / 3)


@pytest.mark.parametrize(("hollow", "core"), [(1, 8), (2, 6), (5, 0), (1000, 0)])
def test_hollow_keeps_that_many_layers(hollow, core):
    assert len(cage_of(CUBE, resolution=0.1, hollow=hollow).cells) == 10**3 - core**3


def test_hollow_keeps_a_cell_that_holds_a_loose_vertex():
    mesh = pliant.Mesh([*CUBE.vertices, (0.03, 0.03, 0.03)], CUBE.triangles)
    cage = cage_of(mesh, resolution=0.1, hollow=1)
    assert len(cage.cells) == 10**3 - 8**3 + 1
    assert cage.vertices.apply(cage.nodes) == pytest.approx(mesh.vertices)


def test_a_flat_sheet_gets_one_layer_and_lands():
    sheet = pliant.Mesh(CUBE.vertices[::2] * (1, 1, 0), [(0, 2, 3), (0, 3, 1)])
    live = simulation(sheet, GROUND, location=(0, 0, 0.2), resolution=0.1, damping=10)
    assert len(live.model.bodies[0].cage.cells) == 100
    assert run(live, 48)[:, 2] == pytest.approx(0, abs=0.002)


def test_scale_then_rotation_then_location():
    placed = simulation(scale=(2, -1, 3), rotation=(90, 0, 90), location=(1, 2, 3), resolution=0.5)
    x, y, z = CUBE.vertices.T
    expected = np.stack([3 * z + 1, 2 * x + 2, -y + 3], axis=1)
    assert placed.positions("jelly") == pytest.approx(expected)
    assert placed.model.masses.sum() == pytest.approx(6000)
    mirrored = pliant.Mesh(expected, placed.triangles("jelly"))
    assert signed_volume(mirrored.vertices, mirrored.triangles) == pytest.approx(6)
    assert volume_ratio(run(placed, 3), mirrored) == pytest.approx(1)


@pytest.mark.parametrize(
    ("mesh", "settings", "cause"),
    [
        (pliant.Mesh(CUBE.vertices), {}, "no faces"),
        (pliant.Mesh(CUBE.vertices * (1, 0, 0), CUBE.triangles), {}, "zero area"),
        (CUBE, {"scale": 1e-8}, "Change its scale"),
        (joined((CUBE, 0), (CUBE, 300)), {"resolution": 0.2}, "bounding box"),
    ],
)
def test_what_cannot_be_caged_is_named(mesh, settings, cause):
    with pytest.raises(pliant.InputError, match=f'body "jelly": .*{cause}'):
        cage_of(mesh, **settings)
