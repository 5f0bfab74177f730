"""The settings of a robot: where its root is, and what all its links share."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from pliant.arrays import Array
from pliant.geometry.rotations import rotation_matrix
from pliant.scene.body import Body
from pliant.scene.robot_motion import sampled
from pliant.scene.settings import check_settings, settings_of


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

    def __post_init__(self) -> None:
        check_settings(self)

    def root_poses(self, frames: Array) -> Array:
        poses = np.tile(np.eye(4), (len(frames), 1, 1))
        poses[:, :3, :3] = [rotation_matrix(angles) for angles in sampled(self.rotation, frames)]
        poses[:, :3, 3] = sampled(self.location, frames)
        return poses
