"""Start from This Frame."""

import numpy as np
import pytest

from tests.blender import figures, garments
from tests.blender.figures import animated, both_solvers, gap, simulated


def _start_from(studio, frame):
    studio.scene.frame_set(frame)
    assert studio.bpy.ops.pliant.start_from_frame() == {"FINISHED"}


def _pile(studio, last=40):
    figures.stage(studio, last)
    studio.scene.pliant.ground = True
    brick = studio.body("RIGID", name="Brick", size=0.3, location=(0, 0, 0.25), rotation=(0, 0, 1))
    brick.scale = 1.5, 1.5, 0.5
    firm = {"damping": 20, "young": 1e5}
    jelly = studio.body(
        "SOLID", name="Jelly", size=0.2, location=(0, 0, 0.5), resolution=0.07, settings=firm
    )
    return brick, jelly


def _thrown(studio):
    figures.stage(studio, 14)
    throw = {"velocity": (1, 0, 2), "angular_velocity": (0, 90, 0)}
    return studio.body("RIGID", name="Brick", size=0.2, location=(0, 0, 0), settings=throw)


@both_solvers
def test_a_settled_pile_starts_settled_and_its_meshes_are_untouched(studio, solver):
    bodies = _pile(studio, 45)
    modelled = [studio.modelled(obj) for obj in bodies]
    before = simulated(studio, solver, *bodies)
    _start_from(studio, 40)
    studio.scene.frame_end = 6
    if solver == "LIVE":  # It shows at once, before anything has played.
        assert studio.scene.frame_current == 1 and not studio.run
        assert gap(studio.shown(bodies[1]), before[1][39]) < 1e-5
    for obj, own, old, new in zip(
        bodies, modelled, before, simulated(studio, solver, *bodies), strict=True
    ):
        assert gap(old[0], old[-1]) > 0.1 and gap(new, old[39:]).max() < 1e-3
        assert np.array_equal(studio.modelled(obj), own)


@both_solvers
@pytest.mark.parametrize("metres", [1, 0.5])
def test_a_thrown_body_carries_on(studio, solver, metres):
    brick = _thrown(studio)
    studio.scene.unit_settings.scale_length, studio.scene.pliant.time_scale = metres, 0.5
    (before,) = simulated(studio, solver, brick)
    _start_from(studio, 7)
    (after,) = simulated(studio, solver, brick)
    assert gap(before[6], before[13]) > 0.1 and gap(after[:8], before[6:]).max() < 0.004


def test_the_last_frame_of_live_starts_a_bake_of_finals_at_another_resolution(studio):
    brick, jelly = _pile(studio)
    settled = simulated(studio, "LIVE", brick, jelly)[1][-1]
    _start_from(studio, 40)
    jelly.pliant.resolution, studio.scene.frame_end = 0.05, 4
    assert gap(simulated(studio, "FINAL", brick, jelly)[1], settled).max() < 0.005


def test_a_state_is_saved_undone_copied_cleared_and_removed(studio, tmp_path):
    brick, ops = _thrown(studio), studio.bpy.ops
    bare, modelled = studio.census(), studio.modelled(brick)
    later = animated(studio, studio.prepare(brick))[0][9]
    prepared = studio.census()
    ops.ed.undo_push()
    _start_from(studio, 10)
    ops.ed.undo_push()
    ops.ed.undo()
    studio.scene.frame_set(1)
    assert gap(studio.shown(studio["Brick"]), modelled) < 1e-5
    ops.ed.redo()
    assert gap(studio.shown(studio["Brick"]), later) < 1e-5
    studio.open(studio.save(tmp_path / "thrown.blend"))
    assert gap(studio.shown(studio["Brick"]), later) < 1e-5

    ops.object.duplicate()
    copy = studio.bpy.context.object
    copy.location.y = 2
    assert gap(studio.shown(copy), later + np.array([0, 2, 0])) < 1e-5
    assert "pliant.clear_start_state" in figures.buttons(studio, copy, "ui.panels")
    assert ops.pliant.clear_start_state(only_active=True) == {"FINISHED"}
    assert gap(studio.shown(copy), studio.modelled(copy)) < 1e-5
    assert gap(studio.shown(studio["Brick"]), later) < 1e-5
    mesh = copy.data
    studio.bpy.data.batch_remove([copy, mesh])
    assert ops.pliant.clear_start_state() == {"FINISHED"}
    assert gap(studio.shown(studio["Brick"]), modelled) < 1e-5
    assert [*map(len, studio.census().values())] == [*map(len, prepared.values())]

    studio.play(3)
    _start_from(studio, 3)
    studio.select(studio["Brick"])
    ops.pliant.remove()
    assert studio.census() == bare


