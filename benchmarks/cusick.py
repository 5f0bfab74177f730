"""Cusick's drape test of the cloth recipes: a disc of 30 cm, clamped on a stand of 18 cm.

The drape coefficient is the share of the overhanging ring that still casts a shadow from above.
"""

import sys
from itertools import pairwise, product

import numpy as np
from PIL import Image, ImageDraw

import pliant
from benchmarks.measuring import report
from pliant.arrays import Array

DISC, STAND = 0.15, 0.09  # Radii, in metres.
FRAMES = 48
EDGES = (0.01, 0.0075, 0.005)  # Each puts a ring of vertices on the rim of the stand.
PATTERNS = ("even", "uneven")


def _stitched(inner: Array, outer: Array, angles: Array) -> Array:
    """The triangles between two rings of vertices, each of which starts at angle 0."""
    steps = np.argsort(np.concatenate([angles[inner], angles[outer]]), kind="stable")
    is_outer = steps >= len(inner)
    i, o = np.cumsum(~is_outer) - 1, np.cumsum(is_outer) - 1
    behind = np.where(is_outer, outer[o - 1], inner[i - 1])
    return np.column_stack([behind, outer[o], inner[i]])


def disc(edge: float, pattern: str) -> pliant.Mesh:
    """Rings of vertices an `edge` apart, of which one lies on the stand's rim."""
    rings = np.arange(1, round(DISC / edge) + 1)
    counts = 6 * rings
    angles = np.concatenate([[0], *(2 * np.pi * np.arange(count) / count for count in counts)])
    radii = np.concatenate([[0], np.repeat(edge * rings, counts)])
    loops = np.split(np.arange(1, len(radii)), np.cumsum(counts)[:-1])
    fan = np.column_stack([0 * loops[0], np.roll(loops[0], 1), loops[0]])
    triangles = [fan, *(_stitched(*pair, angles) for pair in pairwise(loops))]
    points, random = radii * np.exp(1j * angles), np.random.default_rng(0)
    # No real disc is perfect, and a perfect one would not know where to fold.
    shift = edge * (0.2 if pattern == "uneven" else 0.01) * random.uniform(-1, 1, (2, len(radii)))
    shift[0, np.isclose(radii, STAND) | np.isclose(radii, DISC)] = 0
    points += (radii > STAND - edge / 2) * (shift[0] + 1j * shift[1]) * np.exp(1j * angles)
    return pliant.Mesh(np.column_stack([points.real, points.imag, 0 * radii]), np.vstack(triangles))


def scene(recipe: pliant.Recipe, solver: str, edge: float, pattern: str) -> pliant.Scene:
    mesh = disc(edge, pattern)
    clamped = np.flatnonzero(np.linalg.norm(mesh.vertices, axis=1) < STAND + edge / 4)
    # The air drag only calms the swinging.
    cloth = recipe.body(name="cloth", mesh=mesh, pins=clamped, air_drag=8)
    return pliant.Scene(bodies=[cloth], solver=solver, frame_end=FRAMES + 1)


def coefficient(vertices: Array, triangles: Array, pixels: int = 1500) -> float:
    shadow = Image.new("1", (pixels, pixels))
    draw, zoom = ImageDraw.Draw(shadow), pixels / (2.1 * DISC)
    for corners in (zoom * vertices[:, :2] + pixels / 2)[triangles]:
        draw.polygon(corners.ravel().tolist(), fill=1)
    area = np.count_nonzero(shadow) / zoom**2
    return (area / np.pi - STAND**2) / (DISC**2 - STAND**2)


def draped(world: pliant.Scene) -> pliant.Simulation:
    simulation = pliant.Simulation(world, warn=False)
    for _ in range(FRAMES):
        simulation.step()
    return simulation


def measure(recipe: pliant.Recipe, solver: str, edge: float, pattern: str) -> float:
    simulation = draped(scene(recipe, solver, edge, pattern))
    return coefficient(simulation.positions("cloth"), simulation.triangles("cloth"))


def main() -> None:
    """Prints the least and the greatest coefficient over the meshes, of the recipes named."""
    figures = {}
    for name, solver in product(sys.argv[1:] or ("silk", "cotton", "denim"), ("live", "final")):
        recipe = pliant.Recipe.named(name)
        found = [measure(recipe, solver, *mesh) for mesh in product(EDGES, PATTERNS)]
        figures |= {f"{name}_{solver}_least": min(found), f"{name}_{solver}_most": max(found)}
    report(**figures)


if __name__ == "__main__":
    main()
