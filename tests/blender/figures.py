"""Rigs and flesh that the tests of characters share, and the two ways to simulate them."""

from types import SimpleNamespace

import numpy as np
import pytest

both_solvers = pytest.mark.parametrize("solver", ["LIVE", "FINAL"])


def stage(studio, last, gravity=True):
    scene = studio.scene
    scene.pliant.ground, scene.use_gravity, scene.frame_end = False, gravity, last


def link(studio, name, data):
    obj = studio.bpy.data.objects.new(name, data)
    studio.scene.collection.objects.link(obj)
    return obj


def bar(studio, name, y=0, size=(2, 0.4, 0.4), cuts=(10, 2, 2), **settings):
    """A solid along X from 0, with a vertex at each corner of its cells."""
    vertices, triangles = studio.pliant.geometry.shapes.box(size, cuts)
    mesh = studio.bpy.data.meshes.new(name)
    mesh.from_pydata((vertices + np.array([size[0] / 2, 0, 0])).tolist(), [], triangles.tolist())
    obj = link(studio, name, mesh)
    obj.location.y = y
    for setting, value in {"kind": "SOLID", "resolution": size[0] / cuts[0], **settings}.items():
        setattr(obj.pliant, setting, value)
    return obj


def paint(studio, obj, name, weight):
    """`weight` is a function of the vertices' own X, Y and Z. Returns the weights."""
    weights, group = 1.0 * weight(*studio.local(obj.data).T), obj.vertex_groups.new(name=name)
    for vertex in np.flatnonzero(weights):
        group.add([int(vertex)], weights[vertex], "REPLACE")
    return weights


