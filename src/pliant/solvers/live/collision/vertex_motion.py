"""Where the surface's vertices are, at the start and the end of a stretch of time."""

from typing import NamedTuple

from pliant.arrays import Int64
from pliant.compute.declared import (
    WorldPoints,
)
from pliant.compute.host import FLOAT32_LANES as LANES
from pliant.compute.jit import helper, inlined
from pliant.geometry.vectors import Vector, add, put, row, scale
from pliant.solvers.live.collision.collision_mesh import CollisionMesh
from pliant.solvers.live.layout import Layout


class Vertices(NamedTuple):
    before: WorldPoints
    after: WorldPoints
    # The number of the last search that found the vertex:
    used: Int64  # in a pair,
    awake: Int64  # in or beside a pair,
    tangled: Int64  # or where two open surfaces cross.


@inlined
def node_motion(s: Layout, node: int, origin: Vector, time: float) -> tuple[Vector, Vector]:
    """A node's place and velocity. `origin` is its body's."""
    slot = s.slots[node]
    if slot < 0:
        velocity = row(s.lines, 2 * node + 1)
        return add(row(s.lines, 2 * node), scale(time, velocity)), velocity
    b, lane = slot // LANES, slot % LANES
    place = add(origin, (s.places[slot, 0], s.places[slot, 1], s.places[slot, 2]))
    return place, scale(1.0, (s.motion[b, 0, lane], s.motion[b, 1, lane], s.motion[b, 2, lane]))


@helper
def place_vertices(
    s: Layout,
    mesh: CollisionMesh,
    vertices: Vertices,
    span: tuple[int, int],
    time: float,
    length: float,
    only: int,
) -> None:
    """Those from `span[0]` to `span[1]` that the search `only` woke, or if it is 0, all of them."""
    origin = row(s.origins, mesh.surface.body[span[0]])
    for v in range(span[0], span[1]):
        if only and vertices.awake[v] != only:
            continue
        place = velocity = (0.0, 0.0, 0.0)
        for k in range(4):
            weight = mesh.weights[v, k]
            if weight != 0:
                x, u = node_motion(s, mesh.embedding[v, k], origin, time)
                place, velocity = add(place, scale(weight, x)), add(velocity, scale(weight, u))
        put(vertices.before, v, place)
        put(vertices.after, v, add(place, scale(length, velocity)))


@inlined
def wake(mesh: CollisionMesh, vertices: Vertices, v: int, search: int) -> None:
    """Threads may wake one vertex at once, since they write the same."""
    if vertices.used[v] != search:
        vertices.used[v] = vertices.awake[v] = search
        for k in range(mesh.ring_starts[v], mesh.ring_starts[v + 1]):
            vertices.awake[mesh.ring[k]] = search
