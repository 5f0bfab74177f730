"""Ragdoll

A wooden figure of thirteen rigid parts is thrown through a swinging door, and falls in a heap.

Press Space to play. Each joint is an Empty: select one to see its limits. Knees, elbows and ankles
are hinges, and the others balls. The door's hinge has a spring that closes it.

Try: press Drag and pick the figure up by a foot, or give its neck a Force under Breaking.

Control: set the Door Hinge's Kind to Fixed, and the door stays shut.
"""

import numpy as np
from mathutils import Vector

from .kit import checks, joining, shapes, stage

START, THROW, DENSITY = Vector((-1.1, -0.05, 0.08)), (4.5, 0, 1.4), 700
ACROSS = (0, 1, 0)
# Each part's two ends and its radius. It hangs from its parent at its first end.
TRUNK = {
    "Pelvis": ((0, 0, 1.1), (0, 0, 0.88), 0.11),
    "Chest": ((0, 0, 1.1), (0, 0, 1.48), 0.135),
    "Head": ((0, 0, 1.48), (0, 0, 1.74), 0.1),
}
LEFT = {
    "Upper Arm": ((0, 0.17, 1.42), (0, 0.25, 1.13), 0.045),
    "Forearm": ((0, 0.25, 1.13), (0, 0.3, 0.76), 0.04),
    "Thigh": ((0, 0.085, 0.92), (0, 0.11, 0.5), 0.068),
    "Shin": ((0, 0.11, 0.5), (0, 0.12, 0.08), 0.052),
    "Foot": ((-0.05, 0.12, 0.05), (0.19, 0.12, 0.04), 0.04),
}
# Each part's joint, its parent, and its limits in degrees. One with a swing is a ball.
JOINTS = {
    "Chest": ("Waist", "Pelvis", {"swing": 35, "lower": -30, "upper": 30}),
    "Head": ("Neck", "Chest", {"swing": 40, "lower": -60, "upper": 60}),
    "Upper Arm": ("Shoulder", "Chest", {"swing": 120, "lower": -60, "upper": 60}),
    "Forearm": ("Elbow", "Upper Arm", {"lower": -135, "upper": 0}),
    "Thigh": ("Hip", "Pelvis", {"swing": 70, "lower": -30, "upper": 30}),
    "Shin": ("Knee", "Thigh", {"lower": 0, "upper": 135}),
    "Foot": ("Ankle", "Shin", {"lower": -20, "upper": 40}),
}


def build():
    stage.set_up(frames=72, backdrop="#cfe3d4", look_at=(0.85, 0, 0.9), width=4.5, turn=28, tilt=12)
    _door()
    wood = stage.material("Figure", stage.WOOD)
    trunk = {name: _part(name, *shape, wood) for name, shape in TRUNK.items()}
    for name in ("Chest", "Head"):
        _hang(name, "", trunk, TRUNK[name])
    for side, sign in ((" L", 1), (" R", -1)):
        parts = dict(trunk)
        for name, (*ends, radius) in LEFT.items():
            shape = *((x, sign * y, z) for x, y, z in ends), radius
            parts[name] = _part(name + side, *shape, wood)
            _hang(name, side, parts, shape)
    return trunk["Chest"]


def _part(name, first, last, radius, material):
    """A capsule, which reaches a little past its ends so that the joints look closed."""
    span, turns = Vector(last) - Vector(first), np.linspace(0, np.pi / 2, 4)
    inset = min(0.7 * radius, 0.45 * span.length)
    cap = [(radius * np.sin(turn), inset - radius * np.cos(turn)) for turn in turns]
    profile = [*cap, *((across, span.length - along) for across, along in reversed(cap))]
    part = shapes.lathe(name, profile, material, START + Vector(first), sides=12)
    part.rotation_euler = span.to_track_quat("Z", "Y").to_euler()
    part.pliant.kind, part.pliant.density, part.pliant.velocity = "RIGID", DENSITY, THROW
    return part


def _hang(name, side, parts, shape):
    (joint, parent, limits), (first, last, _) = JOINTS[name], shape
    is_ball = "swing" in limits
    joining.join(
        "BALL" if is_ball else "HINGE", joint + side, parts[name], parts[parent],
        START + Vector(first), Vector(last) - Vector(first) if is_ball else ACROSS,
        friction=0.3, damping=0.1, **limits,
    )  # fmt: skip


def _door():
    paint = stage.material("Frame", stage.CHINA)
    posts = [shapes.box("Frame", (0.14, 0.1, 2.15), paint, (0, y, 1.075)) for y in (0.58, -0.58)]
    lintel = shapes.box("Lintel", (0.16, 1.34, 0.12), paint, (0, 0, 2.21))
    for part in (*posts, lintel):
        shapes.rounded(part, 0.01).pliant.kind = "COLLIDER"
    door = shapes.box("Door", (0.04, 1, 2.08), stage.material("Door", "#d9442e"), (0, 0, 1.07))
    door.pliant.kind, door.pliant.mass = "RIGID", 12
    shapes.rounded(door, 0.008)
    swinging = {"lower": -100, "upper": 100, "stiffness": 6, "damping": 4}
    hinge = joining.join("HINGE", "Door Hinge", door, posts[0], (0, 0.5, 1.07), **swinging)
    hinge.empty_display_size = 1


POSTER = 13
CHECK = checks.Check(
    what="The door swings open by", unit="degrees", at_least=60,
    control="Its hinge is Fixed", control_at_most=2,
)  # fmt: skip


def measure():
    centres = np.mean(checks.film("Door", 18), axis=1)
    return np.degrees(np.arctan2(centres[:, 0], 0.5 - centres[:, 1])).max()


def switch_off():
    checks.find("Door Hinge").pliant_constraint.kind = "FIXED"
