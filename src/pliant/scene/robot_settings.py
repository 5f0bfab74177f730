"""The settings of a robot: where its root is, and what all its links share."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from pliant.arrays import Array
from pliant.geometry.rotations import rotation_matrix
from pliant.scene.body import Body
from pliant.scene.constraint import MotorMode
from pliant.scene.robot_motion import sampled
from pliant.scene.settings import Effect, check_settings, setting, settings_of
from pliant.scene.values import Choice, Number, Switch

# These count only in a robot that is articulated.
ARTICULATED = (
    "free_base",
    "self_contact",
    "motor",
    "max_effort",
    "joint_damping",
    "joint_friction",
)


def _body_setting(name: str, **changes: Any) -> Any:
    declaration = replace(settings_of(Body)[name], kinds=(), **changes)
    return field(default=declaration.default, metadata={"setting": declaration})


@dataclass(frozen=True, eq=False, kw_only=True)
class RobotSettings:
    location: Any = _body_setting("location", description="Of the root link. It takes keys")
    rotation: Any = _body_setting(
        "rotation", description="XYZ Euler angles of the root link. It takes keys"
    )
    friction: Any = _body_setting("friction", default=0.8)
    drive_strength: Any = _body_setting("drive_strength")
    turn_strength: Any = _body_setting("turn_strength")
    density: float | None = _body_setting(
        "density",
        default=None,
        description="Of every link. Unset, each has its mass from the URDF, or else that of water",
    )
    rigidity: float = _body_setting("rigidity")
    collision_offset: float = _body_setting("collision_offset")
    contact_material: str = _body_setting(
        "contact_material", description="A name by which contact pairs refer to its links"
    )
    # fmt: off
    free_base: bool = setting(
        False, Switch(), "", Effect.RESTART,
        "If articulated: forces move the root link too, from where it starts")
    self_contact: bool = setting(
        False, Switch(), "", Effect.RESTART,
        "If articulated: links collide with each other, unless a joint lies between them")
    motor: MotorMode = setting(
        MotorMode.POSITION, Choice(MotorMode), "", Effect.RESTART,
        "If articulated: what each joint is driven by until it is told otherwise")
    max_effort: float | None = setting(
        None, Number(0, 1e15), "N m or N", Effect.RESTART,
        "If articulated: the most that any motor gives, where the URDF allows more")
    joint_damping: float | None = setting(
        None, Number(0, 1e15), "N m s/rad or N s/m", Effect.RESTART,
        "If articulated: of every joint. Unset, each has the URDF's")
    joint_friction: float | None = setting(
        None, Number(0, 1e15), "N m or N", Effect.RESTART, "The same for their friction")
    # fmt: on

    def __post_init__(self) -> None:
        check_settings(self)

    def root_poses(self, frames: Array) -> Array:
        poses = np.tile(np.eye(4), (len(frames), 1, 1))
        poses[:, :3, :3] = [rotation_matrix(angles) for angles in sampled(self.rotation, frames)]
        poses[:, :3, 3] = sampled(self.location, frames)
        return poses
