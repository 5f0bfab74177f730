"""A helper object whose vertices are a body's nodes at rest, and whose faces are its elements.

A tet is a face of four corners, and a rod's element an edge. Blender's own averaging from those to
the vertices then gives the mean around each node.
"""

from typing import Any

import bpy
import numpy as np

from pliant.arrays import Array, arange

from ..export.transforms import Pose
from ..playback import modifier_stack
from ..props import setting_values
from .display_data import Source

SHARE, QUALITY, FILL, DEPTH = "share", "quality", "fill", "depth"
NODES = [f"node_{corner}" for corner in range(4)]
INVERSES = [f"inverse_{row}" for row in range(3)]
_DIGEST = "pliant_digest"


def domain(corners: int) -> str:
    return "EDGE" if corners == 2 else "FACE"


def new_helper() -> Any:
    helper = bpy.data.objects.new(".Pliant elements", bpy.data.meshes.new(".Pliant elements"))
    helper[modifier_stack.MARK] = helper.data[modifier_stack.MARK] = True
    return helper


def _in_own_space(scene: Any, obj: Any, rest: Array) -> Array:
    stretch, mirror, _ = Pose(np.array(obj.matrix_world, np.float64), (), None, None).split()
    return (rest * mirror) @ np.linalg.inv(setting_values.metres_a_unit(scene) * stretch).T


def _join(mesh: Any, rest: Array, elements: Array) -> None:
    mesh.vertices.add(len(rest))
    mesh.vertices.foreach_set("co", rest.astype(np.float32).ravel())
    flat = elements.astype(np.int32).ravel()
    if elements.shape[1] == 2:
        mesh.edges.add(len(elements))
        mesh.edges.foreach_set("vertices", flat)
        return
    mesh.loops.add(elements.size)
    mesh.loops.foreach_set("vertex_index", flat)
    mesh.polygons.add(len(elements))
    starts = arange(0, elements.size, elements.shape[1]).astype(np.int32)
    mesh.polygons.foreach_set("loop_start", starts)
    mesh.update(calc_edges=True)


def _store(mesh: Any, name: str, where: str, values: Array) -> None:
    is_whole, is_vector = values.dtype.kind == "i", values.ndim == 2
    kind = "INT" if is_whole else "FLOAT_VECTOR" if is_vector else "FLOAT"
    flat = values.astype(np.int32 if is_whole else np.float32).ravel()
    mesh.attributes.new(name, kind, where).data.foreach_set(
        "vector" if is_vector else "value", flat
    )


def fill(helper: Any, scene: Any, obj: Any, source: Source) -> None:
    """Writes only if it holds something else."""
    mesh, soft = helper.data, source.soft
    if not soft or mesh.get(_DIGEST) == source.digest:
        return
    rest, corners = _in_own_space(scene, obj, soft.rest), soft.elements.shape[1]
    mesh.clear_geometry()
    _join(mesh, rest, soft.elements)
    inverses = np.pad(source.unit * soft.inverses, ((0, 0), (0, 0), (0, 4 - corners)))
    columns = {
        SHARE: soft.shares,
        **dict(zip(NODES, soft.elements.T, strict=False)),
        **dict(zip(INVERSES, inverses.transpose(1, 0, 2), strict=False)),
    }
    if soft.has_tets:
        depth = (rest.max(axis=0) - rest[soft.elements].max(axis=1)) / np.ptp(rest, axis=0)
        columns |= {QUALITY: soft.quality(), FILL: soft.fill(), DEPTH: depth}
    for name, values in columns.items():
        _store(mesh, name, domain(corners), values)
    mesh[_DIGEST] = source.digest
    mesh.update()
