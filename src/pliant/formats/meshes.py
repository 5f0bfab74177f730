"""Reads a mesh file of any supported format."""

import os
from pathlib import Path

from pliant.errors import InputError, about
from pliant.formats.collada import read_collada
from pliant.formats.files import read_bytes
from pliant.formats.glb import read_glb
from pliant.formats.gmsh import read_gmsh
from pliant.formats.medit import read_medit
from pliant.formats.node_ele import SUFFIXES as _PAIRED
from pliant.formats.node_ele import load_node_ele
from pliant.formats.npz import read_npz
from pliant.formats.obj import read_obj
from pliant.formats.ply import read_ply
from pliant.formats.stl import read_stl
from pliant.formats.vtk import read_vtk
from pliant.formats.vtu import read_vtu
from pliant.scene.mesh import Mesh

READERS = {
    ".obj": read_obj,
    ".stl": read_stl,
    ".ply": read_ply,
    ".glb": read_glb,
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
    file = Path(path)
    with about(file):
        data = read_bytes(file, limited=True)
        if file.suffix.lower() in _PAIRED:
            return load_node_ele(file, data)
        if file.suffix.lower() not in READERS:
            raise InputError(
                f"Pliant reads {', '.join(SUFFIXES)} files. Export the mesh as one of them."
            )
        return READERS[file.suffix.lower()](data)
