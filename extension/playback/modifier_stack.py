"""Where the Pliant modifier stands in a body's stack, and what the modifiers that lead it give.

It replaces the positions that reach it, so whatever is above it is never shown twice. On a rigged
body those modifiers are the animation to follow, and those below only change the display.
"""

import contextlib
from itertools import takewhile
from typing import Any

import numpy as np

from pliant import InputError
from pliant.arrays import Array

from ..geometry import meshes
from ..props.features import is_rigged

# These pose a mesh, so they lead wherever they stand.
_POSING = {"ARMATURE", "CAST", "CURVE", "HOOK", "LATTICE", "SIMPLE_DEFORM", "WARP", "WAVE"}
# So do these, unless they were fitted to what a modifier above them has made of the mesh.
_FITTED = {"LAPLACIANDEFORM", "MESH_CACHE", "MESH_DEFORM", "MESH_SEQUENCE_CACHE", "SURFACE_DEFORM"}
# All that keep its vertices. Low in the stack, the rest of them only add detail.
_KEEPING = _POSING | _FITTED | {
    "CORRECTIVE_SMOOTH", "DISPLACE", "LAPLACIANSMOOTH", "SHRINKWRAP", "SMOOTH",
    "VERTEX_WEIGHT_EDIT", "VERTEX_WEIGHT_MIX", "VERTEX_WEIGHT_PROXIMITY",
}  # fmt: skip
MARK = "pliant_helper"


def is_ours(modifier: Any) -> bool:
    return modifier.type == "NODES" and MARK in (modifier.node_group or ())


def leaders(obj: Any) -> list[Any]:
    """The modifiers that a rigged body follows, whether or not they have been put above ours."""
    stack = obj.modifiers[:]
    place = next((at for at, each in enumerate(stack) if is_ours(each)), 0)
    others = [each for each in stack if not is_ours(each)]
    above = stack[:place] if obj.pliant.stack_order else []
    run = [*takewhile(lambda each: each.type in _KEEPING, others[len(above) :])]
    while above and run and run[-1].type not in _POSING | _FITTED:
        run.pop()
    top = [*above, *run]
    return [*top, *(each for each in others[len(top) :] if each.type in _POSING)]


def reorder(obj: Any, first: list[Any]) -> None:
    for place, modifier in enumerate(first):
        if obj.modifiers[place] != modifier:
            with contextlib.suppress(RuntimeError):  # It is pinned to the end; see `misplaced`.
                obj.modifiers.move(obj.modifiers.find(modifier.name), place)


def arrange(obj: Any, modifier: Any) -> None:
    """Puts our modifier below those that lead, or first if the body is not rigged."""
    if not is_rigged(obj):
        restore(obj)
        reorder(obj, [modifier])
        return
    above = leaders(obj)
    known = obj.pliant.stack_order.split()
    order = [str(each.persistent_uid) for each in obj.modifiers]
    if added := [uid for uid in order if uid not in known]:
        obj.pliant.stack_order = " ".join([*known, *added])
    reorder(obj, [*above, modifier])


def restore(obj: Any) -> None:
    """Puts back any modifier that was lifted past others to lead. Ours goes first."""
    if not (known := obj.pliant.stack_order.split()):
        return
    places = {int(uid): place for place, uid in enumerate(known)}
    stack = obj.modifiers[:]
    ours = [each for each in stack if is_ours(each)]
    split = stack.index(ours[0]) if ours else 0
    merged = [each for each in stack[split:] if each not in ours]
    # Each side keeps its own order, which the user may have changed since.
    limit = len(merged)
    for each in reversed(stack[:split]):
        own = places.get(each.persistent_uid, -1)
        earlier = (places.get(other.persistent_uid, len(known)) < own for other in merged[:limit])
        limit = len([*takewhile(bool, earlier)])
        merged.insert(limit, each)
    reorder(obj, [*ours, *merged])
    obj.pliant.property_unset("stack_order")


def misplaced(obj: Any, modifier: Any) -> str | None:
    """How the stack would show something other than the simulation."""
    place = obj.modifiers.find(modifier.name)
    if not obj.pliant.stack_order:
        return f'modifier "{modifier.name}" must be first in the stack' if place else None
    below = (each for each in obj.modifiers[place:] if each.type in _POSING)
    late = next(below, None)
    return late and f'modifier "{late.name}" must be above "{modifier.name}", or it acts twice'


def can_deform(obj: Any) -> bool:
    is_skinned = obj.parent and obj.parent_type in ("ARMATURE", "LATTICE")
    return bool(is_skinned or obj.data.shape_keys or leaders(obj))


def led_vertices(obj: Any, depsgraph: Any) -> Array:
    """In the object's own space, with its shape keys and the modifiers that lead.

    The rest are switched off on Blender's evaluated copy, which is evaluated once more. Unlike a
    write to the user's object, that reports no change to anything.
    """
    if not can_deform(obj):
        return meshes.vertices(obj, ())
    evaluated, leading = obj.evaluated_get(depsgraph), leaders(obj)
    stack, names = evaluated.modifiers, {each.name for each in leading}
    shown = [each.show_viewport for each in stack]
    try:
        stack.foreach_set("show_viewport", [m.show_viewport and m.name in names for m in stack])
        mesh = evaluated.to_mesh(preserve_all_data_layers=True, depsgraph=depsgraph)
        if mesh and len(mesh.vertices) == len(obj.data.vertices):
            return meshes.read(mesh.vertices, "co", np.float32)
    finally:
        evaluated.to_mesh_clear()
        stack.foreach_set("show_viewport", shown)
    suspects = [each for each in leading if each.type not in _KEEPING] or leading
    named = " or ".join(f'"{each.name}"' for each in suspects)
    raise InputError(
        f"a modifier that it follows changes its vertex count ({named}). Move that below Pliant's, "
        "or apply it."
    )
