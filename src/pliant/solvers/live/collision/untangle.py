"""Pushes back what has crossed.

Where an edge has gone into a closed surface, its inner end is pushed out along the normal. Open
surfaces have no inside, so they are moved the way that shortens the line along which they cross
(Volino and Magnenat-Thalmann 2006).
"""

from pliant.arrays import Array
from pliant.compute.jit import helper, inlined
from pliant.contact.candidates import pair_key
from pliant.geometry.closest_points import combine, vertex_triangle
from pliant.geometry.vectors import Vector, add, cross, dot, norm, row, scale, subtract
from pliant.solvers.live.collision.cage_self_contact import across_gap, may_meet_within
from pliant.solvers.live.collision.collision_mesh import APART, SIZE, SPACING, CollisionMesh
from pliant.solvers.live.collision.data import SEARCH, CollisionData
from pliant.solvers.live.collision.pair_cache import UNTANGLE, WEIGHTS, enter
from pliant.solvers.live.collision.vertex_motion import wake

_LONG = 2.0  # In spacings.
_DEEPEST = 0.35  # Of a body's size. A vertex that is deeper has a nearer way out.


@inlined
def _shortening(mesh: CollisionMesh, x: Array, edge: int, along: Vector, normal: Vector) -> Vector:
    """The way for an edge to move. The line leads from it into each of its triangles."""
    way, start = (0.0, 0.0, 0.0), row(x, mesh.surface.edges[edge, 0])
    for side in range(2):
        if mesh.wings[edge, side] >= 0:
            face = cross(along, subtract(row(x, mesh.wings[edge, side]), start))
            line = cross(normal, face)
            inward = 1 if dot(cross(along, line), face) > 0 else -1
            line = scale(inward / (norm(line) + 1e-300), line)
            way = add(way, subtract(line, scale(dot(along, line) / dot(along, normal), normal)))
    return scale(1 / (norm(way) + 1e-9), way)


@helper
def untangle_pairs(c: CollisionData, f: int, g: int, level: float, pair: int, end: int) -> int:
    """Lists a pair for each of `f`'s own edges that passes through `g`. Returns the next place."""
    mesh, surface, x = c.mesh, c.mesh.surface, c.vertices.before
    p, q, r = surface.facets[g, 0], surface.facets[g, 1], surface.facets[g, 2]
    a, b, normal = surface.body[surface.facets[f, 0]], surface.body[p], row(mesh.normals, g)
    for side in range(3):
        edge = surface.own_edges[f, side]
        if edge < 0:
            continue
        i, j = surface.edges[edge, 0], surface.edges[edge, 1]
        first = dot(normal, subtract(row(x, i), row(x, p)))
        last = dot(normal, subtract(row(x, j), row(x, p)))
        if i in (p, q, r) or j in (p, q, r) or min(first, last) > -level or max(first, last) <= 0:
            continue
        along, share = subtract(row(x, j), row(x, i)), first / (first - last)
        points = add(row(x, i), scale(share, along)), row(x, p), row(x, q), row(x, r)
        w = vertex_triangle(points)
        if not max(w[1], w[2], w[3]) < 0:
            continue
        sided, sided_back = mesh.sided[a, b], mesh.sided[b, a]
        if a == b:  # Parts that were modelled overlapping stay so.
            rest = add(scale(1 - share, row(surface.start, i)), scale(share, row(surface.start, j)))
            points = rest, row(surface.start, p), row(surface.start, q), row(surface.start, r)
            offset = combine(w, points)
            apart = norm(offset)
            if apart < mesh.traits[a, APART] and not (
                apart > 0.1 * mesh.traits[a, SPACING]
                and across_gap(mesh, False, (i, p, q, r), scale(1 / apart, offset))
                and across_gap(mesh, False, (j, p, q, r), scale(1 / apart, offset))
            ):
                continue
            if mesh.traits[a, APART] > 0 and may_meet_within(
                mesh, False, (i if share < 0.5 else j, p, q, r), scale(1 / apart, offset), apart
            ):
                sided = sided_back = False
        # An edge that is long beside a cage may pass right through it, with neither end inside.
        is_deep = mesh.traits[b, APART] > 0 and -min(first, last) > mesh.traits[b, APART]
        if sided and not (is_deep and norm(along) > _LONG * mesh.traits[a, SPACING]):
            v, way, goal = i if first < last else j, normal, mesh.rules.distance[a, b]
            if -min(first, last) > _DEEPEST * mesh.traits[b, SIZE]:
                continue
        else:
            v, way = i if share < 0.5 else j, _shortening(mesh, x, edge, along, normal)
            goal = dot(way, combine(w, (row(x, v), row(x, p), row(x, q), row(x, r))))
            goal += 0.5 * min(mesh.traits[a, SPACING], mesh.traits[b, SPACING])
            for corner in (i, j, p, q, r):
                if not (sided or sided_back):
                    c.vertices.tangled[corner] = c.control[SEARCH]
        c.crossed[a] = c.crossed[b] = 1
        if dot(way, way) < 0.5:  # The line runs straight on, and no move shortens it.
            continue
        if pair < end:
            enter(c.pairs, pair, pair_key(UNTANGLE, v, g), (v, p, q, r), way, goal, 0.0, c.memory)
            for k in range(4):
                c.pairs.state[pair, WEIGHTS + k] = w[k]
            for corner in (v, p, q, r):
                wake(mesh, c.vertices, corner, c.control[SEARCH])
        pair += 1
    return pair
