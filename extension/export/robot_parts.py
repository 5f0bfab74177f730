"""A robot's objects. Only parenting ties them together, so renames and duplicates need no care.

A joint's controller is an Empty whose own Z axis is the joint's axis, and whose parent inverse is
the joint's origin. The joint's value is then one plain channel: Z Rotation or Z Location.
"""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from pliant import InputError

# Saved on each root and controller, where 0 means that the object is neither.
FORMAT_VERSION = 1
AXIS = 2
UNLIMITED = 1e30  # A property cannot hold infinity.
_SLACK = 1e-6  # A limit and a value are both float32, and a curve overshoots by its last digit.


def is_root(obj: Any) -> bool:
    return obj.type == "EMPTY" and obj.pliant_robot.format_version > 0


def root_of(obj: Any) -> Any:
    """The nearest, since a hand may be parented to an arm. None if it is part of no robot."""
    while obj and not is_root(obj):
        obj = obj.parent
    return obj


def current(context: Any) -> Any:
    """The root of the active object's robot, or else of the scene's only one."""
    if root := root_of(context.object):
        return root
    roots = [*filter(is_root, context.scene.objects)]
    return roots[0] if len(roots) == 1 else None


def label(root: Any) -> str:
    return f'robot "{root.name}"'


def _members(root: Any) -> list[Any]:
    return [obj for obj in root.children_recursive if root_of(obj) == root]


def links(root: Any) -> list[Any]:
    """Those that are still rigid bodies, or the colliders that an articulated one's root holds."""
    kinds = ("RIGID", "COLLIDER") if root.pliant_robot.articulated else ("RIGID",)
    found = (obj for obj in _members(root) if obj.pliant_link and obj.pliant.kind in kinds)
    return sorted(found, key=lambda obj: obj.pliant_link)


@dataclass(frozen=True)
class Joint:
    """It holds Blender data. Values are the channel's: radians, or Blender units."""

    obj: Any

    @property
    def stored(self) -> Any:
        return self.obj.pliant_joint

    @property
    def name(self) -> str:
        """As in the URDF file, whatever the controller is called."""
        return self.stored.name

    @property
    def slides(self) -> bool:
        return self.stored.kind == "PRISMATIC"

    @property
    def channel(self) -> str:
        return "location" if self.slides else "rotation_euler"

    @property
    def limits(self) -> tuple[float, float]:
        lower, upper = self.stored.lower, self.stored.upper
        is_open = abs(lower) > UNLIMITED / 2, abs(upper) > UNLIMITED / 2
        return -math.inf if is_open[0] else lower, math.inf if is_open[1] else upper

    @property
    def driver(self) -> Any:
        animation = self.obj.animation_data
        curve = animation and animation.drivers.find(self.channel, index=AXIS)
        return curve if curve and not curve.mute else None

    @property
    def is_free(self) -> bool:
        """Whether it takes a value, unlike one that is fixed, mimics another or has a driver."""
        return self.stored.kind != "FIXED" and not self.driver

    @property
    def value(self) -> float:
        return getattr(self.obj, self.channel)[AXIS]

    @property
    def reached(self) -> float:
        """Of an evaluated controller: its value once Blender's constraints have acted."""
        obj, value = self.obj, self.value
        if not obj.constraints:
            return value
        frame = np.array(obj.parent.matrix_world, np.float64) @ np.array(obj.matrix_parent_inverse)
        own = np.linalg.lstsq(frame, np.array(obj.matrix_world, np.float64), rcond=None)[0]
        if self.slides:
            return float(own[AXIS, 3])
        return value + math.remainder(math.atan2(own[1, 0], own[0, 0]) - value, math.tau)

    def allows(self, value: float) -> bool:
        lower, upper = self.limits
        slack = _SLACK * max(1, abs(value))
        return math.isfinite(value) and lower - slack <= value <= upper + slack

    def move(self, value: float) -> None:
        """Clamped to its limits, and keyed if Blender's Auto Keying is on."""
        lower, upper = self.limits
        getattr(self.obj, self.channel)[AXIS] = min(max(value, lower), upper)
        if bpy.context.scene.tool_settings.use_keyframe_insert_auto:
            self.key()

    def key(self) -> None:
        self.obj.keyframe_insert(self.channel, index=AXIS, group="Joint")


def is_controller(obj: Any) -> bool:
    return obj.type == "EMPTY" and obj.pliant_joint.format_version > 0


