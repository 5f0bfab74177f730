"""The meshes that Blender shows for a text, a curve, a metaball, an instancer or a groom."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import compress
from typing import Any

import bmesh
import bpy
import numpy as np

from pliant.arrays import Array
from pliant.geometry.topology import borders
from pliant.scene.fingerprint import array_digest

from . import grooms, meshes

_CRACK = 1e-6  # Of a mesh's size.
_FLAT = 1e-6  # How far the sum of two unit normals may fall short of 2 in one plane.
_LOOKS = (("material_index", np.int32), ("use_smooth", np.bool_))  # Of each face.


@dataclass(frozen=True, eq=False)
class Piece:
    """It holds Blender data, so it must not outlive a handler's or an operator's call."""

    digest: str  # Of its mesh and its materials.
    matrix: Array  # From its space to that of the object that shows it.
    template: Any  # The object that it is an instance of.


def _materials(shown: Any) -> list[Any]:
    return [slot.material and slot.material.original for slot in shown.material_slots]


def _digest(shown: Any) -> str:
    mesh = shown.data
    arrays = [meshes.read(mesh.vertices, "co", np.float32), meshes.uvs(mesh)]
    arrays += [meshes.read(mesh.polygons, name, dtype, 1) for name, dtype in _LOOKS]
    for group in shown.vertex_groups:
        arrays.append(np.array(meshes.memberships(mesh, {group.index})))
    names = [each and each.name_full for each in (*_materials(shown), *mesh.materials)]
    text = repr((names, shown.vertex_groups.keys(), meshes.topology(mesh)))
    return array_digest(*arrays, np.frombuffer(text.encode(), np.uint8))


def _instances(sources: Collection[Any], depsgraph: Any) -> Iterator[tuple[Any, Any]]:
    """Blender shows the surface of a text, a curve or a metaball as an instance too."""
    for instance in depsgraph.object_instances:
        is_mesh = instance.is_instance and instance.object.type == "MESH"
        if is_mesh and not instance.particle_system and instance.object.data.polygons:
            source = instance.parent.original
            if source in sources and not grooms.is_groom(source):
                yield source, instance


def read(sources: Collection[Any], depsgraph: Any) -> dict[Any, list[Piece]]:
    """By source. One that is hidden, or has no size, has none."""
    found: dict[Any, list[Piece]] = {source: [] for source in sources}
    digests: dict[tuple[int, Any], str] = {}
    for source in filter(grooms.is_groom, found):
        if (shown := source.evaluated_get(depsgraph)).is_evaluated and len(shown.data.points):
            found[source].append(Piece(grooms.digest(shown.data), np.eye(4), source))
    for source, instance in _instances(found, depsgraph):
        shown, template = instance.object, instance.instance_object.original
        if (key := (shown.data.as_pointer(), template)) not in digests:
            digests[key] = _digest(shown)
        outer = np.array(instance.parent.matrix_world, np.float64)
        if np.isfinite(outer).all() and np.linalg.det(outer):
            matrix = np.linalg.solve(outer, np.array(instance.matrix_world, np.float64))
            found[source].append(Piece(digests[key], matrix, template))
    return found


@contextmanager
def _editing(mesh: Any) -> Iterator[Any]:
    edited = bmesh.new()
    try:
        edited.from_mesh(mesh)
        yield edited
        edited.to_mesh(mesh)
    finally:
        edited.free()


def _even_out(mesh: Any) -> None:
    """Blender fills a cap with slivers, whose long edges make contact slow. Its shape is kept."""
    edges = meshes.read(mesh.loops, "edge_index", np.int32, 1)[:, 0]
    sizes = meshes.read(mesh.polygons, "loop_total", np.int32, 1)[:, 0]
    normals = meshes.read(mesh.polygons, "normal", np.float32).repeat(sizes, axis=0)
    sums = np.zeros((len(mesh.edges), 3))
    np.add.at(sums, edges, normals)
    is_flat = np.linalg.norm(sums, axis=1) > 2 - _FLAT
    with _editing(mesh) as edited:
        flat = [*compress(edited.edges, is_flat.tolist())]
        bmesh.ops.beautify_fill(edited, faces=edited.faces, edges=flat)


def _weld(mesh: Any) -> None:
    """Blender leaves the caps of a text or a curve apart from its sides. Their rims stay sharp."""
    if not len(rims := borders(meshes.triangles(mesh))):
        return
    is_sharp = meshes.read(mesh.edges, "use_edge_sharp", np.bool_, 1)[:, 0]
    mesh.edges.foreach_set("use_edge_sharp", is_sharp | meshes.is_among(meshes.edges(mesh), rims))
    size = np.ptp(meshes.read(mesh.vertices, "co", np.float32), axis=0).max()
    with _editing(mesh) as edited:
        bmesh.ops.remove_doubles(edited, verts=edited.verts, dist=_CRACK * size)


def copied(source: Any, depsgraph: Any, wanted: dict[int, str]) -> dict[str, Any]:
    """New meshes by digest, given the digests of some pieces by their places in its list."""
    if grooms.is_groom(source):
        return {wanted[0]: grooms.as_mesh(source.evaluated_get(depsgraph).data)}
    made: dict[str, Any] = {}
    for place, (_, instance) in enumerate(_instances([source], depsgraph)):
        if place in wanted and wanted[place] not in made:
            mesh = made[wanted[place]] = bpy.data.meshes.new_from_object(instance.object)
            for at, material in enumerate(_materials(instance.object)[: len(mesh.materials)]):
                mesh.materials[at] = material or mesh.materials[at]
            if instance.instance_object.original.type in ("CURVE", "FONT", "SURFACE"):
                _weld(mesh)
                _even_out(mesh)
    return made
