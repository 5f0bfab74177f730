"""Saves each demo as a .blend file, reopens it, and prints its check beside its control."""

from __future__ import annotations

import argparse
import importlib
import sys
import time
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from tools.environments import ROOT, TaskError
from tools.installing import MODULE, installed

_TILE, _COLUMNS, _GUTTER = (400, 300), 5, 6  # Of the contact picture, in pixels.


@dataclass(frozen=True)
class Trial:
    value: float
    control: float
    complaints: list[str]  # What Live said of the demo, or of its control.


def catalogue() -> ModuleType:
    """The ZIP's copy of examples/blender, which is what a user runs."""
    return importlib.import_module(f"{MODULE}.examples.blender")


def save(bpy: Any, name: str, folder: Path) -> Path:
    """Leaves Blender on the file, as a user would open it."""
    bpy.ops.wm.read_homefile(use_empty=True)
    empty = bpy.context.scene
    bpy.ops.pliant.open_demo(demo=name.upper())
    bpy.data.scenes.remove(empty)
    path = folder / f"{name}.blend"
    folder.mkdir(parents=True, exist_ok=True)
    bpy.context.preferences.filepaths.save_version = 0
    bpy.ops.wm.save_as_mainfile(filepath=str(path), compress=True)
    bpy.ops.wm.open_mainfile(filepath=str(path))
    return path


def _complaints(scene: Any) -> list[str]:
    live, rigs = (
        importlib.import_module(f"{MODULE}.{name}")
        for name in ("live.manager", "playback.helper_objects")
    )
    errors = (text for rig in rigs.every_rig(scene.objects) for text in live.errors(scene, rig))
    return [*errors, *live.messages(scene)]


def try_out(scene: Any, demo: ModuleType) -> Trial:
    """It leaves the scene as its control."""
    value, complaints = demo.measure(), _complaints(scene)
    scene.frame_set(scene.frame_start)
    demo.switch_off()
    return Trial(value, demo.measure(), [*complaints, *_complaints(scene)])


def _play(scene: Any) -> float:
    """Seconds a frame, after the first, which also builds the simulation."""
    scene.frame_set(scene.frame_start + 1)
    frames, began = range(scene.frame_start + 2, scene.frame_end + 1), time.perf_counter()
    for frame in frames:
        scene.frame_set(frame)
    return (time.perf_counter() - began) / len(frames)


def _render(bpy: Any, frame: int, path: Path) -> Path:
    scene = bpy.context.scene
    scene.frame_set(frame)
    scene.render.resolution_x, scene.render.resolution_y = _TILE
    scene.render.filepath = str(path)
    bpy.ops.render.render(write_still=True)
    return path


def _contact_picture(stills: list[Path], path: Path) -> None:
    from PIL import Image

    width, height = (side + _GUTTER for side in _TILE)
    columns, rows = min(len(stills), _COLUMNS), -(-len(stills) // _COLUMNS)
    sheet = Image.new("RGB", (columns * width - _GUTTER, rows * height - _GUTTER), "white")
    for place, still in enumerate(stills):
        row, column = divmod(place, _COLUMNS)
        indent = max((row + 1) * columns - len(stills), 0) * width // 2  # Centres the last row.
        with Image.open(still) as image:
            sheet.paste(image, (indent + column * width, row * height))
    sheet.save(path, quality=88, subsampling=0, optimize=True)


def _build(bpy: Any, names: list[str], folder: Path, *, pictured: bool) -> bool:
    demos, lines, stills, all_hold = catalogue().DEMOS, [], [], True
    if unknown := [name for name in names if name not in demos]:
        raise TaskError(f'There is no demo "{unknown[0]}". Choose from: {", ".join(demos)}.', 2)
    for name in names or demos:
        demo, path = demos[name], save(bpy, name, folder)
        seconds = _play(bpy.context.scene)
        if pictured:
            stills.append(_render(bpy, demo.POSTER, path.with_suffix(".png")))
        trial, check = try_out(bpy.context.scene, demo), demo.CHECK
        holds = check.holds(trial.value, trial.control) and not trial.complaints
        all_hold &= holds
        lines += [
            f"{'ok    ' if holds else 'FAILED'} {path.name}, {1e3 * seconds:.0f} ms a frame",
            f"       {check.what} {trial.value:.1f} {check.unit} (at least {check.at_least:g})",
            f"       {check.control}: {trial.control:z.1f} (at most {check.control_at_most:g})",
            *(f"       {text}" for text in trial.complaints),
        ]
    if pictured:
        _contact_picture(stills, folder / "demos.jpg")
    print("", *lines, f"The files are in {folder}", sep="\n")  # After all that Blender prints.
    return all_hold


def main() -> int:
    parser = argparse.ArgumentParser(prog="dev.py demos", description=__doc__)
    parser.add_argument("names", nargs="*", help="of scripts in examples/blender; by default all")
    parser.add_argument("--output", type=Path, default=ROOT / "build" / "demos", help="a folder")
    parser.add_argument("--picture", action="store_true", help="also render demos.jpg")
    options = parser.parse_args()
    try:
        if not find_spec("bpy"):
            raise TaskError("Blender's module exists for Python 3.11 and 3.13. Use one of those.")
        with installed() as bpy:
            folder = options.output.absolute()
            return 0 if _build(bpy, options.names, folder, pictured=options.picture) else 1
    except (TaskError, OSError) as error:
        print(error, file=sys.stderr)
        return getattr(error, "status", 1)


if __name__ == "__main__":
    sys.exit(main())
