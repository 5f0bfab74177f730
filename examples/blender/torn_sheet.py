"""Torn Sheet

A stone ball falls through a sheet that is stretched in a frame.

Press Space to play. Cloth that stretches past Tearing > Fails At parts between its faces, which
keep their materials and UVs. The mesh itself is never changed.

Try: raise Fails At, or lower the ball's Density.

Control: set Fails At to 0, and the sheet catches the ball.
"""

import numpy as np

from .kit import checks, rigging, shapes, stage

SIZE, HEIGHT, QUADS = 0.7, 0.6, 24


def build():
    stage.set_up(frames=48, backdrop="#d5d9f2", look_at=(0, 0, 0.36), width=1.35, turn=25, tilt=24)
    look = stage.material("Light stripe", "#fff8ee", roughness=0.9)
    sheet = shapes.sheet("Sheet", shapes.grid(SIZE, SIZE, QUADS, QUADS), look, (0, 0, HEIGHT))
    stripe = stage.material("Dark stripe", "#1f9e7a", roughness=0.9)
    shapes.colour(sheet, stripe, lambda x, y, z: np.floor(8 * y / SIZE) % 2 == 1)
    sheet.pliant.kind = "CLOTH"
    body = stage.made_of(sheet, "COTTON")
    body.fail_stretch = 1.08
    body.pin_group = rigging.paint(
        sheet, "Frame", lambda x, y, z: np.maximum(abs(x), abs(y)) > SIZE / 2 - 1e-4
    )

    ball = shapes.ball("Ball", 0.11, stage.material("Stone", "#e0683c"), (0.02, 0.01, 1.05))
    ball.pliant.kind = "RIGID"
    stage.made_of(ball, "STONE")

    wood, reach = stage.material("Wood", stage.WOOD), SIZE / 2 + 0.012
    for side in (-reach, reach):
        shapes.box("Rail", (SIZE, 0.03, 0.03), wood, (0, side, HEIGHT))
        shapes.box("Rail", (0.03, SIZE, 0.03), wood, (side, 0, HEIGHT))
        for other in (-reach, reach):
            shapes.cylinder("Post", 0.025, HEIGHT + 0.025, wood, (side, other, 0))
    return sheet


POSTER = 22
CHECK = checks.Check(
    what="The ball sinks below the frame by", unit="cm", at_least=50,
    control="Fails At is 0", control_at_most=35,
)  # fmt: skip


def measure():
    return 100 * (HEIGHT - min(points[:, 2].min() for points in checks.film("Ball", 24)))


def switch_off():
    checks.find("Sheet").pliant.fail_stretch = 0
