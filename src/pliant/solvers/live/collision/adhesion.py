"""Live's side of sticky colliders: what touches them, and the holds that its kernels are given."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from pliant.arrays import Array, arange
from pliant.contact.adhesion.bonds import (
    AdhesiveBonds,
    is_sticky,
    sunken_grounds,
    updated,
    weighted,
)
from pliant.contact.candidates import VERTEX_GROUND, split_keys
from pliant.geometry.embedding import Embedding
from pliant.model.inputs import Inputs
from pliant.model.model import Model, skin
from pliant.solvers.live.collision import pair_cache
from pliant.solvers.live.collision.data import SLICED, CollisionData, Held, held_by

_REACH = 1.5  # Of the resting distance: what is nearer counts as touching.


class Sticking:
    _holds: AdhesiveBonds
    _touches: list[tuple[Array, ...]]

    def __init__(self, model: Model, grounds: Array) -> None:
        """It sets `grounds`, the ground's height for each body."""
        self._model, self._grounds = model, grounds
        self._sticky = np.array([*map(is_sticky, model.scene.bodies)])
        self._skins = np.array([skin(body) for body in model.scene.bodies])
        self.recall({})

    def concerns(self, members: Sequence[int]) -> bool:
        return bool(self._sticky[list(members)].any())

    def begin_frame(self, near: Array, start: Array, goal: Array) -> None:
        """`goal` has the colliders' nodes where the frame ends."""
        model, holds, level = self._model, self._holds, self._model.scene.ground_height
        near[holds.body, holds.collider] = near[holds.collider, holds.body] = True
        self._turn = holds.turned(goal) - holds.offset
        lowest = np.full(len(self._skins), level)
        for index in np.flatnonzero(self._grounds < level):
            body = model.bodies[index]
            lowest[index] = body.embedding.apply(start[body.nodes])[:, 2].min() - self._skins[index]
        members = arange(len(lowest))
        self._grounds[:] = sunken_grounds(
            model, holds, goal, members, self._grounds, lowest, self._skins
        )

    def held(self, members: Sequence[int], substeps: int) -> Held:
        rows = np.isin(self._holds.body, members)
        holds, turn = self._holds.taken(rows), self._turn[rows] / substeps
        return held_by(holds.nodes, holds.weights, holds.offset, turn, self._force[rows])

    def end_group(self, c: CollisionData, members: Sequence[int]) -> None:
        self._force[np.isin(self._holds.body, members)] = c.held.force
        self.note(c)

    def note(self, c: CollisionData) -> None:
        """Keeps the pairs that the last planes were placed for."""
        mesh, slices = c.mesh, c.control[SLICED]
        spans = zip(c.pairs.starts[:slices], c.rows.counts[:slices], strict=True)
        pairs = np.concatenate(
            [c.rows.links[at : at + count, pair_cache.PAIR] for at, count in spans]
        )
        kinds, _, seconds = split_keys(c.pairs.keys[pairs])
        corners, state = c.pairs.corners[pairs], c.pairs.state[pairs]
        nodes = mesh.embedding[corners]
        weights = mesh.weights[corners] * state[:, pair_cache.WEIGHTS :, None]
        field = (kinds == pair_cache.VERTEX_FIELD) & (state[:, pair_cache.REST] > 0)
        # There the collider's point is the one beneath the vertex, in the tet of its four nodes.
        nodes[field, 1] = mesh.firsts[seconds[field], None] + arange(4)
        real = (kinds < VERTEX_GROUND) | field
        normals = c.pairs.axes[pairs, :3]
        self._touches.append(
            tuple(a[real] for a in (nodes, weights, state[:, pair_cache.REST], normals, field))
        )

    def update(self, positions: Array, inputs: Inputs) -> None:
        """Takes hold of what has been noted, and lets go of what is drawn out too far."""
        if not self._touches:
            return
        nodes, weights, rest, normals, field = map(np.concatenate, zip(*self._touches, strict=True))
        offsets = rest[:, None] * normals
        beneath = weighted(nodes[field, 0], weights[field, 0], positions) - offsets[field]
        weights[field, 1] = -Embedding.in_tets(beneath, positions, nodes[field, 1]).weights
        nodes, weights = nodes.reshape(-1, 16), weights.reshape(-1, 16)
        near = (weighted(nodes, weights, positions) * normals).sum(axis=1) < _REACH * rest
        touching = nodes[near], weights[near], positions, inputs, offsets[near]
        holds = updated(self._model, self._holds, *touching)
        if not np.array_equal(holds.weights, self._holds.weights):
            self._force = np.zeros_like(holds.offset)
        self._holds, self._touches = holds, []

    def memory(self) -> dict[str, Array]:
        kept = {"force": self._force, "grounds": self._grounds, **self._holds.remembered("holds/")}
        return {name: array.copy() for name, array in kept.items()}

    def recall(self, memory: Mapping[str, Array]) -> None:
        self.is_new = not memory  # What starts out touching is then still to be found.
        self._touches = []
        self._holds = AdhesiveBonds.recalled(memory, "holds/")
        self._force = memory.get("force", self._holds.offset).copy()
        self._grounds[:] = memory.get("grounds", self._model.scene.ground_height)
