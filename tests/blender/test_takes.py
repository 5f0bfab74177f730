"""Bakes by body: locks, baked bodies as colliders, and takes."""

import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.blender import figures, garments

LAST = 8


def files_of(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in found}


@pytest.fixture
def ops(studio):
    return studio.bpy.ops.pliant


@pytest.fixture
def first(studio):
    """The bake of a body that rises steadily."""
    studio.scene.frame_end = LAST
    rising = {"velocity": (0, 0, 0.6), "gravity_scale": 0}
    studio.body("SOLID", name="Body", size=1, location=(0, 0, 1), settings=rising)
    return studio.bake()


def add_cape(studio):
    grid = {"x_subdivisions": 5, "y_subdivisions": 5, "size": 0.6, "location": (0, 0, 1.56)}
    return studio.body("CLOTH", "grid", "Cape", **grid)


def shown_at(studio, name, frame=LAST):
    studio.scene.frame_set(frame)
    return studio.shown(studio[name])


def assert_rests_on_the_body(studio):
    cape, top = (studio.shown(studio[name])[:, 2] for name in ("Cape", "Body"))
    assert top.max() > 1.65
    assert_allclose(cape, top.max(), atol=0.01)


def is_locked(studio, name="Body"):
    return studio.adapter("playback.baked_bodies").is_locked(studio[name])


def playing(studio):
    place = studio.adapter("bake.takes").playing(studio.scene)
    return None if place is None else studio.scene.pliant.takes[place].name


@pytest.fixture
def capes(studio, ops, first):
    """Two bakes of a cape over that body, which is locked."""
    ops.lock(body="Body")
    cape, earlier = add_cape(studio), studio.bake()
    cape.location.x = 0.1
    return earlier, studio.bake()


@pytest.mark.parametrize("solver", ["LIVE", "FINAL"])
def test_a_cape_is_baked_twice_over_a_locked_body_whose_files_are_untouched(
    studio, ops, first, solver
):
    before = files_of(first.folder)
    shown = [shown_at(studio, "Body", frame) for frame in first.frames]
    assert ops.lock() == {"FINISHED"}
    assert not studio.stale and ops.validate() == {"FINISHED"}
    studio["Body"].pliant.velocity, studio.scene.pliant.solver = (5, 0, 0), solver
    cape, middles = add_cape(studio), []
    for x in (0, 0.1):
        cape.location.x = x
        studio.assert_plays(studio.bake(), "Cape", LAST)
        assert_rests_on_the_body(studio)
        middles.append(studio.shown(cape)[:, 0].mean())
        assert not studio.stale and ops.validate() == {"FINISHED"}
    assert_allclose(middles, (0, 0.1), atol=0.01)
    ops.free_unused()
    assert files_of(first.folder) == before
    assert_array_equal([shown_at(studio, "Body", frame) for frame in first.frames], shown)


def test_a_live_body_lands_on_a_baked_one_as_it_does_in_a_bake(studio, ops, first):
    cape = studio.prepare(add_cape(studio))
    studio.play(LAST)
    assert_rests_on_the_body(studio)
    played, run = studio.shown(cape), studio.run
    studio.replay(2)
    assert studio.run is run
    studio.scene.frame_set(LAST)
    session = studio.adapter("live.drag_session").start(studio.scene)
    for _ in range(3):
        session.advance(1 / 24)
    assert_rests_on_the_body(studio)
    session.end()
    ops.lock(body="Body")
    assert_allclose(studio.bake().positions("Cape", LAST), played, atol=1e-5)


def test_glue_holds_on_a_locked_body_in_live_and_in_a_bake(studio, ops, first):
    ops.lock()
    patch = studio.body("SOLID", name="Patch", size=0.4, location=(0.7, 0, 1), resolution=0.2)
    patch.pliant.glue_to = studio["Body"]
    studio.prepare(patch)
    for step in (lambda: studio.play(LAST), studio.bake):
        step()
        assert studio.shown(patch)[:, 2].mean() == pytest.approx(1 + 0.6 * 7 / 24, abs=0.01)


