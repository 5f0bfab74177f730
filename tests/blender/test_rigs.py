"""The modifier stack and the object's own animation lead, and the flesh follows."""

import os
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.blender import figures
from tests.blender.figures import animated, both_solvers, copy, gap, simulated

FOX = Path(
    os.environ.get("PLIANT_TEST_DATA") or Path(__file__).parents[3] / "shared" / "data",
    "meshes/Fox.glb",
)


def _limb(studio, last=8, keys=None, **settings):
    figures.stage(studio, last, gravity=False)
    rig = figures.arm(studio)
    figures.bend(studio, rig, keys or {1: 0, 7: 1})
    limb = figures.bar(studio, "Limb", **{"attach_stiffness": 1} | settings)
    return figures.skin(studio, limb, rig)


def _stack(obj):
    return [(each.name, each.show_viewport, each.show_render) for each in obj.modifiers]


def _names(obj):
    return obj.modifiers.keys()


@both_solvers
def test_a_limb_starts_posed_then_follows_or_lags_and_settles(studio, solver):
    firm = _limb(studio, 40, {1: 0.4, 3: 0.4, 9: 1.2})
    soft = copy(studio, firm, "Soft", (0, 2, 0), attach_stiffness=0.4, young=5e3)
    loose = copy(studio, firm, "Loose", (0, 4, 0), attach_stiffness=0)
    limbs, modelled = (firm, soft, loose), studio.local(firm.data)
    wanted = animated(studio, *limbs)
    assert gap(wanted[0][0], modelled) > 0.3
    exact, lagging, control = map(gap, simulated(studio, solver, *limbs), wanted)
    assert max(exact[:3].max(), lagging[:3].max()) < 1e-3, "no jolt"
    assert exact.max() < 0.02
    assert lagging.max() > 0.05 and lagging[-1] < lagging.max() / 2
    assert control.max() < 1e-3 and _names(loose) == ["Pliant", "Armature"], "bent afterwards"
    assert_array_equal(studio.local(firm.data), modelled)


@both_solvers
def test_the_fox_runs_with_its_flesh(studio, solver):
    if not FOX.is_file():
        pytest.skip("needs meshes/Fox.glb; set PLIANT_TEST_DATA to the folder that holds it")
    figures.stage(studio, 44)
    studio.bpy.ops.import_scene.gltf(filepath=str(FOX))
    studio.scene.frame_start = 13  # In mid-stride.
    fox = studio["fox"]
    rig = fox.parent
    rig.scale, rig.animation_data.action = (0.01, 0.01, 0.01), None
    for track in rig.animation_data.nla_tracks:
        track.mute = not track.name.startswith("Run")
        track.strips[0].frame_end_ui = min(24, track.strips[0].frame_end)  # It then holds its pose.
    # The rig folds its thighs into its belly, which contact would not allow.
    fox.pliant.kind, fox.pliant.self_contact = "SOLID", False
    (wanted,), errors = animated(studio, fox), []
    size = np.ptp(wanted[0], axis=0).max()
    assert gap(wanted, wanted[0]).max() > 0.2 * size
    for stiffness in (1, 0.5):
        fox.pliant.attach_stiffness = stiffness
        (shown,) = simulated(studio, solver, fox)
        errors.append(np.linalg.norm(shown - wanted, axis=-1))
    exact, lagging = np.max(errors, axis=2) / size
    assert max(exact[0], lagging[0]) < 1e-4
    assert exact.max() < 0.01 and 0.03 < lagging.max() < 0.4
    swing = gap(shown[1:], shown[:-1])
    assert swing[11] > 0.005 * size, "it swings on once the rig has stopped"
    assert swing[-1] < 0.001 * size, "and settles"


