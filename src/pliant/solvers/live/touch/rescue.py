"""Pushes back what has crossed.

Where an edge has gone into a closed surface, its inner end is pushed out along the normal. Open
surfaces have no inside, so they are moved the way that shortens the line along which they cross
(Volino and Magnenat-Thalmann 2006).
"""

from pliant.arrays import Array
from pliant.compute.jit import helper, inlined
from pliant.contact.closest import combine, vertex_triangle
from pliant.contact.pairs import pair_key
from pliant.geometry.vectors import Vector, add, cross, dot, norm, row, scale, subtract
from pliant.solvers.live.touch.contacts import SEARCH, Contacts
from pliant.solvers.live.touch.facing import across_gap
from pliant.solvers.live.touch.placing import wake
from pliant.solvers.live.touch.shell import APART, SIZE, SPACING, Shell
from pliant.solvers.live.touch.stores import RESCUE, WEIGHTS, enter

_DEEPEST = 0.35  # Of a body's size. A vertex that is deeper has a nearer way out.


@inlined
def _shortening(shell: Shell, x: Array, edge: int, along: Vector, normal: Vector) -> Vector:
    """The way for an edge to move. The line leads from it into each of its triangles."""
    way, start = (0.0, 0.0, 0.0), row(x, shell.surface.edges[edge, 0])
    for side in range(2):
        if shell.wings[edge, side] >= 0:
            face = cross(along, subtract(row(x, shell.wings[edge, side]), start))
            line = cross(normal, face)
            inward = 1 if dot(cross(along, line), face) > 0 else -1
            line = scale(inward / (norm(line) + 1e-300), line)
            way = add(way, subtract(line, scale(dot(along, line) / dot(along, normal), normal)))
    return scale(1 / (norm(way) + 1e-9), way)


@helper
def rescue(c: Contacts, f: int, g: int, level: float, pair: int, end: int) -> int:
    """Lists a pair for each of `f`'s own edges that passes through `g`. Returns the next place."""
    shell, surface, x = c.shell, c.shell.surface, c.vertices.before
    p, q, r = surface.facets[g, 0], surface.facets[g, 1], surface.facets[g, 2]
    a, b, normal = surface.body[surface.facets[f, 0]], surface.body[p], row(shell.normals, g)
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
        if a == b:  # Parts that were modelled overlapping stay so.
            rest = add(scale(1 - share, row(surface.start, i)), scale(share, row(surface.start, j)))
            points = rest, row(surface.start, p), row(surface.start, q), row(surface.start, r)
            offset = combine(w, points)
            apart = norm(offset)
            if apart < shell.traits[a, APART] and not (
                apart > 0.1 * shell.traits[a, SPACING]
                and across_gap(shell, False, (i, p, q, r), scale(1 / apart, offset))
                and across_gap(shell, False, (j, p, q, r), scale(1 / apart, offset))
            ):
                continue
        if shell.sided[a, b]:
            v, way, goal = i if first < last else j, normal, shell.rules.distance[a, b]
            if -min(first, last) > _DEEPEST * shell.traits[b, SIZE]:
                continue
        else:
            v, way = i if share < 0.5 else j, _shortening(shell, x, edge, along, normal)
            goal = dot(way, combine(w, (row(x, v), row(x, p), row(x, q), row(x, r))))
            goal += 0.5 * min(shell.traits[a, SPACING], shell.traits[b, SPACING])
            for corner in (i, j, p, q, r):
                if not shell.sided[b, a]:
                    c.vertices.tangled[corner] = c.control[SEARCH]
        if pair < end:
            enter(c.pairs, pair, pair_key(RESCUE, v, g), (v, p, q, r), way, goal, 0.0, c.memory)
            for k in range(4):
                c.pairs.state[pair, WEIGHTS + k] = w[k]
            for corner in (v, p, q, r):
                wake(shell, c.vertices, corner, c.control[SEARCH])
        pair += 1
    return pair
