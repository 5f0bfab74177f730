"""A cloth's pattern: the shape of each face at rest, where that is not as the mesh starts."""

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.geometry.components import components
from pliant.geometry.measures import areas_of
from pliant.geometry.topology import first_twins
from pliant.scene.body import Body, RestForm

ALONG_V = np.array([0.0, 1.0, 0.0])
_FLAT = 1e-6  # A face has no area in the pattern with less than this share of its due.


def pattern_of(body: Body, nodes: Array, faces: Array, chosen: Array) -> Array | None:
    """`faces` are the mesh's `chosen` triangles, by node and wound as `shaped` has them."""
    order = slice(None, None, int(np.prod(np.sign(body.scale))))
    areas = areas_of(nodes[faces])
    if body.rest_shape is RestForm.UV:
        uvs = body.mesh.uvs[chosen, order]
        flat = np.pad(np.where(abs(uvs) < 1e12, uvs, np.nan), ((0, 0), (0, 0), (0, 1)))
        joined = panel_vertices(faces, flat)
        island = components(joined, faces.size)[joined[:, 0]]
        with np.errstate(all="ignore"):
            own = np.nan_to_num(areas_of(flat))
            pattern = (
                flat
                * np.sqrt(np.bincount(island, areas) / np.bincount(island, own))[island, None, None]
            )
        fault = "in its UVs{}. Unwrap {} again"
    elif len(body.rest_vertices):
        pattern = (body.rest_vertices * body.scale)[body.mesh.triangles[chosen, order]]
        fault = "in its rest shape{}. Give {} some"
    else:
        return None
    with np.errstate(all="ignore"):
        bad = chosen[~(areas_of(pattern) > _FLAT * areas)]
    if len(bad):
        many = f", nor have {len(bad) - 1:,} more" * (len(bad) > 1)
        problem = fault.format(many, "them" if many else "it")
        raise InputError(f"triangle {bad[0]} has no area {problem}.", faces=bad)
    return np.asarray(pattern)


def panel_vertices(faces: Array, pattern: Array) -> Array:
    """For each corner, the first one that has both its node and its place in the pattern."""
    places = first_twins(pattern.reshape(-1, 3))
    keys = places * (int(faces.max()) + 1) + faces.ravel()
    _, firsts, group = np.unique(keys, return_index=True, return_inverse=True)
    return firsts.astype(np.int64)[group].reshape(-1, 3)
