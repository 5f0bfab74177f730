"""The names by which a body's weights can go: vertex groups, attributes, and what nodes write."""

from collections.abc import Iterator
from typing import Any

from pliant import InputError

from ..compat import node_inputs, node_output_names


def acting_nodes(tree: Any) -> Iterator[Any]:
    """In its groups too."""
    for node in tree.nodes if tree else ():
        if not node.mute and any(socket.is_linked for socket in node.outputs):
            yield node
            yield from acting_nodes(getattr(node, "node_tree", None))


def written_by(modifier: Any) -> set[str]:
    """By its Geometry Nodes. A name that comes along a link may be any text that they hold."""
    if modifier.type != "NODES" or not modifier.show_viewport:
        return set()
    nodes = [*acting_nodes(modifier.node_group)]
    stores = [node.inputs["Name"] for node in nodes if node.type == "STORE_NAMED_ATTRIBUTE"]
    names = {socket.default_value for socket in stores if not socket.is_linked}
    if any(socket.is_linked for socket in stores):
        sockets = (socket for node in nodes if node.type == "GROUP" for socket in node.inputs)
        names |= {socket.default_value for socket in sockets if socket.type == "STRING"}
        names |= {node.string for node in nodes if node.type == "INPUT_STRING"}
        names |= {value for value in node_inputs(modifier).values() if isinstance(value, str)}
    return (names | node_output_names(modifier)) - {""}


def written(obj: Any) -> set[str]:
    return {name for modifier in obj.modifiers for name in written_by(modifier)}


def is_weights(attribute: Any) -> bool:
    return (attribute.domain, attribute.data_type) == ("POINT", "FLOAT")


def check_attribute(attribute: Any) -> None:
    if not is_weights(attribute):
        raise InputError(
            f'its attribute "{attribute.name}" cannot hold weights. Make it a Float on the Point '
            "domain, or choose another."
        )


def exists(obj: Any, name: str) -> bool:
    if not name or name in obj.vertex_groups:
        return bool(name)
    own = obj.data.attributes.get(name) if obj.type == "MESH" else None
    return bool(own and is_weights(own)) or name in written(obj)


def check(obj: Any, name: str, use: str) -> None:
    if not exists(obj, name):
        if own := obj.data.attributes.get(name):
            check_attribute(own)
        raise InputError(f'it has no vertex group "{name}" to {use}. Choose another, or none.')


def offered(obj: Any) -> list[str]:
    """Its vertex groups first."""
    attributes = obj.data.attributes if obj.type == "MESH" else ()
    own = (each.name for each in attributes if is_weights(each) and not each.is_internal)
    return [*dict.fromkeys([*obj.vertex_groups.keys(), *own, *sorted(written(obj))])]
