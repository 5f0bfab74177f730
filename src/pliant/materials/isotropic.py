"""Tets of an isotropic material, whose Hessian has an analytic eigensystem (Smith et al. 2019)."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from pliant.arrays import Array
from pliant.compute.algebra import Mat3, Scalar, Vec3
from pliant.compute.spectral import positive_part, signed_svd
from pliant.materials.energy import Derivatives, Energy, Settings, from_edges
from pliant.materials.rest_shape import RestShape

# From the principal stretches and the moduli: the second derivatives by those stretches, then the
# eigenvalues of the three twists and of the three flips, each about the axis of its index.
Spectrum: TypeAlias = Callable[..., tuple[Mat3, Vec3, Vec3]]


def tet_rest(corners: Array, volumes: Array) -> Array:
    """From rest positions (n, 4, 3): the shape gradients of corners 1 to 3, then the volume."""
    gradients = np.linalg.inv(corners[:, 1:] - corners[:, :1]).swapaxes(1, 2)
    return np.column_stack([gradients.reshape(-1, 9), volumes])


def deformation(x: list[Vec3], rest: Sequence[Scalar]) -> Mat3:
    return Mat3(x[1] - x[0], x[2] - x[0], x[3] - x[0]) @ Mat3.of(rest).T


def every_tet(shape: RestShape, _settings: Settings) -> tuple[Array, Array]:
    return shape.tets, tet_rest(shape.positions[shape.tets], shape.tet_volumes)


def isotropic_tet(
    density: Callable[..., Scalar], stress: Callable[..., Mat3], spectrum: Spectrum, **declared: Any
) -> Energy:
    """`declared` are the fields of the energy that do not follow from its being one of tets."""

    def value(x: list[Vec3], rest: Sequence[Scalar], material: Sequence[Scalar]) -> Scalar:
        return rest[9] * density(deformation(x, rest), *material)

    def derivatives(
        x: list[Vec3], rest: Sequence[Scalar], material: Sequence[Scalar]
    ) -> Derivatives:
        moduli = zip(material, declared["units"], strict=True)
        F, scaled = deformation(x, rest), [m if unit is None else rest[9] * m for m, unit in moduli]
        U, sigma, V = signed_svd(F)
        scaling, twists, flips = spectrum(sigma, *scaled)
        A = [list(column) for column in positive_part(scaling)]
        twist, flip = ([0.5 * np.maximum(e, 0.0) for e in modes] for modes in (twists, flips))
        along, across = (
            [f + sign * t for f, t in zip(flip, twist, strict=True)] for sign in (1, -1)
        )
        b = [list(gradient) for gradient in V.T @ Mat3.of(rest)]

        def entry(p: list[Scalar], q: list[Scalar], i: int, j: int) -> Scalar:
            if i != j:
                return A[i][j] * (p[i] * q[j]) + across[3 - i - j] * (p[j] * q[i])
            j, k = (i + 1) % 3, (i + 2) % 3
            return A[i][i] * (p[i] * q[i]) + along[k] * (p[j] * q[j]) + along[j] * (p[k] * q[k])

        def block(first: int, second: int) -> Mat3:
            entries = [entry(b[first], b[second], i, j) for j in range(3) for i in range(3)]
            return U @ Mat3.of(entries) @ U.T

        return from_edges(list(stress(F, *scaled) @ Mat3.of(rest)), block)

    declared.setdefault("elements", every_tet)
    return Energy(corners=4, rest_fields=10, value=value, derivatives=derivatives, **declared)
