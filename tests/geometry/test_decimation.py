import numpy as np
import pytest
import trimesh
from scipy.spatial import cKDTree

import pliant
from pliant.geometry import shapes
from pliant.geometry.components import components
from pliant.geometry.decimation import decimated
from pliant.geometry.measures import area, area_vectors, signed_volume
from pliant.geometry.topology import distinct, sides, welded
from tests.scenes import ball, box, data_file, joined


def scattered(corners, count):
    """Points on triangles, by area and then evenly among them, and each point's triangle."""
    random = np.random.default_rng(0)
    areas = trimesh.triangles.area(corners)
    which = np.append(random.choice(len(corners), count, p=areas / areas.sum()), range(len(areas)))
    weights = random.dirichlet([0.3] * 3, len(which))  # Errors peak at corners and on edges.
    return np.einsum("pc,pcx->px", weights, corners[which]), which


def farthest(source, target):
    """The greatest distance of sampled points, by trimesh, from triangles that lie near them."""
    points, (marks, owners) = scattered(source, 3000)[0], scattered(target, 30000)
    tree, distances = cKDTree(marks), np.full(len(points), np.inf)
    for count, open_ in ((8, len(points)), (256, len(points) // 20)):
        worst = np.argsort(-distances)[:open_]
        near = owners[tree.query(points[worst], count)[1]].ravel()
        queries = np.repeat(points[worst], count, axis=0)
        with np.errstate(all="ignore"):
            ways = trimesh.triangles.closest_point(target[near], queries) - queries
        distances[worst] = np.nanmin(np.linalg.norm(ways, axis=1).reshape(-1, count), axis=1)
    return distances.max()


def two_sided(vertices, first, second):
    a, b = (1000 * vertices[triangles] for triangles in (first, second))  # For trimesh's epsilons.
    return max(farthest(a, b), farthest(b, a)) / 1000


def topology(triangles):
    """The Euler characteristic, and the counts of parts, of borders and of branching edges."""
    edges = sides(triangles)
    firsts, _, sizes = distinct(edges)
    border, count = edges[firsts[sizes == 1]], triangles.max() + 1
    return (
        len(np.unique(triangles)) - len(firsts) + len(triangles),
        len(np.unique(components(triangles, count)[triangles])),
        len(np.unique(components(border, count)[border])),
        (sizes > 2).sum(),
    )


def lengths(vertices, triangles):
    return np.linalg.norm(vertices[triangles] - vertices[np.roll(triangles, 1, axis=1)], axis=2)


def shapeliness(vertices, triangles):
    areas = np.linalg.norm(area_vectors(vertices, triangles), axis=1)
    return 48**0.5 * areas / (lengths(vertices, triangles) ** 2).sum(axis=1)


def waves():
    vertices, triangles = shapes.sheet((2, 2), (60, 60))
    vertices[:, 2] = 0.2 * np.sin(4 * vertices[:, 0]) * np.cos(3 * vertices[:, 1])
    return vertices, triangles


def rough_ball():
    vertices, triangles = shapes.ball(1, 24)
    return vertices * np.random.default_rng(1).uniform(0.997, 1.003, (len(vertices), 1)), triangles


def needles():
    """A cylinder whose wall is one ring of slivers, and whose lid is one fan."""
    angles = np.linspace(0, 2 * np.pi, 2000, endpoint=False)
    ring = np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1)
    index = np.pad(np.arange(4000).reshape(2, -1).T, ((0, 1), (0, 0)), "wrap")
    lid = np.stack([index[:-1, 1], index[1:, 1], np.full(2000, 4000)], axis=1)
    vertices = np.concatenate([ring, np.add(ring, (0, 0, 1)), [(0, 0, 1)]])
    return vertices, np.concatenate([shapes.grid_triangles(index), lid])


MESHES = {
    "ball": lambda: shapes.ball(1, 24),
    "torus": lambda: shapes.torus(1, 0.4, 48),
    "box": lambda: shapes.box((2, 1, 1), (30, 20, 20)),
    "waves": waves,
    "rough ball": rough_ball,
    "needles": needles,
}


@pytest.mark.parametrize("name", MESHES)
def test_it_thins_within_the_tolerance_and_keeps_the_topology(name):
    vertices, triangles = MESHES[name]()
    thinned = decimated(vertices, triangles, tolerance=0.01)
    assert len(thinned) < len(triangles) / 4
    assert two_sided(vertices, triangles, thinned) < 0.0115
    assert topology(thinned) == topology(triangles)
    assert len(np.unique(sides(thinned), axis=0)) == 3 * len(thinned)  # Still wound alike.
    assert np.array_equal(thinned, decimated(vertices, triangles, tolerance=0.01))


@pytest.mark.parametrize("name", ["cow.obj", "teapot.obj", "wingnut.obj", "featuretype.STL"])
def test_it_thins_public_meshes(name):
    mesh = pliant.load_mesh(data_file(f"meshes/{name}"))
    vertices, triangles = mesh.vertices, welded(mesh.vertices, mesh.triangles)
    tolerance = 0.004 * np.linalg.norm(np.ptp(vertices, axis=0))
    thinned = decimated(vertices, triangles, tolerance=tolerance)
    assert len(thinned) < 0.6 * len(triangles)
    assert two_sided(vertices, triangles, thinned) < 1.3 * tolerance
    assert topology(thinned) == topology(triangles)


@pytest.mark.parametrize("tolerance", [0.003, 0.05, 10])
def test_triangles_stay_shapely_and_face_outward(tolerance):
    vertices, triangles = shapes.ball(1, 24)
    thinned = decimated(vertices, triangles, tolerance=tolerance)
    assert shapeliness(vertices, thinned).min() >= 0.35
    assert shapeliness(vertices, thinned).mean() > 0.75
    assert np.bincount(thinned.ravel()).max() <= 9
    outward = vertices[thinned[:, 0]] - vertices[thinned].mean(axis=(0, 1))
    assert (np.einsum("tx,tx->t", area_vectors(vertices, thinned), outward) > 0).all()


def test_a_box_keeps_its_edges_and_corners():
    vertices, triangles = shapes.box((1, 1, 1), (20, 20, 20))
    thinned = decimated(vertices, triangles, tolerance=0.04)
    assert len(thinned) < len(triangles) / 20
    assert signed_volume(vertices, thinned) == pytest.approx(1, abs=1e-12)


def test_a_flat_ring_keeps_its_outlines():
    vertices, triangles = shapes.sheet((1, 1), (40, 40))
    triangles = triangles[abs(vertices[triangles].mean(axis=1)).max(axis=1) > 0.1]
    thinned = decimated(vertices, triangles, tolerance=0.01)
    assert len(thinned) < 100
    assert area(vertices, thinned) == pytest.approx(0.96, abs=1e-12)
    assert (area_vectors(vertices, thinned)[:, 2] > 0).all()


def test_no_new_edge_is_longer_than_asked():
    vertices, triangles = shapes.sheet((1, 1), (60, 60))
    thinned = decimated(vertices, triangles, tolerance=0.01, longest=0.1)
    assert lengths(vertices, thinned).max() <= 0.1
    assert len(thinned) < len(triangles) / 8


def test_slivers_that_are_longer_than_asked_merge_side_by_side():
    vertices, triangles = shapes.sheet((1, 0.05), (1, 50))
    assert len(decimated(vertices, triangles, tolerance=0.001, longest=0.1)) < 20


def test_a_speck_and_a_thin_ring_survive_a_coarse_tolerance():
    ring = pliant.Mesh(*shapes.torus(0.05, 0.01, 12))
    mesh = joined((box(divisions=(8, 8, 8)), 0), (ball(0.001), 2), (ring, 3))
    thinned = decimated(mesh.vertices, mesh.triangles, tolerance=0.1)
    assert topology(thinned) == topology(mesh.triangles) == (4, 3, 0, 0)


def test_a_fin_stays_joined_along_its_branching_edges():
    floor, triangles = shapes.sheet((1, 1), (20, 20))
    fin = pliant.Mesh(floor[:, [0, 2, 1]], triangles)
    mesh = joined((pliant.Mesh(floor, triangles), 0), (fin, (0, 0, 0.5)))
    triangles = welded(mesh.vertices.round(9), mesh.triangles)
    thinned = decimated(mesh.vertices, triangles, tolerance=0.01)
    assert len(thinned) < len(triangles) / 4
    assert topology(thinned) == topology(triangles)
    assert area(mesh.vertices, thinned) == pytest.approx(2)


def test_mixed_winding_does_not_stop_it():
    vertices, triangles = shapes.ball(1, 24)
    expected = len(decimated(vertices, triangles, tolerance=0.01))
    triangles[::3] = triangles[::3, ::-1]
    assert len(decimated(vertices, triangles, tolerance=0.01)) < 1.2 * expected


@pytest.mark.parametrize(
    "mesh", [shapes.box(), shapes.ball(1, 6), shapes.sheet(), (np.eye(3), np.zeros((0, 3), int))]
)
def test_a_mesh_with_nothing_to_gain_is_unchanged(mesh):
    assert np.array_equal(decimated(*mesh, tolerance=1e-3), mesh[1])


def test_random_tangles_keep_their_topology():
    random = np.random.default_rng(2)
    for _ in range(300):
        count = random.integers(4, 12)
        vertices = random.integers(0, 4, (count, 3)).astype(float)
        triangles = np.argsort(random.random((random.integers(2, 24), count)))[:, :3]
        assert topology(decimated(vertices, triangles, tolerance=9)) == topology(triangles)
