"""Compiles the kernels that a ZIP ships, on the system and Python that each archive is for."""

from __future__ import annotations

from pathlib import Path

from tools import wine
from tools.environments import ROOT, Environment, TaskError, run

PLATFORMS = ("linux-x64", "windows-x64")
_FOLDER = ROOT / "build" / "kernels"
_REQUIREMENTS = ("beautifulsoup4", "filelock", "pillow", "numpy", "numba")


def build(target: str, python: str, here: str, output: Path) -> None:
    """Adds an archive to the folder `output`, and checks it. `here` is this machine's platform."""
    if target != here and (target, here) != ("windows-x64", "linux-x64"):
        raise TaskError(f"Kernels for {target} cannot be compiled on {here}. Use linux-x64.")
    folder = _FOLDER / f"{target}-{python}"
    print(f"Compiling the kernels for {target} and Python {python}", flush=True)
    drive = "" if target == here else "Z:"
    checking = ["-m", "tools.kernel_archive", f"{drive}{output}"]
    for arguments in ([*checking, "--cache", f"{drive}{folder / 'cache'}"], checking):
        if target == here:
            run(Environment(folder / "python", python).install(*_REQUIREMENTS), *arguments)
        else:
            wine.python(arguments, wine.Installation(folder, python, _REQUIREMENTS))
