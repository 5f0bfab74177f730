"""Directs a few shots with Blender's own playback: start states, time, takes and stand-ins."""

import bpy
import numpy as np
from mathutils import Euler

from tools.window.driving import (
    adapter,
    check,
    in_viewport,
    open_sidebar,
    redrawn,
    until,
    viewport,
    window,
)
from tools.window.panels import every_panel, select

OPEN = {"PLIANT_PT_scene", "PLIANT_PT_motion"}


def scene():
    return window().scene


def shown(name):
    with in_viewport():
        checks = adapter("examples.blender.kit.checks")
        return checks.shown(checks.find(name))


def press(operator, **options):
    with in_viewport():
        return getattr(bpy.ops.pliant, operator)("INVOKE_DEFAULT", True, **options)


def play(last):
    scene().frame_set(scene().frame_start)
    with in_viewport():
        bpy.ops.screen.animation_play()
    yield from until(lambda: scene().frame_current >= last, 300)
    with in_viewport():
        bpy.ops.screen.animation_cancel(restore_frame=False)
    scene().frame_set(last)


def prepare():
    press("prepare")
    yield from until(lambda: not adapter("live.prepare_batch").Batch.current, 900)


def bake():
    takes = len(scene().pliant.takes)
    press("bake")
    yield from until(lambda: len(scene().pliant.takes) > takes, 900)


def look(at, distance):
    view = viewport().spaces.active.region_3d
    view.view_perspective, view.view_location, view.view_distance = "PERSP", at, distance
    view.view_rotation = Euler((1.35, 0, 0.3)).to_quaternion()


def without_body_panel(picture):
    """It would push the others off the screen."""
    objects = window().view_layer.objects
    active, objects.active = objects.active, None
    yield from redrawn(picture)
    objects.active = active


def empty_scene(name, last):
    window().scene = bpy.data.scenes.new(name)
    scene().frame_end, scene().pliant.ground = last, True
    yield 0.3


def open_panels():
    panels = every_panel()
    for panel in reversed(panels):
        bpy.utils.unregister_class(panel)
    for panel in panels:
        if panel.__name__ in OPEN or panel.bl_label in ("Bake", "Character", "Jiggle"):
            panel.bl_options = getattr(panel, "bl_options", set()) - {"DEFAULT_CLOSED"}
        bpy.utils.register_class(panel)
    yield from open_sidebar()
    yield from until(lambda: adapter("live.warmup").progress() is None, 1800)


def start_dressed():
    press("open_demo", demo="SEWN_DRESS")
    select("Dress")
    look((0.35, 0, 1), 3)
    scene().pliant.pre_roll = 72
    yield from play(4)
    scene().frame_set(1)
    check("the pre-roll has sewn it", abs(shown("Dress")[:, 1]).min() < 0.01)
    yield from without_body_panel("pre-roll")
    scene().pliant.pre_roll = 0
    yield from play(70)
    settled = shown("Dress")
    press("start_from_frame")
    yield from redrawn("start-state")
    yield from without_body_panel("time")
    check("it went to the start frame", scene().frame_current == 1)
    check("and shows the state", abs(shown("Dress") - settled).max() < 1e-4)
    yield from play(3)
    check("it plays on from there", (moved := abs(shown("Dress") - settled).max()) < 0.02, moved)
    scene().pliant.solver, scene().frame_end = "FINAL", 4
    yield from bake()
    scene().frame_set(1)
    check("Final starts there", (moved := abs(shown("Dress") - settled).max()) < 0.005, moved)
    yield from without_body_panel("start-state-baked")


def drop_letters_and_instances():
    yield from empty_scene("Letters", 20)
    with in_viewport():
        bpy.ops.object.text_add(location=(-1.6, 0, 0.8), rotation=(1.2, 0, 0))
        text = bpy.context.object
        text.data.body, text.data.extrude = "Soft", 0.12
        bpy.ops.mesh.primitive_plane_add(size=0.8, location=(1, 0, 1), rotation=(0.3, 0, 0))
        grid = bpy.context.object
        bpy.ops.mesh.primitive_cube_add(size=0.3, location=(0, 0, 0))
        bpy.context.object.parent, grid.instance_type = grid, "VERTS"
    select("Text")
    look((0.8, 0, 0.4), 5.5)
    yield from redrawn("text")
    grid.select_set(True)
    yield from prepare()
    scene().pliant.time_scale = 0.25
    yield from play(10)
    slowed = shown("Plane Body")[:, 2].mean()
    yield from redrawn("slowed")
    scene().pliant.time_scale = 1
    yield from play(10)
    check("slowed, it has fallen less", slowed > shown("Plane Body")[:, 2].mean() + 0.4)
    yield from play(16)
    yield from redrawn("landed")


def lock_and_bake_again():
    yield from bake()
    select("Text Body")
    press("lock")
    scene().frame_set(16)
    locked, bounced = shown("Text Body"), shown("Plane Body")
    yield from redrawn("locked")
    press("start_from_frame")
    select("Plane Body")
    yield from without_body_panel("stale")
    yield from bake()
    scene().frame_set(16)
    check("the locked body is as it was", np.array_equal(shown("Text Body"), locked))
    scene().frame_set(1)
    check("the others start from that frame", abs(shown("Plane Body") - bounced).max() < 1e-4)
    yield from without_body_panel("takes")


def jiggle():
    yield from empty_scene("Jiggle", 20)
    with in_viewport():
        bpy.ops.mesh.primitive_uv_sphere_add(radius=0.4, location=(0, 0, 1))
    ball = bpy.context.object
    x = shown("Sphere") - ball.location
    weights = np.clip(4 * (x[:, 0] - 0.12), 0, 1)
    ball.data.attributes.new("Belly", "FLOAT", "POINT").data.foreach_set("value", weights)
    ball.pliant.jiggle_group, ball.pliant.young = "Belly", 4e3
    for frame, height in ((1, 1), (4, 1.3), (7, 1)):
        ball.location.z = height
        ball.keyframe_insert("location", frame=frame)
    look((0.4, 0, 1), 3)
    yield from prepare()
    yield from play(8)
    lags = np.linalg.norm(shown("Sphere") - ball.location - x, axis=1)
    check("only the belly lags", lags[weights == 0].max() < 1e-5 and lags.max() > 0.02, lags.max())
    yield from redrawn("jiggle")


STEPS = (open_panels, start_dressed, drop_letters_and_instances, lock_and_bake_again, jiggle)
