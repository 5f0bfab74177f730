"""What a scene's images depend on, and what of that a queue could not track or repeat."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy

from ..playback import helper_objects

_ENGINES = ("CYCLES", "BLENDER_EEVEE", "BLENDER_EEVEE_NEXT", "BLENDER_WORKBENCH")
_UNTRACKED_NODES = {
    "CompositorNodeOutputFile": "writes files of its own. Mute it",
    "GeometryNodeSimulationOutput": "simulates. Export its result as a cache file",
    "GeometryNodeBake": "keeps a bake of its own. Mute it, or export its result as a cache file",
    "GeometryNodeImport": "reads files as it runs. Import them as objects",
}
_TO_CACHE = "Bake it into the .blend, or export it as a cache file"


def used_by(scene: Any) -> list[Any]:
    """The scene and every data-block that it reaches."""
    uses = defaultdict(list)
    for block, users in bpy.data.user_map().items():
        for user in users:
            uses[user].append(block)
    found, pending = {scene}, [scene]
    while pending:
        pending += (new := set(uses[pending.pop()]) - found)
        found |= new
    return sorted(found, key=lambda block: block.name_full)


def _absolute(path: str, block: Any) -> Path:
    return Path(os.path.normpath(bpy.path.abspath(path, library=block.library)))


def _image_files(image: Any) -> list[Path]:
    if image.packed_files or image.source not in ("FILE", "TILED"):
        return []
    path = str(_absolute(image.filepath, image))
    if image.source == "FILE":
        return [Path(path)]
    files = []
    for number in (tile.number for tile in image.tiles):
        row, column = divmod(number - 1001, 10)
        spelt = path.replace("<UDIM>", str(number)).replace("<UVTILE>", f"u{column + 1}_v{row + 1}")
        files.append(Path(spelt))
    return files


def outside_files(blocks: list[Any]) -> set[Path]:
    """Every file that the .blend names, the tiles of its images and the colour configuration."""
    named = [*bpy.utils.blend_paths(absolute=True), os.environ.get("OCIO")]
    files = {Path(os.path.normpath(Path(path).absolute())) for path in named if path}
    files.update(*(_image_files(b) for b in blocks if isinstance(b, bpy.types.Image)))
    return {path for path in files if path.is_file()}


def obstacles(scene: Any, blocks: list[Any]) -> list[str]:
    """A sentence or two for each thing that keeps the scene out of a queue."""
    found = list(_of_output(scene))
    for block in blocks:
        label = f'{block.id_type.lower().replace("_", " ")} "{block.name}"'
        found += [f"{label}: {text}." for text in _of_block(block, scene)]
    return found


def _of_output(scene: Any) -> Iterator[str]:
    render, editor = scene.render, scene.sequence_editor
    if render.engine not in _ENGINES:
        yield "The render engine is an add-on's. Choose Cycles, EEVEE or Workbench."
    if render.use_border:
        yield "Render Region is on. Turn it off."
    if render.use_multiview:
        yield "Stereoscopy is on. Turn it off."
    strips = editor and (editor.strips if hasattr(editor, "strips") else editor.sequences)
    if render.use_sequencer and any(strip.type != "SOUND" for strip in strips or ()):
        yield "The sequencer's strips would replace the cameras. Turn off Sequencer in Output."


def _of_block(block: Any, scene: Any) -> Iterator[str]:
    types = bpy.types
    if isinstance(block, types.Image):
        yield from _of_image(block)
    elif isinstance(block, types.Object):
        yield from _of_object(block, scene)
    elif isinstance(block, types.MovieClip) or getattr(block, "is_sequence", False):
        yield "it is a movie or a sequence of files. Use a single file"
    elif isinstance(block, types.Scene):
        world = block.rigidbody_world
        is_live = world and world.enabled and world.collection and world.collection.objects
        if is_live and not _is_stored(world.point_cache):
            yield f"its rigid body world is simulated as it plays. {_TO_CACHE}"
    # Before Blender 5.0 a scene's compositor is its `node_tree`, as a material's shader still is.
    tree = block if isinstance(block, types.NodeTree) else getattr(block, "node_tree", None)
    if tree and not (isinstance(block, types.Scene) and not block.use_nodes):
        yield from _of_nodes(tree, scene)
    for owner in {block, tree} - {None}:
        animation = getattr(owner, "animation_data", None)
        for curve in animation.drivers if animation else ():
            driver = curve.driver
            if driver.type == "SCRIPTED" and not (curve.mute or driver.is_simple_expression):
                yield f"the driver on {curve.data_path} needs Python. Simplify it, or key it"


def _of_nodes(tree: Any, scene: Any) -> Iterator[str]:
    if tree.type == "COMPOSITING" and not scene.render.use_compositing:
        return
    for node in tree.nodes:
        for kind, why in _UNTRACKED_NODES.items():
            if node.bl_idname.startswith(kind) and not node.mute:
                yield f'the node "{node.name}" {why}'


def _of_image(image: Any) -> Iterator[str]:
    if image.source in ("SEQUENCE", "MOVIE"):
        yield "it is a movie or a sequence of files. Use a single image"
    elif image.is_dirty and image.source != "VIEWER":
        yield "it has changes that are not saved. Save or pack it"
    elif missing := [path for path in _image_files(image) if not path.is_file()]:
        yield f"its file {missing[0]} is missing. Find it, or remove the image"


def _is_stored(cache: Any) -> bool:
    """Whether a point cache is baked and saved inside the .blend."""
    return cache.is_baked and not (cache.use_disk_cache or cache.use_external)


def _simulates(modifier: Any) -> bool:
    match modifier.type:
        case "CLOTH" | "SOFT_BODY":
            return not _is_stored(modifier.point_cache)
        case "PARTICLE_SYSTEM":
            system = modifier.particle_system
            moves = system.settings.type != "HAIR" or system.use_hair_dynamics
            return moves and not _is_stored(system.point_cache)
        case "OCEAN":
            return bool(modifier.is_cached)
        case "FLUID":
            return bool(modifier.fluid_type == "DOMAIN")
        case "DYNAMIC_PAINT":
            return bool(modifier.canvas_settings)
    return False


def _of_object(obj: Any, scene: Any) -> Iterator[str]:
    for modifier in obj.modifiers:
        if modifier.show_render and _simulates(modifier):
            yield f'the modifier "{modifier.name}" is simulated or cached apart. {_TO_CACHE}'
    if (
        (rig := helper_objects.Rig.of(obj))
        and not rig.is_baked
        and scene.objects.get(obj.name) != obj
    ):
        yield "it plays Live in another scene. Bake that scene"
