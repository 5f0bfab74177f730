"""How one cloth's nodes are joined on a frame, and the form that a solver is then given."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, least_in
from pliant.geometry.rotations import rotation_matrix
from pliant.model.bodies.garment import Garment, drawn_back, torn, welded
from pliant.model.constraints.joints import distances_to_joints
from pliant.model.model import Model


class Topology(NamedTuple):
    """It counts in the open form, with which the shot starts."""

    is_closed: Array  # By pair of nodes that are sewn together.
    is_cut: Array  # By corner of a face: the side that starts there.
    # By node, where it was at the last weld. Contact measures the cloth's own gaps there.
    places: Array
    pattern: Array  # By face, as it has been fitted.


class Cloth:
    """`corners` has the node at each corner of the open form, or -1 where the face is gone."""

    def __init__(self, start: Model, index: int, topology: Topology | None = None) -> None:
        self._start, self.index, self.body = start, index, start.bodies[index]
        base = self.body.discrete
        assert isinstance(base, Garment)
        self.base, pins = base, start.pins[self.body.nodes]
        closed, cut = np.zeros(len(base.pairs), np.bool_), np.zeros(base.faces.shape, np.bool_)
        places, pattern = start.positions[self.body.nodes], base.rest_shape.triangles
        self.topology = own = topology or Topology(closed, cut, places, pattern)
        sewn, self.nodes, self.faces = welded(
            replace(base, pattern=own.pattern), own.is_closed, pins
        )
        form, self.sewn_nodes = torn(sewn, own.is_cut[self.faces].ravel())
        self.corners = np.full(base.faces.shape, -1, np.int64)
        self.corners[self.faces], self.pins = form.faces, pins[least_in(self.nodes, -pins)]
        self.places = drawn_back(
            self.joined(own.places)[self.sewn_nodes], form.faces, self.sewn_nodes
        )
        at = self.body.at_start
        local = (self.places - at.location - (0, 0, self.body.lift)) @ rotation_matrix(at.rotation)
        self.form = replace(form, positions=local) if topology else base
        self.places = self.places if topology else places
        # On the start frame. A weld is where its pin was, or else its side that is nearer a joint.
        ranks = np.where(pins > 0, -pins, distances_to_joints(start, index))
        self.modelled = places[least_in(self.nodes, ranks)][self.sewn_nodes]

    @property
    def is_airtight(self) -> bool:
        """Whether it is sewn, if it has seams, and not torn."""
        is_sewn = self.topology.is_closed.any() or not len(self.base.pairs)
        return is_sewn and len(self.sewn_nodes) == len(self.pins)

    def is_like(self, other: Cloth, *, exactly: bool = False) -> bool:
        if exactly:
            return all(map(np.array_equal, self.topology, other.topology))
        return len(self.sewn_nodes) == len(other.sewn_nodes)

    def with_more(self, closing: Array, cuts: Array) -> Cloth:
        is_closed, is_cut, *rest = self.topology
        return Cloth(self._start, self.index, Topology(is_closed | closing, is_cut | cuts, *rest))

    def sewn_at(self, x: Array, pattern: Array) -> Cloth:
        """Just after a weld. `pattern` is by the faces that are left."""
        whole = self.topology.pattern.copy()
        whole[self.faces] = pattern
        start, is_pinned = self._start.positions, self._start.pins[self.body.nodes, None] > 0
        places = np.where(is_pinned, start[self.body.nodes], x[self.nodes])
        return Cloth(self._start, self.index, self.topology._replace(places=places, pattern=whole))

    def sparing(self, closing: Array, cuts: Array, is_spared: Array) -> tuple[Array, Array]:
        """The changes that led to it, less those at some of its nodes."""
        at_corners = np.append(is_spared, False)[self.corners]
        closing = closing & ~is_spared[self.nodes[self.base.pairs[:, 0]]]
        return closing, cuts & ~at_corners & ~np.roll(at_corners, -1, axis=1)

    def joined(self, values: Array) -> Array:
        """From the open form's nodes to the welded ones. A pin has its own way."""
        weights = self.base.volumes + 1e-300
        weights = (
            np.where(self._start.pins[self.body.nodes] == 1, 1e15, 1) * weights / weights.max()
        )
        sums = [np.bincount(self.nodes, weights * axis) for axis in values.T]
        return np.column_stack(sums) / np.bincount(self.nodes, weights)[:, None]

    def olds_in(self, earlier: Cloth) -> Array:
        """For each node, the one that it comes from."""
        olds = earlier.nodes[least_in(self.nodes)][self.sewn_nodes]
        olds[self.form.faces] = earlier.corners[self.faces]
        return olds

    def changes_from(self, earlier: Cloth) -> Array:
        """By node, whether it has been welded or split since."""
        olds, is_left = self.olds_in(earlier), self.corners >= 0
        is_changed = np.bincount(olds)[olds] > 1
        new, old = self.corners[is_left], earlier.corners[is_left]
        is_changed[new[old != olds[new]]] = True
        return is_changed
