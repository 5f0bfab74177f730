"""The keyed vertices of a deforming collider or a rig."""

from itertools import pairwise
from typing import Any

import numpy as np

from pliant.errors import InputError, about
from pliant.scene.keys import Keys
from pliant.scene.mesh import Mesh
from pliant.scene.values import Number


def checked_deform(deform: Any, mesh: Mesh) -> Keys:
    """Each key's value may be a `Mesh` or its vertices, and becomes the vertices."""
    try:
        timed = [(Number(-1e9, 1e9).check(frame), shape) for frame, shape in deform.keys]
    except (AttributeError, TypeError, ValueError):
        timed = []
    if not timed or any(a[0] >= b[0] for a, b in pairwise(timed)):
        raise InputError("deform must be keys of (frame, mesh) pairs, with rising frames.")
    keys = []
    for frame, shape in timed:
        with about(f"deform at frame {frame:g}"):
            other = shape if isinstance(shape, Mesh) else Mesh(shape)
            same_faces = not len(other.triangles) or np.array_equal(other.triangles, mesh.triangles)
            if len(other.vertices) != len(mesh.vertices) or not same_faces:
                raise InputError(
                    f"the topology changes, from {mesh!r} to {other!r} or to other faces. "
                    "It must keep its vertices and faces; export it with them fixed."
                )
        keys.append((frame, other.vertices))
    return Keys(keys)
