"""A tree for each body, whose leaves are small connected patches of its surface."""

from itertools import pairwise

import numpy as np

from pliant.arrays import Array, arange
from pliant.contact.broad_phase.bvh import Tree
from pliant.contact.broad_phase.swept_aabb import WIDTH
from pliant.contact.collision_mesh import Surface
from pliant.geometry.bvh import Hierarchy, build_hierarchy
from pliant.geometry.components import components

PATCH = 16  # The most facets in one.


def listed(owners: Array, items: Array, count: int) -> tuple[Array, Array]:
    """Where each of `count` owners' distinct items start, and the items."""
    width = int(items.max(initial=0)) + 1
    owners, items = np.divmod(np.unique(owners.astype(np.int64) * width + items), width)
    return np.searchsorted(owners, arange(count + 1)), items


def _patch_of(surface: Surface, facets: Array, centres: Array) -> Array:
    near = build_hierarchy(centres, PATCH)
    leaves = near.skip == arange(len(near.skip)) + 1
    leaf = np.empty(len(facets), np.int64)
    leaf[near.order] = np.repeat(arange(leaves.sum()), (near.last - near.first)[leaves])
    # Facets of one leaf are joined by a common vertex, and its lone probes with each other.
    keys = leaf[:, None] * (len(surface.start) + 1) + np.where(surface.probe[facets], 0, facets + 1)
    joints = np.unique(keys, return_inverse=True)[1].reshape(-1, 3)
    return components(joints, joints.max() + 1)[joints[:, 0]]


def build_forest(surface: Surface, spare: Array) -> tuple[Tree, Array]:
    """The trees end to end, and the node at which each starts. `spare` marks some probes."""
    bounds = np.searchsorted(surface.body[surface.facets[:, 0]], arange(surface.body[-1] + 2))
    parts, roots = [], [0]
    for first, last in pairwise(bounds):
        centres = surface.start[surface.facets[first:last]].mean(axis=1)
        own, patch = surface.facets[first:last], np.zeros(last - first, np.int64)
        for sort in filter(np.any, (~spare[own[:, 0]], spare[own[:, 0]])):
            patch[sort] = spare[own[sort, 0]] * (patch.max() + 1) + _patch_of(
                surface, own[sort], centres[sort]
            )
        sizes = np.bincount(patch)
        middles = np.stack([np.bincount(patch, axis) / sizes for axis in centres.T], axis=1)
        above = build_hierarchy(middles, 1)
        order = np.argsort(np.argsort(above.order)[patch], kind="stable")
        slots = first + np.concatenate([[0], np.cumsum(sizes[above.order])])
        parts.append((first + order, slots[above.first], slots[above.last], above.skip + roots[-1]))
        roots.append(roots[-1] + len(above.skip))
    hierarchy = Hierarchy(*map(np.concatenate, zip(*parts, strict=True)))
    counts = roots[-1], len(surface.facets), len(surface.edges), len(surface.start)
    body = np.repeat(arange(len(parts)), np.diff(roots))
    tree = Tree(hierarchy, body, *(np.zeros((count, WIDTH)) for count in counts))
    return tree, np.array(roots, np.int64)


def leaves_of(hierarchy: Hierarchy) -> Array:
    return np.flatnonzero(hierarchy.skip == arange(len(hierarchy.skip)) + 1)


def _corners(surface: Surface, hierarchy: Hierarchy) -> tuple[Array, Array]:
    """The leaf and the vertex of every corner."""
    leaves = leaves_of(hierarchy)
    leaf = np.repeat(leaves, 3 * (hierarchy.last - hierarchy.first)[leaves])
    return leaf, surface.facets[hierarchy.order].ravel()


def corners_by_leaf(surface: Surface, hierarchy: Hierarchy) -> tuple[Array, Array]:
    """Each leaf's vertices; see `listed`."""
    return listed(*_corners(surface, hierarchy), len(hierarchy.skip))


def adjoining(surface: Surface, hierarchy: Hierarchy) -> tuple[Array, Array]:
    """For each leaf, the later ones that share a vertex with it; see `listed`."""
    leaf, corners = _corners(surface, hierarchy)
    starts, around = listed(corners, leaf, len(surface.start))
    vertex = np.repeat(arange(len(surface.start)), np.diff(starts))
    pairs = [np.zeros((2, 0), np.int64)]
    for shift in range(1, min(int(np.diff(starts).max()), PATCH)):
        same = vertex[shift:] == vertex[:-shift]
        pairs.append(np.stack([around[:-shift][same], around[shift:][same]]))
    first, second = np.concatenate(pairs, axis=1)
    return listed(first, second, len(hierarchy.skip))
