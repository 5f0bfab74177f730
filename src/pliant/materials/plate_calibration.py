"""Takes from each triangle of a plate the stiffness that an irregular mesh adds to it.

Hinge angles give a triangle's curvature exactly only where it forms a parallelogram with each
neighbour. Elsewhere a uniform curvature `u` is read as `u + E u`. The errors cancel in the mean,
but their energy does not, however fine the mesh. So a triangle's stiffness `D` is replaced by a
`D'` for which `D' + E^T D' E` is `D` again.

A curvature is given by its three coefficients of `t t^T`, with `t` across each edge.
"""

import numpy as np

from pliant.arrays import Array, units

_LASTING = 0.85  # The share of the errors' energy that the nodes cannot relax away, as measured.
_ROUNDS = 4  # More would let a sliver go limp.
_REGULAR = 1e-4  # A smaller error is rounding.


def calibrated(corners: Array, neighbours: Array) -> tuple[Array, Array]:
    """By hinge: a factor on its weight, and what stands for the squared cosine of the other two.

    `corners` have the shape (n, 6, 3), and `neighbours` is the triangle beyond each hinge.
    """
    across, errors = _errors(corners)
    true = _squared_cosines(across, across)
    stiffness = true + 1e-6 * np.eye(3)
    if abs(errors).max() < _REGULAR:
        return np.ones((len(true), 3)), true[:, [1, 2, 0], [2, 0, 1]]
    root = np.linalg.cholesky(stiffness)
    inverse = np.linalg.inv(root)
    # These turn a curvature into a neighbour's terms.
    duals = _transposed(inverse) @ inverse
    turns = [duals[n] @ _squared_cosines(across[n], across) for n in neighbours.T]
    for _ in range(_ROUNDS):
        own = _transposed(errors) @ stiffness @ errors
        beside = (
            _transposed(turn) @ own[n] @ turn for turn, n in zip(turns, neighbours.T, strict=True)
        )
        felt = stiffness + _LASTING * sum(beside, own) / 4
        ratios, axes = np.linalg.eigh(inverse @ felt @ _transposed(inverse))
        easing = root @ (axes / np.sqrt(ratios.clip(1e-3))[:, None]) @ _transposed(axes) @ inverse
        stiffness = easing @ stiffness @ _transposed(easing)
    factors = np.sqrt(np.einsum("fii->fi", stiffness))
    return factors, (stiffness / factors[:, None] / factors[:, :, None])[:, [1, 2, 0], [2, 0, 1]]


def _transposed(matrices: Array) -> Array:
    return matrices.swapaxes(1, 2)


def _squared_cosines(first: Array, second: Array) -> Array:
    return np.asarray((first @ _transposed(second)) ** 2)


def _errors(corners: Array) -> tuple[Array, Array]:
    """The way across each edge, and `E`, from the hinge angles of a quadratic surface."""
    start, end = corners[:, [1, 2, 0]], corners[:, [2, 0, 1]]
    along, middle = units(end - start), (start + end) / 2
    quarter = ((end - middle) ** 2).sum(axis=2)

    def placed(tips: Array) -> tuple[Array, Array, Array]:
        offset = ((tips - middle) * along).sum(axis=2)
        arm = tips - middle - offset[:, :, None] * along
        return offset, np.linalg.norm(arm, axis=2), units(arm)

    (p, h, across), (q, k, _) = placed(corners[:, :3]), placed(corners[:, 3:])
    q = np.where((corners[:, :3] == corners[:, 3:]).all(axis=2), -p, q)
    twist = 2 * (p - q) / (h + k)
    bow = ((p * p - quarter) / h + (q * q - quarter) / k) / (h + k)
    normal, tangential = across @ _transposed(across), along @ _transposed(across)
    read = normal**2 + twist[:, :, None] * normal * tangential + bow[:, :, None] * tangential**2
    return across, read - np.eye(3)
