"""What the active object would cost, worked out after it changes and not while a panel draws."""

import dataclasses
from typing import Any

import bpy

import pliant

from ..export import members, mesh_faults
from ..export.scene_export import describe_alone
from ..live import warmup
from ..playback import modifier_stack
from ..props import features, setting_values
from ..window.redraw import redraw_sidebars

_SETTLE_SECONDS = 0.2
_latest: dict[str, Any] = {}


def estimate(scene: Any, obj: Any) -> "pliant.Estimate":
    alone = dataclasses.replace(describe_alone(scene, obj), solver=scene.pliant.solver)
    return pliant.estimate(alone)[0]


def _signature(scene: Any, obj: Any) -> tuple[Any, ...]:
    """Cheap to read, and different after an edit that changes the estimate."""
    body, metres = obj.pliant, setting_values.metres_a_unit(scene)
    mesh = obj.data if obj.type == "MESH" else None
    return (
        (obj.name, obj.mode, members.kind_of(scene, obj)),
        mesh and (mesh.session_uid, len(mesh.vertices), len(mesh.edges), len(mesh.polygons)),
        [f"{factor:.4g}" for factor in obj.matrix_world.to_scale()],
        (body.pin_group, body.more_pin_groups.keys(), obj.vertex_groups.keys()),
        (*(getattr(body, name) for name in features.GROUPS), body.fibre_curve_name, body.rest_key),
        [(each.name, each.show_viewport) for each in modifier_stack.leaders(obj)],
        (metres, scene.render.fps, scene.render.fps_base, scene.use_gravity, scene.gravity[:]),
        setting_values.values(body, setting_values.BODY_SETTINGS, metres),
        setting_values.values(scene.pliant, setting_values.SCENE_SETTINGS, metres),
    )


def latest(scene: Any, obj: Any) -> "pliant.Estimate | str | None":
    """The object's last estimate or refusal. One that is out of date is soon replaced."""
    stale = _latest.get("signature") != _signature(scene, obj)
    if stale and not bpy.app.timers.is_registered(refresh):
        bpy.app.timers.register(refresh, first_interval=_SETTLE_SECONDS)
    return _latest["result"] if _latest.get("object") == obj.session_uid else None


def refresh() -> float | None:
    if any(window.screen.is_animation_playing for window in bpy.context.window_manager.windows):
        return _SETTLE_SECONDS
    scene, obj = bpy.context.scene, bpy.context.view_layer.objects.active
    if obj and not warmup.is_ready([obj]):
        return _SETTLE_SECONDS
    if obj and (obj.type == "MESH" or members.is_collider(scene, obj)):
        try:
            result: pliant.Estimate | str = estimate(scene, obj)
        except pliant.PliantError as error:
            result = mesh_faults.noted(error)
        mesh_faults.review(obj)
        _latest.update(object=obj.session_uid, signature=_signature(scene, obj), result=result)
        redraw_sidebars()
    return None


def forget() -> None:
    _latest.clear()
    if bpy.app.timers.is_registered(refresh):
        bpy.app.timers.unregister(refresh)
