"""Builds a robot's objects: a root, a controller a joint, and a body for each link with a shape."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

import pliant
from pliant.arrays import Array
from pliant.scene.joints import leaders

from ..export import robot_parts
from ..export.robot_parts import AXIS, UNLIMITED, Joint
from ..playback import helper_objects
from ..props import setting_values
from . import articulation

_MARKERS = {"fixed": "PLAIN_AXES", "prismatic": "SINGLE_ARROW"}
_ROOT_SHARE, _MARKER_SHARE = 0.25, 0.04  # Of the robot's size.


def mimic_expression(stored: Any) -> str:
    """Blender works out plain arithmetic itself, so this needs no permission to run scripts."""
    return f"leader * {stored.multiplier:.9g} + {stored.offset:.9g}"


def _turn_to(axis: Array) -> Array:
    """A rotation, as a 4 x 4 matrix, that takes Z to a joint's axis."""
    z = np.asarray(axis, np.float64) / np.linalg.norm(axis)
    x = np.eye(3)[np.argmin(abs(z))]
    x = (x - z * (x @ z)) / np.linalg.norm(x - z * (x @ z))
    turn = np.eye(4)
    turn[:3, :3] = np.column_stack([x, np.cross(z, x), z])
    return turn


def _size(robot: pliant.Robot) -> float:
    """In metres, as it is imported."""
    poses = robot.link_poses({})
    reach = [np.linalg.norm(pose[:3, 3]) for pose in poses.values()]
    extents = [abs(link.mesh.vertices).max() for link in robot.links if link.mesh]
    return float(max(reach) + max(extents))


def _carried_leaders(robot: pliant.Robot) -> set[str]:
    """The joints that are mimicked, and that a mimic joint also carries."""
    carried: set[str] = set()
    for joint in robot.joints:
        if joint.mimic or joint.parent in carried:
            carried.add(joint.child)
    followed = {rule.joint for rule in leaders(robot.joints).values()}
    return followed & {joint.name for joint in robot.joints if joint.parent in carried}


def _drive(obj: Any, channel: str, leader: Joint, expression: str) -> None:
    curve = obj.driver_add(channel, AXIS)
    curve.keyframe_points.clear()
    variable = curve.driver.variables.new()
    variable.name, target = "leader", variable.targets[0]
    target.id, target.data_path = leader.obj, f"{leader.channel}[{AXIS}]"
    curve.driver.expression = expression


