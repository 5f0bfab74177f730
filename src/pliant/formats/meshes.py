"""Reads a mesh file of any supported format."""

import os
from pathlib import Path

from pliant.errors import InputError, about
from pliant.formats.files import read_bytes
from pliant.formats.glb import read_glb
from pliant.formats.gmsh import read_gmsh
from pliant.formats.npz import read_npz
from pliant.formats.obj import read_obj
from pliant.formats.ply import read_ply
from pliant.formats.stl import read_stl
from pliant.scene.mesh import Mesh

READERS = {
    ".obj": read_obj,
    ".stl": read_stl,
    ".ply": read_ply,
    ".glb": read_glb,
    ".msh": read_gmsh,
    ".npz": read_npz,
}


def load_mesh(path: str | os.PathLike[str]) -> Mesh:
    """Reads a mesh as it is: the vertices keep their order, and no axis is swapped."""
    file = Path(path)
    with about(file):
        data = read_bytes(file)
        if file.suffix.lower() not in READERS:
            raise InputError(
                f"Pliant reads {', '.join(READERS)} files. Export the mesh as one of them."
            )
        return READERS[file.suffix.lower()](data)
