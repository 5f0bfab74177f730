"""Glue: the point of its partner's material that each node of a layer rides."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from pliant.arrays import Array, arange, matches
from pliant.geometry import lattice
from pliant.geometry.cage import Cage, repeats
from pliant.geometry.embedding import Embedding
from pliant.geometry.measures import area_vectors
from pliant.geometry.nearest import nearest, nearest_triangles
from pliant.materials.attachment import GLUE, frequency
from pliant.model.constraints.sliding import Sliding
from pliant.model.constraints.table import Constraints
from pliant.model.inputs import Inputs
from pliant.scene.body import Kind
from pliant.scene.coupling import CouplingGraph

if TYPE_CHECKING:
    from pliant.model.model import BodyModel, Model

_BORNE = 0.003  # Of a partner's mass. Hung on springs for that much, it sags by 0.4 mm.
_VISCOUS = 30.0  # 1/s: the rate at which sliding dies away, at a damping of 1.
_FIRMING = 100  # A power, so that only glue of nearly full stiffness heeds the partner's mass.


@dataclass(frozen=True, eq=False)
class Glue:
    """Indices are the model's."""

    owner: int  # The body whose settings it has.
    layer: int
    partner: int
    two_way: bool
    nodes: Array
    shares: Array  # Of the glue's stiffness.
    masses: Array  # That each spring carries.
    loads: Array  # The share of the partner's mass that firm glue may have to carry too.
    anchors: Embedding
    heights: Array  # Above the first three of an anchor's nodes, if the partner is only a surface.
    sliding: Sliding | None = None

    def rows(self, inputs: Inputs, positions: Array, /) -> Constraints:
        values, own = inputs.bodies[self.owner], Embedding.at_nodes(self.nodes)
        firmness = values["glue_stiffness"] * self.shares
        omega, masses = frequency(firmness, GLUE), self.masses + self.loads * firmness**_FIRMING
        rows = Constraints.of(
            np.column_stack([own.nodes, self.anchors.nodes]),
            np.column_stack([own.weights, -self.anchors.weights]),
            arange(8) >= 4,
            (self.layer, self.partner),
            self.anchors.nodes[:, :3],
            np.outer(self.heights, (0, 0, 1)),
            stiffness=masses * omega * omega,
            damping=2 * values["attach_damping"] * masses * omega,
            one_way=not self.two_way,
        )
        if not self.sliding:
            return rows
        viscous = _VISCOUS * values["attach_damping"] * self.masses
        dashpots = rows._replace(stiffness=0 * viscous, damping=viscous)
        return Constraints.joined([dashpots, self.sliding.aimed(rows, positions)])


def glue_of(model: Model) -> list[Glue]:
    """A layer comes after those under it."""
    graph = CouplingGraph(model.scene.bodies)
    ties = sorted(graph.ties, key=lambda tie: len(graph.carriers(tie.rider)))
    return [_glue(model, model.bodies[tie.rider], model.bodies[tie.carrier]) for tie in ties]


def _glue(model: Model, layer: BodyModel, partner: BodyModel) -> Glue:
    shares = layer.painted(layer.body.glue_weights) * (model.pins[layer.nodes] < 1)
    shares = shares[layer.discrete.material]
    nodes, own = layer.nodes.start + np.flatnonzero(shares), model.bodies.index(layer)
    passive = partner.body.fixed or partner.body.kind is Kind.COLLIDER
    two_way, masses = layer.body.glue_two_way and not passive, model.masses[nodes]
    excess = max(model.masses[partner.nodes].sum() * _BORNE / (masses.sum() + 1e-300) - 1, 0.0)
    glue = Glue(
        own,
        own,
        model.bodies.index(partner),
        two_way,
        nodes,
        shares[shares > 0],
        masses,
        masses * excess * two_way,
        *_anchors(model, nodes, partner),
    )
    is_patch = layer.body.kind is Kind.SOLID and partner.body.kind is Kind.CLOTH
    glue = _turned_round(model, glue) if glue.two_way and is_patch else glue
    reach, under = layer.body.glue_slide, model.bodies[glue.partner]
    if reach and len(glue.nodes) and len(under.triangles):
        return replace(glue, sliding=Sliding(under, glue.nodes, model.positions, reach))
    return glue


