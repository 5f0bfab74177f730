"""What all three formats take from a bake."""

import numpy as np
import pytest

import pliant
from pliant.bakes.interchange.normals import corner_normals
from pliant.bakes.interchange.tracks import Track
from pliant.geometry.components import components
from tests.final_scenes import body, final
from tests.interchange import DEFORMING, FIRST, LAST, POSED, STILL, baked, corners, every_kind
from tests.scenes import ball, box


def placed(track, index):
    matrix = track.poses.matrices()[index]
    return track.shape(track.bake.frames[0]) @ matrix[:3, :3].T + matrix[:3, 3]


def test_each_body_has_the_least_motion_that_holds_it(shot):
    tracks = [Track(shot, name) for name in shot.bodies]
    assert tuple(track.name for track in tracks if track.deforms) == DEFORMING
    assert tuple(track.name for track in tracks if track.poses.are_animated) == POSED
    assert tuple(track.name for track in tracks if not track.moves) == STILL
    assert [track.name for track in tracks if track.poses.are_scaled] == ["paddle"]


def test_a_rigid_body_keeps_the_origin_and_axes_of_its_mesh(shot):
    track, own = Track(shot, "brick"), box((0.4, 0.3, 0.2)).vertices + np.array([0.1, 0, 0])
    assert track.shape(FIRST) == pytest.approx(own, abs=1e-6)
    assert track.poses.matrices()[-1] == pytest.approx(shot.transform("brick", LAST), abs=1e-5)


def test_a_bake_with_no_readings_is_posed_from_its_nodes(tmp_path):
    bake = every_kind(tmp_path, readings=False)
    for name in POSED:
        track = Track(bake, name)
        assert not track.deforms
        assert placed(track, -1) == pytest.approx(bake.positions(name, LAST), abs=5e-6)


def test_a_spin_never_blends_the_long_way_round(shot):
    turns = Track(shot, "brick").poses.quaternions()
    assert (turns[1:] * turns[:-1]).sum(axis=1).min() > 0.5 and (turns @ turns[0]).min() < -0.9


@pytest.mark.parametrize("solver", ["live", "final"])
def test_a_thin_plate_that_tumbles_far_and_lands_is_still_posed(tmp_path, solver):
    motion = {"velocity": (200, 0, -3), "angular_velocity": (300, 200, 0), "location": (0, 0, 0.5)}
    plate = body("rigid", box((0.2, 0.1, 0.002)), **motion)
    bake = baked(final(plate, solver=solver, ground=True, frame_end=8), tmp_path)
    track = Track(bake, "it")
    assert not track.deforms and placed(track, -1) == pytest.approx(
        bake.positions("it", 8), abs=2e-5
    )


def test_a_body_that_could_move_and_does_not_is_still(tmp_path):
    bodies = body("rigid", name="brick"), body("cloth", name="flag", location=(0, 0, 2))
    bake = baked(final(*bodies, solver="live", gravity=(0, 0, 0), frame_end=3), tmp_path)
    assert [entry["samples"] for entry in bake.manifest["bodies"]] == [3, 3]
    assert not any(Track(bake, name).moves for name in bake.bodies)


def test_torn_cloth_is_joined_wherever_it_never_parts(torn):
    track = Track(torn, "cloth")
    assert len(torn.embedding("cloth")) == 144 and 35 < len(track.vertices) < 50
    assert np.array_equal(track.vertices[:35], np.arange(35))
    assert len(set(components(track.triangles, len(track.vertices)))) == 2
    for frame in torn.frames:
        assert np.array_equal(
            track.positions(frame)[track.triangles], corners(torn, "cloth", frame)
        )


def test_painted_radii_are_not_lost_in_silence(tmp_path):
    rope = body("rod", radius_weights=[(0, 1.0), (8, 0.5)])
    with pytest.warns(pliant.PliantWarning, match="it: a bake does not hold radius_weights"):
        Track(baked(final(rope, solver="live", frame_end=1), tmp_path), "it")


def test_a_box_is_shaded_flat_and_a_ball_round():
    assert set(abs(corner_normals(box().vertices, box().triangles)).ravel()) == {0, 1}
    mesh = ball(1, 8)
    outward = mesh.vertices[mesh.triangles.ravel()]
    assert corner_normals(mesh.vertices, mesh.triangles) == pytest.approx(outward, abs=0.06)
