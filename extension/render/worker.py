"""Renders a job's missing images in a background Blender that has no Pliant.

It is run as a script. Its last arguments are the library's `retrying.py` and the job's folder. It
writes lines of JSON, and ends when its standard input closes, as that does on a cancel and on the
death of its parent.
"""

import importlib.util
import json
import os
import sys
import threading
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy


def _load(name: str, path: Path) -> Any:
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[name])
    return sys.modules[name]


if TYPE_CHECKING:
    from pliant.formats import retrying

    from . import job_manifest
else:
    retrying = _load("pliant.formats.retrying", Path(sys.argv[-2]))
    job_manifest = _load("job_manifest", Path(__file__).with_name("job_manifest.py"))


def _end_with_parent() -> None:
    # On Windows, loading a library hangs while another thread is reading standard input itself.
    pipe = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def watch() -> None:
        os.read(pipe, 1)
        os._exit(130)

    threading.Thread(target=watch, daemon=True).start()


def _use_devices(wanted: dict[str, Any]) -> None:
    """Factory settings have no GPU, and Cycles would fall back on the processor unasked."""
    preferences = bpy.context.preferences.addons["cycles"].preferences
    try:
        preferences.compute_device_type = wanted["type"]
        devices = preferences.get_devices_for_type(wanted["type"])
    except TypeError:
        devices = []
    for device in devices:
        device.use = device.id in wanted["ids"]
    if missing := set(wanted["ids"]) - {device.id for device in devices}:
        raise job_manifest.JobError(
            f"The render was queued for the device {min(missing)}, which is not here. "
            "Queue it again."
        )


def _find(blocks: Any, key: list[str | None]) -> Any:
    return next(b for b in blocks if [b.name, b.library and b.library.name] == key)


def _open(book: "job_manifest.Ledger") -> Any:
    """The snapshot's scene, set to write PNG files."""
    path = str(book.folder / job_manifest.SNAPSHOT)
    bpy.ops.wm.open_mainfile(filepath=path, load_ui=False, use_scripts=False)
    tracked = {path.resolve() for path in book.inputs()}
    for used in map(Path, bpy.utils.blend_paths(absolute=True)):
        if used.is_file() and used.resolve() not in tracked:
            raise job_manifest.JobError(f"The snapshot uses {used}, which the job does not track.")
    if book.job["devices"]:
        _use_devices(book.job["devices"])
    scene = _find(bpy.data.scenes, book.job["scene"])
    settings = scene.render.image_settings
    if hasattr(settings, "media_type"):  # From Blender 5.0.
        settings.media_type = "IMAGE"
    settings.file_format = "PNG"
    if book.job["shots"][0]["camera"]:
        for marker in scene.timeline_markers:
            marker.camera = None
    return scene


def _render(book: "job_manifest.Ledger", tell: Callable[..., None]) -> None:
    stamps = book.stamps()
    book.check_inputs()
    wanted = [image for image in book.images() if not book.is_done(image)]
    tell(kept=len(book) - len(wanted))
    if not wanted:
        return
    scene, scratch = _open(book), book.folder / job_manifest.SCRATCH / "image.png"
    for count, image in enumerate(wanted, 1):
        if image.shot["camera"]:
            scene.camera = _find(bpy.data.objects, image.shot["camera"])
        scene.frame_set(image.frame)
        retrying.delete(scratch)
        bpy.ops.render.render(scene=scene.name)
        # Blender's own output path would expand a # or braces in the folder's name.
        result = next(each for each in bpy.data.images if each.type == "RENDER_RESULT")
        result.save_render(str(scratch), scene=scene)
        if changed := [path for path, stamp in book.stamps().items() if stamp != stamps[path]]:
            raise job_manifest.JobError(
                f"{changed[0]} changed while frame {image.frame} was rendered. Put it back as it "
                "was and resume, or queue the render again."
            )
        book.accept(image, scratch)
        tell(rendered=count)


def main() -> int:
    _end_with_parent()
    channel = os.dup(1)
    os.dup2(2, 1)  # What Blender prints goes to the log.

    def tell(**news: Any) -> None:
        os.write(channel, f"\n{json.dumps(news)}\n".encode())

    try:
        _render(job_manifest.Ledger(Path(sys.argv[-1])), tell)
    except Exception as error:  # Blender raises RuntimeError for whatever stops a render.
        traceback.print_exc()
        tell(error=str(error).removeprefix("Error: ").strip())
        return 1
    return 0


if __name__ == "__main__":
    code = main()
    sys.stderr.flush()
    os._exit(code)  # Blender would go on to its own exit, and lose the code.