def _turned_round(model: Model, glue: Glue) -> Glue:
    """The cloth under a solid rides that solid instead, which pulls both ways alike.

    An anchor high above a triangle passes no torque back, and a solid held by those would rock.
    """
    corners, count = glue.anchors.nodes[:, :3].ravel(), len(model.masses)
    nodes = np.unique(corners[model.pins[corners] < 1])
    if len(nodes) < 3:
        return glue
    masses, shares = np.bincount(corners, np.repeat(glue.masses / 3, 3), count), np.zeros(count)
    np.maximum.at(shares, corners, np.repeat(glue.shares, 3))
    anchors = _anchors(model, nodes, model.bodies[glue.layer])
    return Glue(
        glue.owner,
        glue.partner,
        glue.layer,
        True,
        nodes,
        shares[nodes],
        masses[nodes],
        0 * nodes,
        *anchors,
    )


def _anchors(model: Model, nodes: Array, partner: BodyModel) -> tuple[Embedding, Array]:
    """And their heights."""
    points, x, discrete = model.positions[nodes], model.positions[partner.nodes], partner.discrete
    if len(discrete.tets):
        tets = discrete.tets[found := nearest(x[discrete.tets].mean(axis=1), points)]
        if cage := discrete.cage:
            is_copy = repeats(cage.places) > 0
            is_shared = (is_copy | np.roll(is_copy, -1))[found // len(lattice.TETS)]
            if is_shared.any() and len(discrete.triangles):
                tets[is_shared] = _under_surface(points[is_shared], x, cage, discrete.triangles)
        anchors, heights = Embedding.in_tets(points, x, tets), np.zeros(len(nodes))
    else:
        faces = (
            discrete.faces
            if len(discrete.faces)
            else discrete.embedding.nodes[discrete.triangles, 0]
        )
        anchors, heights = _over_surface(points, x, faces)
    return Embedding(anchors.nodes + np.int32(partner.nodes.start), anchors.weights), heights


def _under_surface(points: Array, nodes: Array, cage: Cage, triangles: Array) -> Array:
    """Where two fingers have a cell each in one place, a tet of the finger that is nearest.

    It is that of the nearest vertex or cut point around the nearest triangle's corners.
    """
    vertices = cage.vertices.apply(nodes)
    corners = triangles[nearest_triangles(vertices[triangles], points)].ravel()
    samples = np.concatenate([vertices, cage.cuts.apply(nodes)])
    hubs = np.append(arange(len(vertices)), cage.cut_supports[:, 0])
    order = np.argsort(hubs, kind="stable")
    corner, places = matches(hubs[order], corners)
    sample, point = order[places], corner // 3
    ranked = np.lexsort((np.linalg.norm(samples[sample] - points[point], axis=1), point))
    best = sample[ranked[np.searchsorted(point, arange(len(points)))]]
    return np.concatenate([cage.vertices.nodes, cage.cuts.nodes])[best]


def _over_surface(points: Array, nodes: Array, faces: Array) -> tuple[Embedding, Array]:
    areas = np.linalg.norm(area_vectors(nodes, faces), axis=1)
    faces = faces[areas > 1e-6 * areas.max()]
    faces = faces[nearest_triangles(nodes[faces], points)]
    normals, (a, b, c) = area_vectors(nodes, faces), nodes[faces].swapaxes(0, 1)
    frames = np.stack([b - a, c - a, normals / np.linalg.norm(normals, axis=1)[:, None]], axis=2)
    u, v, heights = np.linalg.solve(frames, (points - a)[:, :, None])[:, :, 0].T
    weights = np.column_stack([1 - u - v, u, v, 0 * u])
    return Embedding(faces[:, [0, 1, 2, 0]].astype(np.int32, "C"), weights), heights.copy()
