"""A rod that twists: one more node for each edge, its ghost, gives the edge a material frame.

Ghosts lie on alternate sides, so that their weight and inertia do not turn the rod.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pliant.arrays import Array, arange, norms, units
from pliant.geometry.embedding import Embedding
from pliant.geometry.node_fitting import best_turns
from pliant.geometry.rotations import quaternions_of, rotation_matrix
from pliant.geometry.strands import Strands, across
from pliant.materials.rest_shape import Frames, RestShape
from pliant.materials.rod_bend import bending_rigidity
from pliant.materials.rod_ghost import ARM, MASS
from pliant.model.bodies.styling import styled
from pliant.model.discretisation import Discretisation, lumped
from pliant.model.inputs import Inputs
from pliant.scene.body import Body
from pliant.scene.scene import Scene

_OF_THE_WHOLE = 1e-6  # A straight strand cannot tell how it is turned, and asks the others.
_CANTILEVER, _SWINGING = 3.516, 15.0  # Its first mode, and the rad/s up to which `damping` holds.
_QUICKEST = 10.0
# Seconds, for each 1/s of `damping`. At 5 of those, an overtone that turns back on every frame has
# three quarters of critical damping.
_RETARDATION = 0.004


@dataclass(frozen=True, eq=False, kw_only=True)
class FramedRod(Discretisation):
    """Its nodes are those of the `plain` rod, and then the ghosts in the order of the `strands`."""

    plain: Discretisation
    strands: Strands
    frames: Frames
    quickness: Array  # By strand, its share of `dampings`.

    @property
    def dampings(self) -> Array:
        factors = np.ones(len(self.positions))
        factors[self.frames.edges] = self.quickness[self.strands.strand, None]
        return factors

    @property
    def rest_shape(self) -> RestShape:
        return replace(super().rest_shape, frames=self.frames)

    @property
    def material(self) -> slice:
        return self.plain.material

    def spread(self, vertex_weights: Array) -> Array:
        """An edge that is held at both ends cannot turn."""
        weights = self.plain.spread(vertex_weights)
        return np.append(weights, weights[self.strands.edges].min(axis=1))

    def blend(self, vertex_values: Array) -> Array:
        values = self.plain.blend(vertex_values)
        return np.append(values, values[self.strands.edges].mean(axis=1))

    def posed(self, vertices: Array) -> Array:
        return self.around(self.plain.posed(vertices))

    def around(self, x: Array) -> Array:
        """All nodes from the plain ones. Each strand is turned as fits best, and has no twist."""
        strands, rest = self.strands, self.plain.positions
        moments = strands.totals(strands.spans(x)[:, :, None] * strands.spans(rest)[:, None])
        turns = best_turns(moments + _OF_THE_WHOLE * moments.mean(axis=0))
        first = np.einsum("sij,sj->si", turns, self._arms[strands.firsts[:-1]])
        arms = norms(self._arms)[:, None] * _sides(strands) * strands.normals(x, first)
        return np.concatenate([x, x[strands.edges].mean(axis=1) + arms])

    @cached_property
    def _arms(self) -> Array:
        ends, ghosts = np.split(self.positions[self.frames.edges], [2], axis=1)
        return np.asarray(ghosts[:, 0] - ends.mean(axis=1))

    def sideways(self, edges: Array, shares: Array) -> Embedding:
        """Vectors that turn with the material, at these shares of the way along some edges.

        Each blends the arms of the two nearest edges, and is still to be made square to the rod.
        """
        (before, after), others = self.frames.joints.T, np.tile(arange(len(self._arms)), (2, 1))
        others[0, after], others[1, before] = before, after
        ends = (shares > 0.5).astype(np.int64)
        pairs = np.column_stack([edges, others[ends, edges]])
        ways = _sides(self.strands)[:, 0] / norms(self._arms)
        weights = np.column_stack([1 - abs(shares - 0.5), abs(shares - 0.5)]) * ways[pairs]
        nodes = self.frames.edges[pairs].reshape(-1, 6).astype(np.int32)
        return Embedding(nodes, (weights[:, :, None] * (-0.5, -0.5, 1)).reshape(-1, 6))

    @cached_property
    def normals(self) -> Embedding:
        """`sideways`, at the mesh's vertices."""
        carried, edges = self.embedding, self.strands.edges
        own = np.zeros(len(self.positions), np.int64)
        own[edges[:, 1]] = own[edges[:, 0]] = arange(len(edges))
        first, second = carried.nodes[:, :2].T  # A proxy carries a vertex on one edge.
        own = np.where(edges[own[second], 1] == first, own[second], own[first])
        is_end = carried.nodes == edges[own, 1:]
        return self.sideways(own, (carried.weights * is_end).sum(axis=1))


