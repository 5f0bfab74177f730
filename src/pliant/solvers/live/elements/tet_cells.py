"""The elastic update of a lattice cell: its five tets in turn, with eight nodes read once.

Each tet takes one Newton step on its own implicit equation `P = stress(F)`, starting from the
stress `P` that it kept from the substep before. Keeping the stress is what lets a single sweep
agree with converged finite elements at a Courant number of a half; starting from zero, as plain
XPBD does, sags by a further 40%.

Letters: `F` the deformation gradient, `C` its cofactor, `J` its determinant; `Fn`, `Cn`, `Jn` the
same at the start of the substep; `b` the shape gradients; `d` a node's move in this substep.
"""

from collections.abc import Callable, Sequence

import numpy as np

from pliant.compute.algebra import IDENTITY, ZERO, Mat3, Scalar, Vec3, ramp, total
from pliant.compute.ports import Columns, Rows
from pliant.compute.subroutines import subroutine
from pliant.geometry import lattice
from pliant.materials.elastoplastic import secant
from pliant.materials.failure import slackened
from pliant.materials.neo_hookean import stress
from pliant.solvers.live.elements.plastic_flow import Dent, sound_share
from pliant.solvers.live.uniforms import Step

_TORN_RELIEF = 0.1  # A failed tet's pressure is soft enough to be kept almost whole.
STRESS_FIELDS = 9 * len(lattice.TETS)
WHOLE = [1.0] * len(lattice.TETS)  # The shears and sizes of tets that have not failed.
# Ranges over which a term that assumes a tet near its rest shape is faded in or out.
_CRUSHED, _FLAT = (0.2, 0.5), (0.0, 0.3)  # Of J.
_DRAWN_OUT, _STRAINED = (8.0, 5.0), (3.3, 4.5)  # Of |F|^2, which is 3 at rest.
_DENSE, _TAUT = (0.5, 0.1), (6.0, 14.0)  # Of J and of |F|^2, over which a tet hardens.
_PULL = 0.3  # Its stress in tension, over the stiffness that comes with it.


def gradient_of(values: list[Vec3], b: list[Vec3]) -> Mat3:
    """Subtracting before scaling keeps float32's digits where the values are large."""
    return total(
        (value - values[0]).outer(b_a) for value, b_a in zip(values[1:], b[1:], strict=True)
    )


def _stress_change(
    F: Mat3,
    Fn: Mat3,
    P: Mat3,
    K: Mat3,
    mu: Scalar,
    lam: Scalar,
    hardening: Scalar,
    balancing: Scalar,
) -> Mat3:
    """Solves `D = stress(F - D K) - P` with the stiffness of linear elasticity, `2 mu I + lam C C`.

    `K` says how far a unit of stress moves `F`, given the nodes' masses. A tet so crushed or drawn
    out that the surface in it would soon fold hardens, by an energy of `J` and one of `|F|`. Moduli
    that merely grew with the strain would have no energy, and would throw a weight back higher.
    """
    C, Jn = F.cofactor(), Fn.det()
    sound = ramp(np.minimum(F.det(), Jn), *_CRUSHED) * ramp(Fn.dot(Fn), *_DRAWN_OUT)
    dense, taut = ramp(F.det(), *_DENSE), ramp(F.dot(F), *_TAUT)
    pull, push = (_PULL * hardening) * taut * taut, hardening * dense * dense
    R = stress(F, mu, lam) + pull * F - push * C - P
    mu, lam = mu + hardening * taut, lam + (2 / (_DENSE[0] - _DENSE[1]) * hardening) * dense
    E = (IDENTITY + (2.0 * mu) * K).symmetric_inverse()
    G = (1 / mu) * (C - C @ E)  # 2 C K E
    # Far from rest, nothing cancels the `mu C C` in the true stiffness.
    bulk = lam + mu * np.maximum(1 - sound, ramp(F.dot(F), *_STRAINED))
    D = (R - (bulk * G.dot(R) / (2 + bulk * G.dot(C))) * C) @ E

    # A stress with `P Fn^T` symmetric exerts no torque, which keeps angular momentum. The
    # correction divides by Jn, so it fades out in badly distorted tets.
    torque = total(a.cross(f) for a, f in zip(P + D, Fn, strict=True))
    torque = (0.5 * balancing * sound / np.maximum(Jn, _CRUSHED[0])) * torque
    return D + Mat3(*(torque.cross(c) for c in Fn.cofactor()))