@both_solvers
def test_a_cape_and_a_rope_ride_their_bone_once(studio, solver):
    figures.stage(studio, 16)
    rig = figures.arm(studio)
    studio.key(rig.pose.bones["Upper"], "location", {1: (0, 0, 0), 12: (0, 1, 0)})
    sheet = {"x_subdivisions": 6, "y_subdivisions": 6, "size": 1, "location": (0, 0, 0)}
    cape = studio.body("CLOTH", "grid", "Cape", **sheet)
    rope = studio.line("Rope", (0, 0.5, 2), (0, -0.5, 2))
    pins = []
    for obj in (cape, rope):
        pins.append(figures.paint(studio, obj, "Upper", lambda x, y, z: y > 0.49) > 0)
        obj.modifiers.new("Armature", "ARMATURE").object = rig
        obj.pliant.pin_group, obj.pliant.pins_follow, obj.pliant.young = "Upper", True, 5e4
    nailed = copy(studio, cape, "Nailed", (0, 3, 0), pins_follow=False)
    nailed.modifiers.clear()
    *led, control = simulated(studio, solver, cape, rope, nailed)
    for shown, held in zip(led, pins, strict=True):
        moved = shown[-1] - shown[0]
        assert_allclose(moved[held], np.tile((1, 0, 0), (held.sum(), 1)), atol=1e-3)
        assert moved[~held, 0].mean() > 0.4 and moved[~held, 2].mean() < -0.1
    assert gap(control[-1, pins[0]], control[0, pins[0]]) < 1e-5


@both_solvers
def test_three_hooks_draw_three_regions_apart(studio, solver):
    figures.stage(studio, 20, gravity=False)
    body = figures.bar(studio, "Body", pins_follow=True, damping=10, cuts=(10, 2, 2))
    pulls = {
        "Left": (lambda x, y, z: x < 0.01, (-0.3, 0, 0)),
        "Middle": (lambda x, y, z: abs(x - 1) < 0.01, (0, 0, 0.4)),
        "Right": (lambda x, y, z: x > 1.99, (0.3, 0.2, 0)),
    }
    regions = [
        (figures.hook(studio, body, name, region, {1: (0, 0, 0), 10: pull}), pull)
        for name, (region, pull) in pulls.items()
    ]
    control = copy(studio, body, "Control", (0, 3, 0), pins_follow=False)
    control.modifiers.clear()
    shown, still = simulated(studio, solver, body, control)
    moved = shown[-1] - shown[0]
    for held, pull in regions:
        assert abs(moved[held] - pull).max() < 4e-3
    between = moved[abs(studio.local(body.data)[:, 0] - 0.6) < 0.01].mean(axis=0)
    assert -0.25 < between[0] < -0.03 and 0.1 < between[2] < 0.39
    assert gap(still[-1], still[0]) < 1e-4


def _shape_key(studio, obj):
    obj.shape_key_add()
    key = obj.shape_key_add()
    for point in key.data:
        point.co.z += 0.2 * point.co.x
    studio.key(key, "value", {1: 0.2, 6: 1})


def _lattice(studio, obj):
    cage = figures.link(studio, "Cage", studio.bpy.data.lattices.new("Cage"))
    cage.scale = (5, 5, 5)
    studio.key(cage.data.points[0], "co_deform", {1: (-0.5, -0.5, -0.5), 6: (-0.5, -0.5, -1.5)})
    obj.modifiers.new("Lattice", "LATTICE").object = cage


def _twist(studio, obj):
    studio.key(obj.modifiers.new("Twist", "SIMPLE_DEFORM"), "angle", {1: 0, 6: 1})


def _carried(studio, obj):
    obj.parent, obj.scale = studio.empty("Parent"), (-1, 1.5, 1)
    studio.key(obj.parent, "rotation_euler", {1: (0, 0.3, 1.5), 8: (0, 0.3, 4)})
    studio.key(obj.parent, "scale", {1: (1, 1, 1), 6: (1, 1.2, 1)})
    studio.key(obj, "location", {1: (0, 0, 0), 6: (0, 0, 1)})


def _in_centimetres(studio, obj):
    studio.scene.unit_settings.scale_length = 0.01
    obj.scale, obj.pliant.resolution = (10, 10, 10), 2
    _twist(studio, obj)


@pytest.mark.parametrize("animate", [_shape_key, _lattice, _twist, _carried, _in_centimetres])
def test_every_kind_of_animation_leads_in_live_and_in_an_export(studio, animate, tmp_path):
    figures.stage(studio, 8, gravity=False)
    body = figures.bar(studio, "Body", attach_stiffness=1)
    animate(studio, body)
    (wanted,), (shown,) = animated(studio, body), simulated(studio, "LIVE", body)
    size = np.ptp(wanted[0], axis=0).max()
    assert gap(shown, wanted).max() < 0.01 * size < gap(wanted[-1], wanted[0]) / 5
    studio.bpy.ops.pliant.export_scene(filepath=str(tmp_path / "shot.toml"))
    simulation = studio.pliant.Simulation(studio.pliant.load_scene(tmp_path / "shot.toml"))
    for _ in range(7):
        simulation.step()
    metres = studio.scene.unit_settings.scale_length
    assert gap(simulation.positions("Body") / metres, shown[-1]) < 1e-4 * size


