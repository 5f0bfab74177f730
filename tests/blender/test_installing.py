"""The ZIP, and the shortest way from installing it to a body that falls."""

import os
import subprocess
import sys
import tomllib
import zipfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

COMPILED = ("numba", "llvmlite", "cffi")  # For each Python.
PURE = (
    *("pliant", "wgpu", "pycparser", "filelock"),
    *("beautifulsoup4", "soupsieve", "typing_extensions"),
)


def test_the_zip_passes_blenders_validator(bpy, archive):
    validator = next(Path(bpy.utils.resource_path("LOCAL")).rglob("blender_ext.py"))
    done = subprocess.run([sys.executable, validator, "validate", archive], capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_zip_holds_its_wheels_and_licences_and_no_numpy(archive):
    with zipfile.ZipFile(archive) as files:
        manifest = tomllib.loads(files.read("blender_manifest.toml").decode())
        assert b"GNU GENERAL PUBLIC LICENSE" in files.read("LICENSE")
        assert b"AGPL" in files.read("NOTICE")
        assert b"Apache License" in files.read("LICENSE-library")
        wheels = [name for name in files.namelist() if name.endswith(".whl")]
    assert manifest["wheels"] == [f"./{name}" for name in wheels]
    assert len(set(wheels)) == len(wheels)
    assert {(parts[0], parts[-3]) for parts in (Path(n).name.split("-") for n in wheels)} == {
        *((name, "py3") for name in PURE),
        *((name, python) for name in COMPILED for python in ("cp311", "cp313")),
        ("tetgen", "cp311"),
        ("tetgen", "cp312"),  # The stable ABI, from that Python on.
    }


def test_blender_unpacks_the_wheels_for_its_own_python(bpy):
    unpacked = Path(os.environ["BLENDER_USER_RESOURCES"]).rglob("*.dist-info/WHEEL")
    tags = {file.parent.name.split("-")[0]: file.read_text() for file in unpacked}
    assert tags.keys() == {"tetgen", *PURE, *COMPILED}
    assert f"Tag: cp3{min(sys.version_info.minor, 12)}-" in tags["tetgen"]
    for name in COMPILED:
        assert f"Tag: cp3{sys.version_info.minor}-" in tags[name]


def test_a_prepared_mesh_falls_to_the_ground(studio):
    cube = studio.prepare(studio.add(location=(0, 0, 1.5)))
    assert np.array_equal(studio.shown(cube), studio.modelled(cube))
    studio.play(30)
    assert studio.shown(cube)[:, 2].min() == pytest.approx(0, abs=0.05)
    if os.environ.get("PLIANT_BARE_BLENDER"):
        for name in ("pliant", "numba", "llvmlite"):
            assert sys.modules[name].__file__.startswith(os.environ["BLENDER_USER_RESOURCES"])


def test_the_zip_runs_live_on_a_gpu(studio):
    from pliant.compute.gpu.device import describe

    if "driver was found" in describe():
        pytest.skip("needs a GPU or Mesa's lavapipe")
    cube = studio.add(location=(0, 0, 1.5))
    cube.pliant.resolution, ends = 0.5, []
    studio.prepare(cube)
    for device in ("CPU", "GPU"):
        studio.scene.pliant.device = device
        studio.scene.frame_set(1)
        studio.play(12)
        assert (
            studio.adapter("live.manager").player(studio.scene).run.simulation.device
            == device.lower()
        )
        ends.append(studio.shown(cube))
    assert ends[0][:, 2].min() < 0.05 and ends[1] == pytest.approx(ends[0], abs=0.01)
    if os.environ.get("PLIANT_BARE_BLENDER"):
        assert find_spec("wgpu").origin.startswith(os.environ["BLENDER_USER_RESOURCES"])


def test_a_small_bake_plays_after_reopening(studio, tmp_path):
    studio.scene.frame_end = 8
    studio.body("SOLID")
    studio.bake()
    studio.open(studio.save(tmp_path / "shot.blend"))
    assert studio.bpy.ops.pliant.validate() == {"FINISHED"} and not studio.stale
    studio.assert_plays(studio.attached, "Cube", 8)
    assert studio.shown(studio["Cube"])[:, 2].mean() < 2.7
    studio.bpy.ops.curve.primitive_bezier_curve_add()
    studio.bpy.ops.pliant.rod_from_curve()
    rod = studio.bpy.context.object
    assert np.ptp(studio.shown(rod)[:, 2]) == pytest.approx(2 * rod.pliant.radius, rel=0.03)


_ENABLING = """
import sys, bpy, addon_utils
name = "bl_ext.user_default.pliant"
bpy.ops.extensions.package_install_files(
    filepath=sys.argv[1], repo="user_default", enable_on_install=True)
try:
    assert "numba" not in sys.modules, "enabling imported Numba"
    scene, cube = bpy.context.scene, bpy.data.objects["Cube"]
    cube.pliant.resolution = 0.5
    bpy.ops.pliant.prepare()

    def height(frame):
        scene.frame_set(frame)
        return cube.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices[0].co.z

    fallen = height(5)
    assert fallen < cube.data.vertices[0].co.z - 0.1
    shortcuts = bpy.context.window_manager.keyconfigs.addon.keymaps["Frames"].keymap_items
    assert sorted(shortcuts.keys()) == ["pliant.cancel", "pliant.render_cancel"]
    bpy.ops.preferences.addon_disable(module=name)
    assert not shortcuts.keys()
    assert not hasattr(cube, "pliant")
    events = [each for each in bpy.app.handlers if isinstance(each, list)]
    assert not [f for each in events for f in each if f.__module__.startswith(name)]
    assert height(7) == fallen, "disabled, it holds its pose"
    bpy.ops.preferences.addon_enable(module=name)
    assert cube.pliant.resolution == 0.5
    assert height(1) == cube.data.vertices[0].co.z
    assert height(5) == fallen
finally:
    addon_utils.disable(name)
"""


def test_enabling_is_light_and_disabling_is_clean(archive, tmp_path):
    variables = {**os.environ, "BLENDER_USER_RESOURCES": str(tmp_path)}
    command = [sys.executable, "-c", _ENABLING, archive]
    done = subprocess.run(command, env=variables, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stdout + done.stderr
