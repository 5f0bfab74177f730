"""Child processes that never outlive this one.

Run as a script, this is the guard of `run_guarded`. So that it starts fast, it imports only the
standard library.
"""

import os
import select
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Any

_POLL_SECONDS = 0.02
_NO_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)


def start_python(arguments: list[str], **popen: Any) -> "subprocess.Popen[Any]":
    """Starts this Python, with no window, such that it imports this `pliant`.

    A child of Blender does not see the extension's wheels unless it is told where they are. It
    would also obey the variables and the user's packages that Blender ignores, which are for
    another Python.
    """
    environment = dict(popen.pop("env", None) or os.environ)
    if sys.flags.ignore_environment:
        environment = {n: value for n, value in environment.items() if not n.startswith("PYTHON")}
    if sys.flags.no_user_site:
        environment["PYTHONNOUSERSITE"] = "1"
    paths = [str(Path(__file__).absolute().parents[2]), environment.get("PYTHONPATH", "")]
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    popen.setdefault("creationflags", _NO_WINDOW)
    return subprocess.Popen([sys.executable, "-P", *arguments], env=environment, **popen)


def own_input() -> int:
    """Takes standard input away, as a pipe that only `wait_for_parent` reads.

    On Windows, loading a library hangs while another thread is reading standard input itself.
    """
    pipe = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    return pipe


def wait_for_parent(pipe: int) -> None:
    """Until the parent closes the pipe or dies."""
    if sys.platform == "win32":
        os.read(pipe, 1)
    else:
        parent = os.getppid()  # A fork of the parent would keep the pipe open after its death.
        while not select.select([pipe], [], [], 0.2)[0] and os.getppid() == parent:
            pass


def run_guarded(module: str, scratch: Path, seconds: float, cancel: threading.Event) -> bool:
    """Runs a module in a scratch folder. False if it was stopped, which deletes the folder.

    Compiled code that holds the GIL cannot notice its parent's death, so a guard stands between.
    """
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    deadline = time.monotonic() + seconds
    # The reading end stays open here, as a write with no reader would end Blender by SIGPIPE.
    reading, writing = os.pipe()
    with (
        os.fdopen(reading, "rb") as heard,
        os.fdopen(writing, "wb", buffering=0) as told,
        start_python([__file__, module, str(scratch)], stdin=heard, **quiet) as guard,
    ):
        try:
            while guard.poll() is None:
                if cancel.wait(_POLL_SECONDS) or time.monotonic() > deadline:
                    return False
        finally:
            told.write(b"\n")
    return True


def _guard(module: str, scratch: str) -> None:
    pipe, stopped = own_input(), threading.Event()
    command = [sys.executable, "-P", "-m", module]
    child = subprocess.Popen(command, cwd=scratch, creationflags=_NO_WINDOW)

    def watch() -> None:
        wait_for_parent(pipe)
        stopped.set()
        child.kill()

    threading.Thread(target=watch, daemon=True).start()
    try:
        child.wait()
    finally:
        child.kill()
        if stopped.is_set():
            shutil.rmtree(scratch, ignore_errors=True)


if __name__ == "__main__":
    _guard(*sys.argv[1:])
