"""Pours thirty texts, and thirty instances, into a glass with Blender's own playback."""

import bpy
import numpy as np

from tools.window.driving import adapter, check, in_viewport, redrawn
from tools.window.panels import select
from tools.window.timing import empty_scene, look, open_panels, play, prepare, scene

_LAYERS, _TURNS = np.divmod(np.arange(30), 6)
_ANGLES = 2 * np.pi * _TURNS / 6 + _LAYERS
PLACES = np.column_stack([0.19 * np.cos(_ANGLES), 0.19 * np.sin(_ANGLES), 0.7 + 0.18 * _LAYERS])


def set_a_glass(name):
    yield from empty_scene(name, 60)
    scene().pliant.ground = False
    turn = np.exp(2j * np.pi * np.arange(32) / 32)
    rims = [(0.3 * each.real, 0.3 * each.imag, z) for z in (0, 0.6) for each in turn]
    walls = [(k, (k + 1) % 32, 32 + (k + 1) % 32, 32 + k) for k in range(32)]
    mesh = bpy.data.meshes.new("Glass")
    mesh.from_pydata(rims, [], [range(31, -1, -1), *walls])
    scene().collection.objects.link(glass := bpy.data.objects.new(f"Glass of {name}", mesh))
    glass.pliant.kind, glass.display_type = "COLLIDER", "WIRE"
    look((0.25, 0, 0.4), 2.2)
    return glass


def pour(sources, picture):
    select(sources[0].name)
    for source in sources:
        source.select_set(True)
    yield from prepare()
    yield from play(48)
    bodies = [obj for obj in scene().objects if obj.type == "MESH" and obj.pliant.kind == "SOLID"]
    bodies = [obj for obj in bodies if obj not in sources]
    with in_viewport():
        shapes = [*map(adapter("examples.blender.kit.checks").shown, bodies)]
    kept = [points for points in shapes if np.hypot(*points.mean(axis=0)[:2]) < 0.3]
    points = np.concatenate(kept)
    check("thirty bodies play", len(bodies) == 30, len(bodies))
    check("few bounce out", len(kept) >= 27 and np.hypot(*points.T[:2]).max() < 0.32, len(kept))
    heights = points[:, 2].min(), points[:, 2].max()
    check("they pile up on its floor", abs(heights[0]) < 0.005 and 0.1 < heights[1] < 0.6, heights)
    yield from redrawn(picture)


def pour_texts():
    yield from set_a_glass("Texts")
    texts = []
    for letter, place in zip("ABCDEFGHIJKLMNOPQRSTUVWXYZ2345", PLACES, strict=True):
        with in_viewport():
            bpy.ops.object.text_add(location=place, rotation=(place[2], 0, 0))
            texts.append(bpy.context.object)
        font = texts[-1].data
        font.body, font.size, font.extrude = letter, 0.2, 0.02
        font.align_x = font.align_y = "CENTER"
    yield from pour(texts, "poured-texts")


def pour_instances():
    glass = yield from set_a_glass("Instances")
    mesh = bpy.data.meshes.new("Points")
    mesh.from_pydata(PLACES.tolist(), [], [])
    scene().collection.objects.link(points := bpy.data.objects.new("Points", mesh))
    with in_viewport():
        bpy.ops.mesh.primitive_cube_add(size=0.12, location=(0, 0, 0))
        bpy.context.object.parent, points.instance_type = points, "VERTS"
    yield from pour([points], "poured-instances")
    select(glass.name)
    yield from redrawn("glass")


STEPS = (open_panels, pour_texts, pour_instances)
