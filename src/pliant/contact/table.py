"""The contact settings between each two bodies. The ground counts as one more, after the last."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.contact.coulomb import pair_friction
from pliant.model.inputs import Inputs
from pliant.model.model import meets_ground
from pliant.scene.body import Kind
from pliant.scene.contact_pair import GROUND, material_of
from pliant.scene.scene import Scene


class ContactTable(NamedTuple):
    enabled: Array
    friction: Array
    resistance: Array


def contact_table(scene: Scene, inputs: Inputs, members: Sequence[int]) -> ContactTable:
    """For the bodies at these indices."""
    bodies = [scene.bodies[index] for index in members]
    own = np.array([*(inputs.bodies[index]["friction"] for index in members), inputs.scene["ground_friction"]])
    passive = np.array([*(body.fixed or body.kind is Kind.COLLIDER for body in bodies), True])
    enabled = ~np.outer(passive, passive)
    friction, resistance = pair_friction(own[:, None], own), np.full(enabled.shape, scene.contact_resistance)
    for index, body in enumerate(bodies):
        wanted = body.self_contact if body.self_contact is not None else scene.exact or body.kind is not Kind.SOLID
        enabled[index, index] &= wanted and body.kind is not Kind.RIGID
        enabled[index, -1] = enabled[-1, index] = meets_ground(scene, body)
    materials = np.array([*map(material_of, bodies), GROUND], object)
    for pair in scene.contact_pairs:
        match = np.outer(*(materials == name for name in pair.materials))
        match |= match.T
        enabled[match] &= pair.enabled
        for table, value in ((friction, pair.friction), (resistance, pair.resistance)):
            if value is not None:
                table[match] = value
    return ContactTable(enabled, friction, resistance)
