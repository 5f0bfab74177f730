"""The triangles by which a body touches in Live: its own, thinned if needlessly fine."""

import numpy as np

from pliant.arrays import Array
from pliant.contact.collision_mesh_setup import contact_faces
from pliant.contact.intersections.containment import facing_out
from pliant.geometry.cage import repeats, voxel_keys
from pliant.geometry.decimation import decimated
from pliant.geometry.embedding import Embedding
from pliant.geometry.measures import area, signed_volume
from pliant.model.bodies.collider_sdf import collider_shape
from pliant.model.bodies.rigid import ball_sagitta
from pliant.model.bodies.wheel import wheel_of
from pliant.model.model import BodyModel
from pliant.model.pose import keeps_shape
from pliant.scene.body import Kind

_CELL_SHARE, _LONGEST_CELLS = 0.06, 2.0  # How far a solid's surface may move, and an edge reach.
_SIZE_SHARE, _FEW = 1e-3, 1000  # The first for other bodies, if they have more triangles than this.
_SPARE_CELLS = 0.4  # Between spare probes.


def touching_faces(body: BodyModel, start: Array) -> tuple[Array, bool]:
    """By the points of `contact_faces`, and whether they enclose anything. If so, they face out.

    `start` are the body's vertices on the start frame.
    """
    if body.body.kind in (Kind.CLOTH, Kind.ROD):
        return contact_faces(body.discrete)[1], False
    return facing_out(start, _thinned(body))


def _thinned(body: BodyModel) -> Array:
    if len(body.body.friction_weights) and not body.discrete.cage:  # Thinning would smear that.
        return contact_faces(body.discrete)[1]
    if keeps_shape(body.body):
        return collider_shape(body.body.mesh).triangles
    points, triangles = contact_faces(body.discrete)
    if cage := body.discrete.cage:
        tolerance, longest = _CELL_SHARE * cage.cell_size, _LONGEST_CELLS * cage.cell_size
    elif len(triangles) <= _FEW or body.body.deform:
        return triangles
    else:
        size = float(np.linalg.norm(np.ptp(points, axis=0)))
        tolerance, longest = _SIZE_SHARE * size, np.inf
    return decimated(points, triangles, tolerance=tolerance, longest=longest)


def spare_probes(body: BodyModel, triangles: Array) -> Embedding:
    """Points of a cage's surface between the vertices that thinning has left, which would bulge."""
    cage, kept = body.cage, body.embedding[np.unique(triangles)]
    sets = kept, cage.supports, cage.probes
    points = np.concatenate([each.apply(cage.nodes) for each in sets])
    keys = voxel_keys((points - cage.nodes[0]) / (_SPARE_CELLS * cage.cell_size), 1)
    keys += repeats(cage.nodes)[np.concatenate([each.heaviest() for each in sets])] << 32
    firsts = np.unique(keys, return_index=True)[1] - len(points) + len(cage.probes)
    return cage.probes[np.sort(firsts[firsts >= 0])]


def inset(body: BodyModel, triangles: Array) -> float:
    """How far a cage's thinned triangles lie within its own, on average."""
    points = body.embedding.apply(body.discrete.positions)
    lost = abs(signed_volume(points, body.triangles)) - abs(signed_volume(points, triangles))
    return float(np.clip(lost / area(points, triangles), 0, _CELL_SHARE * body.cage.cell_size))


def sagitta(body: BodyModel, triangles: Array) -> float:
    """How far these triangles of a rigid ball or wheel lie within its true shape at most, or 0."""
    if wheel := wheel_of(body.discrete):
        points, own = contact_faces(body.discrete)
        size = float(np.linalg.norm(np.ptp(points, axis=0)))
        return wheel.sagitta + _SIZE_SHARE * size * (len(triangles) < len(own))
    return ball_sagitta(body.discrete, body.embedding.apply(body.discrete.positions), triangles)
