"""Muscles, glue, painted stiffness and tearing, and what their panels say."""

import os
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.blender import figures
from tests.blender.figures import bar, both_solvers, copy, gap, sidebar, simulated


def _muscle(studio, name="Muscle", y=0, kind="POLY", **settings):
    spine = figures.curve(studio, f"{name} spine", np.linspace((0, y, 0), (2, y, 0), 4), kind)
    return bar(studio, name, y, fibre_curve=spine, **{"wave_speed": 0, "damping": 20} | settings)


@both_solvers
def test_an_elbow_drives_a_bicep_to_shorten_and_bulge(studio, solver):
    figures.stage(studio, 30, gravity=False)
    rig = figures.arm(studio)
    figures.bend(studio, rig, {4: 0, 14: 1.5})
    bicep = _muscle(studio, "Bicep", poisson=0.49, fibre_young=3e5)
    driver = bicep.pliant.driver_add("wave_phase").driver
    variable = driver.variables.new()
    variable.type, driver.expression = "TRANSFORMS", "var / 3"
    target = variable.targets[0]
    target.id, target.bone_target = rig, "Lower"
    target.transform_type, target.transform_space = "ROT_X", "LOCAL_SPACE"
    control = copy(studio, bicep, "Control", (0, 2, 0), fibre_curve=None)
    flexed, slack = simulated(studio, solver, bicep, control)
    assert gap(flexed[3], flexed[0]) < 1e-4 < gap(flexed[5], flexed[0])
    length, width, _ = np.ptp(flexed[-1], axis=0) / np.ptp(flexed[0], axis=0)
    assert length < 0.85 and width > 1.07
    assert figures.volume(bicep, flexed[-1]) == pytest.approx(0.32, rel=0.03)
    assert gap(slack[-1], slack[0]) < 5e-4


def test_radial_fibres_lengthen_helical_ones_twist_and_bend_curves(studio):
    figures.stage(studio, 16, gravity=False)
    shapes = {"size": (2, 0.4, 0.4), "cuts": (20, 4, 4), "fibre_young": 3e5}
    muscles = [
        _muscle(studio, "Plain", 0, wave_phase=0.5, **shapes),
        _muscle(studio, "Radial", 3, wave_phase=0.5, fibre_layout="RADIAL", **shapes),
        _muscle(studio, "Helical", 6, wave_phase=0.5, fibre_layout="HELICAL", **shapes),
        _muscle(studio, "Bent", 9, wave_phase=0.25, wave_bend=1, **shapes),
    ]
    plain, radial, helical, bent = (
        shown[-1] - shown[0].mean(axis=0) for shown in simulated(studio, "LIVE", *muscles)
    )
    rest = studio.local(muscles[0].data)
    tail, middle, head = (abs(rest[:, 0] - x) < 0.01 for x in (0, 1, 2))

    def twist(points):
        turns = points @ [0, 1, 1j] * (rest @ [0, 1, -1j])
        return np.angle(turns[head].sum()) - np.angle(turns[tail].sum())

    def bow(points):
        return points[head | tail, 1].mean() - points[middle, 1].mean()

    assert np.ptp(plain[:, 0]) < 1.8 and np.ptp(radial[:, 0]) > 2.2
    assert twist(helical) < -1 and abs(twist(plain)) < 0.02
    assert bow(bent) > 0.15 and abs(bow(plain)) < 0.01


def test_a_worm_crawls_with_friction_and_stays_put_without(studio):
    studio.scene.frame_end = 48
    wave = {"wavelength": 1, "wave_speed": 1, "contraction": 0.4, "young": 5e5, "fibre_young": 5e5}
    worms = [
        _muscle(studio, f"Worm {n}", 3 * n, size=(2, 0.2, 0.2), cuts=(20, 2, 2), friction=n, **wave)
        for n in (0, 1)
    ]
    slid, crawled = (
        (shown[-1] - shown[0])[:, 0].mean() for shown in simulated(studio, "LIVE", *worms)
    )
    assert crawled < -0.1 and abs(slid) < 0.02


