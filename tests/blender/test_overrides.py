"""A linked body plays, and its library overrides are bodies of their own."""

import pytest
from numpy.testing import assert_allclose

from tests.blender import figures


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


def overridden(studio, asset, **options):
    """Blender 5 overrides only a collection that is in the scene."""
    children = studio.scene.collection.children
    children.link(asset)
    made = asset.override_hierarchy_create(studio.scene, studio.bpy.context.view_layer, **options)
    if asset in children[:]:
        children.unlink(asset)
    return made


def override(studio, asset, location):
    (obj,) = overridden(studio, asset, do_fully_editable=True).objects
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


def character(studio, path, prepared):
    """A limb on a keyed rig, in a linked collection. Returns that, and what the rig shows."""
    figures.stage(studio, 8, gravity=False)
    rig = figures.arm(studio)
    figures.bend(studio, rig, {1: 0, 7: 1})
    limb = figures.skin(studio, figures.bar(studio, "Limb"), rig)
    (wanted,) = figures.animated(studio, limb)
    if prepared:
        limb.pliant.attach_stiffness = 0.8
        studio.prepare(limb)
    asset = studio.bpy.data.collections.new("Asset")
    asset.use_fake_user = True
    for obj in (rig, limb):
        asset.objects.link(obj)
    studio.save(path)
    studio.bpy.ops.wm.read_homefile(use_empty=True)
    figures.stage(studio, 8, gravity=False)
    with studio.bpy.data.libraries.load(str(path), link=True) as (_, linked):
        linked.collections = ["Asset"]
    return linked.collections[0], wanted


def assert_baked_and_saved(studio, tmp_path, wanted):
    studio.save(tmp_path / "shot.blend")
    bake = studio.bake()
    studio.open(studio.save(tmp_path / "shot.blend"))
    assert sorted(obj.name for obj in studio.scene.objects) == ["Arm", "Limb"]
    limb = studio.scene.objects["Limb"]
    assert limb.override_library and limb.modifiers.keys() == ["Armature", "Pliant"]
    assert not studio.stale and studio.bpy.ops.pliant.validate() == {"FINISHED"}
    studio.assert_plays(bake, "Limb", 8, limb)
    assert (
        1e-3 < figures.gap(studio.shown(limb), wanted[-1]) < figures.gap(wanted[0], wanted[-1]) / 5
    )
    return limb


@pytest.mark.parametrize("how", ["collection", "objects", "override"])
def test_a_character_that_its_library_prepared_is_baked(studio, tmp_path, how):
    asset, wanted = character(studio, tmp_path / "library.blend", prepared=True)
    before = (tmp_path / "library.blend").read_bytes()
    if how == "collection":
        studio.scene.collection.children.link(asset)
    elif how == "override":
        overridden(studio, asset)
    for obj in asset.objects if how == "objects" else ():
        studio.scene.collection.objects.link(obj)
    limb = assert_baked_and_saved(studio, tmp_path, wanted)
    studio.bpy.ops.pliant.detach()
    studio.replay(8)
    assert_allclose(studio.shown(limb), studio.run.simulation.positions("Limb"), atol=1e-5)
    assert (tmp_path / "library.blend").read_bytes() == before


def test_a_plain_linked_character_keeps_settings_of_its_own_until_remove(studio, tmp_path):
    asset, wanted = character(studio, tmp_path / "library.blend", prepared=False)
    studio.scene.collection.children.link(asset)
    studio.prepare(asset.objects["Limb"])
    limb = studio.bpy.context.object
    limb.pliant.attach_stiffness, limb.pliant.young = 0.8, 7e4
    limb.pliant.more_pin_groups.add()
    limb = assert_baked_and_saved(studio, tmp_path, wanted)
    assert limb.pliant.young == 7e4 and len(limb.pliant.more_pin_groups) == 1
    studio.select(limb)
    studio.bpy.ops.pliant.remove()
    studio.open(studio.save(tmp_path / "shot.blend"))
    limb = studio.scene.objects["Limb"]
    assert limb.modifiers.keys() == ["Armature"] and not limb.pliant.attach_stiffness
