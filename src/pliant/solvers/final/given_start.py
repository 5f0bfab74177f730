"""Makes a start state fit for Final, which may have come from Live or from other meshes.

What overlaps is eased apart. What is then merely nearer than its thickness keeps a thinner one, and
what still crosses is refused, unless it was modelled so.
"""

from dataclasses import replace

import numpy as np

from pliant.arrays import Array
from pliant.compute.team import Team
from pliant.contact.candidates import Rules
from pliant.contact.collision_mesh_setup import build_surface
from pliant.contact.intersections.depenetration import Depenetration
from pliant.contact.intersections.easing import moves_between
from pliant.contact.intersections.exemptions import Exempter, Exemptions
from pliant.contact.intersections.initial_gaps import measure_start
from pliant.contact.intersections.layering import layered
from pliant.contact.intersections.report import (
    TOUCHING,
    overlap_messages,
    overlaps_of,
)
from pliant.contact.intersections.static_query import CROSSED, meetings, real_facets
from pliant.contact.intersections.uncrossing import uncrossed
from pliant.errors import InputError
from pliant.materials.contact_gap import LEAST_GAP
from pliant.model.contact_gaps import between_pairs
from pliant.model.model import Model
from pliant.model.overlap import Overlap
from pliant.solvers.final.initial_state import EXEMPT, InitialState


def given_start(
    modelled: InitialState, positions: Array, team: Team
) -> tuple[InitialState, Array, Exemptions | None]:
    """Also gives the nodes as they have been eased, and the exemptions of that pose."""
    model, enabled, carriers = modelled.model, modelled.enabled, modelled.embedding
    places, was_tangled = _places(model), np.zeros_like(enabled)
    for first, second in (map(places.__getitem__, each.bodies) for each in modelled.overlaps):
        was_tangled[first, second] = was_tangled[second, first] = True
    given = replace(model, positions=positions)
    eased = _eased(given, enabled & ~was_tangled)
    surface = build_surface(eased, eased.bodies)[0]
    met = meetings(surface, surface.start, enabled, real_facets(surface), 0.0)
    overlaps = overlaps_of(eased, surface, met.taken(met.distances == CROSSED))
    for overlap in overlaps:
        if not was_tangled[places[overlap.bodies[0]], places[overlap.bodies[1]]]:
            raise _refusal(model, overlap)

    full = between_pairs(model.gaps)
    rules = Rules(enabled, full, np.full(len(model.bodies), model.scene.ground_height))
    gaps = measure_start(surface, rules, team)
    distances = np.minimum(
        modelled.distances, np.where(gaps > 0, gaps, full).clip(LEAST_GAP * full)
    )
    between = enabled.copy()
    between[-1] = between[:, -1] = False
    at_rest = build_surface(model, model.bodies)[0]
    is_tight = Exempter(at_rest, rules._replace(enabled=between), team).tight(surface.start)
    untangler = exemptions = None
    if (watched := is_tight | was_tangled).any():
        untangler = Exempter(at_rest, rules._replace(enabled=watched), team)
        exemptions = untangler.given(carriers.apply(eased.positions), was_tangled)
    messages = moves_between(given, eased) | overlap_messages(model, overlaps, EXEMPT)
    start = InitialState(model, enabled, distances, untangler, carriers, overlaps, messages)
    return start, eased.positions, exemptions


def _places(model: Model) -> dict[str, int]:
    return {body.name: place for place, body in enumerate(model.scene.bodies)}


def _eased(model: Model, enabled: Array) -> Model:
    def crosses(model: Model) -> bool:
        surface = build_surface(model, model.bodies)[0]
        reach = TOUCHING * float(model.gaps.min())
        return bool(len(meetings(surface, surface.start, enabled, real_facets(surface), reach)[0]))

    def parted(model: Model) -> Array:
        return Depenetration(model, *build_surface(model, model.bodies), enabled).eased().positions

    for ease in (
        lambda model: uncrossed(model, enabled),
        parted,
        lambda model: layered(model).positions,
        lambda model: uncrossed(model, enabled),
    ):
        if not crosses(model):
            break
        model = replace(model, positions=ease(model))
    return model


def _refusal(model: Model, overlap: Overlap) -> InputError:
    bodies = [model.body(name).body for name in dict.fromkeys(overlap.bodies)]
    side = int(len(bodies) > 1 and not bodies[0].has_start_state)
    other = bodies[1 - side].label if len(bodies) > 1 else "itself"
    return InputError(
        f"{bodies[side].label}: in its start state it crosses {other} near {overlap.place}, and "
        "Final never starts so. Take the state on another frame or from a bake of Final's, or "
        "clear it.",
        body=bodies[side].name,
        vertices=overlap.vertices[side],
    )
