"""Exported point caches, as Blender's own reader plays them."""

import numpy as np
import pytest


@pytest.mark.parametrize("kind", ["MDD", "PC2"])
def test_a_mesh_cache_modifier_plays_an_export(studio, tmp_path, kind):
    pliant, cube = studio.pliant, studio.add(location=(0, 0, 0), resolution=None)
    mesh = pliant.Mesh(studio.local(cube.data), [t.vertices[:] for t in cube.data.loop_triangles])
    place = {"location": (3, -2, 2), "rotation": (20, 10, 0), "resolution": 0.5}
    body = pliant.Body(name="jelly", kind="solid", mesh=mesh, **place)
    scene = pliant.Scene(bodies=[body], ground=True, frame_start=5, frame_end=16)
    bake = pliant.bake(scene, tmp_path / "bake")
    (path,) = pliant.export_bake(bake, tmp_path, kind)
    modifier = cube.modifiers.new("Cache", "MESH_CACHE")
    modifier.cache_format, modifier.filepath, modifier.frame_start = kind, str(path), 5
    for frame in bake.frames:
        studio.scene.frame_set(frame)
        np.testing.assert_allclose(studio.shown(cube), bake.positions("jelly", frame), atol=1e-6)
