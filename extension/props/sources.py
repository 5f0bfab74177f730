"""Which objects are simulated through stand-ins, and which stand-in belongs to which.

A source is a text, a curve, a metaball, an instancer or a groom. Each mesh that it shows, or its
hair, has a stand-in: an ordinary mesh object, which is the body. Both records are custom
properties, so they are saved, undone and duplicated with their objects.
"""

import re
from typing import Any

import bpy

from pliant import InputError

VERSION = 1
SOURCE = "pliant_source"  # How it was shown before, and how many pieces it last had.
STAND_IN = "pliant_stand_in"  # Its source, its place among the pieces, and that piece's digest.
VERTEX_INSTANCING = ("VERTS", "FACES")


def check_format(obj: Any) -> None:
    if any(name in obj and obj[name].get("version", 0) > VERSION for name in (SOURCE, STAND_IN)):
        raise InputError("it was prepared by a newer Pliant. Update the extension.")


def _has_faces(curve: Any) -> bool:
    data = curve.data
    is_filled = data.dimensions == "2D" and data.fill_mode != "NONE"
    is_swept = any(each.type in ("NODES", "SCREW", "SKIN") for each in curve.modifiers)
    return bool(is_filled or is_swept or data.bevel_depth or data.extrude or data.bevel_object)


def _shows_no_mesh(obj: Any) -> bool:
    """Whether Geometry Nodes have left it no edges. It evaluates nothing, so a panel may ask."""
    depsgraph = bpy.context.view_layer.depsgraph
    has_nodes = any(each.type == "NODES" and each.show_viewport for each in obj.modifiers)
    is_readable = bool(depsgraph) and obj.mode != "EDIT"
    return has_nodes and is_readable and not obj.evaluated_get(depsgraph).data.edges


def could_be_source(obj: Any) -> bool:
    """Whether what it shows is anything but a mesh of its own."""
    if obj.type == "MESH":
        has_children = obj.instance_type in VERTEX_INSTANCING and bool(obj.children)
        return has_children or _shows_no_mesh(obj)
    if obj.type == "EMPTY":
        return obj.instance_type == "COLLECTION" and obj.instance_collection is not None
    return (
        _has_faces(obj)
        if obj.type == "CURVE"
        else obj.type in ("FONT", "META", "SURFACE", "CURVES")
    )


def family(scene: Any, obj: Any) -> list[Any]:
    """Metaballs that share a name make one surface, which the first of them shows."""
    if obj.type != "META":
        return [obj]

    def split(ball: Any) -> tuple[str, int]:
        match = re.fullmatch(r"(.*)\.(\d+)", ball.name)
        return (match[1], int(match[2])) if match else (ball.name, 0)

    balls = (each for each in scene.objects if each.type == "META")
    return sorted((each for each in balls if split(each)[0] == split(obj)[0]), key=split) or [obj]


def source_of(obj: Any) -> Any:
    """None unless it is a stand-in whose source is still in a scene."""
    source = obj[STAND_IN].get("source") if STAND_IN in obj else None
    return source if source and SOURCE in source and source.users_scene else None


def groom_of(obj: Any) -> Any:
    """Its source, if that is a Hair Curves object."""
    source = source_of(obj)
    return source if source and source.type == "CURVES" else None


def stand_ins(source: Any) -> list[Any]:
    """In the order of its pieces. A duplicate comes after its original."""
    found = {obj for scene in source.users_scene for obj in scene.objects if STAND_IN in obj}
    own = (obj for obj in found if obj[STAND_IN].get("source") == source)
    return sorted(own, key=lambda obj: (obj[STAND_IN]["place"], obj.session_uid))
