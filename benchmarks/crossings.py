"""The IPC Toolkit's verdict on whether surfaces cross."""

from collections.abc import Sequence

import ipctk
import numpy as np

import pliant
from pliant.arrays import Array

Surface = tuple[Array, Array, bool]  # Its vertices, its triangles, and whether it may cross itself.


def cross(surfaces: Sequence[Surface]) -> bool:
    points, triangles, patches, count = [], [], [], 0
    for x, faces, is_exempt in surfaces:
        points.append(x)
        triangles.append(faces + count)
        patches.append(count + np.arange(len(x)) * (not is_exempt))
        count += len(x)
    x, faces = np.concatenate(points), np.concatenate(triangles)
    mesh = ipctk.CollisionMesh(x, ipctk.edges(faces), faces)
    mesh.can_collide = ipctk.make_vertex_patches_filter(np.concatenate(patches))
    return bool(ipctk.has_intersections(mesh, x))


def crosses(simulation: pliant.Simulation) -> bool:
    """As shown. Colliders may cross themselves and each other."""
    shown = {"moved": [], "colliders": []}
    for body in simulation.scene.bodies:
        own = simulation.positions(body.name), simulation.triangles(body.name)
        shown["colliders" if body.kind == "collider" else "moved"].append(own)
    surfaces = [(*own, False) for own in shown["moved"]]
    if shown["colliders"]:
        points, faces = zip(*shown["colliders"], strict=True)
        firsts = np.cumsum([0, *map(len, points[:-1])])
        faces = [own + first for own, first in zip(faces, firsts, strict=True)]
        surfaces.append((np.concatenate(points), np.concatenate(faces), True))
    return cross(surfaces)
