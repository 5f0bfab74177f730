"""Empties as constraints: adding them, their panel and guides, and how they play and bake."""

import importlib
import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.blender import figures
from tests.blender.figures import both_solvers, gap

KINDS = ("HINGE", "BALL", "SLIDER", "FIXED", "SPRING")
ABOUT_Y = (-math.pi / 2, 0, 0)
PIVOT = np.array([0, 0, 3])


def plank(studio, name="Plank", x=0.5, unit=1):
    """A metre long, and level."""
    obj = studio.body("RIGID", name=name, size=1, location=(unit * x, 0, unit * 3))
    obj.scale = (unit, unit * 0.2, unit * 0.1)
    return obj


def join(studio, kind, first, second=None, at=PIVOT, turn=ABOUT_Y, **settings):
    studio.select(*filter(None, (second, first)))
    studio.scene.cursor.location, studio.scene.cursor.rotation_euler = at, turn
    assert studio.bpy.ops.pliant.add_constraint(kind=kind, place="CURSOR") == {"FINISHED"}
    empty = studio.bpy.context.object
    for name, value in settings.items():
        setattr(empty.pliant_constraint, name, value)
    return empty


@pytest.fixture
def flap(studio):
    """A plank that is hinged to the world at its end."""
    figures.stage(studio, 10)
    body = plank(studio)
    return body, join(studio, "HINGE", body)


def dip(points, pivot=PIVOT):
    """In degrees, below level."""
    arm = points.mean(axis=-2) - pivot
    return np.degrees(np.arctan2(-arm[..., 2], arm[..., 0]))


def reach(points, pivot=PIVOT):
    return np.linalg.norm(points.mean(axis=-2) - pivot, axis=-1)


def panel(studio, empty):
    studio.bpy.context.view_layer.update()
    return figures.drawn(studio, empty, "constraints.panels")


def replayed(studio, body):
    studio.replay(studio.scene.frame_end)
    return studio.shown(body)


def test_two_bodies_are_joined_where_they_meet_and_a_collider_comes_second(studio):
    first, second = plank(studio), plank(studio, "Other", x=1.6)
    studio.select(second, first)
    studio.bpy.ops.pliant.add_constraint(kind="BALL")
    joint = (empty := studio.bpy.context.object).pliant_constraint
    assert (joint.kind, joint.first, joint.second) == ("BALL", first, second)
    assert_allclose(empty.location, (1.05, 0, 3), atol=1e-6)

    first.pliant.kind = "COLLIDER"
    studio.select(second, first)
    studio.bpy.ops.pliant.add_constraint(kind="SPRING")
    spring = next(each for each in studio.described.constraints if each.kind == "spring")
    assert spring.bodies == ("Other", "Plank")
    assert_allclose([spring.location, spring.other_location], [(1.6, 0, 3), (0.5, 0, 3)], atol=1e-5)


def test_the_add_menu_offers_it(studio):
    entries = studio.bpy.types.VIEW3D_MT_add._dyn_ui_initialize()
    assert studio.adapter("constraints.register").draw_add in entries


@both_solvers
def test_a_hinged_plank_swings_down_to_its_limit(studio, flap, solver):
    body, hinge = flap
    hinge.pliant_constraint.upper = 40
    (film,) = figures.simulated(studio, solver, body)
    assert_allclose(reach(film), 0.5, atol=2e-3)
    assert 5 < dip(film[3]) < 10 and dip(film[-1]) == pytest.approx(40, abs=1)


def test_live_plays_what_it_bakes_with_keyed_settings_and_skipped_frames(studio, flap):
    body, hinge = flap
    joint = hinge.pliant_constraint
    joint.motor = "POSITION"
    studio.key(joint, "target", {1: 0, 8: -30})
    studio.prepare(body)
    for frame in (4, 10):
        studio.scene.frame_set(frame)
    played = studio.shown(body)
    assert dip(played) == pytest.approx(-30, abs=1.5)
    assert gap(played, studio.bake().positions("Plank", 10)) < 1e-5


def test_friction_that_is_raised_in_mid_run_acts_on_the_next_frame(studio, flap):
    body, hinge = flap
    studio.prepare(body)
    studio.play(4)
    hinge.pliant_constraint.friction = 1e4
    before = dip(studio.shown(body))
    studio.play(10)
    assert dip(studio.shown(body)) == pytest.approx(before, abs=1)
    hinge.pliant_constraint.friction = 0
    assert dip(replayed(studio, body)) > 50


