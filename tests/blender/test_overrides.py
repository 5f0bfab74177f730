"""A linked body plays, and its library overrides are bodies of their own."""

import pytest
from numpy.testing import assert_allclose


def library(studio, path, baked=False):
    studio.scene.frame_end = 8
    asset = studio.bpy.data.collections.new("Asset")
    asset.objects.link(studio.prepare(studio.add(name="Jelly")))
    asset.use_fake_user = True
    studio.save(path)
    bake = baked and studio.bake()
    studio.save(path)
    studio.bpy.ops.wm.read_homefile(use_empty=True)
    studio.scene.pliant.ground = True
    with studio.bpy.data.libraries.load(str(path), link=True) as (_, linked):
        linked.collections = ["Asset"]
    return linked.collections[0], bake


def override(studio, asset, location):
    layer = studio.bpy.context.view_layer
    (obj,) = asset.override_hierarchy_create(studio.scene, layer, do_fully_editable=True).objects
    obj.location = location
    return obj


def assert_each_plays_its_own(studio):
    studio.replay(7)
    for obj in studio.scene.objects:
        assert_allclose(studio.shown(obj), studio.in_library(obj, 6), atol=1e-5)


@pytest.mark.parametrize("with_original", [False, True])
def test_each_override_plays_its_own_simulation(studio, tmp_path, with_original):
    asset, _ = library(studio, tmp_path / "library.blend")
    for location in ((5, 0, 1.2), (-5, 0, 8)):
        override(studio, asset, location)
    if with_original:
        studio.scene.collection.children.link(asset)
    assert len(studio.scene.objects) == 2 + with_original
    assert_each_plays_its_own(studio)
    studio.open(studio.save(tmp_path / "shot.blend"))
    census = studio.census()
    assert_each_plays_its_own(studio)
    studio.bpy.data.libraries[0].reload()
    assert_each_plays_its_own(studio)
    studio.open(studio.save(tmp_path / "shot.blend"))
    assert studio.census() == census


def test_a_linked_bake_plays_on_the_first_override_alone(studio, tmp_path):
    asset, bake = library(studio, tmp_path / "library.blend", baked=True)
    names = [override(studio, asset, place).name for place in ((0, 0, 3), (5, 0, 1.2))]
    for _ in range(2):
        first, second = (studio.bpy.data.objects[name, None] for name in names)
        studio.replay(7)
        assert_allclose(studio.shown(first), bake.positions("Jelly", 7), atol=1e-5)
        assert_allclose(studio.shown(second), studio.in_library(second, 6), atol=1e-5)
        studio.open(studio.save(tmp_path / "shot.blend"))
