"""Writes tet meshes. Coordinates keep every bit."""

import os
from pathlib import Path

import numpy as np

from pliant.arrays import Array, arange
from pliant.errors import InputError
from pliant.formats.files import replacing
from pliant.formats.npz import write_arrays
from pliant.scene.mesh import Mesh


def _lines(pattern: str, rows: Array, *, numbered: bool = False) -> str:
    table = np.column_stack([arange(1, len(rows) + 1), rows]) if numbered else rows
    return (f"{pattern}\n" * len(rows)) % tuple(table.ravel().tolist())


def _gmsh(points: Array, tets: Array) -> str:
    """Version 2.2, which the most programs read."""
    return (
        f"$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n{len(points)}\n"
        + _lines("%d %r %r %r", points, numbered=True)
        + f"$EndNodes\n$Elements\n{len(tets)}\n"
        + _lines("%d 4 2 1 1 %d %d %d %d", tets + 1, numbered=True)
        + "$EndElements\n"
    )


def _medit(points: Array, tets: Array) -> str:
    return (
        f"MeshVersionFormatted 2\nDimension 3\nVertices\n{len(points)}\n"
        + _lines("%r %r %r 0", points)
        + f"Tetrahedra\n{len(tets)}\n"
        + _lines("%d %d %d %d 1", tets + 1)
        + "End\n"
    )


def _vtk(points: Array, tets: Array) -> str:
    return (
        "# vtk DataFile Version 2.0\nPliant\nASCII\nDATASET UNSTRUCTURED_GRID\n"
        + f"POINTS {len(points)} double\n"
        + _lines("%r %r %r", points)
        + f"CELLS {len(tets)} {5 * len(tets)}\n"
        + _lines("4 %d %d %d %d", tets)
        + f"CELL_TYPES {len(tets)}\n"
        + "10\n" * len(tets)
    )


_TEXTS = {".msh": _gmsh, ".mesh": _medit, ".vtk": _vtk}


def check_tet_path(path: Path) -> None:
    if path.suffix.lower() not in (*_TEXTS, ".npz"):
        raise InputError(f"{path}: a tet mesh's name must end in {', '.join(_TEXTS)} or .npz.")


def save_tets(mesh: Mesh, path: str | os.PathLike[str]) -> None:
    """Writes a tet mesh in the format that the name's ending stands for."""
    check_tet_path(file := Path(path))
    if not len(mesh.tets):
        raise InputError(f"{file}: the mesh has no tets to write. pliant.mesh_body makes them.")
    with replacing(file) as scratch:
        if text := _TEXTS.get(file.suffix.lower()):
            scratch.write_bytes(text(mesh.vertices, mesh.tets).encode())
        else:
            write_arrays(scratch, {"vertices": mesh.vertices, "tets": mesh.tets})