def test_lengths_follow_unit_scale_and_angles_do_not(studio):
    figures.stage(studio, 10)
    studio.scene.unit_settings.scale_length = 0.01
    body = plank(studio, unit=100)
    joint = join(
        studio, "SLIDER", body, at=100 * PIVOT, turn=(0, 0, 0), lower=-40
    ).pliant_constraint
    joint.linear.lower, joint.radius = -25, 5
    (described,) = studio.described.constraints
    assert (described.lower, described.radius, described.location) == (-0.25, 0.05, (0, 0, 3))
    (film,) = figures.simulated(studio, "LIVE", body)
    assert film[-1][:, 2].mean() == pytest.approx(275, abs=0.5)

    joint.motor, joint.target, joint.linear.target = "VELOCITY", 7, 50
    assert studio.described.constraints[0].target == 0.5
    joint.motor = "TORQUE"
    assert studio.described.constraints[0].target == 7
    joint.kind = "HINGE"
    assert studio.described.constraints[0].lower == -40


def test_a_restart_keeps_the_cache_until_the_empty_is_moved_or_changed(studio, flap):
    body, hinge = flap
    studio.prepare(body)
    first, run = replayed(studio, body), studio.run
    replayed(studio, body)
    assert studio.run is run
    hinge.location.x = 1
    assert replayed(studio, body)[:, 0].mean() > first[:, 0].mean() + 0.3
    hinge.pliant_constraint.enabled = False
    assert reach(replayed(studio, body)) > 0.8


@pytest.mark.parametrize("how", ["eye", "disabled", "excluded", "parented"])
def test_it_acts_where_it_stands_however_it_is_hidden_or_parented(studio, flap, how):
    body, hinge = flap
    if how == "eye":
        hinge.hide_set(True)
    elif how == "disabled":
        hinge.hide_viewport = True
    elif how == "excluded":
        studio.scene.collection.children.link(group := studio.bpy.data.collections.new("Joints"))
        group.objects.link(hinge)
        studio.scene.collection.objects.unlink(hinge)
        studio.bpy.context.view_layer.layer_collection.children["Joints"].exclude = True
    else:
        hinge.parent, hinge.matrix_parent_inverse = body, body.matrix_world.inverted()
        studio.key(body, "delta_location", {1: (0, 0, 0), 2: (0, 0, 5)})
    hinge.location.x = 0.2
    pivot = np.array([0.2, 0, 3])
    (film,) = figures.simulated(studio, "LIVE", body)
    assert_allclose(reach(film, pivot), 0.3, atol=2e-3)
    assert dip(film[-1], pivot) > 50
    assert gap(film[-1], studio.bake().positions("Plank", 10)) < 1e-5


def test_a_door_goes_along_with_its_frame_and_drag_keeps_it_there(studio):
    figures.stage(studio, 10)
    door, frame = (
        plank(studio),
        studio.body("COLLIDER", name="Frame", size=0.2, location=(-0.2, 0, 3)),
    )
    studio.key(frame, "location", {1: (-0.2, 0, 3), 8: (-0.2, 0, 3.5)})
    join(studio, "HINGE", door, frame, turn=(0, 0, 0))
    (film,) = figures.simulated(studio, "LIVE", door)
    assert_allclose(film[-1].mean(axis=0), (0.5, 0, 3.5), atol=0.01)

    dragging = studio.adapter("live.drag_session")
    session = dragging.start(studio.scene)
    (key,), hit = (
        session.run.bodies.keys() - session.run.colliders,
        dragging.Hit(0, np.array([7]), np.ones(1)),
    )
    session.hold = dragging.Hold(key, hit, np.array([0, 1.0, 3]))
    for _ in range(12):
        session.advance(1 / 24)
    pulled = studio.shown(door)
    dragging.stop()
    assert pulled[:, 1].mean() > 0.25
    assert reach(pulled, (0, 0, 3.5)) == pytest.approx(0.5, abs=0.01)


def test_a_pre_roll_has_swung_it_by_the_start_frame(studio, flap):
    studio.scene.pliant.pre_roll = 6
    start = studio.bake().positions("Plank", 1)
    assert dip(start) > 15 and reach(start) == pytest.approx(0.5, abs=2e-3)


