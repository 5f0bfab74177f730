import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pliant
from pliant.geometry import shapes
from pliant.geometry.closing import Mended, closed, united
from pliant.geometry.measures import area, signed_volume
from pliant.model.bodies.rigid import rigid_form
from tests.fuzzing import quick

CUBE, FACES = shapes.box()


def mended(vertices, triangles):
    """The volume that a rigid body finds in the mesh as Blender stores it, and the repairs."""
    *shells, repairs = closed(np.array(vertices, float), np.array(triangles))
    vertices, triangles = united([shells])
    body = pliant.Body(name="a", kind="rigid", mesh=pliant.Mesh(np.float32(vertices), triangles))
    volume = rigid_form(body).tet_volumes.sum()
    assert signed_volume(vertices, triangles) == pytest.approx(volume, rel=1e-3)
    return pytest.approx(volume, rel=1e-3), repairs


def test_a_sound_mesh_is_left_as_it_is():
    vertices, triangles, repairs = closed(CUBE, FACES)
    assert (vertices[triangles] == CUBE[FACES]).all() and not any(repairs)


def test_loose_facets_are_welded_across_cracks():
    corners = CUBE[FACES].reshape(-1, 3) + np.random.default_rng(0).uniform(0, 2e-7, (36, 3))
    assert mended(corners, np.arange(36).reshape(-1, 3)) == (1, Mended())


def test_open_shells_and_their_holes_are_counted():
    tube, cup = FACES[4:], FACES[2:] + 8
    volume, repairs = mended([*CUBE, *CUBE + 2, *CUBE + 4], [*tube, *cup, *FACES + 16])
    assert (volume, repairs) == (3, Mended(shells=2, holes=3))


def test_a_hole_shaped_like_a_c_is_filled_within_its_rim():
    outline = [(0, 0), (3, 0), (3, 1), (1, 1), (1, 2), (3, 2), (3, 3), (0, 3)]
    points = np.array([(x, y, z) for x, y in outline for z in (0.0, 1.0)])
    walls = shapes.grid_triangles(np.arange(18).reshape(9, 2) % 16)
    assert mended(points, walls) == (7, Mended(shells=1, holes=2))
    assert area(*closed(points, walls)[:2]) == pytest.approx(16 + 2 * 7)


def test_doubled_turned_and_inward_faces_are_mended():
    assert mended(CUBE, [*FACES, *FACES[:, ::-1]]) == (1, Mended(doubled=12))
    assert mended(CUBE, [*FACES[:3, ::-1], *FACES[3:]]) == (1, Mended(turned=3))
    assert mended(CUBE, FACES[:, ::-1]) == (1, Mended())


@pytest.mark.parametrize("shift", [(1, 1, 1), (1, 1, 0), (1, 0, 0)], ids=["corner", "edge", "face"])
def test_solids_that_touch_become_one_rigid_body(shift):
    vertices, triangles = united([(CUBE, FACES), (CUBE + shift, FACES)])
    body = pliant.Body(name="a", kind="rigid", mesh=pliant.Mesh(vertices, triangles))
    assert rigid_form(body).tet_volumes.sum() == pytest.approx(2, rel=1e-3)
    volume, _ = mended([*CUBE, *CUBE + shift], [*FACES, *FACES + 8])
    assert volume.expected == pytest.approx(2, rel=2e-3)


def test_a_flat_shell_becomes_a_thin_plate_whether_it_has_one_side_or_two():
    square = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
    front, back = [(0, 1, 2), (0, 2, 3)], [(1, 0, 3), (1, 3, 2)]
    assert mended(square, front) == mended(square, front + back) == (2**0.5 / 1e3, Mended(plates=1))


def test_faces_of_no_area_give_nothing():
    line = np.outer(range(3), (1.0, 0, 0))
    assert not len(closed(line, np.array([(0, 1, 2), (0, 0, 1)]))[1])


@quick
@given(st.integers(0, 2**32), st.integers(1, 60), st.booleans())
def test_any_heap_of_triangles_becomes_a_rigid_body(seed, count, is_damaged_ring):
    random = np.random.default_rng(seed)
    if is_damaged_ring:
        vertices, triangles = shapes.torus(divisions=4)
        triangles = random.permuted(
            triangles[random.integers(0, len(triangles), 3 * count)], axis=1
        )
    else:
        vertices, triangles = random.normal(size=(9, 3)), random.integers(0, 9, (count, 3))
        triangles[0] = 0, 1, 2
    assert mended(vertices, triangles)[0].expected > 0
