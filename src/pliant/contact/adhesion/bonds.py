"""Where sticky colliders hold bodies: taking hold, turning with the collider, and letting go.

A bond lets go when the body has been drawn out by more than the break distance, that is, when a
landmark on its surface is that much farther from the bond than it is at rest. The rule knows no
forces, so solvers agree on it however stiff their bonds are.

A squashed solid bulges, which also carries landmarks away. So each bond on a solid watches the
point straight across the body from it. That point's height counts in full, and where it has come
nearer by some factor, the other landmarks may be farther by the same factor.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, arange, units
from pliant.contact.adhesion.landmarks import landmarks_of
from pliant.geometry.measures import area_vectors
from pliant.model.constraints.table import Constraints, triangle_axes, weighted
from pliant.model.inputs import Inputs
from pliant.model.model import BodyModel, Model
from pliant.scene.body import Body, Kind

_LEAST_ACROSS = 3  # Bonds along a collider that is smaller than a cell, so that it can turn a body.
_STRAIGHT = 0.7  # The least cosine at which a point counts as across the body.


class AdhesiveBonds(NamedTuple):
    """The sum of `weights * x[nodes]` runs from the collider's point to the body's."""

    nodes: Array  # (bonds, 16) int32, of the whole model.
    weights: Array  # (bonds, 16). The body's sum to 1, and the collider's to -1.
    offset: Array  # (bonds, 3): what that vector should stay.
    body: Array  # Of the scene's bodies.
    collider: Array
    anchors: Array  # (bonds, 3): the nodes of the collider whose triangle the offset turns with,
    local: Array  # and the offset in that triangle's axes.
    across: Array  # The point of the body's landmarks that is opposite, or -1.
    squash: Array  # The factor by which the body was squashed when the bond was made.

    @staticmethod
    def none() -> AdhesiveBonds:
        nodes, anchors = np.zeros((0, 16), np.int32), np.zeros((0, 3), np.int32)
        body, collider, across = np.zeros((3, 0), np.int32)
        weights, offset, local, squash = (np.zeros((0, *row)) for row in ((16,), (3,), (3,), ()))
        return AdhesiveBonds(nodes, weights, offset, body, collider, anchors, local, across, squash)

    @staticmethod
    def joined(tables: Sequence[AdhesiveBonds]) -> AdhesiveBonds:
        return AdhesiveBonds(*map(np.concatenate, zip(*tables, strict=True)))

    @staticmethod
    def recalled(memory: Mapping[str, Array], prefix: str) -> AdhesiveBonds:
        """From a `State.memory`, which may have none."""
        if prefix + "nodes" not in memory:
            return AdhesiveBonds.none()
        return AdhesiveBonds(*(memory[prefix + name] for name in AdhesiveBonds._fields))

    def remembered(self, prefix: str) -> dict[str, Array]:
        return {prefix + name: array for name, array in self._asdict().items()}

    def taken(self, rows: Array) -> AdhesiveBonds:
        return AdhesiveBonds(*(column[rows] for column in self))

    def turned(self, positions: Array) -> Array:
        """The offsets, for the colliders' nodes at these positions."""
        return np.einsum("ha,hax->hx", self.local, triangle_axes(positions[self.anchors]))


def rows_of(model: Model, bonds: AdhesiveBonds) -> Constraints:
    is_second = _owners(model, bonds.nodes) != bonds.body[:, None]
    bodies = np.column_stack([bonds.body, bonds.collider])
    return Constraints.of(bonds.nodes, bonds.weights, is_second, bodies, bonds.anchors, bonds.local)


def is_sticky(body: Body) -> bool:
    return body.kind is Kind.COLLIDER and body.sticky


def is_moving(body: Body) -> bool:
    return body.kind is not Kind.COLLIDER and not body.fixed


def body_weights(model: Model, bonds: AdhesiveBonds) -> Array:
    """The weights, less the collider's."""
    return bonds.weights * (_owners(model, bonds.nodes) == bonds.body[:, None])


