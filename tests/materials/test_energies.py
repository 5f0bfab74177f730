"""Every registered energy. A new one fails here until it has a row in `CASES`."""

import numpy as np
import pytest

from pliant.compute.algebra import Vec3
from pliant.compute.host import FLOAT64_LANES
from pliant.compute.ports import aligned_zeros, pack, unpack
from pliant.geometry.rotations import quaternions_of, rotation_matrix
from pliant.materials.energy import lower_blocks
from pliant.materials.isotropic import tet_rest
from pliant.materials.membrane import membrane_rest
from pliant.materials.plate import plate_rest
from pliant.materials.registry import ENERGIES
from pliant.materials.rod_bend import bend_rest
from pliant.materials.rod_ghost import ghost_rest
from pliant.materials.rod_stretch import stretch_rest
from pliant.materials.rod_torsion import torsion_rest
from pliant.materials.rod_twist import Frame
from pliant.materials.strain_limit import limit_rest
from pliant.solvers.final.linear.sparsity import AS_IS
from pliant.solvers.final.terms.batches import build_batches
from pliant.solvers.final.terms.element_kernels import KERNELS, Elements
from pliant.solvers.final.terms.hessians import Hessian
from tests.crews import crew_of

COUNT = 32
TET = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]
COIL = [(0, 0, 0), (1, 0, 0), (1.6, 0.8, 0), (1.6, 1.6, 0.5)]
PATCH = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (1, 1, 0.3), (-1, 0.5, 0), (0.5, -1, -0.4)]


def twist_rest(X):
    x = [Vec3(*corner) for corner in X.transpose(1, 2, 0)]
    turn = Frame.of(x[0], x[1], x[3]).axes.T @ Frame.of(x[1], x[2], x[4]).axes
    turns = np.column_stack(turn.T.entries()).reshape(-1, 3, 3)
    return np.column_stack([quaternions_of(turns), 1 / (x[1] - x[0]).norm()])


# A typical shape, its rest fields, moduli, and whether the Hessian is exact in tension.
CASES = {
    "neo_hookean": (TET, lambda X: tet_rest(X, np.full(len(X), 0.3)), [2.0, 0.7], True),
    "elastoplastic": (TET, lambda X: tet_rest(X, np.full(len(X), 0.3)), [2.0, 0.7, 0.05], True),
    "fibre": (TET, lambda X: tet_rest(X, np.full(len(X), 0.3)), [2.0, 1.0, 0.6, 0, 0.8], False),
    "rigidity": (TET, lambda X: tet_rest(X, np.full(len(X), 0.3)), [2.0], True),
    "membrane": (TET[:3], membrane_rest, [2.0, 0.3, 0.7, 5.0, 0.8, 0.0], True),
    "strain_limit": (TET[:3], limit_rest, [2.0, 0.08, 0.0], True),
    "plate": (PATCH, plate_rest, [2.0, 0.3], False),
    "rod_ghost": ([(0, 0, 0), (1, 0, 0), (0.5, 0.7, 0)], ghost_rest, [20.0, 1e5], False),
    "rod_twist": ([*COIL[:3], (0.5, 0, 2), (1.3, 1, -2)], twist_rest, [2.0, 1.3], False),
    "rod_stretch": (TET[:2], stretch_rest, [2.0], True),
    "rod_bend": (TET[:3], lambda X: bend_rest(X, True), [2.0], False),
    "rod_torsion": (COIL, lambda X: torsion_rest(X, True), [2.0], False),
}


class Sample:
    """Some elements of one energy. Poses have the shape (elements, corners, 3)."""

    def __init__(self, energy):
        shape, rest_of, self.moduli, self.exact = CASES[energy.name]
        self.energy, self._random = energy, np.random.default_rng(0)
        self.X = shape + self.noise(0.1)
        self.rest = rest_of(self.X)

    def noise(self, size):
        return size * self._random.normal(size=(COUNT, self.energy.corners, 3))

    def _arguments(self, x):
        return [Vec3(*corner) for corner in x.transpose(1, 2, 0)], list(self.rest.T), self.moduli

    def value(self, x):
        return self.energy.value(*self._arguments(x))

    def gradient(self, x):
        gradient = self.energy.derivatives(*self._arguments(x))[0]
        return np.column_stack([entry for corner in gradient for entry in corner])

    def blocks(self, x):
        blocks = self.energy.derivatives(*self._arguments(x))[1]
        entries = [entry for block in blocks for entry in block.T.entries()]
        return np.column_stack(entries).reshape(COUNT, -1, 3, 3)

    def hessian(self, x):
        corners = self.energy.corners
        full = np.zeros((COUNT, corners, 3, corners, 3))
        for (a, b), block in zip(lower_blocks(corners), self.blocks(x).swapaxes(0, 1), strict=True):
            full[:, b, :, a], full[:, a, :, b] = block.swapaxes(1, 2), block
        return full.reshape(COUNT, 3 * corners, -1)

    def poses(self):
        """Mild, wild, shrunken, inverted, flat, on a line and at a point."""
        X = self.X
        crushed = [X * axes for axes in (0.3, (1, 1, -1), (1, 1, 0), (1, 0, 0), 0)]
        return [X + self.noise(0.1), self.noise(2), *crushed]


