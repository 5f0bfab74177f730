"""What Blender draws of a Final bake does not cross, with or without the extension."""

import subprocess
import sys

import numpy as np
import pytest

_DRAWN = """
import sys, bpy, numpy as np
bpy.ops.wm.open_mainfile(filepath=sys.argv[1])
assert not hasattr(bpy.context.scene, "pliant")
bpy.context.scene.frame_set(8)
jaws = bpy.data.objects["Jaws"].evaluated_get(bpy.context.evaluated_depsgraph_get())
np.save(sys.argv[2], [jaws.matrix_world @ vertex.co for vertex in jaws.data.vertices])
"""


def drawn(studio, obj):
    mesh = obj.evaluated_get(studio.bpy.context.evaluated_depsgraph_get()).data
    return studio.shown(obj), studio.adapter("geometry.meshes").triangles(mesh)


def crosses(studio, first, second):
    from mathutils.bvhtree import BVHTree

    trees = [BVHTree.FromPolygons(*(a.tolist() for a in drawn(studio, o))) for o in (first, second)]
    return bool(trees[0].overlap(trees[1]))


def jaws_and_cloth(studio, closing):
    """Two balls of one mesh, which a shape key moves toward each other around a pinned sheet."""
    jaws = studio.body("COLLIDER", "ico_sphere", "Jaws", radius=0.05, location=(0, 0, 1.06))
    other = studio.add("ico_sphere", radius=0.05, location=(0, 0, 0.94))
    studio.select(jaws, other)
    studio.bpy.ops.object.join()
    jaws.shape_key_add()
    key = jaws.shape_key_add()
    for point in key.data:
        point.co.z += closing if point.co.z < -0.06 else -closing
    studio.key(key, "value", {1: 0, 8: 1, 20: 0})
    cloth = studio.body("CLOTH", "grid", "Sheet", size=0.2, location=(0, 0, 1))
    cloth.vertex_groups.new(name="Rim").add([0, 10, 110, 120], 1, "REPLACE")
    cloth.pliant.pin_group = "Rim"
    studio.scene.pliant.solver, studio.scene.frame_end = "FINAL", 8
    return jaws, cloth


def test_a_dent_is_shown_within_the_bake_and_without_the_extension(studio, tmp_path):
    jaws, cloth = jaws_and_cloth(studio, 0.02)
    animated = {}
    for frame in (8, 12):
        studio.scene.frame_set(frame)
        animated[frame] = studio.shown(jaws)
    studio.save(path := tmp_path / "pinch.blend")
    for _ in range(2):  # The second bake must not take the first one's dent for animation.
        bake = studio.bake()
        studio.assert_plays(bake, "Jaws", 8)
        assert 0.005 < abs(studio.shown(jaws) - animated[8]).max() < 0.025
    assert not crosses(studio, jaws, cloth) and not studio.stale
    studio.adapter("bake.validate").require_valid(studio.scene)
    studio.scene.frame_set(12)
    assert studio.shown(jaws) == pytest.approx(animated[12], abs=1e-6)

    studio.save(path)
    bare = {"BLENDER_USER_RESOURCES": str(tmp_path / "nothing")}
    subprocess.run([sys.executable, "-c", _DRAWN, path, tmp_path / "x.npy"], env=bare, check=True)
    assert np.load(tmp_path / "x.npy") == pytest.approx(bake.positions("Jaws", 8), abs=1e-5)

    studio.bpy.ops.pliant.detach()
    studio.scene.frame_set(8)
    assert not jaws.modifiers and studio.shown(jaws) == pytest.approx(animated[8], abs=1e-6)


def test_a_collider_that_is_not_dented_gets_no_modifier(studio, tmp_path):
    jaws, _ = jaws_and_cloth(studio, 0.005)
    studio.save(tmp_path / "near.blend")
    studio.bake()
    assert not jaws.modifiers


def test_quads_that_fold_over_a_blade_keep_their_diagonals(studio, tmp_path):
    studio.scene.pliant.solver, studio.scene.frame_end = "FINAL", 16
    grid = {"x_subdivisions": 6, "y_subdivisions": 6, "size": 0.6, "location": (0, 0, 1.01)}
    cloth = studio.body("CLOTH", "grid", "Sheet", **grid)
    blade = studio.body("COLLIDER", "plane", "Blade", size=1, location=(0, 0, 0.5))
    blade.rotation_euler = (np.pi / 2, 0, np.pi / 4)
    studio.save(tmp_path / "fold.blend")
    bake = studio.bake()
    studio.scene.frame_set(16)
    simulated, shown = (
        {*map(frozenset, t.tolist())} for t in (bake.triangles("Sheet"), drawn(studio, cloth)[1])
    )
    assert shown == simulated and not crosses(studio, cloth, blade)
    studio.adapter("bake.validate").require_valid(studio.scene)
    faces = len(cloth.evaluated_get(studio.bpy.context.evaluated_depsgraph_get()).data.polygons)
    assert 36 < faces < 60 and len(cloth.data.polygons) == 36

    for node in cloth.modifiers["Pliant"].node_group.nodes:
        node.mute = node.bl_idname == "GeometryNodeTriangulate"
    assert crosses(studio, cloth, blade), "left to Blender, they cut through it"


def test_cloth_is_a_plain_fabric_until_its_stiffness_is_set(studio):
    cloth = studio.body("CLOTH", "grid", "Sheet")
    studio.key(cloth.pliant, "damping", {1: 1, 5: 2})
    assert studio.described.bodies[0].young is None
    chosen = studio.described.bodies[0].chosen_moduli
    studio.select(cloth)
    studio.bpy.ops.pliant.toggle_automatic(setting="young")
    assert {name: getattr(studio.described.bodies[0], name) for name in chosen} == chosen


def test_a_take_brings_back_its_dents(studio):
    jaws, cloth = jaws_and_cloth(studio, 0.02)
    bake = studio.bake()
    studio.bpy.ops.pliant.detach()
    studio.bpy.ops.pliant.play_take(index=0)
    studio.assert_plays(bake, "Jaws", 8)
    assert not crosses(studio, jaws, cloth) and studio.bpy.ops.pliant.validate() == {"FINISHED"}
