"""Hair Curves, made and read."""

import bpy
import numpy as np

from . import shapes


def hair_curves(name, strands, surface, material, radius=2e-4):
    """A child of its surface, in whose space the strands are."""
    curves = bpy.data.hair_curves.new(name)
    curves.add_curves([strands.shape[1]] * len(strands))
    curves.position_data.foreach_set("vector", strands.astype(np.float32).ravel())
    radii = np.tile(np.linspace(radius, 0.4 * radius, strands.shape[1]), len(strands))
    curves.attributes.new("radius", "FLOAT", "POINT").data.foreach_set("value", radii)
    # Blender would work out twelve more points between each two, on every frame.
    resolution = curves.attributes.new("resolution", "INT", "CURVE")
    resolution.data.foreach_set("value", np.ones(len(strands), np.int32))
    curves.materials.append(material)
    obj = shapes.link(name, curves)
    obj.parent = curves.surface = surface
    return obj


def shown(obj):
    """Its points in the world, after all its modifiers."""
    evaluated = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    points = np.empty((len(evaluated.data.points), 3), np.float32)
    evaluated.data.position_data.foreach_get("vector", points.ravel())
    matrix = np.array(evaluated.matrix_world)
    return points @ matrix[:3, :3].T + matrix[:3, 3]
