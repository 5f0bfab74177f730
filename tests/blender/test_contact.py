"""Live with every kind of body, and with colliders that move."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal


def _jelly(studio, name="Jelly", location=(0, 0, 0.25), **settings):
    size = {"size": 0.5, "resolution": 0.25}
    return studio.prepare(studio.body("SOLID", "cube", name, settings, location=location, **size))


def _paddle(studio, name="Paddle"):
    """It stands beside the jelly, a little above the ground."""
    return studio.body("COLLIDER", name=name, size=0.6, location=(-0.7, 0, 0.35))


def _keyed(studio, obj):
    studio.key(obj, "location", {1: (-0.7, 0, 0.35), 4: (-0.6, 0.1, 0.35), 9: (0.2, 0, 0.35)})


def _parented(studio, obj):
    obj.parent = studio.empty("Arm")
    studio.key(obj.parent, "rotation_euler", {1: (0, 0, 0), 9: (0, 0, 0.5)})
    studio.key(obj.parent, "location", {1: (0, 0, 0), 9: (0.9, 0, 0)})


def _constrained(studio, obj):
    _keyed(studio, target := studio.empty("Target"))
    obj.constraints.new("COPY_LOCATION").target = target


def _driven(_studio, obj):
    obj.driver_add("location", 0).driver.expression = "-0.7 + frame * frame / 90"


def _disabled(studio, obj):
    _keyed(studio, obj)
    obj.hide_viewport = True


def _excluded(studio, obj):
    _skinned(studio, obj)
    studio.select(obj)
    studio.bpy.ops.pliant.collider_add()
    studio.scene.collection.objects.unlink(obj)
    studio.bpy.context.view_layer.layer_collection.children["Colliders"].exclude = True


def _sheared(studio, obj):
    _keyed(studio, obj)
    obj.parent = studio.empty("Squash")
    obj.parent.scale.y = 1.5
    studio.key(obj, "rotation_euler", {2: (0, 0, 0), 9: (0, 0, 0.4)})


def _morphed(studio, obj):
    obj.shape_key_add(name="Basis")
    key = obj.shape_key_add(name="Reach")
    for point in key.data:
        point.co.x += 0.9 * (point.co.x > 0)
    studio.key(key, "value", {1: 0, 9: 1})


def _skinned(studio, obj):
    studio.bpy.ops.object.armature_add()
    armature = obj.modifiers.new("Skin", "ARMATURE").object = studio.bpy.context.object
    obj.vertex_groups.new(name="Bone").add([4, 5, 6, 7], 1, "REPLACE")
    studio.key(armature.pose.bones[0], "location", {1: (0, 0, 0), 9: (0.9, 0, 0)})


_RIGS = [_keyed, _parented, _constrained, _driven, _disabled, _excluded, _sheared, _morphed]


def _baked_by_the_library(studio, last):
    """What a Live bake holds, without the wait for its worker."""
    simulation = studio.pliant.Simulation(studio.described, warn=False)
    while simulation.frame < last:
        simulation.step()
    return simulation


def test_every_kind_plays_what_a_live_bake_holds(studio):
    studio.every_kind(last=16)
    studio.scene.pliant.solver = "LIVE"
    studio["Ramp"].modifiers.new("Thick", "SOLIDIFY")
    studio["Ramp"].modifiers.new("Twice", "ARRAY").relative_offset_displace = (0, -1.1, 0)
    studio.key(studio["Ramp"].pliant, "friction", {1: 0, 16: 0.8})
    studio.prepare(*studio.scene.objects)
    names, played = ("Jelly", "Sheet", "Rope", "Brick"), {}
    for frame in range(2, 17):
        studio.play(frame)
        played |= {(name, frame): studio.shown(studio[name]) for name in names}
    assert played["Sheet", 16][:, 2].max() > 0.64, "the rising ball holds it up"
    assert played["Jelly", 12][:, 2].min() > 0.05, "it is on the ramp"
    bake = studio.bake()
    for (name, frame), shown in played.items():
        assert_allclose(shown, bake.positions(name, frame), rtol=0, atol=1e-5)


@pytest.mark.parametrize("rig", [*_RIGS, _skinned])
def test_a_moving_collider_pushes_as_in_a_bake_even_over_skipped_frames(studio, rig):
    studio.scene.frame_end = 9
    rig(studio, _paddle(studio))
    jelly, census = _jelly(studio), studio.census()
    expected = _baked_by_the_library(studio, 9).positions("Jelly")
    assert expected[:, 0].mean() > 0.4
    for frames in (range(2, 10), [9], [3, 8, 9]):
        studio.adapter("live.manager").forget()
        for frame in (1, *frames):
            studio.scene.frame_set(frame)
            assert studio.scene.frame_current == frame
        assert_allclose(studio.shown(jelly), expected, rtol=0, atol=1e-5)
    assert studio.census() == census


def test_the_cache_outlasts_a_restart_only_while_the_colliders_move_alike(studio):
    _skinned(studio, paddle := _paddle(studio))
    _jelly(studio)
    rock, update = studio.body("COLLIDER", location=(9, 0, 0)), studio.bpy.context.view_layer.update
    key = studio.adapter("compat").keyed_curves(studio["Armature"])[0].keyframe_points[1]
    edits = {
        "key": lambda: setattr(key.co, "y", 0.5),
        "weight": lambda: (paddle.vertex_groups[0].add([4], 0, "REPLACE"), update()),
        "still mesh": lambda: setattr(rock.data.vertices[0].co, "z", -2),
        "still place": lambda: setattr(rock.location, "y", 1),
        "sticky": lambda: setattr(rock.pliant, "sticky", True),
        "gone": lambda: studio.bpy.data.objects.remove(rock),
    }
    for name, edit in edits.items():
        studio.replay(5)
        run = studio.run
        for frame in (0, 1):
            studio.scene.frame_set(frame)
            studio.select(studio["Armature"] if frame else paddle)
            update()
        studio.play(5)
        assert studio.run is run, name
        edit()
        studio.replay(2)
        assert studio.run is not run, name


def test_a_node_tree_edited_just_before_the_restart_drops_the_cache(studio):
    tree = studio.adapter("playback.node_tree").empty_tree("Slide")
    build = studio.adapter("playback.node_tree").Builder(tree)
    offset = build.add("ShaderNodeMath", {0: build.add("GeometryNodeInputSceneTime")[0]})
    moved = build.add("GeometryNodeSetPosition", {0: build.add("NodeGroupInput")[0], 3: offset[0]})
    build.add("NodeGroupOutput", {0: moved[0]})
    math = next(node for node in tree.nodes if node.type == "MATH")
    math.operation, math.inputs[1].default_value = "MULTIPLY", 0.0
    studio.body("COLLIDER", location=(9, 0, 0)).modifiers.new("Slide", "NODES").node_group = tree
    studio.scene.frame_start = 0
    _jelly(studio)
    studio.replay(5)
    run = studio.run
    studio.replay(5)
    assert studio.run is run
    math.inputs[1].default_value = 1.0  # The start frame looks the same.
    studio.replay(2)
    assert studio.run is not run


def test_a_still_collider_is_not_read_while_playing(studio, monkeypatch):
    rock = studio.body("COLLIDER", size=1, location=(0, 0, 0.5))
    rock.modifiers.new("Round", "BEVEL")
    rock.modifiers.new("Twice", "MIRROR")
    tree = rock.modifiers.new("Nodes", "NODES").node_group = studio.adapter(
        "playback.node_tree"
    ).empty_tree("Plain")
    ends = [tree.nodes.new(f"NodeGroup{end}") for end in ("Input", "Output")]
    tree.links.new(ends[0].outputs[0], ends[1].inputs[0])
    jelly = _jelly(studio, location=(0, 0, 1.5))
    studio.play(2)
    monkeypatch.delattr(studio.adapter("live.frame_inputs"), "read_pose")
    studio.play(30)
    assert studio.shown(jelly)[:, 2].min() == pytest.approx(1, abs=0.02)
    tree.nodes.new("GeometryNodeInputSceneTime")
    assert studio.adapter("export.colliders").can_deform(rock)


@pytest.mark.parametrize("cause", ["topology changes", "through zero"])
def test_what_cannot_be_followed_stops_the_run_and_names_the_collider(studio, cause):
    stairs = studio.body("COLLIDER", name="Stairs", location=(5, 0, 0))
    if cause == "through zero":
        studio.key(stairs, "scale", {3: (1, 1, 1), 4: (-1, 1, 1)})
    else:
        studio.key(stairs.modifiers.new("Steps", "ARRAY"), "count", {3: 2, 4: 3})
    jelly = _jelly(studio, location=(0, 0, 3))
    studio.scene.frame_set(7)
    assert studio.run.simulation.frame == 3 and studio.scene.frame_current == 7
    assert 'body "Stairs" on frame 4' in studio.said(jelly) and cause in studio.said(jelly)
    stairs.animation_data_clear()
    studio.replay(7)
    assert studio.run.simulation.frame == 7 and not studio.said(jelly)


def test_a_collider_that_shears_late_is_followed_after_a_restart(studio):
    paddle = studio.body("COLLIDER", name="Paddle", location=(5, 0, 0))
    paddle.parent = studio.empty("Squash")
    paddle.parent.scale.y = 2
    studio.key(paddle, "rotation_euler", {11: (0, 0, 0), 14: (0, 0, 0.5)})
    jelly = _jelly(studio)
    studio.play(14)
    assert 'body "Paddle" begins to shear on frame 12' in studio.said(jelly)
    studio.replay(14)
    assert_allclose(studio.run.simulation.positions("Paddle"), studio.shown(paddle), atol=1e-4)


def test_half_finished_colliders_are_skipped_and_named(studio):
    jelly = _jelly(studio, location=(0, 0, 1))
    wire, flat = studio.add("circle", "Wire"), studio.add(name="Flat")
    flat.scale.z = 0
    studio.select(wire, flat)
    studio.bpy.ops.pliant.collider_add()
    studio.scene.pliant.colliders.objects.link(jelly)
    studio.play(12)
    assert_allclose(studio.shown(jelly), studio.in_library(jelly, 11), atol=1e-5)
    for text in ("Wire has no faces", 'body "Flat": its scale', "Jelly is in the collider"):
        assert text in studio.said(jelly)


@pytest.mark.parametrize("doomed", ["Paddle", "Other", "Armature"])
@pytest.mark.parametrize("how", ["deleted", "freed", "undone"])
def test_losing_an_object_during_playback_is_survived(studio, doomed, how):
    bpy, steps = studio.bpy, {"Other": 2, "Paddle": 1, "Armature": 1}[doomed]
    for add in (
        lambda: _jelly(studio),
        lambda: _jelly(studio, "Other", (0, 3, 1)),
        lambda: _skinned(studio, _paddle(studio)),
    ):
        add()
        studio.replay(4)
        bpy.ops.ed.undo_push()
    if how == "undone":
        for _ in range(steps):
            bpy.ops.ed.undo()
    elif how == "deleted":
        studio.select(studio[doomed])
        bpy.ops.object.delete()
    else:
        bpy.data.objects.remove(studio[doomed])
    assert doomed not in studio.scene.objects
    studio.play(9)
    assert studio.run.simulation.frame == 9 and np.isfinite(studio.shown(studio["Jelly"])).all()
    assert doomed == "Armature" or f"{doomed} is gone" in studio.said(studio["Jelly"])
    studio.replay(9)
    assert not studio.said(studio["Jelly"])
    expected = _baked_by_the_library(studio, 9).positions("Jelly")
    assert_allclose(studio.shown(studio["Jelly"]), expected, atol=1e-5)


def test_a_hand_on_an_armature_bats_a_body_without_passing_through(studio):
    """The palm, 6 cm thick, moves by over 20 cm a frame."""
    hand = studio.body("COLLIDER", name="Hand", size=1, location=(0, 0, 0))
    for vertex in hand.data.vertices:
        vertex.co = np.multiply(vertex.co, (0.06, 1, 0.8)) + np.r_[-0.8, 0, 0.41]
    studio.bpy.ops.object.armature_add()
    armature = hand.modifiers.new("Skin", "ARMATURE").object = studio.bpy.context.object
    hand.vertex_groups.new(name="Bone").add(range(8), 1, "REPLACE")
    studio.key(armature.pose.bones[0], "location", {1: (0, 0, 0), 9: (1.6, 0, 0)})
    jelly, palm = _jelly(studio, young=3e5), []
    for frame in range(2, 16):
        studio.play(frame)
        palm.append(studio.shown(hand)[:, 0].max())
        assert studio.shown(jelly)[:, 0].min() > palm[-1] - 0.01
    assert np.diff(palm).max() > 0.2 and studio.shown(jelly)[:, 0].min() > palm[-1] + 0.5


@pytest.mark.parametrize("friction", [0, 1])
def test_a_moving_belt_carries_a_body_by_friction(studio, friction):
    belt = studio.body("COLLIDER", "plane", "Belt", {"friction": friction}, location=(0, 0, 0.5))
    belt.scale.x = 4
    belt.driver_add("location", 0).driver.expression = "(frame - 1) / 48"
    jelly = _jelly(studio, location=(0, 0, 0.752))
    studio.play(25)
    before, is_base = studio.shown(jelly), studio.modelled(jelly)[:, 2] < 0.6  # Its top sways.
    studio.play(49)
    carried = (studio.shown(jelly) - before)[is_base].mean(axis=0)
    assert_allclose(carried, (0.5 * friction, 0, 0), atol=0.002)


def test_a_sticky_plate_lifts_a_body_and_lets_go(studio):
    plate = studio.body("COLLIDER", name="Plate", settings={"sticky": True}, size=1)
    plate.scale.z = 0.1
    studio.key(plate, "location", {1: (0, 0, 0.6), 6: (0, 0, 0.53), 30: (0, 0, 1.5)})
    studio.key(plate.pliant, "break_distance", {35: 0, 36: 1e-4})
    jelly = _jelly(studio)
    studio.play(35)
    assert studio.shown(jelly)[:, 2].max() == pytest.approx(1.45, abs=0.02)
    studio.play(70)
    assert studio.shown(jelly)[:, 2].max() < 0.8
    plate.pliant.sticky = False
    studio.replay(35)
    assert studio.shown(jelly)[:, 2].max() < 0.6


def test_a_contact_pair_lets_a_body_through_in_live(studio):
    studio.body("COLLIDER", size=1, location=(0, 0, 0.8), settings={"contact_material": "ghost"})
    studio.bpy.ops.pliant.contact_pair_add()
    jelly = _jelly(studio, location=(0, 0, 1.6))
    for is_enabled, height in ((True, 1.3), (False, 0)):
        studio.scene.pliant.contact_pairs[0].enabled = is_enabled
        studio.replay(50)
        assert studio.shown(jelly)[:, 2].min() == pytest.approx(height, abs=0.05)


def test_the_self_contact_switch_keeps_a_solid_out_of_itself(studio):
    """One body of two cubes, the second above the first."""
    both = studio.add(name="Both", size=0.5, location=(0, 0, 0.25), resolution=0.125)
    studio.select(both, studio.add(size=0.4, location=(0, 0, 1)))
    studio.bpy.ops.object.join()
    studio.prepare(both).pliant.young = 5e5

    def lowest():
        studio.replay(30)
        return min(
            studio.scene.frame_set(frame) or studio.shown(both)[8:, 2].min() for frame in range(31)
        )

    assert lowest() < 0.01
    studio.bpy.ops.pliant.toggle_automatic(setting="self_contact")
    assert lowest() > 0.35


def test_driven_settings_have_their_own_values_on_skipped_frames(studio):
    jelly = _jelly(studio, location=(0, 0, 3))
    jelly.pliant.driver_add("air_drag").driver.expression = "frame * frame"
    studio.replay(9)
    played = studio.shown(jelly)
    studio.scene.frame_set(1)
    studio.scene.frame_set(9)
    assert_array_equal(studio.shown(jelly), played)
