"""The stress of neo-Hookean tets, apart from their pressure."""

from pliant.arrays import Array, Int32
from pliant.compute.jit import kernel
from pliant.geometry.vectors import add, cross, dot, row, scale, subtract

_LEAST_VOLUME = 0.05  # Of its own at rest. A tet that is flatter has no area to bear a stress on.


@kernel
def add_tet_stresses(
    x: Array, tets: Int32, rest: Array, moduli: Array, bulk: float, tensors: Array
) -> float:
    """Adds each tet's Cauchy stress times its volume to its nodes, and gives the elastic energy.

    `moduli` are of shear, and `bulk` is the first Lame constant over that.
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
