"""The elastic energy of some bodies, and its assembly into a gradient and a Hessian."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pliant.arrays import Array
from pliant.compute.host import FLOAT64_LANES as LANES
from pliant.compute.jit import kernel
from pliant.compute.ports import aligned_zeros, pack
from pliant.compute.team import Team
from pliant.materials.assignment import elements_of, moduli_of
from pliant.materials.energy import Energy
from pliant.model.model import BodyModel
from pliant.solvers.final.elements import KERNELS
from pliant.solvers.final.pattern import Pattern, block_slots, build_pattern

_BATCH = 512  # Elements whose derivatives stay in the cache until they are scattered.


@dataclass
class _Term:
    energy: Energy
    owners: Array
    nodes: Array
    slots: Array
    packed_nodes: Array
    rest: Array
    moduli: Array


class Elasticity:
    """Nodes are counted through `bodies` in turn. Only those that are `moving` get rows."""

    def __init__(self, bodies: Sequence[BodyModel], moving: Array, team: Team) -> None:
        self._bodies, self._team, self._points = bodies, team, aligned_zeros((len(moving), 4), np.float64)
        found: dict[Energy, list[tuple[Array, Array, Array]]] = {}
        cliques, first = [], 0
        for index, body in enumerate(bodies):
            cliques.append(body.form.tets + first)  # A collider's tet has no energy but gets blocks.
            for energy, nodes, rest in [] if body.body.fixed else elements_of(body.body, body.form):
                found.setdefault(energy, []).append((np.full(len(nodes), index), nodes + first, rest))
            first += len(body.form.rest)
        tables = {energy: [*map(np.concatenate, zip(*parts, strict=True))] for energy, parts in found.items()}
        self.pattern: Pattern = build_pattern([np.concatenate(cliques), *(t[1] for t in tables.values())], moving)
        self._terms = [self._term(energy, *table) for energy, table in tables.items()]
        self._moduli: list[dict[Energy, tuple[float, ...]]] = []

    def _term(self, energy: Energy, owners: Array, nodes: Array, rest: Array) -> _Term:
        order = np.argsort(self.pattern.rows[nodes].max(axis=1), kind="stable")
        nodes = nodes[order].astype(np.int32, "C")
        packed = pack(nodes, LANES, np.int32), pack(rest[order], LANES, np.float64)
        return _Term(energy, owners[order], nodes, block_slots(self.pattern, nodes), *packed, np.zeros(0))

    def set_materials(self, values: Sequence[Mapping[str, Any]]) -> bool:
        """From each body's inputs. Says whether anything changed."""
        moduli = [moduli_of(body.body, own) for body, own in zip(self._bodies, values, strict=True)]
        if moduli == self._moduli:
            return False
        for term in self._terms:
            term.moduli = pack(np.array([own[term.energy] for own in moduli])[term.owners], LANES, np.float64)
        self._moduli = moduli
        return True

    def _batches(self, x: Array, size: int) -> list[tuple[_Term, slice]]:
        self._points[:, :3] = x
        return [(t, slice(first, first + size)) for t in self._terms for first in range(0, len(t.nodes), size)]

    def _evaluate(self, function: Any, term: _Term, batch: slice, fields: int) -> Array:
        blocks = slice(batch.start // LANES, batch.stop // LANES)
        nodes = term.packed_nodes[blocks]
        function(self._points, nodes, term.rest[blocks], term.moduli[blocks], out := np.empty((len(nodes), fields, LANES)))
        return out

    def energy(self, x: Array) -> float:
        total = 0.0
        for term, batch in self._batches(x, 1 << 30):
            total += self._evaluate(KERNELS[term.energy].value, term, batch, 1).ravel()[: len(term.nodes)].sum()
        return float(total)

    def assemble(self, x: Array, gradient: Array, blocks: Array) -> None:
        """Adds to a gradient by node and to the Hessian's blocks, in one order for any threads."""

        def evaluate(job: tuple[_Term, slice]) -> Array:
            term, batch = job
            fields = 3 * term.nodes.shape[1] + 9 * term.slots.shape[1]
            return self._evaluate(KERNELS[term.energy].derivatives, term, batch, fields)

        jobs = self._batches(x, _BATCH)
        for (term, batch), out in zip(jobs, self._team.map(evaluate, jobs), strict=True):
            _scatter(out, term.nodes[batch], term.slots[batch], gradient, blocks)


@kernel
def _scatter(out: Array, nodes: Array, slots: Array, gradient: Array, blocks: Array) -> None:
    corners = nodes.shape[1]
    for element in range(len(nodes)):
        values, lane = out[element // LANES], element % LANES
        for corner in range(corners):
            for axis in range(3):
                gradient[np.uint32(nodes[element, corner]), axis] += values[3 * corner + axis, lane]
        for k in range(slots.shape[1]):
            slot, first = slots[element, k], 3 * corners + 9 * k
            if slot < 0:
                continue
            down, across = (1, 3) if slot & 1 else (3, 1)
            for i in range(3):
                for j in range(3):
                    blocks[np.uint32(slot >> 1), i, j] += values[np.uint32(first + down * i + across * j), lane]