def updated(
    model: Model,
    bonds: AdhesiveBonds,
    nodes: Array,
    weights: Array,
    positions: Array,
    inputs: Inputs,
    offsets: Array,
) -> AdhesiveBonds:
    """The bonds for the next frame, given the pairs that touch at the end of this one.

    Pairs are in the form of bonds, but either way round and between any bodies. `offsets` are the
    vectors that they would keep: along their normals, and no shorter than their resting gaps, or a
    bond would pull against the contact beside it.
    """
    if not any(map(is_sticky, model.scene.bodies)):
        return bonds
    touching = _touching(model, nodes, weights, offsets)
    both = AdhesiveBonds.joined([bonds._replace(offset=bonds.turned(positions)), touching])
    is_new = arange(len(both.body)) >= len(bonds.body)
    couples, kept = (
        both.body.astype(np.int64) * len(model.bodies) + both.collider,
        [AdhesiveBonds.none()],
    )
    for couple in np.unique(couples):
        rows = np.flatnonzero(couples == couple)
        kept.append(_renewed(model, both.taken(rows), is_new[rows], positions, inputs))
    return AdhesiveBonds.joined(kept)


def _owners(model: Model, nodes: Array) -> Array:
    return np.searchsorted([body.nodes.stop for body in model.bodies], nodes, "right")


def _heaviest(values: Array, weights: Array) -> Array:
    return np.take_along_axis(values, abs(weights).argmax(axis=1)[:, None], axis=1)[:, 0]


def _touching(model: Model, nodes: Array, weights: Array, offsets: Array) -> AdhesiveBonds:
    """The pairs of a sticky collider and a point that can move, as bonds yet to be anchored."""
    owners, bodies = _owners(model, nodes), model.scene.bodies
    sticky, moving = (np.array([*map(test, bodies)])[owners] for test in (is_sticky, is_moving))
    free = moving & (model.pins[nodes] < 1) & (abs(weights) > 1e-3)
    rows = np.flatnonzero((sticky & (weights != 0)).any(axis=1) & free.any(axis=1))
    nodes, owners, sticky, moving = nodes[rows], owners[rows], sticky[rows], moving[rows]
    signs = np.sign((weights[rows] * moving).sum(axis=1, keepdims=True))
    weights, offset = signs * weights[rows], signs * offsets[rows]
    body, collider = (_heaviest(owners, weights * own).astype(np.int32) for own in (moving, sticky))
    anchors, across = np.zeros((len(rows), 3), np.int32), np.full(len(rows), -1, np.int32)
    return AdhesiveBonds(
        nodes.astype(np.int32),
        weights.astype(np.float64),
        offset,
        body,
        collider,
        anchors,
        np.zeros_like(offset),
        across,
        np.ones(len(rows)),
    )