def joints(root: Any) -> list[Joint]:
    """Those that are not fixed, parents first."""
    found = (Joint(obj) for obj in _members(root) if is_controller(obj))
    moving = (joint for joint in found if joint.stored.kind != "FIXED")
    return sorted(moving, key=lambda joint: (joint.stored.order, joint.obj.name))


@dataclass(frozen=True)
class Mount:
    """A link's place in the tree: the root's, or what one joint carries."""

    frame: Any  # The object that its link is parented to.
    controller: Any  # None for the root's.
    link: Any  # None if it has no shape.
    carrier: Any  # The nearest link above it that it is joined to, or None if that is missing.
    is_on_base: bool  # Whether only fixed joints lie between it and the root.

    @property
    def needs_body(self) -> bool:
        """In a mechanism. A link with no shape that is fixed to another is a part of that."""
        return not self.controller or self.controller.pliant_joint.kind != "FIXED"

    def is_joint(self, *, has_free_base: bool) -> bool:
        """Whether a constraint must hold it."""
        return (self.needs_body or bool(self.link)) and (has_free_base or not self.is_on_base)


def _followed(obj: Any) -> Any:
    """The controller in whose place an Empty stands, or None."""
    drivers = obj.animation_data.drivers if obj.type == "EMPTY" and obj.animation_data else ()
    copies = (each.driver for each in drivers if each.driver.expression == "leader")
    targets = (variable.targets[0].id for driver in copies for variable in driver.variables)
    return next((each for each in targets if each and is_controller(each)), None)


def mounts(root: Any) -> list[Mount]:
    """Parents first."""
    below: dict[Any, list[Any]] = {}
    for obj in sorted(own := _members(root), key=lambda obj: obj.session_uid):
        below.setdefault(obj.parent, []).append(obj)
    followed = {obj: c for obj in own if not is_controller(obj) and (c := _followed(obj))}
    controllers = {obj: obj for obj in own if is_controller(obj) and obj not in followed.values()}
    controllers |= followed
    found: list[Mount] = []
    waiting: list[tuple[Any, Any, bool]] = [(root, None, True)]
    for frame, carrier, is_on_base in waiting:
        controller, children = controllers.get(frame), below.get(frame, ())
        link = next((obj for obj in children if obj.pliant_link), None)
        is_held = is_on_base and (not controller or controller.pliant_joint.kind == "FIXED")
        found.append(mount := Mount(frame, controller, link, carrier, is_held))
        carries = link if link or mount.needs_body else carrier
        waiting += ((obj, carries, is_held) for obj in children if obj in controllers)
    return found


def check_controller(joint: Joint) -> None:
    if not joint.slides and joint.obj.rotation_mode in ("QUATERNION", "AXIS_ANGLE"):
        raise InputError(
            f'the controller "{joint.obj.name}" no longer turns by its Z Rotation. Set its '
            "Rotation Mode to XYZ Euler."
        )


def checked_joints(root: Any) -> dict[str, Joint]:
    """By name. It refuses a robot whose controllers would not mean what they should."""
    found = joints(root)
    if max(root.pliant_robot.format_version, 0, *(j.stored.format_version for j in found)) > (
        FORMAT_VERSION
    ):
        raise InputError("it was saved by a newer Pliant. Update the extension.")
    counts = Counter(joint.name for joint in found)
    for joint in found:
        if counts[joint.name] > 1:
            twins = " and ".join(f'"{each.obj.name}"' for each in found if each.name == joint.name)
            raise InputError(
                f'{twins} both control the joint "{joint.name}". Delete one, or clear its parent.'
            )
        check_controller(joint)
    return {joint.name: joint for joint in found}


def unused_group(name: str) -> str:
    """A contact group that nothing in the file has."""
    taken = {obj.pliant.contact_group for obj in bpy.data.objects}
    taken |= {root.pliant_robot.own_group for root in filter(is_root, bpy.data.objects)}
    options = (name, *(f"{name} {number}" for number in range(2, len(taken) + 2)))
    return next(option for option in options if option not in taken)


def separate_copies(scene: Any) -> None:
    """A duplicate starts out in its original's contact group, and would pass through it."""
    seen = set()
    roots = filter(is_root, scene.objects)
    for root in sorted(roots, key=lambda root: (not root.library, root.session_uid)):
        robot = root.pliant_robot
        if (shared := robot.own_group) in seen and not root.library:
            robot.own_group = unused_group(shared)
            for link in links(root):
                if link.pliant.contact_group == shared:
                    link.pliant.contact_group = robot.own_group
        seen.add(robot.own_group)
