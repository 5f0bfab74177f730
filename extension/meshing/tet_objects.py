"""New objects whose vertices are all the nodes of a tet mesh."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy
import numpy as np

import pliant
from pliant.arrays import Array, arange
from pliant.errors import about

from ..bake import attachment
from ..export import members
from ..export.scene_export import label
from ..export.transforms import Pose
from ..geometry import meshes, tet_attributes
from ..playback import helper_objects, modifier_stack, stack_output
from ..props import features, setting_values, sources
from . import splitting

if TYPE_CHECKING:
    from pliant.model.meshing.mesher import Meshed

SETTINGS = ("resolution", "keep_surface", "quality_passes", "meshing_seconds")


def imported(context: Any, path: Path) -> Any:
    """The file's numbers are taken as metres."""
    given = pliant.load_mesh(path)
    if not len(given.tets):
        raise pliant.InputError(
            f"{path}: it holds no tetrahedra. Import it as a surface, then press Make Tets."
        )
    mesh = bpy.data.meshes.new(path.stem)
    points = given.vertices / setting_values.metres_a_unit(context.scene)
    mesh.from_pydata(points.tolist(), [], given.triangles.tolist())
    obj = bpy.data.objects.new(path.stem, mesh)
    context.collection.objects.link(obj)
    return _as_solid(obj, given.tets)


def _as_solid(obj: Any, tets: Array) -> Any:
    tet_attributes.store(obj.data, tets)
    obj.data.update()
    obj.pliant.kind, obj.pliant.meshing = "SOLID", "CONFORMING"
    return obj


@dataclass(frozen=True, eq=False)
class Source:
    """A surface as it stands now. It holds no Blender data, so a thread can mesh it."""

    body: pliant.Body
    vertices: Array  # In the object's own space.
    to_metres: Array

    @staticmethod
    def of(scene: Any, obj: Any) -> Source:
        metres = setting_values.metres_a_unit(scene)
        with about(label(obj), obj.name_full):
            setting_values.check_format(obj.pliant)
            if obj.library or obj.override_library or obj.data.library:
                raise pliant.InputError("it is linked from another file. Make it local first.")
            pose = Pose.of(obj, depsgraph := bpy.context.evaluated_depsgraph_get())
            surface = stack_output.applied(obj, depsgraph)
            points, triangles = (
                meshes.read(surface.vertices, "co", np.float32),
                meshes.triangles(surface),
            )
            bpy.data.meshes.remove(surface)
            is_own = not modifier_stack.applicable(obj)
            own = pliant.Mesh(meshes.vertices(obj, pose.mix) if is_own else points).vertices
            to_metres = metres * pose.split()[0]
            mesh = pliant.Mesh(own @ to_metres.T, triangles)
        declared = {name: setting_values.BODY_SETTINGS[name] for name in SETTINGS}
        settings = setting_values.values(obj.pliant, declared, metres)
        body = pliant.Body(name=obj.name_full, kind=pliant.Kind.SOLID, mesh=mesh, **settings)
        return Source(body, own, to_metres)


def with_tets(scene: Any, obj: Any, source: Source, meshed: Meshed) -> Any:
    """A copy of the object that has the tets and takes its place. Its own mesh is not touched."""
    mesh = stack_output.applied(obj, bpy.context.evaluated_depsgraph_get())
    polygons = meshes.read(mesh.loop_triangles, "polygon_index", np.int32, 1)[:, 0]
    made = obj.copy()
    made.data = mesh
    made.pop(sources.STAND_IN, None)
    made.name = mesh.name = f"{obj.name} Tets"
    helper_objects.detach(made)
    for modifier in modifier_stack.applicable(obj):
        made.modifiers.remove(made.modifiers[modifier.name])
    made.shape_key_clear()  # They would move the surface and leave the interior behind.
    count = len(source.vertices)
    added = np.linalg.solve(source.to_metres, meshed.mesh.vertices[count:].T).T
    points = np.concatenate([source.vertices, added])
    mesh.vertices.add(len(added))
    mesh.vertices.foreach_set("co", points.astype(np.float32).ravel())
    if len(meshed.split):
        splitting.split_faces(made, meshed, polygons[meshed.parents])
    _weigh_interior(made, meshed, count)
    for collection in obj.users_collection:
        collection.objects.link(made)
    made.pliant.body_id = 0
    for layer in bpy.data.objects:
        if layer.pliant.glue_to == obj and not layer.library:
            layer.pliant.glue_to = made
    _retire(scene, obj)
    return _as_solid(made, meshed.mesh.tets)


def _weigh_interior(obj: Any, meshed: Meshed, count: int) -> None:
    """In the groups of bones and of painted settings, each takes the nearest vertex's weight."""
    from pliant.geometry.nearest import nearest

    armatures = (each.object for each in obj.modifiers if each.type == "ARMATURE" and each.object)
    names = {bone.name for armature in armatures for bone in armature.data.bones}
    names |= {getattr(obj.pliant, name) for name in features.GROUPS}
    if not (wanted := {group.index for group in obj.vertex_groups if group.name in names}):
        return
    x, outer = meshed.mesh.vertices, np.unique(meshed.faces)
    inner = np.setdiff1d(arange(count, len(x)), outer)
    # Blender has no bulk access to weights.
    for node, donor in zip(
        inner.tolist(), outer[nearest(x[outer], x[inner])].tolist(), strict=True
    ):
        for group, weight in [(m.group, m.weight) for m in obj.data.vertices[donor].groups]:
            if group in wanted:
                obj.vertex_groups[group].add([node], weight, "REPLACE")


def _retire(scene: Any, obj: Any) -> None:
    """Two bodies in one place would collide, and two surfaces there would both render."""
    helper_objects.detach(obj)
    members.uncollect(scene, obj)
    for each in bpy.data.scenes:
        attachment.drop(each, obj)
    obj.pliant.kind, obj.hide_render = "NONE", True
    obj.select_set(False)
    obj.hide_set(True)
