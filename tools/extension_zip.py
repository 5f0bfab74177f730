"""Builds the Blender extension: the adapter, with the library and what it needs as wheels."""

from __future__ import annotations

import argparse
import hashlib
import json
import platform
import runpy
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path

from tools import shipped_kernels
from tools.environments import ROOT, TaskError, pinned, run

ADAPTER = ROOT / "extension"
DEMOS = ("examples/blender/**/*.py", "examples/hand/hand.urdf")  # They keep these paths.
# Never NumPy, which Blender brings; nor wgpu's rendercanvas, which only windows need.
BUNDLED = (
    *("numba", "llvmlite", "tetgen", "filelock"),
    *("wgpu", "cffi", "pycparser"),
    *("beautifulsoup4", "soupsieve", "typing_extensions"),
)
BUNDLED_ON = {"macos-arm64": ("rubicon-objc",)}  # wgpu imports it there.
PYTHONS = ("3.11", "3.13")  # Blender 4.2 to 5.0, and 5.1 onward.
# Blender's name for each platform that Numba has wheels for, and pip's.
PLATFORMS = {
    "linux-x64": ("manylinux_2_28_x86_64", "manylinux_2_27_x86_64", "manylinux2014_x86_64"),
    "windows-x64": ("win_amd64",),
    "macos-arm64": ("macosx_14_0_arm64",),
}


def this_platform() -> str:
    system = {"darwin": "macos"}.get(platform.system().lower(), platform.system().lower())
    machine = platform.machine().lower()
    name = f"{system}-{ {'x86_64': 'x64', 'amd64': 'x64'}.get(machine, machine) }"
    if name not in PLATFORMS:
        raise TaskError(f"There is no extension for {name}, only for {', '.join(PLATFORMS)}.")
    return name


def _library_wheel(folder: Path, root: Path, target: str, kernels: Sequence[str]) -> Path:
    """Blender skips a wheel whose version it has, so this one's ends in a digest of its files."""
    source, digest = folder / "src" / "pliant", hashlib.sha256()
    shutil.copytree(root / "src" / "pliant", source, ignore=shutil.ignore_patterns("__pycache__"))
    for python in kernels if target in shipped_kernels.PLATFORMS else ():
        (shipped := source / "compute" / "kernels").mkdir(exist_ok=True)
        shipped_kernels.build(target, python, this_platform(), shipped)
    for name in ("README.md", "LICENSE"):
        shutil.copy(root / name, folder)
    for file in sorted(file for file in source.rglob("*") if file.is_file()):
        digest.update(file.relative_to(source).as_posix().encode() + b"\0" + file.read_bytes())
    build, stamp = f"b{digest.hexdigest()[:12]}", source / "version.py"
    version = f'version = "{runpy.run_path(str(stamp))["__version__"]}+{build}"'
    stamp.write_text(stamp.read_text("utf-8").replace('BUILD = ""', f'BUILD = "{build}"'), "utf-8")
    project = (root / "pyproject.toml").read_text("utf-8").replace('dynamic = ["version"]', version)
    (folder / "pyproject.toml").write_text(project, "utf-8")
    command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", str(folder)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise TaskError(f"The library's wheel did not build:\n{done.stderr}")
    return next(folder.glob("pliant-*.whl"))


def _downloaded(package: str, target: str, python: str) -> Path:
    """A wheel, fetched once and kept under build/."""
    requirement = pinned(package)
    folder = ROOT / "build" / "wheels" / target / python
    pattern = f"{requirement.replace('-', '_').replace('==', '-')}-*.whl"
    if not any(folder.glob(pattern)):
        options = [f"--platform={tag}" for tag in PLATFORMS[target]]
        options += [f"--python-version={python}", "--only-binary=:all:", "--no-deps", "--quiet"]
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:  # Tests build side by side.
            run(sys.executable, "-m", "pip", "download", *options, "--dest", scratch, requirement)
            wheel = next(Path(scratch).iterdir())
            wheel.replace(folder / wheel.name)
    return next(folder.glob(pattern))


def _stored_name(wheel: Path) -> str:
    """Blender 4.2.0 ignores Python tags, and of two wheels takes the name that sorts last.

    A build tag, which starts with a digit, makes the wheels for later Pythons sort first.
    """
    first = "cp" + PYTHONS[0].replace(".", "")
    is_later = "-cp" in wheel.name and f"-{first}-" not in wheel.name
    return "wheels/" + (wheel.name.replace("-cp", "-0-cp", 1) if is_later else wheel.name)


def _manifest(version: str, target: str, wheels: list[Path]) -> str:
    built = {
        "version": version,
        "platforms": [target],
        "wheels": [f"./{_stored_name(wheel)}" for wheel in wheels],
    }
    lines = "".join(f"{key} = {json.dumps(value)}\n" for key, value in built.items())
    return lines + (ADAPTER / "blender_manifest.toml").read_text(encoding="utf-8")


def build(
    target: str, output: Path | None = None, library: Path = ROOT, kernels: Sequence[str] = ()
) -> Path:
    """Writes the ZIP for one platform, by default into dist/, around a checkout's library.

    `kernels` names the Pythons for which it holds this checkout's kernels, where the platform can.
    """
    with tempfile.TemporaryDirectory() as scratch:
        wheels = [_library_wheel(Path(scratch), library, target, kernels)]
        version = wheels[0].name.split("-")[1].partition("+")[0]
        names = BUNDLED + BUNDLED_ON.get(target, ())
        fetched = [_downloaded(name, target, python) for name in names for python in PYTHONS]
        wheels += {wheel.name: wheel for wheel in fetched}.values()  # Some serve every Python.
        output = output or ROOT / "dist" / f"pliant-{version}-{target}.zip"
        output.parent.mkdir(parents=True, exist_ok=True)
        partial = output.with_suffix(".partial")
        with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("blender_manifest.toml", _manifest(version, target, wheels))
            for file in [*sorted(ADAPTER.rglob("*.py")), ADAPTER / "LICENSE", ADAPTER / "NOTICE"]:
                archive.write(file, file.relative_to(ADAPTER))
            for file in sorted(file for pattern in DEMOS for file in ROOT.glob(pattern)):
                archive.write(file, file.relative_to(ROOT))
            archive.write(ROOT / "LICENSE", "LICENSE-library")
            for wheel in wheels:
                archive.write(wheel, _stored_name(wheel), zipfile.ZIP_STORED)
        return partial.replace(output)


def main() -> None:
    parser = argparse.ArgumentParser(prog="dev.py extension", description=__doc__)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--all", action="store_true", help="build for every platform")
    choice.add_argument("--output", type=Path, help="write this file instead of one in dist/")
    parser.add_argument(
        "--kernels",
        nargs="*",
        choices=PYTHONS,
        help="ship compiled kernels for these Pythons, by default both, which takes minutes each",
    )
    options = parser.parse_args()
    kernels = () if options.kernels is None else options.kernels or PYTHONS
    try:
        for target in PLATFORMS if options.all else [this_platform()]:
            archive = build(target, options.output, kernels=kernels)
            print(f"{archive} ({archive.stat().st_size / 1e6:.0f} MB)", flush=True)
    except TaskError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
