"""Visits other frames, and hidden objects, only to read them."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy

from ..playback import node_tree
from ..props import time_range

is_paused = False


@contextmanager
def paused() -> Iterator[None]:
    """Frames that are only visited to be read must neither step Live nor restart it."""
    global is_paused
    before, is_paused = is_paused, True
    try:
        yield
    finally:
        is_paused = before


def depsgraph_of(scene: Any) -> Any:
    """Evaluated, whichever scene the context holds."""
    layer = bpy.context.view_layer if scene == bpy.context.scene else scene.view_layers[0]
    with bpy.context.temp_override(scene=scene, view_layer=layer):
        return bpy.context.evaluated_depsgraph_get()


def is_disabled(obj: Any, depsgraph: Any) -> bool:
    """Whether Blender may leave it unevaluated. One that only the eye hides is still evaluated."""
    if obj.hide_viewport or not obj.evaluated_get(depsgraph).is_evaluated:
        return True
    layer = depsgraph.view_layer
    return not obj.visible_get(view_layer=layer) and not obj.hide_get(view_layer=layer)


@contextmanager
def evaluating(scene: Any, objects: list[Any]) -> Iterator[None]:
    """Blender evaluates a hidden object only while a visible one depends on it."""
    mesh, tree = bpy.data.meshes.new("Pliant reader"), node_tree.empty_tree("Pliant reader")
    reader = bpy.data.objects.new("Pliant reader", mesh)
    try:
        build = node_tree.Builder(tree)
        build.add("NodeGroupOutput", {0: build.add("NodeGroupInput")[0]})
        for obj in objects:
            build.add("GeometryNodeObjectInfo", {"Object": obj})
        reader.modifiers.new("Reader", "NODES").node_group = tree
        scene.collection.objects.link(reader)
        yield
    finally:
        bpy.data.batch_remove([reader, mesh, tree])


@contextmanager
def visiting(scene: Any, depsgraph: Any, objects: list[Any]) -> Iterator[Callable[[int], None]]:
    """Gives a function that brings `depsgraph`, with these objects in it, to a frame.

    The playhead is put back after. For the frame on show, with nothing hidden, this does no work.
    """
    home = at = (scene.frame_current, scene.frame_subframe)
    hidden = [obj for obj in objects if is_disabled(obj, depsgraph)]

    def go_to(frame: int, subframe: float) -> None:
        nonlocal at
        if hidden or at != (frame, subframe):
            scene.frame_set(frame, subframe=subframe)
            at = (frame, subframe)

    def visit(frame: int) -> None:
        whole, part = divmod(frame * time_range.stretch(scene), 1)
        go_to(int(whole), part)

    with paused(), ExitStack() as stack:
        stack.callback(go_to, *home)
        if hidden:
            stack.enter_context(evaluating(scene, hidden))
        yield visit