def test_a_duplicate_of_body_and_empty_is_a_mechanism_of_its_own(studio, flap):
    body, hinge = flap
    studio.prepare(body)
    studio.select(body, hinge)
    studio.bpy.ops.object.duplicate()
    for obj in studio.bpy.context.selected_objects:
        obj.location.y += 2
    original = replayed(studio, body)
    assert dip(original) > 50
    assert gap(studio.shown(studio["Plank.001"]), original + np.array([0, 2, 0])) < 1e-3


def test_a_geared_hinge_follows_its_leader(studio, flap):
    body, hinge = flap
    other = plank(studio, "Other", x=3.5)
    follower = join(studio, "HINGE", other, at=(3, 0, 3), mimic=hinge, mimic_ratio=0.5)
    first, second = figures.simulated(studio, "LIVE", body, other)
    assert dip(first[-1]) > 40
    assert dip(second[-1], (3, 0, 3)) == pytest.approx(dip(first[-1]) / 2, abs=1)
    hinge.pliant_constraint.enabled = False
    assert 'it follows "Hinge", which is no enabled hinge' in panel(studio, follower)[1]


def test_a_bake_is_stale_after_an_edit_but_not_after_renames_or_reopening(studio, flap, tmp_path):
    body, hinge = flap
    join(studio, "BALL", plank(studio, "Tail", x=1.5), body, at=(1, 0, 3), swing=20)
    studio.key(hinge.pliant_constraint, "damping", {1: 0, 5: 3})
    blend = studio.save(tmp_path / "shot.blend")
    studio.bake()
    hinge.name, body.name = "A Hinge", "Zed"
    studio.scene.frame_set(4)
    assert not studio.stale
    studio.open(studio.save(blend))
    assert not studio.stale and studio.bpy.ops.pliant.validate() == {"FINISHED"}

    hinge, ball = studio["A Hinge"], studio["Ball"].pliant_constraint
    for owner, name, value, said in (
        (hinge.location, "x", 0.125, "constraint"),
        (ball, "swing", 30, 'constraint "Ball": swing is 30, but was baked as 20'),
        (ball, "second", None, 'constraint "Ball": what it joins has changed'),
        (ball, "enabled", False, 'constraint "Ball" is gone'),
    ):
        before = getattr(owner, name)
        setattr(owner, name, value)
        assert "its set of constraints has changed" in studio.stale
        with pytest.raises(RuntimeError, match=said):
            studio.bpy.ops.pliant.validate()
        setattr(owner, name, before)
        assert not studio.stale


def test_a_scene_file_holds_it(studio, flap, tmp_path):
    flap[1].pliant_constraint.lower = -10
    studio.bpy.ops.pliant.export_scene(filepath=str(path := tmp_path / "scene.toml"))
    (hinge,) = studio.pliant.load_scene(path).constraints
    assert (hinge.name, hinge.bodies, hinge.lower, hinge.axis) == (
        "Hinge",
        ("Plank",),
        -10,
        (0, 1, 0),
    )


def test_a_new_body_hangs_from_a_locked_one(studio, flap):
    body, _ = flap
    studio.bake()
    studio.select(body)
    studio.bpy.ops.pliant.lock()
    join(studio, "BALL", plank(studio, "Tail", x=1.5), body, at=(1, 0, 3))
    bake = studio.bake()
    tip = PIVOT + 2 * (studio.described.bodies[0].deform.keys[-1][1].mean(axis=0) - PIVOT)
    assert tip[2] < 2.5 and reach(bake.positions("Tail", 10), tip) == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("fault", ["deleted", "plain"])
def test_one_whose_body_is_lacking_is_refused_by_name_and_keeps_its_settings(studio, flap, fault):
    body, hinge = flap
    post = studio.add(name="Post", size=0.2, location=(-0.2, 0, 3))
    joint = hinge.pliant_constraint
    joint.second, joint.upper = post, 40
    said = 'constraint "Hinge": it joins "Post", which is neither a body nor a collider'
    if fault == "deleted":
        studio.bpy.data.objects.remove(post)
        said = 'constraint "Hinge": it joins "Post", which is not in the scene'
    assert said in panel(studio, hinge)[1]
    with pytest.raises(RuntimeError, match=said):
        studio.bake()
    studio.prepare(body)
    assert reach(replayed(studio, body)) > 0.8 and said in studio.said(body)

    if fault == "deleted":
        studio.select(hinge)
        studio.bpy.ops.pliant.clear_constraint_missing()
    else:
        studio.select(post)
        studio.bpy.ops.pliant.collider_add()
    assert dip(replayed(studio, body)) == pytest.approx(40, abs=1) and not studio.said(body)


