"""Bakes play with nothing but Blender, wherever the file goes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

HERE = Path(__file__).parent
BODIES = ("Jelly", "Sheet", "Rope", "Brick")


@pytest.fixture
def cube(studio):
    studio.scene.frame_end = 10
    return studio.body("SOLID", location=(0, 0, 1.2))


def _between(bake, name, time):
    before, after = (bake.positions(name, int(edge(time))) for edge in (np.floor, np.ceil))
    return before + time % 1 * (after - before)


def _stage(studio):
    bpy, scene = studio.bpy, studio.scene
    bpy.ops.object.camera_add(location=(0.2, -4.4, 2.9), rotation=(1.05, 0, 0))
    scene.camera = bpy.context.object
    bpy.ops.object.light_add(type="SUN", rotation=(0.6, 0.4, 0))
    bpy.context.object.data.energy = 3
    studio.add("plane", "Floor", (0, 0, 0), size=8)
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 8, False
    scene.render.resolution_x, scene.render.resolution_y = 320, 200


def test_every_kind_plays_and_renders_moved_and_without_the_extension(studio, tmp_path):
    studio.every_kind()
    _stage(studio)
    for name in ("Jelly", "Sheet"):
        studio[name].modifiers.new("Smooth", "SUBSURF").use_pin_to_last = True
    studio.adapter("playback.tubes").add(studio["Rope"])
    studio.save(tmp_path / "here" / "shot.blend")
    bake = studio.bake()
    studio.bpy.ops.wm.save_mainfile()
    assert not studio["Ramp"].modifiers
    assert bake.nodes_file("Brick").stat().st_size / len(bake.frames) < 100
    times = (1.0, 4.25, 9.0, 11.5)
    expected = {f"{name} {time}": _between(bake, name, time) for name in BODIES for time in times}
    for name in BODIES:
        assert abs(expected[f"{name} 11.5"] - expected[f"{name} 1.0"]).max() > 0.1
    assert expected["Sheet 11.5"][:, 2].max() > 0.64, "the rising ball holds it up"
    np.savez(tmp_path / "expected.npz", **expected)
    moved = (tmp_path / "here").rename(tmp_path / "there")

    arguments = [moved / "shot.blend", tmp_path / "expected.npz", tmp_path]
    done = subprocess.run(
        [sys.executable, HERE / "without_extension.py", *arguments],
        env={**os.environ, "BLENDER_USER_RESOURCES": str(tmp_path / "nothing")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    found = np.load(tmp_path / "found.npz")
    for key, vertices in expected.items():
        assert_allclose(found[key], vertices, rtol=0, atol=1e-5)
        assert_allclose(found[f"displayed {key}"], found[f"control {key}"], rtol=0, atol=1e-5)
    assert len(found["displayed Sheet 9.0"]) > 3 * len(found["Sheet 9.0"])
    assert abs(found["image"] - found["control image"]).mean() < 1e-4
    assert abs(found["image"] - found["earlier image"]).mean() > 1e-2


def test_a_bake_equals_live_and_is_not_stepped_by_it(studio, cube):
    studio.prepare(cube)
    studio.play(10)
    played, run = studio.shown(cube), studio.run
    bake = studio.bake()
    assert studio.scene.frame_current == 10
    assert_allclose(studio.shown(cube), played, atol=1e-5)
    studio.replay(14)
    assert run.simulation.frame == 10 and not studio.run
    assert_allclose(studio.shown(cube), played, atol=1e-5)
    studio.bpy.ops.pliant.detach()
    assert bake.folder.is_dir()
    studio.replay(12)
    assert_allclose(studio.shown(cube), studio.in_library(cube, 11), atol=1e-5)
    studio.bpy.ops.pliant.attach(directory=str(bake.folder))
    studio.assert_plays(bake, "Cube", 6)


@pytest.mark.parametrize("start", [0, 1001])
def test_start_frame_units_parents_and_mirrors_are_honoured(studio, start):
    scene = studio.scene
    scene.frame_end, scene.frame_start, scene.unit_settings.scale_length = start + 8, start, 0.01
    cube = studio.body("SOLID", size=50, location=(10, 0, 80), rotation=(0, 0, 0.5), resolution=25)
    cube.parent, cube.scale = studio.empty("Parent"), (1, -1, 1)
    cube.parent.scale = (2, 1, 1)
    studio.key(cube.parent, "location", {start: (0, 0, 0), start + 8: (300, 0, 0)})
    scene.frame_set(start)
    modelled = studio.modelled(cube)
    scene.frame_set(start + 5, subframe=0.5)
    bake = studio.bake()
    assert (scene.frame_current, scene.frame_subframe) == (start + 5, 0.5)
    assert_allclose(0.01 * studio.shown(cube), _between(bake, "Cube", start + 5.5), atol=1e-5)
    assert_allclose(bake.positions("Cube", start), 0.01 * modelled, atol=1e-5)
    scene.frame_start, scene.frame_end = start + 3, start + 50
    studio.assert_plays(bake, "Cube", start + 8, metres=0.01)
    assert not studio.stale and studio.bpy.ops.pliant.validate() == {"FINISHED"}


def test_an_unsaved_bake_is_carried_beside_the_file_and_on_through_save_as(studio, cube, tmp_path):
    unsaved = studio.bake().folder
    studio.save(tmp_path / "copy" / "spare.blend", copy=True)
    assert studio.attached.folder == unsaved
    studio.save(tmp_path / "a" / "first.blend")
    assert studio.attached.folder.parent == tmp_path / "a" / "first_pliant"
    studio.save(tmp_path / "b" / "deep" / "second.blend")
    assert studio.attached.folder.parent == tmp_path / "b" / "deep" / "second_pliant"
    assert not studio.stale
    shutil.rmtree(unsaved)
    for blend in ("a/first.blend", "b/deep/second.blend", "copy/spare.blend"):
        path = tmp_path / blend
        studio.open(path.parent.rename(tmp_path / f"{path.stem} moved") / path.name)
        studio.assert_plays(studio.attached, "Cube", 9)
        assert studio.bpy.ops.pliant.validate() == {"FINISHED"}
        studio.bpy.ops.pliant.free()  # It must not take the other files' bakes with it.


@pytest.mark.parametrize(("copy", "remap"), [(True, True), (True, False), (False, False)])
def test_a_copy_or_a_save_without_remapping_takes_the_bake(studio, cube, tmp_path, copy, remap):
    studio.save(tmp_path / "a" / "first.blend")
    expected = studio.bake().positions("Cube", 9)
    studio.save(tmp_path / "b" / "deep" / "second.blend", copy=copy, relative_remap=remap)
    assert studio.attached.folder.parent.name == ("first_pliant" if copy else "second_pliant")
    assert not studio.stale
    shutil.rmtree(tmp_path / "a")
    studio.open((tmp_path / "b" / "deep").rename(tmp_path / "moved") / "second.blend")
    studio.scene.frame_set(9)
    assert_allclose(studio.shown(studio["Cube"]), expected, atol=1e-5)
    assert not studio.stale


@pytest.mark.parametrize("second", ["second.blend", "b/deep/second.blend"])
def test_undo_after_save_as_keeps_the_new_files_own_bake(studio, cube, tmp_path, second):
    ops = studio.bpy.ops
    studio.save(tmp_path / "first.blend")
    first = studio.bake()
    ops.ed.undo_push()
    cube.name = "Renamed"
    ops.ed.undo_push()
    studio.save(tmp_path / second)
    ops.ed.undo()
    studio.assert_plays(first, "Cube", 9)
    assert not studio.stale
    ops.pliant.free()
    first.validate()


def test_a_body_in_two_scenes_plays_the_later_bake_and_free_spares_it(studio, cube, tmp_path):
    ops, first = studio.bpy.ops, studio.scene
    studio.body("COLLIDER", location=(9, 0, 0))
    studio.save(tmp_path / "shot.blend")
    earlier = studio.bake()
    ops.scene.new(type="LINK_COPY")
    assert ops.pliant.validate() == {"FINISHED"}
    studio.scene.use_gravity = False
    later = studio.bake()
    studio.bpy.context.window.scene = first
    assert 'body "Cube"' in studio.stale
    ops.pliant.free()
    assert later.folder.is_dir() and not earlier.folder.exists()


def test_a_file_copied_outside_blender_cannot_free_the_originals_bake(studio, cube, tmp_path):
    path = studio.save(tmp_path / "first.blend")
    bake = studio.bake()
    studio.open(shutil.copy(studio.save(path), tmp_path / "copy.blend"))
    assert studio.bpy.ops.pliant.free() == {"FINISHED"}
    assert not studio.adapter("bake.attachment").is_attached(studio.scene)
    bake.validate()
    path.unlink()  # As if it had been renamed.
    studio.open(tmp_path / "copy.blend")
    studio.bpy.ops.pliant.free()
    assert not bake.folder.exists()


def test_undoing_free_says_that_the_files_are_gone(studio, cube):
    ops = studio.bpy.ops
    studio.bake()
    ops.ed.undo_push()
    ops.pliant.free()
    ops.ed.undo_push()
    ops.ed.undo()
    assert "missing" in studio.stale
    with pytest.raises(RuntimeError, match=r"folder is missing.*bake again"):
        ops.pliant.validate()
    studio.assert_plays(studio.bake(), "Cube", 9)


@pytest.mark.parametrize("extension", ["abc", "usdc"])
def test_blenders_own_exporters_carry_the_motion(studio, cube, tmp_path, extension):
    bake, ops = studio.bake(), studio.bpy.ops.wm
    expected, path = bake.positions("Cube", 9), str(tmp_path / f"shot.{extension}")
    studio.save(tmp_path / "shot.blend")
    if extension == "abc":
        ops.alembic_export(filepath=path, start=1, end=10, as_background_job=False)
    else:
        ops.usd_export(filepath=path, export_animation=True)
    ops.read_homefile(use_empty=True)
    if extension == "abc":
        ops.alembic_import(filepath=path, as_background_job=False)
    else:
        ops.usd_import(filepath=path)
    (imported,) = (obj for obj in studio.scene.objects if obj.type == "MESH")
    studio.scene.frame_set(9)
    assert_allclose(studio.shown(imported), expected, atol=1e-5)
    assert abs(expected - studio.modelled(imported)).max() > 0.1


def test_remove_takes_the_playback_off_and_keeps_the_files(studio, cube):
    census, modelled = studio.census(), studio.shown(cube)
    bake = studio.bake()
    studio.scene.frame_set(8)
    studio.bpy.ops.pliant.remove()
    assert studio.census() == census and cube.users == 1 and not cube.modifiers
    assert_array_equal(studio.shown(cube), modelled)
    bake.validate()


def test_a_bake_from_the_exported_scene_attaches_and_anothers_is_refused(studio, tmp_path):
    pliant, ops = studio.pliant, studio.bpy.ops.pliant
    studio.every_kind(last=4)
    ops.export_scene(filepath=str(tmp_path / "shot"))
    bake = pliant.bake(pliant.load_scene(tmp_path / "shot.toml"), tmp_path / "farm")
    studio["Brick"].name = "Zinc"
    studio["Sheet"].data.vertices[3].co.z += 0.01
    census = studio.census()
    with pytest.raises(RuntimeError, match='body "Sheet": its mesh has changed'):
        ops.attach(directory=str(bake.folder))
    assert studio.census() == census
    studio["Sheet"].data.vertices[3].co.z = 0
    ops.attach(directory=str(bake.folder))
    studio.assert_plays(bake, "Brick", 4, studio["Zinc"])
    studio.open(studio.save(tmp_path / "elsewhere" / "shot.blend"))
    assert studio.attached.folder == bake.folder and ops.validate() == {"FINISHED"}


def test_a_sweeps_bake_attaches_once_the_scene_has_its_values(studio, cube, tmp_path):
    pytest.importorskip("distributed")
    ops = studio.bpy.ops.pliant
    cube.pliant.resolution = 1
    ops.export_scene(filepath=str(tmp_path / "shot"))
    vary = [f"{cube.name}.poisson=0.3", f"{cube.name}.young=2e4"]
    (trial,) = studio.pliant.sweep(tmp_path / "shot.toml", vary, tmp_path / "sweep").trials
    with pytest.raises(RuntimeError, match="young is 50000, but was baked as 20000"):
        ops.attach(directory=str(trial.folder))
    cube.pliant.young, cube.pliant.poisson = 2e4, 0.3
    ops.attach(directory=str(trial.folder))
    studio.assert_plays(trial.bake, cube.name, 10)
    assert ops.validate() == {"FINISHED"}


@pytest.mark.parametrize("format", ["MDD", "PC2"])
def test_an_exported_point_cache_plays_on_a_plain_mesh(studio, cube, tmp_path, format):
    bake = studio.bake()
    studio.bpy.ops.pliant.export(directory=str(tmp_path), format=format)
    plain = studio.add(location=(0, 0, 0))
    modifier = plain.modifiers.new("Cache", "MESH_CACHE")
    modifier.cache_format, modifier.frame_start = format, 1
    modifier.filepath = str(tmp_path / f"Cube.{format.lower()}")
    studio.assert_plays(bake, "Cube", 9, plain)
    studio.bpy.ops.pliant.export(directory=str(tmp_path / "meshes"), format="OBJ")
    assert len(list((tmp_path / "meshes").glob("*.obj"))) == 10


def test_export_offers_the_formats_that_need_no_library_beyond_the_extensions(studio):
    from pliant.bakes.exporting import SCENE_SUFFIXES, ExportFormat

    offered = studio.bpy.ops.pliant.export.get_rna_type().properties["format"].enum_items
    assert {item.identifier.lower() for item in offered} == set(ExportFormat) - set(SCENE_SUFFIXES)


def test_the_report_jumps_to_a_peak_and_replaces_only_its_own_markers(studio, cube):
    scene, ops = studio.scene, studio.bpy.ops.pliant
    bake = studio.bake()
    scene.timeline_markers.new("Mine", frame=2)
    cube.name, scene.pliant.speed_threshold, scene.pliant.acceleration_threshold = "New", 1, 0
    studio.select(studio.empty("Other"))
    (index, peak), *_ = (e for e in enumerate(bake.report(speed=1).peaks) if e[1].exceeds)
    ops.jump_to_peak(index=index)
    assert (scene.frame_current, studio.bpy.context.selected_objects) == (peak.frame, [cube])
    ops.mark_frames()
    ops.mark_frames()
    assert sorted(marker.frame for marker in scene.timeline_markers) == [2, peak.frame]
    scene.pliant.speed_threshold = 0
    ops.mark_frames()
    assert scene.timeline_markers.keys() == ["Mine"]


def test_what_cannot_be_baked_is_named_and_leaves_nothing(studio, tmp_path):
    studio.save(tmp_path / "shot.blend")
    with pytest.raises(RuntimeError, match="no bodies"):
        studio.bake()
    studio.scene.pliant.solver = "FINAL"
    studio.body("RIGID", "plane", "Lid")
    census = studio.census()
    with pytest.raises(RuntimeError, match=r'body "Lid": .*closed surface'):
        studio.bake()
    assert studio.census() == census and [*tmp_path.iterdir()] == [tmp_path / "shot.blend"]


def test_a_shorter_export_replaces_a_longer_and_names_what_it_kept(studio, cube, tmp_path, capsys):
    studio.bake()
    studio.bpy.ops.pliant.export(directory=str(tmp_path), format="OBJ")
    (tmp_path / "Cube_0010.obj").write_text("mine")
    studio.scene.frame_end = 2
    studio.bake()
    studio.bpy.ops.pliant.export(directory=str(tmp_path), format="OBJ")
    assert sorted(path.stem[-2:] for path in tmp_path.iterdir()) == ["01", "02", "10"]
    assert "Cube_0010.obj: not a frame of this export" in capsys.readouterr().out
