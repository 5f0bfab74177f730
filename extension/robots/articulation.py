"""Turns a robot's links from bodies that are driven one by one into a mechanism, and back.

What the root holds becomes a collider, and the rest is let go. A moving link with no shape gets a
small body that touches nothing. The joints themselves are read as the scene is described.
"""

import json
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

import pliant
from pliant.geometry import shapes

from ..bake import attachment, takes
from ..export import robot_parts
from ..playback import helper_objects
from ..props import features, setting_values

_STAND_IN = "pliant_shapeless"  # The custom property that marks one.
_SIDE = 0.01  # m
_LIGHTEST = 0.01  # Of the lightest link: the mass of a stand-in that was given none.
_MASS = ("mass", "centre_of_mass", "inertia")


def masses_of(robot: pliant.Robot, metres: float, frames: dict[str, Any]) -> dict[str, str]:
    """By link, as text: what its body is given once articulated, and its frame in its carrier's."""
    bodies = robot.articulated("robot", free_base=True, motor="off").bodies
    found = {}
    for body in bodies:
        link = body.name.removeprefix("robot/")
        own = {name: getattr(body, name) for name in _MASS if getattr(body, name) is not None}
        if "centre_of_mass" in own:
            own["centre_of_mass"] = [entry / metres for entry in own["centre_of_mass"]]
        found[link] = json.dumps({"link": link, "frame": frames[link].tolist(), "settings": own})
    return found


def _stored(root: Any, mount: robot_parts.Mount) -> dict[str, Any]:
    """A robot from the first release has nothing stored."""
    group = mount.controller.pliant_joint if mount.controller else root.pliant_robot
    return dict(json.loads(group.carried or "{}"))


def _volume(link: Any) -> float:
    points = np.array(link.bound_box)
    return float(np.ptp(points, axis=0).prod())


def _add_stand_in(root: Any, mount: robot_parts.Mount, metres: float) -> Any:
    stored = _stored(root, mount)
    link = stored.get("link") or (
        mount.controller.pliant_joint.name if mount.controller else "base"
    )
    mesh = bpy.data.meshes.new(name := f"{root.name}/{link}")
    vertices, triangles = shapes.box((_SIDE / metres,) * 3)
    mesh.from_pydata(vertices.tolist(), [], triangles.tolist())
    obj = bpy.data.objects.new(name, mesh)
    others = robot_parts.links(root)
    for collection in root.users_collection:
        collection.objects.link(obj)
    obj.parent, obj.pliant_link, obj[_STAND_IN] = mount.frame, link, True
    obj.matrix_parent_inverse = Matrix(stored["frame"]) if stored else Matrix()
    obj.lock_location = obj.lock_rotation = obj.lock_scale = (True,) * 3
    obj.display_type, obj.hide_render = "WIRE", True
    body = obj.pliant
    body.kind, body.collides, body.format_version = "RIGID", False, setting_values.FORMAT_VERSION
    if "mass" not in stored.get("settings", ()):
        weights = (
            each.pliant.density * _volume(each) * metres**3
            for each in others
            if _STAND_IN not in each
        )
        body.mass = _LIGHTEST * min(weights, default=0.1)
    return obj


def _remove_stand_in(obj: Any) -> None:
    for scene in bpy.data.scenes:
        attachment.drop(scene, obj)
        takes.drop(scene, obj)
    bpy.data.batch_remove([obj, obj.data] if obj.data.users == 1 else [obj])


def _weigh(body: Any, settings: dict[str, Any], *, is_on: bool) -> None:
    """What the user has set is left alone."""
    for name, value in settings.items():
        if is_on and not body.is_property_set(name):
            setattr(body, name, value)
        elif not is_on and np.allclose(getattr(body, name), value, rtol=1e-6, atol=0):
            body.property_unset(name)


def _arrange_link(root: Any, mount: robot_parts.Mount, link: Any) -> None:
    robot, body = root.pliant_robot, link.pliant
    is_held = robot.articulated and mount.is_on_base and not robot.free_base
    if body.kind not in features.SOFT:
        body.kind, body.driven = "COLLIDER" if is_held else "RIGID", not robot.articulated
    rig = helper_objects.Rig.of(link)
    if not is_held and not rig:
        helper_objects.attach(link)
    elif body.kind == "COLLIDER" and rig and not rig.is_baked:
        helper_objects.detach(link)  # With the modifier, Live would take it to deform.
    _weigh(body, _stored(root, mount).get("settings", {}), is_on=robot.articulated)
    if body.contact_group in ("", robot.own_group):
        body.contact_group = "" if robot.articulated and robot.self_contact else robot.own_group


def arrange(root: Any, metres: float) -> None:
    """Brings its links in line with its switches."""
    robot = root.pliant_robot
    if root.library or root.override_library:
        return
    mounts = robot_parts.mounts(root)
    for mount in mounts:
        link = mount.link
        if link and _STAND_IN in link and not robot.articulated:
            _remove_stand_in(link)
            continue
        if not link and robot.articulated and mount.needs_body:
            link = _add_stand_in(root, mount, metres)
        if link:
            _arrange_link(root, mount, link)
    helper_objects.purge()
