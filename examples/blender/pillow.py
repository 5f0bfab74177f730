"""Pillow

Two flat squares are sewn around their edges and blown up, and then a ball lands on them.

Press Space to play. Pressure is keyed, so the pillow fills once its seam has closed.

Try: change the second key of Pressure, or the ball's Density.

Control: delete the keys and set Pressure to 0, and it lies flat.
"""

import numpy as np

from .kit import checks, rigging, shapes, stage, tailoring

SIZE, QUADS = 0.5, 16


def build():
    stage.set_up(frames=72, backdrop="#f6d9c9", look_at=(0, 0, 0.12), width=0.9, turn=30, tilt=24)
    pillow = shapes.join(_square("Pillow", 0.05, 1), _square("Underside", 0.02, -1))
    pillow.pliant.kind = "CLOTH"
    tailoring.sew(pillow, lambda x, y, z: np.maximum(abs(x), abs(y)) > SIZE / 2 - 1e-4)
    rigging.key(stage.made_of(pillow, "COTTON"), "pressure", {8: 0, 24: 100})

    ball = shapes.ball("Ball", 0.06, stage.material("Wood", stage.WOOD), (0, 0, 0.36))
    ball.pliant.kind, ball.pliant.density, ball.pliant.air_drag = "RIGID", 400, 3
    rigging.key(ball.pliant, "gravity_scale", {32: 0, 34: 1})
    return shapes.smoothed(pillow)


def _square(name, height, way):
    points = shapes.grid(SIZE, SIZE, QUADS, QUADS)[::way] + np.array([0, 0, height])
    square = shapes.sheet(name, points, stage.material(f"{name} white", "#fff8ee", roughness=0.9))
    stripe = stage.material(f"{name} stripe", "#3a78c9", roughness=0.9)
    shapes.colour(square, stripe, lambda x, y, z: np.floor(QUADS * x / SIZE + 1) % 4 < 2)
    return square


POSTER = 48
CHECK = checks.Check(
    what="The pillow swells to", unit="cm", at_least=15,
    control="Pressure is 0", control_at_most=3,
)  # fmt: skip


def measure():
    return 100 * np.ptp(checks.film("Pillow", 30)[-1][:, 2])


def switch_off():
    pillow = checks.find("Pillow")
    pillow.animation_data_clear()
    pillow.pliant.pressure = 0
