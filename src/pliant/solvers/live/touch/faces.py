"""The triangles by which a body touches in Live: its own, thinned if needlessly fine."""

import numpy as np

from pliant.arrays import Array
from pliant.contact.surface import contact_faces
from pliant.geometry.decimation import decimated
from pliant.geometry.measures import area, signed_volume
from pliant.geometry.orienting import oriented
from pliant.geometry.winding import hole_caps
from pliant.model.collider_shape import collider_shape
from pliant.model.model import BodyModel
from pliant.model.pose import keeps_shape
from pliant.scene.body import Kind

_CELL_SHARE, _LONGEST_CELLS = 0.03, 2.0  # How far a solid's surface may move, and an edge reach.
_SIZE_SHARE, _FEW = 1e-3, 1000  # The first for other bodies, if they have more triangles than this.
_HOLES = 0.05  # Of its area: a surface with less missing has an inside.


def touching_faces(body: BodyModel) -> Array:
    """By the points of `contact_faces`."""
    if keeps_shape(body.body):
        return collider_shape(body.body.mesh).triangles
    points, triangles = contact_faces(body.form)
    if cage := body.form.cage:
        tolerance, longest = _CELL_SHARE * cage.cell_size, _LONGEST_CELLS * cage.cell_size
    elif body.body.kind in (Kind.CLOTH, Kind.ROD) or len(triangles) <= _FEW:
        return triangles
    else:
        size = float(np.linalg.norm(np.ptp(points, axis=0)))
        # Long edges would cut the corner where a collider bends.
        tolerance, longest = _SIZE_SHARE * size, 0.03 * size if body.body.deform else np.inf
    return decimated(points, triangles, tolerance=tolerance, longest=longest)


def facing_out(points: Array, triangles: Array) -> tuple[Array, bool]:
    """The triangles wound outward, and whether they enclose anything."""
    alike = oriented(points, triangles)
    caps, whole = hole_caps(points, alike).reshape(-1, 3), area(points, alike)
    volume = signed_volume(points, alike)
    holes = area(caps, np.arange(len(caps)).reshape(-1, 3))
    if holes > _HOLES * whole or not abs(volume) > 1e-6 * whole**1.5:
        return triangles, False
    return alike[:, :: 1 if volume > 0 else -1], True
