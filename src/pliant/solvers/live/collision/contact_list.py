"""The contacts of the last substep, from what is kept of them to start the next."""

from collections.abc import Mapping, Sequence

import numpy as np

from pliant.arrays import Array
from pliant.contact.candidates import EDGE_EDGE, VERTEX_GROUND, corners_of, split_keys
from pliant.geometry.embedding import Embedding
from pliant.model.readings import Touching
from pliant.solvers.live.collision.collision_mesh import CollisionMesh
from pliant.solvers.live.collision.pair_cache import FORCE, VERTEX_FIELD
from pliant.solvers.live.layout import Layout


def pairs_touching(mesh: CollisionMesh, memory: Mapping[str, Array], positions: Array) -> Touching:
    is_pushing = memory["values"][:, 3 + FORCE : 6 + FORCE].any(axis=1)
    keys, values = memory["keys"][is_pushing], memory["values"][is_pushing]
    (kinds, _, seconds), corners = split_keys(keys), corners_of(mesh.surface, keys)
    bodies = mesh.surface.body[corners[:, [0, 3]]].astype(np.int64)
    bodies[kinds == VERTEX_GROUND, 1] = -1
    bodies[kinds == VERTEX_FIELD, 1] = seconds[kinds == VERTEX_FIELD]
    vertices = Embedding(mesh.embedding, mesh.weights)[corners.ravel()].apply(positions)
    a, b, c, d = vertices.reshape(-1, 4, 3).swapaxes(0, 1)
    normals = np.where(kinds[:, None] == VERTEX_GROUND, (0.0, 0.0, 1.0), values[:, :3])
    across = np.cross(d - c, normals)  # The first edge crosses the plane of the second's push.
    along = ((b - a) * across).sum(axis=1)
    shares = (((c - a) * across).sum(axis=1) * along / (along * along + 1e-300)).clip(0, 1)
    points = a + ((kinds == EDGE_EDGE) * shares)[:, None] * (b - a)
    return Touching(bodies, points, normals, values[:, 3 + FORCE : 6 + FORCE])


def ground_touching(
    layout: Layout, grounds: Sequence[int], index: int, to_force: float
) -> Touching:
    """Of a soft body, whose probes are `grounds`. `to_force` turns an impulse into newtons."""
    first, last = grounds
    probes = first + np.flatnonzero(layout.touch[first:last, 2, 0] > 0)
    places = layout.places[layout.probe_nodes[probes, :, 0], :3]
    points = np.einsum("pc,pcx->px", layout.probe_weights[probes, :4, 0], places)
    return Touching(
        np.tile(np.array([index, -1], np.int64), (len(probes), 1)),
        points + layout.origins[index],
        np.tile((0.0, 0.0, 1.0), (len(probes), 1)),
        to_force * layout.touch[probes, :3, 0].astype(np.float64),
    )