def test_thrust_levels_off_at_its_top_speed(studio):
    figures.stage(studio, 24, gravity=False)
    school = [
        _muscle(studio, f"Fish {top}", 3 * top, contraction=0, thrust=10, top_speed=top)
        for top in (0, 1)
    ]
    free, limited = (
        24 * np.diff(shown[:, :, 0].mean(axis=1)) for shown in simulated(studio, "LIVE", *school)
    )
    assert limited[-1] == pytest.approx(1, abs=0.01) and limited.max() < 1.001 and free[-1] > 9


@pytest.mark.parametrize("kind", ["POLY", "BEZIER", "NURBS"])
def test_a_fibre_curve_is_read_where_it_lies_on_the_start_frame(studio, kind):
    figures.stage(studio, 3)
    muscle = _muscle(studio, kind=kind)
    spine = muscle.pliant.fibre_curve
    muscle.scale, muscle.rotation_euler.z = (-2, 1, 1), np.pi / 2
    spine.data.bevel_depth, spine.hide_viewport = 0.1, True
    studio.key(spine, "location", {1: (0, 0, 0.1), 3: (0, 0, 5)})
    studio.prepare(muscle)
    studio.play(3)
    for body in (studio.described.bodies[0], studio.run.simulation.scene.bodies[0]):
        turn = studio.pliant.geometry.rotations.rotation_matrix(body.rotation)
        points = (body.fibre_curve * body.scale) @ turn.T
        assert_allclose(points[[0, -1]], [(0, 0, 0.1), (2, 0, 0.1)], atol=1e-5)
        assert (np.diff(points[:, 0]) > 0).all()


def test_keys_land_on_their_frame_and_features_that_are_off_send_nothing(studio):
    figures.stage(studio, 6, gravity=False)
    muscle, plain = _muscle(studio), bar(studio, "Plain", 2, contraction=0.5, glue_stiffness=0.2)
    studio.key(muscle.pliant, "wave_phase", {3: 0, 4: 0.5})
    (shown,) = simulated(studio, "LIVE", muscle)
    assert gap(shown[2], shown[0]) < 1e-5 < 1e-2 < gap(shown[3], shown[0])
    sent = [set(values) for values in studio.run.settings[4].bodies]
    assert sent[0] - sent[1] >= {"contraction", "wave_phase", "thrust"}
    assert not (sent[0] | sent[1]) & {"attach_stiffness", "attach_damping", "glue_stiffness"}
    studio.bake()
    plain.pliant.contraction = plain.pliant.softest = 0.7
    assert not studio.stale
    studio.adapter("bake.validate").require_valid(studio.scene)
    muscle.pliant.fibre_curve.data.splines[0].points[1].co.z = 0.1
    assert 'body "Muscle"' in studio.stale


def _layers(studio, y=0, **settings):
    muscle = bar(studio, f"Muscle {y}", y)
    fat = bar(studio, f"Fat {y}", y, (1, 0.4, 0.2), (5, 2, 1), glue_to=muscle, **settings)
    fat.location = (1, y, 0.31)
    return muscle, fat


@both_solvers
def test_a_glued_layer_keeps_up_with_its_partner(studio, solver):
    figures.stage(studio, 12)
    pairs = _layers(studio), _layers(studio, 2)
    pairs[1][1].pliant.glue_to = None
    for muscle, _ in pairs:
        muscle.pliant.velocity = (0, 0, -1)
    moved = [shown - shown[0] for shown in simulated(studio, solver, *pairs[0], *pairs[1])]
    muscle, fat, other, loose = (each.mean(axis=1) for each in moved)
    assert muscle[-1, 2] < -1 and gap(fat, muscle) < 1e-3 and gap(loose, other) > 0.3


@both_solvers
def test_two_way_glue_makes_the_partner_sag(studio, solver):
    figures.stage(studio, 20)
    beams = []
    for y, two_way in ((0, False), (2, True)):
        beam, _ = _layers(studio, y, glue_two_way=two_way)
        figures.paint(studio, beam, "Root", lambda x, y, z: x < 0.01)
        beam.pliant.pin_group, beam.pliant.young, beam.pliant.air_drag = "Root", 5e6, 10
        beams.append(beam)
    one_way, two_way = (shown[-1, :, 2].min() + 0.2 for shown in simulated(studio, solver, *beams))
    assert two_way < 1.2 * one_way < 0


