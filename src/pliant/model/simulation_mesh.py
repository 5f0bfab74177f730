"""The elements that a soft body is simulated with, and what can be measured on them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.geometry import stretch
from pliant.geometry.measures import areas_of, tet_volumes
from pliant.geometry.quality import edge_lengths
from pliant.geometry.topology import distinct
from pliant.scene.body import Kind

if TYPE_CHECKING:
    from pliant.geometry.embedding import Embedding
    from pliant.model.model import BodyModel, Model

SOFT = (Kind.SOLID, Kind.CLOTH, Kind.ROD)
_LEAST_AMOUNT = 1e-6  # Of the largest, so that a node among empty tets still has their mean.


@dataclass(frozen=True, eq=False)
class SimulationMesh:
    """Its measures take the nodes of any frame, in metres."""

    rest: Array  # The nodes, in the body's own space once scaled.
    elements: Array  # Rows of four nodes for a solid, three for cloth and two for a rod.
    amounts: Array  # The material in each element: a volume, an area or a length.
    held: Array  # By node, whether it is pinned, hooked or fixed.
    embedding: Embedding  # The mesh's vertices.
    pattern: Array | None = None  # By face of a cloth, its corners at rest, if not those in `rest`.

    @staticmethod
    def of(model: Model, body: BodyModel) -> SimulationMesh:
        discrete, kind = body.discrete, body.body.kind
        if kind is Kind.SOLID:
            elements, amounts = discrete.tets, discrete.tet_volumes
        elif kind is Kind.CLOTH:
            elements = discrete.faces
            amounts = areas_of(discrete.rest_shape.triangles)
        elif kind is Kind.ROD:
            elements = discrete.edges
            amounts = np.linalg.norm(np.diff(discrete.positions[elements], axis=1)[:, 0], axis=1)
        else:
            raise InputError(f"{body.body.label} is not a solid, a cloth or a rod.")
        # The solvers also hold nodes that carry nothing, which nobody pinned.
        held = (model.pins[body.nodes] == 1) & ((discrete.volumes > 0) | body.body.fixed)
        carried = discrete.embedding, discrete.pattern
        return SimulationMesh(discrete.positions, elements, amounts, held, *carried)

    def stored(self) -> dict[str, Array]:
        return {
            "rest": self.rest,
            "elements": self.elements.astype(np.int32),
            "amounts": self.amounts.astype(np.float32),
            "held": self.held,
        } | ({} if self.pattern is None else {"pattern": self.pattern})

    @staticmethod
    def restored(arrays: Mapping[str, Array], embedding: Embedding, nodes: int) -> SimulationMesh:
        """Raises `ValueError` or `KeyError` unless the arrays suit a body of so many nodes."""
        rest, elements, amounts, held = (arrays[n] for n in ("rest", "elements", "amounts", "held"))
        fits = (rest.shape, held.shape, amounts.shape) == ((nodes, 3), (nodes,), elements.shape[:1])
        is_joined = elements.shape[1:] in ((2,), (3,), (4,)) and elements.dtype.kind == "i"
        pattern = arrays.get("pattern")
        fits &= pattern is None or pattern.shape == (len(elements), 3, 3)
        if not (fits and is_joined and elements.min() >= 0 and elements.max() < nodes):
            raise ValueError
        return SimulationMesh(rest, elements, amounts, held.astype(bool), embedding, pattern)

    @property
    def has_tets(self) -> bool:
        return bool(self.elements.shape[1] == 4)

    @cached_property
    def edges(self) -> Array:
        """Each pair of nodes that an element joins, once."""
        ends = np.column_stack(np.triu_indices(self.elements.shape[1], 1))
        pairs = self.elements[:, ends].reshape(-1, 2)
        return pairs[distinct(pairs)[0]]

    @cached_property
    def inverses(self) -> Array:
        if self.pattern is None:
            return stretch.rest_inverses(self.rest, self.elements)
        return stretch.pattern_inverses(self.pattern)

    @cached_property
    def shares(self) -> Array:
        """How much each element counts in the mean around a node."""
        return np.maximum(self.amounts / self.amounts.max(), _LEAST_AMOUNT)

    def strain(self, nodes: Array) -> Array:
        """By element, the principal stretch that is furthest from 1."""
        return stretch.dominant(stretch.extremes(nodes, self.elements, self.inverses))

    def stretch(self, nodes: Array) -> Array:
        """By vertex, the same of the mean over the material around it."""
        corners, count = self.elements.ravel(), len(self.rest)
        shares = np.repeat(self.shares, self.elements.shape[1])
        totals = np.maximum(np.bincount(corners, shares, count), 1e-300)
        by_corner = stretch.extremes(nodes, self.elements, self.inverses).repeat(
            self.elements.shape[1], axis=0
        )
        by_node = np.column_stack(
            [np.bincount(corners, shares * each, count) / totals for each in by_corner.T]
        )
        carried = self.embedding
        if carried.nodes.shape[1] > 4:  # A hair is as stretched as its first guide.
            return stretch.dominant(by_node[carried.nodes[:, 0]])
        return stretch.dominant(np.einsum("vc,vcs->vs", carried.weights, by_node[carried.nodes]))

    def _tets(self) -> Array:
        if not self.has_tets:
            raise InputError("only a solid has tets.")
        return self.elements

    def quality(self) -> Array:
        """By tet at rest, its mean ratio: 1 if it is regular, and near 0 if it is a sliver."""
        tets = self._tets()
        squares = (edge_lengths(self.rest, tets) ** 2).sum(axis=1)
        return np.asarray(12 * np.cbrt(3 * tet_volumes(self.rest, tets)) ** 2 / squares)

    def fill(self) -> Array:
        """By tet, the share of it that is inside the body."""
        return np.asarray(self.amounts / tet_volumes(self.rest, self._tets())).clip(0, 1)