class _Builder:
    def __init__(self, robot: pliant.Robot, metres: float) -> None:
        self._robot, self._metres, self._size = robot, metres, _size(robot) / metres
        self.made: list[Any] = []
        # By link: the object that carries it, and the link's frame in that object's space.
        self._carriers: dict[str, tuple[Any, Array]] = {}
        self._joints: dict[str, Joint] = {}

    def _new(self, blocks: Any, *arguments: Any) -> Any:
        self.made.append(blocks.new(*arguments))
        return self.made[-1]

    def _hang(self, obj: Any, link: str, origin: Array) -> None:
        obj.parent, frame = self._carriers.get(link, (self.root, np.eye(4)))
        placed = frame @ origin
        placed[:3, 3] /= self._metres
        obj.matrix_parent_inverse = Matrix(placed.tolist())

    def _hung(self, name: str, data: Any, link: str, origin: Array) -> Any:
        """An object at `origin` in a link's frame, which the mouse cannot take off it."""
        obj = self._new(bpy.data.objects, name, data)
        self.collection.objects.link(obj)
        self._hang(obj, link, origin)
        obj.lock_location = obj.lock_rotation = obj.lock_scale = (True,) * 3
        return obj

    def _unit(self, name: str) -> float:
        """What one of a joint's channel is in SI."""
        return self._metres if self._joints[name].slides else 1.0

    def _add_joint(self, order: int, given: Any) -> None:
        turn = np.eye(4) if given.kind == "fixed" else _turn_to(given.axis)
        obj = self._hung(given.name, None, given.parent, given.origin @ turn)
        obj.empty_display_type = _MARKERS.get(given.kind, "SPHERE")
        obj.empty_display_size, obj.show_in_front = _MARKER_SHARE * self._size, True
        self._carriers[given.child] = obj, turn.T
        joint = self._joints[given.name] = Joint(obj)
        stored = joint.stored
        stored.format_version, stored.order = robot_parts.FORMAT_VERSION, order
        stored.name, stored.kind = given.name, str(given.kind).upper()
        if given.kind == "fixed":
            obj.empty_display_size /= 2
            return
        unit = self._unit(given.name)
        limits = np.clip([given.lower / unit, given.upper / unit], -UNLIMITED, UNLIMITED)
        stored.lower, stored.upper, stored.velocity = *limits, given.velocity / unit
        stored.effort, stored.damping, stored.friction = given.effort, given.damping, given.friction
        getattr(obj, joint.channel)[AXIS] = np.clip(0, *limits)
        (obj.lock_location if joint.slides else obj.lock_rotation)[AXIS] = bool(given.mimic)

    def _add_mimic(self, name: str, followed: str, multiplier: float, offset: float) -> None:
        joint, leader, unit = self._joints[name], self._joints[followed], self._unit(name)
        stored = joint.stored
        stored.leader, stored.offset = followed, offset / unit
        stored.multiplier = multiplier * self._unit(followed) / unit
        _drive(joint.obj, joint.channel, leader, mimic_expression(stored))

    def _lift_out(self, given: Any) -> None:
        """Hangs a controller on the root, and leaves a follower in its place.

        Blender cannot drive an object from one that it carries.
        """
        joint = self._joints[given.name]
        follower = self._new(bpy.data.objects, f"{given.name} follower", None)
        self.collection.objects.link(follower)
        follower.parent, follower.hide_select = joint.obj.parent, True
        follower.matrix_parent_inverse = joint.obj.matrix_parent_inverse
        follower.empty_display_size = joint.obj.empty_display_size / 2
        _drive(follower, joint.channel, joint, "leader")
        turn = self._carriers[given.child][1].T
        self._carriers[given.child] = follower, turn.T
        pose = self._robot.link_poses()[given.parent] @ given.origin @ turn
        self._hang(joint.obj, self._robot.links[0].name, pose)

    def _add_link(self, link: Any) -> None:
        name = f"{self.root.name}/{link.name}"
        mesh = self._new(bpy.data.meshes, name)
        points = link.mesh.vertices / self._metres
        mesh.from_pydata(points.tolist(), [], link.mesh.triangles.tolist())
        obj = self._hung(name, mesh, link.name, np.eye(4))
        obj.pliant_link, body = link.name, obj.pliant
        body.kind, body.format_version = "RIGID", setting_values.FORMAT_VERSION
        body.contact_group = self._group
        for setting, value in self._robot.link_settings(link).items():
            is_scaled = setting_values.BODY_SETTINGS[setting].unit in setting_values.SCALED_UNITS
            setattr(body, setting, value / self._metres if is_scaled else value)
        helper_objects.attach(obj)

    def _note_masses(self) -> None:
        robot = self._robot
        frames = {robot.links[0].name: np.eye(4)} | {n: c[1] for n, c in self._carriers.items()}
        masses = articulation.masses_of(robot, self._metres, frames)
        self.root.pliant_robot.carried = masses[robot.links[0].name]
        for joint in robot.joints:
            self._joints[joint.name].stored.carried = masses.get(joint.child, "")

    def build(self) -> None:
        robot = self._robot
        self.collection = self._new(bpy.data.collections, robot.name)
        self.root = self._new(bpy.data.objects, robot.name, None)
        self.collection.objects.link(self.root)
        self.root.empty_display_type = "ARROWS"
        self.root.empty_display_size = _ROOT_SHARE * self._size
        self._group, stored = robot_parts.unused_group(self.root.name), self.root.pliant_robot
        stored.format_version, stored.own_group = robot_parts.FORMAT_VERSION, self._group
        stored.messages = "\n".join(robot.messages)
        lifted = _carried_leaders(robot)
        for order, joint in enumerate(robot.joints):
            self._add_joint(order, joint)
            if joint.name in lifted:
                self._lift_out(joint)
        for name, rule in leaders(robot.joints).items():
            self._add_mimic(name, *rule)
        for link in robot.links:
            if link.mesh:
                self._add_link(link)
        self._note_masses()


def _take_back(made: list[Any]) -> None:
    bpy.data.batch_remove(made)
    helper_objects.purge()


def add(scene: Any, robot: pliant.Robot, location: Vector) -> Any:
    """All of it or none. Returns the root."""
    if not any(link.mesh for link in robot.links):
        raise pliant.InputError(
            f'robot "{robot.name}": no link has a collision shape, so there is nothing to '
            "simulate. Add <collision> elements."
        )
    builder = _Builder(robot, setting_values.metres_a_unit(scene))
    with ExitStack() as undo:
        undo.callback(_take_back, builder.made)
        builder.build()
        builder.root.location = location
        scene.collection.children.link(builder.collection)
        undo.pop_all()
    scene.pliant.format_version = max(scene.pliant.format_version, setting_values.FORMAT_VERSION)
    scene.render.use_lock_interface = True  # Live writes to its helpers during a render.
    return builder.root