def test_a_state_makes_a_bake_stale_and_a_locked_body_takes_none(studio):
    brick, jelly = _pile(studio, 6)
    ops = studio.bpy.ops.pliant
    studio.bake()
    _start_from(studio, 3)
    assert 'body "Jelly": its start state has changed' in studio.stale
    ops.clear_start_state()
    assert not studio.stale
    studio.select(brick)
    ops.lock()
    _start_from(studio, 3)
    assert jelly.pliant.start_state and not brick.pliant.start_state
    studio.bake()
    assert not studio.stale and studio.adapter("bake.validate").require_valid(studio.scene)
    _start_from(studio, 3)
    assert studio.stale


def test_what_cannot_be_taken_or_no_longer_fits_is_named(studio):
    figures.stage(studio, 40)
    sheet = studio.prepare(garments.panel(studio, "Sheet"))
    assert not studio.bpy.ops.pliant.start_from_frame.poll()
    with pytest.raises(RuntimeError, match='"Sheet": Live has not played it on frame 30'):
        _start_from(studio, 30)
    studio.replay(3)
    _start_from(studio, 3)
    count = len(sheet.data.vertices)
    sheet.data.vertices.add(1)
    sheet.data.update()
    refusal = (
        f'"Sheet": its start state was taken with {count} vertices, but it now has {count + 1}'
    )
    with pytest.raises(studio.pliant.InputError, match=refusal):
        _ = studio.described
    studio.replay(2)
    assert refusal in studio.said(sheet)


def test_a_cape_takes_its_state_back_along_its_own_animation(studio):
    figures.stage(studio, 12)
    cape = garments.panel(studio, "Cape", pins_follow=True)
    figures.paint(studio, cape, "Pins", lambda x, y, z: y > 0.199)
    cape.pliant.pin_group, home = "Pins", np.array(cape.location)
    studio.key(cape, "location", {1: home, 8: home + np.array([0.3, 0, 0])})
    (before,) = simulated(studio, "LIVE", cape)
    _start_from(studio, 12)
    (after,) = animated(studio, cape)
    assert gap(after[0] + (0.3, 0, 0), before[-1]) < 1e-4 and "pins of" not in studio.said(cape)


def test_a_collider_that_has_moved_is_named_and_an_own_range_goes_on_from_there(studio):
    figures.stage(studio, 20)
    lift = studio.body("COLLIDER", name="Lift", size=1, location=(0, 0, -0.602))
    studio.key(lift, "location", {1: (0, 0, -0.602), 20: (0, 0, 0)})
    brick = studio.body("RIGID", name="Brick", size=0.2, location=(0, 0, 0))
    (before,) = simulated(studio, "LIVE", brick)
    studio.scene.frame_set(8)
    assert studio.adapter("bodies.start_taking").take(studio.scene) == ([brick], [lift])
    studio.scene.pliant.use_own_range, studio.scene.pliant.range_start = True, 8
    assert gap(animated(studio, brick)[0][7:], before[7:]).max() < 0.002


def test_an_override_keeps_its_state_when_it_is_saved(studio, tmp_path):
    _thrown(studio)
    library, bpy = studio.save(tmp_path / "library.blend"), studio.bpy
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(library), link=True) as (_, wanted):
        wanted.objects = ["Brick"]
    studio.scene.collection.objects.link(wanted.objects[0])
    studio.prepare(wanted.objects[0])
    studio.play(8)
    later = studio.shown(studio.scene.objects[0])
    _start_from(studio, 8)
    studio.open(studio.save(tmp_path / "shot.blend"))
    assert studio.scene.objects[0].override_library
    assert gap(studio.shown(studio.scene.objects[0]), later) < 1e-5


def test_an_unset_start_frame_is_offered_as_the_current_one(studio):
    brick = _thrown(studio)
    studio.scene.frame_set(9)
    studio.bpy.ops.pliant.toggle_automatic(setting="start_frame")
    assert brick.pliant.start_frame == 9
