"""Final's side of sticky colliders: what touches them, and the springs that hold it."""

import numpy as np

from pliant.arrays import Array, arange, inner
from pliant.contact.adhesion.bonds import AdhesiveBonds, is_sticky, sunken_grounds, weighted
from pliant.contact.narrow_phase.detector import Detector
from pliant.model.model import Model
from pliant.solvers.final.contact.linearisation import Planes, place_planes
from pliant.solvers.final.island import Island
from pliant.solvers.final.terms.constraints import Springs
from pliant.solvers.final.terms.dirichlet import Dirichlet

_REACH = 1.2  # Of the resting gap. A step may end with touching surfaces a little beyond it.
_FIRMNESS = 100  # Times the stiffness of a contact's spring.


def touching(island: Island, x: Array) -> tuple[Array, Array, Array]:
    """What touches a sticky collider: nodes of the model, weights, and the offsets to keep."""
    sticky = np.array([*(is_sticky(body.body) for body in island.bodies), False])
    rules = island.rules._replace(enabled=island.rules.enabled & (sticky[:, None] | sticky))
    wider, vertices = rules._replace(distance=_REACH * rules.distance), island.embedding.apply(x)
    keys, times = Detector(
        island.bundles, island.surface, wider, island.team, island.exceptions
    ).detect(vertices, vertices, np.inf)
    planes, moments = Planes.empty(len(keys)), np.ones(len(keys))
    rooms = island.exceptions.rooms(keys)
    place_planes(
        island.surface, rules, keys, rooms, times, moments, vertices, vertices, 0.0, planes
    )
    nodes = island.nodes[island.embedding.nodes[planes.corners]]
    weights = planes.weights[:, :, None] * island.embedding.weights[planes.corners]
    vectors = weighted(planes.corners, planes.weights, vertices)
    lengths = np.linalg.norm(vectors, axis=1) + 1e-300
    offsets = vectors * np.maximum((planes.offset + planes.resting) / lengths, 1)[:, None]
    return nodes.reshape(-1, 16), weights.reshape(-1, 16), offsets


def ground_heights(
    model: Model, island: Island, holds: AdhesiveBonds, before: Array, start: Array, goal: Array
) -> Array:
    """The ground's height for each of the world's bodies, given those of the last frame."""
    rooms = island.surface.radius + island.distances[island.surface.body, -1]
    firsts = np.searchsorted(island.surface.body, arange(len(island.bodies)))
    lowest = np.minimum.reduceat(island.embedding.apply(start[island.nodes])[:, 2] - rooms, firsts)
    members = np.array(island.members, np.int64)
    return sunken_grounds(model, holds, goal, members, before, lowest, rooms[firsts])


class HoldSprings:
    """Stiff until their force levels off, at less than would hold their collider back.

    So a collider keeps to its animation, and leaves behind a body that is caught on something.
    """

    def __init__(self, island: Island, x: Array, drive: Dirichlet, compliance: Array) -> None:
        """`compliance` is each node's compliance in m/N."""
        holds, posed = island.holds, x.copy()
        posed[island.driven] = drive.targets
        self._holds, self._offset = holds, holds.turned(posed)
        self._strength = drive.strength / np.bincount(holds.collider)[holds.collider]
        compliance = np.einsum("hn,hn->h", holds.weights**2, compliance[holds.nodes]) / _FIRMNESS
        self._slack = self._strength * compliance

    def _openings(self, x: Array) -> tuple[Array, Array]:
        """And their softened lengths."""
        opening = weighted(self._holds.nodes, self._holds.weights, x) - self._offset
        return opening, np.sqrt(self._slack**2 + (opening * opening).sum(axis=1))

    def value(self, x: Array) -> float:
        opening, length = self._openings(x)
        return inner(self._strength / (length + self._slack), (opening * opening).sum(axis=1))

    def springs(self, x: Array) -> Springs:
        opening, length = self._openings(x)
        return Springs(self._holds.nodes, self._holds.weights, self._strength / length, opening)
