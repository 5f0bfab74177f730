"""The process that a `Job` starts: `python -m pliant.bakes.worker FOLDER [--resume]`.

It writes a line of JSON for each frame and for an error. It stops when its standard input closes,
which is how a job cancels it, and what the system does when the parent dies.
"""

import contextlib
import faulthandler
import json
import os
import sys
import threading
import time
from pathlib import Path
from typing import Any

from pliant.bakes import folders
from pliant.bakes.job import SCENE
from pliant.compute.processes import own_input, wait_for_parent
from pliant.errors import InputError, PliantError
from pliant.formats.scene_file import load_scene

_GRACE_SECONDS = 1.0  # To reach the end of a frame and write a checkpoint there.
_STOPPED = 130


def _tell(**news: Any) -> None:
    with contextlib.suppress(OSError):  # The parent may be gone.
        line = json.dumps(news).encode() + b"\n"
        while line:
            line = line[os.write(sys.stdout.fileno(), line) :]


def main() -> int:
    faulthandler.enable()
    folder, running, stopping = Path(sys.argv[1]), threading.Event(), threading.Event()
    pipe = own_input()

    def watch() -> None:
        wait_for_parent(pipe)
        stopping.set()
        time.sleep(_GRACE_SECONDS * running.is_set())
        os._exit(_STOPPED)

    def progress(frame: int) -> None:
        running.set()
        _tell(frame=frame)
        if stopping.is_set():
            raise KeyboardInterrupt

    threading.Thread(target=watch, daemon=True).start()
    try:
        from pliant.bakes.baking import bake  # It is slow, and a cancel must not wait for it.

        scene = load_scene(folder / folders.JOB / SCENE)
        bake(scene, folder, progress=progress, resume="--resume" in sys.argv[2:])
    except KeyboardInterrupt:
        _tell(error="The bake was interrupted. Its finished frames are kept; resume it.")
        return _STOPPED
    except InputError as error:
        _tell(error=str(error), place=error.place)
        return 2
    except PliantError as error:
        _tell(error=str(error))
        return 1
    except MemoryError:
        _tell(error="The bake ran out of memory. Use a coarser resolution.")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
