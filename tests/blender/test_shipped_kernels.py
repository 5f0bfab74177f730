"""A release's ZIP, on a machine that has never compiled anything."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from tools import extension_zip, shipped_kernels
from tools.environments import ROOT

_EVERY_DEMO = """
import sys, json
from pathlib import Path
sys.path[:] = [each for each in sys.path if not Path(each, "pliant").is_dir()]
import bpy, addon_utils
from tools import demos
from tools.installing import MODULE
bpy.ops.extensions.package_install_files(
    filepath=sys.argv[1], repo="user_default", enable_on_install=True)
try:
    from numba.core import event
    from pliant.compute import host
    assert host.__file__.startswith(sys.argv[2]) and host.SHIPPED
    found = {}
    for name, demo in demos.catalogue().DEMOS.items():
        bpy.ops.wm.read_homefile(use_empty=True)
        with event.install_recorder("numba:compile") as heard:
            bpy.ops.pliant.open_demo(demo=name.upper())
            value = demo.measure()
        compiled = {each.data["dispatcher"].__name__ for _, each in heard.buffer}
        found[name] = [sorted(compiled), bool(value >= demo.CHECK.at_least)]
    Path(sys.argv[2], "found.json").write_text(json.dumps(found))
finally:
    addon_utils.disable(MODULE)
"""


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    if built := os.environ.get("PLIANT_RELEASE_ZIP"):
        return Path(built)
    if (
        not find_spec("bpy")
        or (here := extension_zip.this_platform()) not in shipped_kernels.PLATFORMS
    ):
        pytest.skip("needs bpy, on a platform whose kernels are shipped")
    output = tmp_path_factory.mktemp("zip") / "pliant.zip"
    return extension_zip.build(here, output, kernels=["{}.{}".format(*sys.version_info)])


@pytest.mark.slow
def test_every_demo_plays_to_its_mark_and_compiles_nothing(release, tmp_path):
    own = {"BLENDER_USER_RESOURCES": str(tmp_path), "PLIANT_CACHE_DIR": str(tmp_path / "cache")}
    command = [sys.executable, "-c", _EVERY_DEMO, release, tmp_path]
    done = subprocess.run(command, env=os.environ | own, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stdout + done.stderr
    names = [file.stem for file in (ROOT / "examples" / "blender").glob("[!_]*.py")]
    assert json.loads((tmp_path / "found.json").read_text()) == {name: [[], True] for name in names}
    assert not [*(tmp_path / "cache").rglob("*.nbc")]
