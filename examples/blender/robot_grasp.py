"""Robot Grasp

A hand from a URDF file picks up a block of jelly, carries it and drops it in a dish.

Press Space to play. Only friction holds the block. The joints and the root are keyed, and each link
is a driven rigid body that yields to what it grips.

Try: select a finger and move the sliders under Joints, or bake it with Final.

Control: set the robot's Links > Friction to 0, and the block stays behind.
"""

from pathlib import Path

import bpy

from .kit import checks, rigging, shapes, stage

URDF = Path(__file__).parents[1] / "hand" / "hand.urdf"
OPEN, CLOSED = {"knuckle": -0.62, "bend": 0.4}, {"knuckle": -0.33, "bend": 0.55}  # Radians.
DISH = [(0, 0), (0.055, 0), (0.07, 0.018), (0.067, 0.02), (0.053, 0.005), (0, 0.005)]


def build():
    stage.set_up(
        frames=88, backdrop="#c9d3dc", look_at=(0.07, 0, 0.12), width=0.4, turn=20, tilt=14
    )
    bpy.ops.pliant.import_urdf(filepath=str(URDF))
    hand = bpy.context.view_layer.objects.active
    path = {1: (0, 0, 0.18), 10: (0, 0, 0.135), 22: (0, 0, 0.135), 36: (0, 0, 0.2)}
    path |= {54: (0.15, 0, 0.2), 62: (0.15, 0, 0.165), 72: (0.15, 0, 0.165), 86: (0.15, 0, 0.22)}
    rigging.key(hand, "location", path)

    shell = stage.material("Shell", "#f4f5f7", roughness=0.3)
    pad = stage.material("Pad", "#ff7a1a", roughness=0.6)
    for part in hand.children_recursive:
        if part.type == "MESH":
            part.data.materials.append(pad if "_tip" in part.name else shell)
            shapes.rounded(part, 0.002)
        elif (kind := part.pliant_joint.name.rpartition("_")[2]) in OPEN:
            # A joint's value is its controller's Z Rotation. The fingertips mimic these.
            poses = {10: OPEN, 20: CLOSED, 63: CLOSED, 70: OPEN}
            rigging.key(part, "rotation_euler", {at: (0, 0, p[kind]) for at, p in poses.items()})
    shapes.cylinder("Wrist", 0.016, 0.3, stage.steel(), (0, 0, 0.05)).parent = hand

    china = stage.material("Dish", "#33415c", roughness=0.2)
    shapes.lathe("Dish", DISH, china, (0.15, 0, 0)).pliant.kind = "COLLIDER"

    look = stage.material("Jelly", "#2fd6a3", roughness=0.2, clear=0.4)
    block = shapes.box("Block", (0.05, 0.07, 0.06), look, (0, 0, 0.03), cuts=7)
    body = block.pliant
    body.kind, body.young, body.density, body.damping = "SOLID", 3e4, 600, 10
    body.resolution = 0.01
    return shapes.smoothed(block)


POSTER = 42
CHECK = checks.Check(
    what="The block is lifted by", unit="cm", at_least=5,
    control="The links have no Friction", control_at_most=1,
)  # fmt: skip


def measure():
    return 100 * checks.film("Block", 38)[-1][:, 2].min()


def switch_off():
    checks.find("hand").pliant_robot.friction = 0
