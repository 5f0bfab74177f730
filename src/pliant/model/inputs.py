"""Animation as data: what a solver is told for each frame."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from pliant.arrays import Array
from pliant.errors import InputError, about
from pliant.model.constraints.grab import Grab, checked_grab
from pliant.model.given_poses import checked_pose
from pliant.model.pose import Pose, is_driven
from pliant.scene.body import Body, Kind
from pliant.scene.constraint import Constraint
from pliant.scene.field import Field
from pliant.scene.keys import Keys, blend_at, value_at
from pliant.scene.painting import rows_of
from pliant.scene.scene import Scene
from pliant.scene.settings import settings_of, suggestion

_SLOWEST = 1e-4


@dataclass(frozen=True)
class Inputs:
    """The values, by name, of the settings that can be animated. They hold for one frame."""

    scene: Mapping[str, Any] = field(default_factory=dict)
    bodies: Sequence[Mapping[str, Any]] = ()  # In the scene's order.
    # By body name, where colliders, hooks, rigs and drives' targets are at the frame's end.
    poses: Mapping[str, Any] = field(default_factory=dict)
    grab: Grab | None = None
    fields: Sequence[Mapping[str, Any]] = ()  # In the scene's order.
    seconds: float = 0.0  # Simulated by the end of this frame. `Simulation.step` sets it.
    # By body name and setting, the tables of weights that are keyed.
    weights: Mapping[str, Mapping[str, Array]] = field(default_factory=dict)
    constraints: Sequence[Mapping[str, Any]] = ()  # In the scene's order.
    # By robot or body, and then by joint: commands, which hold until the next. See `commands`.
    joints: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    @property
    def pace(self) -> float:
        """The `time_scale`. At 0 time still creeps, so that animation can push things aside."""
        return pace_of(self.scene)

    @staticmethod
    def at(scene: Scene, frame: int) -> Inputs:
        def values(owner: Scene | Body | Field | Constraint) -> dict[str, Any]:
            kind: type = type(owner)
            return {name: value_at(getattr(owner, name), frame) for name in animatable(kind)}

        poses = {b.name: Pose.at(b, frame) for b in scene.bodies if is_driven(b) or b.is_posed}
        fields = [values(each) for each in scene.fields]
        bodies = [values(body) for body in scene.bodies]
        for own, body in zip(bodies, scene.bodies, strict=True):
            own["young"] = own["young"] or body.chosen_moduli["young"]
        seconds = (frame - scene.frame_start) / scene.fps
        weights, constraints = weights_at(scene, frame), [*map(values, scene.constraints)]
        return Inputs(values(scene), bodies, poses, None, fields, seconds, weights, constraints)

    def over(self, defaults: Inputs, scene: Scene, last: Mapping[str, Array]) -> Inputs:
        """These values, checked as settings are, with `defaults` for those left out.

        `last` has the transforms that bodies were posed with in the frame before.
        """
        bodies = _each_checked("bodies", scene.bodies, self.bodies, defaults.bodies)
        for body, own, default in zip(scene.bodies, bodies, defaults.bodies, strict=True):
            if own is not default:
                with about(body.label, body.name):
                    _check_raised(body, own, default)
        return Inputs(
            _checked(Scene, self.scene, defaults.scene),
            bodies,
            self._poses(defaults, scene, last),
            None if self.grab is None else checked_grab(self.grab, scene),
            _each_checked("fields", scene.fields, self.fields, defaults.fields),
            defaults.seconds,
            self._weights(defaults, scene),
            _each_checked("constraints", scene.constraints, self.constraints, defaults.constraints),
            self.joints,
        )

    def _poses(
        self, defaults: Inputs, scene: Scene, last: Mapping[str, Array]
    ) -> Mapping[str, Pose]:
        poses, bodies = dict(defaults.poses), {body.name: body for body in scene.bodies}
        for name, pose in self.poses.items():
            if name not in poses:
                raise InputError(
                    f'Inputs has a pose for "{name}", but only a collider with keys or a body with '
                    "hooks, a rig or a drive takes one, as a pliant.Pose."
                )
            with about(bodies[name].label, name):
                poses[name] = checked_pose(
                    pose, poses[name], last.get(name, poses[name].transforms)
                )
        return poses

    def _weights(self, defaults: Inputs, scene: Scene) -> Mapping[str, Mapping[str, Array]]:
        weights, bodies = dict(defaults.weights), {body.name: body for body in scene.bodies}
        for name, tables in self.weights.items():
            if name not in bodies or not tables.keys() <= set(bodies[name].repainted):
                raise InputError(
                    f'Inputs has weights for "{name}". Only a table that is keyed in the '
                    "scene's body can be given anew. One key is enough."
                )
            given: dict[str, Any] = dict(tables)
            checked = replace(bodies[name], **given)
            own = {setting: rows_of(getattr(checked, setting)) for setting in tables}
            weights[name] = {**weights.get(name, {}), **own}
        return weights


def _each_checked(
    things: str,
    owners: Sequence[Any],
    given: Sequence[Mapping[str, Any]],
    defaults: Sequence[Mapping[str, Any]],
) -> Sequence[Mapping[str, Any]]:
    if not given:
        return defaults
    if isinstance(given, Mapping) or not all(isinstance(own, Mapping) for own in given):
        raise InputError(f"Inputs takes its {things} as a list of mappings, in the scene's order.")
    if len(given) != len(owners):
        raise InputError(
            f"Inputs has values for {len(given)} {things}, but the scene has "
            f"{len(owners)}. Give one mapping for each, in the scene's order."
        )
    checked = []
    for owner, own, default in zip(owners, given, defaults, strict=True):
        with about(owner.label, owner.name if isinstance(owner, Body) else None):
            checked.append(_checked(type(owner), own, default))
    return checked


def _check_raised(body: Body, values: Mapping[str, Any], defaults: Mapping[str, Any]) -> None:
    if values["attach_stiffness"] != defaults["attach_stiffness"] and not body.is_rigged:
        raise InputError(
            "attach_stiffness cannot be raised in a body that starts with no rig. "
            "Give the scene's body keys on it, or a value above 0."
        )
    if values["pressure"] and body.kind is Kind.CLOTH and not (body.holds_gas or body.fixed):
        raise InputError(
            "pressure cannot be raised in a body that starts with none. Give the "
            "scene's body keys on it, or a value other than 0."
        )


def weights_at(scene: Scene, frame: int) -> dict[str, dict[str, Array]]:
    """The keyed tables, by body name and setting."""
    return {
        body.name: {name: blend_at(getattr(body, name), frame) for name in names}
        for body in scene.bodies
        if (names := body.repainted)
    }


def first_rate(scene: Scene) -> float:
    """The frames in a simulated second, as the shot begins."""
    return scene.fps / max(float(value_at(scene.time_scale, scene.frame_start + 1)), _SLOWEST)


def pace_of(values: Mapping[str, Any]) -> float:
    """From the scene's values for a frame."""
    return max(float(values["time_scale"]), _SLOWEST)


def seconds_to(scene: Scene, frame: int) -> float:
    """Simulated in the step that ends on this frame."""
    return max(float(value_at(scene.time_scale, frame)), _SLOWEST) / scene.fps


def _checked(owner: type, given: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    values, declared = dict(defaults), settings_of(owner)
    for name, value in given.items():
        if name not in values:
            raise InputError(f'"{name}" cannot be animated. {suggestion(str(name), values)}')
        values[name] = declared[name].check(name, defaults[name] if value is None else value)
        if isinstance(values[name], Keys):
            raise InputError(f"{name} is keyed, but an input is one frame's value. Give that.")
    return values


@cache
def animatable(owner: type) -> tuple[str, ...]:
    return tuple(name for name, declared in settings_of(owner).items() if declared.animatable)
