"""What a bake reads of colliders, keyed settings and contact pairs."""

import importlib
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose


@pytest.fixture
def world(studio):
    studio.scene.frame_end, studio.scene.pliant.solver = 9, "FINAL"
    studio.body("SOLID", name="Jelly", size=0.5, location=(0, 0, 2))
    return studio


def _body(studio, name):
    return next(body for body in studio.described.bodies if body.name == name)


def _fingerprint(scene):
    return importlib.import_module("pliant.scene.fingerprint").fingerprint(scene)


def _placed(studio, body, frame):
    pose = studio.pliant.Pose.at(body, frame)
    return pose.place(body.mesh.vertices if pose.vertices is None else pose.vertices)


def _assert_follows(studio, obj, metres=1):
    body = _body(studio, obj.name)
    obj.hide_viewport = False
    for frame in range(1, 10):
        studio.scene.frame_set(frame)
        assert_allclose(_placed(studio, body, frame), metres * studio.shown(obj), atol=1e-4)
    assert abs(_placed(studio, body, 9) - _placed(studio, body, 1)).max() > 0.1 * metres
    return body


def _constrained(studio, obj):
    target = obj.constraints.new("COPY_LOCATION").target = studio.empty("Target")
    studio.key(target, "location", {1: (0, 0, 0), 9: (1, 2, 0)})


def _driven(_studio, obj):
    obj.driver_add("location", 0).driver.expression = "frame / 4"


def _hidden(studio, obj):
    studio.key(obj, "scale", {1: (-1, 1, 1), 9: (-2, 1, 3)})
    obj.hide_viewport = True


def _sheared(studio, obj):
    obj.parent = studio.empty("Parent")
    obj.parent.scale = (3, -1, 1)
    studio.key(obj, "rotation_euler", {1: (0, 0, 0), 9: (0.3, 0, 1)})


def _morphed(studio, obj):
    obj.shape_key_add(name="Basis")
    key = obj.shape_key_add(name="Lift")
    key.data[0].co.z += 1
    studio.key(key, "value", {1: 0.2, 9: 1})


def _skinned(studio, obj):
    studio.bpy.ops.object.armature_add()
    armature = obj.modifiers.new("Skin", "ARMATURE").object = studio.bpy.context.object
    obj.vertex_groups.new(name="Bone").add([0, 1, 2], 1, "REPLACE")
    obj.modifiers.new("Smooth", "SUBSURF")
    studio.key(armature.pose.bones[0], "location", {1: (0, 0, 0), 9: (2, 0, 1)})


@pytest.mark.parametrize("rig", [_constrained, _driven, _hidden, _sheared, _morphed, _skinned])
def test_a_collider_is_read_as_blender_shows_it(world, rig):
    world.scene.unit_settings.scale_length = 0.5
    collider = world.body("COLLIDER", name="Hand", rotation=(0.1, 0.2, 0.3))
    rig(world, collider)
    census = world.census()
    body = _assert_follows(world, collider, metres=0.5)
    assert bool(body.deform) == (rig in (_sheared, _morphed, _skinned))
    assert world.census() == census


def test_a_posed_bone_makes_the_bake_stale_and_playing_does_not(world):
    _skinned(world, world.body("COLLIDER", name="Hand", location=(5, 0, 0)))
    world.bake()
    world.play(6)
    world.adapter("bake.watcher").forget()
    assert not world.stale
    world["Armature"].pose.bones[0].scale.x = 2
    assert 'body "Hand": its place or animation' in world.stale
    world["Armature"].pose.bones[0].scale.x = 1
    assert not world.stale
    world["Hand"].modifiers["Smooth"].levels = 2
    assert 'body "Hand": its constraint or modifier' in world.stale


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_a_spin_of_several_turns_stays_a_spin_between_frames(world, axis):
    wheel = world.body("COLLIDER", name="Wheel")
    wheel.driver_add("rotation_euler", axis).driver.expression = "(frame - 1) * pi / 2"
    body = _body(world, "Wheel")
    for frame in range(1, 9):
        world.scene.frame_set(frame, subframe=0.5)
        assert_allclose(_placed(world, body, frame + 0.5), world.shown(wheel), atol=1e-4)


@pytest.mark.parametrize("scale", [(-1, 1, 1), (-1, -1, 1), (0, 1, 1)])
def test_a_flip_through_zero_names_the_collider_and_the_frame(world, scale):
    world.key(world.body("COLLIDER", name="Lid"), "scale", {5: (1, 1, 1), 6: scale})
    world.scene.frame_set(3)
    with pytest.raises(RuntimeError, match=r'body "Lid" on frame 6: .*zero'):
        world.bake()
    assert world.scene.frame_current == 3


def test_a_change_of_topology_names_the_collider_and_the_frame(world):
    array = world.body("COLLIDER", name="Stairs").modifiers.new("Steps", "ARRAY")
    world.key(array, "count", {3: 2, 4: 3})
    with pytest.raises(RuntimeError, match='body "Stairs" on frame 4: its topology changes'):
        world.bake()


