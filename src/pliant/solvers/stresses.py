"""The stress in a soft body, and the energy that it stores."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.compute.algebra import IDENTITY, Mat3, Vec3, total
from pliant.materials.energy import Strains
from pliant.materials.neo_hookean import lame
from pliant.model.elements import elements_of, firmness_of, settings_in
from pliant.scene.body import Kind
from pliant.solvers.gauge_kernels import add_tet_stresses, von_mises
from pliant.solvers.live.elements.strain_elements import kept_share, stiffness_ratio

if TYPE_CHECKING:
    from pliant.model.model import Model
    from pliant.solvers.protocol import Core

_MOST_POISSON = 0.45  # Beyond it the solvers keep the volume of patches of tets, and not of each.
_UPPER = (0, 1, 2, 0, 0, 1), (0, 1, 2, 1, 2, 2)


class Loading(NamedTuple):
    stress: Array  # By node: von Mises's, of the mean tensor around it, in Pa.
    energy: float


class StressGauge:
    """For one body of a solver's model."""

    def __init__(self, model: Model, index: int) -> None:
        self._index, self._body = index, model.bodies[index]
        body, discrete = self._body, self._body.discrete
        found = elements_of(body.body, body.rest_shape)
        self._elements = [each for each in found if each.energy.relaxation or each.energy.can_fail]
        self._firmnesses = [firmness_of(body, each.nodes) for each in self._elements]
        masses = model.masses[body.nodes] * (model.pins[body.nodes] < 1)
        self._mobilities = np.divide(1, masses, out=np.zeros_like(masses), where=masses > 0)
        if body.body.kind is Kind.SOLID:
            self._tets = self._elements[0].nodes.astype(np.int32, "C")
            self._volumes = np.bincount(
                discrete.tets.ravel(), np.repeat(discrete.tet_volumes, 4), len(masses)
            )
        else:
            corners = 3 if body.body.kind is Kind.CLOTH else 2
            self._volumes = corners * discrete.volumes

    def read(self, core: Core) -> Loading:
        body = self._body
        x, tensors = core.positions()[body.nodes], np.zeros((len(self._volumes), 6))
        measure = self._of_solid if body.body.kind is Kind.SOLID else self._of_thin
        energy = measure(core, x, tensors)
        von_mises(tensors, self._volumes, stresses := np.empty(len(tensors)))
        return Loading(stresses, energy)

    def _of_solid(self, core: Core, x: Array, tensors: Array) -> float:
        values, (energy, _, rest) = core.inputs.bodies[self._index], self._elements[0]
        mu = lame(values["young"], values["poisson"])[0] / core.slackness(self._index).softening
        poisson = min(values["poisson"], _MOST_POISSON)
        moduli = mu * self._firmnesses[0]
        if tears := core.material_state.tears.get(self._index):
            moduli = moduli * tears.shares
        rest = np.ascontiguousarray(core.flowed(self._index, energy, rest))
        given = np.array(x), self._tets, rest, moduli
        return add_tet_stresses(*given, 2 * poisson / (1 - 2 * poisson), tensors)

    def _of_thin(self, core: Core, x: Array, tensors: Array) -> float:
        """Only what stretches it counts as stress. Live's elements give by more than their
        material would, so there it comes from their forces.
        """
        settings = settings_in(self._body.body, core.inputs.bodies[self._index])
        h, total_energy = core.slackness(self._index).substep, 0.0
        for (energy, nodes, rest), firmness in zip(self._elements, self._firmnesses, strict=True):
            assert energy.relaxation
            corners = [
                Vec3(*corner) for corner in np.ascontiguousarray(x[nodes].transpose(1, 2, 0))
            ]
            fields = list(np.ascontiguousarray(core.flowed(self._index, energy, rest).T))
            strains = energy.relaxation.strains(corners, fields, energy.moduli(settings))
            strains = strains._replace(stiffness=firmness * strains.stiffness)
            stress, elastic = strains.stiffness.apply(strains.values), strains.values
            pulls = energy.relaxation.bears and not energy.relaxation.bends
            if pulls and h and (kept := core.kept_forces(self._index, energy)) is not None:
                ratio = stiffness_ratio(strains, [*h * h * self._mobilities[nodes].T])[1]
                share = kept_share(ratio + 1e-30)
                stress = (1 / share) * _stress_of(strains, kept)
                elastic = _solved(strains.stiffness, stress)
            total_energy += 0.5 * float(np.sum(elastic.dot(stress)))
            if pulls:
                forces = [slope.apply(stress) for slope in strains.slopes[1:]]
                edges = [corner - corners[0] for corner in corners[1:]]
                for column, (i, j) in enumerate(zip(*_UPPER, strict=True)):
                    virial = sum([*f][i] * [*e][j] for f, e in zip(forces, edges, strict=True))
                    tensors[:, column] += np.bincount(
                        nodes.ravel(), np.repeat(virial, len(corners)), len(x)
                    )
        return total_energy


def _stress_of(strains: Strains, gradient: Array) -> Vec3:
    """That which comes nearest to giving this gradient."""
    slopes, forces = strains.slopes[1:], [Vec3(*each) for each in gradient.transpose(1, 2, 0)]
    right = total(slope.T.apply(force) for slope, force in zip(slopes, forces, strict=True))
    return _solved(total(slope.T @ slope for slope in slopes), right)


def _solved(matrix: Mat3, right: Vec3) -> Vec3:
    """A rod has only one strain, so its matrices are singular."""
    scale = 1 / (matrix.dot(IDENTITY) + 1e-100)
    return (scale * matrix + 1e-9 * IDENTITY).symmetric_inverse().apply(scale * right)
