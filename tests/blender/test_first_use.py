"""Prepare and play, with no setting touched."""

import numpy as np
import pytest

from tests.blender.figures import buttons


def press_prepare(studio):
    """With what the sidebar's button passes."""
    button = buttons(studio, studio.bpy.context.object, "ui.panels")["pliant.prepare"]
    assert studio.bpy.ops.pliant.prepare(**vars(button)) == {"FINISHED"}


@pytest.fixture
def fresh(studio):
    studio.scene.property_unset("pliant")
    return studio


def test_a_body_that_is_small_shows_its_true_stiffness(fresh):
    obj = fresh.add("monkey", size=0.03, location=(0, 0, 0.15), resolution=None)
    press_prepare(fresh)
    estimate = fresh.adapter("bodies.estimates").estimate(fresh.scene, obj)
    assert not (obj.pliant.is_property_set("resolution") or estimate.message or fresh.said(obj))


def spread(points):
    """Along the principal axes, so that turning does not change it."""
    return np.linalg.svd(points - points.mean(axis=0), compute_uv=False)


@pytest.mark.parametrize(
    ("shape", "size", "height", "squash", "slump"),
    [
        ("cube", 2, 0, (0.25, 0.5), 0.2),
        ("cube", 0.1, 0, (0.02, 0.2), 0.02),
        ("monkey", 0.073, 0.15, (0.02, 0.3), 0.03),  # 10 cm from ear to ear.
    ],
)
def test_a_body_falls_squashes_and_recovers(fresh, shape, size, height, squash, slump):
    obj = fresh.add(shape, size=size, location=(0, 0, height), resolution=None)
    rest = fresh.modelled(obj)
    press_prepare(fresh)
    floor, spreads, gaps = fresh.scene.pliant.ground_height, [], []
    assert floor == pytest.approx(0 if height else -size)
    assert not obj.pliant.is_property_set("resolution")
    for frame in range(1, 49):
        fresh.scene.frame_set(frame)
        spreads.append(spread(shown := fresh.shown(obj)) / spread(rest))
        gaps.append((shown[:, 2].min() - floor) / size)
    assert gaps[0] > 0.4 and -0.02 < min(gaps) < 0.01
    assert squash[0] < 1 - np.min(spreads) < squash[1] and np.max(spreads) < 1.2
    assert np.mean(spreads[-24:], axis=0) == pytest.approx(1, abs=slump)
    assert not fresh.said(obj)


def test_a_script_gets_no_value_that_it_did_not_ask_for(fresh):
    toy = fresh.prepare(fresh.add("monkey", size=0.073, resolution=None))
    assert not fresh.scene.pliant.ground and not toy.pliant.resolution
    press_prepare(fresh)  # Nor does what has been prepared before.
    assert not fresh.scene.pliant.ground and not toy.pliant.resolution


@pytest.mark.parametrize(
    "change",
    [
        lambda studio, _: setattr(studio.scene.pliant, "ground", False),
        lambda studio, _: setattr(studio.scene, "use_gravity", False),
        lambda studio, _: studio.body("COLLIDER", "plane"),
        lambda _, obj: setattr(obj.pliant, "kind", "CLOTH"),
        lambda _, obj: setattr(obj.pliant, "attach_stiffness", 0.5),
        lambda _, obj: setattr(obj.pliant, "pin_group", obj.vertex_groups.new().name),
    ],
    ids=["turned off", "weightless", "collider", "cloth", "rigged", "pinned"],
)
def test_no_ground_is_laid_where_the_user_has_other_plans(fresh, change):
    change(fresh, obj := fresh.add())
    fresh.select(obj)
    press_prepare(fresh)
    assert not fresh.scene.pliant.ground
