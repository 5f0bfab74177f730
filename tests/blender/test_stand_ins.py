"""Texts, curves, metaballs and instances are bodies, and their sources are kept."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.blender import figures, stacks
from tests.blender.bare_blender import rendered_without_extension
from tests.blender.figures import buttons, gap, vertices
from tests.blender.stacks import bodies, instances, text

POINTS = [(0, 0, 0), (1, 0, 0.2), (2, 0, 0.4)]


def _text(studio):
    return text(studio)


def _curve(studio):
    curve = figures.curve(studio, "Tube", [(0, 0, 1), (0.5, 0, 1.2), (1, 0, 1)])
    curve.data.bevel_depth, curve.data.use_fill_caps = 0.1, True
    return curve


def _metaballs(studio):
    for x in (0, 0.7):
        studio.bpy.ops.object.metaball_add(radius=0.8, location=(x, 0, 1.3))
    return studio["Mball"]


def _template(studio):
    return studio.add(name="Template", size=0.4, location=(0, 0, 0), resolution=None)


def _collection(studio):
    asset, cube = studio.bpy.data.collections.new("Asset"), _template(studio)
    studio.scene.collection.objects.unlink(cube)
    asset.objects.link(cube)
    empty = studio.empty("Instance")
    empty.instance_type, empty.instance_collection, empty.location = "COLLECTION", asset, (0, 0, 1)
    return empty


def _on_vertices(studio):
    """Its scale shears the instances."""
    points, cube = stacks.cloud(studio, "Points", POINTS), _template(studio)
    points.instance_type, points.location, points.scale = "VERTS", (0, 0, 1), (1.5, 1, 1)
    cube.parent, cube.rotation_euler = points, (0, 0.4, 0)
    return points


def _on_faces(studio):
    grid = studio.add("grid", location=(0, 0, 1), x_subdivisions=2, y_subdivisions=1)
    grid.instance_type, _template(studio).parent = "FACES", grid
    return grid


def _from_nodes(studio, points=POINTS, size=0.4):
    def scatter(build, mesh):
        cube = build.add("GeometryNodeMeshCube", {"Size": [size] * 3})[0]
        return build.add("GeometryNodeInstanceOnPoints", {"Points": mesh, "Instance": cube})[0]

    cloud = stacks.cloud(studio, "Points", points)
    cloud.location.z = 1
    stacks.nodes(studio, cloud, scatter)
    return cloud


def _shift(block):
    block.vertices[0].co.y += 0.1
    block.update()


_EDITS = {
    _text: lambda obj: setattr(obj.data, "body", "B"),
    _curve: lambda obj: setattr(obj.data, "bevel_depth", 0.15),
    _metaballs: lambda obj: setattr(obj.users_scene[0].objects["Mball.001"], "location", (0, 1, 1)),
    _collection: lambda obj: _shift(obj.instance_collection.objects[0].data),
    _on_vertices: lambda obj: _shift(obj.data),
    _on_faces: lambda obj: setattr(obj, "use_instance_faces_scale", True),
    _from_nodes: lambda obj: setattr(
        obj.modifiers[0].node_group.nodes["Cube"].inputs["Size"], "default_value", (0.3, 0.3, 0.3)
    ),
}


def _assert_starts_as_shown(studio, source):
    studio.scene.frame_set(1)
    wanted = instances(studio, source)
    assert wanted
    for body, piece in zip(bodies(studio, source), wanted, strict=True):
        apart = np.linalg.norm(vertices(studio, body)[:, None] - piece, axis=2)
        assert max(apart.min(axis=0).max(), apart.min(axis=1).max()) < 1e-5


def _shown(studio, name):
    return np.concatenate([vertices(studio, body) for body in bodies(studio, studio[name])])


@pytest.mark.parametrize("make", _EDITS)
def test_it_lands_follows_edits_through_undo_and_is_removed(studio, make):
    ops, source = studio.bpy.ops, make(studio)
    studio.select(source)
    name, census = source.name, studio.census()
    looks = [(obj.display_type, obj.hide_render) for obj in studio.scene.objects]
    assert "pliant.prepare" in buttons(studio, source, "ui.panels")
    studio.prepare(source)
    assert source.hide_render and studio.bpy.context.object == bodies(studio, source)[0]
    _assert_starts_as_shown(studio, source)
    studio.scene.frame_end = 20
    for shown in figures.animated(studio, *bodies(studio, source)):
        assert abs(shown[..., 2].min()) < 0.02 < shown[0, :, 2].min() / 10
    run, played = studio.run, _shown(studio, name)
    studio.replay(20)
    assert studio.run is run
    ops.ed.undo_push()
    _EDITS[make](source)
    ops.ed.undo_push()
    _assert_starts_as_shown(studio, source)
    studio.play(2)
    assert studio.run is not run and studio.run.cached[-1] == 2
    ops.ed.undo()
    studio.replay(20)
    assert_array_equal(_shown(studio, name), played)
    studio.select(bodies(studio, studio[name])[-1])
    ops.pliant.remove()
    assert studio.census() == census and studio[name].select_get()
    assert [(obj.display_type, obj.hide_render) for obj in studio.scene.objects] == looks
    assert not any("pliant_source" in obj for obj in studio.scene.objects)


@pytest.mark.parametrize("make", _EDITS)
def test_a_bake_needs_only_a_kind_and_an_edit_makes_it_stale(studio, make, tmp_path):
    source, studio.scene.frame_end = make(studio), 4
    name, source.pliant.kind, source.pliant.friction = source.name, "RIGID", 0.25
    studio.save(tmp_path / "shot.blend")
    bake = studio.bake()
    studio.open(studio.save(tmp_path / "shot.blend"))
    for body in bodies(studio, studio[name]):
        assert (body.pliant.kind, body.pliant.friction) == ("RIGID", 0.25)
        studio.assert_plays(bake, body.name, 4)
    assert not studio.stale and studio.bpy.ops.pliant.validate() == {"FINISHED"}
    _EDITS[make](studio[name])
    assert "its source object has changed" in studio.stale
    with pytest.raises(RuntimeError, match=f"{name} Body"):
        studio.bpy.ops.pliant.validate()


def test_bodies_come_and_go_with_the_instances_and_share_their_settings(studio):
    line = stacks.cloud(studio, "Line", [])

    def scatter(build, _):
        points = build.add("GeometryNodeMeshLine", {"Count": 2, "Start Location": (0, 0, 1)})[0]
        cube = build.add("GeometryNodeMeshCube", {"Size": (0.4, 0.4, 0.4)})[0]
        return build.add("GeometryNodeInstanceOnPoints", {"Points": points, "Instance": cube})[0]

    count = stacks.nodes(studio, line, scatter).node_group.nodes["Mesh Line"].inputs["Count"]
    studio.prepare(line)
    bodies(studio, line)[0].pliant.young = 2e4
    for count.default_value in (4, 0, 3):
        studio.replay(3)
        found = [body for body in bodies(studio, line) if body.data.vertices]
        assert len(found) == count.default_value
        for place, body in enumerate(found):
            assert 0.02 < 1 + place - vertices(studio, body)[:, 2].mean() < 0.05
    assert [body.pliant.young for body in found] == [2e4] * 3
    studio.bpy.data.objects.remove(found[1])
    studio.replay(2)
    assert len(bodies(studio, line)) == 2, "one that the user deleted stays so"
    studio.prepare(line)
    assert len(bodies(studio, line)) == 3


@pytest.mark.parametrize("how", ["eye", "disabled", "excluded"])
def test_a_hidden_source_is_still_followed(studio, how):
    source = studio.prepare(text(studio))
    if how == "excluded":
        shelf = studio.bpy.data.collections.new("Shelf")
        studio.scene.collection.children.link(shelf)
        shelf.objects.link(source)
        studio.scene.collection.objects.unlink(source)
        studio.bpy.context.view_layer.layer_collection.children["Shelf"].exclude = True
    source.hide_viewport = how == "disabled"
    if how == "eye":
        source.hide_set(True)
    source.data.extrude = 0.2
    studio.replay(3)
    assert np.ptp(_shown(studio, "Text")[:, 2]) == pytest.approx(0.4, abs=1e-3)
    source.data.extrude = 0.3
    assert np.ptp(studio.described.bodies[0].mesh.vertices[:, 2]) == pytest.approx(0.6)
    assert not source.visible_get() and len(source.users_collection) == 1


def test_materials_and_painted_pins_outlast_an_edit(studio):
    source = text(studio)
    source.data.materials.append(studio.bpy.data.materials.new("Red"))
    (body,) = bodies(studio, studio.prepare(source))
    assert body.active_material.name == "Red"
    assert 2 * len(body.data.edges) == len(body.data.loops), "its caps are joined to its sides"
    held = figures.paint(studio, body, "Top", lambda x, y, z: y > 0.6) > 0
    body.pliant.pin_group, source.data.extrude = "Top", 0.05
    source.data.materials[0] = studio.bpy.data.materials.new("Blue")
    studio.bpy.context.view_layer.update()
    start = vertices(studio, body)
    assert body.active_material.name == "Blue" and np.ptp(start[:, 2]) == pytest.approx(0.1)
    studio.play(10)
    assert (
        gap(vertices(studio, body)[held], start[held]) < 0.01 < gap(vertices(studio, body), start)
    )


@pytest.mark.parametrize("meshing", ["CAGE", "CONFORMING"])
def test_final_bakes_a_text(studio, meshing):
    source = text(studio, "O", (0, 0, 0.12))
    source.pliant.kind, source.pliant.meshing, source.pliant.resolution = "SOLID", meshing, 0.2
    source.data.resolution_u, studio.scene.pliant.solver, studio.scene.frame_end = 3, "FINAL", 4
    studio.assert_plays(studio.bake(), "Text Body", 4)
    assert 0 <= _shown(studio, "Text")[:, 2].min() < 0.01


def test_a_template_that_is_selected_too_is_left_alone(studio):
    points = _on_vertices(studio)
    studio.prepare(points, studio["Template"])
    assert len(bodies(studio, points)) == 3 and not studio["Template"].modifiers


def _instancing_a_body(studio):
    points = _on_vertices(studio)
    studio.prepare(studio["Template"])
    return points


def _too_fine(studio):
    source = text(studio)
    source.pliant.resolution = 1e-5
    return source


_REFUSED = {
    "shows no faces": lambda studio: text(studio, " "),
    'instances "Template", which is a body': _instancing_a_body,
    "node_budget": _too_fine,
    "2,001 instances": lambda studio: _from_nodes(studio, np.zeros((2001, 3))),
}


@pytest.mark.parametrize("cause", _REFUSED)
def test_a_source_that_fails_is_named_and_left_as_it_was(studio, cause):
    studio.select(source := _REFUSED[cause](studio))
    census = studio.census()
    with pytest.raises(RuntimeError, match=f'body "{source.name}.*{cause}'):
        studio.bpy.ops.pliant.prepare()
    assert studio.census() == census and not source.hide_render and "pliant_source" not in source


def test_a_duplicate_of_both_follows_its_own_text_and_one_with_no_source_plays_on(studio):
    (body,) = bodies(studio, source := studio.prepare(text(studio)))
    studio.select(source, body)
    studio.bpy.ops.object.duplicate()
    other = studio["Text.001"]
    other.data.body, other.location.x = "B", 3
    for each in (source, other):
        _assert_starts_as_shown(studio, each)
    studio.select(other)
    (orphan,) = bodies(studio, other)
    studio.bpy.ops.object.delete()
    start = vertices(studio, orphan)
    studio.replay(5)
    assert 0.05 < gap(vertices(studio, orphan), start) < 0.2
    studio.select(orphan)
    studio.bpy.ops.pliant.remove()
    assert not orphan.parent and not orphan.modifiers
    assert_allclose(vertices(studio, orphan), start, atol=1e-5)


def glass(studio, height=0.6):
    """0.6 m wide inside, with its floor at Z = 0."""
    options = {"radius": 0.32, "depth": height, "location": (0, 0, height / 2 - 0.02)}
    obj = studio.body("COLLIDER", "cylinder", "Glass", resolution=None, **options)
    studio.adapter("window.selection").edit_only(
        studio.bpy.context, obj, np.array([30]), by_faces=True
    )
    studio.bpy.ops.mesh.delete(type="FACE")
    studio.bpy.ops.object.mode_set(mode="OBJECT")
    wall = obj.modifiers.new("Wall", "SOLIDIFY")
    wall.thickness, wall.use_even_offset = 0.02, True
    return obj


def over_the_glass():
    """Thirty places, six to a layer."""
    layers, turns = np.divmod(np.arange(30), 6)
    angles = 2 * np.pi * turns / 6 + layers
    return np.column_stack([0.19 * np.cos(angles), 0.19 * np.sin(angles), 0.7 + 0.18 * layers])


def letters(studio):
    found = []
    for letter, place in zip("ABCDEFGHIJKLMNOPQRSTUVWXYZ2345", over_the_glass(), strict=True):
        found.append(obj := text(studio, letter, place, 0.02))
        obj.data.size, obj.data.align_x, obj.data.align_y = 0.2, "CENTER", "CENTER"
        obj.rotation_euler = place[2], 0, 0
    return found


def cubes(studio):
    return [_from_nodes(studio, over_the_glass() - (0, 0, 1), 0.12)]


@pytest.mark.parametrize(("make", "is_thick"), [(letters, True), (letters, False), (cubes, True)])
def test_thirty_pour_into_a_glass_with_no_setting_touched(studio, make, is_thick):
    studio.scene.property_unset("pliant")
    if not is_thick:
        (shell := glass(studio)).modifiers.clear()
        shell.scale, shell.location.z = (0.3 / 0.32, 0.3 / 0.32, 1), 0.3
    else:
        glass(studio, 1.1 if make is cubes else 0.6)  # Cubes bounce up to 0.9 m, in Final too.
    studio.select(*(given := make(studio)))
    assert studio.bpy.ops.pliant.prepare(starting_values=True) == {"FINISHED"}
    studio.play(36)
    poured = [vertices(studio, body) for source in given for body in bodies(studio, source)]
    points = np.concatenate(poured)
    assert len(poured) == 30 and not studio.scene.pliant.ground
    widest = 0.305 if is_thick else 0.32  # A corner may poke through a wall of no thickness.
    assert np.hypot(*points.T[:2]).max() < widest and -0.005 < points[:, 2].min() < 0.01
    assert 0.12 < points[:, 2].max() < 0.6, "they pile up"


def test_a_bake_plays_without_the_extension(studio, tmp_path):
    studio.scene.frame_end = 5
    source, block = text(studio), studio.body("SOLID", name="Block")
    block.modifiers.new("Twice", "ARRAY")
    source.pliant.kind, source.location.y = "SOLID", 3
    studio.save(tmp_path / "shot.blend")
    bake = studio.bake()
    studio.save(tmp_path / "shot.blend")
    found = rendered_without_extension(tmp_path, 5)
    assert sorted(found) == ["Block", "Text Body"]
    for name, points in found.items():
        assert_allclose(points, bake.positions(name, 5), atol=1e-5)
