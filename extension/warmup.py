"""Compiles the kernels in another process, so that the first Prepare does not freeze Blender."""

import atexit
import contextlib
import subprocess
import threading

import bpy

from pliant.bakes.job import start_python

from .redrawing import redraw_sidebars

_POLL_SECONDS = 0.25


class _Worker:
    def __init__(self) -> None:
        self.share = 0.0
        self.process = start_python(
            ["-m", "pliant.solvers.warmup"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
        )
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        assert self.process.stdout
        with self.process.stdout as lines:
            for line in lines:
                with contextlib.suppress(ValueError):
                    self.share = float(line)


_worker: _Worker | None = None


def start() -> None:
    """If the worker cannot run, the kernels are compiled in Blender when first needed."""
    global _worker
    stop()
    try:
        _worker = _Worker()
    except OSError as error:
        print(f"Pliant could not start compiling in the background: {error}")
        return
    atexit.register(stop)
    bpy.app.timers.register(_poll, persistent=True)


def progress() -> float | None:
    """The share done, or None if nothing is being compiled."""
    return _worker.share if _worker and _worker.process.poll() is None else None


def _poll() -> float | None:
    redraw_sidebars()
    return None if progress() is None else _POLL_SECONDS


def stop() -> None:
    global _worker
    if _worker:
        _worker.process.kill()
        _worker.process.wait()
        _worker = None
        atexit.unregister(stop)
        if bpy.app.timers.is_registered(_poll):
            bpy.app.timers.unregister(_poll)
