"""The elastic energy of some bodies, and its assembly into a gradient and a Hessian."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from pliant.arrays import Array, arange
from pliant.compute.crew import Crew
from pliant.compute.host import FLOAT64_LANES as LANES
from pliant.compute.ports import aligned_zeros, pack, unpack
from pliant.materials.energy import Energy
from pliant.materials.failure import Tears, slackened
from pliant.materials.fibre import FIBRE
from pliant.model.elements import (
    elements_of,
    evolution_parameters,
    firmness_of,
    settings_in,
)
from pliant.model.model import BodyModel
from pliant.scene.body import Kind
from pliant.solvers.final.linear.assembly import move_rows, sum_blocks, widen
from pliant.solvers.final.linear.sparsity import Pattern, block_slots, build_pattern
from pliant.solvers.final.terms.batches import Batches, build_batches
from pliant.solvers.final.terms.element_kernels import EVOLUTIONS, KERNELS, Elements
from pliant.solvers.final.terms.hessians import Hessian, KeptHessian
from pliant.solvers.final.terms.term import Assembly, Term

_CLOTHS: WeakKeyDictionary[BodyModel, list[tuple[Energy, Array, Array]]] = WeakKeyDictionary()


@dataclass
class _EnergyElements:
    energy: Energy
    owners: Array
    places: Array  # Among its body's elements.
    firmness: Array
    nodes: Array
    slots: Array
    batches: Batches
    packed_nodes: Array
    evolves: Array  # The rest are in lanes too.
    parameters: Array
    modelled_rest: Array
    unfailed_rest: Array
    rest: Array
    moduli: Array
    shrinkage: Array | float = 1.0  # What failure does to each rest field.
    hessian: Hessian = field(init=False)

    @property
    def elements(self) -> Elements:
        return Elements(self.packed_nodes, self.rest, self.moduli, self.slots, self.batches)

    def forget_hessian(self) -> None:
        if isinstance(self.hessian, KeptHessian):
            self.hessian.is_void = True


def _elements(body: BodyModel) -> list[tuple[Energy, Array, Array]]:
    """Cloth's are dear to find, and an island is built anew whenever its company changes."""
    if body.body.fixed or body in _CLOTHS:
        return _CLOTHS.get(body, [])
    found: list[tuple[Energy, Array, Array]] = [*elements_of(body.body, body.rest_shape)]
    if body.body.kind is Kind.CLOTH:
        _CLOTHS[body] = found
    return found


