"""Takes Blender through the `STEPS` of a module of this folder; see `python3 dev.py window`.

Each step is a generator that yields the seconds for which Blender should run on its own.
"""

import importlib
import os
import shlex
import subprocess
import sys
import time
import traceback
from pathlib import Path

import bpy

from tools.installing import MODULE

errors = []


def adapter(name):
    return importlib.import_module(f"{MODULE}.{name}")


def window():
    return bpy.context.window_manager.windows[0]


def viewport():
    return next(area for area in window().screen.areas if area.type == "VIEW_3D")


def region(kind="WINDOW"):
    return next(each for each in viewport().regions if each.type == kind)


def in_viewport():
    return bpy.context.temp_override(window=window(), area=viewport(), region=region())


def check(what, holds, found=""):
    print(f"{'ok' if holds else 'FAILED'}: {what} {found}", flush=True)
    assert holds, what


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited too long"
        yield 0.002


def redrawn(picture=""):
    """With PLIANT_SCREENSHOT set to a command, it runs that with the picture's name."""
    for _ in range(3):  # An estimate settles, and then sub-panels move.
        viewport().tag_redraw()
        yield 0.3
    if picture and (command := os.environ.get("PLIANT_SCREENSHOT")):
        subprocess.run([*shlex.split(command), picture], check=True)


def open_sidebar():
    viewport().spaces.active.show_region_ui = True
    yield 1
    region("UI").active_panel_category = "Pliant"


def _steps(module, archive, passed):
    yield 1
    for value in ("PRESS", "RELEASE"):  # It closes the splash screen.
        window().event_simulate("ESC", value, x=400, y=400)
        yield 0.3
    with in_viewport():
        bpy.ops.extensions.package_install_files(
            filepath=archive, repo="user_default", enable_on_install=True
        )
    for step in importlib.import_module(f"tools.window.{module}").STEPS:
        yield from step()
    check("nothing raised an exception", not errors, errors)
    Path(passed).touch()


def _tick(remaining):
    try:
        return next(remaining)
    except StopIteration:
        pass
    except Exception:
        traceback.print_exc()
    with bpy.context.temp_override(window=window()):
        bpy.ops.wm.quit_blender()
    return None


def _note_error(*details):
    """Blender prints an exception in a handler or an operator, and carries on."""
    errors.append(details[1])
    sys.__excepthook__(*details)


def main():
    sys.excepthook, remaining = _note_error, _steps(*sys.argv[sys.argv.index("--") + 1 :])
    bpy.context.preferences.view.show_splash = False
    bpy.context.preferences.view.use_save_prompt = False
    bpy.app.timers.register(lambda: _tick(remaining), persistent=True)