def _renewed(
    model: Model, bonds: AdhesiveBonds, is_new: Array, positions: Array, inputs: Inputs
) -> AdhesiveBonds:
    """For one body and one collider."""
    body, collider = model.bodies[bonds.body[0]], model.bodies[bonds.collider[0]]
    marks, own = landmarks_of(body), body_weights(model, bonds)
    rest = np.zeros_like(positions)
    rest[body.nodes] = body.discrete.positions
    spots = weighted(bonds.nodes, own, rest)
    reach = np.ptp(collider.embedding.apply(model.positions[collider.nodes]), axis=0).max()
    cells = (spots - body.discrete.positions[0]) / min(marks.spacing, reach / _LEAST_ACROSS)
    rows = _vacant(cells, is_new, np.linalg.norm(bonds.offset, axis=1))
    bonds, is_new, own, spots = bonds.taken(rows), is_new[rows], own[rows], spots[rows]

    # The points as they are and at rest, and where each bond wants its spot to be.
    points, at_rest = (marks.points.apply(x[body.nodes]) for x in (positions, rest))
    opening = weighted(bonds.nodes, bonds.weights, positions) - bonds.offset
    wanted = weighted(bonds.nodes, own, positions) - opening
    joined = (
        marks.parts[_heaviest(bonds.nodes, own) - body.nodes.start, None]
        == marks.parts[marks.points.nodes[:, 0]]
    )
    if is_new.any():
        _anchor(collider, bonds, is_new, bonds.weights - own, positions)
        if body.body.kind is Kind.SOLID:
            bonds.across[is_new] = _across(
                points, wanted[is_new], bonds.offset[is_new], joined[is_new]
            )

    has_across, way = bonds.across >= 0, points[bonds.across] - wanted
    depth = np.linalg.norm(at_rest[bonds.across] - spots, axis=1)
    height = abs(np.einsum("hx,hx->h", way, units(bonds.offset)))
    squash = (depth / (np.linalg.norm(way, axis=1) + 1e-300))[has_across].max(initial=1)
    bonds.squash[is_new] = squash
    if not (limit := inputs.bodies[bonds.collider[0]]["break_distance"]):
        return bonds

    now, before = (
        np.linalg.norm(marked[marks.spread] - held[:, None], axis=2)
        for marked, held in ((points, wanted), (at_rest, spots))
    )
    longer = (now - np.maximum(bonds.squash, squash)[:, None] * before) * joined[:, marks.spread]
    drawn = [longer.max(axis=1), (height - depth) * has_across, np.linalg.norm(opening, axis=1)]
    broken = np.max(drawn, axis=0) > limit
    # What has just been let go still touches, and must not be caught again at once.
    return bonds.taken(~broken & ~(is_new & broken[~is_new].any()))


def _vacant(cells: Array, is_new: Array, lengths: Array) -> Array:
    """The rows of the old bonds, and of one new one in each cell that has none.

    The nearest pair is the most square to the surfaces. Among equals, the most central is taken.
    """
    places = np.rint(cells + 1e-6)
    aside = np.linalg.norm(cells - places, axis=1)
    order = np.lexsort((aside, lengths * (1 + 0.2 * aside), is_new))
    chosen = ~is_new
    chosen[order[np.unique(places[order].astype(np.int64), axis=0, return_index=True)[1]]] = True
    return np.flatnonzero(chosen)


def _anchor(
    collider: BodyModel, bonds: AdhesiveBonds, rows: Array, weights: Array, x: Array
) -> None:
    """On a deforming collider, a bond turns with the largest face at its nearest vertex."""
    if len(collider.discrete.tets):
        bonds.anchors[rows] = collider.nodes.start + arange(3)
    else:
        faces = collider.triangles + collider.nodes.start
        faces = faces[np.argsort(-np.linalg.norm(area_vectors(x, faces), axis=1), kind="stable")]
        vertices, corners = np.unique(faces, return_index=True)
        nearest = _heaviest(bonds.nodes[rows], weights[rows])
        bonds.anchors[rows] = faces[corners[np.searchsorted(vertices, nearest)] // 3]
    bonds.local[rows] = np.einsum(
        "hax,hx->ha", triangle_axes(x[bonds.anchors[rows]]), bonds.offset[rows]
    )


def _across(points: Array, spots: Array, offsets: Array, joined: Array) -> Array:
    """The point that lies most nearly along each offset, or -1 if none is near enough."""
    found = np.full(len(spots), -1, np.int64)
    for first in range(0, len(spots), 256):
        rows = slice(first, first + 256)
        ways = points - spots[rows, None]
        lengths = np.linalg.norm(ways, axis=2)
        # The padding rules out the spot itself, whose direction is only rounding.
        lengths += 1e-3 * lengths.max(axis=1, keepdims=True)
        cosines = joined[rows] * abs(np.einsum("hpx,hx->hp", ways, units(offsets[rows]))) / lengths
        found[rows] = np.where(cosines.max(axis=1) > _STRAIGHT, cosines.argmax(axis=1), -1)
    return found