def test_live_names_an_unprepared_body_and_the_panel_a_start_beyond_the_limits(studio, flap):
    body, hinge = flap
    hinge.pliant_constraint.second = plank(studio, "Other", x=-0.6)
    studio.prepare(body)
    studio.play(2)
    assert 'constraint "Hinge": it joins "Other", which Live is not playing' in studio.said(body)
    assert 'until you prepare "Other"' in panel(studio, hinge)[1]
    hinge.pliant_constraint.lower = 10
    assert 'constraint "Hinge": it starts at 0, outside its limits' in panel(studio, hinge)[1]


def test_one_that_is_deleted_in_mid_run_acts_until_the_restart(studio, flap):
    body, hinge = flap
    studio.prepare(body)
    studio.play(3)
    studio.bpy.data.objects.remove(hinge)
    studio.play(10)
    assert reach(studio.shown(body)) == pytest.approx(0.5, abs=2e-3)
    assert reach(replayed(studio, body)) > 0.8


def test_a_driver_on_the_breaking_force_lets_go_on_its_frame(studio, flap):
    body, hinge = flap
    hinge.pliant_constraint.kind = "FIXED"
    hinge.pliant_constraint.driver_add("break_force").driver.expression = "1 if frame > 5 else 1e6"
    (film,) = figures.simulated(studio, "LIVE", body)
    assert gap(film[4], film[0]) < 1e-3 and film[-1][:, 2].mean() < 2.9
    assert gap(film[-1], studio.bake().positions("Plank", 10)) < 1e-5


def test_a_jelly_hangs_by_a_spring_from_an_empty_that_moves(studio):
    figures.stage(studio, 12)
    jelly = studio.body("SOLID", size=0.4, location=(0, 0, 2), resolution=0.2)
    hook = studio.empty("Hook", kind="COLLIDER", shape="SPHERE", collides=False)
    studio.key(hook, "location", {12: (0, 0, 3.5), 1: (0, 0, 3)})
    spring = join(studio, "SPRING", jelly, hook, radius=0.3).pliant_constraint
    spring.linear.upper = 1
    (film,) = figures.simulated(studio, "LIVE", jelly)
    assert 2.45 < film[-1][:, 2].mean() < 2.7


def test_a_text_is_joined_through_its_body_and_a_vertex_parent_is_refused(studio):
    figures.stage(studio, 4)
    studio.bpy.ops.object.text_add(location=PIVOT)
    text = studio.bpy.context.object
    text.data.body, text.data.extrude, text.pliant.kind = "I", 0.1, "RIGID"
    hinge = join(studio, "HINGE", text)
    studio.prepare(text)
    assert studio.described.constraints[0].bodies == ("Text Body",)
    hinge.parent, hinge.parent_type = studio["Text Body"], "VERTEX"
    assert 'parented to vertices of "Text Body"' in panel(studio, hinge)[1]


def test_a_start_state_keeps_the_joint_and_its_limit(studio, flap):
    body, hinge = flap
    hinge.pliant_constraint.upper = 40
    studio.prepare(body)
    studio.play(5)
    studio.bpy.ops.pliant.start_from_frame()
    studio.replay(6)
    shown = studio.shown(body)
    assert (dip(shown), reach(shown)) == pytest.approx((40, 0.5), rel=0.02)


def test_a_linked_mechanism_is_overridden_with_its_constraint(studio, flap, tmp_path):
    group = studio.bpy.data.collections.new("Flap")
    studio.scene.collection.children.link(group)
    for obj in flap:
        studio.scene.collection.objects.unlink(obj)
        group.objects.link(obj)
    library = studio.save(tmp_path / "library.blend")
    studio.bpy.ops.wm.read_homefile(use_empty=True)
    figures.stage(studio, 10)
    with studio.bpy.data.libraries.load(str(library), link=True) as (_, wanted):
        wanted.collections = ["Flap"]
    studio.scene.collection.children.link(wanted.collections[0])
    last = studio.bake().positions("Plank", 10)
    assert dip(last) > 50 and reach(last) == pytest.approx(0.5, abs=2e-3)


