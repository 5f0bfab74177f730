"""The frames that a scene simulates: the timeline's, or a range of its own."""

import math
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


def stretch(scene: Any) -> float:
    """The timeline's frames to one of the keys and of the simulation, under Time Stretching."""
    return float(scene.render.frame_map_new / scene.render.frame_map_old)


def now(scene: Any) -> float:
    """The playhead, in the simulation's frames."""
    return round(float(scene.frame_current + scene.frame_subframe) / stretch(scene), 4)


def due(scene: Any) -> int:
    """The frame that Live must have reached. A stretched one lies between two, and is blended."""
    return int(scene.frame_current) if stretch(scene) == 1 else math.ceil(now(scene))


def is_at_start(scene: Any) -> bool:
    """Or before it. A timeline that is sped up may skip the first frame itself."""
    return bool(min(scene.frame_current, due(scene)) <= first(scene))
