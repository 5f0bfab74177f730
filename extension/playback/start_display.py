"""Shows a body in its start state before Live has played, wherever the object is dragged."""

from typing import Any

import bpy

from . import start_state
from .modifier_kinds import MARK
from .node_tree import Builder

_NAME, _SOURCE = "Start State", "Start State Source"


def _add(tree: Any, modelled: Any, holder: Any) -> None:
    build, earlier = Builder(tree), set(tree.nodes)
    takers = [link.to_socket for link in modelled.links]
    helper = bpy.data.objects.new(".Pliant start state", holder)
    helper[MARK] = True
    stored = build.add("GeometryNodeObjectInfo", {"Object": helper}, name=_SOURCE)["Geometry"]
    index, position = (build.add(f"GeometryNodeInput{name}")[0] for name in ("Index", "Position"))
    places = build.sample(stored, position, index, "FLOAT_VECTOR")
    placed = build.add("GeometryNodeSetPosition", {"Geometry": modelled, "Position": places})[0]
    count = start_state.vertex_count(holder)
    fits = build.math("COMPARE", build.vertex_count(modelled), count, 0.5)
    chosen = build.switch(fits, modelled, placed, "GEOMETRY")
    chosen.node.name = _NAME
    for socket in takers:
        tree.links.new(chosen, socket)
    for node in set(tree.nodes) - earlier:
        node.label = _NAME


def _remove(tree: Any) -> None:
    if (chosen := tree.nodes.get(_NAME)) and chosen.inputs["False"].links:
        for socket in [link.to_socket for link in chosen.outputs[0].links]:
            tree.links.new(chosen.inputs["False"].links[0].from_socket, socket)
    for node in [node for node in tree.nodes if node.label == _NAME]:
        tree.nodes.remove(node)


def show(tree: Any, holder: Any) -> None:
    """`holder` is the mesh that holds the state, or None."""
    helper = (source := tree.nodes.get(_SOURCE)) and source.inputs["Object"].default_value
    if tree.library or (helper and helper.data) == holder:
        return
    _remove(tree)
    # The tree's first gives the mesh as modelled, raised onto the floor.
    lifted = next((node for node in tree.nodes if node.type == "SET_POSITION"), None)
    if holder and lifted:
        _add(tree, lifted.outputs[0], holder)
