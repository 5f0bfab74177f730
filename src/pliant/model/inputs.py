"""Animation as data: what a solver is told for each frame."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from pliant.arrays import Array
from pliant.errors import InputError, about
from pliant.model.constraints.grab import Grab, checked_grab
from pliant.model.pose import Pose, is_driven
from pliant.scene.body import Body, Kind
from pliant.scene.field import Field
from pliant.scene.keys import Keys, blend_at, value_at
from pliant.scene.painting import rows_of
from pliant.scene.scene import Scene
from pliant.scene.settings import settings_of, suggestion

_SLOWEST = 1e-4


@dataclass(frozen=True)
class Inputs:
    """The values, by name, of the settings that can be animated. They hold for one frame."""

    scene: Mapping[str, Any]
    bodies: Sequence[Mapping[str, Any]]
    # By body name, where colliders, hooks, rigs and drives' targets are at the frame's end.
    poses: Mapping[str, Pose] = field(default_factory=dict)
    grab: Grab | None = None
    fields: Sequence[Mapping[str, Any]] = ()  # In the scene's order.
    seconds: float = 0.0  # Simulated by the end of this frame. `Simulation.step` sets it.
    # By body name and setting, the tables of weights that are keyed.
    weights: Mapping[str, Mapping[str, Array]] = field(default_factory=dict)

    @property
    def pace(self) -> float:
        """The `time_scale`. At 0 time still creeps, so that animation can push things aside."""
        return pace_of(self.scene)

    @staticmethod
    def at(scene: Scene, frame: int) -> Inputs:
        def values(owner: Scene | Body | Field) -> dict[str, Any]:
            kind: type = type(owner)
            return {name: value_at(getattr(owner, name), frame) for name in animatable(kind)}

        poses = {b.name: Pose.at(b, frame) for b in scene.bodies if is_driven(b) or b.is_posed}
        fields = [values(each) for each in scene.fields]
        bodies = [values(body) for body in scene.bodies]
        for own, body in zip(bodies, scene.bodies, strict=True):
            own["young"] = own["young"] or body.chosen_moduli["young"]
        seconds = (frame - scene.frame_start) / scene.fps
        return Inputs(values(scene), bodies, poses, None, fields, seconds, weights_at(scene, frame))

    def over(self, defaults: Inputs, scene: Scene) -> Inputs:
        """These values, checked as settings are, with `defaults` for those left out."""
        if len(self.bodies) != len(scene.bodies):
            raise InputError(
                f"Inputs has values for {len(self.bodies)} bodies, but the scene has "
                f"{len(scene.bodies)}. Give one mapping for each, in the scene's order."
            )
        bodies = []
        for body, given, default in zip(scene.bodies, self.bodies, defaults.bodies, strict=True):
            with about(body.label, body.name):
                bodies.append(_checked(Body, given, default))
                if bodies[-1]["attach_stiffness"] != default["attach_stiffness"] and (
                    not body.is_rigged
                ):
                    raise InputError(
                        "attach_stiffness cannot be raised in a body that starts with no rig. "
                        "Give the scene's body keys on it, or a value above 0."
                    )
                if (
                    bodies[-1]["pressure"]
                    and body.kind is Kind.CLOTH
                    and not (body.holds_gas or body.fixed)
                ):
                    raise InputError(
                        "pressure cannot be raised in a body that starts with none. Give the "
                        "scene's body keys on it, or a value other than 0."
                    )
        for name, pose in self.poses.items():
            if name not in defaults.poses or not isinstance(pose, Pose):
                raise InputError(
                    f'Inputs has a pose for "{name}", but only a collider with keys or a body with '
                    "hooks, a rig or a drive takes one, as a pliant.Pose."
                )
        world = _checked(Scene, self.scene, defaults.scene)
        grab = None if self.grab is None else checked_grab(self.grab, scene)
        poses, fields = {**defaults.poses, **self.poses}, self._fields(defaults, scene)
        weights = self._weights(defaults, scene)
        return Inputs(world, bodies, poses, grab, fields, defaults.seconds, weights)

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

    def _fields(self, defaults: Inputs, scene: Scene) -> Sequence[Mapping[str, Any]]:
        if not self.fields:
            return defaults.fields
        if len(self.fields) != len(scene.fields):
            raise InputError(
                f"Inputs has values for {len(self.fields)} fields, but the scene has "
                f"{len(scene.fields)}. Give one mapping for each, in the scene's order."
            )
        fields = []
        for each, given, default in zip(scene.fields, self.fields, defaults.fields, strict=True):
            with about(each.label):
                fields.append(_checked(Field, given, default))
        return fields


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
