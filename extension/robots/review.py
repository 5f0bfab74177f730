"""The trajectory review: the library's, of the joints as they are authored. The root keeps it."""

import dataclasses
import hashlib
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

import pliant
from pliant.arrays import Array
from pliant.scene.scene import FINAL_SUBSTEPS

from ..bake.shot import timeline_of
from ..export import robot_parts
from ..export.rna_reader import Reader
from ..props import setting_values
from . import trajectories

MOST_SAMPLES = 200_000
_THRESHOLDS = {
    "speed": "turn_speed",
    "acceleration": "turn_acceleration",
    "slide_speed": "slide_speed",
    "slide_acceleration": "slide_acceleration",
}
_PER_TIME = {"position": "", "speed": "/s", "acceleration": "/s²"}
_ANY_MOTION = 1e-6


@dataclass(frozen=True)
class _Limits:
    """In radians or metres."""

    name: str
    kind: str
    lower: float
    upper: float
    velocity: float


def _substep_frames(scene: Any) -> Array:
    whole = timeline_of(scene)
    count = (len(whole) - 1) * (scene.pliant.substeps or FINAL_SUBSTEPS) + 1
    if count > MOST_SAMPLES:
        raise pliant.InputError(
            f"its review would take {count:,} samples, and the most is {MOST_SAMPLES:,}. Shorten "
            "the frame range, or lower Substeps."
        )
    # Blender's times are float32, and differences must be taken over those that it used.
    frames = np.linspace(whole[0], whole[-1], count).astype(np.float32)
    return np.unique(frames).astype(np.float64)


def _digest(scene: Any, root: Any) -> str:
    """The same on every frame, and after a rename."""
    reader, render, frames = Reader(), scene.render, timeline_of(scene)
    read = [
        [reader.motion(joint.obj) for joint in robot_parts.joints(root)],
        reader.noted,
        [getattr(root.pliant_robot, name) for name in _THRESHOLDS.values()],
        (frames.start, frames.stop - 1, render.fps, render.fps_base, scene.pliant.substeps),
        setting_values.metres_a_unit(scene),
    ]
    return hashlib.sha256(repr(read).encode()).hexdigest()[:16]


def _findings(
    limits: _Limits, judged: pliant.JointReview, peaks: pliant.JointReview
) -> Iterator[tuple[str, float, float, float]]:
    """Each one's quantity, value, limit and time."""
    if "position" in judged.faults:
        is_low = limits.lower - judged.lowest > judged.highest - limits.upper
        worst = (judged.lowest, limits.lower) if is_low else (judged.highest, limits.upper)
        yield "position", *worst, judged.faults["position"]
    for name in ("speed", "acceleration"):
        if name in peaks.faults:
            yield name, getattr(judged, name), getattr(judged, f"{name}_limit"), peaks.faults[name]


def review(scene: Any, root: Any) -> None:
    """Keeps what is over its limit, and then the other peaks of each joint that moves."""
    joints, robot = robot_parts.checked_joints(root), root.pliant_robot
    fps = scene.render.fps / setting_values.as_typed(scene.render.fps_base)
    frames, metres = _substep_frames(scene), setting_values.metres_a_unit(scene)
    samples, limits = trajectories.sampled(scene, joints, frames), []
    for name, joint in joints.items():
        unit = metres if joint.slides else 1
        bounds = (unit * each for each in (*joint.limits, joint.stored.velocity))
        limits.append(_Limits(name, joint.stored.kind.lower(), *bounds))
        samples[name] = unit * samples[name]
    seconds = frames / fps
    thresholds = {key: getattr(robot, name) for key, name in _THRESHOLDS.items()}
    judged = pliant.review_joints(limits, samples, seconds, **thresholds)
    # Only what is over its limit comes with a time.
    bare = [dataclasses.replace(each, velocity=0) for each in limits]
    peaks = pliant.review_joints(bare, samples, seconds, **dict.fromkeys(_THRESHOLDS, _ANY_MOTION))
    rows = [
        (judgement, *figures)
        for own, judgement, peak in zip(limits, judged, peaks, strict=True)
        for figures in _findings(own, judgement, peak)
    ]
    rows.sort(key=lambda row: row[1] not in row[0].faults)
    robot.findings.clear()
    for judgement, quantity, value, limit, time in rows:
        finding, name = robot.findings.add(), judgement.name
        finding.name, finding.slides, finding.quantity = name, joints[name].slides, quantity
        finding.value, finding.limit, finding.exceeds = value, limit, quantity in judgement.faults
        finding.frame = time * fps
    robot.active_finding, robot.reviewed = 0, _digest(scene, root)


def is_outdated(scene: Any, root: Any) -> bool:
    return root.pliant_robot.reviewed != _digest(scene, root)


def verdict(root: Any) -> str:
    over = sum(finding.exceeds for finding in root.pliant_robot.findings)
    return f"Over a limit: {over}" if over else "Every joint is within its limits"


def amount(finding: Any, value: float) -> str:
    number = f"{value:.3g} m" if finding.slides else f"{math.degrees(value):,.1f}°"
    return number + _PER_TIME[finding.quantity]


def in_words(finding: Any) -> str:
    said = f"its {finding.quantity} reaches {amount(finding, finding.value)}"
    said += f" on frame {round(finding.frame, 2):g}"
    if not (finding.exceeds or finding.limit):
        return said
    side = "past" if finding.exceeds else "within"
    return f"{said}, {side} the limit of {amount(finding, finding.limit)}"
