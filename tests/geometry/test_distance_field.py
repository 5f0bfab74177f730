import numba
import numpy as np
import pytest

from pliant.geometry import shapes
from pliant.geometry.distance_field import distance_field, sample
from pliant.geometry.rotations import rotation_matrix

TURN = rotation_matrix((20, 35, 50))


def field_of(vertices, triangles, cells=32):
    return distance_field(vertices[triangles], cells)


def nodes(field):
    return field.corner + field.cell * np.moveaxis(np.indices(field.values.shape), 0, -1)


def to_box(points, half):
    beyond = abs(points) - half
    return np.linalg.norm(np.maximum(beyond, 0), axis=-1) + np.minimum(beyond.max(axis=-1), 0)


def to_torus(points):
    return np.hypot(np.hypot(points[..., 0], points[..., 1]) - 1, points[..., 2]) - 0.4


def turned_box():
    vertices, triangles = shapes.box((2, 1.4, 1))
    return vertices @ TURN.T, triangles


@numba.njit
def sampled(values, start, shape, point):
    return sample(values, start, shape, point)


@pytest.mark.parametrize("cells", [32, 64])
@pytest.mark.parametrize(
    ("mesh", "exact", "faceting"),
    [
        (shapes.ball(1, 40), lambda p: np.linalg.norm(p, axis=-1) - 1, 6e-4),
        (shapes.box((2, 1.4, 1)), lambda p: to_box(p, (1, 0.7, 0.5)), 1e-6),
        (turned_box(), lambda p: to_box(p @ TURN, (1, 0.7, 0.5)), 1e-6),
        (shapes.torus(1, 0.4, 64), to_torus, 9e-4),
    ],
    ids=["sphere", "box", "turned box", "torus"],
)
def test_it_is_exact_near_the_surface_and_close_elsewhere(mesh, exact, faceting, cells):
    field = field_of(*mesh, cells)
    expected = exact(nodes(field))
    errors = abs(field.values - expected)
    assert field.values.dtype == np.float32 and field.values.flags.c_contiguous
    assert errors[abs(expected) < 1.7 * field.cell].max() < faceting
    assert errors.max() < 0.5 * field.cell
    assert (field.corner <= mesh[0].min(axis=0) - 2.999 * field.cell).all()
    assert (nodes(field)[-1, -1, -1] >= mesh[0].max(axis=0) + 2.999 * field.cell).all()


def test_inward_winding_gives_the_same_field():
    vertices, triangles = turned_box()
    outward, inward = field_of(vertices, triangles), field_of(vertices, triangles[:, ::-1])
    assert inward.values == pytest.approx(outward.values, abs=0.1 * outward.cell)


def test_a_surface_buried_in_another_shell_is_no_way_out():
    corners = np.take(*shapes.box((2, 2, 2)), axis=0)
    field = distance_field(
        np.concatenate([corners - (0.6, 0, 0), corners + 0.6 * np.eye(3)[0]]), 32
    )
    assert field.values == pytest.approx(to_box(nodes(field), (1.6, 1, 1)), abs=1.01 * field.cell)


@pytest.mark.parametrize(("thickness", "layers"), [(0.1, 5), (0.001, 1)])
def test_a_slab_has_nodes_within_it(thickness, layers):
    field = field_of(*shapes.box((1, 1, thickness)))
    middle = field.values[len(field.values) // 2, len(field.values) // 2]
    assert (middle < 0).sum() >= layers
    assert middle.min() == pytest.approx(-thickness / 2, rel=1e-3)
    assert field.values.size <= 40**3


def test_sampling_is_trilinear_within_the_grid_and_infinite_outside():
    def exact(x, y, z):
        return 1 + 2 * x - y + x * y * z, (2 + y * z, x * z - 1, x * y)

    shape = (4, 5, 6)
    values = np.concatenate([np.full(7, np.nan), exact(*np.indices(shape))[0].ravel()])
    values = values.astype(np.float32)
    for point in [
        *np.random.default_rng(0).random((20, 3)) * (3, 4, 5),
        (0.0,) * 3,
        (3.0, 4.0, 5.0),
    ]:
        value, gradient = sampled(values, 7, shape, tuple(point))
        assert (value, *gradient) == pytest.approx(np.hstack(exact(*point)), abs=1e-9)
    for point in [(-0.01, 1.0, 1.0), (1.0, 4.01, 1.0), (1.0, 1.0, 1e300), (np.nan, 1.0, 1.0)]:
        assert sampled(values, 7, shape, point) == (np.inf, (0, 0, 0))