def test_sampling_never_steps_live(studio):
    studio.scene.frame_end = 9
    cube = studio.prepare(studio.add())
    studio.key(cube.pliant, "young", {1: 1e4, 9: 3e4})
    studio.play(4)
    run, shown = studio.run, studio.shown(cube)
    assert len(studio.described.bodies[0].young.keys) == 9
    assert studio.run is run and run.simulation.frame == studio.scene.frame_current == 4
    assert np.array_equal(studio.shown(cube), shown)


def test_sampling_keeps_a_pose_that_is_not_yet_keyed(world):
    _skinned(world, world.body("COLLIDER", name="Hand"))
    bone, expected = world["Armature"].pose.bones[0], world.described
    bone['my "grip"'] = 0.0
    bone.keyframe_insert(r'["my \"grip\""]')
    world.scene.frame_set(4)
    bone.location, bone['my "grip"'] = (7, 8, 9), 0.5
    posed = world.shown(world["Hand"])
    assert _fingerprint(world.described) == _fingerprint(expected)
    assert np.array_equal(world.shown(world["Hand"]), posed)
    assert (bone.location[:], bone['my "grip"']) == ((7, 8, 9), 0.5)


def test_time_stretching_slows_a_bake_with_the_keys(world):
    _constrained(world, world.body("COLLIDER", location=(5, 0, 0)))
    world["Target"].delta_location.x = 9
    bake = world.bake()
    world.scene.render.frame_map_new = 200
    assert world.bpy.ops.pliant.validate() == {"FINISHED"}
    world.scene.frame_set(12)
    for name in bake.bodies:
        assert_allclose(world.shown(world[name]), bake.positions(name, 6), atol=1e-5)


def test_a_place_far_from_the_origin_keeps_its_digits(world):
    world["Jelly"].location = (1000.0625, 0, 0.2504)
    assert world.described.bodies[0].location == (1000.0625, 0, 0.2504)


def test_keyed_and_driven_settings_are_read_on_every_frame(world):
    world["Jelly"].pliant.driver_add("air_drag").driver.expression = "frame * frame"
    world.key(world.scene, "use_gravity", {1: True, 5: False})
    world.key(world.scene.pliant, "ground_friction", {1: 0.25, 9: 0.25})
    scene = world.described
    assert [scene.bodies[0].air_drag.at(frame) for frame in (1, 4, 9)] == [1, 16, 81]
    assert [scene.gravity.at(frame)[2] for frame in (4, 5)] == [-9.81, 0]
    assert scene.ground_friction == 0.25


def test_the_collection_its_buttons_and_what_is_skipped(world):
    bpy, scene = world.bpy, world.scene
    table, ball = world.add(name="Table", size=1, location=(0, 0, 1)), world.empty("Ball")
    ball.location.x = 5
    world.select(table, ball, world["Jelly"])
    bpy.ops.pliant.collider_add()
    assert sorted(scene.pliant.colliders.objects.keys()) == ["Ball", "Table"]
    scene.pliant.colliders.children.link(inner := bpy.data.collections.new("Inner"))
    wire, deep = world.add("circle", "Wire"), world.add(name="Deep", location=(-5, 0, 1))
    for obj in (wire, deep, world["Jelly"]):
        inner.objects.link(obj)
    scene.collection.objects.unlink(deep)
    world.prepare(table, ball, world["Jelly"])
    said = " ".join(world.adapter("bake.shot").describe_shot(scene, range(1, 3)).messages)
    assert "Wire has no faces" in said and "Jelly is in the collider collection" in said
    scene.frame_end = 14
    bake = world.bake()
    assert bake.bodies == ["Ball", "Deep", "Jelly", "Table"] and not world.stale
    assert bake.positions("Jelly", 14)[:, 2].min() > 1.49 and not table.modifiers
    assert np.ptp(bake.positions("Ball", 1), axis=0) == pytest.approx(2, rel=0.02)
    world.select(deep, ball)
    bpy.ops.pliant.collider_remove()
    assert [body.name for body in world.described.bodies] == ["Jelly", "Table"]
    assert "Deep" in scene.objects and "Deep" in world.stale


def test_excluded_linked_and_curve_colliders_count(world, tmp_path):
    bpy, scene = world.bpy, world.scene
    bpy.data.libraries.write(str(tmp_path / "set.blend"), {world.add(name="Jelly set")})
    bpy.data.objects.remove(world["Jelly set"])
    with bpy.data.libraries.load(str(tmp_path / "set.blend"), link=True) as (_, loaded):
        loaded.objects = ["Jelly set"]
    bpy.ops.curve.primitive_bezier_curve_add()
    hose = bpy.context.object
    hose.name, hose.data.bevel_depth = "Hose", 0.1
    world.key(hose, "location", {1: (5, 0, 1), 9: (6, 0, 1)})
    world["Jelly"].location.x = -5
    world.select(hose)
    bpy.ops.pliant.collider_add()
    scene.collection.objects.unlink(hose)
    scene.pliant.colliders.objects.link(loaded.objects[0])
    bpy.context.view_layer.layer_collection.children["Colliders"].exclude = True
    bake = world.bake()
    assert len(bake.bodies) == 3
    moved = bake.positions("Hose", 9) - bake.positions("Hose", 1)
    assert_allclose(moved - (1, 0, 0), 0, atol=1e-5)
    world.open(world.save(tmp_path / "shot.blend"))
    assert not world.stale and bpy.ops.pliant.validate() == {"FINISHED"}


