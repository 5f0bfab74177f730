"""The elastic energy of some bodies, and its assembly into a gradient and a Hessian."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pliant.arrays import Array, arange
from pliant.compute.host import FLOAT64_LANES as LANES
from pliant.compute.ports import aligned_zeros, pack
from pliant.compute.team import Team
from pliant.materials.energy import Energy
from pliant.materials.failure import Tears, slackened
from pliant.materials.fibre import FIBRE
from pliant.materials.neo_hookean import NEO_HOOKEAN
from pliant.materials.plate import PLATE
from pliant.model.elements import elements_of, firmness_of, moduli_of
from pliant.model.model import BodyModel
from pliant.solvers.final.linear.assembly import add_rows, measure_changes, scatter, widen
from pliant.solvers.final.linear.sparsity import Pattern, block_slots, build_pattern
from pliant.solvers.final.terms.element_kernels import KERNELS

# The Hessians that are kept, until an edge has changed by this share of its length.
_KEPT = {NEO_HOOKEAN: 0.2, FIBRE: 0.2, PLATE: 0.5}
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
    kept: Array | None = None  # Its Hessian, if that is one to keep,
    kept_at: Array | None = None  # and the node rows at which it was found.


class Elasticity:
    """Nodes are counted through `bodies` in turn. Only those that are `moving` get rows.

    Each row of `tied` is nodes that other springs join, and that get blocks too.
    """

    def __init__(self, bodies: Sequence[BodyModel], moving: Array, tied: Array, team: Team) -> None:
        self._bodies = bodies
        self._team = team
        # The lanes that pad a last block work on a spare row.
        self._points, self._sums = aligned_zeros((2, len(moving) + 1, 4), np.float64)
        found: dict[Energy, list[tuple[Array, ...]]] = {}
        cliques, first = [], 0
        for index, body in enumerate(bodies):
            cliques.append(
                body.discrete.tets + first
            )  # A collider's tet has no energy but gets blocks.
            for energy, nodes, rest in (
                [] if body.body.fixed else elements_of(body.body, body.discrete)
            ):
                own = (
                    np.full(len(nodes), index, np.int64),
                    arange(len(nodes)),
                    firmness_of(body, nodes),
                )
                found.setdefault(energy, []).append((nodes + first, rest, *own))
            first += len(body.discrete.positions)
        tables = {
            energy: [*map(np.concatenate, zip(*parts, strict=True))]
            for energy, parts in found.items()
        }
        self.pattern: Pattern = build_pattern(
            [np.concatenate(cliques), tied, *(t[0] for t in tables.values())], moving
        )
        self._terms = [self._term(energy, *table) for energy, table in tables.items()]
        self._known: tuple[Array | None, float] = None, 0.0
        self._blocks = np.zeros((len(self.pattern.columns), 3, 3))
        self._moduli: list[dict[Energy, tuple[float, ...]]] = []
        self._tears: Mapping[int, Tears] = {}

    def _term(self, energy: Energy, nodes: Array, rest: Array, *own: Array) -> _Term:
        order = np.argsort(self.pattern.rows[nodes].max(axis=1), kind="stable")
        nodes = nodes[order].astype(np.int32, "C")
        owners, places, firmness = (column[order] for column in own)
        slots, rest = block_slots(self.pattern, nodes), pack(rest[order], LANES, np.float64)
        spare = np.full((-len(nodes) % LANES, nodes.shape[1]), len(self.pattern.rows), np.int64)
        packed = pack(np.concatenate([nodes, spare]), LANES, np.int32)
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
        total = 0.0
        widen(x, self._points)
        for term in self._terms:
            values = self._evaluate(KERNELS[term.energy].value, term, slice(0, 1 << 30), 1)
            total += values.ravel()[: len(term.nodes)].sum()
        self._known = x, float(total)
        return self._known[1]

    def assemble(self, x: Array, gradient: Array, fresh: bool) -> Array:
        """Adds to a gradient by node, and returns the Hessian's blocks, which the next call reuses.

        Those of solids, fibres and bending are the dearest and change the least, so unless `fresh`
        ones are asked for, they are kept until an element has turned or changed shape noticeably.
        Sums are made in one order whatever the threads.
        """
        points, blocks = self._points, self._blocks
        widen(x, points)
        self._sums.fill(0)
        for term in self._terms:
            given = term.packed_nodes, term.rest, term.moduli
            KERNELS[term.energy].gradient(points, *given, self._sums)
        add_rows(self._sums, gradient)
        kept = [self._kept(term, fresh) for term in self._terms if term.energy in _KEPT]
        if len(kept) < 2:
            blocks[:] = kept[0] if kept else 0
        for index, own in enumerate(kept[1:]):
            np.add(blocks if index else kept[0], own, out=blocks)
        for term in self._terms:
            if term.energy not in _KEPT:
                self._add_hessian(term, blocks)
        return blocks

    def _kept(self, term: _Term, fresh: bool) -> Array:
        if term.kept is None or term.kept_at is None:
            term.kept = np.empty_like(self._blocks)
        elif not fresh:
            changes = np.empty((len(term.packed_nodes), 1, LANES))
            measure_changes(term.kept_at, self._points, term.packed_nodes, changes)
            if changes.max() <= _KEPT[term.energy] ** 2:
                return term.kept
        term.kept[:], term.kept_at = 0, self._points.copy()
        self._add_hessian(term, term.kept)
        return term.kept

    def _add_hessian(self, term: _Term, blocks: Array) -> None:
        function, fields = KERNELS[term.energy].hessian, 9 * term.slots.shape[1]
        batches = [slice(first, first + _BATCH) for first in range(0, len(term.nodes), _BATCH)]
        results = self._team.map(
            lambda batch: self._evaluate(function, term, batch, fields), batches
        )
        for batch, out in zip(batches, results, strict=True):
            scatter(out.ravel(), term.slots[batch], blocks)


def _failed(term: _Term, moduli: Array, tears: Mapping[int, Tears]) -> Array:
    """Gives the term's failed tets their new rest volumes, and returns its moduli."""
    shares, sizes = np.ones((2, len(term.owners)))
    for index, own in tears.items():
        places = term.places[mine := term.owners == index]
        shares[mine], sizes[mine] = own.shares[places], own.sizes[places]
    factors = np.column_stack([*[1 / sizes] * 9, sizes**3])
    term.rest = term.unfailed_rest * pack(factors, LANES, np.float64)
    return np.column_stack(slackened(moduli[:, 0], moduli[:, 1], shares))
