"""The elastic energy of some bodies, and its assembly into a gradient and a Hessian."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pliant.arrays import Array
from pliant.compute.host import FLOAT64_LANES as LANES
from pliant.compute.jit import helper, kernel
from pliant.compute.ports import aligned_zeros, pack
from pliant.compute.team import Team
from pliant.geometry.vectors import Vector, add, dot, put, row, subtract
from pliant.materials.assignment import elements_of, firmness_of, moduli_of
from pliant.materials.energy import Energy
from pliant.materials.failure import Tears, slackened
from pliant.materials.fibre import FIBRE
from pliant.materials.neo_hookean import NEO_HOOKEAN
from pliant.model.model import BodyModel
from pliant.solvers.final.blocks import add_block, transposed
from pliant.solvers.final.elements import KERNELS
from pliant.solvers.final.pattern import AS_IS, TRANSPOSED, Pattern, block_slots, build_pattern

_STALE = 0.2
_BATCH = 384  # Elements whose derivatives stay in the cache until they are scattered.


@dataclass
class _Term:
    energy: Energy
    owners: Array
    places: Array  # Among its body's elements.
    firmness: Array
    nodes: Array
    slots: Array
    packed_nodes: Array
    unfailed_rest: Array
    rest: Array
    moduli: Array


class Elasticity:
    """Nodes are counted through `bodies` in turn. Only those that are `moving` get rows.

    Each row of `tied` is nodes that other springs join, and that get blocks too.
    """

    def __init__(self, bodies: Sequence[BodyModel], moving: Array, tied: Array, team: Team) -> None:
        self._bodies = bodies
        self._team = team
        self._points = aligned_zeros((len(moving), 4), np.float64)
        found: dict[Energy, list[tuple[Array, ...]]] = {}
        cliques, first = [], 0
        for index, body in enumerate(bodies):
            cliques.append(
                body.form.tets + first
            )  # A collider's tet has no energy but gets blocks.
            for energy, nodes, rest in [] if body.body.fixed else elements_of(body.body, body.form):
                own = np.full(len(nodes), index), np.arange(len(nodes)), firmness_of(body, nodes)
                found.setdefault(energy, []).append((nodes + first, rest, *own))
            first += len(body.form.rest)
        tables = {
            energy: [*map(np.concatenate, zip(*parts, strict=True))]
            for energy, parts in found.items()
        }
        self.pattern: Pattern = build_pattern(
            [np.concatenate(cliques), tied, *(t[0] for t in tables.values())], moving
        )
        self._terms = [self._term(energy, *table) for energy, table in tables.items()]
        self._known: tuple[Array | None, float] = None, 0.0
        self._kept = self._kept_at = np.zeros((0, 3))
        self._moduli: list[dict[Energy, tuple[float, ...]]] = []
        self._tears: Mapping[int, Tears] = {}

    def _term(self, energy: Energy, nodes: Array, rest: Array, *own: Array) -> _Term:
        order = np.argsort(self.pattern.rows[nodes].max(axis=1), kind="stable")
        nodes = nodes[order].astype(np.int32, "C")
        owners, places, firmness = (column[order] for column in own)
        slots, rest = block_slots(self.pattern, nodes), pack(rest[order], LANES, np.float64)
        packed = pack(nodes, LANES, np.int32)
        return _Term(energy, owners, places, firmness, nodes, slots, packed, rest, rest, rest[:0])

    def set_materials(
        self, values: Sequence[Mapping[str, Any]], tears: Mapping[int, Tears]
    ) -> None:
        """From each body's inputs. Fibres are set after it."""
        moduli = [moduli_of(body.body, own) for body, own in zip(self._bodies, values, strict=True)]
        if moduli == self._moduli and all(own is self._tears.get(k) for k, own in tears.items()):
            return
        for term in self._terms:
            table = np.array([own[term.energy] for own in moduli])[term.owners]
            pure = np.array([power is None for power in term.energy.lengths] or [False])
            table *= np.where(pure, 1, term.firmness[:, None])
            if tears and term.energy is NEO_HOOKEAN:
                table = _failed(term, table, tears)
            term.moduli = pack(table, LANES, np.float64)
        self._moduli, self._tears, self._known = moduli, tears, (None, 0.0)

    def set_fibres(self, moduli: Mapping[int, Array]) -> None:
        """By body and tet."""
        for term in (term for term in self._terms if term.energy is FIBRE):
            table = np.empty((len(term.owners), FIBRE.moduli))
            for index, own in moduli.items():
                table[term.owners == index] = own[term.places[term.owners == index]]
            term.moduli, self._known = pack(table, LANES, np.float64), (None, 0.0)

    def _evaluate(self, function: Any, term: _Term, batch: slice, fields: int) -> Array:
        blocks = slice(batch.start // LANES, batch.stop // LANES)
        nodes = term.packed_nodes[blocks]
        out = np.empty((len(nodes), fields, LANES))
        function(self._points, nodes, term.rest[blocks], term.moduli[blocks], out)
        return out

    def energy(self, x: Array) -> float:
        if x is self._known[0]:  # Newton's method starts where its line search ended.
            return self._known[1]
        total, self._points[:, :3] = 0.0, x
        for term in self._terms:
            values = self._evaluate(KERNELS[term.energy].value, term, slice(0, 1 << 30), 1)
            total += values.ravel()[: len(term.nodes)].sum()
        self._known = x, float(total)
        return self._known[1]

    def assemble(self, x: Array, gradient: Array, fresh: bool) -> Array:
        """Adds to a gradient by node, and returns the Hessian's blocks.

        A solid's blocks are the dearest and change the least, so unless `fresh` ones are asked
        for, they are kept until its tets have changed shape noticeably. Sums are made in one
        order whatever the threads.
        """
        self._points[:, :3] = x
        solid = next((term for term in self._terms if term.energy is NEO_HOOKEAN), None)
        if solid is None:
            blocks = np.zeros((len(self.pattern.columns), 3, 3))
        else:
            if fresh or _largest_strain(solid.nodes, self._kept_at, x) > _STALE:
                self._kept, self._kept_at = np.zeros((len(self.pattern.columns), 3, 3)), x
                self._add(solid, gradient, self._kept, solid.slots)
            else:
                self._add(solid, gradient, self._kept, np.zeros((len(solid.nodes), 0), np.int32))
            blocks = self._kept.copy()
        for term in self._terms:
            if term is not solid:
                self._add(term, gradient, blocks, term.slots)
        return blocks

    def _add(self, term: _Term, gradient: Array, blocks: Array, slots: Array) -> None:
        kernels, fields = KERNELS[term.energy], 3 * term.nodes.shape[1] + 9 * slots.shape[1]
        function, size = (
            (kernels.derivatives, _BATCH) if slots.size else (kernels.gradient, 8 * _BATCH)
        )
        batches = [slice(first, first + size) for first in range(0, len(term.nodes), size)]
        results = self._team.map(
            lambda batch: self._evaluate(function, term, batch, fields), batches
        )
        for batch, out in zip(batches, results, strict=True):
            _scatter(out.ravel(), term.nodes[batch], slots[batch], gradient, blocks)


def _failed(term: _Term, moduli: Array, tears: Mapping[int, Tears]) -> Array:
    """Gives the term's failed tets their new rest volumes, and returns its moduli."""
    shares, sizes = np.ones((2, len(term.owners)))
    for index, own in tears.items():
        places = term.places[mine := term.owners == index]
        shares[mine], sizes[mine] = own.shares[places], own.sizes[places]
    factors = np.column_stack([*[1 / sizes] * 9, sizes**3])
    term.rest = term.unfailed_rest * pack(factors, LANES, np.float64)
    return np.column_stack(slackened(moduli[:, 0], moduli[:, 1], shares))


@kernel
def _largest_strain(tets: Array, before: Array, after: Array) -> float:
    """The largest change in an edge from a tet's first corner, as a share of its length."""
    largest = 0.0
    for tet in range(len(tets)):
        for corner in range(1, 4):
            edge = subtract(row(before, tets[tet, corner]), row(before, tets[tet, 0]))
            change = subtract(
                subtract(row(after, tets[tet, corner]), row(after, tets[tet, 0])), edge
            )
            largest = max(largest, dot(change, change) / dot(edge, edge))
    return math.sqrt(largest)


@helper
def _lane(values: Array, first: int) -> Vector:
    """Three fields of one element. Unsigned indices are not checked for a sign."""
    return (
        values[np.uint64(first)],
        values[np.uint64(first + LANES)],
        values[np.uint64(first + 2 * LANES)],
    )


@kernel
def _scatter(values: Array, nodes: Array, slots: Array, gradient: Array, blocks: Array) -> None:
    corners, count = nodes.shape[1], slots.shape[1]
    for element in range(len(nodes)):
        first = element // LANES * LANES * (3 * corners + 9 * count) + element % LANES
        for corner in range(corners):
            node = nodes[element, corner]
            put(gradient, node, add(row(gradient, node), _lane(values, first)))
            first += 3 * LANES
        for k in range(count):
            slot = slots[element, k]
            m = (
                _lane(values, first),
                _lane(values, first + 3 * LANES),
                _lane(values, first + 6 * LANES),
            )
            if slot & AS_IS:
                add_block(blocks, slot >> 2, m)
            if slot & TRANSPOSED:
                add_block(blocks, slot >> 2, transposed(m))
            first += 9 * LANES
