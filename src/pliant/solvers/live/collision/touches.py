"""Reads the pairs that touch out of the contact rows."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, arange
from pliant.contact.candidates import VERTEX_GROUND, split_keys
from pliant.geometry.embedding import Embedding
from pliant.model.constraints.table import WIDTH, weighted
from pliant.solvers.constraint_set import Touches
from pliant.solvers.live.collision import pair_cache
from pliant.solvers.live.collision.data import SLICED, CollisionData
from pliant.solvers.live.constraints.rows import PAIR

_REACH = 1.5  # Of the resting distance: what is nearer counts as touching.
# What `NearPairs.of` reads, which a GPU must then send back.
READ = ("rows.links", "pairs.keys", "pairs.corners", "pairs.axes", "pairs.state")


class NearPairs(NamedTuple):
    """Those that the last planes were placed for."""

    nodes: Array
    weights: Array
    rest: Array
    normals: Array
    in_field: Array  # Whether it is a vertex and a collider's SDF.

    @staticmethod
    def of(c: CollisionData) -> NearPairs:
        slices = c.control[SLICED]
        spans = zip(c.pairs.starts[:slices], c.rows.counts[:slices], strict=True)
        pairs = np.concatenate([c.rows.links[at : at + count, PAIR] for at, count in spans])
        kinds, _, seconds = split_keys(c.pairs.keys[pairs])
        corners, state = c.pairs.corners[pairs], c.pairs.state[pairs]
        nodes, rest = c.mesh.embedding[corners], state[:, pair_cache.REST]
        weights = c.mesh.weights[corners] * state[:, pair_cache.WEIGHTS :, None]
        in_field = (kinds == pair_cache.VERTEX_FIELD) & (rest > 0)
        # There the collider's point is the one beneath the vertex, in the tet of its four nodes.
        nodes[in_field, 1] = c.bodies.firsts[seconds[in_field], None] + arange(4)
        columns = nodes, weights, rest, c.pairs.axes[pairs, :3], in_field
        return NearPairs(*(column[(kinds < VERTEX_GROUND) | in_field] for column in columns))

    def touching(self, positions: Array) -> Touches:
        nodes, weights, rest, normals, field = self
        offsets = rest[:, None] * normals
        beneath = weighted(nodes[field, 0], weights[field, 0], positions) - offsets[field]
        weights[field, 1] = -Embedding.in_tets(beneath, positions, nodes[field, 1]).weights
        nodes, weights = nodes.reshape(-1, WIDTH), weights.reshape(-1, WIDTH)
        near = (weighted(nodes, weights, positions) * normals).sum(axis=1) < _REACH * rest
        return Touches(nodes[near], weights[near], offsets[near])
