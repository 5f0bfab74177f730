"""Meshes from a few numbers. Lengths are in metres."""

from itertools import pairwise

import bmesh
import bpy
import numpy as np
from mathutils import Matrix


def link(name, data, location=(0, 0, 0)):
    obj = bpy.data.objects.new(name, data)
    obj.location = location
    bpy.context.scene.collection.objects.link(obj)
    return obj


def _finish(name, made, material, location):
    mesh = bpy.data.meshes.new(name)
    made.to_mesh(mesh)
    made.free()
    mesh.materials.append(material)
    mesh.shade_smooth()
    mesh.set_sharp_from_angle(angle=np.radians(50))
    return link(name, mesh, location)


def _quads(points, *, closed):
    made = bmesh.new()
    rows = [[made.verts.new(point) for point in row] for row in points]
    for below, above in pairwise(rows):
        for at in range(0 if closed else 1, len(below)):
            made.faces.new((below[at - 1], below[at], above[at], above[at - 1]))
    return made


def sheet(name, points, material, location=(0, 0, 0)):
    """Quads between `points`, which is (rows, columns, 3)."""
    return _finish(name, _quads(points, closed=False), material, location)


def grid(width, depth, columns, rows):
    """The points of a level sheet of so many quads."""
    x, y = np.meshgrid(np.linspace(-0.5, 0.5, columns + 1), np.linspace(-0.5, 0.5, rows + 1))
    return np.stack([width * x, depth * y, 0 * x], axis=-1)


def lathe(name, profile, material, location=(0, 0, 0), *, sides=32, flutes=0, axis="Z"):
    """Turns (radius, height) pairs about an axis. A radius of 0 closes an end."""
    radius, height = np.array(profile).T[:, :, None]
    angle = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    radius = radius * (0.84 + 0.16 * abs(np.cos(flutes * angle / 2)))
    points = np.stack([radius * np.cos(angle), radius * np.sin(angle), height + 0 * angle], -1)
    made = _quads(np.roll(points, "ZXY".index(axis), axis=-1), closed=True)
    bmesh.ops.remove_doubles(made, verts=made.verts, dist=1e-6)
    return _finish(name, made, material, location)


def cylinder(name, radius, length, material, location=(0, 0, 0), *, axis="Z"):
    """From its origin along an axis."""
    profile = [(0, 0), (radius, 0), (radius, length), (0, length)]
    obj = lathe(name, profile, material, location, axis=axis)
    return rounded(obj, min(radius, abs(length)) / 5)


def box(name, size, material, location=(0, 0, 0), *, cuts=0):
    made = bmesh.new()
    bmesh.ops.create_cube(made, size=1, matrix=Matrix.Diagonal((*size, 1)))
    bmesh.ops.subdivide_edges(made, edges=made.edges, cuts=cuts, use_grid_fill=True)
    return _finish(name, made, material, location)


def ball(name, radius, material, location=(0, 0, 0)):
    made = bmesh.new()
    bmesh.ops.create_icosphere(made, subdivisions=3, radius=radius)
    return _finish(name, made, material, location)


def clay(name, strokes, material, *, detail):
    """One smooth skin over strokes, each of them (x, y, z, radius) points to sweep a ball along."""
    made, one = bmesh.new(), bpy.data.meshes.new(name)
    for stroke in map(np.array, strokes):
        lengths = np.linalg.norm(np.diff(stroke[:, :3], axis=0, prepend=stroke[:1, :3]), axis=1)
        stops = np.cumsum(lengths / stroke[:, 3])  # In radii.
        along = np.linspace(0, stops[-1], int(3 * stops[-1]) + 1)
        for *centre, radius in np.transpose([np.interp(along, stops, each) for each in stroke.T]):
            place, fineness = Matrix.Translation(centre), 4 if radius > 6 * detail else 2
            alone = bmesh.new()  # The operator's time grows with all that its mesh holds.
            bmesh.ops.create_icosphere(alone, subdivisions=fineness, radius=radius, matrix=place)
            alone.to_mesh(one)
            made.from_mesh(one)
    bpy.data.meshes.remove(one)
    obj = _finish(name, made, material, (0, 0, 0))
    obj.modifiers.new("Fuse", "REMESH").voxel_size = detail
    obj.modifiers.new("Smooth", "SMOOTH").iterations = 6
    _apply(obj)
    obj.data.shade_smooth()
    return obj


def _apply(obj):
    rough = obj.data
    obj.data = bpy.data.meshes.new_from_object(
        obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    )
    obj.modifiers.clear()
    bpy.data.meshes.remove(rough)
    obj.data.name = obj.name


def rounded(obj, radius):
    """Bevels its edges with a modifier. Pinned below Pliant's, that changes only what is shown."""
    bevel = obj.modifiers.new("Bevel", "BEVEL")
    bevel.width, bevel.segments, bevel.harden_normals = radius, 3, True
    bevel.use_pin_to_last = True
    obj.data.shade_smooth()
    return obj


def smoothed(obj):
    """Likewise, so a light mesh can be simulated and a fine one shown."""
    modifier = obj.modifiers.new("Subdivision", "SUBSURF")
    modifier.levels, modifier.render_levels = 1, 2
    modifier.use_pin_to_last = True
    return obj


def join(obj, *parts):
    """Pliant's cage holds overlapping shells together, so eyes can be part of a body."""
    meshes = [part.data for part in parts]
    bpy.context.view_layer.update()
    with bpy.context.temp_override(active_object=obj, selected_editable_objects=[obj, *parts]):
        bpy.ops.object.join()
    bpy.data.batch_remove(meshes)
    return obj


def colour(obj, material, where):
    """Gives a second material to the faces for whose centres `where(x, y, z)` is true."""
    mesh = obj.data
    mesh.materials.append(material)
    chosen = where(*np.transpose([face.center for face in mesh.polygons]))
    for face in np.flatnonzero(chosen):
        mesh.polygons[face].material_index = len(mesh.materials) - 1


def curve(name, points):
    """A poly curve."""
    data = bpy.data.curves.new(name, "CURVE")
    data.dimensions, spline = "3D", data.splines.new("POLY")
    spline.points.add(len(points) - 1)
    for point, place in zip(spline.points, points, strict=True):
        point.co = (*place, 1)
    return link(name, data)
