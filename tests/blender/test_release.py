"""What the first release saved in Blender 4.2 opens whole in this one."""

import json

import pytest
from numpy.testing import assert_allclose

from tests.blender import garments
from tests.blender.test_fields import add_field
from tests.release.archives import unpack


@pytest.fixture(autouse=True)
def recorded(tmp_path):
    return unpack("blender", tmp_path)


def test_a_live_scene_keeps_its_settings_and_pose_and_plays_and_bakes(studio, tmp_path, recorded):
    studio.open(tmp_path / "live.blend")
    jelly, block = studio["Jelly"], studio["Block"]
    saved = studio.shown(jelly)
    assert_allclose(saved[[0, -1]], recorded["live"], atol=1e-5)
    assert studio.scene.pliant.linear_tolerance_text == "1e-08"
    scene = studio.described
    body = next(body for body in scene.bodies if body.name == "Jelly")
    assert (body.young, body.damping, body.friction, body.density) == (2e4, 2, 0.3, 900)
    (pair,) = scene.contact_pairs
    assert (set(pair.materials), pair.friction) == ({"ice", "default"}, 0.02)
    studio.replay(8)
    assert_allclose(studio.shown(jelly), saved, atol=1e-3)
    studio.scene.pliant.solver = "FINAL"
    studio.assert_plays(studio.bake(), "Jelly", 12)
    assert not block.modifiers and studio.bpy.ops.pliant.validate() == {"FINISHED"}


def test_a_preset_applies(studio, tmp_path):
    studio.open(tmp_path / "live.blend")
    studio.select(other := studio.body("SOLID"))
    assert studio.bpy.ops.pliant.apply_preset(name="Wobbly") == {"FINISHED"}
    assert (other.pliant.young, other.pliant.damping, other.pliant.density) == (2e4, 2, 900)


def test_a_bake_is_valid_plays_reports_and_exports(studio, tmp_path, recorded):
    """It has every kind of body, and colliders that are skinned, sheared and constrained."""
    studio.open(tmp_path / "baked.blend")
    ops, bake = studio.bpy.ops.pliant, studio.attached
    assert not studio.stale and ops.validate() == {"FINISHED"}
    assert not bake.differences(studio.described)
    for name, ends in recorded["baked"].items():
        studio.assert_plays(bake, name, 4)
        assert_allclose(studio.shown(studio[name])[[0, -1]], ends, atol=1e-5)
    studio.scene.pliant.speed_threshold = 0.5
    assert ops.mark_frames() == {"FINISHED"} and studio.scene.timeline_markers
    ops.export(directory=str(tmp_path / "export"), format="MDD")
    assert (tmp_path / "export" / "Sheet.mdd").is_file()
    studio["Constrained"].constraints[0].influence = 0.5
    assert "Constrained" in studio.stale
    with pytest.raises(RuntimeError, match="Constrained"):
        ops.validate()


def test_its_bodies_can_be_locked_and_its_bake_stays_a_take(studio, tmp_path, recorded):
    studio.open(tmp_path / "baked.blend")
    ops, bake = studio.bpy.ops.pliant, studio.attached
    studio.select(*map(studio.__getitem__, recorded["baked"]))
    ops.lock()
    added = studio.body("RIGID", location=(20, 0, 3))
    assert studio.bake().folder != bake.folder and ops.validate() == {"FINISHED"}
    for name in recorded["baked"]:
        studio.assert_plays(bake, name, 4)
    studio.select(added)
    ops.remove()
    ops.play_take(index=0)
    assert studio.attached.folder == bake.folder
    assert not studio.stale and ops.validate() == {"FINISHED"}


def test_a_bake_ignores_the_loose_edges_and_failure_that_its_cloth_had(studio, tmp_path):
    studio.open(tmp_path / "baked.blend")
    sheet, ops = studio["Sheet"], studio.bpy.ops.pliant
    sheet.data.edges.add(1)
    sheet.data.edges[-1].vertices = 0, len(sheet.data.vertices) - 1
    sheet.data.update()
    sheet.pliant.fail_stretch, sheet.pliant.format_version = 2, 1
    studio.open(studio.save(tmp_path / "baked.blend"))
    assert len(studio.attached.differences(studio.described)) == 3  # With its tough edges.
    assert not studio.stale and ops.validate() == {"FINISHED"}
    garments.sew(studio, {studio["Sheet"]: lambda *p: garments.left(*p) | garments.right(*p)})
    studio.open(studio.save(tmp_path / "baked.blend"))
    assert "sewing has changed" in studio.stale
    with pytest.raises(RuntimeError, match="seams has changed"):
        ops.validate()


def test_a_bake_ignores_the_noise_that_its_wind_had(studio, tmp_path, monkeypatch):
    """The release's files have no wind, so a bake without noise is given its version."""
    studio.scene.frame_end, ops = 2, studio.bpy.ops.pliant
    garments.panel(studio)
    wind, path = add_field(studio, "WIND", "Wind"), studio.save(tmp_path / "wind.blend")
    monkeypatch.setattr("pliant.bakes.recording.__version__", "0.1.0")
    ops.attach(directory=str(studio.pliant.bake(studio.described, tmp_path / "bake").folder))
    wind.field.noise, studio.scene.pliant.bake.format_version = 2, 1
    studio.open(studio.save(path))
    assert studio.attached.differences(studio.described)
    assert not studio.stale and ops.validate() == {"FINISHED"}
    studio["Wind"].field.noise = 3
    assert "noise has changed" in studio.stale
    with pytest.raises(RuntimeError, match="noise is 3"):
        ops.validate()


def test_a_render_job_keeps_its_images_and_resumes(studio, tmp_path, monkeypatch):
    studio.open(tmp_path / "baked.blend")
    (job,) = tmp_path.glob("baked_renders/*")
    ledger, queue = studio.adapter("render.job_manifest").Ledger, studio.bpy.ops.pliant.render_queue
    before = {path: path.stat().st_mtime_ns for path in job.glob("images/*/*")}
    if tuple(json.loads((job / "job.json").read_bytes())["blender"]) != studio.bpy.app.version:
        with pytest.raises(RuntimeError, match=r"queued in Blender 4\.2"):
            queue(resume=True)
        monkeypatch.setattr(studio.adapter("render.job_setup"), "open_job", ledger)
    book = ledger(job)
    assert [book.is_done(image) for image in book.images()] == [True, True, False]
    assert queue(resume=True) == {"FINISHED"}
    assert all(map(book.is_done, book.images()))
    assert before == {path: path.stat().st_mtime_ns for path in before}