def test_a_seam_to_a_locked_cloth_is_left_out_and_said_to_be(studio, ops):
    studio.scene.frame_end = 2
    one, other = (garments.panel(studio, at=(x, 0, 3)) for x in (4, 5))
    garments.sew(studio, {one: garments.right, other: garments.left})
    studio.bake()
    ops.lock(body=one.name)
    ops.detach()
    studio.replay(2)
    assert studio.run.simulation.frame == 2
    studio.bake()
    (warning,) = studio.adapter("bake.attachment").warnings(studio.scene)
    assert f'seam to "{other.name}" is left out' in warning


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda s, _: setattr(s.scene.unit_settings, "scale_length", 2), "Unit Scale has changed"),
        (lambda s, _: s["Body"].data.vertices.add(1), "vertex count has changed"),
        (lambda _, bake: shutil.rmtree(bake.folder), "its bake is missing"),
    ],
)
def test_a_locked_body_that_does_not_show_its_bake_is_named(studio, ops, first, edit, cause):
    ops.lock()
    cape = studio.prepare(add_cape(studio))
    edit(studio, first)
    with pytest.raises(RuntimeError, match=f'body "Body": .*{cause}'):
        ops.bake()
    studio.replay(2)
    assert cause in studio.said(cape) and studio.run.simulation.frame == 2
    ops.unlock(body="Body")
    assert not is_locked(studio)


def test_a_render_job_takes_locked_bakes_along_but_no_spare_takes(studio, capes, first, tmp_path):
    studio.scene.pliant.takes[1].is_kept = True
    studio.bpy.ops.object.camera_add()
    studio.scene.camera, studio.scene.pliant_render.frame_end = studio.bpy.context.object, 1
    studio.save(tmp_path / "shot.blend")
    job = studio.adapter("render.job_setup").make_job(studio.scene)
    carried = {path.parent.name for path in job.rglob("manifest.json")}
    assert carried == {first.folder.name, capes[1].folder.name}
    studio.bpy.ops.pliant.play_take(index=1)
    assert studio.attached.folder.parent == tmp_path / "shot_pliant"


def test_detach_and_free_leave_a_locked_body_playing(studio, ops, first):
    ops.lock()
    ops.free()
    assert is_locked(studio) and playing(studio) is None
    first.validate()
    studio.assert_plays(first, "Body", LAST)
    with pytest.raises(RuntimeError, match="every body is locked"):
        ops.bake()
    with pytest.raises(RuntimeError, match='needed by the locked body "Body"'):
        ops.free_take(index=0)
    ops.unlock()
    studio.replay(3)
    assert studio.run.simulation.frame == 3


def test_only_its_contact_settings_and_its_bake_make_a_later_bake_stale(studio, ops, capes, first):
    body = studio["Body"]
    body.pliant.young, body.location.x = 1e3, 4
    assert not studio.stale and ops.validate() == {"FINISHED"}
    body.pliant.friction = 0.1
    assert "friction" in studio.stale.lower()
    with pytest.raises(RuntimeError, match=r"friction is 0\.1"):
        ops.validate()
    body.pliant.friction = 0.5
    ops.unlock(body="Body")
    studio.assert_plays(first, "Body", LAST)
    assert not studio.stale and ops.validate() == {"FINISHED"}
    data = bytearray(first.nodes_file("Body").read_bytes())
    data[40] ^= 1
    first.nodes_file("Body").write_bytes(data)
    with pytest.raises(RuntimeError, match=r'body "Body".*damaged'):
        ops.validate()
    assert studio.bake().positions("Body", LAST)[:, 0].mean() == pytest.approx(4, abs=0.01)


