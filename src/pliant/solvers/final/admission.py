"""Checks that a scene can be started."""

import numpy as np

from pliant.arrays import Array
from pliant.compute.team import Team
from pliant.contact.pairs import Rules
from pliant.contact.starting import measure_start
from pliant.contact.surface import build_surface
from pliant.contact.table import contact_table
from pliant.errors import InputError
from pliant.geometry.components import components
from pliant.model.inputs import Inputs
from pliant.model.loads import Loads
from pliant.model.model import LEAST_GAP, Model


def place_name(point: Array) -> str:
    return "({:.4g}, {:.4g}, {:.4g})".format(*point)


def admit(model: Model, team: Team) -> tuple[Array, dict[str, str]]:
    """The resting gap of each two bodies, with the ground last, and any messages.

    Bodies that start nearer than the contact distance keep their own gap, and so get no jolt.
    """
    scene, count = model.scene, len(model.bodies)
    inputs = Inputs.at(scene, scene.frame_start + 1)
    enabled, full = contact_table(scene, inputs, range(count)).enabled, scene.contact_distance
    if scene.quasistatic:
        _check_held(model, enabled, Loads.of(model, inputs))
    surface = build_surface(model, model.bodies)[0]
    rules = Rules(enabled, np.full(enabled.shape, full), np.full(count, scene.ground_height))
    gaps, vertices = measure_start(surface, rules, team)
    messages = {}
    for a, b in np.argwhere(np.triu(enabled & (gaps < 1e-4 * full))[:count, :count]):
        first = scene.bodies[a]
        second = scene.bodies[b]
        place = place_name(surface.start[vertices[a, b]])
        if a != b:
            verb = "cross" if gaps[a, b] == -np.inf else "touch"
            lifts = "".join(
                f"{body.body.name} was lifted {body.lift:.3g} m to clear the ground. "
                for body in (model.bodies[a], model.bodies[b])
                if body.lift
            )
            raise InputError(
                f"{first.label} and {second.label} {verb} near {place} on the start frame. {lifts}"
                "Final needs every surface to start apart, thickness included: move one of them."
            )
        messages[f"{a}/crossed"] = (
            f"{first.name} starts crossing itself near {place}, and Final does not untangle it"
        )

    pinned = np.array([*(0 < (model.pins[b.nodes] == 1).mean() < 1 for b in model.bodies), False])
    # Pins cannot move aside to widen a gap.
    least = np.where(pinned[:, None] | pinned, 1e-4, LEAST_GAP) * full
    return np.clip(np.where(enabled & (gaps > 0), gaps, full), least, full), messages


def _check_held(model: Model, enabled: Array, loads: Loads) -> None:
    """A body needs a chain of possible contacts to a pin, a collider or a ground beneath it."""
    falls, pushed = loads.gravity.any(axis=1), loads.most_pushes(model, model.positions) > 0
    holds = np.array([*(model.pins[body.nodes].any() for body in model.bodies), False])
    holds[:-1] |= [bool(b.body.partner) or b.body.attach_stiffness != 0 for b in model.bodies]
    labels = components(np.argwhere(enabled), len(holds))
    held = np.isin(labels[:-1], labels[holds])
    held |= (labels[:-1] == labels[-1]) & (loads.gravity[:, 2] < 0)
    for index, body in enumerate(model.bodies):
        if (falls[index] or pushed[index]) and not held[index]:
            load = "gravity" if falls[index] else "the force fields"
            raise InputError(
                f"{body.body.label}: nothing holds it against {load}, so it has no balance of "
                "forces to show. Pin it, add a ground, or turn quasistatic off.",
                body=body.body.name,
            )
