import numpy as np
import pytest

from pliant import InputError, Mesh
from pliant.geometry import shapes
from pliant.geometry.measures import signed_volume
from pliant.model.model import build_model
from tests.final_scenes import block, body, final, line, sheet
from tests.scenes import box, joined

POINTS = [(0, 0, 0), (1, 0, 0), (2, 0, 0), (1, 1, 0)]


def inward(mesh):
    return Mesh(mesh.vertices, mesh.triangles[:, ::-1])


def moments(parts):
    """Mass, first moment and second moment of boxes given as (sign, size, centre)."""
    masses = [1000 * sign * np.prod(size) for sign, size, _ in parts]
    spreads = [np.diag(np.square(size)) / 12 + np.outer(at, at) for _, size, at in parts]
    return sum(masses), np.dot(masses, [at for *_, at in parts]), np.tensordot(masses, spreads, 1)


@pytest.mark.parametrize("wound", [lambda mesh: mesh, inward])
@pytest.mark.parametrize(
    "parts",
    [
        [(1, (1, 2, 3), (5, 0, -1))],
        [(1, (1, 2, 3), (0, 0, 0)), (1, (1, 1, 0.5), (3, 2, 1))],
        [(1, (2, 2, 3), (0, 0, 0)), (-1, (1, 1, 1), (0.2, 0.1, 0.5))],
        [(1, (3, 3, 3), (0, 0, 0)), (-1, (2, 2, 2), (0, 0, 0)), (1, (1, 1, 1), (0, 0.1, 0))],
    ],
)
def test_a_rigid_body_has_the_mass_and_inertia_of_its_parts_less_its_cavities(parts, wound):
    mesh = joined(*((box(s) if sign > 0 else inward(box(s)), at) for sign, s, at in parts))
    model = build_model(final(body("rigid", wound(mesh))))
    m, x = model.masses, model.positions
    for found, expected in zip((m.sum(), m @ x, (m * x.T) @ x), moments(parts), strict=True):
        assert found == pytest.approx(expected, abs=1e-8)
    assert model.bodies[0].embedding.apply(x) == pytest.approx(mesh.vertices)
    assert 1000 * signed_volume(mesh.vertices, model.bodies[0].triangles) == pytest.approx(m.sum())


@pytest.mark.parametrize("place", [0, 3])
def test_a_part_wound_inward_beside_a_ring_or_in_its_hole_is_no_cavity(place):
    ring = Mesh(*shapes.torus(1, 0.4, 8))
    mesh = joined((ring, 0), (inward(box((0.3, 0.3, 0.3))), place))
    expected = 1000 * signed_volume(ring.vertices, ring.triangles) + 27
    assert build_model(final(body("rigid", mesh))).masses.sum() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("kind", "mesh", "problem"),
    [
        ("rigid", Mesh(box().vertices, box().triangles[1:]), "is open at 3 edges"),
        ("rigid", joined((box(), 0), (box(), (1, 1, 0))), "is non-manifold at 1 edges"),
        ("rigid", Mesh(box().vertices, [box().triangles[0, ::-1], *box().triangles[1:]]), "wound"),
        ("rigid", Mesh(POINTS, [(0, 1, 3), (3, 1, 0)]), "encloses no volume"),
        ("rigid", line(POINTS), "no faces"),
        ("rod", box(), "no edges"),
        ("rod", Mesh(POINTS, edges=[(0, 1), (1, 2), (1, 3)]), "branches at vertex 1"),
        ("rod", Mesh(POINTS, edges=[(0, 1), (1, 2)]), "vertex 3 is loose"),
        ("rod", Mesh(POINTS, edges=[(0, 1), (2, 3), (3, 2)]), "vertex 2 to 3 is doubled"),
        ("rod", line([*POINTS, POINTS[-1]]), "vertex 3 to 4 has no length"),
        ("rod", line([POINTS[0], POINTS[2], POINTS[1]]), "back on itself at vertex 1"),
        ("cloth", line(POINTS), "no face"),
        ("cloth", Mesh(POINTS, [(0, 1, 2)]), "no face with any area"),
        ("collider", line(POINTS), "no faces"),
        ("solid", Mesh(POINTS, tets=[(0, 1, 2, 3)]), "tet 0 is flat"),
    ],
)
def test_a_mesh_that_does_not_suit_its_kind_is_refused_by_name(kind, mesh, problem):
    with pytest.raises(InputError, match=f'body "it": .*{problem}'):
        build_model(final(body(kind, mesh)))


@pytest.mark.parametrize(
    ("kind", "mesh", "volume"),
    [
        ("solid", block(), 6),
        ("cloth", joined((sheet(), 0), (inward(sheet()), 0)), 2 * 0.001),
        ("rod", line(POINTS[:3]), 2 * np.pi * 0.001**2),
    ],
)
def test_mass_follows_the_scaled_mesh(kind, mesh, volume):
    model = build_model(final(body(kind, mesh, scale=(-1, 2, 3))))
    assert model.masses.sum() == pytest.approx(1000 * volume)


def test_seams_that_are_open_only_by_rounding_count_as_closed():
    corners = box((1, 2, 3)).vertices[box().triangles].reshape(-1, 3)
    corners += 1e-13 * np.random.default_rng(0).normal(size=corners.shape)
    model = build_model(final(body("rigid", Mesh(corners, np.arange(36).reshape(-1, 3)))))
    assert model.masses.sum() == pytest.approx(6000)
