"""Works out, before the first frame, all about contact that never changes."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np

from pliant.arrays import Array, arange
from pliant.contact.broad_phase.bvh import refit
from pliant.contact.candidates import Rules
from pliant.contact.collision_mesh import Surface
from pliant.contact.collision_mesh_setup import build_surface
from pliant.geometry.bvh import Hierarchy, by_node
from pliant.geometry.embedding import Embedding
from pliant.geometry.enclosing import encloses
from pliant.geometry.thickness import thicknesses
from pliant.model.bodies.collider_sdf import collider_shape
from pliant.model.contact_gaps import between_pairs
from pliant.model.model import BodyModel, Model, skin
from pliant.model.pose import keeps_shape
from pliant.solvers.live.collision.adjacency import Creases, fans, rings
from pliant.solvers.live.collision.collision_mesh import (
    APART,
    CORE,
    DEPTH,
    RADIUS,
    SAGITTA,
    SHARP,
    SMOOTH,
    SPACING,
    SPARE,
    CollisionMesh,
)
from pliant.solvers.live.collision.default_self_contact import with_self_contact
from pliant.solvers.live.collision.patch_bvh import adjoining, build_forest, corners_by_leaf
from pliant.solvers.live.collision.proxy_mesh import inset, sagitta, spare_probes, touching_faces
from pliant.solvers.live.soft_body import SoftBody

_MARGIN, _CAGE_SLACK = 0.15, 0.2  # Of the spacing.
_CORE = 0.6  # In cells.
_COARSEST = 0.15  # Of a rigid body's size: the most that its spacing can be, however few its faces.
# An edge that bends by less than 60 degrees, and is shorter than this many cells, is left to its
# vertices' probes: a cage could not wrap around it anyway.
_SMOOTH_COSINE, _SMOOTH_CELLS = 0.5, 2.5


def build_collision_mesh(
    model: Model, softs: Mapping[int, SoftBody], rigid: Array, enabled: Array
) -> CollisionMesh:
    scene, bodies = model.scene, model.bodies
    starts = [body.embedding.apply(model.positions[body.nodes]) for body in bodies]
    faces, closed = zip(*map(touching_faces, bodies, starts), strict=True)
    caged = np.array([i in softs and body.plan is not None for i, body in enumerate(bodies)])
    enabled = with_self_contact(scene, enabled, np.array([*map(len, faces)]))
    surface, embedding, spare = _probed_surface(model, faces, caged, enabled)
    sagittas = np.array(
        [sagitta(b, faces[i]) if rigid[i] >= 0 else 0 for i, b in enumerate(bodies)]
    )
    surface.radius[:] += sagittas[surface.body]  # So that pairs are sought from the sphere.
    (tree, roots), creases = build_forest(surface, spare), Creases.of(surface)
    refit(tree, surface, surface.start, surface.start, 2 * float(model.gaps.max()))

    owner = surface.body[surface.edges[:, 0]]
    lengths = np.split(creases.lengths, np.searchsorted(owner, arange(1, len(bodies))))
    traits = np.array(
        [
            _traits(model, i, softs.get(i), starts[i], lengths[i], rigid[i] >= 0)
            for i in range(len(bodies))
        ]
    )
    traits[:, CORE] = _CORE * traits[:, SPACING] * caged * enabled.diagonal()[:-1]
    traits[:, SAGITTA] = sagittas
    np.maximum.at(traits[:, RADIUS], surface.body, surface.radius)
    longest = _SMOOTH_CELLS * (caged * traits[:, SPACING])[owner]
    smooth = (creases.cosines > _SMOOTH_COSINE) & (creases.lengths < longest)
    # An edge within a face that stays flat is never the first to touch.
    stiff = np.array([i not in softs and not body.body.deform for i, body in enumerate(bodies)])
    hidden = np.append(stiff[owner] & (creases.cosines > 1 - 1e-9), False)
    surface.own_edges[hidden[surface.own_edges]] = -1

    # Thinning shrinks a rounded cage. Spare probes make up for that, except in what they meet.
    insets = [inset(body, faces[i]) if caged[i] else 0.0 for i, body in enumerate(bodies)]
    distance = between_pairs(model.gaps)
    distance[:-1, :-1] += np.add.outer(insets, insets) * np.outer(caged, caged)
    skins = np.array([skin(body.body) for body in bodies]) + model.gaps
    closeness = traits[:, APART] / 2 + 3 * skins
    return CollisionMesh(
        surface,
        Rules(enabled, distance, np.full(len(bodies), scene.ground_height)),
        tree,
        embedding.nodes,
        embedding.weights,
        np.zeros(len(surface.start), np.bool_),
        _thicknesses(surface, np.array(closed), traits[:, SPACING], float(distance.max())),
        *rings(surface),
        *fans(surface),
        creases.facets,
        creases.wings,
        creases.normals,
        np.zeros((len(tree.body), 4)),
        _kinds(surface, tree.hierarchy, spare, smooth),
        tree.node_boxes + closeness[tree.body, None] * np.repeat([-1, 1], 6),
        *adjoining(surface, tree.hierarchy),
        *corners_by_leaf(surface, tree.hierarchy),
        roots,
        traits,
        np.array(closed) & ~_enclosed(starts, faces, np.array(closed)),
        *_fields(bodies),
    )


def _probed_surface(
    model: Model, faces: Sequence[Array], caged: Array, enabled: Array
) -> tuple[Surface, Embedding, Array]:
    """And which of its vertices are spare probes."""
    wanted = caged & (enabled[:-1, :-1] & ~np.eye(len(caged), dtype=np.bool_)).any(axis=1)
    probes = [spare_probes(b, faces[i]) if wanted[i] else None for i, b in enumerate(model.bodies)]
    surface, embedding = build_surface(model, model.bodies, faces, probes)
    ends = np.searchsorted(surface.body, arange(len(faces)), "right")
    firsts = ends - [len(each or ()) for each in probes]
    return surface, embedding, arange(len(surface.body)) >= firsts[surface.body]


def _thicknesses(surface: Surface, closed: Array, spacings: Array, gap: float) -> Array:
    """As far as twice any pair's slack."""
    found, first = np.full(len(surface.start), np.inf), surface.facets[:, 0]
    for body in np.flatnonzero(closed):
        own = surface.facets[(surface.body[first] == body) & ~surface.probe[first]]
        reach = gap + 2 * _CAGE_SLACK * spacings[body]
        found = np.minimum(found, thicknesses(surface.start, own, reach))
    return found


