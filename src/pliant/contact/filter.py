"""The contact settings between each two bodies. The ground counts as one more, after the last."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from pliant.arrays import Array
from pliant.contact.candidates import ContactTable
from pliant.contact.friction import pair_friction
from pliant.geometry.components import components
from pliant.model.inputs import Inputs
from pliant.model.model import meets_ground
from pliant.scene.body import Kind
from pliant.scene.constraint import ConstraintKind
from pliant.scene.contact_pair import GROUND, material_of, pair_between
from pliant.scene.coupling import CouplingGraph, joined_pairs
from pliant.scene.scene import Scene


def contact_table(scene: Scene, inputs: Inputs, members: Sequence[int]) -> ContactTable:
    """For the bodies at these indices."""
    bodies = [scene.bodies[index] for index in members]
    own = np.array(
        [*(inputs.bodies[index]["friction"] for index in members), inputs.scene["ground_friction"]]
    )
    passive = np.array([*(body.fixed or body.kind is Kind.COLLIDER for body in bodies), True])
    enabled = ~np.outer(passive, passive)
    friction = pair_friction(own[:, None], own)
    resistance = np.full(enabled.shape, scene.contact_resistance)
    for index, body in enumerate(bodies):
        slides = bool(
            body.partner and body.glue_slide
        )  # In a crease, contact would fight the glue.
        wanted = (
            body.self_contact
            if body.self_contact is not None
            else scene.exact or not (slides or body.kind is Kind.SOLID)
        )
        enabled[index, index] &= wanted and body.kind is not Kind.RIGID
        enabled[index, -1] = enabled[-1, index] = meets_ground(scene, body)
    graph, places = CouplingGraph(scene.bodies), {index: own for own, index in enumerate(members)}
    for rider in (tie.rider for tie in graph.ties if tie.rider in places):
        if not scene.bodies[rider].glue_contact:
            apart = [places[each] for each in graph.carriers(rider) if each in places]
            enabled[places[rider], apart] = enabled[apart, places[rider]] = False
    groups = np.array([*(body.contact_group for body in bodies), ""], object)
    enabled &= (groups[:, None] != groups) | (groups == "") | np.eye(len(groups), dtype=np.bool_)
    if ghosts := [own for own, body in enumerate(bodies) if body.is_ghost]:
        enabled[ghosts] = enabled[:, ghosts] = False
    if scene.constraints:
        enabled[:-1, :-1] &= ~_parted_by_joints(scene)[np.ix_(members, members)]
    materials = np.array([*map(material_of, bodies), GROUND], object)
    for pair in scene.contact_pairs:
        match = np.outer(*(materials == name for name in pair.materials))
        match |= match.T
        enabled[match] &= pair.enabled
        for table, value in ((friction, pair.friction), (resistance, pair.resistance)):
            if value is not None:
                table[match] = value
    return ContactTable(enabled, friction, resistance)


@lru_cache(maxsize=1)
def _parted_by_joints(scene: Scene) -> Array:
    """For each two bodies. Those that are welded together count as one."""
    parting = [each for each in scene.constraints if not each.lets_touch]
    pairs, count = joined_pairs(scene.bodies, parting), len(scene.bodies)
    is_weld = np.array([each.kind is ConstraintKind.FIXED for each in parting], np.bool_)
    # What touches nothing is no more than a part of the joints on either side of it.
    is_weld |= np.array([body.is_ghost for body in scene.bodies])[pairs[:, 0]]
    labels, parted = components(pairs[is_weld], count), np.eye(count, dtype=np.bool_)
    parted[tuple(labels[pairs].T)] = True
    return np.asarray((parted | parted.T)[np.ix_(labels, labels)] & ~np.eye(count, dtype=np.bool_))


def bounce_table(scene: Scene, inputs: Inputs, members: Sequence[int]) -> Array:
    """The restitution of each two. What is soft bounces by its own elasticity."""
    bodies = [scene.bodies[index] for index in members]
    rigid = np.array([*(body.kind is Kind.RIGID for body in bodies), False])
    hard = rigid | [*(body.fixed or body.kind is Kind.COLLIDER for body in bodies), True]
    own = rigid * [*(inputs.bodies[index]["bounce"] for index in members), 0.0]
    return np.asarray(np.maximum.outer(own, own) * np.outer(hard, hard))


def effective_pairs(scene: Scene, inputs: Inputs) -> list[dict[str, Any]]:
    """The table for a record: a row for each two kinds of surface, by material and own friction."""
    surfaces = {
        (material_of(b), own["friction"])
        for b, own in zip(scene.bodies, inputs.bodies, strict=True)
    }
    surfaces |= {(GROUND, inputs.scene["ground_friction"])} if scene.ground else set()
    rows = []
    for (a, first), (b, second) in combinations_with_replacement(sorted(surfaces), 2):
        row = {
            "friction": float(pair_friction(first, second)),
            "resistance": scene.contact_resistance,
            "enabled": True,
        }
        if pair := pair_between(scene.contact_pairs, a, b):
            row |= {name: getattr(pair, name) for name in row if getattr(pair, name) is not None}
        rows.append({"materials": [a, b], "own_frictions": [first, second], **row})
    return rows
