"""An articulated robot's joints as constraints, like those that `Robot.articulated` gives.

They are read from where the controllers stand, so a robot may be scaled, mirrored or edited.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

import pliant
from pliant import InputError

from ..compat import every_curve
from ..props import setting_values
from ..props.setting_values import as_typed
from . import members, robot_parts
from .rna_reader import Reader, animated_in
from .robot_parts import AXIS, Joint
from .transforms import check_matrix, rounded, rounded_direction

TARGET = "pliant_joint.target"
_STORED = ("kind", "lower", "upper", "velocity", "effort", "damping", "friction", "multiplier")


@dataclass(frozen=True)
class RobotJoint:
    obj: Any  # Its controller.
    mount: robot_parts.Mount
    root: Any
    followed: Joint | None
    followers: tuple[Joint, ...]

    @property
    def name(self) -> str:
        return f"{self.root.name_full.strip()}/{Joint(self.obj).name}"

    @property
    def _options(self) -> dict[str, Any]:
        return setting_values.values(self.root.pliant_robot, setting_values.ROBOT_SETTINGS, 1)

    @property
    def _is_driven(self) -> bool:
        stored = self.obj.pliant_joint
        return stored.kind != "FIXED" and not (stored.leader and Joint(self.obj).driver)

    def ends(self, scene: Any) -> list[Any]:
        robot_parts.check_controller(Joint(self.obj))
        found = [self.mount.link, self.mount.carrier]
        if not all(
            obj and (members.is_body(obj) or members.is_collider(scene, obj)) for obj in found
        ):
            raise InputError(
                "a link that it joins is missing, or has no Kind. Turn Articulated off and on."
            )
        return found

    def leader(self, _scene: Any) -> Any:
        return self.followed.obj if self.followed else None

    @staticmethod
    def _to_si(joint: Joint, shown: Any, metres: float) -> float:
        """Radians or metres to a unit of its channel."""
        size = float(f"{shown.matrix_world.col[AXIS].length:.6g}")
        return metres * size if joint.slides else 1.0

    def _unit(self, shown: Any, metres: float) -> float:
        """Degrees or metres, likewise."""
        joint = Joint(self.obj)
        return self._to_si(joint, shown, metres) if joint.slides else 180 / math.pi

    def _value(self, shown: Any, metres: float) -> float:
        return round(self._unit(shown, metres) * as_typed(Joint(shown).reached), 6) + 0.0

    def settings(self, depsgraph: Any, metres: float) -> dict[str, Any]:
        joint = Joint(self.obj)
        shown, placed = (obj.evaluated_get(depsgraph) for obj in (self.obj, self.mount.frame))
        check_matrix(matrix := np.array(placed.matrix_world, np.float64))
        found: dict[str, Any] = {"location": rounded(metres * matrix[:3, 3])}
        if joint.stored.kind == "FIXED":
            return found | {"kind": "fixed"}
        # In a mirror, a joint turns the other way about its axis.
        sense = 1 if joint.slides else np.sign(np.linalg.det(matrix[:3, :3]))
        start, unit = self._value(shown, metres), self._unit(shown, metres)
        found |= {"kind": "slider" if joint.slides else "hinge", "start": start}
        found["axis"] = rounded_direction(sense * matrix[:3, AXIS])
        if self.followed:
            return found | {"mimic_ratio": self._ratio(joint, self.followed, shown, metres)}
        if not self._is_driven:  # It mimics a fixed joint.
            return found | {"lower": start, "upper": start}
        # A controller can be turned past a limit, which then gives way as far as the start.
        for name, limit, widest in zip(("lower", "upper"), joint.limits, (min, max), strict=True):
            found[name] = widest(unit * as_typed(limit), start) if abs(limit) < 1e6 else None
        return found | self._drive(shown, metres) | self._target(shown, metres)

    def _ratio(self, mimic: Joint, leader: Joint, shown: Any, metres: float) -> float:
        own, other = (self._to_si(each, shown, metres) for each in (mimic, leader))
        return as_typed(mimic.stored.multiplier * own / other)

    def _drive(self, shown: Any, metres: float) -> dict[str, Any]:
        """A mimic's resistance is felt at its leader."""
        joint, options = Joint(self.obj), self._options
        geared = [(abs(self._ratio(each, joint, shown, metres)), each) for each in self.followers]

        def felt(name: str, power: int) -> float:
            return sum(
                ratio**power * options.get(f"joint_{name}", as_typed(getattr(each.stored, name)))
                for ratio, each in [(1.0, joint), *geared]
            )

        efforts = as_typed(joint.stored.effort) or None, options.get("max_effort")
        speed = self._unit(shown, metres) * as_typed(joint.stored.velocity)
        return {
            "damping": felt("damping", 2),
            "friction": felt("friction", 1),
            "motor": options["motor"],
            "max_effort": min((each for each in efforts if each is not None), default=None),
            "max_speed": min(speed, 1e15) or None,
        }

    def _target(self, shown: Any, metres: float) -> dict[str, Any]:
        if (motor := self.root.pliant_robot.motor) == "OFF":
            return {}
        if motor == "POSITION":
            return {"target": self._value(shown, metres)}
        return {"target": as_typed(shown.pliant_joint.target)}

    def inputs(self, depsgraph: Any, metres: float, begun: pliant.Constraint) -> dict[str, Any]:
        is_same = self._is_driven and self.root.pliant_robot.motor.lower() == begun.motor
        return self._target(self.obj.evaluated_get(depsgraph), metres) if is_same else {}

    @property
    def is_animated(self) -> bool:
        return self._is_driven and bool(self.obj.constraints or every_curve(self.obj))

    def authored(self, reader: Reader) -> list[Any]:
        stored, options = self.obj.pliant_joint, self._options
        found = [options, [getattr(stored, name) for name in _STORED]]
        if options["motor"] in ("VELOCITY", "TORQUE"):
            found += reader.fields(stored, ["target"], animated_in(self.obj))
            found += reader.curves(self.obj, (TARGET,))
        return found


def of(root: Any) -> list[RobotJoint]:
    """Less those between links that the root holds, and those that only carry a frame."""
    moving = {joint.name: joint for joint in robot_parts.joints(root)}
    leaders = {joint: moving.get(joint.stored.leader) for joint in moving.values() if joint.driver}
    return [
        RobotJoint(
            mount.controller,
            mount,
            root,
            leaders.get(joint := Joint(mount.controller)),
            tuple(each for each, leader in leaders.items() if leader == joint),
        )
        for mount in robot_parts.mounts(root)
        if mount.controller and mount.is_joint(has_free_base=root.pliant_robot.free_base)
    ]
