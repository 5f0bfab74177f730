"""Hair Curves as a body, and rods whose twist reaches their tube."""

import numpy as np
import pytest

from tests.blender import figures, stacks
from tests.blender.bare_blender import rendered_without_extension
from tests.wigs import wig

KIT = "examples.blender.kit.grooming"


def shown_hair(studio, obj):
    return studio.adapter(KIT).shown(obj)


def groom(studio, count=150, last=10):
    """On a head of radius 0.1, which turns."""
    figures.stage(studio, last)
    head = studio.add("uv_sphere", "Head", (0, 0, 1.5), resolution=None, radius=0.1)
    studio.key(head, "rotation_euler", {2: (0, 0, 0), 8: (0, 0, 1.2)})
    studio.scene.frame_set(1)
    look = studio.bpy.data.materials.new("Auburn")
    hair = studio.adapter(KIT).hair_curves("Hair", wig(count), head, look)
    hair.pliant.guide_count = 20
    return hair, head


def prepared(studio, hair):
    studio.prepare(hair)
    return studio["Hair Body"]


def carried(head, points):
    matrix = np.array(head.matrix_world)
    return points.reshape(-1, 3) @ matrix[:3, :3].T + matrix[:3, 3]


def test_a_groom_is_prepared_and_plays_as_the_library_does(studio):
    hair, head = groom(studio)
    body = prepared(studio, hair)
    assert (body.pliant.kind, body.pliant.scalp, head.pliant.kind) == ("ROD", head, "COLLIDER")
    assert shown_hair(studio, hair) == pytest.approx(carried(head, wig(150)), abs=1e-5)
    simulation = studio.pliant.Simulation(studio.described, warn=False)
    for _ in range(5):
        simulation.step()
    studio.replay(6)
    shown = shown_hair(studio, hair)
    assert not studio.said(body)
    assert shown == pytest.approx(simulation.positions("Hair Body"), abs=1e-3)
    lags = np.linalg.norm(shown - carried(head, wig(150)), axis=1).reshape(150, -1)
    assert lags[:, 0].max() < 1e-4 < 0.02 < lags.max()


def test_the_groom_is_never_edited_and_comes_back(studio):
    hair, _ = groom(studio)
    hair.pliant.property_unset("guide_count")
    read, before = studio.adapter("geometry.grooms").digest, studio.census()
    digest = read(hair.data)
    body = prepared(studio, hair)
    studio.play(4)
    assert read(hair.data) == digest and not hair.hide_render
    studio.select(body)
    studio.bpy.ops.pliant.remove()
    assert studio.census() == before and not hair.modifiers


def _thrice(studio, hair, amount=3):
    def copies(build, curves):
        copied = build.add(
            "GeometryNodeDuplicateElements", {0: curves, "Amount": amount}, domain="SPLINE"
        )
        offset = build.add("ShaderNodeCombineXYZ", {"Z": build.math("MULTIPLY", copied[1], 0.001)})
        return build.add("GeometryNodeSetPosition", {0: copied[0], "Offset": offset[0]})[0]

    return stacks.nodes(studio, hair, copies)


def test_its_node_modifiers_make_the_hair_and_an_edit_follows(studio):
    hair, _ = groom(studio, 50)
    copies = next(n for n in _thrice(studio, hair).node_group.nodes if "Amount" in n.inputs)
    body = prepared(studio, hair)
    studio.play(5)
    assert len(shown_hair(studio, hair)) == 3 * 50 * 12
    studio.scene.frame_set(1)
    copies.inputs["Amount"].default_value = 2
    studio.bpy.context.view_layer.update()
    studio.replay(6)
    shown = shown_hair(studio, hair)
    assert len(shown) == 2 * 50 * 12 and not studio.said(body)
    assert abs(shown - carried(hair, wig(50).repeat(2, axis=0))).max() > 0.01


def test_a_groom_whose_point_count_changes_is_refused_by_name(studio, tmp_path):
    hair, _ = groom(studio, 30)
    copies = next(n for n in _thrice(studio, hair).node_group.nodes if "Amount" in n.inputs)
    studio.key(copies.inputs["Amount"], "default_value", {3: 3, 4: 4})
    studio.scene.frame_set(1)
    body = prepared(studio, hair)
    studio.play(6)
    said = 'frame 4: its groom "Hair" has 1,440 points, but had 1,080'
    assert said in studio.said(body)
    studio.save(tmp_path / "shot.blend")
    with pytest.raises(RuntimeError, match=said):
        studio.bake()


