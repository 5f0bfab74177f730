"""What release 0.1.0 ignored: a cloth's loose edges and its Fails At, and the noise of a wind.

Its bakes are checked against the scene as it read it.
"""

import dataclasses
from pathlib import Path
from typing import Any

import bpy

import pliant

from ..staleness import digests
from .shot import Shot

_VERSION = "0.1.0"
_FORMAT = 1  # Of the settings that it saved.


def ignored(owner: Any) -> set[str]:
    """The entries of an object's or a scene's sketch that it never made."""
    group = owner.pliant
    is_stray = getattr(group, "kind", "") == "CLOTH" and group.format_version == _FORMAT
    return {digests.LOOSE_EDGES, digests.GUSTS, *["fail_stretch"] * is_stray}


def keep_rods() -> None:
    """Keep Bends alone gave its rods no twist."""
    for body in (obj.pliant for obj in bpy.data.objects):
        is_old = body.format_version == _FORMAT and body.kind == "ROD" and body.keep_bends
        if is_old and not body.is_property_set("twist_young"):
            body.twist_young = 0


def _body(obj: Any, body: pliant.Body) -> pliant.Body:
    if body.kind is not pliant.Kind.CLOTH:
        return body
    changes: dict[str, Any] = {}
    if digests.seams_name(obj) in ignored(obj):
        changes["seams"] = ()
    if "fail_stretch" in ignored(obj):
        changes |= {"fail_stretch": 0.0, "tough_edges": ()}
    return dataclasses.replace(body, **changes)


def as_read_for(bake: "pliant.Bake", shot: Shot) -> Shot:
    if bake.manifest["pliant"] != _VERSION:
        return shot
    bodies = [*map(_body, shot.objects, shot.scene.bodies)]
    fields = [
        dataclasses.replace(field, noise=0.0, seed=0) if field.kind == "wind" else field
        for field in shot.scene.fields
    ]
    scene = dataclasses.replace(shot.scene, bodies=bodies, fields=fields)
    return dataclasses.replace(shot, scene=scene)


def as_begun_in(folder: Path, shot: Shot) -> Shot:
    """For a bake that is to be resumed. One that cannot be opened is left to the job to refuse."""
    try:
        return as_read_for(pliant.open_bake(folder), shot)
    except pliant.InputError:
        return shot
