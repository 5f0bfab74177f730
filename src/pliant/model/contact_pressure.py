"""Turns forces at points into a pressure on a mesh."""

import numpy as np

from pliant.arrays import Array, norms
from pliant.geometry.measures import areas_of
from pliant.geometry.nearest import nearest_triangles, ways_to_triangles
from pliant.geometry.topology import edges_of, first_twins
from pliant.model.readings import Touching
from pliant.model.simulation_mesh import SimulationMesh

_MOST_PASSES = 60
_NOISE = 1e-5  # Of the greatest load: what rounding leaves on the far corner of a face.


def contact_pressure(
    own: Touching, vertices: Array, triangles: Array, mesh: SimulationMesh | None
) -> Array:
    """By vertex, in Pa. Times each one's third of its faces, it sums to the pushes of the contacts.

    Where it is finer than the `mesh` that is simulated, each push is spread over an edge of that.
    """
    if not (len(own.points) and len(triangles)):
        return np.zeros(len(vertices))
    twins = first_twins(vertices)
    faces, count = twins[triangles[areas_of(vertices[triangles]) > 0]], len(vertices)
    areas = np.bincount(faces.ravel(), np.repeat(areas_of(vertices[faces]) / 3, 3), count)
    under = faces[nearest_triangles(vertices[faces], own.points)]
    corners = (
        vertices[under] - (own.points + ways_to_triangles(vertices[under], own.points))[:, None]
    )
    shares = np.linalg.norm(np.cross(corners[:, [1, 2, 0]], corners[:, [2, 0, 1]]), axis=2) + 1e-300
    pushes = abs((own.forces * own.normals).sum(axis=1)) / shares.sum(axis=1)
    loads = np.bincount(under.ravel(), (pushes[:, None] * shares).ravel(), count)
    a, b = edges_of(faces).T
    degrees = np.bincount(np.append(a, b), minlength=count)
    spacing = np.median(norms(np.subtract(*mesh.rest[mesh.edges.T]))) if mesh else 0.0
    passes = (spacing / np.median(np.linalg.norm(vertices[a] - vertices[b], axis=1))) ** 2
    conductances = 0.5 * np.minimum(areas[a] / degrees[a], areas[b] / degrees[b])
    inverse = np.divide(1, areas, out=np.zeros(count), where=areas > 0)
    for _ in range(int(min(2 * passes, _MOST_PASSES)) if passes > 1.5 else 0):
        flows = conductances * (loads[a] * inverse[a] - loads[b] * inverse[b])
        loads += np.bincount(b, flows, count) - np.bincount(a, flows, count)
    loads *= loads > _NOISE * loads.max()
    return np.asarray((loads * inverse)[twins])