def test_hairs_that_only_a_render_has_move_with_their_neighbours(studio, tmp_path):
    hair, _ = groom(studio, 30, last=6)
    _thrice(studio, hair).show_viewport = False
    prepared(studio, hair)
    studio.save(tmp_path / "shot.blend")
    simulated = studio.bake().positions("Hair Body", 6).reshape(30, 1, 12, 3)
    studio.save(tmp_path / "shot.blend")
    rendered = rendered_without_extension(tmp_path, 6)["Hair hair"].reshape(30, 3, 12, 3)
    lifts = np.outer(np.arange(3), (0, 0, 0.001))[:, None]
    assert rendered == pytest.approx(simulated + lifts, abs=1e-5)


def test_a_duplicated_character_has_hair_of_its_own(studio):
    hair, head = groom(studio, 40)
    studio.select(head, hair, prepared(studio, hair))
    studio.bpy.ops.object.duplicate()
    studio["Head.001"].location.x += 1
    studio.bpy.context.view_layer.update()
    studio.replay(5)
    apart = shown_hair(studio, studio["Hair.001"]) - shown_hair(studio, hair)
    assert abs(apart - (1, 0, 0)).max() < 0.005


def test_a_scalp_that_is_no_collider_is_named_and_mended(studio):
    hair, head = groom(studio, 40)
    body = prepared(studio, hair)
    studio.select(head)
    studio.bpy.ops.pliant.remove()
    studio.replay(3)
    assert 'its scalp "Head" is no collider' in studio.said(body)
    studio.prepare(hair)
    studio.play(3)
    assert not studio.said(body)


def test_the_artists_guides_are_an_attribute(studio):
    hair, _ = groom(studio, 40)
    marked = hair.data.attributes.new("Leading", "BOOLEAN", "CURVE")
    marked.data.foreach_set("value", np.arange(40) % 8 == 0)
    body = prepared(studio, hair)
    body.pliant.guide_group = "Leading"
    (described,) = (each for each in studio.described.bodies if each.hair)
    assert np.unique(described.guides // 12).tolist() == [0, 8, 16, 24, 32]
    assert "guide_count" not in figures.drawn(studio, body, "ui.rod_panels")


@pytest.mark.parametrize("solver", ["LIVE", "FINAL"])
def test_a_bake_renders_hair_without_the_extension_and_knows_its_groom(studio, tmp_path, solver):
    hair, _ = groom(studio, 60, last=6)
    prepared(studio, hair)
    studio.scene.pliant.solver = solver
    studio.save(tmp_path / "shot.blend")
    bake = studio.bake()
    studio.scene.frame_set(6)
    assert shown_hair(studio, hair) == pytest.approx(bake.positions("Hair Body", 6), abs=1e-5)
    assert not studio.stale
    assert studio.bpy.ops.pliant.validate() == {"FINISHED"}
    studio.save(tmp_path / "shot.blend")
    rendered = rendered_without_extension(tmp_path, 6)
    assert rendered["Hair hair"] == pytest.approx(bake.positions("Hair Body", 6), abs=1e-5)
    hair.data.points[5].position.z += 0.01
    hair.data.update_tag()
    assert "Hair Body" in studio.stale


@pytest.mark.parametrize("is_baked", [False, True])
def test_a_tubes_texture_turns_with_its_rod_and_tapers(studio, tmp_path, is_baked):
    figures.stage(studio, 12, gravity=False)
    rod = studio.line("Cable", (0, 0, 1), (0.4, 0, 1), 13)
    figures.paint(studio, rod, "Pins", lambda x, y, z: x < 0.05)
    figures.paint(studio, rod, "Taper", lambda x, y, z: 1 - 0.5 * (x > 0.39))
    settings = {"pin_group": "Pins", "radius_group": "Taper", "rest_twist": 90, "air_drag": 20}
    for name, value in (settings | {"kind": "ROD", "radius": 0.01, "young": 1e7}).items():
        setattr(rod.pliant, name, value)
    studio.prepare(rod)
    studio.bpy.ops.pliant.toggle_tube()
    if is_baked:
        studio.save(tmp_path / "shot.blend")
        studio.bake()
        assert studio.bpy.ops.pliant.validate() == {"FINISHED"}

    def seam(frame):
        """Where U is 0, from the rod's axis, at its first and its last vertex."""
        studio.replay(frame)
        mesh = rod.evaluated_get(studio.bpy.context.evaluated_depsgraph_get()).data
        uvs = np.array([each.vector[:] for each in mesh.attributes["UVMap"].data])
        x = studio.shown(rod)[[each.vertex_index for each in mesh.loops]]
        on_seam = (uvs[:, 0] == 0) & (uvs[:, 1] > 0.01)
        x = x[on_seam][np.argsort(uvs[on_seam, 1])[[0, -1]]]
        return x[:, 1] + 1j * (x[:, 2] - 1)

    (root, tip), (held, turned) = seam(1), seam(12)
    assert (abs(root), abs(turned)) == pytest.approx((0.01, 0.005), abs=2e-4)
    assert np.degrees(np.angle([tip / root, held / root, turned / tip])) == pytest.approx(
        [0, 0, 90], abs=6
    )
