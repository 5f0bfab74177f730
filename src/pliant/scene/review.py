"""Reviews joint trajectories against limits. It only reports: nothing is clamped."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from pliant.arrays import Array, arange
from pliant.errors import InputError
from pliant.scene.joints import SLACK, JointKind
from pliant.scene.robot import Robot
from pliant.scene.robot_motion import checked_joints, sampled
from pliant.scene.scene import Scene

SPEED, ACCELERATION = math.radians(180), math.radians(720)
SLIDE_SPEED, SLIDE_ACCELERATION = 1.0, 4.0
_MOST_SAMPLES = 1_000_000


class Limits(Protocol):
    """What a review reads of a `Joint`."""

    @property
    def name(self) -> str: ...
    @property
    def kind(self) -> str: ...
    @property
    def lower(self) -> float: ...
    @property
    def upper(self) -> float: ...
    @property
    def velocity(self) -> float: ...


@dataclass(frozen=True)
class JointReview:
    """In radians or metres, as `unit` says, and seconds. A limit of 0 is none."""

    name: str
    unit: str
    lowest: float
    highest: float
    speed: float  # The peak, as for acceleration.
    speed_limit: float
    acceleration: float
    acceleration_limit: float
    # By "position", "speed" or "acceleration", for each that is over its limit: when it is worst.
    faults: Mapping[str, float]


def review_joints(
    joints: Iterable[Limits],
    samples: Mapping[str, Any],
    seconds: Any,
    *,
    speed: float = SPEED,
    acceleration: float = ACCELERATION,
    slide_speed: float = SLIDE_SPEED,
    slide_acceleration: float = SLIDE_ACCELERATION,
) -> list[JointReview]:
    """Reviews each joint that `samples` has values for, by finite differences.

    `seconds` is the time of each sample, or the step between them. A joint's own velocity limit
    wins over `speed`. Prismatic joints take the `slide_` thresholds, and 0 turns a threshold off.
    """
    if not all(each >= 0 for each in (speed, acceleration, slide_speed, slide_acceleration)):
        raise InputError("a threshold of speed or acceleration must be 0, for none, or more.")
    reviews = []
    for joint in (joint for joint in joints if joint.name in samples):
        values, times = _checked(joint.name, samples[joint.name], seconds)
        slides = joint.kind == JointKind.PRISMATIC
        top_speed = joint.velocity or (slide_speed if slides else speed)
        top_acceleration = slide_acceleration if slides else acceleration
        middles, rates = (times[1:] + times[:-1]) / 2, np.diff(values) / np.diff(times)
        speeds, accelerations = abs(rates), abs(np.diff(rates) / np.diff(middles))
        excesses = {
            "position": (np.maximum(joint.lower - values, values - joint.upper) - SLACK, times),
            "speed": (speeds - (top_speed or math.inf) * (1 + SLACK), middles),
            "acceleration": (
                accelerations - (top_acceleration or math.inf) * (1 + SLACK),
                times[1:-1],
            ),
        }
        faults = {
            what: float(when[excess.argmax()])
            for what, (excess, when) in excesses.items()
            if (excess > 0).any()
        }
        reviews.append(
            JointReview(
                name=joint.name,
                unit="m" if slides else "rad",
                lowest=float(values.min()),
                highest=float(values.max()),
                speed=float(speeds.max(initial=0)),
                speed_limit=top_speed,
                acceleration=float(accelerations.max(initial=0)),
                acceleration_limit=top_acceleration,
                faults=faults,
            )
        )
    return reviews


def review_keys(
    robot: Robot, joints: Mapping[str, Any], scene: Scene, **thresholds: float
) -> list[JointReview]:
    """Reviews each moving joint over a scene's frames, at Final's substeps if it sets none.

    `joints` is as for `Robot.bodies`. Times count from the start frame.
    """
    steps = (len(scene.frames) - 1) * scene.final_substeps
    if steps > _MOST_SAMPLES:
        raise InputError(
            f"the scene has {steps:,} substeps, but a review takes up to {_MOST_SAMPLES:,}. "
            "Review fewer frames at a time."
        )
    frames = scene.frame_start + arange(steps + 1) / scene.final_substeps
    given = checked_joints(joints, robot.joint)
    values = robot.joint_values({name: sampled(value, frames) for name, value in given.items()})
    moving = [joint for joint in robot.joints if joint.kind != JointKind.FIXED]
    samples = {joint.name: np.broadcast_to(values[joint.name], frames.shape) for joint in moving}
    return review_joints(moving, samples, 1 / (scene.fps * scene.final_substeps), **thresholds)


def _checked(name: str, samples: Any, seconds: Any) -> tuple[Array, Array]:
    values, times = np.asarray(samples, float), np.asarray(seconds, float)
    if values.ndim != 1 or not len(values) or not np.isfinite(values).all():
        raise InputError(f'joint "{name}": its samples must be a list of finite numbers.')
    times = times if times.ndim else times * arange(len(values))
    if times.shape != values.shape or not (np.diff(times) > 0).all():
        raise InputError("seconds must be a step above 0, or a rising time for each sample.")
    return values, times
