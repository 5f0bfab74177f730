"""Cleans a body's surface, and refuses one that tets cannot share."""

from collections.abc import Iterable

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError, about
from pliant.geometry.cleaning import Cleaned, Repairs, cleaned
from pliant.geometry.piercing import pierced
from pliant.geometry.topology import distinct, sides
from pliant.model.array_cache import ArrayCache, Arrays
from pliant.model.bodies.cage import shaped
from pliant.model.overlap import place_name
from pliant.scene.body import Body, Kind, Meshing
from pliant.scene.fingerprint import array_digest

OFFER = 'or use meshing = "cage", which takes any mesh'
_shelf = ArrayCache("surfaces", most_in_memory=64_000_000, most_on_disk=0)


def needs_meshing(body: Body) -> bool:
    """Whether it asks for conforming tets and brings none."""
    asks = body.kind is Kind.SOLID and body.meshing is Meshing.CONFORMING
    return asks and not len(body.mesh.tets)


def check_surfaces(bodies: Iterable[Body]) -> None:
    """Before any work is done, and in Live too, so that what is previewed can be baked."""
    for body in filter(needs_meshing, bodies):
        with about(body.label, body.name):
            closed_surface(body)


def closed_surface(body: Body) -> Cleaned:
    """Its triangles index the body's own vertices."""
    vertices, triangles = shaped(body)

    def build() -> Arrays:
        surface = cleaned(vertices, triangles)
        _check(body, vertices, surface)
        return {name: np.asarray(value) for name, value in surface._asdict().items()}

    kept = _shelf.fetch(array_digest(vertices, triangles), build, on_disk=False)
    return Cleaned(kept["triangles"], kept["sources"], Repairs(*kept["repairs"].tolist()))


def _check(body: Body, vertices: Array, surface: Cleaned) -> None:
    if not len(triangles := surface.triangles):
        raise InputError(
            "the mesh has no face with any area, and a solid needs a surface. Add faces."
        )
    edges = sides(triangles)
    firsts, group, sizes = distinct(edges)
    for bad, problem, fix in (
        (sizes == 1, "is open", "Fill its holes"),
        (sizes > 2, "is non-manifold", "Let each edge join just two faces"),
    ):
        if bad.any():
            a, b = edges[firsts[bad][0]]
            raise InputError(
                f"conforming tets need a closed surface, but the mesh {problem} at {bad.sum():,} "
                f"of its edges, such as that from vertex {a} to {b}. {fix}, {OFFER}.",
                vertices=edges[firsts[bad]].flat,
                faces=surface.sources[bad[group].reshape(-1, 3).any(axis=1)],
            )
    if len(crossing := pierced(vertices, triangles)):
        raise crossed(body, surface.sources[crossing], "crosses")
    if not 1e-6 <= (size := np.ptp(vertices[triangles], axis=(0, 1)).max()) <= 1e6:
        raise InputError(f"it is {size:.3g} m long, but must be from 1e-06 to 1e+06 m. Scale it.")


def crossed(body: Body, faces: Array, verb: str) -> InputError:
    corners = body.mesh.triangles[faces]
    place = place_name(body.mesh.vertices[corners[0]].mean(axis=0))
    return InputError(
        f"conforming tets need a surface that keeps clear of itself, but the mesh {verb} itself in "
        f"{len(faces):,} of its triangles, such as that at vertex {corners[0, 0]}, near {place}. "
        f"Pull them apart or remesh it, {OFFER}.",
        faces=faces,
    )
