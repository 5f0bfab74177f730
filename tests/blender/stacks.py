"""Node trees, sources and checks that the tests of modifier stacks and of stand-ins share."""

import numpy as np

from tests.blender import figures


def nodes(studio, obj, make):
    """Adds a modifier whose result is `make(builder, the mesh that it is given)`."""
    module = studio.adapter("playback.node_tree")
    build = module.Builder(module.empty_tree("Shape"))
    build.add("NodeGroupOutput", {0: make(build, build.add("NodeGroupInput")[0])})
    modifier = obj.modifiers.new("Nodes", "NODES")
    modifier.node_group = build.tree
    return modifier


def text(studio, body="A", location=(0, 0, 1), extrude=0.1):
    studio.bpy.ops.object.text_add(location=location)
    obj = studio.bpy.context.object
    obj.data.body, obj.data.extrude = body, extrude
    return obj


def cloud(studio, name, points):
    mesh = studio.bpy.data.meshes.new(name)
    mesh.from_pydata(np.asarray(points).tolist(), [], [])
    return figures.link(studio, name, mesh)


def bodies(studio, source):
    return studio.adapter("props.sources").stand_ins(source)


def instances(studio, source):
    """The vertices of each mesh that Blender shows for it, in the world."""
    found = []
    for each in studio.bpy.context.evaluated_depsgraph_get().object_instances:
        if each.is_instance and each.parent.original == source and each.object.type == "MESH":
            matrix = np.array(each.matrix_world)
            found.append(studio.local(each.object.data) @ matrix[:3, :3].T + matrix[:3, 3])
    return found


def rendered(studio, obj, frame):
    """The vertices that a render of this frame is given, in the world."""
    bpy, scene, seen = studio.bpy, studio.scene, []

    class Recorder(bpy.types.RenderEngine):
        bl_idname = bl_label = "RECORDER"

        def render(self, depsgraph):
            evaluated = obj.evaluated_get(depsgraph)
            matrix = np.array(evaluated.matrix_world)
            seen.append(studio.local(evaluated.data) @ matrix[:3, :3].T + matrix[:3, 3])

    if not scene.camera:
        scene.camera = figures.link(studio, "Camera", bpy.data.cameras.new("Camera"))
    engine = scene.render.engine
    bpy.utils.register_class(Recorder)
    try:
        scene.render.engine, scene.render.resolution_percentage = "RECORDER", 1
        scene.frame_set(frame)
        bpy.ops.render.render()
    finally:
        scene.render.engine = engine
        bpy.utils.unregister_class(Recorder)
    return seen[0]
