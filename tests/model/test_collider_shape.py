import numpy as np
import pytest

from pliant import Mesh
from pliant.geometry import shapes
from pliant.geometry.measures import signed_volume
from pliant.model.array_cache import ArrayCache
from pliant.model.bodies import collider_sdf as module
from pliant.model.bodies.collider_sdf import collider_shape
from tests.scenes import ball, box, joined


def forget(monkeypatch):
    """As in a new process."""
    monkeypatch.setattr(
        module, "_CACHE", ArrayCache("colliders", most_in_memory=1e8, most_on_disk=1e8)
    )


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PLIANT_CACHE_DIR", str(tmp_path))
    forget(monkeypatch)
    return tmp_path / "colliders"


def value_at(field, point):
    return field.values[tuple(np.rint((point - field.corner) / field.cell).astype(int))]


def cut(mesh, keep):
    return Mesh(mesh.vertices, mesh.triangles[keep(*mesh.vertices[mesh.triangles].mean(axis=1).T)])


def flipped(mesh):
    return Mesh(mesh.vertices, mesh.triangles[:, ::-1])


def test_a_small_mesh_is_kept_exactly_with_a_coarse_field(cache):
    shape = collider_shape(mesh := ball(1, 18))
    assert np.array_equal(shape.triangles, mesh.triangles) and not shape.is_thinned
    assert shape.field.cell == pytest.approx(2 / 32)
    assert value_at(shape.field, (0, 0, 0)) == pytest.approx(-1, abs=0.01)
    assert collider_shape(ball(1, 18)).field.values is shape.field.values
    assert not cache.exists()


def test_a_large_mesh_is_thinned_and_its_field_follows_the_true_surface():
    shape = collider_shape(mesh := ball(1, 48))
    assert shape.is_thinned and len(shape.triangles) < 4000
    assert np.linalg.norm(mesh.vertices[shape.triangles].mean(axis=1), axis=1).min() > 0.996
    nodes = shape.field.corner + shape.field.cell * np.indices((135,) * 3).transpose(1, 2, 3, 0)
    exact = np.linalg.norm(nodes, axis=3) - 1
    assert abs(shape.field.values - exact)[abs(exact) < 0.025].max() < 4e-4


def test_a_rough_mesh_is_thinned_further():
    vertices, triangles = shapes.sheet((1, 1), (150, 150))
    vertices[:, 2] = np.random.default_rng(0).uniform(0, 0.004, len(vertices))
    assert len(collider_shape(Mesh(vertices, triangles)).triangles) <= 12_000


def test_loose_faces_are_welded_and_turned_outward():
    corners = np.take(*shapes.box(), axis=0)[:, ::-1].copy()
    corners[:2] = corners[:2, ::-1]
    shape = collider_shape(mesh := Mesh(corners.reshape(-1, 3), np.arange(36).reshape(-1, 3)))
    assert len(np.unique(shape.triangles)) == 8
    assert signed_volume(mesh.vertices, shape.triangles) == pytest.approx(1)
    assert value_at(shape.field, (0, 0, 0)) == pytest.approx(-0.5)


def test_a_cavity_stays_empty_and_a_mirrored_part_is_solid():
    mesh = joined((box((2, 2, 2)), 0), (flipped(box()), 0), (flipped(box()), (2, 0, 0)))
    shape = collider_shape(mesh)
    assert signed_volume(mesh.vertices, shape.triangles) == pytest.approx(8 - 1 + 1)
    signs = [np.sign(value_at(shape.field, (x, 0, 0))) for x in (0, 0.75, 1.25, 2)]
    assert signs == [1, -1, 1, -1]


def test_a_mesh_with_a_small_hole_has_an_inside():
    mesh = flipped(Mesh(ball(1, 16).vertices, ball(1, 16).triangles[1:]))
    shape = collider_shape(mesh)
    assert np.array_equal(shape.triangles, mesh.triangles)
    assert (shape.field.values < 0).sum() * shape.field.cell**3 == pytest.approx(4.19, rel=0.03)


BOWL = cut(ball(0.3), lambda x, y, z: z < 0)
PLANE = Mesh(*shapes.sheet())


@pytest.mark.parametrize(
    "mesh",
    [
        PLANE,
        joined((PLANE, 0), (flipped(PLANE), 0)),
        BOWL,
        cut(ball(1, 16), lambda x, y, z: z < 0.98),
        cut(box((0.1, 0.1, 10)), lambda x, y, z: abs(z) < 4.9),
        joined((box((10, 10, 10)), 0), (BOWL, (0, 0, 6))),
        Mesh(np.zeros((3, 3)), [[0, 1, 2]]),
        Mesh(np.outer([0, 1, 2], [1, 0, 0]), [[0, 1, 2]]),
    ],
    ids=["plane", "two-sided", "bowl", "vase", "long tube", "bowl on a block", "point", "line"],
)
def test_what_encloses_nothing_has_no_field(mesh):
    assert collider_shape(mesh).field is None


def test_a_large_mesh_comes_back_from_disk_unless_it_has_changed(cache, monkeypatch):
    built = collider_shape(mesh := box((1, 0.2, 0.1), (60, 20, 10)))
    forget(monkeypatch)
    monkeypatch.setattr(module, "_build", None)
    read = collider_shape(mesh)
    assert np.array_equal(read.triangles, built.triangles) and read.is_thinned
    assert all(map(np.array_equal, read.field, built.field))
    assert [file.name[-7:] for file in cache.iterdir()] == ["-v1.npz"]
    with pytest.raises(TypeError, match="not callable"):
        collider_shape(Mesh(mesh.vertices + 1e-9, mesh.triangles))
