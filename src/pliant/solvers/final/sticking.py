"""Final's side of sticky colliders: what touches them, and the springs that hold it."""

import numpy as np

from pliant.arrays import Array, arange, inner
from pliant.contact.detection import Detector
from pliant.contact.holding import Holds, is_sticky, sunken_grounds, weighted
from pliant.contact.planes import Planes, place_planes
from pliant.model.model import Model
from pliant.solvers.final.drive import Drive
from pliant.solvers.final.springs import Springs
from pliant.solvers.final.world import World

_REACH = 1.2  # Of the resting gap. A step may end with touching surfaces a little beyond it.
_FIRMNESS = 100  # Times the stiffness of a contact's spring.


def touching(world: World, x: Array) -> tuple[Array, Array, Array]:
    """What touches a sticky collider: nodes of the model, weights, and the offsets to keep."""
    sticky = np.array([*(is_sticky(body.body) for body in world.bodies), False])
    rules = world.rules._replace(enabled=world.rules.enabled & (sticky[:, None] | sticky))
    wider, vertices = rules._replace(distance=_REACH * rules.distance), world.carriers.apply(x)
    keys, times = Detector(
        world.bundles, world.surface, wider, world.team, world.exceptions
    ).detect(vertices, vertices, np.inf)
    planes, moments = Planes.empty(len(keys)), np.ones(len(keys))
    rooms = world.exceptions.rooms(keys)
    place_planes(world.surface, rules, keys, rooms, times, moments, vertices, vertices, 0.0, planes)
    nodes = world.nodes[world.carriers.nodes[planes.corners]]
    weights = planes.weights[:, :, None] * world.carriers.weights[planes.corners]
    vectors = weighted(planes.corners, planes.weights, vertices)
    lengths = np.linalg.norm(vectors, axis=1) + 1e-300
    offsets = vectors * np.maximum((planes.offset + planes.resting) / lengths, 1)[:, None]
    return nodes.reshape(-1, 16), weights.reshape(-1, 16), offsets


def ground_heights(
    model: Model, world: World, holds: Holds, before: Array, start: Array, goal: Array
) -> Array:
    """The ground's height for each of the world's bodies, given those of the last frame."""
    rooms = world.surface.radius + world.distances[world.surface.body, -1]
    firsts = np.searchsorted(world.surface.body, arange(len(world.bodies)))
    lowest = np.minimum.reduceat(world.carriers.apply(start[world.nodes])[:, 2] - rooms, firsts)
    members = np.array(world.members, np.int64)
    return sunken_grounds(model, holds, goal, members, before, lowest, rooms[firsts])


class HoldSprings:
    """Stiff until their force levels off, at less than would hold their collider back.

    So a collider keeps to its animation, and leaves behind a body that is caught on something.
    """

    def __init__(self, world: World, x: Array, drive: Drive, give: Array) -> None:
        """`give` is each node's compliance in m/N."""
        holds, posed = world.holds, x.copy()
        posed[world.driven] = drive.targets
        self._holds, self._offset = holds, holds.turned(posed)
        self._strength = drive.strength / np.bincount(holds.collider)[holds.collider]
        compliance = np.einsum("hn,hn->h", holds.weights**2, give[holds.nodes]) / _FIRMNESS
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