def _kept(P: Mat3, F: Mat3, Fn: Mat3, relief: Scalar) -> Mat3:
    """The stress for the next substep. Pressure is too stiff to be kept whole.

    A tet forgets its stress as it flattens: gradually, or it would chatter under a steady load.
    """
    Cn = Fn.cofactor()
    kept: Mat3 = ramp(F.det(), *_FLAT) * (P - (relief * P.dot(Cn) / (Cn.dot(Cn) + 1e-12)) * Cn)
    return kept


@subroutine
def _solved(
    F: Mat3, Fn: Mat3, P: Mat3, K: Mat3, material: tuple[Scalar, ...], relief: Scalar
) -> tuple[Mat3, Mat3]:
    D = _stress_change(F, Fn, P, K, *material)
    return D, _kept(P + D, F, Fn, relief)


def relax_tets(
    places: Rows,
    moves: Rows,
    forces: Rows,
    corners: Columns,
    fill: Columns,
    stresses: Columns,
    step: Step,
    shears: Sequence[Scalar],
    sizes: Sequence[Scalar],
    fibre: Callable[..., tuple[list[Vec3], list[Vec3]]] | None = None,
    flow: Callable[[int, list[Vec3], Mat3], Dent] | None = None,
) -> None:
    """Moves the cells' nodes, and adds the kept stress to the next substep's forces.

    Each tet has a share of the shear modulus, and a size at rest; see `materials.failure`.
    """
    nodes = corners[:8]
    x = [Vec3(*places.get(node)[:3]) for node in nodes]
    rows = [moves.get(node) for node in nodes]
    d, inverse_mass = [Vec3(*row[:3]) for row in rows], [row[3] for row in rows]
    force, share, per_cell = [ZERO] * 8, fill[0], 1 / step.cell
    if fibre:
        d, force = fibre(x, d, inverse_mass)

    for t, (tet, shear, size) in enumerate(zip(lattice.TETS, shears, sizes, strict=True)):
        b = [Vec3(*gradient) for gradient in lattice.GRADIENTS[t].tolist()]
        volume = share * float(lattice.VOLUMES[t]) * (size * size)
        compliance = [step.courant_squared * volume * inverse_mass[a] for a in tet]
        Fn = (per_cell / size) * gradient_of([x[a] for a in tet], b)
        if dent := flow(t, b, Fn) if flow else None:
            b, Fn = dent.gradients, dent.deformation
        F = Fn + (per_cell / size) * gradient_of([d[a] for a in tet], b)
        K = (1 / size) * total(u * b_a.outer(b_a) for u, b_a in zip(compliance, b, strict=True))
        P = Mat3.of(stresses[9 * t : 9 * t + 9])
        moduli = slackened(1.0, step.lam, shear)
        if dent:
            moduli = secant(*moduli, sound_share(F, dent.limit))
        material = *moduli, shear * step.hardening, dent.balancing if dent else 1.0
        relief = step.relief + (1 - shear) * (_TORN_RELIEF - step.relief)
        D, P = _solved(F, Fn, P, K, material, relief)
        if dent:
            P = dent.keeping * P
        stresses[9 * t : 9 * t + 9] = P.entries()
        for a, u, b_a in zip(tet, compliance, b, strict=True):
            d[a] = d[a] - (step.cell * u) * D.apply(b_a)
            force[a] = force[a] - volume * P.apply(b_a)

    for a, node in enumerate(nodes):
        moves.set([*d[a], inverse_mass[a]], node)
        *before, spare = forces.get(node)
        forces.set([*(Vec3(*before) + force[a]), spare], node)
