"""Cloth and Cube

A cloth that is pinned to four posts catches a wooden cube. Each pushes on the other.

Press Space to play, or press Drag in the Pliant tab and toss the cube.

Try: raise the cube's Density, or clear the cloth's Pin Group.

Control: under Contact Pairs, untick "cloth and wood", and the cube falls through.
"""

import bpy
import numpy as np

from .kit import checks, rigging, shapes, stage

SIZE, HEIGHT, QUADS = 0.8, 0.42, 30


def build():
    scene = stage.set_up(
        frames=72, backdrop="#d9c8f0", look_at=(0, 0, 0.2), width=1.42, turn=25, tilt=30
    )
    cloth = _cloth()
    cloth.pliant.kind = "CLOTH"
    body = stage.made_of(cloth, "DENIM")
    body.air_drag = 2
    body.pin_group = rigging.paint(cloth, "Corners", lambda x, y, z: abs(x) + abs(y) > SIZE - 0.03)

    wood = stage.material("Wood", stage.WOOD)
    cube = shapes.box("Cube", (0.18, 0.18, 0.18), wood, (0.03, 0.02, 0.62))
    cube.rotation_euler = (0.5, 0.3, 0.2)
    cube.pliant.kind, cube.pliant.density, cube.pliant.air_drag = "RIGID", 200, 1
    shapes.rounded(cube, 0.008)

    # Bodies touch each other anyway. A pair sets their friction, or lets them pass.
    cloth.pliant.contact_material, cube.pliant.contact_material = "cloth", "wood"
    pair = scene.pliant.contact_pairs.add()
    pair.first, pair.second, pair.friction = "cloth", "wood", 0.6

    steel = stage.steel()
    for x, y in SIZE / 2 * np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)]):
        shapes.cylinder("Post", 0.012, HEIGHT, steel, (x, y, 0))
        shapes.ball("Knob", 0.024, steel, (x, y, HEIGHT))
    return cloth


def _cloth():
    def is_dark(x, y, z):
        return (np.floor(10 * x / SIZE) + np.floor(10 * y / SIZE)) % 2 == 1

    light = stage.material("Light check", "#fff8ee", roughness=0.9)
    cloth = shapes.sheet("Cloth", shapes.grid(SIZE, SIZE, QUADS, QUADS), light, (0, 0, HEIGHT))
    shapes.colour(cloth, stage.material("Dark check", "#2f6fdf", roughness=0.9), is_dark)
    return cloth


POSTER = 24
CHECK = checks.Check(
    what="The cube stays above the ground by", unit="cm", at_least=10,
    control="Their contact pair is off", control_at_most=1,
)  # fmt: skip


def measure():
    return 100 * min(points[:, 2].min() for points in checks.film("Cube", 24))


def switch_off():
    bpy.context.scene.pliant.contact_pairs[0].enabled = False
