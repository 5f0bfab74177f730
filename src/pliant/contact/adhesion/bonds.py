"""Where sticky colliders hold bodies: taking hold, turning with the collider, and letting go.

A hold lets go when the body has been drawn out by more than the break distance, that is, when a
landmark on its surface is that much farther from the hold than it is at rest. The rule knows no
forces, so solvers agree on it however stiff their holds are.

A squashed solid bulges, which also carries landmarks away. So each hold on a solid watches the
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
from pliant.model.inputs import Inputs
from pliant.model.model import BodyModel, Model
from pliant.scene.body import Body, Kind

_LEAST_ACROSS = 3  # Holds along a collider that is smaller than a cell, so that it can turn a body.
_STRAIGHT = 0.7  # The least cosine at which a point counts as across the body.


class AdhesiveBonds(NamedTuple):
    """The sum of `weights * x[nodes]` runs from the collider's point to the body's."""

    nodes: Array  # (holds, 16) int32, of the whole model.
    weights: Array  # (holds, 16). The body's sum to 1, and the collider's to -1.
    offset: Array  # (holds, 3): what that vector should stay.
    body: Array  # Of the scene's bodies.
    collider: Array
    anchors: Array  # (holds, 3): the nodes of the collider whose triangle the offset turns with,
    local: Array  # and the offset in that triangle's axes.
    across: Array  # The point of the body's landmarks that is opposite, or -1.
    squash: Array  # The factor by which the body was squashed when the hold was made.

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
        return np.einsum("ha,hax->hx", self.local, _axes(positions[self.anchors]))


def is_sticky(body: Body) -> bool:
    return body.kind is Kind.COLLIDER and body.sticky


def is_moving(body: Body) -> bool:
    return body.kind is not Kind.COLLIDER and not body.fixed


def weighted(nodes: Array, weights: Array, positions: Array) -> Array:
    return np.einsum("hn,hnx->hx", weights, positions[nodes])


def body_weights(model: Model, holds: AdhesiveBonds) -> Array:
    """The weights, less the collider's."""
    return holds.weights * (_owners(model, holds.nodes) == holds.body[:, None])


def sunken_grounds(
    model: Model,
    holds: AdhesiveBonds,
    goal: Array,
    members: Array,
    before: Array,
    lowest: Array,
    rooms: Array,
) -> Array:
    """The ground's height for each of some bodies, with the colliders' nodes at `goal`.

    A hold outranks the ground. So under a body that is held from below or from the side, the ground
    sinks with the lowest hold, and it comes back up as the body does. For each body, `before` is
    the last height, `lowest` the most that it leaves room for, and `rooms` the gap that it keeps.
    """
    heights = np.minimum(np.maximum(before, lowest), model.scene.ground_height)
    offset, owner = holds.turned(goal), np.searchsorted(members, holds.body)
    wanted = weighted(holds.nodes, body_weights(model, holds) - holds.weights, goal) + offset
    pulling = offset[:, 2] > -0.5 * np.linalg.norm(offset, axis=1)
    np.minimum.at(heights, owner[pulling], (wanted[:, 2] - rooms[owner])[pulling])
    return heights


def updated(
    model: Model,
    holds: AdhesiveBonds,
    nodes: Array,
    weights: Array,
    positions: Array,
    inputs: Inputs,
    offsets: Array,
) -> AdhesiveBonds:
    """The holds for the next frame, given the pairs that touch at the end of this one.

    Pairs are in the form of holds, but either way round and between any bodies. `offsets` are the
    vectors that they would keep: along their normals, and no shorter than their resting gaps, or a
    hold would pull against the contact beside it.
    """
    if not any(map(is_sticky, model.scene.bodies)):
        return holds
    touching = _touching(model, nodes, weights, offsets)
    both = AdhesiveBonds.joined([holds._replace(offset=holds.turned(positions)), touching])
    is_new = arange(len(both.body)) >= len(holds.body)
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


def _axes(corners: Array) -> Array:
    along = units(corners[:, 1] - corners[:, 0])
    normal = units(np.cross(along, corners[:, 2] - corners[:, 0]))
    return np.stack([along, np.cross(normal, along), normal], axis=1)


