"""What differs between the Blenders from 4.2 on."""

import sys
from typing import Any

import bpy


def _action_curves(user: Any) -> Any:
    """Of animation data or an NLA strip."""
    if not user or not user.action:
        return ()
    if not hasattr(user, "action_slot"):  # Slots came in 4.4.
        return user.action.fcurves
    slot = user.action_slot
    strips = (strip for layer in user.action.layers for strip in layer.strips)
    bags = (strip.channelbag(slot) for strip in strips if slot)
    return next((bag.fcurves for bag in bags if bag), ())


def keyed_curves(owner: Any) -> Any:
    """The collection of F-curves that an object's or a scene's active action holds for it."""
    return _action_curves(owner.animation_data)


def every_curve(owner: Any) -> list[Any]:
    """Those of its active action, its NLA strips and its drivers."""
    if not (animation := getattr(owner, "animation_data", None)):
        return []
    users = [animation, *(strip for track in animation.nla_tracks for strip in track.strips)]
    return [*(curve for user in users for curve in _action_curves(user)), *animation.drivers]


def node_inputs(modifier: Any) -> dict[str, Any]:
    """The values that a Geometry Nodes modifier gives its tree, by their data paths."""
    if not hasattr(modifier, "properties"):  # Early Blenders hold them as custom properties.
        own = modifier.path_from_id()
        return {f'{own}["{name}"]': value for name, value in sorted(modifier.items())}
    if not modifier.properties:
        return {}
    inputs = modifier.properties.inputs
    sockets = (getattr(inputs, each.identifier) for each in inputs.bl_rna.properties)
    return {
        socket.path_from_id(name): getattr(socket, name)
        for socket in sockets
        if hasattr(socket, "value")
        for name in ("value", "type", "attribute_name")
        if hasattr(socket, name)
    }


def node_output_names(modifier: Any) -> set[str]:
    """The attributes that a Geometry Nodes modifier stores its tree's outputs in."""
    items = modifier.node_group.interface.items_tree if modifier.node_group else ()
    keys = [each.identifier for each in items if getattr(each, "in_out", "") == "OUTPUT"]
    if not hasattr(modifier, "properties"):
        return {modifier.get(f"{key}_attribute_name", "") for key in keys}
    outputs = getattr(modifier.properties, "outputs", None)
    return {getattr(getattr(outputs, key, None), "attribute_name", "") for key in keys}


def set_option(node: Any, name: str, value: str) -> None:
    """From 5.0 many of a node's menus are inputs."""
    if name in node.inputs:
        node.inputs[name].default_value = value.title()
    else:
        setattr(node, name.lower(), value)


def point_shader() -> str:
    """From 4.5 the plain shader ignores the size of points under Vulkan and Metal."""
    return "POINT_UNIFORM_COLOR" if bpy.app.version >= (4, 5) else "UNIFORM_COLOR"


def allow_clean_exit() -> None:
    """Blender 4.2 leaks classes, and as a Python module it crashes at exit if one leads to `bpy`.

    Python empties the globals of only those modules that are still alive, so each holds itself.
    """
    if bpy.app.version < (4, 5):
        for name, module in list(sys.modules.items()):
            if name.startswith(f"{__package__}."):
                vars(module)["_itself"] = module
