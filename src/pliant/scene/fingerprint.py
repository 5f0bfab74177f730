"""Scenes as plain data, and a digest of everything in them that affects the motion."""

import hashlib
import json
from typing import Any

import numpy as np

from pliant.arrays import Array
from pliant.scene.body import Body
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
        return {"keys": value.keys}
    if isinstance(value, np.ndarray):
        return {"count": len(value), "sha256": array_digest(value)}
    return value


def plain_settings(owner: Any) -> dict[str, Any]:
    """Every setting in a form that JSON can hold. Long lists stand as their digests."""
    return {name: _plain(getattr(owner, name)) for name in settings_of(type(owner))}


def _physical(owner: Any) -> dict[str, Any]:
    """Defaults are left out, so that a new setting does not change old fingerprints."""
    values = plain_settings(owner)
    return {
        name: values[name]
        for name, declared in settings_of(type(owner)).items()
        if declared.effect is not Effect.NONE
        and values[name] != _plain(declared.check(name, declared.default))
    }


def _body(body: Body) -> dict[str, Any]:
    mesh, shapes = body.mesh, body.deform.keys if body.deform else ()
    parts = {
        "kind": body.kind,
        "mesh": array_digest(mesh.vertices, mesh.triangles, mesh.edges, mesh.tets),
        "hooks": [_physical(hook) for hook in body.hooks],
        "deform": [(frame, array_digest(vertices)) for frame, vertices in shapes],
    }
    return _physical(body) | {name: part for name, part in parts.items() if part}


def fingerprint(scene: Scene) -> str:
    """The same for two scenes that move alike. Bodies' names and the end frame do not count."""
    pairs = {"\0".join(pair.materials): _physical(pair) for pair in scene.contact_pairs}
    text = json.dumps([_physical(scene), pairs, [*map(_body, scene.bodies)]], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()
