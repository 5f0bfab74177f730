"""Installing a ZIP over an older one, and beside another extension's Numba."""

import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from tools import extension_zip
from tools.environments import ROOT

_START = """
import importlib, sys, bpy, addon_utils
def enable(name):
    bpy.ops.preferences.addon_enable(module=f"bl_ext.user_default.{name}")
def install(archive):
    bpy.ops.extensions.package_install_files(
        filepath=archive, repo="user_default", enable_on_install=True)
def is_running():
    return hasattr(bpy.types.Object, "pliant") and not hasattr(bpy.types, "PLIANT_PT_obstacle")
def is_older():
    return hasattr(importlib.import_module("pliant.errors"), "OLDER")
sys.path[:] = [each for each in sys.path if not each.endswith("src")]
"""


@pytest.fixture
def in_blender(tmp_path):
    """Each call starts Blender anew, with the same extensions."""

    def run(script, *arguments):
        whole = f"{_START}\ntry:\n    {script}\nfinally:\n    addon_utils.disable_all()"
        variables = {**os.environ, "BLENDER_USER_RESOURCES": str(tmp_path), "PYTHONPATH": ""}
        command = [sys.executable, "-c", whole, *arguments]
        done = subprocess.run(command, env=variables, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0 and "Traceback" not in done.stderr, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="module")
def older(archive, tmp_path_factory):
    """A ZIP of the same version, whose library differs by one line."""
    checkout = tmp_path_factory.mktemp("older")
    shutil.copytree(ROOT / "src", checkout / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, checkout)
    with (checkout / "src/pliant/errors.py").open("a") as file:
        file.write("OLDER = True\n")
    return extension_zip.build(extension_zip.this_platform(), checkout / "older.zip", checkout)


def test_a_newer_zip_gives_the_newer_library_at_once(in_blender, older, archive):
    script = "install(sys.argv[1]); assert is_running() and is_older(); "
    script += "install(sys.argv[2]); assert is_running() and not is_older()"
    in_blender(script, older, archive)


def test_once_numba_has_the_older_library_blender_is_to_be_restarted(in_blender, older, archive):
    script = "install(sys.argv[1]); import pliant.solvers.simulation; install(sys.argv[2]); "
    script += "assert hasattr(bpy.types, 'PLIANT_PT_obstacle') and not is_running()"
    assert "Restart Blender to finish updating" in in_blender(script, older, archive)
    in_blender("enable('pliant'); assert is_running() and not is_older()")


def rival(folder, version):
    """An extension whose only content is a wheel that calls itself Numba."""
    wheel, info = f"numba-{version}-py3-none-any.whl", f"numba-{version}.dist-info"
    with zipfile.ZipFile(folder / wheel, "w") as files:
        files.writestr("numba/__init__.py", "")
        files.writestr(f"{info}/METADATA", f"Name: numba\nVersion: {version}\n")
        files.writestr(f"{info}/RECORD", "numba/__init__.py,,\n")
    manifest = (ROOT / "extension/blender_manifest.toml").read_text().replace("pliant", "rival")
    with zipfile.ZipFile(folder / "rival.zip", "w") as files:
        files.writestr(
            "blender_manifest.toml", f'version = "1.0.0"\nwheels = ["./{wheel}"]\n{manifest}'
        )
        files.writestr("__init__.py", "def register(): pass\ndef unregister(): pass\n")
        files.write(folder / wheel, wheel)
    return folder / "rival.zip"


_INSTALL_BOTH = "install(sys.argv[1]); install(sys.argv[2])"
_ENABLE_BOTH = "enable('rival'); enable('pliant')"


def test_an_extension_that_replaces_numba_is_named(in_blender, archive, tmp_path):
    in_blender(_INSTALL_BOTH, rival(tmp_path, "1.0.0"), archive)
    said = in_blender(_ENABLE_BOTH + "; assert not is_running()")
    assert 'The extension "rival" has replaced Pliant\'s numba' in said


def test_an_extension_with_an_earlier_numba_does_no_harm(in_blender, archive, tmp_path):
    in_blender(_INSTALL_BOTH, rival(tmp_path, "0.50.0"), archive)
    in_blender(_ENABLE_BOTH + "; import numba; assert is_running() and numba.njit")
