"""What the active object would cost, worked out after it changes and not while a panel draws."""

import dataclasses
from typing import Any

import bpy

import pliant

from ..export import members, mesh_faults
from ..export.scene_export import describe_alone
from ..geometry import meshes, weight_names
from ..live import warmup
from ..playback import modifier_stack
from ..props import features, setting_values
from ..staleness import digests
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
        (obj.session_uid, obj.name, obj.mode, members.kind_of(scene, obj)),
        mesh and (mesh.session_uid, len(mesh.vertices), len(mesh.edges), len(mesh.polygons)),
        [f"{factor:.4g}" for factor in obj.matrix_world.to_scale()],
        (body.pin_group, body.more_pin_groups.keys(), weight_names.offered(obj)),
        body.start_state and body.start_state.session_uid,
        (*(getattr(body, name) for name in features.GROUPS), body.fibre_curve_name, body.rest_key),
        [(each.name, each.show_viewport) for each in modifier_stack.leaders(obj)],
        (metres, scene.render.fps, scene.render.fps_base, scene.use_gravity, scene.gravity[:]),
        setting_values.values(body, setting_values.BODY_SETTINGS, metres),
        setting_values.values(scene.pliant, setting_values.SCENE_SETTINGS, metres),
    )


def latest(scene: Any, obj: Any) -> "pliant.Estimate | str | None":
    """The object's estimate or refusal. None if it may be out of date: a new one soon follows."""
    if _latest.get("signature") == _signature(scene, obj) and not _latest["is_edited"]:
        return _latest["result"]
    if not bpy.app.timers.is_registered(refresh):
        bpy.app.timers.register(refresh, first_interval=_SETTLE_SECONDS)
    return None


def note_edits(depsgraph: Any) -> None:
    """A moved vertex or a painted weight is in no signature."""
    if _latest:
        edits = (u for u in depsgraph.updates if u.is_updated_geometry or u.is_updated_transform)
        edited = {edit.id.original.session_uid for edit in edits}
        _latest["is_edited"] |= not edited.isdisjoint(_latest["sources"])


def doubt() -> None:
    """After an undo, which may have changed anything."""
    if _latest:
        _latest["is_edited"] = True


def refresh() -> float | None:
    if any(window.screen.is_animation_playing for window in bpy.context.window_manager.windows):
        return _SETTLE_SECONDS
    scene, obj = bpy.context.scene, bpy.context.view_layer.objects.active
    if obj and not warmup.is_ready([obj]):
        return _SETTLE_SECONDS
    if obj and (obj.type == "MESH" or members.is_collider(scene, obj)):
        _renew(scene, obj)
        redraw_sidebars()
    return None


def _renew(scene: Any, obj: Any) -> None:
    """Blender also reports Live's own writes as edits, and those leave the sketch as it was."""
    signature, (sketch, sources) = _signature(scene, obj), digests.of_object(obj)
    if obj.type == "MESH" and obj.pliant.kind == "NONE":  # Its sketch is a collider's.
        groups = [name for name in meshes.pin_groups(obj) if weight_names.exists(obj, name)]
        sketch["pins"] = repr(meshes.pin_weights(obj, groups))
    if (_latest.get("signature"), _latest.get("sketch")) != (signature, sketch):
        try:
            _latest["result"] = estimate(scene, obj)
        except pliant.PliantError as error:
            _latest["result"] = mesh_faults.noted(error)
        mesh_faults.review(obj)
    _latest.update(signature=signature, sketch=sketch, sources=sources, is_edited=False)


def forget() -> None:
    _latest.clear()
    if bpy.app.timers.is_registered(refresh):
        bpy.app.timers.unregister(refresh)
