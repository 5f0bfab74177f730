import numpy as np
import pytest

from pliant.compute.algebra import Mat3
from pliant.geometry.rotations import rotation_matrix
from pliant.materials import neo_hookean

pytestmark = pytest.mark.parametrize("poisson", [0, 0.3, 0.499])

# Stretched, crushed and inverted alike.
_random = np.random.default_rng(0)
SAMPLES = _random.normal(size=(200, 3, 3)) * _random.uniform(0.05, 1.5, (200, 1, 1))


def energy(F, poisson):
    return neo_hookean.energy(Mat3.of(F.T.reshape(9, -1)), *neo_hookean.lame(1, poisson))


def stress(F, poisson):
    P = neo_hookean.stress(Mat3.of(F.T.reshape(9, -1)), *neo_hookean.lame(1, poisson))
    return np.array(P.entries()).reshape(3, 3, -1).T


def test_stress_is_the_gradient_of_energy(poisson):
    steps = 1e-6 * np.eye(9).reshape(9, 3, 3)
    slopes = [(energy(SAMPLES + d, poisson) - energy(SAMPLES - d, poisson)) / 2e-6 for d in steps]
    expected = np.transpose(slopes).reshape(-1, 3, 3)
    assert stress(SAMPLES, poisson) == pytest.approx(expected, rel=1e-5, abs=1e-5)


def test_rest_has_no_stress_and_the_least_energy(poisson):
    assert stress(np.eye(3), poisson) == pytest.approx(0, abs=1e-12)
    assert energy(np.eye(3), poisson) == pytest.approx(0, abs=1e-12)
    assert (energy(SAMPLES, poisson) > 0).all()


def test_rotation_changes_nothing(poisson):
    R = rotation_matrix((20, -70, 135))
    assert energy(R @ SAMPLES, poisson) == pytest.approx(energy(SAMPLES, poisson))
    assert stress(R @ SAMPLES, poisson) == pytest.approx(R @ stress(SAMPLES, poisson), abs=1e-8)


def test_small_strain_follows_youngs_modulus_and_poissons_ratio(poisson):
    F = np.eye(3) + 1e-7 * np.diag([1, -poisson, -poisson])
    assert stress(F, poisson)[0] / 1e-7 == pytest.approx(np.diag([1, 0, 0]), abs=1e-4)


def test_a_shrunken_element_always_pushes_outward(poisson):
    shrunk = np.linspace(0.01, 0.99, 99)[:, None, None] * np.eye(3)
    assert (stress(shrunk, poisson)[:, 0, 0] < 0).all()
