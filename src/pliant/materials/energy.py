"""What an elastic energy provides. Those listed in `registry` are compiled and tested."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from pliant.arrays import Array
from pliant.compute.algebra import Mat3, Scalar, Vec3, total
from pliant.materials.rest_shape import RestShape

# The gradient by corner, and the Hessian's blocks in the order of `lower_blocks`.
Derivatives: TypeAlias = tuple[list[Vec3], list[Mat3]]
Settings: TypeAlias = Mapping[str, Any]  # A body's, by name, with those of the frame in hand.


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


class Evolution(NamedTuple):
    """How an element's rest fields change for good, as they do in plastic flow.

    `update` is element maths of the corners, the rest fields and the parameters, and gives the new
    rest fields. Solvers apply it only to poses that they have accepted.
    """

    update: Callable[[list[Vec3], Sequence[Scalar], Sequence[Scalar]], Sequence[Scalar]]
    width: int  # The number of its parameters, which have no unit.
    parameters: Callable[[Settings], tuple[float, ...] | None]  # None for a body that has it off.
    is_optional: bool = True  # Whether a body that has it off still has the elements.
    fields: Any = slice(None)  # An index of the rest fields that it changes.


class Relaxation(NamedTuple):
    """What Live needs to relax the elements of cloth and rods."""

    strains: Callable[[list[Vec3], Sequence[Scalar], Sequence[Scalar]], Strains]  # In float32.
    # Typical ones, scaled so that the first is 1. With none, they differ too much between bodies.
    unit_moduli: tuple[float, ...] | None
    bends: bool = False  # If it does not, it carries the body's weight,
    bears: bool = True  # unless it only holds a ghost.
    # Whether it is so limp that it may be relaxed in only some substeps, and needs a viscosity.
    is_limp: bool = False
    is_usual: bool = True  # Whether most bodies of its kind have it.
    caution: float = 0.1  # How much the update of an element that turns fast is under-relaxed.


@dataclass(frozen=True, eq=False)
class Energy:
    """`value` and `derivatives` are element maths of the corners, the rest fields and the moduli.

    The Hessian is positive semi-definite. It is exact in an element that is free of stress.
    """

    name: str
    kind: str  # Of the bodies that have it.
    corners: int
    rest_fields: int
    # Each modulus is in joules times metres to this power, or None if it is a pure number.
    units: tuple[int | None, ...]
    elements: Callable[[RestShape, Settings], tuple[Array, Array] | None]  # Nodes and rest fields.
    moduli: Callable[[Settings], tuple[float, ...]]
    value: Callable[[list[Vec3], Sequence[Scalar], Sequence[Scalar]], Scalar]
    derivatives: Callable[[list[Vec3], Sequence[Scalar], Sequence[Scalar]], Derivatives]
    relaxation: Relaxation | None = None
    evolution: Evolution | None = None
    # Within a step, Final keeps a dear Hessian until an edge has changed by this share.
    kept_until: float | None = None
    can_fail: bool = False  # Whether its tets go slack past `fail_stretch`.


def own_or(settings: Settings, name: str, otherwise: str) -> float:
    """A setting that is the same as another unless it is set."""
    return settings[otherwise] if settings[name] is None else settings[name]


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
