"""Animation as data: what a solver is told for each frame."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from pliant.model.pose import Pose, is_driven
from pliant.scene.body import Body
from pliant.scene.keys import value_at
from pliant.scene.scene import Scene
from pliant.scene.settings import settings_of


@dataclass(frozen=True)
class Inputs:
    """The values, by name, of the settings that can be animated. They hold for one frame."""

    scene: Mapping[str, Any]
    bodies: Sequence[Mapping[str, Any]]
    # By body name, where colliders and hooks are at the frame's end. Those left out stand still.
    poses: Mapping[str, Pose] = field(default_factory=dict)

    @staticmethod
    def at(scene: Scene, frame: int) -> Inputs:
        def values(owner: Scene | Body) -> dict[str, Any]:
            kind: type = type(owner)
            return {name: value_at(getattr(owner, name), frame) for name in animatable(kind)}

        poses = {body.name: Pose.at(body, frame) for body in scene.bodies if is_driven(body)}
        return Inputs(values(scene), [values(body) for body in scene.bodies], poses)


@cache
def animatable(owner: type) -> tuple[str, ...]:
    return tuple(name for name, declared in settings_of(owner).items() if declared.animatable)
