"""Each joint's value at times between frames, as it is authored."""

from typing import Any

import numpy as np

from pliant.arrays import Array

from ..bake.shot import stepping_through
from ..compat import keyed_curves
from ..export.robot_parts import AXIS, Joint
from .urdf_import import mimic_expression


def _leader(joint: Joint, joints: dict[str, Joint]) -> Joint | None:
    """The joint that it mimics, if its driver is still the one that it was imported with."""
    curve, leader = joint.driver, joints.get(joint.stored.leader)
    if not curve or not leader or curve.modifiers or curve.keyframe_points:
        return None
    driver = curve.driver
    targets = [(each.targets[0].id, each.targets[0].data_path) for each in driver.variables]
    is_same = driver.type == "SCRIPTED" and driver.expression == mimic_expression(joint.stored)
    return leader if is_same and targets == [(leader.obj, f"{leader.channel}[{AXIS}]")] else None


def _from_keys(joint: Joint, joints: dict[str, Joint], times: Array) -> Array | None:
    """None if only Blender can work it out."""
    animation = joint.obj.animation_data
    if joint.obj.constraints or (
        animation and (animation.nla_tracks or animation.action_influence != 1)
    ):
        return None
    if joint.driver:
        leader = _leader(joint, joints)
        led = _from_keys(leader, joints, times) if leader else None
        return None if led is None else led * joint.stored.multiplier + joint.stored.offset
    for curve in keyed_curves(joint.obj):
        is_own = (curve.data_path, curve.array_index) == (joint.channel, AXIS)
        if is_own and not curve.mute and not curve.is_empty:
            return np.array([*map(curve.evaluate, times)])
    return np.full(len(times), joint.value)


def _evaluated(joint: Joint, depsgraph: Any) -> float:
    return Joint(joint.obj.evaluated_get(depsgraph)).reached


def sampled(scene: Any, joints: dict[str, Joint], times: Array) -> dict[str, Array]:
    """The timeline is gone through only for constraints, NLA strips and the user's drivers."""
    keyed = {name: _from_keys(joint, joints, times) for name, joint in joints.items()}
    found = {name: values for name, values in keyed.items() if values is not None}
    if others := [joint for name, joint in joints.items() if name not in found]:
        with stepping_through(scene, [joint.obj for joint in others], moves=True) as visit:
            rows = [[_evaluated(joint, shown) for joint in others] for shown in map(visit, times)]
        for joint, values in zip(others, np.transpose(rows), strict=True):
            is_wrapped = joint.obj.constraints and not joint.slides
            found[joint.name] = np.unwrap(values) if is_wrapped else values
    return {name: found[name] for name in joints}
