"""Compiles each energy into kernels that evaluate a run of elements in vector lanes."""

from collections.abc import Callable
from typing import Any, NamedTuple

from pliant.arrays import Array, Int32
from pliant.compute.algebra import Vec3
from pliant.compute.crew import Chunk, shared
from pliant.compute.elements import Sweep, element
from pliant.compute.host import FLOAT64_LANES
from pliant.compute.jit import kernel
from pliant.compute.ports import Columns, Rows
from pliant.materials.energy import Energy
from pliant.materials.registry import ENERGIES
from pliant.solvers.final.linear.assembly import scatter
from pliant.solvers.final.terms.batches import Batches

_RUNS = 1024 // FLOAT64_LANES  # In a chunk of values.
HESSIANS_AT_ONCE = 16 // FLOAT64_LANES  # Runs, whose blocks stay in the cache until scattered.


class Elements(NamedTuple):
    """In runs of lanes, but for the slots of their blocks."""

    nodes: Int32
    rest: Array
    moduli: Array
    slots: Int32
    batches: Batches


class Kernels(NamedTuple):
    """Each takes a crew, node rows and the elements."""

    value: Callable[..., None]  # Writes columns.
    gradient: Callable[..., None]  # Adds to node rows.
    hessian: Callable[..., None]  # Adds some runs' lower blocks, times a sign, through scratch.


def _named(name: str, function: Callable[..., None]) -> Callable[..., None]:
    function.__name__ = function.__qualname__ = name
    return function


def _sweep_of(name: str, each: Callable[..., None]) -> Sweep:
    return element(FLOAT64_LANES)(_named(f"{name}_each", each))


def _writing(name: str, each: Callable[..., None]) -> Callable[..., None]:
    sweep = _sweep_of(name, each)

    def part(chunk: Chunk, points: Array, own: Elements, out: Array) -> None:
        sweep(chunk.first, chunk.last, (points, own.nodes, own.rest, own.moduli, out))

    loop = shared(_named(f"{name}_part", part))

    def run(crew: Array, points: Array, own: Elements, out: Array) -> None:
        loop(crew, len(own.nodes), _RUNS, (points, own, out))

    return kernel(_named(name, run))


def _by_colour(name: str, part: Callable[..., None]) -> Callable[..., None]:
    """A kernel that shares out the batches of each colour in turn."""
    loop = shared(_named(f"{name}_part", part))

    def run(crew: Array, points: Array, own: Elements, out: Any) -> None:
        colours = own.batches.colours
        for colour in range(len(colours) - 1):
            spans = own.batches.spans[colours[colour] : colours[colour + 1]]
            loop(crew, len(spans), 1, (spans, points, own, out))

    return kernel(_named(name, run))


def _adding(name: str, each: Callable[..., None]) -> Callable[..., None]:
    sweep = _sweep_of(name, each)

    def part(chunk: Chunk, spans: Array, points: Array, own: Elements, out: Array) -> None:
        for k in range(chunk.first, chunk.last):
            sweep(spans[k, 0], spans[k, 1], (points, own.nodes, own.rest, own.moduli, out))

    return _by_colour(name, part)


class Scattering(NamedTuple):
    wanted: Array  # By run.
    sign: float
    scratch: Array  # By thread: columns for `HESSIANS_AT_ONCE`.
    blocks: Array


def _scattering(name: str, each: Callable[..., None]) -> Callable[..., None]:
    sweep = _sweep_of(name, each)

    def part(chunk: Chunk, spans: Array, points: Array, own: Elements, job: Scattering) -> None:
        out = job.scratch[chunk.member]
        for k in range(chunk.first, chunk.last):
            first = spans[k, 0]
            while first < spans[k, 1]:
                last, most = first, min(first + HESSIANS_AT_ONCE, spans[k, 1])
                while last < most and job.wanted[last]:
                    last += 1
                if last > first:
                    given = own.nodes[first:], own.rest[first:], own.moduli[first:]
                    sweep(0, last - first, (points, given[0], given[1], given[2], out))
                    slots = own.slots[FLOAT64_LANES * first : FLOAT64_LANES * last]
                    scatter(out, job.sign, slots, job.blocks)
                first = max(last, first + 1)

    return _by_colour(name, part)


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

    ways = (_writing, value), (_adding, gradient), (_scattering, hessian)
    return Kernels(*(made(f"{energy.name}_{each.__name__}", each) for made, each in ways))


def _evolution(energy: Energy) -> Callable[..., None]:
    """Its kernel writes new rest fields, and takes parameters in place of moduli."""

    def evolve(points: Rows, nodes: Columns, rest: Columns, own: Columns, out: Columns) -> None:
        assert energy.evolution
        x = [Vec3(*points.get(node)[:3]) for node in nodes[: energy.corners]]
        fields, parameters = rest[: energy.rest_fields], own[: energy.evolution.width]
        out[0:] = energy.evolution.update(x, fields, parameters)

    return _writing(f"{energy.name}_evolve", evolve)


KERNELS = {energy: _kernels(energy) for energy in ENERGIES}
EVOLUTIONS = {energy: _evolution(energy) for energy in ENERGIES if energy.evolution}
