"""Ropes

Two wheels turn against each other, and lay three slack ropes into a cable.

Press Space to play. Each rope was made by Rod from Curve. Its ends are pins that follow the wheels,
and only contact winds it around the others.

Try: change a rope's Radius or Bending, then play again from the start frame.

Control: give all three the same contact Group, and they pass through each other.
"""

import math

import bpy
import numpy as np

from .kit import checks, rigging, shapes, stage

COLOURS = {"Red rope": "#ef3e4a", "Yellow rope": "#ffc933", "Blue rope": "#2f7fe8"}
SPAN, HEIGHT, SLACK, TURNS = 0.9, 0.36, 0.17, 3


def build():
    stage.set_up(
        frames=96, backdrop="#f1ebe0", look_at=(0.04, 0, 0.22), width=1.12, turn=28, tilt=14
    )
    wood, steel = stage.material("Wood", stage.WOOD), stage.steel()
    wheels = {side: _wheel(side, wood, steel) for side in (-1, 1)}
    for order, (name, colour) in enumerate(COLOURS.items()):
        rope = _rope(name, colour, 2 * math.pi * (order + 0.1) / 3)
        body = rope.pliant
        body.young, body.bending_young, body.density = 2e6, 2e4, 600
        body.damping, body.air_drag, body.friction, body.pins_follow = 10, 3, 0.2, True
        for side, wheel in wheels.items():
            end = rigging.paint(rope, wheel.name, lambda x, y, z, s=side: s * x > SPAN / 2 - 1e-3)
            rigging.hook(rope, end, wheel)
            body.more_pin_groups.add().name = end
    return rope


def _wheel(side, wood, steel):
    x = side * (SPAN / 2 + 0.01)
    wheel = shapes.cylinder("Wheel", 0.11, 0.025, wood, (x - 0.0125, 0, HEIGHT), axis="X")
    rigging.key(wheel, "rotation_euler", {4: (0, 0, 0), 80: (side * math.pi * TURNS, 0, 0)})
    shapes.cylinder("Post", 0.014, HEIGHT + 0.02, steel, (x + side * 0.028, 0, 0))
    shapes.cylinder("Foot", 0.07, 0.015, steel, (x + side * 0.028, 0, 0))
    return wheel


def _rope(name, colour, angle):
    along = np.linspace(-1, 1, 49)
    y, z = 0.07 * math.cos(angle), HEIGHT + 0.07 * math.sin(angle)
    line = np.column_stack([along * SPAN / 2, y + 0 * along, z - SLACK * (1 - along**2)])
    curve = shapes.curve(f"{name} curve", line)
    curve.data.bevel_depth = 0.014  # The rod takes this radius, and this material.
    curve.data.materials.append(stage.material(name, colour, roughness=0.6))
    stage.select(curve)
    bpy.ops.pliant.rod_from_curve()
    curve.hide_viewport = curve.hide_render = True
    rope = bpy.context.view_layer.objects.active
    rope.name = name
    return rope


POSTER = 66
CHECK = checks.Check(
    what="Two ropes wind around each other", unit="times", at_least=2.5,
    control="They share a contact Group", control_at_most=1,
)  # fmt: skip


def measure():
    """Follows the direction from one rope to the other, from wheel to wheel."""
    for _ in checks.play(80):
        pass
    red, blue = (_centreline(checks.shown(checks.find(name))) for name in ("Red rope", "Blue rope"))
    direction = np.unwrap(np.angle(red - blue))
    return abs(direction[-1] - direction[0]) / (2 * math.pi)


def _centreline(tube):
    """Its Y and Z, as complex numbers, at 30 places along X."""
    slices = np.digitize(tube[:, 0], np.linspace(-SPAN / 2, SPAN / 2, 31))
    return np.array([tube[slices == at].mean(axis=0) @ (0, 1, 1j) for at in range(1, 31)])


def switch_off():
    for name in COLOURS:
        checks.find(name).pliant.contact_group = "ropes"
