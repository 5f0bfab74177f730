"""Slow motion, the pre-roll, late starts, animated vertex groups and jiggle."""

import numpy as np
import pytest

from tests.blender import figures, garments
from tests.blender.figures import animated, both_solvers, gap, simulated


def _brick(studio, last, **settings):
    figures.stage(studio, last)
    return studio.body("RIGID", name="Brick", size=0.2, location=(0, 0, 0), settings=settings)


def _let_go(studio, sheet, frame):
    """Fades all its pins but one out with a keyed Vertex Weight Mix."""
    figures.paint(studio, sheet, "Pins", lambda x, y, z: y > 0.199)
    figures.paint(studio, sheet, "Right", lambda x, y, z: x > -0.199)
    sheet.pliant.pin_group = "Pins"
    mix = sheet.modifiers.new("Let go", "VERTEX_WEIGHT_MIX")
    mix.vertex_group_a, mix.vertex_group_b, mix.mix_mode = "Pins", "Right", "SUB"
    studio.key(mix, "mask_constant", {frame - 1: 0, frame: 1})
    return mix


def _belly(studio, last=14):
    figures.stage(studio, last, gravity=False)
    rig = figures.arm(studio)
    figures.bend(studio, rig, {1: 0.5, 3: 0.5, 6: 1.2})
    limb = figures.bar(studio, "Limb", cuts=(20, 4, 4), young=5e3, resolution=0)
    figures.skin(studio, limb, rig)
    paint = figures.paint(
        studio, limb, "Belly", lambda x, y, z: np.clip(2 - abs(x - 1.6) / 0.15, 0, 1) * (z > 0.1)
    )
    limb.pliant.jiggle_group = "Belly"
    return limb, paint


@both_solvers
def test_a_keyed_time_scale_slows_a_fall_and_gives_it_back(studio, solver):
    brick = _brick(studio, 23)
    studio.key(studio.scene.pliant, "time_scale", {7: 1, 8: 0.1, 17: 0.1, 18: 1})
    (shown,) = simulated(studio, solver, brick)
    seconds = np.array([6, 7, 13]) / 24
    assert -shown[[6, 16, 22], :, 2].mean(axis=1) == pytest.approx(9.81 / 2 * seconds**2, rel=0.03)


@both_solvers
@pytest.mark.parametrize("kind", ["RIGID", "SOLID"])
def test_a_body_is_carried_until_its_start_frame_and_then_thrown(studio, solver, kind):
    brick = _brick(studio, 19, kind=kind, start_frame=7, resolution=0.1)
    studio.key(brick, "location", {frame: ((frame - 1) / 12, 0, 0) for frame in range(1, 10)})
    (shown,) = simulated(studio, solver, brick)
    assert shown[6].mean(axis=0) == pytest.approx((0.5, 0, 0), abs=1e-4)
    assert shown[18].mean(axis=0) == pytest.approx((1.5, 0, -9.81 / 8), abs=0.03)


def test_a_start_frame_that_the_shot_never_passes_is_pointed_out(studio):
    brick, world = _brick(studio, 5, start_frame=4), studio.scene.pliant
    warning = "Brick only follows its animation: its Start Frame is 9, and the simulation ends on"
    assert "only follows" not in figures.sidebar(studio, brick)[1]
    brick.pliant.start_frame = 9
    assert f"{warning} frame 5" in figures.sidebar(studio, brick)[1]
    world.use_own_range, world.range_end = True, 10
    assert "only follows" not in figures.sidebar(studio, brick)[1]
    world.range_end = 9
    bake = studio.bake()
    assert gap(bake.positions("Brick", 1), bake.positions("Brick", 9)) < 1e-6
    assert f"{warning} frame 9" in world.bake.notes


@both_solvers
def test_a_sleeve_that_is_modelled_at_rest_is_on_the_posed_arm_on_the_start_frame(studio, solver):
    figures.stage(studio, 3)
    rig = figures.arm(studio)
    figures.bend(studio, rig, {1: 0.35, 3: 0.4})
    limb = figures.skin(studio, figures.bar(studio, "Limb", kind="COLLIDER", friction=1), rig)
    cover = garments.panel(studio, "Cover", (1.7, 0, 0.205), (6, 6), 0.3, friction=1)
    (wanted,) = animated(studio, limb)
    studio.scene.pliant.pre_roll = 30
    simulated(studio, solver, cover)
    shown, skin = animated(studio, cover, limb)
    middle = 1 + 0.7 * np.cos(0.35) - 0.2 * np.sin(0.35), 0, 0.7 * np.sin(0.35) + 0.2 * np.cos(0.35)
    assert shown[0].mean(axis=0) == pytest.approx(middle, abs=0.02)
    assert gap(shown[0], shown[1]) < 0.03 and gap(skin, wanted).max() < 1e-4


