"""Creature on Hooks

Five hooks work an octopus like a puppet. The rest of it only hangs from them.

Press Space to play. Each hook is an ordinary Hook modifier on a vertex group. Those groups are
also pins, with Pins > Animated Pins on.

Try: key the beads differently, then play again from the start frame.

Control: turn off Animated Pins. The hooks then only pull on the mesh, and the body stays down.
"""

import numpy as np

from .kit import checks, rigging, shapes, stage

REACH = 0.3  # Of each arm.
BEATS = (22, 38, 54, 70, 86)  # Frames.
# Where each hook holds, and how far it has risen on each beat of the dance.
HOOKS = {
    "Head": ((0, 0.01, 0.205), (0.17, 0.21, 0.15, 0.21, 0.17)),
    "Right arm": ((0.277, 0.115, 0.012), (0.3, 0.46, 0.2, 0.46, 0.3)),
    "Left arm": ((-0.277, 0.115, 0.012), (0.3, 0.2, 0.46, 0.2, 0.3)),
    "Right leg": ((0.277, -0.115, 0.012), (0.12, 0.08, 0.26, 0.08, 0.12)),
    "Left leg": ((-0.277, -0.115, 0.012), (0.12, 0.26, 0.08, 0.26, 0.12)),
}


def build():
    stage.set_up(frames=112, backdrop="#7cc6e8", look_at=(0, 0, 0.2), width=0.9, tilt=10)
    octopus = _octopus()
    body = octopus.pliant
    body.kind, body.young, body.damping, body.air_drag = "SOLID", 5e4, 6, 1
    body.resolution, body.pins_follow = 0.022, True

    brass = stage.material("Brass", "#ffc94d", roughness=0.25, metallic=0.8)
    for name, (place, lifts) in HOOKS.items():
        bead = shapes.ball(f"{name} hook", 0.017, brass, place)
        shapes.cylinder("String", 0.0012, 1, brass).parent = bead

        def near(x, y, z, place=place):
            return np.linalg.norm(np.transpose([x, y, z]) - place, axis=1) < 0.028

        rigging.hook(octopus, rigging.paint(octopus, name, near), bead)
        body.more_pin_groups.add().name = name
        x, y, z = place
        dance = {at: (0.85 * x, y, z + lift) for at, lift in zip(BEATS, lifts, strict=True)}
        rigging.key(bead, "location", {1: place, **dance, 108: place})
    return octopus


def _toward(degrees):
    return np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])


def _octopus():
    strokes = [[(0, 0, 0.06, 0.058), (0, 0.01, 0.13, 0.075)]]
    for degrees in np.arange(22.5, 360, 45):
        along = np.linspace(0, 1, 10)
        x, y = (0.04 + (REACH - 0.04) * along) * _toward(degrees + 9 * np.sin(2 * np.pi * along))
        radius = 0.026 - 0.015 * along
        strokes.append(np.column_stack([x, y, radius + 0.02 * (1 - along) ** 4, radius]))
    skin = stage.material("Octopus", "#ff6b3d", roughness=0.35)
    octopus = shapes.clay("Octopus", strokes, skin, detail=0.007)
    white = stage.material("Eye", stage.CHINA, roughness=0.1)
    black = stage.material("Pupil", stage.INK, roughness=0.1)
    for x in (-0.028, 0.028):
        eye = shapes.ball("Eye", 0.022, white, (x, -0.048, 0.105))
        shapes.join(octopus, eye, shapes.ball("Pupil", 0.012, black, (x * 0.95, -0.061, 0.108)))
    return octopus


POSTER = 40
CHECK = checks.Check(
    what="The hooks lift its middle by", unit="cm", at_least=10,
    control="Animated Pins is off", control_at_most=1,
)  # fmt: skip


def measure():
    frames = checks.film("Octopus", 24)
    middle = np.hypot(*frames[0][:, :2].T) < 0.08
    middle &= frames[0][:, 2] < 0.1  # No hook holds any of it.
    return 100 * (frames[-1] - frames[0])[middle, 2].mean()


def switch_off():
    checks.find("Octopus").pliant.pins_follow = False
