"""What the modifiers above Pliant's give is what is simulated."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.blender import figures, garments, stacks
from tests.blender.figures import animated, gap, simulated, vertices


def _shift(studio, obj, *offset):
    obj.data.vertices.foreach_set("co", (studio.local(obj.data) + offset).ravel())
    obj.data.update()


def _mirror(studio, obj):
    _shift(studio, obj, 0, 0, 0.3)
    obj.modifiers.new("Mirror", "MIRROR").use_axis = False, False, True


def _array(studio, obj):
    obj.modifiers.new("Array", "ARRAY").relative_offset_displace = 0, 0, -1


def _nodes(studio, obj):
    stacks.nodes(studio, obj, lambda b, _: b.add("GeometryNodeMeshIcoSphere", {0: 0.4, 1: 2})[0])


def _subdivision(studio, obj):
    obj.modifiers.new("Subdivision", "SUBSURF").levels = 2


def _multires(studio, obj):
    obj.modifiers.new("Sculpt", "MULTIRES")
    for _ in range(2):
        studio.bpy.ops.object.multires_subdivide(modifier="Sculpt")


def _lattice(studio, obj):
    cage = figures.link(studio, "Cage", studio.bpy.data.lattices.new("Cage"))
    cage.location = obj.location
    for point in cage.data.points:
        point.co_deform.z -= 0.3
    obj.modifiers.new("Lattice", "LATTICE").object = cage


def _block(studio, shape, kind="SOLID", **settings):
    studio.scene.frame_end = 24
    settings = {"young": 1e6, "damping": 20} | settings
    obj = studio.body(kind, settings=settings, size=0.6, location=(0, 0, 1.2), resolution=0.2)
    shape(studio, obj)
    return obj


@pytest.mark.parametrize("shape", [_mirror, _array, _nodes, _subdivision, _multires, _lattice])
def test_the_visible_shape_falls_whole_and_lands_on_the_ground(studio, shape):
    obj = _block(studio, shape)
    rest, own = vertices(studio, obj), studio.local(obj.data)
    stack, census = obj.modifiers.keys(), studio.census()
    (shown,) = simulated(studio, "LIVE", obj)
    assert obj.modifiers.keys() == [*stack, "Pliant"]
    assert_allclose(shown[0], rest, atol=1e-6)
    assert abs(shown[..., 2].min()) < 0.01
    assert_allclose(np.ptp(shown[-1], axis=0), np.ptp(rest, axis=0), rtol=0.1)
    assert_allclose(shown[-1], studio.run.simulation.positions(obj.name), atol=1e-5)
    studio.bpy.ops.pliant.remove()
    assert obj.modifiers.keys() == stack and studio.census() == census
    assert_array_equal(studio.local(obj.data), own)
    assert_array_equal(vertices(studio, obj), rest)


def test_a_bake_with_no_prepare_plays_and_validates_and_renders_finer(studio, tmp_path):
    obj = _block(studio, _subdivision, "RIGID", angular_velocity=(200, 100, 0))
    studio.scene.frame_end, obj.modifiers[0].render_levels = 8, 3
    rest, fine = vertices(studio, obj), stacks.rendered(studio, obj, 1)
    studio.save(tmp_path / "shot.blend")
    bake = studio.bake()
    studio.open(studio.save(tmp_path / "shot.blend"))
    studio.assert_plays(bake, "Cube", 8)
    assert not studio.stale and studio.bpy.ops.pliant.validate() == {"FINISHED"}
    motion = np.linalg.lstsq(np.insert(rest, 3, 1, axis=1), bake.positions("Cube", 8), rcond=None)[
        0
    ]
    wanted = np.insert(fine, 3, 1, axis=1) @ motion
    assert len(fine) > 3 * len(rest) and gap(wanted, fine) > 0.3
    assert gap(stacks.rendered(studio, studio["Cube"], 8), wanted) < 3e-3


def _texture(studio, obj):
    texture = studio.bpy.data.textures.new("Lumps", "CLOUDS")
    obj.modifiers.new("Displace", "DISPLACE").texture = texture
    obj.modifiers[0].strength = 0.2


_EDITS = {
    _array: lambda obj: setattr(obj.modifiers[0], "relative_offset_displace", (1, 0, 0)),
    _mirror: lambda obj: setattr(obj.modifiers[0], "show_viewport", False),
    _nodes: lambda obj: setattr(
        obj.modifiers[0].node_group.nodes["Ico Sphere"].inputs[0], "default_value", 0.3
    ),
    _texture: lambda obj: setattr(obj.modifiers[0].texture, "noise_scale", 1),
    _lattice: lambda obj: setattr(
        obj.modifiers[0].object.data.points[0], "co_deform", (-1, -1, -1)
    ),
}


@pytest.mark.parametrize("shape", _EDITS)
def test_an_edit_above_restarts_live_stales_a_bake_and_can_be_undone(studio, shape):
    ops = studio.bpy.ops
    studio.prepare(_block(studio, shape))
    studio.scene.frame_end = 3
    studio.play(3)
    run, played = studio.run, vertices(studio, studio["Cube"])
    studio.replay(3)
    assert studio.run is run
    ops.ed.undo_push()
    _EDITS[shape](studio["Cube"])
    ops.ed.undo_push()
    studio.replay(3)
    assert studio.run is not run and not studio.said(studio["Cube"])
    shown = vertices(studio, studio["Cube"])
    assert_allclose(shown, studio.run.simulation.positions("Cube"), atol=1e-5)
    assert shown.shape != played.shape or gap(shown, played) > 1e-3
    ops.ed.undo()
    studio.replay(3)
    assert_array_equal(vertices(studio, studio["Cube"]), played)
    studio.bake()
    studio["Cube"].modifiers.new("Shown", "BEVEL")
    assert not studio.stale
    _EDITS[shape](studio["Cube"])
    assert 'body "Cube"' in studio.stale
    with pytest.raises(RuntimeError, match="Cube"):
        ops.pliant.validate()


def test_a_keyed_modifier_is_read_on_the_start_frame(studio):
    obj = _block(studio, _array)
    studio.key(obj.modifiers[0], "relative_offset_displace", {1: (0, 0, -1), 3: (3, 0, 0)})
    rest = animated(studio, obj)[0][0]
    studio.prepare(obj)
    studio.play(3)
    assert '"Array" is animated, but Cube takes its shape on the start' in studio.said(obj)
    assert_allclose(np.ptp(vertices(studio, obj), axis=0), np.ptp(rest, axis=0), atol=1e-3)
    assert_allclose(np.ptp(studio.described.bodies[0].mesh.vertices, axis=0), (0.6, 0.6, 1.2))


def test_make_tets_fills_the_visible_shape(studio):
    obj = _block(studio, _array)
    obj.modifiers[0].relative_offset_displace = 0, 0, -1.5
    obj.data.materials.append(studio.bpy.data.materials.new("Red"))
    top = figures.paint(studio, obj, "Top", lambda x, y, z: z > 0)
    studio.prepare(obj).modifiers.new("Shown", "WEIGHTED_NORMAL")
    assert studio.bpy.ops.pliant.make_tets() == {"FINISHED"}
    made = studio["Cube Tets"]
    assert made.modifiers.keys() == ["Shown"] and obj.modifiers.keys() == ["Array", "Shown"]
    assert made.active_material == obj.active_material and len(obj.data.vertices) == 8
    made.pliant.pin_group = "Top"
    (body,) = studio.described.bodies
    corners = body.mesh.vertices[body.mesh.tets]
    assert abs(np.linalg.det(corners[:, 1:] - corners[:, :1])).sum() / 6 == pytest.approx(0.432)
    assert len(body.pin_weights) >= 2 * top.sum()


def test_copies_below_it_are_pointed_out(studio):
    obj = studio.prepare(studio.add())
    obj.modifiers.new("Twice", "ARRAY")
    studio.replay(2)
    assert '"Twice" only copies what Cube does' in studio.said(obj)
    obj.modifiers.move(1, 0)
    studio.replay(2)
    assert not studio.said(obj) and len(studio.run.simulation.positions("Cube")) == 16


def test_what_only_dresses_a_body_stays_below(studio):
    sheet = garments.panel(studio, cells=(6, 6))
    for name in ("MIRROR", "SUBSURF", "SOLIDIFY"):
        sheet.modifiers.new(name, name)
    plane = studio.body("CLOTH", "plane", location=(3, 0, 1))
    plane.modifiers.new("SUBSURF", "SUBSURF").levels = 3
    pinned = studio.add(location=(6, 0, 3))
    pinned.modifiers.new("BEVEL", "BEVEL").use_pin_to_last = True
    iced = studio.add(location=(9, 0, 3))

    def sprinkle(build, mesh):
        ball = build.add("GeometryNodeMeshIcoSphere")[0]
        joined = build.add("GeometryNodeJoinGeometry", {0: mesh})[0]
        scattered = build.add("GeometryNodeInstanceOnPoints", {"Points": mesh, "Instance": ball})
        build.tree.links.new(scattered[0], joined.node.inputs[0])
        return joined

    stacks.nodes(studio, iced, sprinkle)
    studio.prepare(sheet, plane, pinned, iced)
    assert sheet.modifiers.keys() == ["MIRROR", "Pliant", "SUBSURF", "SOLIDIFY"]
    assert plane.modifiers.keys() == ["SUBSURF", "Pliant"]
    assert pinned.modifiers.keys() == ["Pliant", "BEVEL"]
    assert iced.modifiers.keys() == ["Pliant", "Nodes"]
    studio.play(2)
    assert 'instances of "Nodes" only ride on' in studio.said(iced)
    sheet.modifiers.move(3, 1)
    studio.replay(2)
    assert '"SOLIDIFY" gives Panel a second layer' in studio.said(sheet)


def _half_sheet(studio, name="Sheet", y=0, **settings):
    """Its mirror image joins it along X = 0."""
    sheet = garments.panel(studio, name, (0, y, 1), cells=(5, 5), **settings)
    _shift(studio, sheet, 0.2, 0, 0)
    sheet.modifiers.new("Mirror", "MIRROR")
    return sheet


def test_pins_uvs_and_painted_groups_are_mirrored(studio):
    figures.stage(studio, 8)
    sheet = _half_sheet(studio, pin_group="Edge", stiffness_group="Edge")
    figures.paint(studio, sheet, "Edge", garments.right)
    (shown,) = simulated(studio, "LIVE", sheet)
    is_held = abs(shown[0, :, 0]) > 0.399
    assert is_held.sum() == 12 and gap(shown[-1, is_held], shown[0, is_held]) < 1e-5
    assert shown[-1, ~is_held, 2].min() < 0.995
    sheet.pliant.rest_shape = "UV"
    (body,) = studio.described.bodies
    assert {*np.array(body.stiffness_weights)[:, 0].astype(int)} == {*np.flatnonzero(is_held)}
    assert len(body.mesh.uvs) == 100 and np.ptp(body.mesh.uvs[50:]) == 1


def test_a_group_that_nodes_carry_still_pins_and_one_that_they_drop_is_refused(studio):
    sheet = garments.panel(studio, pin_group="Edge")
    figures.paint(studio, sheet, "Edge", garments.right)
    modifier = stacks.nodes(
        studio, sheet, lambda b, m: b.add("GeometryNodeSubdivideMesh", {0: m})[0]
    )
    (body,) = studio.described.bodies
    pins = np.array(body.pin_weights)
    held = body.mesh.vertices[pins[pins[:, 1] > 0.9, 0].astype(int)]
    assert len(held) == 9 and held[:, 0] == pytest.approx(0.2)
    sheet.modifiers.remove(modifier)
    stacks.nodes(studio, sheet, lambda build, _: build.add("GeometryNodeMeshGrid")[0])
    with pytest.raises(RuntimeError, match=r'body "Panel": .* drops its pin group "Edge"'):
        studio.bpy.ops.pliant.prepare()


def test_a_rest_shape_key_goes_through_the_stack(studio):
    sheet = _half_sheet(studio, rest_key="Wide")
    sheet.shape_key_add()
    key = sheet.shape_key_add(name="Wide")
    key.value = 0
    key.data.foreach_set("co", (studio.local(sheet.data) * (2, 1, 1)).ravel())
    (body,) = studio.described.bodies
    assert_allclose(body.rest_vertices, body.mesh.vertices * (2, 1, 1), atol=1e-5)
    assert np.ptp(vertices(studio, sheet)[:, 0]) == pytest.approx(0.8)


@pytest.mark.parametrize("kind", ["ARRAY", "SUBSURF"])
def test_loose_edges_sew_through_a_stack(studio, kind):
    figures.stage(studio, 16, gravity=False)
    sheet = garments.pair(studio)
    garments.sew(studio, {sheet: garments.facing})
    plain = len(studio.described.bodies[0].seams)
    modifier = sheet.modifiers.new(kind, kind)
    if kind == "ARRAY":
        modifier.relative_offset_displace = 0, 1.5, 0
    else:
        modifier.subdivision_type, modifier.levels = "SIMPLE", 2
    stitches = np.array(studio.described.bodies[0].seams)
    assert len(stitches) == plain * (2 if kind == "ARRAY" else 1)
    (shown,) = simulated(studio, "LIVE", sheet)
    assert garments.gaps(stitches, shown[0]) == pytest.approx(0.1, abs=1e-4)
    assert garments.gaps(stitches, shown[-1]).max() < 0.01


def test_two_mirrored_cloths_are_sewn_side_by_side(studio):
    front, back = _half_sheet(studio, "Front"), _half_sheet(studio, "Back")
    back.location.z = 1.1
    garments.sew(studio, {front: garments.right, back: garments.right})
    (seam,) = studio.described.seams
    shown = [vertices(studio, studio[name]) for name in seam.bodies]
    assert garments.gaps(np.array(seam.stitches), *shown) == pytest.approx([0.1] * 12, abs=1e-4)


def test_a_repeated_cloth_tears_open_in_a_bake(studio):
    sheet = garments.pulled(studio)
    sheet.modifiers.new("Array", "ARRAY").relative_offset_displace = 0, 1.5, 0
    sheet.modifiers.move(2, 0)
    count = len(vertices(studio, sheet))
    studio.bake()
    studio.scene.frame_set(16)
    assert sheet.modifiers.keys() == ["Array", "Left", "Right", "Pliant"]
    assert len(vertices(studio, sheet)) > count + 6
    assert studio.bpy.ops.pliant.validate() == {"FINISHED"}


def _half_limb(studio, **settings):
    figures.stage(studio, 8, gravity=False)
    rig = figures.arm(studio)
    figures.bend(studio, rig, {1: 0, 7: 1})
    limb = figures.bar(studio, "Limb", **settings)
    _shift(studio, limb, 0, 0.4, 0)
    limb.modifiers.new("Mirror", "MIRROR").use_axis = False, True, False
    return figures.skin(studio, limb, rig)


@pytest.mark.parametrize("how", ["live", "baked", "rigged later"])
def test_a_mirrored_character_follows_its_rig(studio, how):
    limb = _half_limb(studio)
    (wanted,) = animated(studio, limb)
    limb.modifiers.new("Subdivision", "SUBSURF").show_viewport = False
    if how == "rigged later":
        studio.prepare(limb)
    limb.pliant.attach_stiffness = 0.8
    if how == "baked":
        studio.bake()
        assert not studio.stale and studio.bpy.ops.pliant.validate() == {"FINISHED"}
    else:
        studio.prepare(limb)
    (shown,) = animated(studio, limb)
    assert limb.modifiers.keys() == ["Mirror", "Armature", "Pliant", "Subdivision"]
    assert 1e-3 < gap(shown, wanted).max() < gap(wanted[-1], wanted[0]) / 5, "it lags a little"


def test_a_rigged_body_must_render_the_vertices_that_it_simulates(studio):
    limb = studio.prepare(_half_limb(studio, attach_stiffness=1))
    finer = limb.modifiers.new("Finer", "SUBSURF")
    limb.modifiers.move(3, 2)
    assert '"Finer" must be the same in renders' in studio.said(limb)
    finer.render_levels = 1
    studio.replay(2)
    assert not studio.said(limb)


def test_a_rod_keeps_its_curves_parent(studio):
    rig = figures.arm(studio)
    figures.bend(studio, rig, {1: 0.3, 7: 1})
    curve = figures.curve(studio, "Tail", [(0, 0, 0), (1, 0, 1)])
    curve.parent, curve.parent_type, curve.parent_bone = rig, "BONE", "Lower"
    curve.location, curve.matrix_parent_inverse = (0, 1, 2), np.diag([1, 2, 1, 1]).tolist()
    studio.select(curve)
    studio.bpy.ops.pliant.rod_from_curve()
    for frame in (1, 7):
        studio.scene.frame_set(frame)
        assert_allclose(studio["Tail Rod"].matrix_world, curve.matrix_world, atol=1e-6)
