"""`pliant mesh`: a surface in, and tets and a summary of their quality out."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from pliant.cli import console
from pliant.errors import InputError, about
from pliant.formats.meshes import load_mesh
from pliant.formats.tet_writer import check_tet_path, save_tets
from pliant.geometry.measures import tet_volumes
from pliant.geometry.quality import dihedral_angles, edge_lengths
from pliant.model.meshing.mesher import mesh_body
from pliant.scene.body import Body, Kind
from pliant.scene.mesh import Mesh

_SLIVER_DEGREES = 10


def mesh_file(file: Path, output: Path | None, **settings: Any) -> None:
    """A file that holds tets already is summarised, and written only if an output is named."""
    mesh = load_mesh(file)
    if output:
        check_tet_path(output)
        if os.path.exists(output) and output.samefile(file):  # noqa: PTH110
            raise InputError(f"{output}: it is the input. Choose another name for the output.")
    elif not len(mesh.tets) and os.path.lexists(output := Path(f"{file.stem}.msh")):
        raise InputError(f"{output}: it exists already. To replace it, name it with --output.")
    if not len(mesh.tets):
        with about(file), console.err.status("Meshing"):
            name = file.stem.strip() or "mesh"
            meshed = mesh_body(Body(name=name, kind=Kind.SOLID, mesh=mesh, **settings))
        mesh = meshed.mesh
        for message in meshed.messages:
            console.out.print(message)
    for heading, figures in _summary(mesh):
        console.out.print(f"{heading:8}{figures}")
    if output:
        save_tets(mesh, output)
        console.out.print(f"Wrote {output}")


def _summary(mesh: Mesh) -> Iterator[tuple[str, str]]:
    """Rows of a heading and its figures."""
    x, tets = mesh.vertices, mesh.tets
    outer, used = len(np.unique(mesh.triangles)), len(np.unique(tets))
    unused = f", {len(x) - used:,} no tet's corner" if len(x) > used else ""
    yield "Nodes", f"{len(x):,}: {outer:,} on the surface, {used - outer:,} inside{unused}"
    yield "Tets", f"{len(tets):,}, with {len(mesh.triangles):,} triangles on the surface"
    yield "Volume", f"{tet_volumes(x, tets).sum():.9g} m³"
    edges, angles = edge_lengths(x, tets), dihedral_angles(x, tets)
    yield "Edges", f"{edges.min():.3g} to {edges.max():.3g} m, median {np.median(edges):.3g} m"
    slivers = (angles.min(axis=1) < _SLIVER_DEGREES).mean()
    yield (
        "Angles",
        f"{angles.min():.1f} to {angles.max():.1f} degrees between faces; {slivers:.1%} of tets "
        f"have one under {_SLIVER_DEGREES}",
    )
