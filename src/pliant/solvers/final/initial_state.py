"""Makes a scene fit to start: eases apart what it can, and finds what stays tangled."""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.compute.team import Team
from pliant.contact.candidates import Rules
from pliant.contact.collision_mesh import Surface
from pliant.contact.collision_mesh_setup import build_surface
from pliant.contact.filter import contact_table
from pliant.contact.intersections.depenetration import Depenetration
from pliant.contact.intersections.easing import levelled, moves_between
from pliant.contact.intersections.exemptions import Exempter
from pliant.contact.intersections.initial_gaps import measure_start
from pliant.contact.intersections.report import (
    TOUCHING,
    overlap_messages,
    refuse_overlaps,
    touching,
)
from pliant.errors import InputError
from pliant.geometry.components import components
from pliant.geometry.embedding import Embedding
from pliant.materials.contact_gap import LEAST_GAP
from pliant.model.contact_gaps import between_pairs
from pliant.model.inputs import Inputs
from pliant.model.loads import Loads
from pliant.model.model import Model
from pliant.model.overlap import Overlap
from pliant.scene.body import Kind
from pliant.scene.coupling import CouplingGraph, joined_pairs

EXEMPT = ". Those faces are exempt until they part"
_OWN_GAP = 0.1  # Of a solid's edges: the most that it keeps from itself.


class InitialState(NamedTuple):
    model: Model  # With its bodies eased apart.
    enabled: Array  # Which two bodies may touch, with the ground last,
    distances: Array  # and their resting gap.
    untangler: Exempter | None
    embedding: Embedding  # Of the untangler's surface.
    overlaps: list[Overlap]
    messages: dict[str, str]


def initial_state(model: Model, team: Team) -> InitialState:
    """Bodies that start nearer than the contact distance keep their own gap, and get no jolt."""
    scene, count = model.scene, len(model.bodies)
    inputs = Inputs.at(scene, scene.frame_start + 1)
    enabled, full = contact_table(scene, inputs, range(count)).enabled, between_pairs(model.gaps)
    if scene.quasistatic:
        _check_held(model, enabled, Loads.of(model, inputs))
    surface, embedding = build_surface(model, model.bodies)
    _narrow_within_solids(model, surface, full)
    rules = Rules(enabled, full, np.full(count, scene.ground_height))
    gaps, messages = measure_start(surface, rules, team), {}

    def too_close() -> Array:
        close = enabled & (gaps < TOUCHING * full)
        close[-1] = close[:, -1] = False
        return close

    if too_close().any() and scene.strict_start:
        refuse_overlaps(model, enabled)
    if np.triu(too_close(), 1).any():
        eased = Depenetration(model, surface, embedding, enabled).eased()
        if messages := moves_between(model, eased):
            model, surface = eased, build_surface(eased, eased.bodies)[0]
            gaps = measure_start(surface, rules, team)
    close, untangler, overlaps = too_close(), None, []
    if close.any():
        untangler = Exempter(surface, rules._replace(enabled=close), team)
        overlaps = touching(model, surface, close)
        messages |= overlap_messages(model, overlaps, EXEMPT)

    pinned = np.array([*(0 < (model.pins[b.nodes] == 1).mean() < 1 for b in model.bodies), False])
    # Pins cannot move aside to widen a gap, and nor may what is jointed to the world.
    pinned[:-1] |= _are_anchored(model)
    least = np.where(pinned[:, None] | pinned, TOUCHING, LEAST_GAP) * full
    distances = np.clip(np.where(enabled & ~close & (gaps > 0), gaps, full), least, full)
    return InitialState(
        model, enabled, levelled(model, distances), untangler, embedding, overlaps, messages
    )


def remeshed_state(earlier: InitialState, model: Model, team: Team) -> InitialState:
    """For a model that takes over within the shot. Its tangles are found where it does."""
    surface, embedding = build_surface(model, model.bodies)
    scene, rules = model.scene, earlier.untangler and earlier.untangler.rules
    # Animation may have put a body anywhere by its start frame.
    is_late = np.array([*(b.start_frame is not None and not b.fixed for b in scene.bodies), False])
    if is_late.any():
        enabled = earlier.enabled & (is_late[:, None] | is_late)
        enabled[-1] = enabled[:, -1] = False
        enabled |= rules.enabled if rules else False
        rules = Rules(
            enabled, between_pairs(model.gaps), np.full(len(scene.bodies), scene.ground_height)
        )
    untangler = rules and Exempter(surface, rules, team)
    return earlier._replace(model=model, untangler=untangler, embedding=embedding)


def _are_anchored(model: Model) -> Array:
    """By body, whether it is rigid and free, and its joints lead to what is not."""
    bodies = model.scene.bodies
    pairs = joined_pairs(bodies, model.scene.constraints)
    is_set = np.array([body.fixed or body.kind is Kind.COLLIDER for body in bodies])
    labels = components(pairs, len(bodies))
    anchors = pairs[(pairs[:, 0] == pairs[:, 1]) | is_set[pairs].any(axis=1), 0]
    is_rigid = np.array([body.kind is Kind.RIGID for body in bodies])
    return np.asarray(np.isin(labels, labels[anchors]) & is_rigid & ~is_set)


def _narrow_within_solids(model: Model, surface: Surface, distances: Array) -> None:
    """Or else each vertex of a dense mesh would be within reach of dozens of its own faces."""
    owners = surface.body[surface.edges[:, 0]]
    for index, body in enumerate(model.scene.bodies):
        if body.kind is Kind.SOLID and len(edges := surface.edges[owners == index]):
            spacing = np.median(np.linalg.norm(np.diff(surface.start[edges], axis=1), axis=2))
            distances[index, index] = min(distances[index, index], _OWN_GAP * spacing)


def _check_held(model: Model, enabled: Array, loads: Loads) -> None:
    """A body needs a chain of contacts, glue or joints to a pin, a collider or the ground."""
    falls, pushed = loads.gravity.any(axis=1), loads.most_pushes(model, model.positions) > 0
    holds = np.array([*(model.pins[body.nodes].any() for body in model.bodies), False])
    holds[:-1] |= [
        b.is_link or b.attach_stiffness != 0 or b.max_distance > 0 for b in model.scene.bodies
    ]
    links = enabled.copy()
    for rider, carrier, two_way in CouplingGraph(model.scene.bodies).ties:
        links[rider, carrier] |= two_way
        holds[rider] |= not two_way
    pairs = joined_pairs(model.scene.bodies, model.scene.constraints)
    links[tuple(pairs.T)] = holds[pairs[pairs[:, 0] == pairs[:, 1], 0]] = True
    labels = components(np.argwhere(links), len(holds))
    held = np.isin(labels[:-1], labels[holds])
    held |= (labels[:-1] == labels[-1]) & (loads.gravity[:, 2] < 0)
    for index, body in enumerate(model.scene.bodies):
        if (falls[index] or pushed[index]) and not held[index]:
            load = "gravity" if falls[index] else "the force fields"
            raise InputError(
                f"{body.label}: nothing holds it against {load}, so it has no balance of "
                "forces to show. Pin it, add a ground, or turn quasistatic off.",
                body=body.name,
            )
