import dataclasses
from dataclasses import replace

import numpy as np
import pytest

import pliant
from pliant import InputError, Keys
from pliant.bakes import motion
from pliant.bakes.steps import summarise
from tests.final_scenes import body, final
from tests.scenes import G, drop


def test_free_fall_peaks_at_its_known_speed_and_acceleration(tmp_path):
    scene = final(body("rigid", name="a\nb"), body("collider", location=(9, 0, 0)), frame_end=13)
    bake = pliant.bake(dataclasses.replace(scene, substeps=2), tmp_path)
    speed, acceleration = (report := bake.report(speed=4, acceleration=10)).peaks
    assert (speed.body, speed.quantity, speed.frame, speed.exceeds) == ("a\nb", "speed", 13, True)
    assert speed.value == pytest.approx(G * 11.5 / 24, rel=1e-3)  # Halfway through the last frame.
    assert (acceleration.value, acceleration.exceeds) == (pytest.approx(G, rel=1e-3), False)
    assert report.marks == [(13, "a\nb: speed 4.7 m/s")]
    assert report.lines()[-1] == r"Look at frame 13: a\nb: speed 4.7 m/s"
    assert (report.substeps, report.retries, report.limits) == (24, 0, {})
    assert report.bytes == sum(path.stat().st_size for path in tmp_path.glob("*-*"))
    assert report.seconds > report.stages["assembly"] > 0
    assert bake.report(speed=0, acceleration=0).marks == []
    with pytest.raises(InputError, match="speed threshold is -1"):
        bake.report(speed=-1)


@pytest.mark.parametrize("nodes_at_once", [1, 10**6])
def test_peaks_are_those_of_the_visible_vertices(tmp_path, monkeypatch, nodes_at_once):
    monkeypatch.setattr(motion, "_NODES_AT_ONCE", nodes_at_once)
    bake = pliant.bake(drop({"frame_start": -3, "frame_end": 20}), tmp_path)
    path = np.array([bake.positions("jelly", frame) for frame in bake.frames])
    for order, peak in zip((1, 2), bake.report().peaks, strict=True):
        sizes = np.linalg.norm(np.diff(path, order, axis=0), axis=2) * 24**order
        sample, vertex = np.unravel_index(sizes.argmax(), sizes.shape)
        assert (peak.frame, peak.vertex) == (-3 + sample + order, vertex)
        assert peak.value == pytest.approx(sizes.max())


def test_limits_and_yielding_are_marked_once_for_each_run_of_frames(tmp_path):
    path = Keys([(1, (0, 0, 0.35)), (3, (0, 0, 0.05))])
    press = body("collider", name="press", shape="box", scale=(1, 1, 0.1), location=path)
    scene = final(body("rigid", location=(0, 0, 0.101)), press, ground=True, frame_end=5)
    with pytest.warns(pliant.PliantWarning, match="fell behind"):
        marks = pliant.bake(scene, tmp_path).report().marks
    assert (2, "press: fell behind its animation, until frame 5") in marks

    hasty = replace(drop(), solver="final", accuracy="custom", early_exit=1, frame_end=9)
    bake = pliant.bake(hasty, tmp_path)
    hit = [step["frame"] for step in bake.steps() if "early exit" in step["limits"]]
    assert bake.report().limits["early exit"] == len(hit) > 0
    assert hit[0] in [frame for frame, text in bake.report().marks if "(early exit)" in text]


def test_a_gap_starts_a_new_event():
    step = {"bodies": [0], "limits": [], "yielded": [], "seconds": {}, "solved": False}
    step |= {"newton_iterations": 3, "linear_iterations": 5}
    summary = summarise(step | {"frame": frame} for frame in (2, 2, 3, 5))
    assert [(e["what"], e["frames"]) for e in summary["events"]] == [
        ("retry", [2, 3]),
        ("retry", [5, 5]),
    ]
    assert summary["counts"]["retries"] == 4


def test_a_rigid_body_adds_under_100_bytes_a_frame_beside_its_readings(tmp_path):
    brick = body("rigid", location=(0, 0, 0.3), rotation=(20, 30, 0), air_drag=2)
    scene, sizes = final(brick, ground=True, gravity=(7, 5, -7)), []
    for end in (20, 120):
        pliant.bake(replace(scene, frame_end=end), tmp_path, resume=True)
        readings = next(tmp_path.glob("readings-*")).stat().st_size
        sizes.append((sum(path.stat().st_size for path in tmp_path.rglob("*")), readings))
    whole, readings = ((after - before) / 100 for before, after in zip(*sizes, strict=True))
    assert 48 < whole - readings < 100 and readings < 450
