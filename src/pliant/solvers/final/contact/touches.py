"""What the constraints ask of contact: what touches some bodies, and the room above the ground."""

import numpy as np

from pliant.arrays import Array, arange, norms
from pliant.contact.narrow_phase.detector import Detector
from pliant.model.constraints.table import WIDTH, weighted
from pliant.solvers.constraint_set import Touches
from pliant.solvers.final.contact.ghosts import Rings
from pliant.solvers.final.contact.linearisation import Planes, place_planes
from pliant.solvers.final.island import Island

_REACH = 1.2  # Of the resting gap. A step may end with touching surfaces a little beyond it.


def touching(island: Island, senses: Array, x: Array) -> Touches:
    """What touches the bodies of the scene that `senses` marks."""
    wanted = np.append(senses[island.members], False)
    rules = island.rules._replace(enabled=island.rules.enabled & (wanted[:, None] | wanted))
    wider, vertices = rules._replace(distance=_REACH * rules.distance), island.points(x)
    keys, times = Detector(
        island.bundles, island.surface, wider, island.crew, island.exceptions
    ).detect(vertices, vertices, np.inf)
    planes, moments = Planes.empty(len(keys)), np.ones(len(keys))
    rooms = island.exceptions.rooms(keys)
    place_planes(
        island.crew.ready,
        len(keys),
        island.surface,
        rules,
        Rings.of(island.surface, *np.zeros((2, len(wanted)), np.bool_)),
        keys,
        rooms,
        times,
        moments,
        vertices,
        vertices,
        0.0,
        planes,
    )
    nodes = island.nodes[island.embedding.nodes[planes.corners]]
    weights = planes.weights[:, :, None] * island.embedding.weights[planes.corners]
    vectors = weighted(planes.corners, planes.weights, vertices)
    lengths = norms(vectors) + 1e-300
    offsets = vectors * np.maximum((planes.offset + planes.resting) / lengths, 1)[:, None]
    return Touches(nodes.reshape(-1, WIDTH), weights.reshape(-1, WIDTH), offsets)


def ground_room(island: Island, x: Array) -> tuple[Array, Array]:
    """By body: the highest ground that it leaves room for, and the gap that it keeps from it."""
    rooms = island.surface.radius + island.distances[island.surface.body, -1]
    firsts = np.searchsorted(island.surface.body, arange(len(island.bodies)))
    return np.minimum.reduceat(island.points(x)[:, 2] - rooms, firsts), rooms[firsts]
