"""Runs the Blender tests where the extension's ZIP is the only source of Pliant and Numba."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from tools.environments import ROOT, Environment, pinned, run


@dataclass(frozen=True)
class Blender:
    python: str
    tests: str = "tests/blender"
    own_pins: tuple[str, ...] = ()  # For a Blender that the constraints do not name.


# The project's warning filters and shared fixtures import the library, which is not there.
_APART = ("--override-ini", "filterwarnings=", "--confcutdir", "tests/blender")
_INSTALLING = "tests/blender/test_installing.py"
BLENDERS = {
    # The very oldest, with the NumPy that its application ships.
    "4.2": Blender("3.11", _INSTALLING, ("numpy==1.24.4", "bpy==4.2.0")),
    "4.5": Blender("3.11", _INSTALLING),  # `dev.py test` runs the whole suite on this one.
    "5": Blender("3.13"),
}


def environment(version: str) -> Path:
    blender = BLENDERS[version]
    bare = Environment(ROOT / "build" / f"blender-{version}", blender.python, not blender.own_pins)
    tools = map(pinned, ("pytest", "hatchling"))  # The tests of updating build an older ZIP.
    return bare.install(*tools, *(blender.own_pins or ["bpy"]))


def test_release(version: str, archive: Path) -> None:
    """Whether its demos play on the kernels that it ships."""
    print(f"Blender {version}, with shipped kernels", flush=True)
    command = ["-m", "pytest", *_APART, "-m", "slow", "tests/blender/test_shipped_kernels.py"]
    run(
        environment(version),
        *command,
        variables={"PLIANT_RELEASE_ZIP": str(archive), "PYTHONPATH": ""},
    )


def test(version: str, archive: Path, arguments: list[str]) -> None:
    print(f"Blender {version}", flush=True)
    variables = {"PLIANT_EXTENSION_ZIP": str(archive), "PLIANT_BARE_BLENDER": "1", "PYTHONPATH": ""}
    command = ["-m", "pytest", *_APART, BLENDERS[version].tests, *arguments]
    run(environment(version), *command, variables=variables)
