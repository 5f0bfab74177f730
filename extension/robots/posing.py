"""Named poses, and keys."""

from typing import Any

from pliant import InputError

from ..export import robot_parts
from ..export.robot_parts import Joint

_ROTATIONS = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}


def _pose(root: Any, name: str) -> int:
    """Its place. With no name, that of the highlighted one."""
    robot = root.pliant_robot
    place = robot.poses.find(name) if name else robot.active_pose
    if not 0 <= place < len(robot.poses):
        missing = f'pose "{name}"' if name else "pose that is highlighted"
        raise InputError(f"it has no {missing}. Choose another, or save one.")
    return place


def _check_range(joint: Joint, value: float, pose: str) -> None:
    if not joint.allows(value):
        raise InputError(
            f'the pose "{pose}" puts the joint "{joint.name}" outside its limits. Move that '
            "slider, then save the pose again."
        )


def unused_name(root: Any) -> str:
    poses = root.pliant_robot.poses
    return next(name for at in range(len(poses) + 1) if (name := f"Pose {at + 1}") not in poses)


def save(root: Any, name: str) -> str:
    """Replaces a pose of that name. With no name, it replaces the highlighted one."""
    robot, joints = root.pliant_robot, robot_parts.checked_joints(root)
    name = name.strip() or robot.poses[_pose(root, "")].name
    free = [joint for joint in joints.values() if joint.is_free]
    for joint in free:
        _check_range(joint, joint.value, name)
    pose = robot.poses.get(name)
    if pose is None:
        pose = robot.poses.add()
        pose.name = name
    pose.joints.clear()
    for joint in free:
        entry = pose.joints.add()
        entry.name, entry.kind, entry.value = joint.name, joint.stored.kind, joint.value
    robot.active_pose = robot.poses.find(name)
    return name


def apply(root: Any, name: str) -> str:
    """All of it or none. The root stays where it is, and a joint with a driver keeps to that."""
    joints, pose = robot_parts.checked_joints(root), root.pliant_robot.poses[_pose(root, name)]
    for entry in pose.joints:
        if not (joint := joints.get(entry.name)) or joint.stored.kind != entry.kind:
            raise InputError(
                f'the pose "{pose.name}" sets the {entry.kind.lower()} joint "{entry.name}", which '
                "it no longer has. Undo what removed that, or save the pose again."
            )
        _check_range(joint, entry.value, pose.name)
    for entry in pose.joints:
        if joints[entry.name].is_free:
            joints[entry.name].move(entry.value)
    return pose.name


def delete(root: Any, name: str) -> str:
    robot_parts.checked_joints(root)
    robot, place = root.pliant_robot, _pose(root, name)
    name = robot.poses[place].name
    robot.poses.remove(place)
    robot.active_pose = min(robot.active_pose, len(robot.poses) - 1)
    return name


def key(root: Any, name: str, *, with_root: bool) -> int:
    """Keys one joint, or with no name each that takes a value. Returns how many."""
    free = {
        joint.name: joint for joint in robot_parts.checked_joints(root).values() if joint.is_free
    }
    if name and name not in free:
        raise InputError(f'it has no joint "{name}" that can be keyed. Choose one with a slider.')
    chosen = [free[name]] if name else [*free.values()]
    for joint in chosen:
        joint.key()
    if with_root:
        for channel in ("location", _ROTATIONS.get(root.rotation_mode, "rotation_euler")):
            root.keyframe_insert(channel, group="Object Transforms")
    return len(chosen)
