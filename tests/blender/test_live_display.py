"""What Blender is spared on each frame of Live changes nothing that it shows."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.blender import test_overrides, test_views
from tests.blender.bare_blender import rendered_without_extension
from tests.release.archives import unpack


def tree_of(obj):
    return obj.modifiers["Pliant"].node_group


def samples(obj):
    return sum(node.type == "SAMPLE_INDEX" for node in tree_of(obj).nodes)


def assert_shows_its_run(studio, obj):
    assert_allclose(studio.shown(obj), studio.run.simulation.positions(obj.name_full), atol=1e-5)


@pytest.fixture
def ball(studio):
    obj = studio.add("ico_sphere", "Ball", (1, 2, 1.6), rotation=(0.3, 0.2, 0.1))
    obj.scale = (1, -0.7, 1.2)
    return studio.prepare(obj)


def test_only_a_small_mesh_is_ready_made_whatever_it_was_before(studio, ball):
    coarse = ball.data
    fine = studio.add("ico_sphere", subdivisions=6, location=(9, 0, 0)).data
    other = studio.add("ico_sphere", subdivisions=3, location=(9, 0, 0)).data
    for mesh, resolution, wanted in (
        (coarse, 0.5, 1),
        (fine, 0.5, 12),
        (coarse, 0.5, 1),
        (coarse, 0.4, 1),
        (other, 0.4, 1),
    ):
        studio.scene.frame_set(1)
        ball.data, ball.pliant.resolution = mesh, resolution
        for frame in (2, 3):
            studio.play(frame)
            assert_shows_its_run(studio, ball)
        assert samples(ball) == wanted


@pytest.mark.parametrize("comes_first", [False, True])
def test_a_view_shows_the_stretch_whenever_it_came(studio, ball, comes_first):
    studio.play(1 if comes_first else 2)
    ball.pliant.view.false_colour = True
    studio.bpy.context.view_layer.update()
    studio.play(12)
    assert_shows_its_run(studio, ball)
    wanted = studio.run.simulation.stretch("Ball")
    assert abs(wanted - 1).max() > 0.05
    assert_allclose(test_views.stretch(studio, ball), wanted, atol=1e-3)
    assert samples(ball) == (12 if comes_first else 1)


def test_a_cloth_that_becomes_able_to_tear_shows_its_run(studio):
    sheet = studio.prepare(studio.body("CLOTH", "grid", x_subdivisions=3, y_subdivisions=3))
    for sheet.pliant.fail_stretch in (0, 2, 0):
        studio.replay(4)
        wanted = studio.run.simulation.positions(sheet.name)[: len(sheet.data.vertices)]
        assert_allclose(studio.shown(sheet), wanted, atol=1e-5)
        assert (samples(sheet) == 1) == (not sheet.pliant.fail_stretch)


def test_a_saved_pose_renders_without_the_extension(studio, ball, tmp_path):
    studio.play(12)
    studio.save(tmp_path / "shot.blend")
    rendered = rendered_without_extension(tmp_path, 12)["Ball"]
    assert_allclose(rendered, studio.run.simulation.positions("Ball"), atol=1e-5)


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_tree_of_the_first_release_loses_its_sums_unless_edited(studio, tmp_path, is_edited):
    unpack("blender", tmp_path)
    studio.open(tmp_path / "live.blend")
    tree, lift = tree_of(jelly := studio["Jelly"]), (0, 0, 5 * is_edited)
    if is_edited:
        places = tree.nodes["Set Position.001"].inputs["Position"]
        build = studio.adapter("playback.node_tree").Builder(tree)
        tree.links.new(build.vector("ADD", places.links[0].from_socket, lift), places)
    studio.replay(4)
    lifted = studio.run.simulation.positions("Jelly") + np.array(jelly.matrix_world)[:3, :3] @ lift
    assert_allclose(studio.shown(jelly), lifted, atol=1e-5)
    assert samples(jelly) == (12 if is_edited else 1)


def test_a_linked_body_plays_though_its_library_was_saved_in_mid_run(studio, tmp_path, monkeypatch):
    prepare = studio.prepare
    monkeypatch.setattr(studio, "prepare", lambda obj: [prepare(obj), studio.play(3)][0])
    asset, _ = test_overrides.library(studio, tmp_path / "library.blend")
    studio.scene.collection.children.link(asset)
    assert samples(asset.objects[0]) == 1
    test_overrides.assert_each_plays_its_own(studio)


@pytest.mark.parametrize(("event", "delay"), [("frame_change_pre", 0), ("frame_change_post", 1)])
def test_a_setting_that_a_later_handler_makes_acts_as_soon_as_it_can(studio, event, delay):
    cube = studio.prepare(studio.add())

    def weigh(scene, *_):
        if scene.frame_current == 5:
            cube.pliant.gravity_scale = -1

    (handlers := getattr(studio.bpy.app.handlers, event)).append(weigh)
    try:
        studio.play(9)
    finally:
        handlers.remove(weigh)
    keys = studio.pliant.Keys([(4 + delay, 1), (5 + delay, -1)])
    assert_allclose(studio.shown(cube), studio.in_library(cube, 8, gravity_scale=keys), atol=1e-4)


def test_a_new_frame_goes_through_the_bodies_once(studio, ball, monkeypatch):
    studio.play(2)
    manager, shown = studio.adapter("live.manager"), []
    show = manager.show
    monkeypatch.setattr(manager, "show", lambda *given: shown.append(show(*given)))
    studio.play(5)
    assert len(shown) == 3
