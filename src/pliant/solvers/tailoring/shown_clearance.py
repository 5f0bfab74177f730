"""Keeps Final's promise for what is drawn beside a seam.

The vertices there are shown between the solver's nodes, so their faces cut corners, and what lies
under them may show through. They are lifted off it, and the seam with them. Where that finds no
room they are shown at their nodes, whose faces cross nothing.
"""

from collections.abc import Callable

import numpy as np

from pliant.arrays import Array, arange, units
from pliant.contact.collision_mesh_setup import build_surface, contact_faces
from pliant.contact.filter import contact_table
from pliant.contact.intersections.static_query import meetings, real_facets
from pliant.geometry.measures import area_vectors
from pliant.model.inputs import Inputs
from pliant.model.model import Model
from pliant.solvers.tailoring.display import ShownSeams

_NEAR = 0.05  # In contact distances, as are the lifts.
_LIFTS = 0.2 * 1.4 ** arange(7)


class ShownClearance:
    def __init__(self, shown: Model, seams: ShownSeams) -> None:
        scene, bodies = shown.scene, shown.bodies
        self._seams, self._gap = seams, float(shown.gaps.min())
        faces = [
            body.discrete.faces if index in seams.bodies else contact_faces(body.discrete)[1]
            for index, body in enumerate(bodies)
        ]
        self._surface, self._embedding = build_surface(shown, bodies, faces)
        self._facets = real_facets(self._surface)
        inputs = Inputs.at(scene, scene.frame_start + 1)
        self._enabled = contact_table(scene, inputs, range(len(bodies))).enabled.copy()
        for first, second in (*seams.pairs, *enumerate(range(len(bodies)))):
            self._enabled[first, second] = self._enabled[second, first] = False
        self._corners = self._embedding.nodes[self._surface.facets, 0]
        self._owners = self._surface.body[self._surface.facets[:, 0]]

    def clear(self, positions: Array, at_nodes: Array, close: Callable[[Array], None]) -> None:
        """Moves `positions`. `at_nodes` has each at its nearest node, and `close` closes seams."""
        if not self._enabled.any():
            return
        is_loose = (positions != at_nodes).any(axis=1) | self._seams.is_sewn
        if np.array_equal(positions, at_nodes):
            return
        for lift in _LIFTS:
            if not len(pairs := self._met(positions, is_loose)):
                return
            pushes = np.zeros_like(positions)
            np.add.at(pushes, self._corners[pairs[:, 0]], self._ways(pairs, at_nodes)[:, None])
            positions += lift * self._gap * units(self._seams.shared(pushes * is_loose[:, None]))
            close(positions)
        while len(pairs := self._met(positions, is_loose)):
            corners = self._corners[pairs[:, 0]]
            if np.array_equal(positions[corners], at_nodes[corners]):
                return  # They have been through each other from the start.
            positions[corners] = at_nodes[corners]

    def _met(self, positions: Array, is_loose: Array) -> Array:
        """Rows of a face with a loose corner, and another body's facet that it meets."""
        is_ours = is_loose[self._corners].any(axis=1)
        others = self._enabled[np.unique(self._owners[is_ours])].any(axis=0)
        among = self._facets[(is_ours | others[self._owners])[self._facets]]
        x = self._embedding.apply(positions)
        pairs = meetings(self._surface, x, self._enabled, among, _NEAR * self._gap).facets
        pairs = np.concatenate([pairs, pairs[:, ::-1]])
        return pairs[is_ours[pairs[:, 0]]]

    def _ways(self, pairs: Array, at_nodes: Array) -> Array:
        """Off each second facet, toward the side on which the first one's nodes are."""
        x = self._embedding.apply(at_nodes)
        ours, theirs = (self._surface.facets[each] for each in pairs.T)
        normals = units(area_vectors(x, theirs))
        heights = np.einsum("ij,ij->i", x[ours].mean(axis=1) - x[theirs[:, 0]], normals)
        return np.asarray(np.sign(heights)[:, None] * normals)
