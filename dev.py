#!/usr/bin/env python3
"""Sets up, checks, tests and packages Pliant. It needs nothing but Python 3.11 or newer."""

from __future__ import annotations

import argparse
import os
import shutil
import sys
from pathlib import Path

from tools import blenders, extension_zip, wine
from tools import window as windowed
from tools.environments import ROOT, Environment, TaskError, run

VENV = Environment(ROOT / ".venv")
TESTED_ZIP = ROOT / "build" / "tested-extension.zip"
# Files keep their order, as Blender's tests must be the last in each process.
_PYTEST = (
    *("-m", "pytest", "--numprocesses=auto", "--maxprocesses=8"),
    *("--dist=loadfile", "--no-loadscope-reorder"),
)


def everything() -> Path:
    import tomllib  # Not at the top: an older Python has none, and `main` explains that.

    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    return VENV.install("--editable", f".[{','.join(project['optional-dependencies'])}]")


def demo(arguments: list[str]) -> None:
    """Install the library and run `pliant demo`"""
    run(VENV.install("--editable", "."), "-m", "pliant", "demo", *arguments, folder=Path.cwd())


def demos(arguments: list[str]) -> None:
    """Build and check the Blender demos, as .blend files in build/demos"""
    run(everything(), "-m", "tools.demos", *arguments)


def setup(_arguments: list[str]) -> None:
    """Install the library and every development tool into .venv"""
    print(f"Ready: {everything()}")


def test(arguments: list[str]) -> None:
    """Run the tests; further arguments go to pytest"""
    run(everything(), *_PYTEST, *arguments)


def check(_arguments: list[str]) -> None:
    """Run ruff, mypy and import-linter"""
    python = everything()
    run(python, "-m", "ruff", "check", ".")
    run(python, "-m", "ruff", "format", "--check", ".")
    run(python, "-m", "mypy", "src", "extension")
    run(python.with_name("lint-imports"))


def bench(arguments: list[str]) -> None:
    """Run the benchmarks beside their yardstick; further arguments go to them"""
    run(everything(), "-m", "benchmarks", *arguments)


def extension(arguments: list[str]) -> None:
    """Build the Blender extension's ZIP; --all for each platform, --kernels with them compiled"""
    run(VENV.install("hatchling"), "-m", "tools.extension_zip", *arguments)


def blender(arguments: list[str]) -> None:
    """Test the ZIP in bare Blenders; name some of 4.2, 4.5 and 5, then arguments for pytest"""
    versions = []
    while arguments and arguments[0] in blenders.BLENDERS:
        versions.append(arguments.pop(0))
    extension(["--output", str(TESTED_ZIP)])
    for version in versions or blenders.BLENDERS:
        blenders.test(version, TESTED_ZIP, arguments)


def windows(arguments: list[str]) -> None:
    """Run the library's tests on Windows' Python under Wine; further arguments go to pytest"""
    wine.python([*_PYTEST, "--ignore", "tests/blender", *arguments])


def window(arguments: list[str]) -> None:
    """Test Drag, the views and the panels in a Blender window; give its path if not on PATH"""
    if len(arguments) > 1:
        raise TaskError("it takes one argument, the path of Blender.", 2)
    extension(["--output", str(TESTED_ZIP)])
    windowed.test(arguments[0] if arguments else "blender", TESTED_ZIP)


def release(_arguments: list[str]) -> None:
    """Run every check, the slow ones too, and then build each platform's ZIP in dist/"""
    check([])
    test(["-m", "slow or not slow"])
    blender([])
    windows([])
    demos([])
    if shutil.which("blender"):
        window([])
    else:
        print("No blender is on PATH, so the checks in a window were not run.", flush=True)
    extension(["--all", "--kernels"])
    built = (ROOT / "dist").glob(f"pliant-*-{extension_zip.this_platform()}.zip")
    latest = max(built, key=lambda archive: archive.stat().st_mtime)
    for version in blenders.BLENDERS:
        blenders.test_release(version, latest)


_FOR_USERS = (demo, demos, extension)
_FOR_CONTRIBUTORS = (setup, test, check, bench, blender, window, windows, release)
TASKS = {task.__name__: task for task in (*_FOR_USERS, *_FOR_CONTRIBUTORS)}
_TAKING_NO_ARGUMENTS = ("setup", "check", "release")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="\n".join(f"  {name:10} {task.__doc__}" for name, task in TASKS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("task", choices=TASKS)
    name, arguments = parser.parse_args(sys.argv[1:2]).task, sys.argv[2:]
    if arguments and name in _TAKING_NO_ARGUMENTS:
        parser.error(f"{name} takes no arguments")
    if sys.version_info < (3, 11):  # noqa: UP036  This file is run before anything is installed.
        parser.error(f"Pliant needs Python 3.11 or newer, and this is {sys.version.split()[0]}")
    os.environ.setdefault("PIP_DISABLE_PIP_VERSION_CHECK", "1")
    try:
        TASKS[name](arguments)
    except TaskError as error:
        print(f"dev.py {name}: {error}", file=sys.stderr)
        return error.status
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
