"""The elastic update of cloth and rods, for any energy that is given as strains.

Each element takes back the force that it kept from the substep before, and solves its own implicit
equation afresh. The kept force spreads a load without iterations, but it lags by about `K`
substeps, where `K` is the element's stiffness over its nodes' inertia, and a lag of one substep is
unstable. So a stiff element keeps only a share, and is then softer than it should be.

Final's long steps smother ripples as short as the mesh's edges. Here a viscosity in bending does.
It fades with the fourth power of the wavelength, and changes no resting shape.
"""

from functools import cache

import numpy as np

from pliant.compute.algebra import IDENTITY, ZERO, Mat3, Scalar, Vec3, ramp, select, total
from pliant.compute.elements import Sweep, element
from pliant.compute.host import FLOAT32_LANES
from pliant.compute.ports import Columns, Rows, Uniforms
from pliant.materials.energy import Strains
from pliant.solvers.live.elements.kinds import StrainKind
from pliant.solvers.live.uniforms import Step

LAG = 0.46  # The most of its force that an element may owe to earlier substeps.
STIFFEST = 300.0  # A larger `K` changes nothing, and float32 could not invert it.
# A corner's squared move, over the element's squared width, at which it counts as turning fast.
_TURNING = 4e-3, 4e-2


def stiffness_ratio(strains: Strains, compliances: list[Scalar]) -> tuple[Mat3, Scalar]:
    """The matrix `K`, and about its largest eigenvalue."""
    pairs = zip(compliances, strains.slopes, strict=True)
    K = strains.stiffness @ total(compliance * (slope.T @ slope) for compliance, slope in pairs)
    shares = (1 / (K.dot(IDENTITY) + 1e-30)) * K
    return K, shares.dot(K.T)


def kept_share(ratio: Scalar) -> Scalar:
    """Of the force of an element with this stiffness ratio."""
    return select(ratio > 0.1, np.minimum(LAG + LAG / ratio, 1.0), 1.0)


@cache
def sweep_of(kind: StrainKind) -> Sweep:
    energy, hints, first = kind.energy, kind.relaxation, kind.uniforms.start
    count, fields, moduli = energy.corners, energy.rest_fields, len(energy.units)

    def relax(
        places: Rows,
        moves: Rows,
        forces: Rows,
        corners: Columns,
        rest: Columns,
        kept: Columns,
        uniforms: Uniforms,
    ) -> None:
        """Lengths are in cells, from corner 0. The last two rest fields are one over the square of
        the element's least width, or 0 in an idle lane, and its painted share of the stiffness.
        """
        step, nodes = Step.read(uniforms), corners[:count]
        per_cell, rows = 1 / step.cell, [moves.get(node) for node in nodes]
        compliances = [step.courant_squared * row[3] for row in rows]
        old = [Vec3(*kept[3 * a : 3 * a + 3]) for a in range(count - 1)]
        old = [-total(old), *old]
        x, d = (
            [ZERO, *(per_cell * (v - vectors[0]) for v in vectors[1:])]
            for vectors in (
                [Vec3(*places.get(node)[:3]) for node in nodes],
                [Vec3(*row[:3]) for row in rows],
            )
        )
        # Slopes from the substep's start keep angular momentum. Those from its end cannot
        # overshoot, so they take over in an element that turns fast.
        ahead = ramp(
            rest[fields] * total(v.dot(v) for v in d[1:]),
            *(each * (count - 1) for each in _TURNING),
        )
        pose = [a + ahead * b for a, b in zip(x, d, strict=True)]
        shape = rest[:fields]
        if kind.evolves:  # The substep's start is a pose that has been accepted.
            assert energy.evolution
            parameters = uniforms[first + moduli : kind.uniforms.stop]
            rest[0:fields] = shape = energy.evolution.update(x, shape, parameters)
        strains = hints.strains(pose, shape, uniforms[first : first + moduli])
        strains = strains._replace(stiffness=rest[fields + 1] * strains.stiffness)
        K, largest = stiffness_ratio(strains, compliances)
        stride = step.stride if hints.is_limp else 1.0
        eased = select(rest[fields] > 0, STIFFEST, 0.0) / np.maximum(largest, STIFFEST / stride)
        share, viscous = kept_share(largest), 0.0
        if hints.is_limp:
            share = select(step.stride > 1, 0.0, share)
            viscous = np.minimum(np.maximum(step.calming / largest - 1, 0.0), 1e12)
        values = strains.values + total(
            slope.T.apply((1 - ahead + viscous) * move + ((1 + viscous) * compliance) * force)
            for slope, move, compliance, force in zip(
                strains.slopes, d, compliances, old, strict=True
            )
        )
        # There the strains are far from linear too, and a sliver's are nearly alike.
        caution = 1 + hints.caution * ahead * eased * largest
        system = caution * IDENTITY + (eased * (1 + viscous)) * K
        stress = (eased / system.det()) * system.cofactor().T.apply(strains.stiffness.apply(values))
        new = [slope.apply(stress) for slope in strains.slopes[1:]]
        sound = total(force.dot(force) for force in new) < 1e36  # False for NaN too.
        new = [select(sound, force, ZERO) for force in new]
        share = select(sound, share, 0.0)
        kept[0 : 3 * count - 3] = [entry for force in new for entry in share * force]
        for node, compliance, before, after in zip(
            nodes, compliances, old, [-total(new), *new], strict=True
        ):
            moves.add([*((step.cell * compliance) * (before - after)), 0.0], node)
            forces.add([*(-share * after), 0.0], node)

    relax.__qualname__ += f".{kind.name}"
    return element(FLOAT32_LANES)(relax)
