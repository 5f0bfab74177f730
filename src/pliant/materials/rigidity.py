"""The orthogonality energy that keeps an affine body rigid (Lan et al. 2022).

It is scaled so that `rigidity` is the body's Young's modulus.
"""

from pliant.compute.algebra import IDENTITY, Mat3, Scalar, Vec3
from pliant.materials.isotropic import isotropic_tet


def energy(F: Mat3, rigidity: Scalar) -> Scalar:
    strain = F.T @ F - IDENTITY
    return 0.125 * rigidity * strain.dot(strain)


def stress(F: Mat3, rigidity: Scalar) -> Mat3:
    return (0.5 * rigidity) * (F @ (F.T @ F - IDENTITY))


def spectrum(sigma: Vec3, rigidity: Scalar) -> tuple[Mat3, Vec3, Vec3]:
    x, y, z = sigma
    k = 0.5 * rigidity
    xx, yy, zz = (k * (3 * s * s - 1) for s in sigma)
    even = k * Vec3(y * y + z * z - 1, z * z + x * x - 1, x * x + y * y - 1)
    odd = k * Vec3(y * z, z * x, x * y)
    return Mat3.of([xx, 0.0, 0.0, 0.0, yy, 0.0, 0.0, 0.0, zz]), even - odd, even + odd


RIGIDITY = isotropic_tet(
    energy,
    stress,
    spectrum,
    name="rigidity",
    kind="rigid",
    units=(-3,),
    moduli=lambda settings: (settings["rigidity"],),
)
