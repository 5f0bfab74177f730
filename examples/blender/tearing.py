"""Tearing

Two clamps pull a notched strip of taffy until it tears in two.

Press Space to play. Material that stretches past Tearing > Fails At goes slack for good, and Pliant
marks its vertices with the attribute pliant_torn. The "Open the tear" modifier deletes those.

Try: hide that modifier to see the slack material, or raise Fails At.

Control: set Fails At to 0, and it only stretches.
"""

import bpy
import numpy as np

from .kit import checks, rigging, shapes, stage

LENGTH, WIDTH, HEIGHT, CELL = 0.3, 0.24, 0.2, 0.01


def build():
    stage.set_up(frames=72, backdrop="#ffd9a0", look_at=(0, 0, 0.19), width=0.72, turn=16, tilt=12)
    taffy = _strip()
    body = taffy.pliant
    body.kind, body.young, body.damping, body.resolution = "SOLID", 5e4, 10, CELL
    body.fail_stretch, body.pins_follow = 1.7, True

    steel = stage.steel()
    for name, side in (("Left clamp", -1), ("Right clamp", 1)):
        clamp = shapes.box(name, (0.04, 0.035, 0.35), steel, (side * LENGTH / 2, 0, 0.175))
        shapes.rounded(clamp, 0.005)
        group = rigging.paint(taffy, name, lambda x, y, z, s=side: s * x > LENGTH / 2 - 0.015)
        rigging.hook(taffy, group, clamp)
        body.more_pin_groups.add().name = group
        places = {4: side * LENGTH / 2, 60: side * 0.27}
        rigging.key(clamp, "location", {frame: (x, 0, 0.175) for frame, x in places.items()})

    taffy.modifiers.new("Open the tear", "NODES").node_group = _deleting_torn()
    thickness = taffy.modifiers.new("Thickness", "SOLIDIFY")
    thickness.thickness, thickness.offset = CELL, 0
    return shapes.smoothed(taffy)


def _strip():
    """A cage needs no closed mesh. One sheet of faces is easy to delete from, and then thicken."""
    x, z, _ = shapes.grid(LENGTH, WIDTH, 45, 36).T
    notch = 0.045 * np.maximum(0, 1 - abs(x) / 0.02) * (z / WIDTH + 0.5)
    points = np.stack([x, 0 * x, z - notch], axis=-1)
    look = stage.material("Taffy", "#e5304f", roughness=0.3)
    taffy = shapes.sheet("Taffy", points, look, (0, 0, HEIGHT))
    cream = stage.material("Cream", "#fff4ea", roughness=0.3)
    shapes.colour(taffy, cream, lambda x, y, z: np.arange(len(x)) % 36 // 4 % 2 == 1)
    return taffy


def _deleting_torn():
    tree = bpy.data.node_groups.new("Open the tear", "GeometryNodeTree")
    for way in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=way, socket_type="NodeSocketGeometry")
    given, torn = map(tree.nodes.new, ("NodeGroupInput", "GeometryNodeInputNamedAttribute"))
    delete, result = map(tree.nodes.new, ("GeometryNodeDeleteGeometry", "NodeGroupOutput"))
    given.location, torn.location, result.location = (-200, 0), (-200, -100), (200, 0)
    torn.inputs["Name"].default_value = "pliant_torn"
    tree.links.new(given.outputs[0], delete.inputs["Geometry"])
    tree.links.new(torn.outputs["Attribute"], delete.inputs["Selection"])
    tree.links.new(delete.outputs[0], result.inputs[0])
    return tree


POSTER = 32
CHECK = checks.Check(
    what="The gap between the halves is", unit="cm", at_least=8,
    control="Fails At is 0", control_at_most=2,
)  # fmt: skip


def measure():
    """The widest stretch between the clamps that holds no vertex."""
    return 100 * np.diff(np.sort(checks.film("Taffy", 56)[-1][:, 0])).max()


def switch_off():
    checks.find("Taffy").pliant.fail_stretch = 0
