"""Joins the placed parts of a file's scene into one mesh."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, arange
from pliant.errors import InputError
from pliant.formats.limits import checked_count
from pliant.formats.notes import note
from pliant.scene.mesh import Mesh

LINES_LEFT_OUT = "it holds faces, so its separate lines and points are left out"
KEYS_LEFT_OUT = "its shape keys (morph targets) are left out. Apply them to keep their shape"


class Part(NamedTuple):
    mesh: Mesh
    matrices: Array  # (copies, 4, 4)


def joined(parts: list[Part]) -> Mesh:
    """The faces or, in a file that has none, the lines. Mirrored copies still face outward."""
    surfaces = [part for part in parts if len(part.mesh.triangles)]
    kept = surfaces or [part for part in parts if len(part.mesh.edges)]
    if not kept:
        raise InputError("its scene holds no faces or lines. Export the mesh again, as triangles.")
    if len(kept) < len(parts):
        note(LINES_LEFT_OUT if surfaces else "it holds lines, so its separate points are left out")
    for name in ("vertices", "triangles", "edges"):
        checked_count(sum(len(getattr(mesh, name)) * len(matrices) for mesh, matrices in kept))
    vertices, elements, uvs, count = [], [], [], 0
    for mesh, matrices in kept:
        linear = matrices[:, :3, :3]
        placed = mesh.vertices @ linear.swapaxes(1, 2) + matrices[:, None, :3, 3]
        starts = count + len(mesh.vertices) * arange(len(matrices))
        rows = starts[:, None, None] + (mesh.triangles if surfaces else mesh.edges)
        if surfaces:
            mirrored = np.linalg.det(linear) < 0
            rows[mirrored] = rows[mirrored, :, ::-1]
            copies = np.where(mirrored[:, None, None, None], mesh.uvs[:, ::-1], mesh.uvs)
            uvs.append(copies.reshape(-1, 3, 2))
        vertices.append(placed.reshape(-1, 3))
        elements.append(rows.reshape(-1, rows.shape[2]))
        count += len(vertices[-1])
    points, rows = np.concatenate(vertices), np.concatenate(elements)
    if not surfaces:
        return Mesh(points, edges=rows)
    return Mesh(points, rows, uvs=joined_uvs(uvs, elements))


def joined_uvs(uvs: Sequence[Array], owners: Sequence[Array]) -> Array:
    """A UV row for each row of the owners. Where only some have UVs, the others get NaN."""
    if not any(map(len, uvs)):
        return uvs[0]
    blanks = (np.broadcast_to(np.nan, (*rows.shape, 2)) for rows in owners)
    return np.concatenate([own if len(own) else nan for own, nan in zip(uvs, blanks, strict=True)])
