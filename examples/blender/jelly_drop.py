"""Jelly Drop

Three moulded jellies land on their plates. They differ only in Stiffness.

Press Space to play, or press Drag in the Pliant tab and throw one.

Try: change Stiffness or Damping while it plays. Both act on the next frame.

Control: set the red jelly's Kind to Rigid, and it lands without squashing.
"""

import numpy as np

from .kit import checks, shapes, stage

# Name, colour, Young's modulus in Pa, and where its plate is.
JELLIES = (
    ("Firm jelly", "#8fe03a", 3e4, (-0.25, 0.12)),
    ("Soft jelly", "#ff2d48", 5e3, (0, -0.08)),
    ("Medium jelly", "#ffab1f", 1.2e4, (0.25, 0.12)),
)
MOULD = [
    (0, 0), (0.05, 0), (0.096, 0), (0.1, 0.008), (0.096, 0.035), (0.09, 0.058), (0.078, 0.067),
    (0.073, 0.075), (0.068, 0.1), (0.062, 0.113), (0.05, 0.12), (0.045, 0.128), (0.04, 0.148),
    (0.03, 0.158), (0.015, 0.16), (0, 0.157),
]  # fmt: skip
PLATE = [(0, 0), (0.12, 0), (0.148, 0.02), (0.145, 0.023), (0.118, 0.008), (0, 0.008)]


def build():
    stage.set_up(frames=72, backdrop="#bfe3e0", look_at=(0, 0, 0.13), width=0.8)
    china = stage.material("China", stage.CHINA, roughness=0.15)
    for order, (name, colour, young, (x, y)) in enumerate(JELLIES):
        plate = shapes.lathe("Plate", PLATE, china, (x, y, 0))
        plate.pliant.kind, plate.pliant.friction = "COLLIDER", 1

        look = stage.material(name, colour, roughness=0.12, clear=0.75)
        jelly = shapes.lathe(name, MOULD, look, (x, y, 0.14 + 0.06 * order), sides=60, flutes=10)
        jelly.data.shade_smooth()
        jelly.rotation_euler.y = 0.15 * (1 - order) + 0.1
        body = stage.made_of(jelly, "JELLY")
        body.kind, body.young, body.friction = "SOLID", young, 1
        body.resolution = 0.02  # Ten cells across.
    return checks.find("Soft jelly")


POSTER = 7
CHECK = checks.Check(
    what="The soft jelly squashes by", unit="%", at_least=20,
    control="Kind is Rigid", control_at_most=1,
)  # fmt: skip


def measure():
    """From the middle of its base to the middle of its top, so that tipping does not count."""
    heights = [np.linalg.norm(points[-1] - points[0]) for points in checks.film("Soft jelly", 16)]
    return 100 * (1 - min(heights) / heights[0])


def switch_off():
    checks.find("Soft jelly").pliant.kind = "RIGID"
