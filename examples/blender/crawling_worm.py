"""Crawling Worm

A wave of contraction runs down a worm. Its thick parts grip the ground, so it crawls.

Press Space to play. Nothing is keyed, and nothing pushes it: Muscle > Curve gives it fibres, and
Wavelength makes them take turns.

Try: make Speed negative, and it backs away. Raise Bend, and it slithers.

Control: set its Friction to 0, and it squirms on the spot.
"""

import numpy as np

from .kit import checks, shapes, stage

LENGTH, RADIUS, SEGMENTS = 0.6, 0.04, 15
PEBBLES = ((-0.2, 0.35, 0.04), (0.15, 0.4, 0.06), (0.26, 0.36, 0.025), (0.2, -0.2, 0.02))


def build():
    stage.set_up(
        frames=108, backdrop="#b7dc8f", look_at=(0.18, 0, 0.04), width=0.74, turn=40, tilt=20
    )
    worm = _worm()
    body = worm.pliant
    body.kind, body.young, body.damping, body.friction = "SOLID", 1.5e5, 10, 1.5
    body.resolution = 0.02
    # The wave runs from the curve's first point to its last, and the worm goes the other way.
    body.fibre_curve = shapes.curve("Spine", [(LENGTH / 2, 0, RADIUS), (-LENGTH / 2, 0, RADIUS)])
    body.fibre_young, body.contraction = 3e5, 0.6
    body.wavelength, body.wave_speed = LENGTH / 2, 2

    stone = stage.material("Pebble", "#8d9a86", roughness=0.8)
    for x, y, size in PEBBLES:
        shapes.ball("Pebble", size, stone, (x, y, size / 3)).scale = (1.3, 1, 0.6)
    return worm


def _worm():
    along = np.linspace(-1, 1, 6 * SEGMENTS + 1)
    rings = 0.9 + 0.1 * abs(np.sin(np.pi * SEGMENTS * (along + 1) / 2))
    radii = RADIUS * rings * np.sqrt(1 - along**10)
    profile = np.column_stack([radii, along * LENGTH / 2])
    skin = stage.material("Worm", "#f2707f", roughness=0.3)
    worm = shapes.lathe("Worm", profile, skin, (0, 0, RADIUS), sides=20, axis="X")
    worm.data.shade_smooth()
    stripe = stage.material("Stripe", "#ffb199", roughness=0.3)
    shapes.colour(worm, stripe, lambda x, y, z: (x / LENGTH + 0.5) * SEGMENTS % 2 > 1)
    white = stage.material("Eye", stage.CHINA, roughness=0.1)
    black = stage.material("Pupil", stage.INK, roughness=0.1)
    for y in (-0.017, 0.017):
        eye = shapes.ball("Eye", 0.016, white, (0.265, y, 0.072))
        shapes.join(worm, eye, shapes.ball("Pupil", 0.009, black, (0.274, y - 0.003, 0.075)))
    return worm


POSTER = 60
CHECK = checks.Check(
    what="In two seconds the worm crawls", unit="cm", at_least=10,
    control="Friction is 0", control_at_most=2,
)  # fmt: skip


def measure():
    """From the end of its first wave, when it has taken up its crawling shape."""
    middles = [points[:, 0].mean() for points in checks.film("Worm", 61)]
    return 100 * abs(middles[60] - middles[12])


def switch_off():
    checks.find("Worm").pliant.friction = 0