def with_everything_set(studio, kind, motor):
    empty = join(studio, kind, plank(studio), at=(0, 0, 4), motor=motor)
    studio.bpy.context.view_layer.update()
    settings = studio.adapter("props.constraints")
    for name in settings.in_use(empty.pliant_constraint):
        if settings.SETTINGS[name].default is None:
            studio.bpy.ops.pliant.toggle_constraint_setting(setting=name)
    return empty


@pytest.mark.parametrize("kind", KINDS)
def test_the_panel_shows_what_applies_and_each_button_gives_a_value_that_holds(studio, kind):
    empty = with_everything_set(studio, kind, "POSITION")
    declared = importlib.import_module("pliant.scene.settings").settings_of(
        studio.pliant.Constraint
    )
    applying = {
        name for name, each in declared.items() if not each.kinds or kind.lower() in each.kinds
    }
    placed = {"name", "location", "axis", "mimic_ratio"}
    assert panel(studio, empty)[0] == applying - placed | {"enabled", "first", "second"}
    (described,) = studio.described.constraints
    assert all(getattr(described, name) is not None for name in applying - placed)

    studio.bpy.ops.pliant.toggle_constraint_setting(setting="break_force")
    assert studio.described.constraints[0].break_force is None


@pytest.mark.parametrize("motor", ["POSITION", "VELOCITY", "TORQUE"])
@pytest.mark.parametrize("kind", ["HINGE", "BALL", "SLIDER"])
def test_each_caption_fits_and_has_the_unit_of_its_kind(studio, kind, motor):
    joint = with_everything_set(studio, kind, motor).pliant_constraint
    blf, settings = importlib.import_module("blf"), studio.adapter("props.constraints")
    blf.size(0, 11)
    for name in settings.in_use(joint):
        text = studio.adapter("constraints.panels").caption(joint, name)
        unit = settings.holder(joint, name).bl_rna.properties[name].unit
        assert blf.dimensions(0, text)[0] <= 92, text
        assert text.endswith(")") or unit != "NONE" or not settings.SETTINGS[name].unit, text
        if name in ("lower", "upper"):
            assert (unit == "LENGTH", "°" in text) == (kind == "SLIDER", kind != "SLIDER")


def drawn_limits(studio):
    studio.bpy.context.view_layer.update()
    return studio.adapter("constraints.overlay").lines(studio.scene).get(("limits", True))


def test_the_viewport_draws_the_arc_the_travel_and_the_cone(studio, flap):
    _, empty = flap
    joint, size = empty.pliant_constraint, empty.empty_display_size
    joint.start, joint.lower, joint.upper = 10, -20, 70
    arc = drawn_limits(studio)
    angles = dip(arc[np.linalg.norm(arc - PIVOT, axis=1) > 1e-3, None])
    assert_allclose([angles.min(), angles.max(), abs(arc[:, 1]).max()], [-30, 60, 0], atol=1e-3)

    joint.kind, joint.linear.lower, joint.linear.upper = "SLIDER", -1, 2
    assert_allclose(np.sort(drawn_limits(studio)[:, 1])[[0, -1]], [-1, 2], atol=1e-5)

    joint.kind, joint.swing = "BALL", 60
    assert drawn_limits(studio)[:, 1].max() == pytest.approx(size / 2, abs=1e-5)
    empty.hide_set(True)
    assert drawn_limits(studio) is None


def test_a_centre_of_mass_goes_with_the_objects_scale(studio):
    body = plank(studio)
    body.data.transform(importlib.import_module("mathutils").Matrix.Translation((0, 1, 0)))
    for name in ("inertia", "centre_of_mass"):
        studio.bpy.ops.pliant.toggle_automatic(setting=name)
    assert_allclose(body.pliant.centre_of_mass, (0, 1, 0), atol=1e-6)
    (described,) = studio.described.bodies
    assert_allclose(described.centre_of_mass, (0, 0.2, 0), atol=1e-6)
    moments = 0.02 * body.pliant.density / 12 * np.array([0.05, 1.01, 1.04, 0, 0, 0])
    assert_allclose(described.inertia, moments, atol=1e-5)
