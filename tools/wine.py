"""Runs Windows' Python under Wine, with the NumPy that Blender has there."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tools.environments import CONSTRAINTS, ROOT, Environment, TaskError, pinned, run

FOLDER = ROOT / "build" / "windows"
# pip judges the markers by this machine, so what only Windows needs is named here.
_FOR_TESTS = (
    *("colorama", "tzdata"),
    *("hypothesis", "ipctk", "pytest", "pytest-xdist", "scipy", "trimesh", "yourdfpy"),
)
# Extras that are not installed there. The tests of exports and of the view skip without them.
_LEFT_OUT = ("dev", "gltf", "gym", "usd", "view", "vtk")
# The pinned Typer loads pydantic's library, which needs a system library that Wine 8 lacks.
_TYPER = "typer==0.16.1\nclick==8.2.1\n"
# Windows' clock ticks 64 times a second, and Dask spins until it reads one time twice.
_COARSE_CLOCK = """
import functools, time
time.time = functools.partial(lambda now: now() * 64 // 1 / 64, time.time)
"""
# It leaves without finalising Python, which rattler's threads outlive and then crash on:
# https://github.com/PyO3/pyo3-async-runtimes/issues/40
_FETCH_PYTHON = """
import asyncio, os, sys, rattler
async def fetch(folder, python):
    records = await rattler.solve(["conda-forge"], [python], platforms=["win-64", "noarch"])
    await rattler.install(records, folder, platform=rattler.Platform("win-64"), show_progress=False)
asyncio.run(fetch(*sys.argv[1:]))
os._exit(0)
"""


def _requirements() -> tuple[str, ...]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = [
        each for name, each in project["optional-dependencies"].items() if name not in _LEFT_OUT
    ]
    return (*project["dependencies"], *(each for extra in extras for each in extra), *_FOR_TESTS)


@dataclass(frozen=True)
class Installation:
    folder: Path = FOLDER
    version: str = "3.11"  # Its NumPy is 1.26, whose default integers have 32 bits on Windows.
    requirements: tuple[str, ...] = ()  # By default, all that the tests need.

    @property
    def python(self) -> Path:
        return self.folder / "python"

    @property
    def packages(self) -> Path:
        return self.folder / "packages"


def _install(own: Installation) -> None:
    requirements, stamp = own.requirements or _requirements(), own.folder / "installed"
    pins = _TYPER + re.sub(r"(?m)^(typer|click)==.*$", "", CONSTRAINTS.read_text(encoding="utf-8"))
    wanted = "\n".join([*requirements, pins, _COARSE_CLOCK])
    if stamp.exists() and stamp.read_text(encoding="utf-8") == wanted:
        return
    # Its Python is that of Windows too, as pip chooses among the constraints by its own.
    installer = Environment(own.folder / "installer", own.version).install(pinned("py-rattler"))
    print(f"Installing Python for Windows into {own.folder}", flush=True)
    run(installer, "-c", _FETCH_PYTHON, own.python, f"python={own.version}")
    # From Python 3.12, `platform` would use it, and crash on a function that Wine 8 lacks.
    (own.python / "DLLs" / "_wmi.pyd").unlink(missing_ok=True)
    shutil.rmtree(own.packages, ignore_errors=True)
    options = ["--quiet", "--no-compile", "--only-binary=:all:", "--platform=win_amd64"]
    (constraints := own.folder / CONSTRAINTS.name).write_text(pins, encoding="utf-8")
    options += ["--constraint", str(constraints), "--target", str(own.packages)]
    run(installer, "-m", "pip", "install", *options, *requirements)
    (own.packages / "sitecustomize.py").write_text(_COARSE_CLOCK, encoding="utf-8")
    stamp.write_text(wanted, encoding="utf-8")


def _variables(own: Installation) -> dict[str, str]:
    def on_windows(*folders: Path) -> str:
        return ";".join(f"Z:{folder}" for folder in folders)

    # The rest would be this machine's own paths, or kernels compiled for it.
    inherited = ("PYTHON", "PLIANT_CACHE_DIR")
    return {name: value for name, value in os.environ.items() if not name.startswith(inherited)} | {
        "WINEPREFIX": str(own.folder / "prefix"),
        "WINEARCH": "win64",
        "WINEDEBUG": "-all",
        # Without .NET and a browser, and with Microsoft's C library: Wine's lacks complex maths.
        "WINEDLLOVERRIDES": "mscoree=;mshtml=;ucrtbase=n,b",
        "WINEPATH": on_windows(own.python, own.python / "Library" / "bin"),
        "PYTHONPATH": on_windows(ROOT / "src", own.packages),
    }


@contextmanager
def _server(variables: dict[str, str]) -> Iterator[None]:
    """Started apart, as its services would hold a command's output open for as long as they run."""

    def quietly(*command: str) -> None:
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        subprocess.run(command, env=variables, **streams)

    Path(variables["WINEPREFIX"]).mkdir(exist_ok=True)
    quietly("wineserver", "--persistent")
    try:
        quietly("wineboot")
        yield
    finally:
        quietly("wineserver", "--kill")


def python(arguments: Sequence[str], own: Installation | None = None) -> None:
    if not shutil.which("wine"):
        raise TaskError("it needs Wine. On Debian or Ubuntu: apt-get install wine wine64")
    _install(own := own or Installation())
    command, variables = ["wine", own.python / "python.exe", *arguments], _variables(own)
    # Python cannot start there unless its output goes to a pipe.
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with _server(variables), subprocess.Popen(command, cwd=ROOT, env=variables, **streams) as wine:
        while text := wine.stdout.read1():
            sys.stdout.buffer.write(text)
            sys.stdout.flush()
    if wine.returncode:
        raise TaskError(f"Windows' Python ended with status {wine.returncode}", wine.returncode)
