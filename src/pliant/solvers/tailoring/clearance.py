"""Keeps Final's promise through a change of topology.

Layers that lie on each other meet at a very fine angle once they are welded, and may cross. They
are then nudged apart, each toward the side that it was on.
"""

from collections.abc import Mapping

import numpy as np

from pliant.arrays import Array, units
from pliant.contact.collision_mesh import Surface
from pliant.contact.collision_mesh_setup import build_surface, contact_faces
from pliant.contact.filter import contact_table
from pliant.contact.intersections.static_query import meetings, real_facets
from pliant.geometry.measures import area_vectors
from pliant.geometry.nearest import nearest, ways_to_triangles
from pliant.model.inputs import Inputs
from pliant.model.model import Model

# In contact distances. Contact across a narrower gap than the first is very hard to solve.
_NEAR, _NUDGE = 0.15, 0.2
_AMPLE = 2.0  # Likewise: beyond their thickness, layers so far apart keep the whole gap.
_FACING = 0.5  # A cosine, which tells layers from faces that lie side by side.
_ROUNDS = 25


def cleared(
    model: Model, positions: Array, is_changed: Array, before: Mapping[int, Array]
) -> tuple[Array, Array]:
    """The positions, and which of the nodes that have been welded or split are still in the way.

    `before` has, for each such cloth, where the corners of its faces were.
    """
    scene, gap, bodies = model.scene, float(model.gaps.min()), model.bodies
    faces = [
        body.discrete.faces if i in before else contact_faces(body.discrete)[1]
        for i, body in enumerate(bodies)
    ]
    surface, embedding = build_surface(model, bodies, faces)
    owners, nodes = surface.body[surface.facets[:, 0]], embedding.nodes[surface.facets, 0]
    were = embedding.apply(positions)[surface.facets]
    for index, corners in before.items():
        were[owners == index] = corners
    enabled = contact_table(
        scene, Inputs.at(scene, scene.frame_start + 1), range(len(bodies))
    ).enabled
    is_own = np.eye(len(enabled), dtype=np.bool_)
    is_movable = np.zeros_like(is_changed)
    is_movable[nodes[is_changed[nodes].any(axis=1)]] = True
    is_movable &= model.pins < 1
    positions, is_moved = positions.copy(), is_changed.copy()
    among = _beside(
        surface, embedding.apply(positions), is_movable[nodes].any(axis=1), _ROUNDS * _NUDGE * gap
    )

    def met() -> Array:
        x, kinds = (
            embedding.apply(positions),
            ((enabled & is_own, False), (enabled & ~is_own, True)),
        )
        found = [meetings(surface, x, on, among, _NEAR * gap, thick=thick) for on, thick in kinds]
        pairs = np.concatenate([each.facets for each in found])
        return pairs[is_moved[nodes[pairs]].any(axis=(1, 2))]

    for _ in range(_ROUNDS):
        if not len(pairs := met()):
            return positions, np.zeros_like(is_changed)
        ways, pushes = _apart(were[pairs[:, 0]], were[pairs[:, 1]]), np.zeros_like(positions)
        np.add.at(pushes, nodes[pairs], np.stack([-ways, ways], axis=1)[:, :, None])
        positions += _NUDGE * gap * units(pushes) * is_movable[:, None]
        is_moved |= pushes.any(axis=1) & is_movable
    is_met = np.zeros_like(is_changed)
    is_met[nodes[met()]] = True
    is_met[nodes[(is_met & is_moved & ~is_changed)[nodes].any(axis=1)]] = True
    return positions, is_met & is_changed


def spaced(model: Model, index: int) -> Array:
    """A cloth's nodes, with the layers that lie on each other drawn a little apart.

    Contact keeps a cloth's layers no further apart than they were at its last weld.
    """
    body, gap = model.bodies[index], float(model.gaps[index])
    (surface, carriers), enabled = build_surface(model, [body]), np.ones((2, 2), np.bool_)
    nodes, among = model.positions[body.nodes].copy(), real_facets(surface)
    for _ in range(_ROUNDS):
        x = carriers.apply(nodes)
        pairs = meetings(surface, x, enabled, among, _AMPLE * gap, thick=True).facets
        corners = surface.facets[pairs]
        ways, pushes = _apart(x[corners[:, 0]], x[corners[:, 1]]), np.zeros_like(nodes)
        is_facing = abs((ways * units(area_vectors(x, corners[:, 0]))).sum(axis=1)) > _FACING
        ways *= is_facing[:, None]
        np.add.at(pushes, carriers.nodes[corners, 0], np.stack([-ways, ways], axis=1)[:, :, None])
        moved = nodes + _NUDGE * gap * units(pushes)
        crossings = (
            len(meetings(surface, carriers.apply(each), enabled, among, 0.0).facets)
            for each in (nodes, moved)
        )
        if not pushes.any() or next(crossings) < next(crossings):
            break
        nodes = moved
    return nodes


def _beside(surface: Surface, x: Array, is_moved: Array, reach: float) -> Array:
    """The facets that may meet those that are moved."""
    facets, middles = real_facets(surface), x[surface.facets].mean(axis=1)
    radii = np.linalg.norm(x[surface.facets] - middles[:, None], axis=2).max(axis=1)
    radii, moved = radii + surface.radius[surface.facets[:, 0]], middles[is_moved]
    if not len(moved):
        return facets
    distances = np.linalg.norm(middles - moved[nearest(moved, middles)], axis=1)
    return facets[(distances < radii + radii[is_moved].max() + 2 * reach)[facets]]


def _apart(first: Array, second: Array) -> Array:
    """About the way from each triangle to the other."""
    toward = [
        ways_to_triangles(a, b[:, k])
        for a, b in ((second, first), (first, second))
        for k in range(3)
    ]
    ways = np.stack([*toward[:3], *(-each for each in toward[3:])], axis=1)
    squares = (ways * ways).sum(axis=2, keepdims=True) + 1e-30
    return units((units(ways) * (squares.min(axis=1, keepdims=True) / squares) ** 2).sum(axis=1))
