"""Draws each view and overlay, and checks the installation, as only a window can."""

import bpy
from mathutils import Euler

from tools.window.driving import adapter, check, in_viewport, open_sidebar, redrawn, region, until


def tets_on_show():
    found = bpy.context.evaluated_depsgraph_get().object_instances
    return sum(len(each.object.data.vertices) // 4 for each in found if each.is_instance)


def stage():
    yield from open_sidebar()
    cube = bpy.data.objects["Cube"]
    yield from until(lambda: adapter("live.warmup").is_ready([cube]), 900)
    adapter("live.warmup").stop()
    cube.vertex_groups.new(name="Corner").add([0], 1, "REPLACE")
    cube.pliant.pin_group, cube.pliant.resolution = "Corner", 0.5
    cube.pliant.collision_offset = 0.1
    with in_viewport():
        bpy.ops.pliant.prepare()


def edit_under_a_cage_view():
    body = bpy.data.objects["Cube"].pliant
    body.view.cage = "TETS"
    yield from until(tets_on_show)
    coarse, body.resolution = tets_on_show(), 0.25
    yield from until(lambda: tets_on_show() > coarse)
    check("the cage follows an edit", tets_on_show() > 4 * coarse, tets_on_show())
    updates = []
    bpy.app.handlers.depsgraph_update_post.append(lambda *_: updates.append(1))
    yield 1.5
    updates.clear()
    yield 1.5
    check("and then Blender comes to rest", not updates, len(updates))
    bpy.app.handlers.depsgraph_update_post.pop()
    body.view.cage, body.view.false_colour = "NONE", True


def orbit_the_overlays():
    scene, batches = bpy.context.scene, adapter("views.overlays").batches
    overlays = scene.pliant.overlays
    overlays.mesh = overlays.fixed = overlays.thickness = True
    scene.frame_set(2)
    yield from redrawn()
    yield from until(lambda: len(batches) == 3)
    before = [*batches.values()]
    check("each overlay is drawn", all(batch is not None for _, batch in before))
    for _ in range(4):
        region().data.view_rotation.rotate(Euler((0, 0, 0.1)))
        yield from redrawn()
    check("turning the view builds nothing", [*batches.values()] == before)
    scene.frame_set(3)
    yield from redrawn()
    yield from until(lambda: len(batches) == 3)
    check("a new frame builds them again", all(each not in before for each in batches.values()))


def check_the_installation():
    findings = adapter("views.checkup").findings
    with in_viewport():
        bpy.ops.pliant.check_installation("INVOKE_DEFAULT")
    check("the check of the installation does not block", not findings)
    yield from until(lambda: findings, 600)
    check("it passes", all(passed for *_, passed in findings), findings)


STEPS = (stage, edit_under_a_cage_view, orbit_the_overlays, check_the_installation)
