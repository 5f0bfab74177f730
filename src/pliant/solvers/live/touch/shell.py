"""Every body's surface, and all else about contact that is settled before the first frame."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.contact.broad_phase import Tree, refit
from pliant.contact.pairs import Rules
from pliant.contact.surface import Surface, build_surface
from pliant.geometry.measures import area_vectors
from pliant.geometry.topology import distinct, sides
from pliant.model.collider_shape import collider_shape
from pliant.model.model import BodyModel, Model, skin
from pliant.model.pose import keeps_shape
from pliant.model.rigid import encloses
from pliant.scene.body import Kind
from pliant.solvers.live.soft import Soft
from pliant.solvers.live.touch.faces import facing_out, touching_faces
from pliant.solvers.live.touch.patches import adjoining, build_forest, listed

# Columns of `traits`. The margin is searched around a moving body. Haste is the most speed at
# which it leaves an overlap. Features of a cage that start closer than `APART` share nodes.
MARGIN, SPACING, SIZE, HASTE, APART, INVERSE_MASS = range(6)
# Columns of `fields`: where its values start, their shape, the first node's place in cells, cells
# along the collider's tet, a cell's size, and the depth in cells from which it acts.
START, SHAPE, CORNER, CELLS, CELL, DEPTH = 0, 1, 4, 7, 8, 9
_MARGIN = 0.15  # Of the spacing.


class Shell(NamedTuple):
    surface: Surface
    rules: Rules
    tree: Tree
    carriers: Array  # By vertex: nodes of the model, and their weights.
    weights: Array
    ring_starts: Array  # Its neighbours; see `listed`.
    ring: Array
    fan_starts: Array  # Its triangles.
    fan: Array
    edge_facets: Array  # By edge: a triangle on each side, and its far corner; -1 for none.
    wings: Array
    normals: Array  # By facet, as of the last search.
    cones: Array  # By leaf: the axis and the half angle that hold its normals.
    rest_boxes: Array  # By node. Patches whose boxes meet may hold features that start close.
    adjoining_starts: Array
    adjoining: Array
    roots: Array  # By body, as is the rest: the first node of its tree, then the total.
    firsts: Array  # Its first node in the model.
    rigid: Array  # Its row among the rigid bodies, or -1.
    traits: Array
    sided: Array  # Whether the body of the row belongs outside that of the column.
    fields: Array
    field_values: Array


def build_shell(model: Model, softs: Mapping[int, Soft], rigid: Array, enabled: Array) -> Shell:
    scene, bodies = model.scene, model.bodies
    starts = [body.embedding.apply(model.positions[body.nodes]) for body in bodies]
    faces, closed = [], np.zeros(len(bodies), np.bool_)
    for index, body in enumerate(bodies):
        triangles = touching_faces(body)
        if body.body.kind not in (Kind.CLOTH, Kind.ROD):
            triangles, closed[index] = facing_out(starts[index], triangles)
        faces.append(triangles)
    surface, carriers = build_surface(model, bodies, faces)
    (tree, roots), facets, edges = build_forest(surface), surface.facets, surface.edges
    refit(tree, surface, surface.start, surface.start, 2 * scene.contact_distance)

    triangles, count = np.flatnonzero(facets[:, 1] != facets[:, 2]), len(surface.start)
    normals = area_vectors(surface.start, facets)
    lengths = np.linalg.norm(surface.start[edges[:, 0]] - surface.start[edges[:, 1]], axis=1)
    traits = [
        _traits(model, index, softs.get(index), starts[index], lengths[own], rigid[index] >= 0)
        for index, own in enumerate(_spans(surface.body[edges[:, 0]], len(bodies)))
    ]
    skins = np.array([skin(body.body) for body in bodies]) + scene.contact_distance
    closeness = np.array(traits)[:, APART] / 2 + 3 * skins
    return Shell(
        surface,
        Rules(
            enabled,
            np.full(enabled.shape, scene.contact_distance),
            np.full(len(bodies), scene.ground_height),
        ),
        tree,
        carriers.nodes,
        carriers.weights,
        *listed(edges.ravel(), edges[:, ::-1].ravel(), count),
        *listed(facets[triangles].ravel(), np.repeat(triangles, 3), count),
        *_beside(surface, triangles),
        normals / (np.linalg.norm(normals, axis=1, keepdims=True) + 1e-300),
        np.zeros((len(tree.body), 4)),
        tree.node_boxes + closeness[tree.body, None] * np.repeat([-1, 1], 6),
        *adjoining(surface, tree.hierarchy),
        roots,
        np.array([body.nodes.start for body in bodies]),
        rigid,
        np.array(traits),
        closed & ~_enclosed(starts, faces, closed),
        *_fields(bodies),
    )


def _spans(owners: Array, count: int) -> list[slice]:
    bounds = np.searchsorted(owners, np.arange(count + 1))
    return [slice(bounds[index], bounds[index + 1]) for index in range(count)]


def _traits(
    model: Model, index: int, soft: Soft | None, start: Array, lengths: Array, is_rigid: bool
) -> list[float]:
    body, size = model.bodies[index], float(np.ptp(start, axis=0).max())
    spacing = soft.cell if soft else min(float(np.median(lengths)), 0.15 * size)
    if not (soft or is_rigid):  # It goes only where it is told to.
        return [0.0, spacing, size, math.inf, 0.0, 0.0]
    mass = soft.mass if soft else float(model.masses[body.nodes].sum())
    apart = 1.5 * spacing if body.form.cage else 0.0
    return [_MARGIN * spacing, spacing, size, 0.3 * math.sqrt(size), apart, 1 / mass]


def _beside(surface: Surface, triangles: Array) -> tuple[Array, Array]:
    count, corners = len(surface.edges), surface.facets[triangles]
    group = distinct(np.concatenate([surface.edges, sides(corners)]))[1]
    edge = np.argsort(group[:count])[group[count:]]
    second = np.ones(len(edge), np.int64)
    second[np.unique(edge, return_index=True)[1]] = 0
    facets, wings = np.full((2, count, 2), -1)
    facets[edge, second], wings[edge, second] = (
        np.repeat(triangles, 3),
        corners[:, [2, 0, 1]].ravel(),
    )
    return facets, wings


def _enclosed(starts: list[Array], faces: list[Array], closed: Array) -> Array:
    """Which bodies start within which, as a ball does in a room."""
    low, high = (np.array([f(points, axis=0) for points in starts]) for f in (np.min, np.max))
    within = closed & (low[:, None] >= low).all(axis=2) & (high[:, None] <= high).all(axis=2)
    np.fill_diagonal(within, False)
    for inner, outer in np.argwhere(within):
        samples = starts[inner][:: 1 + len(starts[inner]) // 8]
        samples = 0.99 * samples + 0.01 * samples.mean(axis=0)  # It may rest on the floor.
        within[inner, outer] = all(encloses(starts[outer][faces[outer]], p) for p in samples)
    return within


def _fields(bodies: tuple[BodyModel, ...]) -> tuple[Array, Array]:
    fields, values = np.full((len(bodies), DEPTH + 1), -1.0), [np.zeros(0, np.float32)]
    for row, body in zip(fields, bodies, strict=True):
        shape = collider_shape(body.body.mesh) if keeps_shape(body.body) else None
        if shape and (field := shape.field):
            first, second = (body.form.rest[:2] - field.corner) / field.cell
            # Beside exact triangles, a field is only for vertices that have got past them.
            depth = 0.0 if shape.is_thinned else 0.75
            start = sum(map(len, values))
            row[:] = [start, *field.values.shape, *first, (second - first)[0], field.cell, depth]
            values.append(field.values.ravel())
    return fields, np.concatenate(values)