@both_solvers
def test_a_rigged_body_comes_to_its_first_pose_through_the_pre_roll(studio, solver):
    figures.stage(studio, 3, gravity=False)
    rig = figures.arm(studio)
    figures.bend(studio, rig, {1: 0.6})
    limb = figures.skin(studio, figures.bar(studio, "Limb", attach_stiffness=1), rig)
    (wanted,) = animated(studio, limb)
    studio.scene.pliant.pre_roll = 10
    simulated(studio, solver, limb)
    assert gap(animated(studio, limb)[0], wanted).max() < 0.02
    assert studio.described.bodies[0].mesh.vertices == pytest.approx(
        studio.local(limb.data), abs=1e-5
    )


@both_solvers
def test_a_keyed_vertex_weight_modifier_lets_pins_go(studio, solver):
    figures.stage(studio, 20)
    sheet = garments.panel(studio)
    _let_go(studio, sheet, 9)
    x, y, _ = studio.local(sheet.data).T
    (shown,) = simulated(studio, solver, sheet)
    held, freed = (y > 0.199) & (x < -0.199), (y > 0.199) & (x > 0.199)
    assert gap(shown[:8, y > 0.199], shown[0, y > 0.199]).max() < 1e-5
    assert gap(shown[:, held], shown[0, held]).max() < 1e-5
    assert shown[8, freed, 2] < 0.999 and shown[-1, freed, 2] < 0.9


@both_solvers
def test_a_painted_belly_jiggles_from_a_bent_start_and_the_rest_keeps_to_the_rig(studio, solver):
    limb, paint = _belly(studio)
    (wanted,) = animated(studio, limb)
    lags = np.linalg.norm(simulated(studio, solver, limb)[0] - wanted, axis=2)
    assert lags[:, paint == 0].max() < 1e-5 and lags[:3].max() < 1e-4
    assert lags[:, paint == 1].max() > 0.02


def test_an_empty_jiggle_group_is_named(studio):
    limb = figures.bar(studio, "Limb", jiggle_group="Belly")
    limb.vertex_groups.new(name="Belly")
    with pytest.raises(studio.pliant.InputError, match='"Limb": its jiggle group "Belly" is empty'):
        _ = studio.described


def test_each_new_input_makes_a_bake_stale_and_is_taken_off_by_remove(studio):
    limb, _ = _belly(studio, 3)
    sheet = garments.panel(studio, at=(0, 3, 1))
    mix = _let_go(studio, sheet, 3)
    world, bpy = studio.scene.pliant, studio.bpy
    studio.bake()
    edits = [
        (world, "pre_roll", 5),
        (world, "time_scale", 0.5),
        (limb.pliant, "jiggle_depth", 0.05),
        (limb.pliant, "jiggle_group", "Lower"),
        (mix, "mix_mode", "ADD"),
    ]
    for owner, name, value in edits:
        before = getattr(owner, name)
        assert not studio.stale
        setattr(owner, name, value)
        owner.id_data.update_tag()
        assert studio.stale, name
        setattr(owner, name, before)
        owner.id_data.update_tag()
    sheet.pliant.start_frame = 2
    sheet.update_tag()
    assert studio.stale
    studio.select(limb, sheet)
    assert bpy.ops.pliant.remove() == {"FINISHED"}
    assert not limb.pliant.jiggle_group and not sheet.pliant.is_property_set("start_frame")


@pytest.mark.parametrize("percent", [200, 50])
def test_live_obeys_time_stretching_as_its_bake_does(studio, percent):
    brick = _brick(studio, 20)
    lift = studio.body("COLLIDER", name="Lift", size=1, location=(0, 0, -0.8))
    studio.key(lift, "location", {1: (0, 0, -0.8), 20: (0, 0, 0.3)})
    studio.key(brick.pliant, "gravity_scale", {1: 1, 9: 0.2})
    studio.scene.render.frame_map_new = percent
    live = animated(studio, studio.prepare(brick))[0][2:10]
    studio.bake()
    baked = animated(studio, brick)[0][2:10]
    assert gap(baked[0], baked[-1]) > 0.05 and gap(live, baked).max() < 1e-4
