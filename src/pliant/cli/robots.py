"""`pliant robot`: a URDF's joints, or a review of how a scene moves them."""

import math
from collections.abc import Sequence
from pathlib import Path

from pliant.cli import console
from pliant.errors import InputError, about
from pliant.formats.scene_file import load_scene_and_robots
from pliant.formats.urdf import load_robot
from pliant.scene.joints import Joint, JointKind
from pliant.scene.review import JointReview, review_keys


def list_joints(file: Path, packages: Path | None) -> None:
    robot = load_robot(file, packages)
    meshes = [link.mesh for link in robot.links if link.mesh]
    console.out.print(
        f"{robot.name}: {len(robot.links)} links, {len(meshes)} with collision shapes, of "
        f"{sum(len(mesh.triangles) for mesh in meshes):,} triangles in all"
    )
    moving = [joint for joint in robot.joints if joint.kind != JointKind.FIXED]
    console.table(
        ("Joint", "Type", "Moves", "Limits", "Top speed", "Mimics"), map(_joint_row, moving)
    )
    for message in robot.messages:
        console.warn(message)


def review_scene(file: Path, **thresholds: float) -> None:
    scene, robots = load_scene_and_robots(file)
    if not robots:
        raise InputError(f"{file}: it has no [[robot]] to review. Add one, or give a URDF.")
    for name, robot, joints, *_ in robots:
        with about(file):
            reviews = review_keys(robot, joints, scene, **thresholds)
        console.out.print(
            f"{name}: frames {scene.frame_start} to {scene.frame_end}, "
            f"at {scene.final_substeps} substeps a frame"
        )
        console.table(
            ("Joint", "Range", "Peak speed", "Peak acceleration"), map(_review_row, reviews)
        )
        for each in reviews:
            for what, seconds in each.faults.items():
                console.out.print(
                    f'"{each.name}" is over its {what} limit, worst at frame '
                    f"{scene.frame_start + seconds * scene.fps:.6g}.",
                    style="yellow",
                )
        if not any(each.faults for each in reviews):
            console.out.print("Every joint is within its limits.")
        for message in robot.messages:
            console.warn(f'robot "{name}": {message}')


def _joint_row(joint: Joint) -> Sequence[str]:
    is_limited = math.isfinite(joint.lower) or math.isfinite(joint.upper)
    limits = f"{joint.lower:.8g} to {joint.upper:.8g} {joint.unit}" if is_limited else "none"
    speed = f"{joint.velocity:g} {joint.unit}/s" if joint.velocity else "none"
    rule = joint.mimic
    mimics = f"{rule.multiplier:g} * {rule.joint} + {rule.offset:g}" if rule else ""
    return joint.name, joint.kind, joint.child, limits, speed, mimics


def _review_row(review: JointReview) -> Sequence[str]:
    def peak(value: float, limit: float, per: str) -> str:
        return f"{value:.3g}{f' of {limit:.3g}' if limit else ''} {review.unit}/{per}"

    return (
        review.name,
        f"{review.lowest:.4g} to {review.highest:.4g} {review.unit}",
        peak(review.speed, review.speed_limit, "s"),
        peak(review.acceleration, review.acceleration_limit, "s²"),
    )