def test_an_attach_group_frees_what_it_leaves_out(studio):
    held = _limb(studio, 12, {1: 0}, young=2e4)
    studio.scene.use_gravity = True
    tip = figures.paint(studio, held, "Root", lambda x, y, z: x < 0.7) == 0
    half = copy(studio, held, "Half", (0, 2, 0), attach_group="Root")
    whole, drooping = (shown[-1] - shown[0] for shown in simulated(studio, "LIVE", held, half))
    assert abs(whole).max() < 0.01 and drooping[tip, 2].min() < -0.3
    assert abs(drooping[studio.local(held.data)[:, 0] < 0.1]).max() < 0.02


def test_display_modifiers_still_show_and_the_stack_comes_back(studio):
    limb = _limb(studio)
    (wanted,) = animated(studio, limb)
    limb.modifiers.new("Subdivision", "SUBSURF")
    limb.modifiers.new("Detail", "DISPLACE").strength = 0.01
    limb.modifiers.new("Hook", "HOOK").show_render = False
    for place, name in enumerate(("Subdivision", "Armature", "Detail", "Hook")):
        limb.modifiers.move(limb.modifiers.find(name), place)
    stack, census = _stack(limb), studio.census()
    (shown,) = simulated(studio, "LIVE", limb)
    assert _names(limb) == ["Armature", "Hook", "Pliant", "Subdivision", "Detail"]
    assert shown.shape[1] > 3 * wanted.shape[1]
    assert gap(shown[:, : wanted.shape[1]], wanted).max() < 0.15
    assert gap(studio.run.simulation.positions("Limb"), wanted[-1]) < 0.02
    limb.pliant.attach_stiffness = 0
    studio.scene.frame_set(1)
    assert _stack(limb) == [("Pliant", True, True), *stack]
    limb.pliant.pins_follow = True
    studio.bpy.context.view_layer.update()
    assert _names(limb)[2] == "Pliant"
    studio.bpy.ops.pliant.remove()
    assert _stack(limb) == stack and studio.census() == census


def test_a_modifier_added_later_leads_and_its_vertex_count_must_hold(studio):
    limb = studio.prepare(_limb(studio))
    limb.modifiers.new("Smooth", "SMOOTH")
    studio.play(2)
    limb.modifiers.new("Twist", "SIMPLE_DEFORM")
    assert '"Twist" must be above "Pliant"' in studio.said(limb)
    limb.modifiers.move(3, 2)
    studio.replay(2)
    assert _names(limb) == ["Armature", "Twist", "Pliant", "Smooth"] and not studio.said(limb)
    limb.modifiers.new("Thick", "SOLIDIFY")
    limb.modifiers.move(4, 0)
    studio.replay(2)
    assert not studio.said(limb)
    studio.key(limb.modifiers["Thick"], "show_viewport", {1: True, 2: False})
    studio.replay(2)
    assert 'changes its vertex count ("Thick")' in studio.said(limb)


def test_skipped_frames_a_hidden_rig_and_a_replay_change_nothing(studio):
    limb = _limb(studio, attach_stiffness=0.4)
    (shown,), run = simulated(studio, "LIVE", limb), studio.run
    studio.replay(8)
    assert studio.run is run
    studio["Arm"].hide_viewport = True
    studio.adapter("live.manager").forget()
    for frame in (1, 4, 8):
        studio.scene.frame_set(frame)
        assert_array_equal(figures.vertices(studio, limb), shown[frame - 1])
    described = studio.described.bodies[0].deform.keys[-1][1]
    studio.bake()
    assert_array_equal(studio.described.bodies[0].deform.keys[-1][1], described)
    assert gap(figures.vertices(studio, limb), shown[-1]) < 1e-4


