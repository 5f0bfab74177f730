"""Compiles each energy into kernels that evaluate a run of elements in vector lanes."""

from collections.abc import Callable
from typing import Any, NamedTuple

from pliant.arrays import Array, Int32
from pliant.compute.algebra import Vec3
from pliant.compute.elements import element
from pliant.compute.host import FLOAT64_LANES
from pliant.compute.jit import kernel
from pliant.compute.ports import Columns, Rows
from pliant.materials.energy import Energy
from pliant.materials.registry import ENERGIES


class Kernels(NamedTuple):
    """Each takes node rows, then the elements' nodes, rest shapes and moduli, then its output."""

    value: Callable[..., None]
    gradient: Callable[..., None]  # Adds to node rows.
    hessian: Callable[..., None]  # Writes the lower blocks, row by row.


def _compile(name: str, each: Callable[..., None]) -> Callable[..., None]:
    each.__qualname__ = f"{name}_each"
    sweep = element(FLOAT64_LANES)(each)

    def run(points: Array, nodes: Int32, rest: Array, moduli: Array, out: Array) -> None:
        sweep(0, len(nodes), (points, nodes, rest, moduli, out))

    run.__name__ = run.__qualname__ = name
    return kernel(run)


def _kernels(energy: Energy) -> Kernels:
    """The compiler drops the arithmetic of the derivatives that a kernel does not store."""

    def given(points: Rows, nodes: Columns, rest: Columns, moduli: Columns) -> tuple[Any, Any, Any]:
        x = [Vec3(*points.get(node)[:3]) for node in nodes[: energy.corners]]
        return x, rest[: energy.rest_fields], moduli[: len(energy.units)]

    def value(points: Rows, nodes: Columns, rest: Columns, moduli: Columns, out: Columns) -> None:
        out[0] = energy.value(*given(points, nodes, rest, moduli))

    def gradient(points: Rows, nodes: Columns, rest: Columns, moduli: Columns, out: Rows) -> None:
        for corner, own in enumerate(energy.derivatives(*given(points, nodes, rest, moduli))[0]):
            out.add([*own, 0.0], nodes[corner])

    def hessian(points: Rows, nodes: Columns, rest: Columns, moduli: Columns, out: Columns) -> None:
        blocks = energy.derivatives(*given(points, nodes, rest, moduli))[1]
        out[0:] = [entry for m in blocks for entry in m.T.entries()]

    functions = value, gradient, hessian
    return Kernels(*(_compile(f"{energy.name}_{each.__name__}", each) for each in functions))


def _evolution(energy: Energy) -> Callable[..., None]:
    """Its kernel writes new rest fields, and takes parameters in place of moduli."""

    def evolve(points: Rows, nodes: Columns, rest: Columns, own: Columns, out: Columns) -> None:
        assert energy.evolution
        x = [Vec3(*points.get(node)[:3]) for node in nodes[: energy.corners]]
        fields, parameters = rest[: energy.rest_fields], own[: energy.evolution.width]
        out[0:] = energy.evolution.update(x, fields, parameters)

    return _compile(f"{energy.name}_evolve", evolve)


KERNELS = {energy: _kernels(energy) for energy in ENERGIES}
EVOLUTIONS = {energy: _evolution(energy) for energy in ENERGIES if energy.evolution}