def arm(studio):
    """Two bones along X, each 1 m long."""
    bpy, rig = studio.bpy, link(studio, "Arm", studio.bpy.data.armatures.new("Arm"))
    studio.select(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    upper, lower = (rig.data.edit_bones.new(name) for name in ("Upper", "Lower"))
    upper.head, upper.tail, lower.head, lower.tail = (0, 0, 0), (1, 0, 0), (1, 0, 0), (2, 0, 0)
    lower.parent = upper
    bpy.ops.object.mode_set(mode="OBJECT")
    for bone in rig.pose.bones:
        bone.rotation_mode = "XYZ"
    return rig


def bend(studio, rig, keys):
    """Keys the elbow, in radians by frame. The forearm rises."""
    studio.key(rig.pose.bones["Lower"], "rotation_euler", {f: (a, 0, 0) for f, a in keys.items()})


def skin(studio, obj, rig):
    paint(studio, obj, "Lower", lambda x, y, z: np.clip((x - 0.6) / 0.8, 0, 1))
    paint(studio, obj, "Upper", lambda x, y, z: np.clip((1.4 - x) / 0.8, 0, 1))
    obj.modifiers.new("Armature", "ARMATURE").object = rig
    return obj


def hook(studio, obj, name, region, keys):
    """Pins a region and hooks it to a keyed Empty. Returns which vertices those are."""
    held, empty = paint(studio, obj, name, region) > 0, studio.empty(name)
    modifier = obj.modifiers.new(name, "HOOK")
    modifier.object, modifier.vertex_group = empty, name
    modifier.matrix_inverse = obj.matrix_basis
    obj.pliant.more_pin_groups.add().name = name
    studio.key(empty, "location", keys)
    return held


def curve(studio, name, points, kind="POLY"):
    data = studio.bpy.data.curves.new(name, "CURVE")
    data.dimensions, spline = "3D", data.splines.new(kind)
    if kind == "BEZIER":
        spline.bezier_points.add(len(points) - 1)
        for point, place in zip(spline.bezier_points, points, strict=True):
            point.co, point.handle_left_type, point.handle_right_type = place, "AUTO", "AUTO"
    else:
        spline.points.add(len(points) - 1)
        for point, place in zip(spline.points, points, strict=True):
            point.co = (*place, 1)
        spline.use_endpoint_u = True
    return link(studio, name, data)


def copy(studio, obj, name, offset=(0, 0, 0), **settings):
    other = obj.copy()
    other.name, other.delta_location = name, offset
    studio.scene.collection.objects.link(other)
    for setting, value in settings.items():
        setattr(other.pliant, setting, value)
    return other


def vertices(studio, obj):
    """As shown, in the world, however many they are."""
    evaluated = obj.evaluated_get(studio.bpy.context.evaluated_depsgraph_get())
    matrix = np.array(evaluated.matrix_world, np.float64)
    return studio.local(evaluated.data) @ matrix[:3, :3].T + matrix[:3, 3]


def film(studio, *objects, read=vertices):
    """For each object, what it shows on each frame."""
    scene, rows = studio.scene, []
    for frame in range(scene.frame_start, scene.frame_end + 1):
        scene.frame_set(frame)
        rows.append([read(studio, obj) for obj in objects])
    return [list(column) for column in zip(*rows, strict=True)]


def animated(studio, *objects):
    """What Blender alone shows. Call it before they are prepared."""
    return [np.array(frames) for frames in film(studio, *objects)]


def begin(studio, solver):
    """Prepares every body for Live, or bakes them with Final."""
    studio.scene.pliant.solver = solver
    if solver == "FINAL":
        studio.bake()
    else:
        studio.prepare(*filter(studio.adapter("export.members").is_body, studio.scene.objects))


def simulated(studio, solver, *objects):
    begin(studio, solver)
    found = animated(studio, *objects)
    assert not any(studio.adapter("live.manager").player(studio.scene).errors.values())
    assert solver == "FINAL" or studio.run.cached[-1] == studio.scene.frame_end, studio.run.failure
    return found


def gap(a, b):
    """The greatest distance between two sets of vertices, on each frame if there are several."""
    return np.linalg.norm(a - b, axis=-1).max(axis=-1)


def volume(obj, points):
    a, b, c = points[[face.vertices[:] for face in obj.data.loop_triangles]].transpose(1, 0, 2)
    return (np.cross(a, b) * c).sum() / 6


class Layout:
    """Notes what a panel draws, which Blender without a window never does."""

    def __init__(self):
        self.settings, self.lines, self.fields, self.buttons = [], [], [], {}

    def draw(self, panel, context):
        own = (vars(each) for each in reversed(panel.__mro__) if "pliant" in each.__module__)
        methods = {n: each for v in own for n, each in v.items() if "draw" in n or n == "settings"}
        type("Drawn", (), methods | {"layout": self})().draw(context)

    def prop(self, owner, name, *_, text=None, **__):
        declared = owner.bl_rna.properties[name]
        self.settings.append(name)
        self.fields.append((declared, declared.name if text is None else text))

    prop_search = prop

    def label(self, text, **_):
        self.lines.append(text)

    def operator(self, name, **_):
        return self.buttons.setdefault(name, SimpleNamespace())

    def __getattr__(self, _name):
        return lambda *_, **__: self


def sidebar(studio, obj):
    return drawn(studio, obj, "ui.panels", "ui.character_panels")


def drawn(studio, obj, *modules):
    """The settings that these modules' panels show for an object, and their text."""
    layout = _draw(studio, obj, modules)
    return set(layout.settings), " ".join(layout.lines)


def buttons(studio, obj, *modules):
    """What each of their buttons passes to its operator, by the operator's name."""
    return _draw(studio, obj, modules).buttons


def _draw(studio, obj, modules):
    layout, bpy = Layout(), studio.bpy
    context = SimpleNamespace(
        object=obj,
        scene=studio.scene,
        screen=SimpleNamespace(is_animation_playing=False),
        region=SimpleNamespace(width=10_000),
        preferences=bpy.context.preferences,
    )
    for panel in (each for module in modules for each in studio.adapter(module).CLASSES):
        if issubclass(panel, bpy.types.Panel) and getattr(panel, "poll", bool)(context):
            layout.draw(panel, context)
    return layout
