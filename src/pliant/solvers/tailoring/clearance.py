"""Keeps Final's promise through a change of topology."""

from collections.abc import Mapping

import numpy as np

from pliant.arrays import Array
from pliant.contact.collision_mesh_setup import build_surface
from pliant.contact.filter import contact_table
from pliant.contact.intersections.static_query import meetings, real_facets
from pliant.model.inputs import Inputs
from pliant.model.model import Model
from pliant.solvers.tailoring.topology import Cloth

_NEAR = 0.1  # Of the contact distance. Contact across a narrower gap is very hard to solve.


def obstructed(
    model: Model, positions: Array, cloths: Mapping[int, Cloth], earlier: Mapping[int, Cloth]
) -> dict[int, Array]:
    """By changed cloth and node, whether the change there has made facets meet."""
    scene, is_changed = model.scene, np.zeros(len(positions), np.bool_)
    for index, cloth in cloths.items() if scene.exact else ():
        is_changed[model.bodies[index].nodes] = cloth.changes_from(earlier[index])
    is_met = np.zeros_like(is_changed)
    if is_changed.any():
        surface, embedding = build_surface(model, model.bodies)
        inputs, x = Inputs.at(scene, scene.frame_start + 1), embedding.apply(positions)
        enabled = contact_table(scene, inputs, range(len(model.bodies))).enabled
        is_own, reach = np.eye(len(enabled), dtype=np.bool_), _NEAR * float(model.gaps.min())
        for pairs, thick in ((enabled & is_own, False), (enabled & ~is_own, True)):
            met = meetings(surface, x, pairs, real_facets(surface), reach, thick=thick)
            is_met[embedding.nodes[surface.facets[met.facets], 0]] = True
    return {index: (is_met & is_changed)[model.bodies[index].nodes] for index in cloths}
