"""Keeps each body's node tree in step with the view that it asks for.

A view is one group node in the tree of the Pliant modifier. The stack, the mesh and the material
slots are never touched, so turning it off, undoing it or removing Pliant has nothing to put back.
"""

import contextlib
from collections.abc import Callable
from typing import Any

import bpy

import pliant

from ..export import members
from ..playback import helper_objects, node_tree, tubes
from ..playback.helper_objects import Rig
from ..playback.node_tree import VIEW
from ..props import measures
from . import display_data, elements, node_groups, readings

_CORNERS = {"SOLID": 4, "CLOTH": 3, "ROD": 2, "RIGID": 4}
_DESIGN, _VERSION = "pliant_view", 1  # A group saved with another version is built again.


def can_show(obj: Any) -> bool:
    return obj.pliant.kind in _CORNERS


def has_colour(obj: Any) -> bool:
    return measures.shown(obj) is not None


def cage_of(obj: Any) -> str:
    return obj.pliant.view.cage if obj.pliant.kind == "SOLID" else "NONE"


def _design(obj: Any) -> str | None:
    """Alike for two views whose groups are built alike. None for no view."""
    if not has_colour(obj) and cage_of(obj) == "NONE":
        return None
    colour = measures.reading_of(obj) or has_colour(obj)
    return f"{_VERSION} {obj.pliant.kind} {colour} {cage_of(obj)} {obj.pliant.view.cut_axis}"


def _take_out(tree: Any, design: str | None) -> bool:
    """Whether there was a view of another design."""
    node = tree.nodes.get(VIEW)
    if not node or (design and node.node_tree and node.node_tree.get(_DESIGN) == design):
        return False
    sockets = [link.to_socket for link in node.outputs[0].links] if node.outputs else []
    for socket in sockets if node.inputs[0].links else ():
        tree.links.new(node.inputs[0].links[0].from_socket, socket)
    tree.nodes.remove(node)
    return True


def _put_in(tree: Any, design: str, make: Callable[[], Any]) -> Any:
    """The view's group, or None if the user has cut the tree's last link."""
    if VIEW not in tree.nodes:
        ends = (node for node in tree.nodes if node.type == "GROUP_OUTPUT")
        last = (
            tree.nodes.get(node_tree.TORN) or tree.nodes.get(node_tree.PARTING) or next(ends, None)
        )
        given = next((node for node in tree.nodes if node.type == "GROUP_INPUT"), None)
        if not (given and last and last.inputs[0].links):
            return None
        node = tree.nodes.new("GeometryNodeGroup")
        node.name, node.node_tree = VIEW, make()
        node.node_tree[_DESIGN] = design
        feeds = [last.inputs[0].links[0].from_socket, given.outputs[0]]
        feeds += [playing.outputs[0]] if (playing := tree.nodes.get(node_tree.PLAYING)) else []
        for feed, socket in zip(feeds, node.inputs, strict=False):
            tree.links.new(feed, socket)
        tree.links.new(node.outputs[0], last.inputs[0])
    return tree.nodes[VIEW].node_tree


def _own_rigs(scene: Any) -> list[Rig]:
    found = helper_objects.every_rig(scene.objects)
    found = [
        r for r in found if members.is_body(r.obj) or not r.is_baked
    ]  # Not a collider's dents.
    return [r for r in found if not (r.obj.library or r.obj.override_library) and r.is_whole]


def _tube_design(obj: Any) -> str | None:
    return f"{_VERSION}" if has_colour(obj) else None


def _drop_outdated(found: list[Rig]) -> None:
    dropped = [_take_out(rig.modifier.node_group, _design(rig.obj)) for rig in found]
    swept = ((tube, rig.obj) for rig in found if (tube := tubes.of(rig.obj)))
    dropped += [_take_out(tube.node_group, _tube_design(obj)) for tube, obj in swept]
    if any(dropped):
        helper_objects.purge()


def _any_built() -> bool:
    return any(_DESIGN in tree for tree in bpy.data.node_groups)


def drop_outdated(scene: Any) -> None:
    if _any_built():
        _drop_outdated(_own_rigs(scene))


def is_in_use(scene: Any) -> bool:
    """Cheap enough to ask on every frame, which spares a scene without views the rest."""
    views = (obj.pliant.view for obj in scene.objects if obj.type == "MESH")
    return _any_built() or any(view.false_colour or view.cage != "NONE" for view in views)


def _show_readings(scene: Any, rig: Rig, group: Any) -> None:
    if {node_groups.READINGS, node_groups.PASCALS} <= {*group.nodes.keys()}:
        view = rig.obj.pliant.view
        full = getattr(view, measures.range_name(view.measure))
        node_tree.set_value(group, node_groups.PASCALS, full)
        if helper := group.nodes[node_groups.READINGS].inputs["Object"].default_value:
            readings.fill(helper, readings.of(scene, rig))


def show_readings(scene: Any) -> None:
    """For the views that are built. It needs no depsgraph, so it can come before a render's."""
    for rig in _own_rigs(scene) if _any_built() else ():
        if (node := rig.modifier.node_group.nodes.get(VIEW)) and node.node_tree:
            _show_readings(scene, rig, node.node_tree)


def _show(scene: Any, rig: Rig, design: str, depsgraph: Any) -> None:
    obj, view, cage = rig.obj, rig.obj.pliant.view, cage_of(rig.obj)
    corners, axis = _CORNERS[obj.pliant.kind], "XYZ".index(view.cut_axis)
    group = _put_in(
        rig.modifier.node_group,
        design,
        lambda: node_groups.body_group(rig, corners, cage, axis, measures.shown(obj)),
    )
    if (tube := tubes.of(obj)) and (swept := _tube_design(obj)):
        _put_in(tube.node_group, swept, node_groups.tube_group)
    if not group or not {node_groups.RANGE, node_groups.CUT, node_groups.ELEMENTS} <= {
        *group.nodes.keys()
    }:
        return
    node_tree.set_value(group, node_groups.RANGE, view.range)
    node_tree.set_value(group, node_groups.CUT, view.cut)
    helper = group.nodes[node_groups.ELEMENTS].inputs["Object"].default_value
    _show_readings(scene, rig, group)
    is_stretched = measures.shown(obj) == "STRETCH" and display_data.is_playing(rig)
    if helper and (cage != "NONE" or is_stretched):
        source = display_data.of(scene, rig, depsgraph)
        if isinstance(source, display_data.Source) and source.corners == corners:
            with contextlib.suppress(pliant.InputError):  # Its scale is zero, as its panel says.
                elements.fill(helper, scene, obj, source)


def update(scene: Any, depsgraph: Any) -> None:
    """It writes only what differs, since each write leads here again."""
    found = _own_rigs(scene)
    _drop_outdated(found)
    for rig in found:
        if design := _design(rig.obj):
            _show(scene, rig, design, depsgraph)
    display_data.keep_only(
        {rig.key for rig in helper_objects.every_rig(scene.objects) if rig.is_whole}
    )