def test_an_empty_group_glues_and_attaches_nothing(studio):
    figures.stage(studio, 8)
    muscle, fat = _layers(studio, glue_group="Empty", attach_group="Empty", attach_stiffness=1)
    fat.vertex_groups.new(name="Empty")
    muscle.pliant.fixed = True
    (shown,) = simulated(studio, "LIVE", fat)
    assert (shown[-1] - shown[0])[:, 2].max() < -0.3


@pytest.mark.parametrize("deforms", [False, True])
def test_drag_leaves_a_layer_where_its_collider_has_carried_it(studio, deforms):
    figures.stage(studio, 6)
    base = studio.body("COLLIDER", name="Base", location=(0, 0, -1.3))
    studio.key(base, "location", {1: (0, 0, -1.3), 6: (0, 1, -1.3)})
    studio.key(base, "scale", {1: (1, 1, 1), 6: (1.1, 1, 1)})
    if deforms:
        studio.key(base.modifiers.new("Twist", "SIMPLE_DEFORM"), "angle", {1: 0, 6: 0.2})
    fat = bar(studio, "Fat", glue_to=base)
    (shown,) = simulated(studio, "LIVE", fat)
    for frame in (6, 4):
        studio.scene.frame_set(frame)
        session = studio.adapter("live.drag_session").start(studio.scene)
        session.advance(1 / 12)
        assert not session.is_over and gap(figures.vertices(studio, fat), shown[frame - 1]) < 1e-3
        session.end()


def test_drag_goes_on_from_a_quasistatic_pose_of_conforming_tets(studio):
    figures.stage(studio, 3)
    beam = bar(studio, "Beam", meshing="CONFORMING", pin_group="Root", young=1e7)
    figures.paint(studio, beam, "Root", lambda x, y, z: x < 0.01)
    studio.scene.pliant.quasistatic = True
    (shown,) = simulated(studio, "LIVE", beam)
    session = studio.adapter("live.drag_session").start(studio.scene)
    assert gap(figures.vertices(studio, beam), shown[-1]) < 0.02 * gap(shown[0], shown[-1])
    session.end()


def test_make_tets_hands_the_glue_to_the_copy(studio):
    muscle, fat = _layers(studio)
    studio.select(muscle)
    studio.bpy.ops.pliant.make_tets()
    assert [body.glue_to for body in studio.described.bodies] == ["Muscle 0 Tets", ""]
    assert fat.pliant.glue_to_name == "Muscle 0 Tets"


def test_a_partner_that_was_renamed_and_then_deleted_is_named_as_it_last_was(studio):
    muscle, fat = _layers(studio)
    studio.prepare(muscle, fat)
    muscle.name = "Bicep"
    studio.replay(2)
    studio.bpy.data.objects.remove(muscle)
    assert '"Bicep", is not in the scene' in sidebar(studio, fat)[1]


def test_a_rename_does_not_break_glue(studio):
    figures.stage(studio, 4)
    muscle, fat = _layers(studio)
    (shown,) = simulated(studio, "LIVE", fat)
    muscle.name = 'Bi"cep'
    studio.play(5)
    studio.adapter("live.drag_session").start(studio.scene).end()
    assert_array_equal(simulated(studio, "LIVE", fat)[0], shown)
    bake = studio.bake()
    muscle.name, fat.name = "Zed", "Abe"
    assert not studio.stale
    studio.adapter("bake.validate").require_valid(studio.scene)
    fat.pliant.young = 1e4
    assert [text.split()[2] for text in bake.differences(studio.described)] == ["young"]
    fat.pliant.glue_to = None
    assert "glue_to" in studio.stale


@both_solvers
def test_painted_stiffness_softens_and_an_empty_or_missing_group_is_uniform(studio, solver):
    figures.stage(studio, 10)
    plain = bar(studio, "Plain", young=2e6, pin_group="Root", cuts=(5, 1, 1))
    figures.paint(studio, plain, "Root", lambda x, y, z: x < 0.01)
    figures.paint(studio, plain, "Tip", lambda x, y, z: x > 1)
    plain.vertex_groups.new(name="Empty")
    others = [
        copy(studio, plain, name, (0, 5 * y, 0), stiffness_group=name)
        for y, name in enumerate(("Tip", "Empty", "Gone"), 1)
    ]
    sags = [shown[..., 2].min() for shown in simulated(studio, solver, plain, *others)]
    assert sags[1] < sags[0] - 0.1
    assert_allclose(sags[2:], sags[0], atol=1e-3)
    assert solver == "FINAL" or 'no vertex group "Gone"' in sidebar(studio, others[2])[1]


