"""Sticky Stretch

A press flattens a ball of gum, draws it out, and lets it snap back.

Press Space to play. The press and the anvil are colliders with Sticky on, so they hold whatever
touches them.

Try: raise the press's Break At. At 0 it never lets go.

Control: turn off the press's Sticky, and the gum stays behind.
"""

import numpy as np

from .kit import checks, rigging, shapes, stage


def build():
    stage.set_up(frames=96, backdrop="#b9c8f2", look_at=(0, 0, 0.215), width=0.68, tilt=12)
    steel = stage.steel()
    anvil = shapes.cylinder("Anvil", 0.13, 0.03, steel)
    anvil.pliant.kind, anvil.pliant.sticky = "COLLIDER", True

    press = shapes.cylinder("Press", 0.13, 0.03, steel)
    press.pliant.kind, press.pliant.sticky = "COLLIDER", True
    press.pliant.break_distance = 0.21
    heights = {1: 0.22, 14: 0.085, 18: 0.085, 52: 0.34, 58: 0.34, 63: 0.44, 80: 0.44, 96: 0.22}
    rigging.key(press, "location", {frame: (0, 0, z) for frame, z in heights.items()})
    shapes.cylinder("Ram", 0.025, 0.6, steel, (0, 0, 0.02)).parent = press

    gum = shapes.ball("Gum", 0.07, stage.material("Gum", "#ff5fa8", roughness=0.3), (0, 0, 0.102))
    body = shapes.smoothed(gum).pliant
    body.kind, body.young, body.poisson, body.damping = "SOLID", 1e4, 0.47, 8
    body.resolution = 0.014
    return gum


POSTER = 48
CHECK = checks.Check(
    what="The gum is drawn out to", unit="times its height", at_least=2,
    control="The press is not Sticky", control_at_most=1.1,
)  # fmt: skip


def measure():
    heights = [np.ptp(points[:, 2]) for points in checks.film("Gum", 56)]
    return max(heights) / heights[0]


def switch_off():
    checks.find("Press").pliant.sticky = False
