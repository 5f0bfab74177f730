"""A bake that cannot be copied beside its file is kept, and the artist is told."""

import errno
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from tests.blender.figures import drawn
from tools.installing import MODULE

ROOT = Path(__file__).parents[2]


@pytest.fixture
def cube(studio):
    studio.scene.frame_end = 10
    return studio.body("SOLID", location=(0, 0, 1.2))


@pytest.fixture
def blocked(tmp_path):
    """A .blend whose folder of bakes cannot be made."""
    (tmp_path / "shot").mkdir()
    (tmp_path / "shot" / "shot_pliant").write_text("mine")
    return tmp_path / "shot" / "shot.blend"


def empty_the_temporary_folder(studio):
    """As Blender does on closing."""
    for folder in Path(studio.bpy.app.tempdir).glob("*_pliant"):
        shutil.rmtree(folder)


def panel(studio):
    return drawn(studio, studio["Cube"], "bake.panels")[1]


def assert_reopens(studio, blend, expected):
    studio.open(blend)
    studio.scene.frame_set(9)
    assert_allclose(studio.shown(studio["Cube"]), expected, atol=1e-5)
    assert studio.bpy.ops.pliant.validate() == {"FINISHED"}


def start(studio):
    jobs = studio.adapter("bake.jobs")
    jobs.start(studio.scene)
    while not ((jobs.running.job.frame or 0) > 2 or jobs.running.job.poll()):
        time.sleep(0.01)
    return jobs


def test_it_outlives_the_blender_that_could_not_copy_it(studio, blocked, tmp_path):
    program = f"""
import pathlib, sys
import bpy, addon_utils
sys.path.append({str(ROOT)!r})
from tests.blender.conftest import Studio
addon_utils.enable({MODULE!r}, default_set=True)
studio = Studio(bpy)
studio.scene.frame_end = 10
studio.body("SOLID", location=(0, 0, 1.2))
print("\\nfirst", studio.bake().folder)
studio.save(pathlib.Path(sys.argv[1]))
addon_utils.disable({MODULE!r})
"""
    done = subprocess.run([sys.executable, "-c", program, blocked], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    first = next(line for line in done.stdout.splitlines() if line.startswith("first "))
    assert not Path(first.removeprefix("first ")).exists(), "Blender empties it on closing"
    studio.open(blocked.rename(tmp_path / "moved.blend"))
    studio.assert_plays(studio.attached, "Cube", 9)
    assert studio.bpy.ops.pliant.validate() == {"FINISHED"}
    assert "could not be copied" in done.stdout and str(studio.attached.folder) in panel(studio)


def test_the_next_save_that_can_brings_it_home(studio, cube, blocked):
    expected, ops = studio.bake().positions("Cube", 9), studio.bpy.ops
    ops.ed.undo_push()
    cube.pass_index = 1
    ops.ed.undo_push()
    studio.save(blocked)
    empty_the_temporary_folder(studio)
    ops.ed.undo()
    kept = studio.attached.folder
    assert "could not be copied" in panel(studio) and f"kept in {kept}" in panel(studio)
    assert "bake not copied" in studio.adapter("ui.status").status_of(studio.scene)[1]
    blocked.with_name("shot_pliant").unlink()
    ops.wm.save_mainfile()
    assert "could not be copied" not in panel(studio) and not kept.parent.exists()
    assert_reopens(studio, blocked.parent.rename(blocked.parents[1] / "b") / blocked.name, expected)


@pytest.mark.parametrize("copy", [False, True])
def test_it_is_kept_where_no_disk_has_room_for_a_copy(studio, cube, tmp_path, monkeypatch, copy):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    expected = studio.bake().positions("Cube", 9)
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "copyfile", full)
        blend = studio.save(tmp_path / "shot.blend", copy=copy)
    assert copy or "No space left" in panel(studio)
    assert not studio.stale and [*tmp_path.iterdir()] == [blend]
    empty_the_temporary_folder(studio)
    assert_reopens(studio, blend, expected)
    kept = studio.attached.folder
    studio.bpy.ops.pliant.free()
    assert not kept.parent.exists()


def test_after_save_as_it_stays_with_the_first_file(studio, cube, blocked, tmp_path):
    studio.save(tmp_path / "a" / "deep" / "first.blend")
    bake = studio.bake()
    studio.save(blocked, relative_remap=False)
    assert f"kept in {bake.folder}" in panel(studio)
    assert_reopens(studio, blocked, bake.positions("Cube", 9))


def test_a_second_copy_that_fails_does_not_harm_the_first(studio, cube, tmp_path, monkeypatch):
    def no_links(*_):
        raise OSError(errno.EXDEV, "Another disk")

    def cut_short(_source, target, **_):
        Path(target).write_bytes(b"")
        raise OSError(errno.ENOSPC, "No space left on device")

    studio.save(tmp_path / "first.blend")
    name = studio.bake().folder.name
    monkeypatch.setattr(os, "link", no_links)
    studio.save(tmp_path / "spare.blend", copy=True)
    monkeypatch.setattr(shutil, "copyfile", cut_short)
    studio.save(tmp_path / "spare.blend", copy=True)
    studio.pliant.open_bake(tmp_path / "spare_pliant" / name).validate()


def test_one_that_ends_after_the_first_save_is_kept_too(studio, cube, blocked):
    jobs = start(studio)
    studio.save(blocked)
    jobs.wait()
    expected = studio.attached.positions("Cube", 9)
    empty_the_temporary_folder(studio)
    assert "could not be copied" in panel(studio)
    assert_reopens(studio, studio.save(blocked), expected)


@pytest.mark.skipif(sys.platform == "win32", reason="making a link needs a privilege")
def test_saving_by_another_spelling_during_a_bake_moves_nothing(studio, cube, tmp_path):
    studio.save(tmp_path / "real" / "shot.blend")
    jobs = start(studio)
    (tmp_path / "link").symlink_to(tmp_path / "real")
    studio.save(tmp_path / "link" / "shot.blend")
    jobs.wait()
    studio.assert_plays(studio.attached, "Cube", 9)


@pytest.mark.parametrize("saved_first", [False, True])
def test_an_interrupted_bake_leaves_the_temporary_folder(studio, cube, tmp_path, saved_first):
    studio.scene.frame_end = 100_000
    jobs, blend = start(studio), tmp_path / "shot.blend"
    steps = [jobs.cancel, lambda: studio.save(blend)]
    for step in steps[:: -1 if saved_first else 1]:
        step()
    empty_the_temporary_folder(studio)
    studio.open(blend)
    assert studio.bpy.ops.pliant.play_finished() == {"FINISHED"}
    studio.assert_plays(studio.attached, "Cube", 3)
