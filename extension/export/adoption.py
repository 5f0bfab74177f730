"""Finds or makes the local mesh objects that are simulated for whatever the user chose."""

from typing import Any

from pliant import InputError

from ..props import features, time_range
from . import members, overrides, stand_ins


def bodies_for(scene: Any, objects: list[Any]) -> tuple[list[Any], list[InputError]]:
    """On the start frame. Returns those objects and the colliders, and why any were refused."""
    found, refusals = stand_ins.make(scene, objects)
    own = []
    for obj in found:
        try:
            own.append(obj if members.is_collider(scene, obj) else overrides.editable(scene, obj))
        except InputError as error:
            refusals.append(error)
    for scalp in filter(None, map(features.scalp, own)):
        if scalp.pliant.kind == "NONE" and not (scalp.library or members.is_collider(scene, scalp)):
            scalp.pliant.kind = "COLLIDER"
    return own, refusals


def adopt_all(scene: Any) -> None:
    """For a bake, which takes whatever has a kind, whether or not it was ever prepared."""
    given = [obj for obj in scene.objects if members.has_body_kind(obj)]
    due = [
        obj
        for obj in given
        if obj.library or obj.override_library or stand_ins.is_source(scene, obj)
    ]
    if due:
        with stand_ins.on_frame(scene, time_range.first(scene)):
            _, refusals = bodies_for(scene, due)
        if refusals:
            raise refusals[0]
