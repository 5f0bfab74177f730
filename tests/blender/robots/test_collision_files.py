"""Collision meshes from Blender's own exporter, read with only what the extension bundles."""

import sys

import numpy as np
import pytest

from tests.blender.robots.arms import urdf

ROBOT = (
    '<robot name="r"><link name="a"><collision><geometry><mesh filename="{}"/></geometry>'
    "</collision></link></robot>"
)


@pytest.mark.parametrize("skinned", [False, True], ids=["plain", "skinned"])
@pytest.mark.parametrize(("name", "form"), [("a.glb", "GLB"), ("gelée 1.gltf", "GLTF_SEPARATE")])
def test_a_gltf_link_arrives_as_it_was_modelled(studio, tmp_path, monkeypatch, name, form, skinned):
    bpy = studio.bpy
    bpy.ops.object.armature_add(location=(3, 0, 1), rotation=(1.2, 0, 0))
    rig = bpy.context.object
    bpy.ops.mesh.primitive_cube_add(location=(0, 2, 0), rotation=(0.1, 0.2, 0.3))
    cube = bpy.context.object
    cube.parent, cube.scale, rig.scale = rig, (1, 2, 3), (0.1, 0.1, 0.1)
    if skinned:
        cube.vertex_groups.new(name=rig.data.bones[0].name).add(range(8), 1, "REPLACE")
        cube.modifiers.new("Rig", "ARMATURE").object = rig
    bpy.context.view_layer.update()
    corners = np.array([cube.matrix_world @ vertex.co for vertex in cube.data.vertices])
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / name), export_format=form, export_yup=False)

    monkeypatch.setitem(sys.modules, "trimesh", None)
    assert bpy.ops.pliant.import_urdf(filepath=str(urdf(tmp_path, ROBOT.format(name)))) == {
        "FINISHED"
    }
    link = bpy.data.objects["r/a"].data
    points = np.array([vertex.co for vertex in link.vertices])
    gaps = np.linalg.norm(points[:, None] - corners, axis=2)
    assert max(gaps.min(axis=0).max(), gaps.min(axis=1).max()) < 1e-5
    assert len(link.polygons) == 12
