"""Which rigid bodies count as wheels."""

import numpy as np
import pytest

from pliant import Body, Mesh
from pliant.geometry import shapes
from pliant.model.bodies.rigid import rigid_form
from pliant.model.bodies.wheel import wheel_of
from tests.scenes import ball, box, joined

PROFILE = np.array([(0, -0.02), (0.1, -0.02), (0.1, 0.02), (0, 0.02)])
TURN = np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3)))[0]


def drum(sides):
    return Mesh(*shapes.lathe(PROFILE, sides))


def form(mesh, **settings):
    return rigid_form(Body(name="it", kind="rigid", mesh=mesh, **settings))


def gear():
    """Its tips lie evenly on a circle."""
    points, triangles = shapes.lathe(PROFILE, 80)
    is_root = np.rint(np.arctan2(points[:, 1], points[:, 0]) * 40 / np.pi) % 4 < 2
    return Mesh(points * np.where(is_root[:, None], (0.9, 0.9, 1), 1), triangles)


def split(mesh):
    """As an STL file has it."""
    corners = mesh.vertices[mesh.triangles].reshape(-1, 3).astype(np.float32)
    return Mesh(corners, np.arange(len(corners)).reshape(-1, 3))


@pytest.mark.parametrize("saved", [lambda mesh: mesh, split])
@pytest.mark.parametrize("settings", [{}, {"centre_of_mass": (1.02, 2, 3)}])
@pytest.mark.parametrize("sides", [16, 25, 200])
def test_a_drum_has_its_axle_however_it_lies(sides, settings, saved):
    mesh = drum(sides)
    own = form(saved(Mesh(mesh.vertices @ TURN + (1, 2, 3), mesh.triangles)), **settings)
    wheel = wheel_of(own)
    assert wheel.hub @ own.positions == pytest.approx([1, 2, 3], abs=1e-6)
    assert abs(wheel.axis @ own.positions @ TURN[2]) == pytest.approx(1)
    assert wheel.sagitta == pytest.approx(0.1 * (1 - np.cos(np.pi / sides)), rel=0.01)


def test_only_the_tyre_of_a_spoked_wheel_is_round():
    parts = drum(32), box((0.12, 0.01, 0.06)), box((0.01, 0.12, 0.06))
    wheel = wheel_of(form(joined(*((part, 0) for part in parts))))
    assert wheel.least == pytest.approx(np.hypot(0.06, 0.005))


@pytest.mark.parametrize(
    ("mesh", "scale"),
    [(drum(12), 1), (drum(64), (1.1, 1, 1)), (gear(), 1), (ball(), 1), (box(divisions=[9] * 3), 1)],
    ids=["prism", "cam", "gear", "ball", "box"],
)
def test_other_shapes_are_no_wheels(mesh, scale):
    assert wheel_of(form(mesh, scale=scale)) is None