def _torn(studio, obj):
    mesh = obj.evaluated_get(studio.bpy.context.evaluated_depsgraph_get()).data
    attribute = mesh.attributes.get("pliant_torn")
    return attribute and np.array([each.value for each in attribute.data])


def _open_gaps(studio, obj):
    nodes = studio.adapter("playback.node_tree")
    build = nodes.Builder(nodes.empty_tree("Gaps"))
    torn = build.add("GeometryNodeInputNamedAttribute", {"Name": "pliant_torn"}, data_type="FLOAT")
    inputs = {"Geometry": build.add("NodeGroupInput")[0], "Selection": torn["Attribute"]}
    build.add("NodeGroupOutput", {0: build.add("GeometryNodeDeleteGeometry", inputs)[0]})
    obj.modifiers.new("Gaps", "NODES").node_group = build.tree


def _rack(studio):
    """A bar that is weakest in the middle, and is drawn out to twice its length."""
    figures.stage(studio, 20, gravity=False)
    body = bar(studio, "Bar", pins_follow=True, fail_stretch=1.6, young=2e6, softest=0.3)
    figures.paint(studio, body, "Firm", lambda x, y, z: abs(x - 1) > 0.25)
    body.pliant.stiffness_group = "Firm"
    figures.hook(studio, body, "Wall", lambda x, y, z: x < 0.01, {1: (0, 0, 0)})
    figures.hook(studio, body, "Pull", lambda x, y, z: x > 1.99, {1: (0, 0, 0), 20: (2, 0, 0)})
    return body


_COUNTING = """
import sys, bpy
bpy.ops.wm.open_mainfile(filepath=sys.argv[1])
assert not hasattr(bpy.context.scene, "pliant")
for frame in range(20, 0, -1):
    bpy.context.scene.frame_set(frame)
    bar = bpy.data.objects["Bar"].evaluated_get(bpy.context.evaluated_depsgraph_get())
    print("shown", len(bar.data.vertices), max(vertex.co.x for vertex in bar.data.vertices))
"""


@both_solvers
def test_an_overloaded_bar_shows_what_had_failed_by_each_frame(studio, solver, tmp_path):
    body = _rack(studio)
    control = copy(studio, body, "Control", (0, 0, 0), fail_stretch=0, contact_material="apart")
    pair = studio.scene.pliant.contact_pairs.add()
    pair.first, pair.enabled = "apart", False
    studio.save(tmp_path / "rack.blend")
    figures.begin(studio, solver)
    marks, unmarked = figures.film(studio, body, control, read=_torn)
    failed = (studio.attached if solver == "FINAL" else studio.run.simulation).torn_frames("Bar")
    first, middle = int(failed.min()), abs(studio.local(body.data)[:, 0] - 1) < 0.45
    assert 3 < first < 20 and middle[np.isfinite(failed)].all() and unmarked == [None] * 20
    assert_array_equal(marks, [failed <= frame for frame in range(1, 21)])
    assert figures.volume(body, figures.vertices(studio, body)) < 1.25 * 0.32
    _open_gaps(studio, body)
    left = {frame: (failed > frame).sum() for frame in range(20, 0, -1)}
    assert left[first - 1] == len(failed) > left[first]
    for frame, count in left.items():
        studio.scene.frame_set(frame)
        assert len(figures.vertices(studio, body)) == count
    if solver == "LIVE":
        studio.scene.frame_set(40)  # Too far, so frame 20 is on show.
        assert len(figures.vertices(studio, body)) == left[20]
        studio.scene.frame_set(20)
        session = studio.adapter("live.drag_session").start(studio.scene)
        assert len(figures.vertices(studio, body)) == left[20]
        session.end()
        body.pliant.fail_stretch = 0
        studio.scene.frame_set(1)
        assert _torn(studio, body) is None
        return
    studio.adapter("bake.validate").require_valid(studio.scene)
    studio.bpy.ops.wm.save_mainfile()
    done = subprocess.run(
        [sys.executable, "-c", _COUNTING, tmp_path / "rack.blend"],
        env={**os.environ, "BLENDER_USER_RESOURCES": str(tmp_path / "nothing")},
        capture_output=True,
        text=True,
    )
    rows = [line.split()[1:] for line in done.stdout.splitlines() if line.startswith("shown")]
    assert [int(count) for count, _ in rows] == [*left.values()], done.stderr
    assert float(rows[0][1]) == pytest.approx(4, abs=0.01), "hooked once, not twice"


