"""Hands that close by frame 14, lift by 26, carry 15 cm along Y by 42, and open from 46."""

from dataclasses import replace

import numpy as np

import pliant
from pliant import Body, Keys
from tests.final_scenes import sheet
from tests.scenes import ROOT, data_file


def own_hand(block):
    return pliant.load_scene(ROOT / "examples" / "hand" / f"{block}.toml")


def allegro(block):
    """Palm down, it takes the example's block between its thumb and two fingers."""

    def closing(wide, shut):
        return Keys([(1, wide), (10, shut), (46, shut), (54, wide)])

    robot = pliant.load_robot(data_file("robots/allegro_hand_right/allegro_hand_right.urdf"))
    dent = 0.04 * (block == "soft")
    joints = {"joint_12.0": 1.39, "joint_13.0": 0.7, "joint_15.0": 0.3}
    joints["joint_14.0"] = closing(-0.05, 0.17 + dent)
    for first in (1, 5, 9):
        values = closing(0.9, 1.07 + dent), 0.7, 0.2
        joints |= {f"joint_{first + k}.0": value for k, value in enumerate(values)}
    path = [(14, 0, 0), (26, 0, 0.11), (30, 0, 0.11), (42, 0.15, 0.11)]
    location = Keys((frame, (0.016, y - 0.023, z + 0.146)) for frame, y, z in path)
    scene = own_hand(block)
    links = robot.bodies("hand", joints, location=location, rotation=(0, 90, 0))
    return replace(scene, bodies=[scene.bodies[0], *links])


def panda():
    """The cloth floats until the fingers have closed on its top edge. Then the arm raises it."""
    folder = "robots/panda/example-robot-data/robots/panda_description"
    robot = pliant.load_robot(data_file(f"{folder}/urdf/panda.urdf"))
    joints = {"panda_joint4": -np.pi / 2, "panda_joint6": np.pi / 2, "panda_joint7": np.pi / 4}
    joints["panda_finger_joint1"] = Keys([(1, 0.01), (6, 0)])
    joints["panda_joint2"] = Keys([(10, 0), (22, -0.2)])
    cloth = Body(
        name="cloth",
        kind="cloth",
        mesh=sheet((0.16, 0.16), (16, 16)),
        rotation=(90, 0, 0),
        location=(0.5545, 0, 0.455),
        young=1e6,
        bending_young=1e4,
        density=300,
        air_drag=2,
        gravity_scale=Keys([(7, 0), (8, 1)]),
    )
    bodies = [cloth, *robot.bodies("arm", joints)]
    return pliant.Scene(bodies=bodies, solver="final", ground=False, frame_end=288)


def frictionless(scene):
    return replace(scene, bodies=[replace(body, friction=0) for body in scene.bodies])