def test_attachment_can_be_keyed_up_from_nothing_or_waits_for_the_restart(studio):
    keyed = _limb(studio, 12, attach_stiffness=0)
    by_hand = copy(studio, keyed, "By hand", (0, 2, 0))
    studio.key(keyed.pliant, "attach_stiffness", {5: 0, 6: 1})
    (wanted,), (shown,) = animated(studio, keyed), simulated(studio, "LIVE", keyed)
    assert gap(shown[4], shown[0]) < 1e-4 and gap(shown[-1], wanted[-1]) < 0.02
    assert studio.described.bodies[1].is_rigged
    by_hand.pliant.attach_stiffness = 1
    studio.play(13)
    assert studio.run.cached[-1] == 13 and "once you return to the start" in studio.said(by_hand)
    studio.replay(2)
    assert not studio.said(by_hand) and _names(by_hand) == ["Armature", "Pliant"]


def _move_bone(studio):
    studio.select(studio["Arm"])
    studio.bpy.ops.object.mode_set(mode="EDIT")
    studio["Arm"].data.edit_bones["Lower"].head.x = 1.2
    studio.bpy.ops.object.mode_set(mode="OBJECT")


def _repaint(studio):
    studio["Limb"].vertex_groups["Lower"].add([0], 0.5, "REPLACE")
    studio["Limb"].data.update()


_EDITS = [
    lambda studio: figures.bend(studio, studio["Arm"], {7: 0.5}),
    lambda studio: setattr(studio["Limb"].modifiers[0], "use_deform_preserve_volume", True),
    _move_bone,
    _repaint,
]


@pytest.mark.parametrize("edit", _EDITS)
def test_an_edit_to_the_rig_restarts_live_and_makes_a_bake_stale(studio, edit):
    limb = _limb(studio)
    simulated(studio, "LIVE", limb)
    run, sketch = studio.run, studio.adapter("staleness.digests").of_object(limb)[0]
    studio.scene.frame_set(1)
    assert studio.adapter("staleness.digests").of_object(limb)[0] == sketch
    studio.bake()
    limb.modifiers.new("Subdivision", "SUBSURF")
    assert not studio.stale
    edit(studio)
    assert 'body "Limb"' in studio.stale
    with pytest.raises(studio.pliant.InputError, match="deformation has changed"):
        studio.adapter("bake.validate").require_valid(studio.scene)
    studio.bpy.ops.pliant.detach()
    studio.replay(2)
    assert studio.run is not run


def test_drag_holds_the_rig_as_it_is_on_the_frame_on_show(studio):
    limb = _limb(studio, 30, attach_stiffness=0.5)
    (shown,) = simulated(studio, "LIVE", limb)
    dragging = studio.adapter("live.drag_session")
    session = dragging.start(studio.scene)
    for _ in range(6):
        session.advance(1 / 24)
        assert gap(figures.vertices(studio, limb), shown[-1]) < 0.02 < gap(shown[0], shown[-1]) / 20
    hit = studio.adapter("live.picking").Hit(0, np.array([0]), np.array([1.0]))
    session.hold = dragging.Hold(*session.run.bodies, hit, shown[-1, 0] + (0, 2, 0))
    for _ in range(6):
        session.advance(1 / 24)
    assert figures.vertices(studio, limb)[0, 1] > shown[-1, 0, 1] + 0.02
    dragging.stop()
    assert_array_equal(figures.vertices(studio, limb), shown[-1])


def test_quasistatic_plays_live_with_no_swing(studio):
    figures.stage(studio, 6)
    beam = figures.bar(studio, "Beam", young=5e6, pin_group="Root", cuts=(5, 1, 1))
    figures.paint(studio, beam, "Root", lambda x, y, z: x < 0.01)
    (swinging,) = simulated(studio, "LIVE", beam)
    studio.scene.pliant.quasistatic = True
    (settled,) = simulated(studio, "LIVE", beam)
    assert gap(settled[1], settled[0]) > 0.02 and gap(settled[1:], settled[-1]).max() < 2e-3
    assert gap(swinging[1:], swinging[-1]).max() > 0.02
    assert "quasistatic" in figures.sidebar(studio, beam)[0]
    dragging = studio.adapter("live.drag_session")
    dragging.start(studio.scene).advance(1 / 24)
    assert dragging.is_armed()
    dragging.stop()
