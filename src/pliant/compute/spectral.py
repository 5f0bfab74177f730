"""Branch-free eigen and singular value decompositions, as element maths."""

import numpy as np

from pliant.compute.algebra import IDENTITY, Mat3, Scalar, Vec3, select, total

_TINY = 1e-150


def unit(v: Vec3) -> Vec3:
    """The direction of `v`, or zero."""
    return (1 / (v.norm() + 1e-30)) * v


def _rotation(pp: Scalar, qq: Scalar, pq: Scalar) -> tuple[Scalar, Scalar]:
    """The cosine and tangent of the Jacobi rotation that zeroes `pq`."""
    gap = qq - pp
    root = np.sqrt(gap * gap + 4 * pq * pq) + _TINY
    tangent = 2 * pq / (gap + select(gap < 0, -root, root))
    return 1 / np.sqrt(1 + tangent * tangent), tangent


def symmetric_eigen(m: Mat3, sweeps: int = 4) -> tuple[list[Scalar], list[Vec3]]:
    """Eigenvalues and right-handed eigenvectors, by cyclic Jacobi rotations."""
    diagonal, vectors = [m.a.x, m.b.y, m.c.z], list(IDENTITY)
    off = [m.b.z, m.a.z, m.a.y]  # Entry k couples the two axes other than k.
    for p, q, k in ((0, 1, 2), (1, 2, 0), (2, 0, 1)) * sweeps:
        c, t = _rotation(diagonal[p], diagonal[q], off[k])
        s = c * t
        diagonal[p], diagonal[q] = diagonal[p] - t * off[k], diagonal[q] + t * off[k]
        off[q], off[p], off[k] = c * off[q] - s * off[p], s * off[q] + c * off[p], 0.0
        vectors[p], vectors[q] = c * vectors[p] - s * vectors[q], s * vectors[p] + c * vectors[q]
    return diagonal, vectors


def positive_part(m: Mat3) -> Mat3:
    """A symmetric matrix with its negative eigenvalues set to zero."""
    return total(
        (np.maximum(e, 0.0) * v).outer(v) for e, v in zip(*symmetric_eigen(m), strict=True)
    )


def positive_part_2x2(pp: Scalar, qq: Scalar, pq: Scalar) -> tuple[Scalar, Scalar, Scalar]:
    c, t = _rotation(pp, qq, pq)
    s, first, second = c * t, np.maximum(pp - t * pq, 0.0), np.maximum(qq + t * pq, 0.0)
    return c * c * first + s * s * second, s * s * first + c * c * second, c * s * (second - first)


def signed_svd(F: Mat3) -> tuple[Mat3, Vec3, Mat3]:
    """`F = U diag(sigma) V^T` with `U` and `V` rotations. The smallest `sigma` has the sign."""
    squares, v = symmetric_eigen(F.T @ F)
    for p, q in ((0, 1), (1, 2), (0, 1)):
        swap = squares[p] < squares[q]
        squares[p], squares[q] = (
            np.maximum(squares[p], squares[q]),
            np.minimum(squares[p], squares[q]),
        )
        v[p], v[q] = select(swap, v[q], v[p]), select(swap, -v[p], v[q])
    V = Mat3(*v)
    a, b, c = F @ V
    first = unit(a)
    second = unit(b - first.dot(b) * first)
    third = first.cross(second)
    return Mat3(first, second, third), Vec3(first.dot(a), second.dot(b), third.dot(c)), V