def test_a_take_plays_again_whatever_has_changed_and_says_what(studio, ops, capes):
    earlier, later = capes
    assert studio.scene.pliant.takes.keys() == ["Take 1", "Take 2", "Take 3"]
    ops.play_take(index=1)
    studio.assert_plays(earlier, "Cape", LAST)
    assert playing(studio) == "Take 2" and "place or animation" in studio.stale
    studio["Cape"].location.x = 0
    assert not studio.stale and ops.validate() == {"FINISHED"}
    ops.play_take(index=0)  # It has no cape, which goes back to Live.
    studio.replay(LAST)
    assert studio.run.simulation.frame == LAST
    assert_rests_on_the_body(studio)
    studio["Cape"].data.vertices.add(1)
    with pytest.raises(RuntimeError, match=r'"Take 3" cannot be played.*vertex count'):
        ops.play_take(index=2)
    assert playing(studio) == "Take 1"
    later.validate()


def test_a_lock_outranks_a_take_and_a_take_brings_back_what_it_was_baked_over(
    studio, ops, capes, first
):
    ops.unlock(body="Body")
    studio["Body"].pliant.velocity = (0, 0, 0.2)
    slower = studio.bake()
    ops.lock(body="Body")
    ops.play_take(index=2)
    studio.assert_plays(slower, "Body", LAST)
    studio.assert_plays(capes[1], "Cape", LAST)
    assert "locked bake has changed" in studio.stale
    with pytest.raises(RuntimeError, match="does not play the take"):
        ops.validate()
    ops.unlock(body="Body")
    studio.assert_plays(first, "Body", LAST)
    assert not studio.stale and ops.validate() == {"FINISHED"}


def test_the_lock_and_the_choice_of_take_survive_undo(studio, ops, capes, first):
    undo = studio.bpy.ops.ed
    for step in (dict, lambda: ops.play_take(index=1), lambda: ops.unlock(body="Body")):
        step()
        undo.undo_push()
    for move, locked, take in ((undo.undo, True, 0), (undo.undo, True, 1), (undo.redo, True, 0)):
        move()
        assert (is_locked(studio), playing(studio)) == (locked, f"Take {take + 2}")
        studio.assert_plays(capes[take], "Cape", LAST)
        studio.assert_plays(first, "Body", LAST)
    undo.redo()
    assert not is_locked(studio)


def test_locks_and_kept_takes_move_with_the_file(studio, ops, capes, first, tmp_path):
    expected = [first.positions("Body", LAST), *(each.positions("Cape", LAST) for each in capes)]
    studio.scene.pliant.takes[2].is_kept = True
    ops.play_take(index=1)
    studio.save(tmp_path / "a" / "one.blend")
    studio.save(tmp_path / "copy" / "spare.blend", copy=True)
    studio.save(tmp_path / "b" / "deep" / "two.blend")
    shutil.rmtree(first.folder.parent)
    for blend in ("a/one.blend", "copy/spare.blend", "b/deep/two.blend"):
        path = tmp_path / blend
        studio.open(path.parent.rename(tmp_path / f"{path.stem} moved") / path.name)
        assert is_locked(studio) and playing(studio) == "Take 2"
        shown = [shown_at(studio, "Body"), shown_at(studio, "Cape")]
        ops.free_unused()
        ops.play_take(index=2)
        shown.append(shown_at(studio, "Cape"))
        assert_allclose(np.vstack(shown), np.vstack(expected), atol=1e-5)
        assert not studio.stale and ops.validate() == {"FINISHED"}


def test_a_take_that_was_left_behind_by_save_as_still_plays(studio, ops, first, tmp_path):
    studio.save(tmp_path / "a" / "one.blend")
    studio["Body"].location.x = 1
    studio.bake()
    studio.open(studio.save(tmp_path / "b" / "deep" / "two.blend"))
    ops.play_take(index=0)
    assert studio.attached.folder.parent == tmp_path / "a" / "one_pliant"
    studio.assert_plays(first, "Body", LAST)


