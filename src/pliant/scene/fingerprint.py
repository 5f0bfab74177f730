"""Scenes as plain data, and a digest of everything in them that affects the motion."""

import hashlib
import json
from functools import cache
from typing import Any

import numpy as np

from pliant.arrays import Array
from pliant.scene.body import Body, RestForm
from pliant.scene.body_options import NAMING
from pliant.scene.keys import Keys
from pliant.scene.scene import Scene
from pliant.scene.settings import Effect, settings_of


def array_digest(*arrays: Array) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(f"{array.dtype.str}{array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()


def _plain(value: Any) -> Any:
    if isinstance(value, Keys):
        return {"keys": tuple((frame, _plain(entry)) for frame, entry in value.keys)}
    if isinstance(value, np.ndarray):
        return {"count": len(value), "sha256": array_digest(value)}
    return value


def plain_settings(owner: Any) -> dict[str, Any]:
    """Every setting in a form that JSON can hold. Long lists stand as their digests."""
    return {name: _plain(getattr(owner, name)) for name in settings_of(type(owner))}


@cache
def plain_defaults(owner: type) -> dict[str, Any]:
    return {name: _plain(s.check(name, s.default)) for name, s in settings_of(owner).items()}


def changed_settings(owner: Any) -> dict[str, Any]:
    """The plain settings that are not at their defaults."""
    kind: type = type(owner)
    defaults = plain_defaults(kind) | (owner.own_defaults if kind is Body else {})
    return {name: value for name, value in plain_settings(owner).items() if value != defaults[name]}


def _physical(owner: Any) -> dict[str, Any]:
    """Defaults are left out, so that a new setting does not change old fingerprints."""
    declared, changed = settings_of(type(owner)), changed_settings(owner)
    return {name: changed[name] for name in changed if declared[name].effect is not Effect.NONE}


def _parts(body: Body) -> dict[str, Any]:
    mesh, shapes = body.mesh, body.deform.keys if body.deform else ()
    parts = {
        "kind": body.kind,
        "mesh": array_digest(mesh.vertices, mesh.triangles, mesh.edges, mesh.tets),
        "uvs": array_digest(mesh.uvs) if body.rest_shape is RestForm.UV else None,
        "hooks": [_physical(hook) for hook in body.hooks],
        "deform": [(frame, array_digest(vertices)) for frame, vertices in shapes],
    }
    return {name: part for name, part in parts.items() if part}


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def part_digests(body: Body) -> dict[str, str]:
    """A digest for each of the mesh, hooks and deformation that the body has."""
    return {name: _digest(part) for name, part in _parts(body).items() if name != "kind"}


def fingerprint(scene: Scene) -> str:
    """The same for two scenes that move alike. Names and the end frame do not count."""
    pairs = {"\0".join(pair.materials): _physical(pair) for pair in scene.contact_pairs}
    bodies = [_physical(body) | _parts(body) for body in scene.bodies]
    places = {body.name: index for index, body in enumerate(scene.bodies)}
    groups: dict[str, int] = {}
    for body in bodies:
        if "contact_group" in body:
            body["contact_group"] = groups.setdefault(body["contact_group"], len(groups))
        body |= {name: places.get(body[name]) for name in NAMING if name in body}
    fields = sorted(_digest(_physical(field)) for field in scene.fields)
    joints = sorted(constraint_digests(scene))
    return _digest([_physical(scene), pairs, bodies, *fields, *seam_digests(scene), *joints])


def constraint_digests(scene: Scene) -> list[str]:
    """Neither their names nor their order count, since a rename in Blender changes both."""
    places = {body.name: index for index, body in enumerate(scene.bodies)}
    plain = [
        [*map(places.get, each.bodies), _physical(each) | {"mimic": None}]
        for each in scene.constraints
    ]
    named = {each.name: own for each, own in zip(scene.constraints, plain, strict=True)}
    return [
        _digest([own, each.leader and named[each.leader]])
        for each, own in zip(scene.constraints, plain, strict=True)
    ]


def seam_digests(scene: Scene) -> list[str]:
    places = {body.name: index for index, body in enumerate(scene.bodies)}
    return [_digest([*map(places.get, seam.bodies), _physical(seam)]) for seam in scene.seams]
