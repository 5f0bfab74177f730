"""The two patches of each tangle: the facets that may pass through each other.

A patch is a strip of facets that cross, and what that strip cuts off, as in the global intersection
analysis of Baraff, Witkin and Kass (2003). So a tangle has room to come undone, and none to spread.
Patches are listed as rows of a patch and a facet. Patches 2t and 2t + 1 are those of tangle t.
"""

from collections.abc import Sequence

import numpy as np

from pliant.arrays import Array, matches
from pliant.contact.collision_mesh import Surface
from pliant.contact.intersections.containment import Hull
from pliant.contact.intersections.static_query import CROSSED, Meetings
from pliant.geometry.components import components
from pliant.geometry.nearest import nearest


def _joined(corners: Array) -> Array:
    """A label for each facet, which those that share a vertex have in common."""
    used, corners = np.unique(corners, return_inverse=True)
    corners = corners.reshape(-1, 3)
    return components(corners, len(used))[corners[:, 0]]


def find_patches(
    surface: Surface, x: Array, hulls: Sequence[Hull], met: Meetings, touching: float = 0.0
) -> Array:
    """Two strips are a tangle if they cross, or somewhere come nearer than `touching`.

    Parts of one body that only touch, as along a seam, make no strip: it would run all over.
    """
    met = met.taken((met.distances == CROSSED) | np.not_equal(*met.bodies(surface).T))
    bodies, found, count = met.bodies(surface), [np.zeros((0, 2), np.int64)], 0
    for a, b in np.unique(bodies, axis=0):
        own = met.taken((bodies == (a, b)).all(axis=1))
        cut, sides = np.unique(own.facets, return_inverse=True)
        strips = _joined(surface.facets[cut])
        links = strips[sides.reshape(-1, 2)][own.distances < touching]
        links = np.unique(np.sort(links, axis=1), axis=0)
        rows = [np.column_stack([strips, cut])]
        for body, other in {(a, b), (b, a)} if len(links) else ():
            closed = hulls[other] if a != b and hulls[other].is_closed else None
            rows.append(_cut_off(surface, x, hulls[body], closed, rows[0], own.points))
        by_strip = np.unique(np.concatenate(rows), axis=0)
        patches, places = matches(by_strip[:, 0], links.ravel())
        found.append(np.column_stack([count + patches, by_strip[places, 1]]))
        count += links.size
    return np.concatenate(found)


def _cut_off(
    surface: Surface, x: Array, hull: Hull, closed: Hull | None, strips: Array, points: Array
) -> Array:
    """Rows of a strip and a facet, for the pieces beside each strip that are on the wrong side.

    Those are inside the other body if that is `closed`, and otherwise all but the piece of each
    shell that reaches furthest from the `points` of crossing.
    """
    whole = ~np.isin(hull.facets, strips[:, 1])
    rest = hull.facets[whole]
    if not len(rest):
        return strips[:0]
    corners = surface.facets[rest]
    pieces = np.unique(_joined(corners), return_inverse=True)[1]
    reach = np.linalg.norm(x[corners[:, 0]] - points[nearest(points, x[corners[:, 0]])], axis=1)
    order = np.argsort(-reach, kind="stable")
    tips = order[np.unique(pieces[order], return_index=True)[1]]
    piece_at = np.full(len(x), -1, np.int64)
    piece_at[corners] = pieces[:, None]
    beside = np.column_stack(
        [np.repeat(strips[:, 0], 3), piece_at[surface.facets[strips[:, 1]]].ravel()]
    )
    beside = np.unique(beside[beside[:, 1] >= 0], axis=0)
    wrong = np.ones(len(tips), np.bool_)
    if closed:
        tried = np.unique(beside[:, 1])
        wrong[tried] = closed.holds(x, x[corners[tips[tried], 0]])
    else:
        shells = _joined(surface.facets[hull.facets])[whole]
        wrong[pieces[order[np.unique(shells[order], return_index=True)[1]]]] = False
    beside, order = beside[wrong[beside[:, 1]]], np.argsort(pieces, kind="stable")
    rows, places = matches(pieces[order], beside[:, 1])
    return np.column_stack([beside[rows, 0], rest[order[places]]])


def shrunk(surface: Surface, patches: Array, met: Meetings) -> Array:
    """What is left of the patches, given the facets that still meet. They keep their numbers.

    That is those facets, and the pieces that they still part from the rest of the surface.
    """
    count, (patch, facet) = len(surface.facets), patches.T
    order = np.argsort(facet, kind="stable")
    rows, places = matches(facet[order], met.facets[:, 0])
    first, codes = order[places], patch * count + facet
    mates = (patch[first] ^ 1) * count + met.facets[rows, 1]
    cut = np.isin(codes, mates[np.isin(mates, codes)])
    cut[first[np.isin(mates, codes)]] = True

    corners = patch[:, None] * len(surface.start) + surface.facets[facet]
    used, which, uses = np.unique(corners, return_inverse=True, return_counts=True)
    which = which.reshape(-1, 3)
    on_rim = uses < np.bincount(surface.facets.ravel())[used % len(surface.start)]
    pieces = components(which[~cut], len(used))
    freed = np.isin(pieces[which[:, 0]], pieces[on_rim])
    return patches[cut | (~freed & np.isin(patch, patch[cut]))]
