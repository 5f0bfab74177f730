"""A woven sheet's stretch and shear, after Baraff and Witkin (1998), with textbook scaling.

With `u` and `v` the deformed warp and weft, `e = |u| - 1` a strain and `g = u . v` the shear:

    k/2 (eu^2 + r^2 ev^2 + 2 nu r eu ev) + k a/3 (max(eu, 0)^3 + r^2 max(ev, 0)^3)
        + G/2 g^2 + G a/6 max(|g| - g0, 0)^3

for a unit of area, with `r^2` the weft's stiffness over the warp's. The last term is the jamming of
threads that have sheared past `g0`, without which a light pull on the bias would draw a fabric out
by a third. When `G` comes from the same modulus and Poisson ratio as `k`, and `r` is 1, small
strains are those of an isotropic plate, and the direction of the warp does not matter.
"""

from collections.abc import Sequence

import numpy as np

from pliant.arrays import Array
from pliant.compute.algebra import IDENTITY, Mat3, Scalar, Vec3
from pliant.compute.spectral import positive_part_2x2, unit
from pliant.materials.energy import (
    Derivatives,
    Energy,
    Relaxation,
    Settings,
    Strains,
    from_edges,
    own_or,
)
from pliant.materials.rest_shape import RestShape

_JAMS_AT = 0.2  # 11.5 degrees, beyond the 8 up to which a fabric's shear modulus is measured.


def membrane_rest(corners: Array, warp: Array | None = None, shrinks: Array | None = None) -> Array:
    """From rest positions (n, 3, 3): the warp and weft gradients of corners 1 and 2, the area, and
    the share of `shrink`.

    By default the warp runs up the mesh's own Z axis, or along X where a face is nearly level.
    """
    edges = corners[:, 1:] - corners[:, :1]
    normal = np.cross(edges[:, 0], edges[:, 1])
    double_area = np.linalg.norm(normal, axis=1, keepdims=True)
    normal /= double_area
    if warp is None:
        warp = np.where(abs(normal[:, 2:]) > 0.95, [1.0, 0, 0], [0.0, 0, 1])
    weft = np.cross(normal, warp)
    weft /= np.linalg.norm(weft, axis=1, keepdims=True)
    flat = edges @ np.stack([np.cross(weft, normal), weft], axis=2)
    shrinks = np.ones(len(flat)) if shrinks is None else shrinks
    return np.column_stack([np.linalg.inv(flat).reshape(-1, 4), 0.5 * double_area, shrinks])


def _shrunk(rest: Sequence[Scalar], shrink: Scalar) -> list[Scalar]:
    growth = 1 / (1 - shrink * rest[5])
    return [*(growth * each for each in rest[:4]), rest[4]]


def _threads(x: list[Vec3], rest: Sequence[Scalar]) -> tuple[Vec3, Vec3]:
    first, second = x[1] - x[0], x[2] - x[0]
    return rest[0] * first + rest[1] * second, rest[2] * first + rest[3] * second


def _jamming(g: Scalar, stiffening: Scalar) -> tuple[Scalar, Scalar]:
    """The shear beyond `g0`, and the factor by which that raises the secant modulus."""
    excess = np.maximum(abs(g) - _JAMS_AT, 0.0)
    return excess, 1 + 0.5 * stiffening * excess * excess / (excess + _JAMS_AT)


def _value(x: list[Vec3], rest: Sequence[Scalar], moduli: Sequence[Scalar]) -> Scalar:
    k, nu, shear, stiffening, r, shrink = moduli
    u, v = _threads(x, _shrunk(rest, shrink))
    eu, ev, g = u.norm() - 1, v.norm() - 1, u.dot(v)
    warp, weft = eu * eu, r * r * ev * ev
    cubes = warp * np.maximum(eu, 0.0) + weft * np.maximum(ev, 0.0)
    stretch = 0.5 * (warp + weft) + nu * r * eu * ev + stiffening * cubes * (1 / 3)
    excess = _jamming(g, stiffening)[0]
    sheared = 0.5 * g * g + stiffening * excess * excess * excess * (1 / 6)
    return rest[4] * (k * stretch + shear * sheared)


