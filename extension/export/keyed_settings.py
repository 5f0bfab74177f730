"""Reads the settings that can be animated, for the frame on show and for frames that it skipped."""

from functools import cache
from typing import Any

import bpy

import pliant
from pliant.scene.settings import Setting

from ..compat import keyed_curves
from ..props import features, setting_values, time_range
from . import gravity


def _is_ours(path: str) -> bool:
    return path.startswith("pliant.")


@cache
def _animatable(kind: str, idle: frozenset[str]) -> dict[str, Setting]:
    declared = setting_values.settings_for(kind).items()
    return {name: each for name, each in declared if each.animatable and name not in idle}


class Channels:
    """The animatable settings of one object or scene. It must not outlive a handler's call.

    Blender has evaluated keys, drivers and NLA strips for the current frame only. For any other,
    the active action's keys are evaluated here, and the rest keep their current values.
    """

    def __init__(self, owner: Any, depsgraph: Any, metres: float) -> None:
        self._owner, self._metres = owner.evaluated_get(depsgraph), metres
        self.now = time_range.now(depsgraph.scene)
        self._current: dict[str, Any] = {}
        self._curves = {
            (curve.data_path, curve.array_index): curve
            for curve in keyed_curves(owner)
            if not curve.mute and not curve.is_empty
        }

    def _read(self, path: str, frame: float) -> Any:
        if path not in self._current:
            self._current[path] = self._owner.path_resolve(path)
        value = self._current[path]
        if isinstance(value, bool | int | float):
            return self._keyed(path, 0, value, frame)
        return [self._keyed(path, axis, entry, frame) for axis, entry in enumerate(value)]

    def _keyed(self, path: str, index: int, value: Any, frame: float) -> Any:
        if frame == self.now or (curve := self._curves.get((path, index))) is None:
            return value
        group, _, name = path.rpartition(".")
        limits = (self._owner.pliant if group else self._owner).bl_rna.properties[name]
        keyed = type(value)(curve.evaluate(frame))
        return (
            keyed if isinstance(value, bool) else min(max(keyed, limits.hard_min), limits.hard_max)
        )

    def _settings(self, settings: dict[str, Setting], frame: float) -> dict[str, Any]:
        return {
            name: setting_values.in_si(setting, self._read(f"pliant.{name}", frame), self._metres)
            for name, setting in settings.items()
            if setting.animatable
        }

    def body_at(self, frame: float, body: pliant.Body) -> dict[str, Any]:
        """Of the features that the body was described with."""
        idle = features.idle_settings(
            rigged=body.is_rigged, glued=bool(body.partner), fibres=body.has_fibres
        )
        values = self._settings(_animatable(body.kind, idle), frame)
        if body.young is None and not self._is_set("young"):
            values.pop("young", None)
        if not body.holds_gas:
            values.pop("pressure", None)
        return values

    def _is_set(self, name: str) -> bool:
        owners = self._owner, self._owner.original
        is_keyed = (f"pliant.{name}", 0) in self._curves
        return is_keyed or any(owner.pliant.is_property_set(name) for owner in owners)

    def scene_at(self, frame: float) -> dict[str, Any]:
        factor = gravity.to_si(self._owner.original) * self._read("use_gravity", frame)
        pull = tuple(
            factor * setting_values.as_typed(entry) for entry in self._read("gravity", frame)
        )
        return self._settings(setting_values.SCENE_SETTINGS, frame) | {"gravity": pull}


def is_driven(owner: Any) -> bool:
    """Whether settings may change in ways that only playing the timeline reveals."""
    animation = owner.animation_data
    return bool(animation) and (
        bool(animation.nla_tracks)
        or any(_is_ours(d.data_path) or "gravity" in d.data_path for d in animation.drivers)
    )


def has_animated_settings(owner: Any) -> bool:
    keyed = (curve.data_path for curve in keyed_curves(owner))
    return is_driven(owner) or any(_is_ours(path) or "gravity" in path for path in keyed)


def has_other_animation(obj: Any) -> bool:
    """Whether anything is keyed or driven on an object besides Pliant's settings."""
    if not (animation := obj.animation_data):
        return False
    curves = (*keyed_curves(obj), *animation.drivers)
    return bool(animation.nla_tracks) or not all(_is_ours(curve.data_path) for curve in curves)


def clear(obj: Any) -> None:
    """Deletes the keys and drivers of Pliant's settings, and what held nothing else."""
    if not (animation := obj.animation_data):
        return
    action, cleared = animation.action, False
    is_own = action and not action.library and action.users - action.use_fake_user == 1
    for curves in [animation.drivers, keyed_curves(obj)] if is_own else [animation.drivers]:
        for curve in [curve for curve in curves if _is_ours(curve.data_path)]:
            curves.remove(curve)
            cleared = True
    if not cleared:
        return
    if is_own and not keyed_curves(obj) and len(getattr(action, "slots", ())) <= 1:
        bpy.data.actions.remove(action)
    if not (animation.action or animation.drivers or animation.nla_tracks):
        obj.animation_data_clear()
