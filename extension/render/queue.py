"""The one render job that is running, in a background Blender."""

import atexit
import contextlib
import json
import os
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

import bpy

import pliant
from pliant.bakes import waiting
from pliant.bakes.locking import locked
from pliant.formats import retrying
from pliant.formats.files import unwritable

from ..window import modal_jobs
from ..window.redraw import redraw_sidebars, redraw_status_bars
from . import job_manifest, job_setup

_LOCK = ".pliant-lock"


def _command(folder: Path) -> list[str]:
    script, arguments = str(Path(__file__).with_name("worker.py")), [retrying.__file__, str(folder)]
    if not bpy.app.binary_path:  # Blender as a Python module.
        return [sys.executable, "-P", script, *arguments]
    options = ["--background", "--factory-startup", "--disable-autoexec", "--python-exit-code", "1"]
    return [bpy.app.binary_path, *options, "--python", script, "--", *arguments]


class Render:
    """It holds no Blender data: the user may edit, undo or rename while it runs."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.total = folder, len(job_setup.open_job(folder))
        self.kept: int | None = None  # Images that were already done. None until they are checked.
        self.rendered = 0
        self._error: str | None = None
        try:
            with contextlib.ExitStack() as held:
                self.process = self._start(held)
                self._held = held.pop_all()
        except OSError as error:
            raise unwritable(folder, error) from None
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def _start(self, held: contextlib.ExitStack) -> "subprocess.Popen[bytes]":
        busy = f"{self.folder} is being rendered by another Blender. Wait for it, or cancel it."
        held.enter_context(locked(self.folder / _LOCK, busy))
        (scratch := self.folder / job_manifest.SCRATCH).mkdir(exist_ok=True)
        held.callback(retrying.tidy_tree, scratch)
        # With a home of its own it neither loads the user's extensions nor tidies their wheels.
        homes = dict.fromkeys(("BLENDER_USER_RESOURCES", "TMPDIR", "TEMP"), str(scratch))
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("BLENDER_USER_")}
        with (self.folder / job_manifest.LOG).open("ab") as log:
            return subprocess.Popen(
                _command(self.folder),
                env=inherited | homes,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )

    def _listen(self) -> None:
        assert self.process.stdout
        with self.process.stdout as lines:
            for line in lines:
                with contextlib.suppress(ValueError, AttributeError):  # Blender's own greeting.
                    news = json.loads(line)
                    self.kept = news.get("kept", self.kept)
                    self.rendered = news.get("rendered", self.rendered)
                    self._error = news.get("error", self._error)

    @property
    def done(self) -> int:
        return (self.kept or 0) + self.rendered

    @property
    def status(self) -> str:
        return "Checking files" if self.kept is None else f"Rendered {self.done} of {self.total}"

    def end(self) -> None:
        """Returns once the process is gone. A kill is safe, since only whole images count."""
        assert self.process.stdin
        self.process.kill()
        self.process.stdin.close()
        waiting.for_process(self.process)
        waiting.for_thread(self._listener)
        self._held.close()

    def outcome(self) -> str:
        """What to tell the user once it has ended by itself. A failure is raised."""
        if self._error or self.done < self.total:
            raise pliant.PliantError(
                self._error
                or f"The background Blender stopped (exit code {self.process.returncode}) with "
                f"{self.done} of {self.total} images done. Resume it. Its log is "
                f"{self.folder / job_manifest.LOG}."
            )
        kept = f", and kept {self.kept}," if self.kept else ""
        images = "image" if self.rendered == 1 else "images"
        return f"Rendered {self.rendered} {images}{kept} in {self.folder / 'images'}"


running: Render | None = None
last: tuple[str, str] | None = None  # How the last one from the interface ended: an icon and text.


def start(scene: Any, resume: bool) -> Render:
    global running, last
    running = Render(job_setup.job_to_resume(scene) if resume else job_setup.make_job(scene))
    last = None
    atexit.register(stop)
    return running


def stop() -> Render | None:
    global running
    ended, running = running, None
    if ended:
        atexit.unregister(stop)
        ended.end()
    return ended


def wait() -> str:
    render = running
    assert render
    try:
        waiting.for_process(render.process)
    finally:
        stop()
    return render.outcome()


def poll() -> float | None:
    global last
    redraw_sidebars()
    redraw_status_bars()
    if not running:
        return None
    if running.process.poll() is None:
        return modal_jobs.POLL_SECONDS
    try:
        last = ("INFO", wait())
    except pliant.PliantError as error:
        last = ("ERROR", str(error))
        print(f"Pliant: {error}")
    return None


def forget() -> None:
    global last
    stop()
    last = None
    modal_jobs.unwatch(poll)
