"""Compiles each energy into kernels that evaluate a run of elements in vector lanes."""

from collections.abc import Callable
from typing import NamedTuple

from pliant.arrays import Array
from pliant.compute.algebra import Scalar, Vec3
from pliant.compute.elements import element
from pliant.compute.host import FLOAT64_LANES
from pliant.compute.jit import kernel
from pliant.compute.ports import Columns, Rows
from pliant.materials.energy import Energy
from pliant.materials.registry import ENERGIES


class Kernels(NamedTuple):
    """Each takes node rows, then the elements' nodes, rest shapes and moduli, then its output."""

    value: Callable[..., None]
    gradient: Callable[..., None]
    derivatives: Callable[..., None]  # Writes the gradient, then the lower blocks row by row.


def _compile(
    energy: Energy, name: str, evaluate: Callable[..., list[Scalar]]
) -> Callable[..., None]:
    def each(points: Rows, nodes: Columns, rest: Columns, moduli: Columns, out: Columns) -> None:
        x = [Vec3(*points.get(node)[:3]) for node in nodes[: energy.corners]]
        out[0:] = evaluate(x, rest[: energy.rest_fields], moduli[: energy.moduli])

    each.__qualname__ = f"{energy.name}_{name}_each"
    sweep = element(FLOAT64_LANES)(each)

    def run(points: Array, nodes: Array, rest: Array, moduli: Array, out: Array) -> None:
        sweep(0, len(nodes), (points, nodes, rest, moduli, out))

    run.__name__ = run.__qualname__ = f"{energy.name}_{name}"
    return kernel(run)


def _kernels(energy: Energy) -> Kernels:
    def derivatives(*args: list[Scalar]) -> list[Scalar]:
        gradient, blocks = energy.derivatives(*args)
        return [
            *(entry for g in gradient for entry in g),
            *(entry for m in blocks for entry in m.T.entries()),
        ]

    return Kernels(
        _compile(energy, "value", lambda *args: [energy.value(*args)]),
        # The compiler drops the arithmetic of the blocks that are not stored.
        _compile(energy, "gradient", lambda *args: derivatives(*args)[: 3 * energy.corners]),
        _compile(energy, "derivatives", derivatives),
    )


KERNELS = {energy: _kernels(energy) for energy in ENERGIES}