def _kinds(surface: Surface, hierarchy: Hierarchy, spare: Array, smooth: Array) -> Array:
    """By node, from which vertices are spare probes and which edges are smooth."""
    rough = np.zeros(len(spare), np.bool_)
    rough[surface.edges[~smooth]] = True
    corners = surface.facets[hierarchy.order]
    sharp = rough[corners].any(axis=1) | surface.probe[corners[:, 0]]
    kinds = np.where(spare[corners[:, 0]], SPARE, np.where(sharp, SHARP, SMOOTH)).astype(np.int64)
    return by_node(hierarchy, np.minimum, kinds)


def _traits(
    model: Model, index: int, soft: SoftBody | None, start: Array, lengths: Array, is_rigid: bool
) -> list[float]:
    body, size = model.bodies[index], float(np.ptp(start, axis=0).max())
    spacing = soft.cell if soft else min(float(np.median(lengths)), _COARSEST * size)
    if not (soft or is_rigid):  # It goes only where it is told to.
        return [0.0, spacing, size, math.inf, 0.0, 0.0, float(body.body.is_skin), 0.0, 0.0, 0.0]
    apart, slack = (1.5 * spacing, _CAGE_SLACK) if body.discrete.cage else (0.0, 0.02)
    return [_MARGIN * spacing, spacing, size, 0.3 * math.sqrt(size), apart, slack, *[0.0] * 4]


def _enclosed(starts: list[Array], faces: Sequence[Array], closed: Array) -> Array:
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
            first, second = (body.discrete.positions[:2] - field.corner) / field.cell
            # Beside exact triangles, a field is only for vertices that have got past them.
            depth = 0.0 if shape.is_thinned and not len(body.body.friction_weights) else 0.75
            start = sum(map(len, values))
            row[:] = [start, *field.values.shape, *first, (second - first)[0], field.cell, depth]
            values.append(field.values.ravel())
    return fields, np.concatenate(values)
