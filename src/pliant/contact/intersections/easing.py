"""Eases bodies apart before a shot begins, and says by how much."""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, norms
from pliant.compute.team import Team
from pliant.contact.candidates import Rules
from pliant.contact.collision_mesh_setup import build_surface
from pliant.contact.intersections.depenetration import Depenetration
from pliant.contact.intersections.initial_gaps import measure_start
from pliant.contact.intersections.report import TOUCHING
from pliant.geometry.components import components
from pliant.model.bodies.wheel import wheel_of
from pliant.model.contact_gaps import between_pairs
from pliant.model.model import Model
from pliant.model.overlap import place_name
from pliant.scene.body import Kind
from pliant.scene.coupling import joined_pairs

_SLACK = 0.8  # Of the gap that it starts with, so that a flush door does not rub.


class Eased(NamedTuple):
    model: Model
    distances: Array  # For each two bodies, the most gap that they are to keep.
    messages: dict[str, str]


def eased_links(model: Model, enabled: Array, team: Team) -> Eased:
    """For Live, which would otherwise push a jointed body away in vain, and jam it."""
    scene, count = model.scene, len(model.bodies)
    names = {name for each in scene.constraints for name in each.bodies}
    is_link = np.array([*(b.kind is Kind.RIGID and b.name in names for b in scene.bodies), False])
    is_hard = np.array([*(b.kind in (Kind.RIGID, Kind.COLLIDER) for b in scene.bodies), False])
    own = enabled & np.outer(is_link, is_hard)
    own, full = own | own.T, between_pairs(model.gaps)
    if not own.any():
        return Eased(model, np.full(own.shape, np.inf), {})
    rules, eased = Rules(own, full, np.full(count, scene.ground_height)), model
    surface, embedding = build_surface(model, model.bodies)
    gaps = measure_start(surface, rules, team)
    if (own & (gaps < TOUCHING * full)).any() and not scene.strict_start:
        eased = Depenetration(model, surface, embedding, own).eased()
        gaps = measure_start(build_surface(eased, eased.bodies)[0], rules, team)
    is_near = own & (gaps > 0) & (gaps < full)
    distances = levelled(model, np.where(is_near, _SLACK * gaps, np.inf))
    return Eased(eased, distances, moves_between(model, eased))


def levelled(model: Model, distances: Array) -> Array:
    """The wheels of a mechanism all keep the least gap that any does, or one would hang free."""
    pairs = joined_pairs(model.scene.bodies, model.scene.constraints)
    rigid = [k for k in np.unique(pairs) if model.scene.bodies[k].kind is Kind.RIGID]
    wheels = np.array([k for k in rigid if wheel_of(model.bodies[k].discrete)], np.int64)
    labels, level = components(pairs, len(distances)), distances.copy()
    for label in np.unique(labels[wheels]):
        own = np.ix_(wheels[labels[wheels] == label], labels != label)
        level[own] = level[own].min(axis=0)
    return np.minimum(level, level.T)


def moves_between(model: Model, eased: Model) -> dict[str, str]:
    """A message for each body that easing has moved."""
    messages = {}
    for index, body in enumerate(model.bodies):
        before, after = (body.embedding.apply(m.positions[body.nodes]) for m in (model, eased))
        moves = after - before
        if (lengths := norms(moves)).any():
            how = f"moved by {lengths.max():.3g} m"
            if np.ptp(moves, axis=0).max() > 1e-3 * lengths.max():
                how = f"{how} at most, near {place_name(before[lengths.argmax()])},"
            messages[f"{index}/eased"] = (
                f"{body.body.name} was {how} to start clear of other bodies"
            )
    return messages
