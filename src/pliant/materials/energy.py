"""What an elastic energy provides. Those listed in `registry` are compiled and tested."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from pliant.compute.algebra import Mat3, Scalar, Vec3, total

# The gradient by corner, and the Hessian's blocks in the order of `lower_blocks`.
Derivatives: TypeAlias = tuple[list[Vec3], list[Mat3]]


class Strains(NamedTuple):
    """Up to three measures of deformation. The gradient is `slopes @ stiffness @ values`."""

    values: Vec3
    slopes: list[Mat3]  # By corner. Each column is one measure's gradient.
    stiffness: Mat3

    @staticmethod
    def of_edges(values: Vec3, slopes: list[Mat3], stiffness: Mat3) -> "Strains":
        """From the slopes of all corners but the first, since a translation changes nothing."""
        return Strains(values, [-total(slopes), *slopes], stiffness)

    def derivatives(self) -> Derivatives:
        """With Gauss-Newton's Hessian."""
        slopes = self.slopes[1:]
        stiff = [slope @ self.stiffness for slope in slopes]
        gradient = [each.apply(self.values) for each in stiff]
        return from_edges(gradient, lambda a, b: slopes[a] @ stiff[b].T)


@dataclass(frozen=True)
class Energy:
    """Its functions are element maths of the corners' positions, the rest shape and the moduli.

    The Hessian is positive semi-definite. It is exact in an element that is free of stress.
    """

    name: str
    corners: int
    rest_fields: int
    moduli: int
    value: Callable[[list[Vec3], Sequence[Scalar], Sequence[Scalar]], Scalar]
    derivatives: Callable[[list[Vec3], Sequence[Scalar], Sequence[Scalar]], Derivatives]
    # What Live relaxes in cloth and rods. It must hold up in float32.
    strains: Callable[[list[Vec3], Sequence[Scalar], Sequence[Scalar]], Strains] | None = None
    # With `strains`: each modulus is in joules times metres to this power, or None if it is pure.
    lengths: tuple[int | None, ...] = ()


def lower_blocks(corners: int) -> list[tuple[int, int]]:
    return [(a, b) for a in range(corners) for b in range(a + 1)]


def from_edges(gradient: list[Vec3], block: Callable[[int, int], Mat3]) -> Derivatives:
    """Adds corner 0 to derivatives by the other corners, since a translation changes nothing."""
    count = len(gradient)
    inner = {(a, b): block(a, b) for a, b in lower_blocks(count)}
    rows = [[inner[a, b] if b <= a else inner[b, a].T for b in range(count)] for a in range(count)]
    first = [-sum(row[1:], row[0]) for row in rows]
    blocks = [-sum(first[1:], first[0])]
    for a in range(count):
        blocks += [first[a], *rows[a][: a + 1]]
    return [-sum(gradient[1:], gradient[0]), *gradient], blocks
