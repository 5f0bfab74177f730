"""Drives Drag with simulated mouse events."""

import bpy
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Euler

from tools.window.driving import adapter, check, in_viewport, open_sidebar, region, until, window

WALL = -2.0  # Its X.


def shown(name):
    obj = bpy.data.objects[name].evaluated_get(window().view_layer.depsgraph)
    return np.array([obj.matrix_world @ vertex.co for vertex in obj.data.vertices])


def centre(name):
    return shown(name).mean(axis=0)


def is_armed():
    return adapter("live.drag_session").is_armed()


def send(kind, value, point):
    """At the pixel that shows a point of the world."""
    x, y = location_3d_to_region_2d(region(), region().data, point)
    window().event_simulate(kind, value, x=region().x + round(x), y=region().y + round(y))


def frames(count):
    """Simulated time, so that a slow machine plays the same motion."""
    simulation = adapter("live.drag_session").current.run.simulation
    last = simulation.frame + count
    yield from until(lambda: simulation.frame >= last)


def press(kind, point):
    send("MOUSEMOVE", "NOTHING", point)
    yield 0.1
    send(kind, "PRESS", point)
    yield 0.2


def tap(kind, point=(0, 0, 4)):
    yield from press(kind, point)
    send(kind, "RELEASE", point)
    yield 0.3


def sweep(start, end, count):
    """Over `count` simulated frames, however many of them pass between two redraws."""
    simulation = adapter("live.drag_session").current.run.simulation
    first, share = simulation.frame, 0
    while share < 1:
        share = min((simulation.frame + 1 - first) / count, 1)
        send("MOUSEMOVE", "NOTHING", start + share * np.subtract(end, start))
        yield from frames(1)


def stage():
    """Two cubes in line with the view, one far above, and a wall to their left."""
    with in_viewport():
        bpy.data.batch_remove(bpy.data.objects)
        bpy.context.scene.pliant.ground = True
        bpy.ops.mesh.primitive_cube_add(location=(WALL - 0.02, 0, 3), scale=(0.02, 4, 3))
        bpy.context.object.name, bpy.context.object.pliant.kind = "Wall", "COLLIDER"
        for name, size, y, z in (("Back", 2, 3, 1), ("Falling", 1, 6, 5), ("Front", 1, 0, 0.5)):
            bpy.ops.mesh.primitive_cube_add(size=size, location=(0, y, z))
            cube = bpy.context.object
            cube.name, cube.pliant.resolution, cube.pliant.young = name, size / 3, 2e5
    view = region().data
    view.view_location, view.view_distance = (1.5, 0, 1.5), 14
    view.view_rotation = Euler((np.pi / 2, 0, 0)).to_quaternion()
    yield from open_sidebar()
    yield from until(lambda: adapter("live.warmup").is_ready(bpy.data.objects), 900)
    adapter("live.warmup").stop()
    with in_viewport():
        bpy.ops.object.select_all(action="SELECT")
        bpy.ops.pliant.prepare()
        bpy.ops.ed.undo_push()
        bpy.ops.ed.undo_push()
    yield 0.5


def arm():
    with in_viewport():
        bpy.ops.pliant.drag("INVOKE_DEFAULT")
    yield 0.5
    check("Drag is armed", is_armed())


def pick_and_throw():
    with in_viewport():
        bpy.ops.screen.animation_play()
    yield from until(lambda: window().scene.frame_current > 3)
    yield from arm()
    frame, back = window().scene.frame_current, centre("Back")
    yield from frames(48)
    check("the rest keeps simulating", centre("Falling")[2] < 1.5, centre("Falling"))
    check("the timeline waits", window().scene.frame_current == frame)

    start, end = (0, -0.5, 0.5), (2, -0.5, 2.5)
    yield from press("LEFTMOUSE", start)
    session = adapter("live.drag_session").current
    held = session.hold and session.run.bodies[session.hold.key].body.name
    check("a click picks the front body", held == "Front", held)
    miss = np.linalg.norm(session.held_point() - start)
    check("it is held at the clicked point", miss < 0.05, miss)
    yield from sweep(start, end, 24)
    send("LEFTMOUSE", "RELEASE", end)
    yield from until(lambda: not session.hold)
    let_go = centre("Front")
    check("it followed the cursor", np.linalg.norm(let_go - end) < 1.2, let_go)
    yield from frames(12)
    flown = centre("Front") - let_go
    check("a release throws it", flown[0] > 0.5, flown)
    check("the back body stayed", np.linalg.norm(centre("Back") - back) < 0.1)


def pull_at_the_wall():
    yield from frames(72)
    start, end = centre("Front"), (WALL - 1.5, 0, 2)
    yield from press("LEFTMOUSE", start)
    yield from sweep(start, end, 36)
    least = np.inf
    for _ in range(36):
        yield from frames(1)
        least = min(least, shown("Front")[:, 0].min())
    target = adapter("live.drag_session").current.hold.target
    check("the cursor is beyond the wall", target[0] < WALL - 1, target)
    check("the body stops at the wall", WALL - 0.01 < least < WALL + 0.03, least)
    yield 0.5
    send("LEFTMOUSE", "RELEASE", end)
    yield 0.2


def turn_the_view():
    before = region().data.view_rotation.copy()
    yield from press("MIDDLEMOUSE", (3, 0, 3))
    yield from sweep((3, 0, 3), (3.5, 0, 3), 6)
    send("MIDDLEMOUSE", "RELEASE", (3.5, 0, 3))
    yield 0.3
    angle = region().data.view_rotation.rotation_difference(before).angle
    check("the view turns while Drag is armed", angle > 0.02 and is_armed(), angle)


def end_in_every_way():
    yield from tap("ESC")
    check("Esc ends it", not is_armed())
    check("the timeline's pose is back", abs(centre("Front")[0]) < 0.01, centre("Front"))
    endings = {
        "the button": lambda: bpy.ops.pliant.drag("INVOKE_DEFAULT"),
        "undo": bpy.ops.ed.undo,
        "deleting the body": lambda: bpy.data.objects.remove(bpy.data.objects["Front"]),
        "loading a file": bpy.ops.wm.read_homefile,
    }
    for name, end in endings.items():
        yield from arm()
        if "Front" in bpy.data.objects:
            yield from press("LEFTMOUSE", centre("Front"))
        with bpy.context.temp_override(window=window()):
            end()
        yield 0.5
        send("LEFTMOUSE", "RELEASE", (0, 0, 0))
        yield 0.3
        check(f"{name} ends it", not is_armed())


STEPS = (stage, pick_and_throw, pull_at_the_wall, turn_the_view, end_in_every_way)
