"""Layered Muscle

An elbow flexes a biceps, which swells under a layer of fat and a layer of skin.

Press Space to play. The muscle's tendons are pins that follow the armature, and a driver sets its
Phase from the elbow's angle. The fat is glued to the muscle, and the skin to the fat.

Try: key the forearm differently, or lower the fat's Glue Stiffness to make it jiggle.

Control: set the muscle's Contraction to 0, and it swells no more.
"""

import math

import bpy
import numpy as np

from .kit import checks, rigging, shapes, stage

SHOULDER, ELBOW, WRIST = (-0.32, 0, 0.05), (0, 0, 0.05), (0.25, 0, 0.14)
ORIGIN, INSERTION = np.array([-0.33, 0, 0.125]), np.array([0.075, 0, 0.1])  # Of the muscle.
LENGTH = np.linalg.norm(INSERTION - ORIGIN)
FLEXED = math.radians(88)


def build():
    stage.set_up(frames=72, backdrop="#4f7ea3", look_at=(-0.02, 0, 0.185), width=0.76, turn=-14)
    arm = _skeleton()
    poses = {1: 0, 22: FLEXED, 36: FLEXED, 56: 0}
    forearm = arm.pose.bones["Forearm"]
    rigging.key(forearm, "rotation_euler", {frame: (a, 0, 0) for frame, a in poses.items()})

    muscle = _muscle(arm)
    fat = _sleeve("Fat", "#ffd166", 0.15, 0.45, inside=0, outside=0.009)
    fat.pliant.young, fat.pliant.glue_to, fat.pliant.glue_stiffness = 3e3, muscle, 0.95
    skin = _sleeve("Skin", "#e8a07c", 0.13, 0.35, inside=0.009, outside=0.014)
    skin.pliant.young, skin.pliant.glue_to = 1e4, fat
    return muscle


def _skeleton():
    arm = shapes.link("Arm", bpy.data.armatures.new("Arm"))
    arm.data.display_type = "STICK"
    stage.select(arm)
    bpy.ops.object.mode_set(mode="EDIT")
    upper, lower = (arm.data.edit_bones.new(name) for name in ("Upper arm", "Forearm"))
    upper.head, upper.tail, lower.head, lower.tail = SHOULDER, ELBOW, ELBOW, WRIST
    lower.parent = upper
    lower.align_roll((0, 0, 1))  # So that turning about its X raises it.
    bpy.ops.object.mode_set(mode="OBJECT")
    arm.pose.bones["Forearm"].rotation_mode = "XYZ"

    ivory = stage.material("Bone", "#f3ead3")
    humerus = [
        [(*SHOULDER, 0.042), (-0.26, 0, 0.04, 0.017), (-0.05, 0, 0.04, 0.014), (*ELBOW, 0.025)],
        [(*SHOULDER, 0.035), (-0.345, 0, 0.09, 0.024), (*ORIGIN, 0.02)],
        [(0, -0.016, 0.05, 0.022), (0, 0.016, 0.05, 0.022)],
    ]
    shapes.clay("Humerus", humerus, ivory, detail=0.005)
    hand = [[(0, 0, 0.04, 0.022), (0.06, 0, 0.062, 0.011), (0.24, 0, 0.122, 0.009), (*WRIST, 0.02)]]
    hand += [[(0.02, 0, 0.066, 0.014), (*INSERTION - (0, 0, 0.01), 0.012), (0.24, 0, 0.152, 0.01)]]
    for y in (-0.033, -0.011, 0.011, 0.033):
        knuckles = [(0.31, 0.145), (0.34, 0.18), (0.325, 0.21), (0.3, 0.215)]
        hand += [[(0.25, y / 3, 0.14, 0.013), *((x, y, z, 0.008) for x, z in knuckles)]]
    hand += [[(*WRIST, 0.014), (0.262, -0.04, 0.172, 0.009), (0.283, -0.045, 0.195, 0.008)]]
    bones = shapes.clay("Forearm bones", hand, ivory, detail=0.004)
    rigging.paint(bones, "Forearm", lambda x, y, z: np.ones_like(x))
    bones.modifiers.new("Armature", "ARMATURE").object = arm
    return arm


def _belly(along):
    """The muscle's radius, from 0 at the shoulder to 1 at the forearm."""
    return 0.011 + 0.033 * np.sin(np.pi * np.clip(along / 0.88, 0, 1)) ** 2


def _along_muscle(name, profile, look, **options):
    obj = shapes.lathe(name, profile, look, ORIGIN, axis="X", **options)
    obj.data.shade_smooth()
    obj.rotation_euler.y = math.asin((ORIGIN - INSERTION)[2] / LENGTH)
    obj.pliant.kind, obj.pliant.resolution, obj.pliant.damping = "SOLID", 0.016, 15
    return obj


def _muscle(arm):
    profile = [(0, 0), *((_belly(t), t * LENGTH) for t in np.linspace(0, 1, 41)), (0, LENGTH)]
    look = stage.material("Muscle", "#c62f3b", roughness=0.3)
    muscle = _along_muscle("Muscle", profile, look, sides=56, flutes=14)
    tendon = stage.material("Tendon", "#f5d9d4")
    shapes.colour(muscle, tendon, lambda x, y, z: (x < 0.1 * LENGTH) | (x > 0.8 * LENGTH))

    rigging.paint(muscle, "Upper arm", lambda x, y, z: x < LENGTH / 2)
    rigging.paint(muscle, "Forearm", lambda x, y, z: x >= LENGTH / 2)
    muscle.modifiers.new("Armature", "ARMATURE").object = arm
    body = muscle.pliant
    body.pin_group = rigging.paint(
        muscle, "Tendons", lambda x, y, z: (x < 0.02) | (x > LENGTH - 0.005)
    )
    body.pins_follow = True

    body.fibre_curve = shapes.curve("Fibres", [ORIGIN, INSERTION])
    body.young, body.poisson, body.fibre_young, body.contraction = 2e4, 0.49, 1e5, 0.55
    body.wave_speed = 0  # No rhythm of its own: Phase 0 is relaxed, and 0.5 is fully flexed.
    driver = body.driver_add("wave_phase").driver
    elbow = driver.variables.new()
    elbow.name, elbow.type = "elbow", "TRANSFORMS"
    target = elbow.targets[0]
    target.id, target.bone_target = arm, "Forearm"
    target.transform_type, target.transform_space = "ROT_X", "LOCAL_SPACE"
    driver.expression = f"0.5 * sqrt(max(elbow, 0) / {FLEXED:.3f})"
    return muscle


def _sleeve(name, colour, start, end, *, inside, outside):
    """Each layer stops short of the one under it, to show them all."""
    along = np.linspace(start, end, 16)
    outer = [(_belly(t) + outside, t * LENGTH) for t in along]
    inner = [(_belly(t) + inside - 0.003, t * LENGTH) for t in along[::-1]]
    return _along_muscle(name, [*outer, *inner, outer[0]], stage.material(name, colour))


POSTER = 15
CHECK = checks.Check(
    what="The skin widens by", unit="%", at_least=10,
    control="Contraction is 0", control_at_most=4,
)  # fmt: skip


def measure():
    widths = [np.ptp(points[:, 1]) for points in checks.film("Skin", 28)]
    return 100 * (widths[-1] / widths[0] - 1)


def switch_off():
    checks.find("Muscle").pliant.contraction = 0