def test_the_panels_show_only_what_applies(studio):
    muscle, fat = _layers(studio)
    plain = sidebar(studio, muscle)[0]
    switches = {"attach_stiffness", "pins_follow", "glue_to", "stiffness_group", "fibre_curve"}
    assert plain >= {*switches, "fail_stretch"}
    spine = figures.curve(studio, "Spine", [(0, 0, 0), (1, 0, 0)])
    fat.pliant.attach_stiffness, fat.pliant.stiffness_group = 0.5, "Firm"
    fat.pliant.fibre_curve, fat.pliant.fibre_layout = spine, "HELICAL"
    characters = studio.adapter("props.features")
    idle = characters.idle_settings(rigged=False, glued=False, fibres=False)
    assert sidebar(studio, fat)[0] - plain == (idle - switches) | {"softest"}
    fat.pliant.kind = "CLOTH"
    assert sidebar(studio, fat)[0] & {"fibre_curve", "contraction", "fail_stretch"} == {
        "fail_stretch"
    }
    fat.pliant.kind = "RIGID"
    assert not sidebar(studio, fat)[0] & (idle | switches)


def _set(name, **settings):
    def change(studio):
        for setting, value in settings.items():
            setattr(studio[name].pliant, setting, studio.bpy.data.objects.get(str(value), value))

    return change


def _unlink(name):
    return lambda studio: studio.scene.collection.objects.unlink(studio[name])


def _delete(name):
    return lambda studio: studio.bpy.data.objects.remove(studio[name])


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        (_set("Fat 0", attach_stiffness=0.5, attach_group="Gone"), 'group "Gone" to attach'),
        (_set("Fat 0", glue_group="Gone"), 'no vertex group "Gone" to glue'),
        (_unlink("Spine"), 'its fibre curve, "Spine", is not in the scene'),
        (_delete("Spine"), 'its fibre curve, "Spine", is not in the scene'),
        (_unlink("Muscle 0"), 'glued to, "Muscle 0", is not in the scene'),
        (_delete("Muscle 0"), 'glued to, "Muscle 0", is not in the scene'),
        (_set("Muscle 0", kind="NONE"), '"Muscle 0", which is neither a body nor a collider'),
        (_set("Muscle 0", glue_to="Fat 0"), 'cycle, from "Fat 0" to "Muscle 0" to "Fat 0"'),
    ],
)
def test_what_is_missing_is_named_and_the_rest_plays_on(studio, fault, said):
    figures.stage(studio, 3)
    muscle, fat = _layers(studio)
    fat.pliant.fibre_curve = figures.curve(studio, "Spine", [(1, 0, 0.3), (2, 0, 0.3)])
    other = studio.prepare(bar(studio, "Other", 3), muscle, fat)
    assert "Fat 0" not in sidebar(studio, fat)[1]
    fault(studio)
    assert said in sidebar(studio, fat)[1]
    studio.replay(3)
    assert sidebar(studio, fat)[1].count(said) == 1
    assert studio.shown(other)[:, 2].max() < 0.19
    with pytest.raises(studio.pliant.InputError, match=r"cycle" if "cycle" in said else said):
        _ = studio.described


def test_a_partner_that_live_leaves_out_is_named_and_a_deleted_one_can_be_cleared(studio):
    muscle, fat = _layers(studio)
    studio.prepare(fat)
    studio.play(2)
    assert '"Muscle 0", which Live is not playing' in studio.said(fat)
    studio.bpy.data.objects.remove(muscle)
    studio.bpy.ops.pliant.clear_missing()
    studio.replay(2)
    assert not studio.said(fat) and studio.run.cached[-1] == 2
