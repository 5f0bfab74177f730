"""Reads a mesh file of any supported format."""

import os
import warnings
from collections.abc import Callable
from pathlib import Path

from pliant.errors import InputError, PliantWarning, about
from pliant.formats.collada import read_collada
from pliant.formats.files import read_bytes
from pliant.formats.gltf import read_gltf
from pliant.formats.gmsh import read_gmsh
from pliant.formats.medit import read_medit
from pliant.formats.node_ele import SUFFIXES as _PAIRED
from pliant.formats.node_ele import load_node_ele
from pliant.formats.notes import noting
from pliant.formats.npz import read_npz
from pliant.formats.obj import read_obj
from pliant.formats.ply import read_ply
from pliant.formats.stl import read_stl
from pliant.formats.vtk import read_vtk
from pliant.formats.vtu import read_vtu
from pliant.scene.mesh import Mesh

READERS: dict[str, Callable[[bytes], Mesh]] = {
    ".obj": read_obj,
    ".stl": read_stl,
    ".ply": read_ply,
    ".glb": read_gltf,
    ".gltf": read_gltf,
    ".dae": read_collada,
    ".msh": read_gmsh,
    ".mesh": read_medit,
    ".vtk": read_vtk,
    ".vtu": read_vtu,
    ".npz": read_npz,
}
SUFFIXES = (*READERS, *_PAIRED)


def load_mesh(path: str | os.PathLike[str]) -> Mesh:
    """Reads a mesh as it is: the vertices keep their order, and no axis is swapped."""
    mesh, notes = load_mesh_and_notes(file := Path(path))
    for text in notes:
        warnings.warn(f"{file}: {text}", PliantWarning, stacklevel=2)
    return mesh


def load_mesh_and_notes(file: Path) -> tuple[Mesh, list[str]]:
    """Also says what was left out of it, if anything."""
    with about(file), noting() as notes:
        data = read_bytes(file, limited=True)
        if file.suffix.lower() in _PAIRED:
            return load_node_ele(file, data), notes
        if not (read := READERS.get(file.suffix.lower())):
            raise InputError(
                f"Pliant reads {', '.join(SUFFIXES)} files. Export the mesh as one of them."
            )
        return read_gltf(data, file.parent) if read is read_gltf else read(data), notes
