"""The materials of false colour. They are set by Geometry Nodes, so they fill none of the slots.

Solid shading shows one colour a material, so the scale is cut into bands with a material each. In
a render every one of them gives off the exact colour.
"""

from typing import Any

import bpy
import numpy as np
from mathutils import Color

from pliant.preview.false_colour import STOPS, colours_at

from ..playback import modifier_stack
from ..playback.node_tree import Builder

PLACE = "pliant_false_colour"  # The attribute that holds the place along the scale, from 0 to 1.
BANDS = 15
_BAND = "pliant_band"


def _linear(colour: Any) -> tuple[float, ...]:
    return (*Color(colour).from_srgb_to_scene_linear(), 1.0)


def _new_material(band: int) -> Any:
    material = bpy.data.materials.new(f".Pliant false colour {band}")
    material[modifier_stack.MARK], material[_BAND] = True, band
    material.diffuse_color = _linear(colours_at(np.array([band / (BANDS - 1)]))[0])
    material.roughness = 1
    if not material.node_tree:  # From Blender 5.0 it always has one.
        material.use_nodes = True
    material.node_tree.nodes.clear()
    build = Builder(material.node_tree)
    place = build.add("ShaderNodeAttribute", attribute_name=PLACE)[2]
    colour = build.add("ShaderNodeValToRGB", {0: place})[0]
    stops = colour.node.color_ramp.elements
    for position in np.linspace(0, 1, len(STOPS))[1:-1]:
        stops.new(position)
    for stop, value in zip(stops, STOPS, strict=True):
        stop.color = _linear(value)
    build.add("ShaderNodeOutputMaterial", {0: build.add("ShaderNodeEmission", {0: colour})[0]})
    return material


def painted(build: Builder, mesh: Any) -> Any:
    """Each face in the band that its `PLACE` lies in."""
    made = {each[_BAND]: each for each in bpy.data.materials if _BAND in each and not each.library}
    place = build.attribute(PLACE)
    for band in range(BANDS):
        is_reached = build.math("GREATER_THAN", place, (band - 0.5) / (BANDS - 1))
        material = made.get(band) or _new_material(band)
        inputs: dict[str | int, Any] = {0: mesh, "Selection": is_reached, "Material": material}
        mesh = build.add("GeometryNodeSetMaterial", inputs)[0]
    return mesh
