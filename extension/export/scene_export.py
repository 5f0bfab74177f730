"""Turns Blender's objects and scenes into the library's, as they stand on one frame."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

import pliant
from pliant.arrays import Array
from pliant.errors import about
from pliant.scene.contact_pair import DEFAULT, GROUND, material_of
from pliant.scene.settings import settings_of

from ..geometry import meshes, shapes, tet_attributes
from ..playback import modifier_stack, start_state
from ..props import features, setting_values, sources, time_range
from . import cloth, gravity, members
from .colliders import Surface, read_pose
from .transforms import Pose, rounded

# What plays, whichever solver would bake.
_LIVE: dict[str, Any] = {"solver": "live"}
# Keys tell the library that the body is rigged or holds gas, so that a later frame may raise it.
NOT_YET_ATTACHED = NOT_YET_INFLATED = pliant.Keys([(0, 0.0)])
_STILL = ("jiggle_weights", "radius_weights", "guides")  # They are those of the start frame.


def label(obj: Any) -> str:
    """How messages name a body or a collider."""
    return f'body "{obj.name_full}"'


def has_pins(kind: str) -> bool:
    return kind.lower() in settings_of(pliant.Body)["pins"].kinds


def read_body(scene: Any, obj: Any, depsgraph: Any) -> Pose:
    with about(label(obj), obj.name_full):
        features.check(scene, obj)
        return Pose.of(obj, depsgraph)


def missing(scene: Any, obj: Any) -> list[str]:
    """What `read_body` would refuse, as far as is quick enough to find while a panel draws."""
    try:
        with about(label(obj), obj.name_full):
            features.check(scene, obj)
    except pliant.InputError as error:
        return [str(error)]
    return []


def _flesh(obj: Any, pose: Pose, to_mesh: Array) -> dict[str, Any]:
    """What its groups, its partner and its curve give the library."""
    found: dict[str, Any] = {**features.painted(obj, shapes.of(obj), pose.weights)}
    if below := features.partner(obj):
        found["glue_to"] = below.name_full
    if obj.pliant.kind == "ROD" and obj.pliant.keep_style:  # The panel's switch decides.
        found["hair"] = obj.pliant.hair
    if scalp := features.scalp(obj):
        found["scalp"] = scalp.name_full
    if "guides" in found:
        found["guides"] = found["guides"][found["guides"][:, 1] > 0, 0].astype(np.int64)
    if pose.spine is not None:
        own = np.linalg.solve(pose.matrix[:3, :3], (pose.spine - pose.matrix[:3, 3]).T)
        found["fibre_curve"] = rounded((to_mesh @ own).T)
    if pose.led is not None and not obj.pliant.attach_stiffness and not obj.pliant.pins_follow:
        found["attach_stiffness"] = NOT_YET_ATTACHED
    return found


def _tets(obj: Any, vertices: Array) -> Array:
    if tet_attributes.has_tets(obj.data) and len(vertices) != len(obj.data.vertices):
        raise pliant.InputError(
            "it has tets of its own, but a modifier above Pliant's changes its vertices. Move that "
            "below, or press Discard Tets."
        )
    return tet_attributes.tets(obj.data, vertices)


def _pins(obj: Any, shape: shapes.Shape) -> list[tuple[int, float]]:
    meshes.check_pins(obj, groups := meshes.pin_groups(obj))
    for name in groups if isinstance(shape, shapes.Remade) else ():
        if not shape.weights([name]) and meshes.pin_weights(obj, [name]):
            raise pliant.InputError(
                f'a modifier above Pliant\'s drops its pin group "{name}". Move that below, or '
                "apply it and paint the group again."
            )
    return shape.weights(groups)


def describe_body(obj: Any, pose: Pose, metres: float) -> pliant.Body:
    """Any kind but a collider."""
    group = obj.pliant
    kind = "SOLID" if group.kind == "NONE" else group.kind
    with about(label(obj), obj.name_full):
        setting_values.check_format(group)
        sources.check_format(obj)
        features.check_pattern(obj)
        stretch, mirror, rotation = pose.split()
        shapes.note(obj, pose.remade)
        shape = shapes.of(obj)
        vertices = pliant.Mesh(pose.vertices(obj)).vertices @ (metres * stretch).T
        vertices = vertices if pose.led is None and not pose.remade else rounded(vertices)
        posed = None
        if pose.unposed is not None:
            posed, vertices = vertices, rounded(pose.unposed @ (metres * stretch).T)
        if kind != "ROD":
            tets = _tets(obj, vertices) if kind == "SOLID" else ()
            mesh = pliant.Mesh(vertices, shape.triangles, tets=tets, uvs=cloth.uvs(obj, shape))
        elif shape.corner_count:
            raise pliant.InputError(
                "it has faces, and a rod is a chain of edges. Delete Only Faces, or use Rod from "
                "Curve."
            )
        else:
            mesh = pliant.Mesh(vertices, edges=shape.edges)
        pins: Any = pose.weights.get("pin_weights")
        if pins is None:
            pins = _pins(obj, shape) if has_pins(kind) else []
        flesh = _flesh(obj, pose, metres * stretch)
        if kind == "CLOTH":
            flesh |= cloth.settings(obj, shape, pose, metres * stretch)
        if start := start_state.read(obj, len(vertices)):
            flesh |= start.mapped(metres * stretch).settings()
        if features.holds_gas(obj) and not group.pressure:
            flesh["pressure"] = NOT_YET_INFLATED
    settings = setting_values.settings_in_use(obj, kind)
    given = setting_values.values(group, settings, metres)
    if "centre_of_mass" in given:  # The mesh has been stretched, and it must go along.
        given["centre_of_mass"] = rounded(stretch @ given["centre_of_mass"])
    flesh = {"pin_weights": np.reshape(pins, (-1, 2))} | flesh
    # The library takes other weights and poses only for what has keys.
    keyed = pose.weights if pose.weights and modifier_stack.repaints(obj) else {}
    flesh |= {name: pliant.Keys([(0, own)]) for name, own in keyed.items() if name not in _STILL}
    return pliant.Body(
        name=obj.name_full,
        kind=pliant.Kind(kind.lower()),
        mesh=mesh,
        scale=mirror,
        rotation=rotation,
        location=rounded(metres * pose.matrix[:3, 3]),
        deform=None if posed is None else pliant.Keys([(0, posed)]),
        **given | flesh,
    )


def describe_collider(obj: Any, surface: Surface, pose: pliant.Pose, metres: float) -> pliant.Body:
    """Standing still in one pose."""
    with about(label(obj), obj.name_full):
        setting_values.check_format(obj.pliant)
    location, rotation, scale = pose.transforms[0]
    is_bent = pose.vertices is not None and not np.array_equal(pose.vertices, surface.mesh.vertices)
    frictions: Any = () if surface.frictions is None else surface.frictions
    if len(frictions) and surface.topology:  # The library takes other weights only for keys.
        frictions = pliant.Keys([(0, frictions)])
    return pliant.Body(
        name=obj.name_full,
        kind=pliant.Kind.COLLIDER,
        friction_weights=frictions,
        mesh=surface.mesh,
        deform=pliant.Keys([(0, pose.vertices)]) if is_bent else None,
        scale=scale,
        rotation=rotation,
        location=location,
        **setting_values.values(obj.pliant, setting_values.settings_for("COLLIDER"), metres),
    )


def contact_pairs(scene: Any) -> list[pliant.ContactPair]:
    return [
        pliant.ContactPair(
            materials=(row.first, row.second),
            **setting_values.values(row, setting_values.PAIR_SETTINGS, 1),
        )
        for row in scene.pliant.contact_pairs
    ]


def world_settings(scene: Any) -> dict[str, Any]:
    """Those of a `pliant.Scene`, with the solver that bakes."""
    metres, pull = setting_values.metres_a_unit(scene), gravity.to_si(scene) * scene.use_gravity
    setting_values.check_format(scene.pliant)
    return {
        "fps": setting_values.fps(scene),
        "frame_start": time_range.first(scene),
        "frame_end": time_range.last(scene),
        "gravity": [pull * setting_values.as_typed(entry) for entry in scene.gravity],
        **setting_values.values(scene.pliant, setting_values.scene_settings(scene), metres),
    }


def describe_scene(scene: Any, bodies: Sequence[pliant.Body]) -> pliant.Scene:
    """For Live, which may leave bodies out, and so their contact pairs too."""
    present = {DEFAULT, GROUND, *map(material_of, bodies)}
    with about(f'scene "{scene.name}"'):
        pairs = [pair for pair in contact_pairs(scene) if present.issuperset(pair.materials)]
        return pliant.Scene(bodies=bodies, contact_pairs=pairs, **world_settings(scene) | _LIVE)


def unglued(body: pliant.Body) -> pliant.Body:
    return dataclasses.replace(body, glue_to="", scalp="") if body.glue_to or body.scalp else body


def describe_alone(scene: Any, obj: Any) -> pliant.Scene:
    """A scene that holds one object as it stands now."""
    metres, depsgraph = setting_values.metres_a_unit(scene), bpy.context.evaluated_depsgraph_get()
    if not members.is_collider(scene, obj):
        with about(label(obj), obj.name_full):
            start = Pose.of(obj, depsgraph)
        return describe_scene(scene, [unglued(describe_body(obj, start, metres))])
    with about(label(obj), obj.name_full):
        if not (surface := Surface.of(obj, depsgraph, metres)):
            raise pliant.InputError("it has no faces to collide with. Give it a Shape, or faces.")
        pose = read_pose(obj, depsgraph, metres, surface)
    return describe_scene(scene, [describe_collider(obj, surface, pose, metres)])
