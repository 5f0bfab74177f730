"""Runs the scripts of this folder in a Blender that has a window, with simulated mouse and keys."""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
from pathlib import Path

from tools.environments import ROOT, TaskError, run

_DRIVE = (
    f"import sys; sys.path.append({str(ROOT)!r}); from tools.window import driving; driving.main()"
)


def test(blender: str, archive: Path) -> None:
    """The user's preferences and extensions are neither read nor changed."""
    if not (program := shutil.which(blender)):
        raise TaskError(f'"{blender}" is not a program. Give the path of Blender 4.2 or newer.')
    has_screen = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    virtual = [] if has_screen else ["xvfb-run", "-a", "-s", "-screen 0 1280x800x24"]
    if virtual and not shutil.which("xvfb-run"):
        raise TaskError("there is no display to open a window on. Install xvfb-run.")
    options = ["--factory-startup", "--enable-event-simulate", "-p", "0", "0", "1280", "800"]
    command = [*virtual, Path(program).absolute(), *options, "--python-exit-code", "1"]
    for module in ("drag", "views", "panels", "timing", "pouring"):
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            passed, variables = Path(scratch, "passed"), {"BLENDER_USER_RESOURCES": scratch}
            script = ["--python-expr", _DRIVE, "--", module, archive, passed]
            run(*command, *script, variables=variables)
            if not passed.exists():
                raise TaskError("Blender closed before every check had passed.")