def differences(function, x, h=1e-6):
    nudges = h * np.eye(x[0].size).reshape(-1, *x.shape[1:])
    return np.stack([function(x + d) - function(x - d) for d in nudges], axis=-1) / (2 * h)


@pytest.fixture(params=ENERGIES, ids=lambda energy: energy.name)
def sample(request):
    return Sample(request.param)


def test_the_gradient_is_the_slope_of_the_value(sample):
    for x in sample.poses()[:4]:
        expected = differences(sample.value, x)
        assert sample.gradient(x) == pytest.approx(expected, rel=1e-5, abs=1e-5)


@pytest.mark.parametrize("energy", [e for e in ENERGIES if e.relaxation], ids=lambda e: e.name)
def test_strains_give_the_same_forces_in_any_unit_of_length(energy):
    sample, unit = Sample(energy), 7.0
    x = sample.poses()[0]
    rest = CASES[energy.name][1](sample.X / unit)
    moduli = [m / unit ** (n or 0) for m, n in zip(sample.moduli, energy.units, strict=True)]
    corners = [Vec3(*corner) for corner in x.transpose(1, 2, 0) / unit]
    values, slopes, stiffness = energy.relaxation.strains(corners, list(rest.T), moduli)
    forces = [entry for slope in slopes for entry in slope.apply(stiffness.apply(values))]
    assert np.column_stack(forces) / unit == pytest.approx(sample.gradient(x), abs=1e-9)


def test_at_rest_there_is_no_force_and_the_hessian_is_exact(sample):
    assert sample.gradient(sample.X) == pytest.approx(0, abs=1e-12)
    expected = differences(sample.gradient, sample.X)
    assert sample.hessian(sample.X) == pytest.approx(expected, abs=1e-4)


def test_in_tension_the_hessian_is_exact_unless_it_is_gauss_newtons(sample):
    stretch = 1.05 if sample.energy.name == "rod_ghost" else 1.1  # It bears no load.
    x = stretch * sample.X + sample.noise(0.003)
    error = abs(sample.hessian(x) - differences(sample.gradient, x)).max()
    assert error < (1e-6 if sample.exact else 0.05) * abs(sample.hessian(x)).max()


def test_a_rigid_motion_changes_nothing(sample):
    x, R = sample.X + sample.noise(0.3), rotation_matrix((40, 110, -70))
    assert sample.value(x @ R.T + 5) == pytest.approx(sample.value(x), rel=1e-9)
    strained = 3 * x if sample.energy.name == "strain_limit" else x  # It has a slack range.
    assert sample.value(strained).min() > sample.value(sample.X).max()


def test_the_hessian_is_positive_semidefinite_in_any_pose(sample):
    for x in sample.poses():
        hessian = sample.hessian(x)
        assert np.isfinite([hessian.sum(), sample.gradient(x).sum(), sample.value(x).sum()]).all()
        spectrum = np.linalg.eigvalsh(hessian)
        assert (spectrum[:, 0] >= -1e-10 * spectrum[:, -1]).all()


def test_the_compiled_lanes_match_numpy(sample):
    corners, kernels = sample.energy.corners, KERNELS[sample.energy]
    nodes = pack(np.arange(COUNT * corners).reshape(COUNT, -1), FLOAT64_LANES, np.int32)
    rest, moduli = (
        pack(table, FLOAT64_LANES, np.float64)
        for table in (sample.rest, np.tile(sample.moduli, (COUNT, 1)))
    )
    points, crew = aligned_zeros((COUNT * corners, 4), np.float64), crew_of()
    slots = 4 * np.arange(COUNT * corners * (corners + 1) // 2, dtype=np.int32) + AS_IS
    own = Elements(nodes, rest, moduli, slots.reshape(COUNT, -1), build_batches(nodes))
    for x in (sample.X + sample.noise(0.1), sample.noise(2)):
        points[:, :3] = x.reshape(-1, 3)
        kernels.gradient(crew.ready, points, own, sums := np.zeros_like(points))
        gradient = sums[:, :3].reshape(COUNT, -1)
        assert gradient == pytest.approx(sample.gradient(x), rel=1e-7, abs=1e-8)
        kernels.value(crew.ready, points, own, out := np.empty((len(nodes), 1, FLOAT64_LANES)))
        assert unpack(out)[:, 0] == pytest.approx(sample.value(x), rel=1e-7, abs=1e-8)
        Hessian(sample.energy, own, crew).add(own, points, blocks := np.zeros((len(slots), 3, 3)))
        assert blocks.ravel() == pytest.approx(sample.blocks(x).ravel(), rel=1e-7, abs=1e-8)
