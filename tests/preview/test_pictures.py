from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageSequence

import pliant
from pliant.preview.pictures import preview_frames, write_preview
from tests.scenes import WEIGHTLESS, ball, box, drop, scene, solid


def preview(scene, path, frame=None):
    """The frames as RGB arrays, and how long each shows, in milliseconds."""
    bake = pliant.bake(scene, path.parent / "bake")
    write_preview(bake, path, preview_frames(bake, path, frame), 96)
    with Image.open(path) as picture:
        frames = [
            (np.asarray(frame.convert("RGB"), int), frame.info.get("duration"))
            for frame in ImageSequence.Iterator(picture)
        ]
    return zip(*frames, strict=True)


def tinted(pixels, channel):
    """The rows and columns of pixels in which that colour leads."""
    return np.nonzero(pixels[..., channel] > np.delete(pixels, channel, 2).max(axis=2) + 25)


def test_a_ball_is_a_shaded_disc(tmp_path):
    (pixels,), _ = preview(scene(ball(), {"frame_end": 1}, resolution=0.5), tmp_path / "a.png")
    rows, columns = tinted(pixels, 0)
    assert pixels.shape == (72, 96, 3)
    assert (rows.mean(), columns.mean()) == pytest.approx((35.5, 47.5), abs=1)
    assert len(rows) == pytest.approx(np.pi / 4 * (np.ptp(rows) + 1) ** 2, rel=0.1)
    reds = pixels[rows, columns, 0]
    assert reds[rows < 30].mean() > reds[rows > 42].mean() + 20


@pytest.mark.parametrize("fps", [23.976, 60, 240])
def test_a_gif_shows_the_fall_at_its_true_rate(tmp_path, fps):
    count = round(fps / 2)
    falling = drop({"fps": fps, "frame_end": count}, location=(0, 0, 2.5), velocity=(0, 0, -1))
    frames, durations = preview(falling, tmp_path / "a.gif")
    assert sum(durations) == pytest.approx(1000 * count / fps, abs=21)
    assert min(durations) >= 20
    assert (np.diff([tinted(frame, 0)[0].mean() for frame in frames[::3]]) > 0).all()


def test_a_body_that_falls_for_ever_stays_in_view(tmp_path):
    frames, _ = preview(
        scene(ball(), {"fps": 2, "frame_end": 20}, resolution=0.5), tmp_path / "a.gif"
    )
    assert min(len(tinted(frame, 0)[0]) for frame in frames) > 300


def test_bodies_have_their_own_colours_and_x_runs_to_the_right(tmp_path):
    left = scene(world={**WEIGHTLESS, "frame_end": 3}, resolution=0.5)
    both = replace(left, bodies=[*left.bodies, solid(name="b", location=(2, 0, 0), fixed=True)])
    (pixels,), _ = preview(both, tmp_path / "a.PNG", frame=2)
    assert tinted(pixels, 0)[1].max() < tinted(pixels, 2)[1].min()


@pytest.mark.parametrize(("name", "frame", "cause"), [("a.jpg", 1, ".gif"), ("a.png", 13, "to 12")])
def test_a_refusal_keeps_the_old_picture(tmp_path, name, frame, cause):
    (tmp_path / name).write_text("old")
    with pytest.raises(pliant.InputError, match=cause):
        preview(drop(), tmp_path / name, frame)
    assert {path.name for path in tmp_path.iterdir()} == {"bake", name}
    assert (tmp_path / name).read_text() == "old"


@pytest.mark.parametrize(("pull", "channel"), [(-9.81, 0), (9.81, 2), (0, None)])
def test_false_colour_is_red_where_pulled_and_blue_where_squeezed(tmp_path, pull, channel):
    top = np.flatnonzero(box().vertices[:, 2] > 0)
    world = {"gravity": (0, 0, pull), "frame_end": 12}
    hung = scene(box(), world, resolution=0.25, young=2e5, poisson=0, pins=top, air_drag=20)
    bake, path = pliant.bake(hung, tmp_path / "bake"), tmp_path / "a.png"
    write_preview(bake, path, [12], 96, stretch=1.02)
    with Image.open(path) as picture:
        pixels = np.asarray(picture, int)
    assert [len(tinted(pixels, each)[0]) > 100 for each in (0, 2)] == [channel == 0, channel == 2]
    with pytest.raises(pliant.InputError, match="above 1"):
        write_preview(bake, path, [12], 96, stretch=1)
