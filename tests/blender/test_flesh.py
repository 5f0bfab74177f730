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
    assert gap(slack[-1], slack[0]) < 1e-4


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
    studio.adapter("validating").require_valid(studio.scene)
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


def test_a_rename_does_not_break_glue(studio):
    figures.stage(studio, 4)
    muscle, fat = _layers(studio)
    (shown,) = simulated(studio, "LIVE", fat)
    muscle.name = 'Bi"cep'
    studio.play(5)
    studio.adapter("dragging").start(studio.scene).end()
    assert_array_equal(simulated(studio, "LIVE", fat)[0], shown)
    bake = studio.bake()
    muscle.name, fat.name = "Zed", "Abe"
    assert not studio.stale
    studio.adapter("validating").require_valid(studio.scene)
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
    nodes = studio.adapter("node_tree")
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
        session = studio.adapter("dragging").start(studio.scene)
        assert len(figures.vertices(studio, body)) == left[20]
        session.end()
        body.pliant.fail_stretch = 0
        studio.scene.frame_set(1)
        assert _torn(studio, body) is None
        return
    studio.adapter("validating").require_valid(studio.scene)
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
    characters = studio.adapter("characters")
    idle = characters.idle_settings(rigged=False, glued=False, fibres=False)
    assert sidebar(studio, fat)[0] - plain == (idle - switches) | {"softest"}
    fat.pliant.kind = "CLOTH"
    assert not sidebar(studio, fat)[0] & {"fibre_curve", "contraction", "fail_stretch"}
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
