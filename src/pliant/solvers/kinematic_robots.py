"""The joints of robots whose links are driven one by one: commands to them, and how they stand."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.geometry.rotations import euler_degrees
from pliant.model import read_outs, readings
from pliant.model.pose import Pose
from pliant.model.readings import JOINT_FIELDS, JointLabel, Touching
from pliant.scene.constraint import ConstraintKind, MotorMode
from pliant.scene.joints import Joint, JointKind
from pliant.scene.keys import value_at
from pliant.scene.robot import KinematicRobot
from pliant.scene.scene import Scene


class KinematicRobots:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._places = {body.name: index for index, body in enumerate(scene.bodies)}
        self._robots = [
            *{id(b.robot): b.robot for b in scene.bodies if b.robot and b.is_link}.values()
        ]
        self._joints = [
            (own, joint)
            for own in self._robots
            for joint in own.robot.joints
            if joint.kind is not JointKind.FIXED
        ]
        self.labels = [
            JointLabel(
                f"{own.name}/{joint.name}",
                ConstraintKind.SLIDER if joint.unit == "m" else ConstraintKind.HINGE,
                [f"{own.name}/{link}" for link in (joint.child, joint.parent)],
            )
            for own, joint in self._joints
        ]

    def check(self, index: int, mode: MotorMode) -> None:
        own, joint = self._joints[index]
        own.robot.joint(joint.name)
        if mode is not MotorMode.POSITION:
            raise InputError(
                "it takes only a position, since the robot is not articulated. Make it so."
            )

    def _values(self, own: KinematicRobot, commanded: Array, frame: int) -> dict[str, Any]:
        values = {name: value_at(value, frame) for name, value in own.joints.items()}
        for (robot, joint), value in zip(self._joints, commanded.tolist(), strict=True):
            if robot is own and not math.isnan(value):
                values[joint.name] = min(max(value, joint.lower), joint.upper)
        return values

    def _frames(self, own: KinematicRobot, values: dict[str, Any], frame: int) -> dict[str, Array]:
        """Of its links' targets, in the world."""
        root = own.settings.root_poses(np.array([frame]))[0]
        return {link: root @ pose for link, pose in own.robot.link_poses(values).items()}

    def poses(self, commanded: Array, frame: int) -> dict[str, Pose]:
        """Of the links of the robots that have any command. It is NaN for a joint that has none."""
        given = zip(self._joints, commanded.tolist(), strict=True)
        robots = {id(own): own for (own, _), value in given if not math.isnan(value)}
        return {
            name: Pose(np.array([[matrix[:3, 3], euler_degrees(matrix[:3, :3]), (1, 1, 1)]]))
            for own in robots.values()
            for link, matrix in self._frames(
                own, self._values(own, commanded, frame), frame
            ).items()
            if (name := f"{own.name}/{link}") in self._places
        }

    def readings(self, table: Callable[[str], Array], commanded: Array, frame: int) -> Array:
        """Measured from the links, where both have a shape.

        The drives bear the weight, so a joint's load is what balances the contacts beyond it.
        """
        rows = np.zeros((len(self._joints), JOINT_FIELDS))
        for own in self._robots:
            values = self._values(own, commanded, frame)
            frames, wanted = self._frames(own, values, frame), own.robot.joint_values(values)
            places = {k: self._places.get(f"{own.name}/{k}") for k in frames}
            for link, place in places.items():
                if place is not None:
                    frames[link] = np.vstack([table(read_outs.TRANSFORMS)[place], (0, 0, 0, 1)])
            loads = _loads(own, places, Touching(*map(table, read_outs.CONTACTS)))
            for row, (robot, joint) in zip(rows, self._joints, strict=True):
                if robot is own:
                    row[:] = _row(joint, wanted[joint.name], frames, loads[joint.child])
                    row[readings.VELOCITY] = self._speed(joint, frames, places, table)
        return rows

    def _speed(
        self,
        joint: Joint,
        frames: dict[str, Array],
        places: dict[str, int | None],
        table: Callable[[str], Array],
    ) -> float:
        first, second = places[joint.child], places[joint.parent]
        if first is None:
            return 0.0
        velocities = table(read_outs.VELOCITIES)
        linear, angular = velocities[first] - (0 if second is None else velocities[second])
        axis = frames[joint.child][:3, :3] @ joint.axis
        if joint.unit == "rad":
            return float(axis @ angular)
        if second is not None:
            apart = frames[joint.child][:3, 3] - frames[joint.parent][:3, 3]
            linear = linear - np.cross(velocities[second, 1], apart)
        return float(axis @ linear)


def _loads(
    own: KinematicRobot, places: dict[str, int | None], touching: Touching
) -> dict[str, Array]:
    """By link, the force and the moment about the origin that hold it and all beyond it."""
    loads = {link: np.zeros((2, 3)) for link in places}
    for link, place in places.items():
        if place is not None and len(touching.points):
            _, points, _, forces = touching.of(place)
            loads[link] -= forces.sum(axis=0), np.cross(points, forces).sum(axis=0)
    for joint in own.robot.joints[::-1]:
        loads[joint.parent] = loads[joint.parent] + loads[joint.child]
    return loads


def _row(joint: Joint, wanted: float, frames: dict[str, Array], load: Array) -> Array:
    own, row = frames[joint.child], np.zeros(JOINT_FIELDS)
    lag = np.linalg.solve(frames[joint.parent] @ joint.transform(wanted), own)
    force, torque = load[0], load[1] - np.cross(own[:3, 3], load[0])
    if joint.unit == "m":
        past, effort = joint.axis @ lag[:3, 3], force
    else:
        sine = joint.axis @ (lag - lag.T)[(2, 0, 1), (1, 2, 0)]
        past, effort = math.atan2(sine, np.trace(lag) - 2), torque
    row[readings.POSITION], row[readings.EFFORT] = wanted + past, effort @ own[:3, :3] @ joint.axis
    row[readings.FORCE :] = *force, *torque
    return row
