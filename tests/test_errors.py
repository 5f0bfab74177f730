import numpy as np
import pytest

import pliant
from pliant import Body, InputError, Mesh, Scene
from pliant.bakes.job import Job
from pliant.errors import about
from pliant.geometry import shapes


def refusal(kind, mesh, solver="final"):
    with pytest.raises(InputError) as raised:
        pliant.estimate(Scene(bodies=[Body(name="b", kind=kind, mesh=mesh)], solver=solver))
    return raised.value


def open_box():
    vertices, triangles = shapes.box((1, 1, 1))
    return Mesh(vertices, triangles[1:]), tuple(sorted(triangles[0]))


def test_a_place_survives_being_named_and_the_innermost_body_wins():
    with pytest.raises(InputError) as raised, about("file"), about("a", "a"), about("b", "b"):
        raise InputError("bad", vertices=np.array([3, 1, 3]), faces=[2])
    assert str(raised.value) == "file: a: b: bad"
    assert raised.value.place == {"body": "b", "vertices": (1, 3), "faces": (2,)}


def test_every_vertex_that_is_no_number_is_listed():
    with pytest.raises(InputError) as raised:
        Mesh([[0, 0, np.nan], [0, 0, 0], [np.inf, 0, 0]])
    assert raised.value.vertices == (0, 2)


def test_a_rod_points_at_its_branch():
    error = refusal("rod", Mesh(np.eye(4, 3), edges=[[0, 3], [1, 3], [2, 3]]))
    assert (error.body, error.vertices) == ("b", (3,))


def test_a_flat_tet_points_at_its_corners():
    points = [[9, 9, 9], [0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0]]
    error = refusal("solid", Mesh(points, tets=[[1, 2, 3, 4], [1, 2, 3, 5]]))
    assert error.vertices == (1, 2, 3, 5)


def test_an_open_rigid_body_points_at_its_hole_from_a_worker_too(tmp_path):
    mesh, rim = open_box()
    assert refusal("rigid", mesh).vertices == rim
    job = Job(Scene(bodies=[Body(name="é", kind="rigid", mesh=mesh)]), tmp_path / "bake")
    job.wait()
    assert (str(job.refusal), job.refusal.body, job.refusal.vertices) == (job.error, "é", rim)
