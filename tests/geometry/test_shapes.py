import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from pliant.geometry import shapes
from pliant.geometry.components import components
from pliant.geometry.measures import area, signed_volume
from pliant.geometry.rotations import euler_degrees, rotation_matrix


@pytest.mark.parametrize(
    ("shape", "exact"),
    [
        (shapes.box((1, 2, 3), (2, 1, 4)), (6, 22)),
        (shapes.ball(2, 32), (32 * np.pi / 3, 16 * np.pi)),
        (shapes.torus(2, 0.5, 64), (np.pi**2, 4 * np.pi**2)),
    ],
)
def test_shapes_are_closed_and_have_their_volume_and_area(shape, exact):
    edges = {(a, b) for t in shape[1].tolist() for a, b in zip(t, t[1:] + t[:1], strict=True)}
    assert edges == {(b, a) for a, b in edges}
    assert (signed_volume(*shape), area(*shape)) == pytest.approx(exact, rel=3e-3)


@pytest.mark.parametrize("angles", [(10, 20, 30), (-170, 80, 100), (25, 90, 40), (25, -90, 40)])
def test_euler_angles_match_scipy_and_invert(angles):
    matrix = Rotation.from_euler("xyz", angles, degrees=True).as_matrix()
    assert rotation_matrix(angles) == pytest.approx(matrix)
    assert rotation_matrix(euler_degrees(matrix)) == pytest.approx(matrix)


def test_components_are_numbered_by_first_appearance():
    assert components(np.array([(5, 3), (1, 4), (3, 0)]), 6).tolist() == [0, 1, 2, 0, 1, 0]
