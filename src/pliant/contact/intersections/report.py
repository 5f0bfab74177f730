"""Says where bodies touch or cross on the start frame."""

from collections.abc import Sequence

import numpy as np

from pliant.arrays import Array
from pliant.contact.collision_mesh import Surface
from pliant.contact.collision_mesh_setup import build_surface
from pliant.contact.intersections.static_query import CROSSED, Meetings, meetings, real_facets
from pliant.errors import InputError
from pliant.geometry.nearest import nearest
from pliant.model.model import Model
from pliant.model.overlap import Overlap

TOUCHING = 1e-4  # Of the contact distance.
_MOST_POINTS = 200


def overlaps_of(model: Model, surface: Surface, met: Meetings) -> list[Overlap]:
    """One for each two bodies. Parts of one body that only touch do not count."""
    bodies, found = met.bodies(surface), []
    for a, b in np.unique(bodies[(met.distances == CROSSED) | np.not_equal(*bodies.T)], axis=0):
        own = met.taken((bodies == (a, b)).all(axis=1))
        if crossed := bool((own.distances == CROSSED).any()):
            own = own.taken(own.distances == CROSSED)
        first, second = (
            _mesh_vertices(model, surface, body, own.facets if a == b else own.facets[:, side])
            for side, body in enumerate((a, b))
        )
        points = own.points[:: 1 + len(own.points) // _MOST_POINTS]
        names = model.bodies[a].body.name, model.bodies[b].body.name
        found.append(Overlap(names, crossed, points, (first, second)))
    return found


def overlap_messages(model: Model, overlaps: Sequence[Overlap], outcome: str) -> dict[str, str]:
    """By keys that hold no names."""
    places = {body.name: str(place) for place, body in enumerate(model.scene.bodies)}
    keys = ("+".join(places[name] for name in dict.fromkeys(each.bodies)) for each in overlaps)
    return {f"{key}/crossed": f"{each}{outcome}" for key, each in zip(keys, overlaps, strict=True)}


def _mesh_vertices(model: Model, surface: Surface, index: int, facets: Array) -> Array:
    body = model.bodies[index]
    corners = surface.start[np.unique(surface.facets[facets])]
    return np.unique(nearest(body.embedding.apply(model.positions[body.nodes]), corners))


def touching(model: Model, surface: Surface, enabled: Array) -> list[Overlap]:
    """With their thickness."""
    reach, among = TOUCHING * float(model.gaps.min()), real_facets(surface)
    two = enabled & ~np.eye(len(enabled), dtype=np.bool_)
    found = [
        meetings(surface, surface.start, two, among, reach, thick=True),
        meetings(surface, surface.start, enabled & ~two, among, 0.0),
    ]
    return overlaps_of(model, surface, Meetings(*map(np.concatenate, zip(*found, strict=True))))


def refuse_overlaps(model: Model, enabled: Array) -> None:
    """For a scene with `strict_start`."""
    if not (found := touching(model, build_surface(model, model.bodies)[0], enabled)):
        return
    overlap, bodies = found[0], [model.body(name) for name in dict.fromkeys(found[0].bodies)]
    side = int(bodies[0].discrete.volumes.sum() == 0 and len(bodies) > 1)  # Not a collider's.
    if len(bodies) == 1:
        what, fix = f"{bodies[0].body.label} crosses itself", "Mend the mesh there"
    else:
        verb = "cross" if overlap.crossed else "touch"
        what = f"{bodies[0].body.label} and {bodies[1].body.label} {verb}"
        fix = "Move one of them clear, thickness included"
    lifts = "".join(
        f"{body.body.name} was lifted {body.lift:.3g} m to clear the ground. "
        for body in bodies
        if body.lift and len(bodies) > 1
    )
    others = f", as do {len(found) - 1} more" if len(found) > 1 else ""
    vertices = overlap.vertices[side]
    raise InputError(
        f"{what} near {overlap.place} on the start frame{others}. {lifts}"
        f"{fix}, or turn strict_start off.",
        body=overlap.bodies[side],
        vertices=vertices,
        faces=np.flatnonzero(np.isin(bodies[side].body.mesh.triangles, vertices).all(axis=1)),
    )