def _derivatives(x: list[Vec3], rest: Sequence[Scalar], moduli: Sequence[Scalar]) -> Derivatives:
    k, nu, shear, stiffening, r, shrink = moduli
    u, v = _threads(x, rest := _shrunk(rest, shrink))
    k, shear, nu = rest[4] * k, rest[4] * shear, r * nu
    eu, ev = u.norm() - 1, v.norm() - 1
    more_u, more_v = stiffening * np.maximum(eu, 0.0), stiffening * np.maximum(ev, 0.0)
    su = k * (eu * (1 + more_u) + nu * ev) / np.maximum(1 + eu, 1e-9)
    sv = k * (r * r * ev * (1 + more_v) + nu * eu) / np.maximum(1 + ev, 1e-9)
    excess, secant = _jamming(u.dot(v), stiffening)
    sg, shear = shear * secant * u.dot(v), shear * (1 + stiffening * excess)
    p, q = rest[0:2], rest[2:4]
    gradient = [p[a] * (su * u + sg * v) + q[a] * (sg * u + sv * v) for a in range(2)]

    # The Hessian is a material part along the threads, one for shear, and the stress, which
    # resists any turning. Compression is left out of the last, and so out of the first.
    su, sv, sg = positive_part_2x2(su, sv, sg)
    kuu, kvv = k * (1 + 2 * more_u), k * r * r * (1 + 2 * more_v)
    kuu, kvv, kuv = positive_part_2x2(kuu - su, kvv - sv, k * nu)
    warp, weft = ([w * unit(thread) for w in weights] for thread, weights in ((u, p), (v, q)))
    skew = [p[a] * v + q[a] * u for a in range(2)]

    def block(a: int, b: int) -> Mat3:
        turning = su * p[a] * p[b] + sv * q[a] * q[b] + sg * (p[a] * q[b] + q[a] * p[b])
        along = (kuu * warp[a] + kuv * weft[a]).outer(warp[b]) + (
            kuv * warp[a] + kvv * weft[a]
        ).outer(weft[b])
        return along + (shear * skew[a]).outer(skew[b]) + turning * IDENTITY

    return from_edges(gradient, block)


def _strains(x: list[Vec3], rest: Sequence[Scalar], moduli: Sequence[Scalar]) -> Strains:
    k, nu, shear, stiffening, r, shrink = moduli
    u, v = _threads(x, rest := _shrunk(rest, shrink))
    eu, ev = u.norm() - 1, v.norm() - 1
    kuu, kvv = (k * (1 + stiffening * np.maximum(e, 0.0)) for e in (eu, ev))
    kvv, nu = r * r * kvv, r * nu
    shear = shear * _jamming(u.dot(v), stiffening)[1]
    stiffness = rest[4] * Mat3.of([kuu, k * nu, 0.0, k * nu, kvv, 0.0, 0.0, 0.0, shear])
    warp, weft = unit(u), unit(v)
    slopes = [
        Mat3(p * warp, q * weft, p * v + q * u) for p, q in zip(rest[0:2], rest[2:4], strict=True)
    ]
    return Strains.of_edges(Vec3(eu, ev, u.dot(v)), slopes, stiffness)


def _elements(shape: RestShape, _settings: Settings) -> tuple[Array, Array]:
    return shape.faces, membrane_rest(shape.triangles, shape.warp, shape.face_shrinks)


def _moduli(settings: Settings) -> tuple[float, ...]:
    young, poisson, t = settings["young"], settings["poisson"], settings["thickness"]
    shear = own_or(settings, "shear_young", "young") * t
    shear /= 2 * (1 + own_or(settings, "shear_poisson", "poisson"))
    weft = (own_or(settings, "weft_young", "young") / young) ** 0.5
    stretch = young * t / (1 - poisson**2)
    return stretch, poisson, shear, settings["stretch_stiffening"], weft, settings["shrink"]


MEMBRANE = Energy(
    name="membrane",
    kind="cloth",
    corners=3,
    rest_fields=6,
    units=(-2, None, -2, None, None, None),
    elements=_elements,
    moduli=_moduli,
    value=_value,
    derivatives=_derivatives,
    relaxation=Relaxation(_strains, (1.0, 0.0, 0.5, 0.0, 1.0, 0.0)),
)
