"""Ponytail

A ponytail of 20,000 hairs swings over a shirt.

Press Space to play. The hair is a Hair Curves object on the figure. Pliant simulates a few dozen
guides, which touch each other, the figure and its shirt, and the other hairs follow them.

Try: select Ponytail Body, and under Strands raise Fullness, or choose the Curly Hair recipe.

Control: set Follow Animation > Stiffness to 1, and it turns with the head like a carving.
"""

import bpy
import numpy as np

from pliant.geometry.shapes import ponytail

from .kit import checks, grooming, rigging, shapes, stage

HAIRS = 20_000
HEAD, TIE = (0, 0, 1.62), (0, 0.095, 1.67)
BODY = [(0, 0.9), (0.15, 0.91), (0.135, 1.05), (0.155, 1.2), (0.17, 1.32), (0.185, 1.39),
        (0.16, 1.44), (0.055, 1.48), (0.048, 1.54)]  # fmt: skip


def build():
    stage.set_up(
        frames=96, backdrop="#d9e4ee", look_at=(0, 0.05, 1.42), width=1.25, turn=150, tilt=6
    )
    figure = _figure()
    _shirt()
    strands = ponytail(0.5, HAIRS) + TIE
    look = stage.material("Auburn", "#8a3514", roughness=0.35)
    hair = grooming.hair_curves("Ponytail", strands, figure, look)
    hair.pliant.kind = "ROD"
    turns = {1: 0, 6: 0, 16: 0.7, 28: -0.7, 40: 0.7, 52: -0.7, 64: 0.3, 72: 0}
    rigging.key(figure, "rotation_euler", {frame: (0, 0, z) for frame, z in turns.items()})
    return hair


def _flattened(obj):
    for vertex in obj.data.vertices:
        vertex.co.y *= np.interp(vertex.co.z, (1.3, 1.42, 1.49), (0.7, 0.5, 1))
    return obj


def _figure():
    angles = np.linspace(0.5, np.pi, 12)
    head = np.column_stack([0.1 * np.sin(angles), HEAD[2] - 0.105 * np.cos(angles)])
    profile = [*BODY[:-1], *map(tuple, head.round(6))]
    skin = stage.material("Skin", "#e2b496", roughness=0.7)
    figure = _flattened(shapes.lathe("Figure", profile, skin, sides=24))
    brown = stage.material("Brown", "#6e2a10", roughness=0.45)
    shapes.colour(figure, brown, lambda x, y, z: z > np.maximum(HEAD[2] - 0.7 * y, HEAD[2] - 0.06))
    figure.pliant.kind = "COLLIDER"
    shapes.cylinder("Pole", 0.018, 0.91, stage.material("Wood", stage.WOOD))
    return figure


def _shirt():
    radii, heights = np.transpose(BODY[1:-1])
    along = np.linspace(0, len(radii) - 1.4, 20)
    rows = [np.interp(along, range(len(radii)), each) for each in (radii, heights)]
    profile = [
        (np.maximum(r, 0.165 * (z < 1.3)) + 0.012, z + 0.012) for r, z in zip(*rows, strict=True)
    ]
    look = stage.material("Teal", "#1f8f9c", roughness=0.85)
    shirt = shapes.lathe("Shirt", profile, look, sides=36)
    for vertex in shirt.data.vertices:
        vertex.co.y *= np.interp(vertex.co.z, (1.31, 1.43, 1.5), (0.74, 0.56, 1))
    shirt.pliant.kind = "CLOTH"
    stage.made_of(shirt, "JERSEY")


POSTER = 33
CHECK = checks.Check(
    what="The tips swing away from where the head has them by", unit="cm", at_least=10,
    control="Follow Animation > Stiffness is 1", control_at_most=3,
)  # fmt: skip


def measure():
    hair, figure, most = checks.find("Ponytail"), checks.find("Figure"), 0.0
    for frame in checks.play(36):
        tips = grooming.shown(hair).reshape(HAIRS, -1, 3)[:, -1].mean(axis=0)
        turn = figure.evaluated_get(bpy.context.evaluated_depsgraph_get()).matrix_world.to_3x3()
        if frame == 1:
            groomed = tips
        most = max(most, np.linalg.norm(tips @ np.array(turn) - groomed))
    return 100 * most


def switch_off():
    checks.find("Ponytail Body").pliant.attach_stiffness = 1
