"""Opens every panel of the sidebar, and has Blender itself draw each in a state that fills it."""

import bpy

from tools.window.driving import adapter, check, in_viewport, open_sidebar, redrawn, until

undrawn = set()


def every_panel():
    """Parents first."""
    found = [adapter("controls.widgets").Panel]
    for each in found:
        found += each.__subclasses__()
    panels = {each.__name__: each for each in found if each.is_registered}

    def depth(panel):
        parent = getattr(panel, "bl_parent_id", "")
        return 1 + depth(panels[parent]) if parent else 0

    order = dir(bpy.types)
    return sorted(panels.values(), key=lambda each: (depth(each), order.index(each.__name__)))


def noting(name, draw):
    def noted(panel, context):
        draw(panel, context)
        undrawn.discard(name)

    return noted


def open_every_panel():
    """No script can open a panel, so each is registered again as one that starts open."""
    panels = every_panel()
    for panel in reversed(panels):
        bpy.utils.unregister_class(panel)
    for panel in panels:
        panel.bl_options = getattr(panel, "bl_options", set()) - {"DEFAULT_CLOSED"}
        panel.draw = noting(panel.__name__, panel.draw)
        undrawn.add(panel.__name__)
        bpy.utils.register_class(panel)
    yield from open_sidebar()
    yield from redrawn("first")
    yield from until(lambda: adapter("live.warmup").progress() is None, 1800)


def select(name):
    adapter("window.selection").select_only(adapter("examples.blender.kit.checks").find(name))
    return bpy.context.object


def play(last):
    for _ in adapter("examples.blender.kit.checks").play(last):
        pass


def open_each_demo():
    for name in adapter("examples.blender").DEMOS:
        with in_viewport():
            bpy.ops.pliant.open_demo("INVOKE_DEFAULT", demo=name.upper())
        check(
            f"{name} opens prepared", adapter("playback.helper_objects").Rig.of(bpy.context.object)
        )
        play(4)
        yield from redrawn(name)


def review_the_robot():
    bpy.context.window.scene = bpy.data.scenes["Robot Grasp"]
    select("hand")
    with in_viewport():
        bpy.ops.pliant.save_pose()
        bpy.ops.pliant.review_joints()
    bpy.context.object.pliant_robot.messages = "A link has no inertia, so its shape gives it one."
    adapter("export.robot_parts").joints(bpy.context.object)[0].move(0.2)
    yield from redrawn("review")
    select("Dish")
    yield from redrawn("collider")
    robot = select("hand").pliant_robot
    robot.articulated, robot.motor = True, "VELOCITY"
    yield from redrawn("articulated")


def show_the_joints():
    bpy.context.window.scene = bpy.data.scenes["Ragdoll"]
    bpy.context.scene.frame_set(1)
    select("Hip R")
    yield from redrawn("ball")
    select("Door Hinge").pliant_constraint.motor = "POSITION"
    yield from redrawn("hinge")


def bake_a_tangle():
    scene = bpy.context.window.scene = bpy.data.scenes["Scene"]
    cube = select("Cube")
    cube.pliant.resolution, scene.frame_end, scene.pliant.ground = 0.5, 6, True
    cube.pliant.pin_group = cube.vertex_groups.new(name="Corner").name
    cube.vertex_groups[0].add([0], 1, "REPLACE")
    with in_viewport():
        bpy.ops.object.duplicate()
        bpy.context.object.location = (0.8, 0.6, 0.5)
        cube.select_set(True)
        bpy.ops.pliant.prepare()
    play(2)
    scene.frame_set(1)
    yield from redrawn("tangle")
    with in_viewport():
        bpy.ops.pliant.bake()
        bpy.ops.pliant.render_camera_add()
    scene.frame_set(6)
    view, overlays = bpy.context.object.pliant.view, scene.pliant.overlays
    view.false_colour = overlays.mesh = overlays.fixed = overlays.thickness = True
    yield from redrawn("baked")
    scene.pliant.solver, scene.pliant.accuracy = "FINAL", "CUSTOM"
    view.cage, view.cut, bpy.context.object.pliant.meshing = "STRAIN", 0.4, "CONFORMING"
    yield from redrawn("stale")
    check("every panel was drawn", not undrawn, undrawn)


STEPS = (open_every_panel, open_each_demo, review_the_robot, show_the_joints, bake_a_tangle)