class Elasticity(Term):
    """Nodes are counted through `bodies` in turn. Only those that are `moving` get rows.

    Each row of the tables `joined` is nodes that other terms join, and that get blocks too.
    """

    def __init__(
        self, bodies: Sequence[BodyModel], moving: Array, joined: Sequence[Array], crew: Crew
    ) -> None:
        self._bodies = bodies
        self._crew = crew
        # The lanes that pad a last block work on a spare row.
        self._points, self._sums = aligned_zeros((2, len(moving) + 1, 4), np.float64)
        found: dict[Energy, list[tuple[Array, ...]]] = {}
        cliques, first = [], 0
        for index, body in enumerate(bodies):
            # A collider's tet has no energy but gets blocks.
            cliques.append(body.discrete.tets + first)
            for energy, nodes, rest in _elements(body):
                owners, places = np.full(len(nodes), index, np.int64), arange(len(nodes))
                own = nodes + first, rest, owners, places, firmness_of(body, nodes)
                found.setdefault(energy, []).append(own)
            first += len(body.discrete.positions)
        tables = {
            energy: [*map(np.concatenate, zip(*parts, strict=True))]
            for energy, parts in found.items()
        }
        self.pattern: Pattern = build_pattern(
            [np.concatenate(cliques), *joined, *(t[0] for t in tables.values())], moving
        )
        self._parts = [self._part(energy, *table) for energy, table in tables.items()]
        self._known: tuple[Array | None, float] = None, 0.0
        self._blocks = np.zeros((len(self.pattern.columns), 3, 3))
        self._evolving = [part for part in self._parts if part.evolves.any()]
        self._moduli: list[list[tuple[float, ...]]] = []
        self._tears: Mapping[int, Tears] = {}
        kept = [part for part in self._parts if part.energy.kept_until]
        self._kept = np.zeros((len(kept), *self._blocks.shape))
        for part, blocks in zip(kept, self._kept, strict=True):
            part.hessian = KeptHessian(part.energy, part.elements, crew, blocks)
        for part in self._parts:
            if not part.energy.kept_until:
                part.hessian = Hessian(part.energy, part.elements, crew)

    def _part(self, energy: Energy, nodes: Array, rest: Array, *columns: Array) -> _EnergyElements:
        order = np.argsort(self.pattern.rows[nodes].max(axis=1), kind="stable")
        nodes = nodes[order].astype(np.int32, "C")
        owners, places, firmness = (column[order] for column in columns)
        slots, rest = block_slots(self.pattern, nodes), pack(rest[order], LANES, np.float64)
        spare = np.full((-len(nodes) % LANES, nodes.shape[1]), len(self.pattern.rows), np.int64)
        packed = pack(np.concatenate([nodes, spare]), LANES, np.int32)
        own = [evolution_parameters(body.body, energy) for body in self._bodies]
        idle = (0.0,) * (energy.evolution.width if energy.evolution else 0)
        evolves = pack(np.array([[each is not None] for each in own])[owners], LANES, np.bool_)
        table = np.array([each or idle for each in own])[owners]
        parameters = pack(table, LANES, np.float64) if evolves.any() else rest[:0]
        return _EnergyElements(
            energy,
            owners,
            places,
            firmness,
            nodes,
            slots,
            build_batches(packed),
            packed,
            evolves,
            parameters,
            rest,
            rest,
            rest,
            rest[:0],
        )

    def set_materials(
        self, values: Sequence[Mapping[str, Any]], tears: Mapping[int, Tears]
    ) -> None:
        """From each body's inputs. Fibres are set after it.

        No Hessian outlives this, so a frame does not depend on whether the run was resumed.
        """
        self.forget_hessians()
        settings = [settings_in(b.body, own) for b, own in zip(self._bodies, values, strict=True)]
        moduli = [[part.energy.moduli(own) for own in settings] for part in self._parts]
        if moduli == self._moduli and all(own is self._tears.get(k) for k, own in tears.items()):
            return
        self._moduli, self._tears, self._known = moduli, tears, (None, 0.0)
        for part, by_body in zip(self._parts, moduli, strict=True):
            pure = np.array([power is None for power in part.energy.units])
            table = np.array(by_body)[part.owners] * np.where(pure, 1, part.firmness[:, None])
            if tears and part.energy.can_fail:
                table = _failed(part, table, tears)
            part.moduli = pack(table, LANES, np.float64)

    def forget_hessians(self) -> None:
        for part in self._parts:
            part.forget_hessian()

    def evolve(self, x: Array) -> None:
        """Lets the rest shapes flow, at a pose that has been accepted."""
        for part in self._evolving:
            widen(crew := self._crew.ready, len(x), x, self._points)
            given = crew, self._points, part.elements._replace(moduli=part.parameters)
            EVOLUTIONS[part.energy](*given, out := np.empty_like(part.rest))
            self._set_rest(part, np.where(part.evolves, out / part.shrinkage, part.unfailed_rest))

    def _set_rest(self, part: _EnergyElements, rest: Array) -> None:
        part.unfailed_rest, part.rest, self._known = rest, rest * part.shrinkage, (None, 0.0)
        part.forget_hessian()

    def _evolving_elements(self) -> Iterator[tuple[_EnergyElements, tuple[int, str], Array]]:
        """Each such body and energy, with the rows of its elements in their own order."""
        for part in self._evolving:
            for index in np.unique(part.owners[unpack(part.evolves)[: len(part.owners), 0]]):
                rows = np.flatnonzero(part.owners == index)
                yield part, (int(index), part.energy.name), rows[np.argsort(part.places[rows])]

    def evolved(self) -> dict[tuple[int, str], Array]:
        """The rest fields that can change, by body and by the energy's name."""
        found = self._evolving_elements()
        return {key: unpack(part.unfailed_rest)[rows] for part, key, rows in found}

    def set_evolved(self, stored: Callable[[int, str], Any]) -> None:
        """What is missing or does not fit is as it was modelled."""
        tables = {id(part): unpack(part.modelled_rest).copy() for part in self._evolving}
        for part, key, rows in self._evolving_elements():
            table, evolution = tables[id(part)], part.energy.evolution
            if evolution and np.shape(rest := stored(*key)) == table[rows].shape:
                fields = arange(table.shape[1])[evolution.fields]
                table[np.ix_(rows, fields)] = rest[:, fields]
        for part in self._evolving:
            self._set_rest(part, pack(tables[id(part)][: len(part.owners)], LANES, np.float64))

    def set_fibres(self, moduli: Mapping[int, Array]) -> None:
        """By body and tet."""
        for part in (part for part in self._parts if part.energy is FIBRE):
            table = np.empty((len(part.owners), len(FIBRE.units)))
            for index, own in moduli.items():
                table[part.owners == index] = own[part.places[part.owners == index]]
            part.moduli, self._known = pack(table, LANES, np.float64), (None, 0.0)
            part.forget_hessian()

    def value(self, x: Array) -> float:
        if x is self._known[0]:  # Newton's method starts where its line search ended.
            return self._known[1]
        total, crew = 0.0, self._crew.ready
        widen(crew, len(x), x, self._points)
        for part in self._parts:
            values = np.empty((len(part.packed_nodes), 1, LANES))
            KERNELS[part.energy].value(crew, self._points, part.elements, values)
            total += values.ravel()[: len(part.nodes)].sum()
        self._known = x, float(total)
        return self._known[1]

    def stiffness_of(self, energy: Energy, x: Array) -> Array:
        """The blocks of one energy's Hessian."""
        blocks = np.zeros_like(self._blocks)
        widen(self._crew.ready, len(x), x, self._points)
        for part in self._parts:
            if part.energy is energy:
                Hessian.add(part.hessian, part.elements, self._points, blocks)
        return blocks

    def assemble(self, x: Array, system: Assembly) -> None:
        system.blocks = self.derivatives(x, system.gradient)

    def derivatives(self, x: Array, gradient: Array) -> Array:
        """Adds to a gradient by node, and returns the Hessian's blocks until the next call."""
        points, blocks, crew = self._points, self._blocks, self._crew.ready
        widen(crew, len(x), x, points)
        for part in self._parts:
            KERNELS[part.energy].gradient(crew, points, part.elements, self._sums)
            if isinstance(part.hessian, KeptHessian):
                part.hessian.renew(part.elements, points)
        move_rows(crew, len(x), self._sums, gradient)
        sum_blocks(crew, len(blocks), self._kept, blocks)
        for part in self._parts:
            if not isinstance(part.hessian, KeptHessian):
                part.hessian.add(part.elements, points, blocks)
        return blocks


def _failed(part: _EnergyElements, moduli: Array, tears: Mapping[int, Tears]) -> Array:
    """Gives the failed tets their new rest volumes, and returns its moduli."""
    shares, sizes = np.ones((2, len(part.owners)))
    for index, own in tears.items():
        places = part.places[mine := part.owners == index]
        shares[mine], sizes[mine] = own.shares[places], own.sizes[places]
    factors = np.column_stack([*[1 / sizes] * 9, sizes**3])
    part.shrinkage = pack(factors, LANES, np.float64)
    part.rest = part.unfailed_rest * part.shrinkage
    return np.column_stack([*slackened(moduli[:, 0], moduli[:, 1], shares), moduli[:, 2:]])
