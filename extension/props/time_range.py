"""The frames that a scene simulates: the timeline's, or a range of its own."""

from typing import Any


def first(scene: Any) -> int:
    return int(scene.pliant.range_start if scene.pliant.use_own_range else scene.frame_start)


def last(scene: Any) -> int:
    world = scene.pliant
    return int(max(first(scene), world.range_end if world.use_own_range else scene.frame_end))


def frames(scene: Any) -> range:
    return range(first(scene), last(scene) + 1)


def played(scene: Any, time: float) -> float:
    """Live holds the last frame of a range of its own, but runs on past the timeline's end."""
    return min(time, last(scene)) if scene.pliant.use_own_range else time
