"""Turns Blender's objects and scenes into the library's."""

from collections.abc import Sequence
from typing import Any

import numpy as np

import pliant
from pliant.errors import about

from . import gravity, meshes, properties
from .poses import Pose

# What plays, whichever solver would bake.
_LIVE: dict[str, Any] = {"solver": "live", "quasistatic": False}


def _check_format(group: Any) -> None:
    if group.format_version > properties.FORMAT_VERSION:
        raise pliant.InputError("its settings were saved by a newer Pliant. Update the extension.")


def describe_body(obj: Any, pose: Pose, metres: float) -> pliant.Body:
    group = obj.pliant
    with about(f'body "{obj.name}"'):
        _check_format(group)
        stretch, mirror, rotation = pose.split()
        modelled = pliant.Mesh(meshes.vertices(obj, pose.mix), meshes.triangles(obj.data))
        mesh = pliant.Mesh(modelled.vertices @ (metres * stretch).T, modelled.triangles)
        names = [group.pin_group, *(entry.name for entry in group.more_pin_groups)]
        pins = meshes.pin_weights(obj, [name for name in names if name])
    return pliant.Body(
        name=obj.name,
        kind=pliant.Kind.SOLID if group.kind == "NONE" else group.kind,
        mesh=mesh,
        scale=mirror,
        rotation=rotation,
        location=metres * pose.matrix[:3, 3],
        pin_weights=np.reshape(pins, (-1, 2)),
        **properties.values(group, properties.BODY_SETTINGS, metres),
    )


def describe_scene(scene: Any, bodies: Sequence[pliant.Body]) -> pliant.Scene:
    metres = properties.metres_a_unit(scene)
    with about(f'scene "{scene.name}"'):
        _check_format(scene.pliant)
        return pliant.Scene(
            bodies=bodies,
            fps=scene.render.fps / scene.render.fps_base,
            frame_start=scene.frame_start,
            frame_end=max(scene.frame_start, scene.frame_end),
            gravity=[gravity.to_si(scene) * scene.use_gravity * entry for entry in scene.gravity],
            **properties.values(scene.pliant, properties.SCENE_SETTINGS, metres) | _LIVE,
        )


def describe_alone(scene: Any, obj: Any) -> pliant.Scene:
    """A scene that holds one object as it stands now."""
    body = describe_body(obj, Pose.of(obj), properties.metres_a_unit(scene))
    return describe_scene(scene, [body])
