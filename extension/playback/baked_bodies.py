"""Which bake each body plays, and the lock that keeps it there while the others are baked again.

Both are read from the body's own modifier, so they go with it through undo, saving and Remove.
"""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import numpy as np

import pliant
from pliant.bakes import manifest

from ..geometry import shapes
from . import mesh_cache, node_tree, stack_output
from .helper_objects import Rig

_LOCK, _LOCK_VERSION = "pliant_locked", 1  # On the node tree.
MEND = "Put that back, or unlock it and bake again."


class Source(NamedTuple):
    bake: pliant.Bake
    name: str  # The body's, in the bake.


def is_baked(obj: Any) -> bool:
    """A collider that shows its dents has a baked rig too, but is no body."""
    rig = Rig.of(obj)
    return bool(rig and rig.is_baked and obj.pliant.kind not in ("NONE", "COLLIDER"))


def is_locked(obj: Any) -> bool:
    rig = Rig.of(obj)
    return bool(rig and _LOCK in rig.modifier.node_group and is_baked(obj))


def locked(scene: Any) -> list[Any]:
    return [obj for obj in scene.objects if is_locked(obj)]


def set_locked(obj: Any, is_on: bool) -> None:
    rig = Rig.of(obj)
    assert rig
    if is_on:
        rig.modifier.node_group[_LOCK] = _LOCK_VERSION
    else:
        rig.modifier.node_group.pop(_LOCK, None)


def folder_of(obj: Any) -> Path | None:
    modifier = mesh_cache.mesh_cache(obj)
    return mesh_cache.file_of(modifier).parent if modifier else None


@lru_cache(maxsize=32)
def _opened(folder: Path, _written: int) -> pliant.Bake:
    return pliant.open_bake(folder)


def opened(folder: Path) -> pliant.Bake:
    """The same `Bake` for as long as its manifest is not written again."""
    try:
        written = (folder / manifest.NAME).stat().st_mtime_ns
    except OSError:
        raise pliant.InputError(f"its bake is missing ({folder}). {MEND}") from None
    return _opened(folder, written)


def source_of(obj: Any) -> Source:
    """Bodies that move alike share a file, and differ in where their helpers stand."""
    if not (modifier := mesh_cache.mesh_cache(obj)):
        raise pliant.InputError(f"its Mesh Cache modifier is missing. {MEND}")
    file, rig = mesh_cache.file_of(modifier), Rig.of(obj)
    assert rig
    bake, helper = opened(file.parent), rig.helper(node_tree.NODES)
    if not (names := [name for name in bake.bodies if bake.nodes_file(name).name == file.name]):
        raise pliant.InputError(f"its Mesh Cache modifier plays no body of {file.parent}. {MEND}")

    def unlikeness(name: str) -> tuple[float, bool]:
        apart = helper.scale[0] * bake.origin(name) - np.array(helper.location)
        return float(np.linalg.norm(apart)), name != obj.name_full

    return Source(bake, min(names, key=unlikeness))


def present_shape(obj: Any, depsgraph: Any = None) -> shapes.Shape:
    """As its modifiers now give it, if Blender has evaluated it. Nothing is evaluated anew."""
    depsgraph = depsgraph or bpy.context.view_layer.depsgraph
    if not depsgraph or not obj.evaluated_get(depsgraph).is_evaluated:
        return shapes.of(obj)
    return stack_output.remade(obj, depsgraph) or shapes.Shape(obj, obj.data)


def recall_shape(obj: Any, depsgraph: Any = None) -> None:
    """A body that only plays a bake has not been described since its file was opened."""
    rig = Rig.of(obj)
    is_known = isinstance(shapes.of(obj), shapes.Remade)
    if not is_known or (rig and rig.is_whole and not rig.fits_its_mesh):
        shape = present_shape(obj, depsgraph)
        shapes.note(obj, shape if isinstance(shape, shapes.Remade) else None)


def shown_source(obj: Any, metres: float) -> Source:
    """Refuses a body that does not show what its bake holds, since others would touch that."""
    source, rig = source_of(obj), Rig.of(obj)
    assert rig
    if amiss := mesh_cache.problem(obj, source.bake.frames.start):
        raise pliant.InputError(f"{amiss}. {MEND}")
    recall_shape(obj)
    if not rig.fits_its_mesh:
        raise pliant.InputError(f"its vertex count has changed since it was baked. {MEND}")
    if not np.allclose(metres * np.array(rig.helper(node_tree.NODES).scale), 1):
        raise pliant.InputError(f"Unit Scale has changed since it was baked. {MEND}")
    return source
