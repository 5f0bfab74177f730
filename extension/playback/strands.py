"""The last modifier of a groom. While its stand-in plays, it puts each point where that has it.

The points that reach it go on as an attribute, from which the stand-in is made.
"""

from typing import Any

import bpy

from ..geometry.grooms import COUNT, GROOMED
from .modifier_kinds import MARK, is_ours
from .node_tree import SIMULATED, Builder, empty_tree

_BODY, _FIRST = "Body", "pliant_first"


def _like_neighbours(build: Builder, mesh: Any) -> Any:
    """A field on other hairs than were simulated, as a render may have: each takes the shape of the
    one whose root is nearest.
    """
    index, position = (build.add(f"GeometryNodeInput{name}")[0] for name in ("Index", "Position"))
    numbered = build.store(mesh, _FIRST, index, "INT", "POINT")
    is_root = build.attribute(COUNT, "INT")
    roots = build.add("GeometryNodeMeshToPoints", {"Mesh": numbered, "Selection": is_root})[0]
    hair = build.add("GeometryNodeCurveOfPoint")
    own: dict[str | int, Any] = {
        "Value": position,
        "Index": build.add("GeometryNodePointsOfCurve")[0],
    }
    root = build.add("GeometryNodeFieldAtIndex", own, data_type="FLOAT_VECTOR")[0]
    nearest = build.add("GeometryNodeSampleNearest", {"Geometry": roots, "Sample Position": root})[
        0
    ]
    root, nearest = (
        build.add("GeometryNodeFieldOnDomain", {0: field}, data_type=kind, domain="CURVE")[0]
        for field, kind in ((root, "FLOAT_VECTOR"), (nearest, "INT"))
    )
    start, count = (build.stored(roots, name, nearest, "INT") for name in (_FIRST, COUNT))
    edges = build.math("SUBTRACT", build.add("GeometryNodeSplineLength")["Point Count"], 1)
    share = build.math("DIVIDE", hair["Index in Curve"], edges)
    along = build.math("MULTIPLY", share, build.math("SUBTRACT", count, 1))
    before, after, base = (
        build.sample(mesh, position, build.math("ADD", start, step), "FLOAT_VECTOR")
        for step in (build.math("FLOOR", along), build.math("CEIL", along), 0)
    )
    step, shift = build.vector("SUBTRACT", after, before), build.vector("SUBTRACT", root, base)
    return build.vector(
        "MULTIPLY_ADD", step, build.math("FRACT", along), build.vector("ADD", before, shift)
    )


def _new_tree(body: Any) -> Any:
    build = Builder(empty_tree(".Pliant hair"))
    build.tree[MARK] = True
    info = {"name": _BODY, "transform_space": "RELATIVE"}
    mesh = build.add("GeometryNodeObjectInfo", {"Object": body}, **info)["Geometry"]
    index, position = (build.add(f"GeometryNodeInput{name}")[0] for name in ("Index", "Position"))
    curves = build.store(build.add("NodeGroupInput")[0], GROOMED, position, "FLOAT_VECTOR", "POINT")
    count = build.add("GeometryNodeAttributeDomainSize", {0: curves}, component="CURVE")
    fits = build.math("COMPARE", count["Point Count"], build.vertex_count(mesh), 0.5)
    own = build.sample(mesh, position, index, "FLOAT_VECTOR")
    places = build.switch(fits, _like_neighbours(build, mesh), own, "VECTOR")
    moved = build.add("GeometryNodeSetPosition", {"Geometry": curves, "Position": places})[0]
    plays = build.stored(mesh, SIMULATED, 0, "FLOAT")
    build.add("NodeGroupOutput", {0: build.switch(plays, curves, moved, "GEOMETRY")})
    return build.tree


def show(groom: Any, body: Any) -> None:
    if not (modifier := next(filter(is_ours, groom.modifiers), None)):
        modifier = groom.modifiers.new("Pliant", "NODES")
        modifier.show_group_selector, modifier.use_pin_to_last = False, True
    node = modifier.node_group.nodes.get(_BODY) if modifier.node_group else None
    if not node or node.inputs["Object"].default_value != body:
        modifier.node_group = _new_tree(body)


def remove(groom: Any) -> None:
    for modifier in [*filter(is_ours, groom.modifiers)]:
        tree = modifier.node_group
        groom.modifiers.remove(modifier)
        if not tree.users:
            bpy.data.node_groups.remove(tree)
