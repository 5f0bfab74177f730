"""A rigid body, as an affine body: one tet that carries the whole mesh.

Four equal masses can be placed so that they have any solid's mass, centre and inertia. With the
tet's nodes there, the body's mass matrix is diagonal like every other body's.
"""

from collections.abc import Sequence

import numpy as np

from pliant.arrays import Array, arange, units
from pliant.errors import InputError
from pliant.geometry.components import components
from pliant.geometry.embedding import Embedding
from pliant.geometry.enclosing import encloses
from pliant.geometry.measures import area_vectors
from pliant.geometry.topology import distinct, first_twins, sides, uncollapsed
from pliant.model.bodies.cage import shaped
from pliant.model.discretisation import Discretisation
from pliant.scene.body import Body

TET = arange(4)[None]
_CRACK = 1e-8  # Of the mesh's size. CAD programs export seams that are open by less.
# A mesh stands for a ball if its vertices are this near one sphere, and it fills this much of that.
_OUT_OF_ROUND, _FILLED = 0.02, 0.85
_MOST_SAGITTA = 0.08  # Of a ball's radius. A sliver's plane may lie anywhere.
_FLATTEST = 1e-3  # Of the least moment. A flatter tet would turn inside out.
_UNIT_SPREAD = np.array([[1, 1, 1], [-1, 1, -1], [1, -1, -1], [-1, -1, 1]])  # Its covariance is I.


def rigid_form(body: Body) -> Discretisation:
    vertices, triangles = shaped(body)
    joined = _closed(vertices, triangles)
    middle = vertices[joined].mean(axis=(0, 1))
    corners = vertices[joined] - middle
    volumes = np.linalg.det(corners) / 6
    inward = wound_inward(corners, volumes, components(joined, len(vertices))[joined[:, 0]])
    triangles[inward], volumes[inward] = triangles[inward, ::-1], -volumes[inward]

    volume, sums = volumes.sum(), corners.sum(axis=1)
    if not volume > 1e-9 * np.ptp(corners, axis=(0, 1)).max() ** 3:
        raise InputError(
            "the mesh encloses no volume. Give it thickness, or make it cloth or a collider."
        )
    centre = volumes @ sums / (4 * volume)
    second = np.einsum("t,tci,tcj->ij", volumes, corners, corners) + (volumes * sums.T) @ sums
    spreads, axes = np.linalg.eigh(second / (20 * volume) - np.outer(centre, centre))
    if body.inertia:
        spreads, axes = _spreads_of(body.inertia, body.density_for(volume) * volume)
    centre = (
        np.multiply(body.centre_of_mass, body.scale) if body.centre_of_mass else middle + centre
    )
    rest = centre + _UNIT_SPREAD @ (axes * np.sqrt(abs(spreads))) @ axes.T
    embedding = Embedding.in_tets(vertices, rest, TET)
    return Discretisation(
        rest, np.full(4, volume / 4), embedding, triangles, tets=TET, tet_volumes=np.array([volume])
    )


def _spreads_of(inertia: Sequence[float], mass: float) -> tuple[Array, Array]:
    """The variances of its mass, and their axes. No solid has a moment above the others' sum."""
    moments, axes = np.linalg.eigh(np.array(inertia)[[[0, 3, 4], [3, 1, 5], [4, 5, 2]]])
    return np.maximum(moments.sum() / 2 - moments, _FLATTEST * moments[0]) / mass, axes


def _closed(vertices: Array, triangles: Array) -> Array:
    """The triangles, joined where vertices coincide, or else where only rounding parts them."""
    try:
        return _checked(first_twins(vertices), triangles)
    except InputError:
        grain = _CRACK * (np.ptp(vertices, axis=0).max() or 1)
        return _checked(first_twins(np.rint(vertices / grain)), triangles)


def _checked(twins: Array, faces: Array) -> Array:
    joined = twins[faces]
    triangles = uncollapsed(joined)
    if not len(triangles):
        raise InputError(
            "the mesh has no faces, and a rigid body needs a closed surface. Add faces."
        )
    edges = sides(triangles)
    firsts, group, sizes = distinct(edges)
    forward = np.bincount(group, edges[:, 0] < edges[:, 1])
    for bad, problem, fix in (
        (sizes == 1, "is open", "Close it, or make it a solid or a collider"),
        (sizes > 2, "is non-manifold", "Let each edge join two faces, or make it a solid"),
        (forward != 1, "has faces wound both ways", "Recalculate its normals"),
    ):
        if bad.any():
            a, b = edges[firsts[bad][0]]
            raise InputError(
                f"a rigid body needs a closed surface, but the mesh {problem} at {bad.sum()} "
                f"edges, such as that from vertex {a} to {b}. {fix}.",
                vertices=np.flatnonzero(np.isin(twins, edges[firsts[bad]])),
            )
    return joined


def wound_inward(corners: Array, volumes: Array, part: Array) -> Array:
    """By triangle. A part that lies within one wound the other way is that part's cavity."""
    _, firsts, part = np.unique(part, return_index=True, return_inverse=True)
    volume = np.bincount(part, volumes)
    low, high = np.full((len(volume), 3), np.inf), np.full((len(volume), 3), -np.inf)
    np.minimum.at(low, part, corners.min(axis=1))
    np.maximum.at(high, part, corners.max(axis=1))
    inward = volume < 0
    for outer in np.argsort(abs(volume)):  # The largest has the last word.
        within = (low > low[outer]).all(axis=1) & (high < high[outer]).all(axis=1)
        for inner in np.flatnonzero(within & (inward != (volume[outer] < 0))):
            if encloses(corners[part == outer], corners[firsts[inner]].mean(axis=0)):
                inward[inner] = volume[outer] < 0
    return inward[part]


def cross_section(discrete: Discretisation) -> float:
    """A convex body's shadow has a quarter of its surface's area, on average (Cauchy)."""
    a, b, c = discrete.embedding.apply(discrete.positions)[discrete.triangles.T]
    return float(np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 8)


def ball_sagitta(discrete: Discretisation, points: Array, triangles: Array) -> float:
    """How far these triangles lie within its sphere at most, or 0 if it is no ball."""
    if not (radius := ball_radius(discrete)):
        return 0.0
    arms, normals = points - discrete.positions.mean(axis=0), units(area_vectors(points, triangles))
    depths = radius - abs(np.einsum("fx,fx->f", normals, arms[triangles[:, 0]]))
    return float(min(depths.max(), _MOST_SAGITTA * radius))


def ball_radius(discrete: Discretisation) -> float:
    """Or 0 if it is no ball. A ball is pushed through its centre, so its facets do not slow it."""
    vertices = discrete.embedding.apply(discrete.positions)[np.unique(discrete.triangles)]
    radii = np.linalg.norm(vertices - discrete.positions.mean(axis=0), axis=1)
    radius = float(radii.max())
    is_full = discrete.volumes.sum() > _FILLED * 4 / 3 * np.pi * radius**3
    return radius if is_full and np.ptp(radii) < _OUT_OF_ROUND * radius else 0.0
