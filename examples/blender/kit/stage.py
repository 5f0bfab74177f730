"""The set: a backdrop, lights, a camera and materials."""

import math

import bpy
import numpy as np
from mathutils import Vector

from . import shapes

STEEL, WOOD, CHINA, INK = "#aeb6c2", "#c98f55", "#f6f3ec", "#15151c"


def set_up(*, frames, backdrop, look_at, width, turn=0, tilt=18):
    """Dresses the current scene for a subject `width` metres across. Angles are in degrees."""
    scene = bpy.context.scene
    scene.frame_end, scene.render.fps = frames, 24
    scene.pliant.ground = True
    scene.render.engine, scene.cycles.samples = "CYCLES", 16
    scene.render.resolution_x, scene.render.resolution_y = 1200, 900
    scene.view_settings.view_transform = "Khronos PBR Neutral"
    scene.world = bpy.data.worlds.new("Sky")
    _shader(scene.world, "BACKGROUND").inputs["Color"].default_value = (0.42, 0.43, 0.46, 1)
    _backdrop(backdrop, width).rotation_euler.z = math.radians(turn)

    def aim(name, data, turn, tilt, distance):
        obj = shapes.link(name, data)
        obj.rotation_euler = (math.radians(90 - tilt), 0, math.radians(turn))
        obj.location = Vector(look_at) + obj.rotation_euler.to_matrix().col[2] * distance * width
        return obj

    camera = bpy.data.cameras.new("Camera")
    camera.lens, camera.display_size, camera.clip_start = 72, width / 4, width / 50
    scene.camera = aim("Camera", camera, turn, tilt, 2)
    for name, around, above, watts in (("Key", -45, 50, 62), ("Rim", 115, 40, 30)):
        light = bpy.data.lights.new(name, "AREA")
        light.energy, light.size = watts * width**2, 1.3 * width
        aim(name, light, turn + around, above, 2.5)
    return scene


def _backdrop(colour, width):
    """Pliant's ground is not drawn, so this floor stands for it. It curves up into a wall."""
    bend = [(2 + 2 * math.sin(a), 2 - 2 * math.cos(a)) for a in np.linspace(0, math.pi / 2, 12)]
    side = [(-5, 0), *bend, (4, 5)]
    points = width * np.array([[(x, y, z) for x in (-6, 6)] for y, z in side])
    floor = shapes.sheet("Backdrop", points, material("Backdrop", colour, roughness=0.9))
    floor.hide_select = True
    return floor


def _shader(block, kind):
    if not block.node_tree:  # From Blender 5 on, it has one from the start.
        block.use_nodes = True
    return next(node for node in block.node_tree.nodes if node.type == kind)


def material(name, colour, *, roughness=0.45, metallic=0, clear=0):
    """`colour` is sRGB, as in "#ff8800". It shows in Solid shading too."""
    srgb = np.frombuffer(bytes.fromhex(colour[1:]), np.uint8) / 255
    linear = np.where(srgb < 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)
    made = bpy.data.materials.new(name)
    made.diffuse_color, made.roughness, made.metallic = (*linear, 1), roughness, metallic
    inputs = _shader(made, "BSDF_PRINCIPLED").inputs
    inputs["Base Color"].default_value = made.diffuse_color
    inputs["Roughness"].default_value, inputs["Metallic"].default_value = roughness, metallic
    inputs["Transmission Weight"].default_value, inputs["IOR"].default_value = clear, 1.4
    return made


def steel():
    return material("Steel", STEEL, roughness=0.3, metallic=0.9)


def made_of(obj, recipe):
    """Gives a body the values of a real material, such as "JELLY". Returns its settings."""
    select(obj)
    bpy.ops.pliant.apply_recipe(recipe=recipe)
    return obj.pliant


def look_through_camera():
    for area in bpy.context.window.screen.areas:
        if area.type == "VIEW_3D":
            area.spaces.active.region_3d.view_perspective = "CAMERA"


def select(*objects):
    layer = bpy.context.view_layer
    layer.update()
    for obj in layer.objects:
        obj.select_set(obj in objects)
    layer.objects.active = objects[0]