def _sides(strands: Strands) -> Array:
    places = arange(len(strands.edges)) - strands.firsts[strands.strand]
    return np.asarray(1.0 - 2 * (places[:, None] % 2))


def framed(scene: Scene, body: Body, plain: Discretisation) -> FramedRod:
    """`body` stands still, in the pose of the start frame."""
    x, is_held = plain.positions, plain.spread(1.0 * body.held_vertices()) > 0
    strands = Strands.of(plain.edges, len(x), is_held)
    spans, joints, sides = strands.spans(x), strands.joints, _sides(strands)
    lengths, tangents = norms(spans), units(spans)
    normals = sides * strands.normals(x, across(tangents[strands.firsts[:-1]]))
    ghosts = x[strands.edges].mean(axis=1) + ARM * lengths[:, None] * normals
    axes = np.stack([normals, np.cross(tangents, normals), tangents], axis=2)
    turns = axes[joints[:, 0]].swapaxes(1, 2) @ axes[joints[:, 1]]
    if not (body.keep_bends or body.keep_style or body.is_hair):
        turns = _about_the_tangent(np.pi * (sides[joints[:, 0]] != sides[joints[:, 1]])[:, 0])
    widths, strand = lengths[joints].mean(axis=1), strands.strand[joints[:, 0]]
    twists = np.radians(body.rest_twist) * widths / np.bincount(strand, widths)[strand]
    turns = quaternions_of(turns @ _about_the_tangent(twists))

    shape, count = plain.rest_shape, len(x)
    amounts = lengths * shape.sections(strands.edges, 2)
    amounts *= MASS * plain.volumes.sum() / amounts.sum()
    edges = np.column_stack([strands.edges, count + arange(len(lengths))]).astype(np.int32)
    shares = shape.sections(edges[joints[:, 0], 1:2], 4)
    # A hair's root lies under the skin, and touches nothing.
    touching = edges[~(body.is_hair & is_held[strands.edges].all(axis=1)), :2]
    form = FramedRod(
        np.concatenate([x, ghosts]),
        np.append(plain.volumes - lumped(strands.edges, amounts, count), amounts),
        plain.embedding,
        plain.triangles,
        edges=np.ascontiguousarray(touching),
        radii=None if plain.radii is None else np.append(plain.radii, np.ones(len(edges))),
        plain=plain,
        strands=strands,
        frames=Frames(edges, joints, turns, shares, np.zeros(len(x))),
        quickness=np.ones(len(strands.firsts) - 1),
    )
    if not (body.keep_style or body.is_hair):
        return form
    inputs = Inputs.at(scene, scene.frame_start)
    values = inputs.bodies[[each.name for each in scene.bodies].index(body.name)]
    gravity = np.multiply(inputs.scene["gravity"], values["gravity_scale"])
    masses = form.volumes * body.density_for(float(form.volumes.sum()))
    weights = masses[:, None] * (gravity @ rotation_matrix(body.rotation))
    settings = {**vars(body), **body.chosen_moduli, **values}
    if body.keep_style:
        form = replace(
            form, frames=styled(form.rest_shape, strands, axes, weights, is_held, settings)
        )
    flexure = bending_rigidity(settings) / (body.density * np.pi * body.radius**2)
    return replace(form, quickness=_quickness(form, is_held, flexure)) if body.is_hair else form


def _quickness(form: FramedRod, is_held: Array, flexure: float) -> Array:
    """Short, stiff hairs are damped in proportion to their frequency, or they would flicker."""
    strands, frames = form.strands, form.frames
    lengths = strands.totals(norms(strands.spans(form.positions)) * ~is_held[strands.edges[:, 1]])
    shares = np.zeros(len(lengths))
    np.maximum.at(shares, strands.strand[frames.joints[:, 0]], frames.shares)
    frequencies = _CANTILEVER * np.sqrt(flexure * shares) / (lengths**2 + 1e-300)
    return np.asarray(np.clip(frequencies / _SWINGING, 1, _QUICKEST))


def overtone_retardation(damping: float) -> float:
    """In seconds: the viscosity of a hair's bending. Live's sweeps smother overtones unaided."""
    return _RETARDATION * damping


def _about_the_tangent(angles: Array) -> Array:
    cosines, sines, none = np.cos(angles), np.sin(angles), np.zeros(len(angles))
    rows = (cosines, -sines, none), (sines, cosines, none), (none, none, none + 1)
    return np.array(rows).transpose(2, 0, 1)