def test_a_contact_pair_lets_two_materials_pass(world):
    ops, settings = world.bpy.ops.pliant, world.scene.pliant
    world.body("COLLIDER", size=1, location=(0, 0, 1), settings={"contact_material": "ghost"})
    world.scene.frame_end = 14
    ops.contact_pair_add()
    pair = settings.contact_pairs[0]
    pair.enabled, pair.second = False, "defualt"
    with pytest.raises(RuntimeError, match='Did you mean "default"'):
        world.bake()
    pair.second = "default"
    assert world.bake().positions("Jelly", 14)[:, 2].max() < 1.2
    ops.toggle_automatic(setting="friction")
    assert world.described.contact_pairs[0].friction == 0.5 and "contact pairs" in world.stale
    ops.toggle_automatic(setting="friction")
    assert world.described.contact_pairs[0].friction is None and not world.stale
    ops.contact_pair_remove()
    assert not world.described.contact_pairs


def test_saving_and_reopening_keeps_the_fingerprint(world, tmp_path):
    for rig in (_sheared, _skinned, _morphed):
        rig(world, world.body("COLLIDER", rotation=(0.1, 0.2, 0.3)))
    before = _fingerprint(world.described)
    world.scene.frame_set(7)
    world.open(world.save(tmp_path / "shot.blend"))
    assert _fingerprint(world.described) == before


def _node_tree(studio, name, *inputs):
    tree = studio.adapter("playback.node_tree").empty_tree(name)
    for kind in inputs:
        tree.interface.new_socket(kind, socket_type=f"NodeSocket{kind}")
    given, move, result = map(
        tree.nodes.new, ("NodeGroupInput", "GeometryNodeTransform", "NodeGroupOutput")
    )
    tree.links.new(given.outputs[0], move.inputs["Geometry"])
    tree.links.new(move.outputs[0], result.inputs[0])
    return tree, given, move


def test_edits_to_curves_nodes_and_targets_are_named_at_once(world, tmp_path):
    bpy, world.scene.pliant.solver = world.bpy, "LIVE"
    bpy.ops.curve.primitive_bezier_circle_add()
    ring = bpy.context.object
    ring.name, ring.pliant.kind, ring.data.bevel_depth = "Ring", "COLLIDER", 0.1
    block, cutter = world.body("COLLIDER", name="Block", location=(5, 0, 0)), world.add()
    cutter.location = (6, 0.5, 0.5)
    block.modifiers.new("Cut", "BOOLEAN").object = cutter
    (tree, given, move), (inner, _, inner_move) = (
        _node_tree(world, name, "Float") for name in ("Outer", "Inner")
    )
    (group := tree.nodes.new("GeometryNodeGroup")).node_tree = inner
    tree.links.new(given.outputs[0], group.inputs[0])
    tree.links.new(group.outputs[0], move.inputs["Geometry"])
    tree.links.new(given.outputs[1], move.inputs["Translation"])
    world.key(move.inputs["Scale"], "default_value", {1: (1, 1, 1), 9: (1, 1, 2)})
    (modifier := block.modifiers.new("Nodes", "NODES")).node_group = tree
    world.bake()

    def set_input(value):
        name = given.outputs[1].identifier
        if hasattr(modifier, "properties"):
            getattr(modifier.properties.inputs, name).value = value
        else:
            modifier[name] = value
        block.update_tag()

    point, lift = ring.data.splines[0].bezier_points[0], inner_move.inputs["Translation"]
    for edit, before, cause in (
        (partial(setattr, point, "radius"), 1.0, '"Ring": its curve'),
        (partial(setattr, ring.data, "bevel_depth"), 0.1, '"Ring": its curve'),
        (
            lambda z: setattr(cutter.data.vertices[0].co, "z", z),
            -1.0,
            '"Block": its curve or target',
        ),
        (set_input, 0.0, '"Block": its Geometry Nodes'),
        (partial(lift.default_value.__setitem__, 2), 0.0, '"Block": its Geometry Nodes'),
    ):
        edit(before + 0.25)
        assert cause in world.stale
        edit(before)
        assert not world.stale
    move.location.x, move.select, ring.data.name = 300, False, "Renamed"
    world.scene.frame_set(5)
    world.open(world.save(tmp_path / "nodes.blend"))
    assert not world.stale and bpy.ops.pliant.validate() == {"FINISHED"}


def test_a_collider_that_targets_a_body_is_current_after_its_bake(world):
    world.scene.pliant.solver = "LIVE"
    floor = world.body("COLLIDER", "plane", location=(0, 0, 0.5))
    floor.modifiers.new("Wrap", "SHRINKWRAP").target = world["Jelly"]
    floor.modifiers[0].offset = 1
    world.bake()
    assert not world.stale