def _touching(model: Model, nodes: Array, weights: Array, offsets: Array) -> AdhesiveBonds:
    """The pairs of a sticky collider and a point that can move, as holds yet to be anchored."""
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
    model: Model, holds: AdhesiveBonds, is_new: Array, positions: Array, inputs: Inputs
) -> AdhesiveBonds:
    """For one body and one collider."""
    body, collider = model.bodies[holds.body[0]], model.bodies[holds.collider[0]]
    marks, own = landmarks_of(body), body_weights(model, holds)
    rest = np.zeros_like(positions)
    rest[body.nodes] = body.discrete.positions
    spots = weighted(holds.nodes, own, rest)
    reach = np.ptp(collider.embedding.apply(model.positions[collider.nodes]), axis=0).max()
    cells = (spots - body.discrete.positions[0]) / min(marks.spacing, reach / _LEAST_ACROSS)
    rows = _vacant(cells, is_new, np.linalg.norm(holds.offset, axis=1))
    holds, is_new, own, spots = holds.taken(rows), is_new[rows], own[rows], spots[rows]

    # The points as they are and at rest, and where each hold wants its spot to be.
    points, at_rest = (marks.points.apply(x[body.nodes]) for x in (positions, rest))
    opening = weighted(holds.nodes, holds.weights, positions) - holds.offset
    wanted = weighted(holds.nodes, own, positions) - opening
    joined = (
        marks.parts[_heaviest(holds.nodes, own) - body.nodes.start, None]
        == marks.parts[marks.points.nodes[:, 0]]
    )
    if is_new.any():
        _anchor(collider, holds, is_new, holds.weights - own, positions)
        if body.body.kind is Kind.SOLID:
            holds.across[is_new] = _across(
                points, wanted[is_new], holds.offset[is_new], joined[is_new]
            )

    has_across, way = holds.across >= 0, points[holds.across] - wanted
    depth = np.linalg.norm(at_rest[holds.across] - spots, axis=1)
    height = abs(np.einsum("hx,hx->h", way, units(holds.offset)))
    squash = (depth / (np.linalg.norm(way, axis=1) + 1e-300))[has_across].max(initial=1)
    holds.squash[is_new] = squash
    if not (limit := inputs.bodies[holds.collider[0]]["break_distance"]):
        return holds

    now, before = (
        np.linalg.norm(marked[marks.spread] - held[:, None], axis=2)
        for marked, held in ((points, wanted), (at_rest, spots))
    )
    longer = (now - np.maximum(holds.squash, squash)[:, None] * before) * joined[:, marks.spread]
    drawn = [longer.max(axis=1), (height - depth) * has_across, np.linalg.norm(opening, axis=1)]
    broken = np.max(drawn, axis=0) > limit
    # What has just been let go still touches, and must not be caught again at once.
    return holds.taken(~broken & ~(is_new & broken[~is_new].any()))


def _vacant(cells: Array, is_new: Array, lengths: Array) -> Array:
    """The rows of the old holds, and of one new one in each cell that has none.

    The nearest pair is the most square to the surfaces. Among equals, the most central is taken.
    """
    places = np.rint(cells + 1e-6)
    aside = np.linalg.norm(cells - places, axis=1)
    order = np.lexsort((aside, lengths * (1 + 0.2 * aside), is_new))
    chosen = ~is_new
    chosen[order[np.unique(places[order].astype(np.int64), axis=0, return_index=True)[1]]] = True
    return np.flatnonzero(chosen)


def _anchor(
    collider: BodyModel, holds: AdhesiveBonds, rows: Array, weights: Array, x: Array
) -> None:
    """On a deforming collider, a hold turns with the largest face at its nearest vertex."""
    if len(collider.discrete.tets):
        holds.anchors[rows] = collider.nodes.start + arange(3)
    else:
        faces = collider.triangles + collider.nodes.start
        faces = faces[np.argsort(-np.linalg.norm(area_vectors(x, faces), axis=1), kind="stable")]
        vertices, corners = np.unique(faces, return_index=True)
        nearest = _heaviest(holds.nodes[rows], weights[rows])
        holds.anchors[rows] = faces[corners[np.searchsorted(vertices, nearest)] // 3]
    holds.local[rows] = np.einsum("hax,hx->ha", _axes(x[holds.anchors[rows]]), holds.offset[rows])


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
