"""Panels, garments and measures for the tests of cloth."""

import ipctk
import numpy as np
import pytest

import pliant
from pliant.geometry import shapes
from pliant.geometry.topology import edges_of

BOTH = pytest.mark.parametrize("solver", ["live", "final"])
COTTON = {name: value for name, value in pliant.Recipe.named("cotton").values.items() if value}
COTTON["poisson"] = 0


def panel(size=(0.4, 0.4), cells=(8, 8), at=(0, 0, 0), upright=False):
    """A sheet in XY, or XZ, with UVs in metres, and its vertices' numbers by column and row."""
    x, triangles = shapes.sheet(size, cells)
    grid = np.lexsort((x[:, 1], x[:, 0])).reshape(cells[0] + 1, cells[1] + 1)
    placed = (x[:, [0, 2, 1]] if upright else x) + at
    return pliant.Mesh(placed, triangles, uvs=x[:, :2]), grid


def together(*panels):
    """One mesh, and each panel's grid in it."""
    firsts = np.cumsum([0, *(len(mesh.vertices) for mesh, _ in panels)])
    meshes = [mesh for mesh, _ in panels]
    whole = pliant.Mesh(
        np.concatenate([mesh.vertices for mesh in meshes]),
        np.concatenate(
            [mesh.triangles + first for mesh, first in zip(meshes, firsts, strict=False)]
        ),
        uvs=np.concatenate([mesh.uvs for mesh in meshes]),
    )
    return whole, *(grid + first for (_, grid), first in zip(panels, firsts, strict=False))


def seam(first, second):
    """Sews one row of vertices evenly along another."""
    along = np.linspace(0, len(second) - 1, len(first))
    before = np.minimum(along.astype(int), len(second) - 2)
    return np.column_stack([first, second[before], second[before + 1], along - before])


def rim(grid):
    return np.concatenate([grid[:-1, 0], grid[-1, :-1], grid[:0:-1, -1], grid[0, :0:-1]])


def cloth(mesh, name="cloth", **settings):
    return pliant.Body(name=name, kind="cloth", mesh=mesh, **settings)


def start(solver, *bodies, **world):
    return pliant.Simulation(pliant.Scene(bodies=bodies, solver=solver, **world), warn=False)


def run(simulation, frames, name="cloth"):
    for _ in range(frames):
        simulation.step()
    return simulation.positions(name)


def gaps(stitches, first, second=None):
    (a, b, c), t = stitches[:, :3].astype(int).T, stitches[:, 3:]
    second = first if second is None else second
    return np.linalg.norm(first[a] - (1 - t) * second[b] - t * second[c], axis=1)


def strains(mesh, x):
    first, second = edges_of(mesh.triangles).T
    now, rest = (np.linalg.norm(p[first] - p[second], axis=1) for p in (x, mesh.vertices))
    return now / rest - 1


def welded(x, triangles):
    """With the vertices that coincide made one."""
    x, node = np.unique(x.round(9) + 0.0, axis=0, return_inverse=True)
    triangles = node.ravel()[triangles]
    return x, triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]


def crosses(simulation, itself=True):
    names = [body.name for body in simulation.scene.bodies]
    parts = [welded(simulation.positions(name), simulation.triangles(name)) for name in names]
    firsts = np.cumsum([0, *(len(x) for x, _ in parts)])
    x = np.concatenate([x for x, _ in parts])
    faces = np.concatenate([own + first for (_, own), first in zip(parts, firsts, strict=False)])
    mesh = ipctk.CollisionMesh(x, ipctk.edges(faces), faces)
    if not itself:
        bodies = np.repeat(np.arange(len(parts)), np.diff(firsts))
        mesh.can_collide = ipctk.make_vertex_patches_filter(bodies)
    return ipctk.has_intersections(mesh, x)
