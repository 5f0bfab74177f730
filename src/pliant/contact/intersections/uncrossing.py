"""Undoes shallow crossings of soft surfaces, within one body too, with no need of an inside.

Each edge that pierces a face is moved the way that shortens the line of crossing, until that has
shrunk to nothing (Volino and Magnenat-Thalmann 2006).
"""

import numpy as np

from pliant.arrays import Array, units
from pliant.contact.collision_mesh_setup import build_surface
from pliant.contact.intersections.static_query import meetings, real_facets
from pliant.geometry.measures import area_vectors
from pliant.materials.contact_gap import LEAST_GAP
from pliant.model.model import Model
from pliant.scene.body import Kind

_ROUNDS, _STEP = 80, 0.4  # The latter in contact distances.


def uncrossed(model: Model, enabled: Array) -> Array:
    """The model's nodes, in the pose with the fewest crossings that was found."""
    (surface, carriers), gap = build_surface(model, model.bodies), float(model.gaps.min())
    among, nodes, is_free = real_facets(surface), model.positions.copy(), model.pins < 1
    for body in model.bodies:
        is_free[body.nodes] &= body.body.kind is not Kind.RIGID
    floor = model.scene.ground_height + surface.radius + LEAST_GAP * gap
    floor[~enabled[surface.body, -1]] = -np.inf
    best, fewest = model.positions, np.inf
    for _ in range(_ROUNDS):
        x = carriers.apply(nodes)
        pairs = surface.facets[meetings(surface, x, enabled, among, 0.0).facets]
        if len(pairs) < fewest:
            best, fewest = nodes.copy(), len(pairs)
        pushes, moves = _shortening(x, np.concatenate([pairs, pairs[:, ::-1]])), 0 * nodes
        np.add.at(moves, carriers.nodes, carriers.weights[:, :, None] * pushes[:, None])
        moves = _STEP * gap * units(moves) * is_free[:, None]
        is_sinking = carriers.apply(nodes + moves)[:, 2] < np.minimum(floor, x[:, 2])
        moves[carriers.nodes[is_sinking], 2] = 0
        if not moves.any():
            break
        nodes += moves
    return best


def _shortening(x: Array, pairs: Array) -> Array:
    """By vertex, from the corners of facets whose edges may pierce, and of those that they meet."""
    pushes, own, faces = np.zeros_like(x), pairs[:, 0], pairs[:, 1]
    normals, own_normals = units(area_vectors(x, faces)), units(area_vectors(x, own))
    for side in range(3):
        a, b, far = np.roll(own, -side, axis=1).T
        edges, ends = x[b] - x[a], x[np.column_stack([a, b])] - x[faces[:, :1]]
        first, second = np.einsum("pex,px->ep", ends, normals)
        is_shared = (faces == a[:, None]).any(axis=1) | (faces == b[:, None]).any(axis=1)
        is_through = (first * second < 0) & ~is_shared
        rise = np.where(is_through, second - first, 1)[:, None]
        share = -first[:, None] / rise
        arms = x[faces] - (x[a] + share * edges)[:, None]
        areas = np.cross(np.roll(arms, -1, axis=1), np.roll(arms, -2, axis=1))
        areas = np.einsum("pcx,px->pc", areas, normals)
        rows = np.flatnonzero(is_through & (areas >= 0).all(axis=1))
        line = units(np.cross(own_normals, normals))
        inward = np.cross(own_normals, edges)
        line *= np.sign(_dots(line, inward) * _dots(x[far] - x[a], inward))
        ways = units(line - _dots(edges, line) / rise * normals)
        # A rod has no line of crossing. It leaves by its nearer end.
        nearer = np.sign(rise) * np.where(share < 0.5, 1, -1) * normals
        ways = np.where(own_normals.any(axis=1)[:, None], ways, nearer)[rows]
        np.add.at(pushes, a[rows], (1 - share[rows]) * ways)
        np.add.at(pushes, b[rows], share[rows] * ways)
        weights = areas[rows] / (areas[rows].sum(axis=1, keepdims=True) + 1e-300)
        np.add.at(pushes, faces[rows], -weights[:, :, None] * ways[:, None])
    return pushes


def _dots(first: Array, second: Array) -> Array:
    return np.asarray((first * second).sum(axis=1, keepdims=True))
