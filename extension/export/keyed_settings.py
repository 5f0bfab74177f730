"""Reads the settings that can be animated, for the frame on show and for frames that it skipped."""

from functools import cache, cached_property, lru_cache
from typing import Any

import bpy

import pliant

from ..compat import keyed_curves
from ..props import features, setting_values, time_range
from . import gravity

_OF_THE_SCENE = tuple(n for n, each in setting_values.SCENE_SETTINGS.items() if each.animatable)
_REMEMBERED = 4096  # Sets of values: more than a scene has bodies.


def _is_ours(path: str) -> bool:
    return path.startswith("pliant.")


@cache
def _animatable(kind: str, idle: frozenset[str]) -> tuple[str, ...]:
    declared = setting_values.settings_for(kind).items()
    return tuple(name for name, each in declared if each.animatable and name not in idle)


def animatable_names(body: pliant.Body) -> tuple[str, ...]:
    """Of the features that the body was described with."""
    idle = features.idle_settings(
        rigged=body.is_rigged, glued=bool(body.partner), fibres=body.has_fibres
    )
    return _animatable(body.kind, idle if body.holds_gas else idle | {"pressure"})


@lru_cache(maxsize=_REMEMBERED)
def _in_si(names: tuple[str, ...], values: tuple[Any, ...], metres: float) -> dict[str, Any]:
    """Most settings are the same on every frame, and finding their decimals is slow."""
    declared = setting_values.BODY_SETTINGS | setting_values.SCENE_SETTINGS
    pairs = zip(names, values, strict=True)
    return {name: setting_values.in_si(declared[name], value, metres) for name, value in pairs}


class Channels:
    """The animatable settings of one object or scene. It must not outlive a handler's call.

    Blender has evaluated keys, drivers and NLA strips for the current frame only. For any other,
    the active action's keys are evaluated here, and the rest keep their current values.
    """

    def __init__(self, owner: Any, depsgraph: Any, metres: float, now: float | None = None) -> None:
        """`now` is the playhead, if the caller has it at hand."""
        self._original, self._owner, self._metres = owner, owner.evaluated_get(depsgraph), metres
        self.now = time_range.now(depsgraph.scene) if now is None else now
        self._current: dict[str, Any] = {}

    @cached_property
    def _curves(self) -> dict[tuple[str, int], Any]:
        return {
            (curve.data_path, curve.array_index): curve
            for curve in keyed_curves(self._original)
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

    def _settings(self, names: tuple[str, ...], frame: float) -> dict[str, Any]:
        if frame == self.now:
            group = self._owner.pliant
            values = [getattr(group, name) for name in names]
        else:
            values = [self._read(f"pliant.{name}", frame) for name in names]
        return _in_si(names, tuple(values), self._metres).copy()

    def body_at(
        self, frame: float, body: pliant.Body, names: tuple[str, ...] = ()
    ) -> dict[str, Any]:
        """`names` are its `animatable_names`, if the caller has them at hand."""
        values = self._settings(names or animatable_names(body), frame)
        if body.young is None and not self._is_set("young"):
            values.pop("young", None)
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
        return self._settings(_OF_THE_SCENE, frame) | {"gravity": pull}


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