def test_freeing_spares_kept_takes_and_what_they_were_baked_over(studio, ops, capes, first):
    studio.scene.pliant.takes[1].is_kept = True
    ops.unlock(body="Body")
    studio.bake()
    ops.free_unused()
    assert [each.folder.is_dir() for each in (first, *capes)] == [True, True, False]
    assert studio.scene.pliant.takes.keys() == ["Take 1", "Take 2", "Take 4"]
    with pytest.raises(RuntimeError, match='needed by "Take 2"'):
        ops.free_take(index=0)
    ops.free_take(index=1)
    ops.free_take(index=0)
    assert not first.folder.exists() and not capes[0].folder.exists()
    assert playing(studio) == "Take 4" and ops.validate() == {"FINISHED"}


def test_remove_takes_off_locks_and_takes_and_a_duplicate_has_no_lock(studio, ops, capes, first):
    studio.select(studio["Body"])
    studio.bpy.ops.object.duplicate()
    studio.scene.frame_set(2)
    assert is_locked(studio) and not is_locked(studio, "Body.001")
    studio.select(*studio.scene.objects)
    ops.remove()
    assert not is_locked(studio) and not studio.scene.pliant.takes
    assert not studio.bpy.data.node_groups and len(studio.bpy.data.objects) == 3
    first.validate()


def test_twins_that_share_a_file_each_collide_in_their_own_place(studio, ops):
    studio.scene.frame_end = 3
    twins = [studio.body("RIGID", location=(x, 0, 1), settings={"fixed": True}) for x in (0, 4)]
    bake = studio.bake()
    assert bake.nodes_file("Cube") == bake.nodes_file("Cube.001")
    twins[0].name, twins[1].name = "Other", "Cube"
    studio.select(*twins)
    ops.lock()
    add_cape(studio)
    middles = [body.mesh.vertices[:, 0].mean() for body in studio.described.bodies[:2]]
    assert_allclose(middles, (0, 4), atol=1e-6)


def test_the_panels_offer_the_lock_and_warn_of_a_short_one(studio, ops, first):
    assert "pliant.lock" in figures.buttons(studio, studio["Body"], "ui.panels")
    ops.lock()
    assert "locked to Take 1" in figures.sidebar(studio, studio["Body"])[1]
    assert figures.buttons(studio, None, "bake.panels")["pliant.unlock"].body == "Body"
    add_cape(studio)
    with pytest.raises(RuntimeError, match="No selected body plays a bake"):
        ops.lock()
    studio.scene.frame_end += 1
    studio.bake()
    assert "locked on frames 1 to 8" in figures.drawn(studio, None, "bake.panels")[1]


def _mirrored_floor(studio):
    """A baked cloth, which lies still. Only its modifier gives it the half at positive X."""
    figures.stage(studio, LAST)
    studio.scene.gravity = (3, 0, -10)
    studio.bpy.ops.mesh.primitive_grid_add(x_subdivisions=4, y_subdivisions=8, size=4)
    floor = studio.bpy.context.object
    for vertex in floor.data.vertices:
        vertex.co.x = vertex.co.x / 2 - 1
    figures.paint(studio, floor, "All", lambda x, y, z: y < 9)
    floor.name, floor.pliant.kind, floor.pliant.pin_group = "Floor", "CLOTH", "All"
    floor.modifiers.new("Mirror", "MIRROR")
    return floor


@pytest.mark.parametrize("step", ["lock", "loop", "start_from_frame", "bake", "hidden", "live"])
def test_a_baked_body_with_modifiers_can_be_worked_on_after_reopening(studio, ops, step, tmp_path):
    _mirrored_floor(studio)
    studio.bake()
    if is_under := step in ("bake", "hidden", "live"):
        ops.lock(body="Floor")
        studio["Floor"].hide_viewport = step == "hidden"
    studio.open(studio.save(tmp_path / "shot.blend"))
    if not is_under:
        studio.scene.frame_set(3)
        assert getattr(ops, step)() == {"FINISHED"}
        return
    mat = garments.panel(studio, "Mat", (1, 0, 0.01))
    studio.prepare(mat) if step == "live" else studio.bake()
    studio.replay(LAST)
    assert_allclose(studio.shown(mat)[:, 2], 0, atol=0.005)
