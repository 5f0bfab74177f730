"""What holds for USD, glTF and VTK alike."""

import errno
import sys
from pathlib import Path

import pytest

import pliant
from pliant import InputError, export_bake
from tests.baking import flip
from tests.disks import Scanner
from tests.interchange import falling
from tests.scenes import contents

MODULES = {"usd": "pxr.UsdGeom", "gltf": "pygltflib", "vtk": "vtkmodules.vtkIOXML"}


@pytest.fixture(params=MODULES)
def kind(request):
    pytest.importorskip(MODULES[request.param])
    return request.param


def test_a_shorter_export_leaves_nothing_of_a_longer_one(tmp_path, kind):
    def sizes(folder):
        return sorted(path.is_file() and path.stat().st_size for path in folder.rglob("*"))

    export_bake(falling(tmp_path, 9), tmp_path / "out", kind)
    for folder in ("out", "fresh"):
        export_bake(falling(tmp_path, 3), tmp_path / folder, kind)
    assert sizes(tmp_path / "out") == sizes(tmp_path / "fresh")


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "The disk is full")])
def test_an_export_that_stops_leaves_the_last_one_as_it_was(shot, tmp_path, kind, error):
    def progress(frame):
        if frame == 4:
            raise error

    export_bake(shot, tmp_path, kind, bodies=["rope"])
    before = contents(tmp_path)
    with pytest.raises(InputError if isinstance(error, OSError) else KeyboardInterrupt):
        export_bake(shot, tmp_path, kind, progress=progress)
    assert contents(tmp_path) == before


def test_a_file_that_is_held_for_good_stays_whole(shot, tmp_path, monkeypatch, kind):
    path = export_bake(shot, tmp_path, kind, bodies=["rope"])[0]
    before = contents(tmp_path)
    monkeypatch.setattr("pliant.formats.retrying.SECONDS", 0.01)
    Scanner(monkeypatch, tmp_path).keeps = lambda held: held == path
    with pytest.raises(InputError, match="Close what is using it"):
        export_bake(shot, tmp_path, kind, bodies=["flag"])
    assert contents(tmp_path) == before


def test_progress_counts_each_frame_of_each_body(shot, tmp_path, kind):
    export_bake(shot, tmp_path, kind, progress=(seen := []).append)
    assert sorted(seen) == sorted([*shot.frames] * len(shot.bodies))


def test_a_bake_of_one_frame_exports_to_a_relative_folder(tmp_path, monkeypatch, kind):
    monkeypatch.chdir(falling(tmp_path, 1).folder)
    path = export_bake(pliant.open_bake("."), "../out", kind)[0]
    assert path.with_suffix("") == Path("../out/shot") and path.stat().st_size


def test_what_cannot_be_exported_writes_nothing(tmp_path, kind):
    bake = falling(tmp_path, 3)
    (tmp_path / "file").touch()
    before = contents(tmp_path)
    with pytest.raises(InputError, match="bodies is empty"):
        export_bake(bake, tmp_path / "out", kind, bodies=[])
    with pytest.raises(InputError, match="cannot be written"):
        export_bake(bake, tmp_path / "file", kind)
    assert contents(tmp_path) == before
    flip(bake.nodes_file("it"))
    with pytest.raises(InputError, match="is damaged"):
        export_bake(bake, tmp_path / "out", kind)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("name", "package"), [("usd", "usd-core"), ("gltf", "pygltflib"), ("vtk", "vtk")]
)
def test_a_missing_library_is_named_with_its_extra(shot, tmp_path, monkeypatch, name, package):
    monkeypatch.setitem(sys.modules, MODULES[name], None)
    with pytest.raises(InputError, match=rf"needs {package}, which is not installed.*\.\[{name}\]"):
        export_bake(shot, tmp_path, name)
    assert not contents(tmp_path)
