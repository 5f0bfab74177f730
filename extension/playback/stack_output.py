"""What the modifiers above Pliant's give it.

The rest are switched off on Blender's evaluated copy, which is evaluated once more. Unlike a write
to the user's object, that reports no change to anything.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from pliant import InputError
from pliant.arrays import Array

from ..geometry import meshes
from ..geometry.shapes import Remade, weights_in
from ..props import features
from . import modifier_kinds, modifier_stack


@contextmanager
def _replaced(items: Any, field: str, values: list[Any]) -> Iterator[None]:
    before = [getattr(each, field) for each in items]
    try:
        items.foreach_set(field, values)
        yield
    finally:
        items.foreach_set(field, before)


@contextmanager
def _through(obj: Any, modifiers: list[Any], depsgraph: Any) -> Iterator[Any]:
    evaluated, names = obj.evaluated_get(depsgraph), {each.name for each in modifiers}
    shown = [each.show_viewport and each.name in names for each in evaluated.modifiers]
    with _replaced(evaluated.modifiers, "show_viewport", shown):
        try:
            mesh = evaluated.to_mesh(preserve_all_data_layers=True, depsgraph=depsgraph)
            if not mesh or not mesh.vertices:
                raise InputError(
                    f"the modifiers above Pliant's ({_named(modifiers)}) leave it no vertices. "
                    "Mend them, or move them below."
                )
            yield mesh
        finally:
            evaluated.to_mesh_clear()


def _named(modifiers: list[Any]) -> str:
    suspects = [each for each in modifiers if each.type not in modifier_kinds.KEEPING]
    return " or ".join(f'"{each.name}"' for each in suspects or modifiers)


def remade(obj: Any, depsgraph: Any) -> Remade | None:
    """None if the body's own mesh serves."""
    if not modifier_stack.is_remade(obj):
        return None
    groups = features.painted_groups(obj)
    with _through(obj, modifier_stack.above(obj), depsgraph) as mesh:
        # A pose changes how Blender splits polygons, which a rigged body's own mesh is free of.
        if features.is_rigged(obj) and meshes.topology(mesh) == meshes.topology(obj.data):
            return None
        return Remade(obj.evaluated_get(depsgraph), mesh, groups, sewn=obj.pliant.kind == "CLOTH")


def applied(obj: Any, depsgraph: Any) -> Any:
    """A new mesh: a copy of its own, with the modifiers that are `applicable`."""
    if not (modifiers := modifier_stack.applicable(obj)):
        return obj.data.copy()
    with _through(obj, modifiers, depsgraph):
        return bpy.data.meshes.new_from_object(
            obj.evaluated_get(depsgraph), preserve_all_data_layers=True, depsgraph=depsgraph
        )


def led_vertices(obj: Any, depsgraph: Any, count: int) -> Array:
    """A rigged body's, in its own space. It had `count` of them on the start frame."""
    if not modifier_stack.can_deform(obj):
        return meshes.vertices(obj, ())
    leading = modifier_stack.leaders(obj)
    with _through(obj, leading, depsgraph) as mesh:
        if len(mesh.vertices) == count:
            return meshes.read(mesh.vertices, "co", np.float32)
    if all(each.type in modifier_kinds.KEEPING for each in leading):
        raise InputError("its vertex count has changed. Return to the start frame.")
    raise InputError(
        f"a modifier that it follows changes its vertex count ({_named(leading)}). Keep that the "
        "same on every frame, or move it below Pliant's."
    )


def unposed(obj: Any, modifiers: list[Any], depsgraph: Any, count: int) -> Array | None:
    """What a pre-roll starts from: the vertices that these modifiers give without their Armatures.

    None if there is no pre-roll, or no such pose.
    """
    others = [each for each in modifiers if each.type != "ARMATURE"]
    if not depsgraph.scene.pliant.pre_roll or len(others) == len(modifiers):
        return None
    with _through(obj, others, depsgraph) as mesh:
        return meshes.read(mesh.vertices, "co", np.float32) if len(mesh.vertices) == count else None


def repainted(obj: Any, depsgraph: Any, count: int) -> dict[str, list[tuple[int, float]]]:
    """By name, the weights of the groups that its modifiers paint, on this frame."""
    if not (painters := modifier_stack.painters(obj)):
        return {}
    with _through(obj, [*modifier_stack.above(obj), *painters], depsgraph) as mesh:
        if len(mesh.vertices) != count:
            raise InputError(
                f"its vertex count changes as {_named(painters)} paints it. Keep that the same on "
                "every frame, and make any new vertices above the Pliant modifier."
            )
        evaluated = obj.evaluated_get(depsgraph)
        return {name: weights_in(evaluated, mesh, name) for name in features.painted_groups(obj)}


def in_shape_key(obj: Any, key: Any, depsgraph: Any, count: int) -> Array:
    """What the modifiers that shape it, but not those that animate it, make of one shape key."""
    still = [each for each in modifier_stack.above(obj) if not modifier_kinds.moves(each)]
    blocks = obj.data.shape_keys.evaluated_get(depsgraph).key_blocks
    alone = [float(each.name == key.name) for each in blocks]
    with _replaced(blocks, "value", alone), _through(obj, still, depsgraph) as mesh:
        if len(mesh.vertices) == count:
            return meshes.read(mesh.vertices, "co", np.float32)
    raise InputError(
        f'in its rest shape key "{key.name}", {_named(still)} gives it other vertices. Keep what '
        "that merges together, or apply it."
    )
