"""The sums over nodes and tets that read-outs need."""

import math

from pliant.arrays import Array, Int32
from pliant.compute.jit import kernel
from pliant.geometry.vectors import add, cross, dot, put, row, scale, subtract

# Vectors of a body's moments. Places count from its first node. The last has its kinetic energy,
# and its mass times its depth along gravity.
CENTRE, VELOCITY, MOMENTUM, SECOND, ENERGIES, MOMENTS = 0, 1, 2, 3, 6, 7
_LEAST_VOLUME = 0.05  # Of its own at rest. A tet that is flatter has no area to bear a stress on.


@kernel
def add_tet_stresses(
    x: Array, tets: Int32, rest: Array, moduli: Array, bulk: float, tensors: Array
) -> float:
    """Adds each tet's Cauchy stress times its volume to its nodes, and gives the elastic energy.

    It omits the pressure. `moduli` are of shear, and `bulk` is the first Lame constant over that.
    """
    energy = 0.0
    for tet in range(len(tets)):
        own, first = rest[tet], row(x, tets[tet, 0])
        a, b = subtract(row(x, tets[tet, 1]), first), subtract(row(x, tets[tet, 2]), first)
        c = subtract(row(x, tets[tet, 3]), first)
        u = add(add(scale(own[0], a), scale(own[3], b)), scale(own[6], c))  # The columns of F.
        v = add(add(scale(own[1], a), scale(own[4], b)), scale(own[7], c))
        w = add(add(scale(own[2], a), scale(own[5], b)), scale(own[8], c))
        volume, weight = dot(u, cross(v, w)), moduli[tet] * own[9]
        shape = 0.5 * (dot(u, u) + dot(v, v) + dot(w, w) - 3) - (volume - 1)
        energy += weight * (shape + 0.5 * (bulk + 1) * (volume - 1) ** 2)
        share = weight / max(volume, _LEAST_VOLUME)
        for column, (i, j) in enumerate(((0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2))):
            entry = share * (u[i] * u[j] + v[i] * v[j] + w[i] * w[j])
            for corner in range(4):
                tensors[tets[tet, corner], column] += entry
    return energy


@kernel
def von_mises(tensors: Array, volumes: Array, stresses: Array) -> None:
    """By node, from the diagonal and then the shears of its stress times its volume."""
    for node in range(len(volumes)):
        normal, shear = row(tensors, 2 * node), row(tensors, 2 * node + 1)
        mean = (normal[0] + normal[1] + normal[2]) / 3
        normal = subtract(normal, (mean, mean, mean))
        squared = 1.5 * dot(normal, normal) + 3 * dot(shear, shear)
        stresses[node] = math.sqrt(squared) / (volumes[node] + 1e-300)


@kernel
def add_moments(
    firsts: Array, owners: Array, weights: Array, x: Array, v: Array, gravity: Array, sums: Array
) -> None:
    """`weights` are by node: its share of its body's mass, and the mass that forces move."""
    for node in range(len(owners)):
        own, share, mass = MOMENTS * owners[node], weights[node, 0], weights[node, 1]
        place, speed = subtract(row(x, node), row(x, firsts[owners[node]])), row(v, node)
        energies = 0.5 * mass * dot(speed, speed), mass * dot(row(x, node), row(gravity, 0)), 0.0
        arm = scale(share, place)
        for field, part in (
            (CENTRE, arm),
            (VELOCITY, scale(share, speed)),
            (MOMENTUM, cross(arm, speed)),
            (SECOND, scale(arm[0], place)),
            (SECOND + 1, scale(arm[1], place)),
            (SECOND + 2, scale(arm[2], place)),
            (ENERGIES, energies),
        ):
            put(sums, own + field, add(row(sums, own + field), part))
