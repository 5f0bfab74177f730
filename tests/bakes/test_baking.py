import errno
import gc
import hashlib
import json
import sys
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import pliant
from pliant import InputError, SolveError, bake, open_bake
from pliant.bakes import recording
from pliant.bakes.resuming import finished_frames
from pliant.scene.fingerprint import fingerprint
from pliant.solvers.live.solver import LiveSolver
from tests.scenes import ball, contents, drop, solid, track


@pytest.fixture(params=["new", "empty", "baked"])
def target(request, tmp_path):
    """Each state in which a bake may find its folder."""
    folder = tmp_path / "shots" / "out"
    if request.param == "empty":
        folder.mkdir(parents=True)
    if request.param == "baked":
        bake(drop(young=1e5), folder)
    return folder


def test_a_bake_holds_what_the_simulation_shows(target):
    far = drop({"frame_start": 1001, "frame_end": 1012}, location=(5000, 0, 0.8))
    wall = solid(ball(), "../wall: é", fixed=True, resolution=0.3)
    scene, seen = replace(far, bodies=[*far.bodies, wall]), []
    bake(scene, target, progress=seen.append)
    target = target.rename(target.with_name("moved"))

    baked, live = open_bake(target), pliant.Simulation(scene)
    assert seen == list(baked.frames) == list(range(1001, 1013))
    assert baked.bodies == ["jelly", "../wall: é"]
    expected = np.array([live.positions("jelly"), *track(live, 11)])
    stored = np.array([baked.positions("jelly", frame) for frame in baked.frames])
    assert abs(stored - expected).max() < 1e-6
    assert baked.positions(wall.name, 1012) == pytest.approx(wall.mesh.vertices, abs=1e-6)
    assert np.array_equal(baked.triangles(wall.name), wall.mesh.triangles)
    assert [body["samples"] for body in baked.manifest["bodies"]] == [12, 1]
    assert baked.manifest["fingerprint"] == fingerprint(scene)
    listed = {name: entry["sha256"] for name, entry in baked.manifest["files"].items()}
    found = {str(name): hashlib.sha256(data).hexdigest() for name, data in contents(target).items()}
    assert found.pop("manifest.json")
    assert found == listed


def test_ctrl_c_keeps_the_finished_frames_and_the_last_bake(target, tmp_path):
    def interrupt(frame):
        if frame == 5:
            raise KeyboardInterrupt

    before = contents(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        bake(drop(), target, progress=interrupt)
    assert before.items() <= contents(tmp_path).items()
    kept = finished_frames(target)
    assert (kept.frames, kept.is_complete) == (range(1, 6), False)
    assert not list(tmp_path.rglob(".*"))


def test_a_refused_scene_changes_nothing(target, tmp_path):
    before = contents(tmp_path)
    with pytest.raises(InputError, match="node_budget"):
        bake(drop(resolution=1e-6), target)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("during", ["a frame", "the rest data"])
def test_a_disk_that_is_full_from_the_start_changes_nothing(target, tmp_path, monkeypatch, during):
    def full(*_args, **_options):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = contents(tmp_path)
    place = (recording.pc2, "sample_bytes") if during == "a frame" else (np, "save")
    monkeypatch.setattr(*place, full)
    with pytest.raises(InputError, match=r"out: .*No space left"):
        bake(drop(), target)
    assert contents(tmp_path) == before


def test_a_full_disk_while_publishing_loses_no_frame(target, tmp_path, monkeypatch):
    def move(source, destination, real=Path.replace):
        if destination.name == "manifest.json":
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(source, destination)

    before, seen = contents(tmp_path), []
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", move)
        with pytest.raises(InputError, match=r"out: .*No space left"):
            bake(drop(), target)
    assert before.items() <= contents(tmp_path).items()
    bake(drop(), target, resume=True, progress=seen.append).validate(drop())
    assert (seen, open_bake(target).frames) == ([], range(1, 13))


@pytest.fixture
def failing_after_frame_5(monkeypatch):
    step = LiveSolver.step

    def fail(solver, inputs):
        if solver.frame == 5 and solver.model.scene.frame_end == 20:
            raise SolveError("It blew up.")
        step(solver, inputs)

    monkeypatch.setattr(LiveSolver, "step", fail)
    return drop({"frame_end": 20})


def test_a_failed_solve_keeps_its_frames_and_the_last_good_bake(target, failing_after_frame_5):
    before = contents(target)
    kept = target / "unfinished" if before else target
    with pytest.raises(SolveError) as failure:
        bake(failing_after_frame_5, target)
    assert str(failure.value) == f"It blew up. Frames 1 to 5 are in {kept}."
    assert before.items() <= contents(target).items()
    assert open_bake(kept).frames == range(1, 6)
    assert open_bake(kept).manifest["failure"] == "It blew up."


def test_the_frames_of_a_failure_never_outlive_a_later_bake(tmp_path, failing_after_frame_5):
    bake(drop(), tmp_path)
    with pytest.raises(SolveError):
        bake(failing_after_frame_5, tmp_path)
    bake(drop(), tmp_path)
    assert not (tmp_path / "unfinished").exists()


def test_foreign_files_survive(tmp_path):
    (tmp_path / "Thumbs.db").write_text("a file browser's")
    bake(drop(), tmp_path)
    (tmp_path / "unfinished").mkdir()
    mine = {Path(name): b"mine" for name in ("notes.txt", "nodes.pc2", "unfinished/edit.mov")}
    for name, data in mine.items():
        (tmp_path / name).write_bytes(data)
    bake(drop(resolution=0.5), tmp_path)
    assert mine.items() <= contents(tmp_path).items()


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("out", "mine", "this is a file"),
        ("out/notes.txt", "mine", "holds other files"),
        ("out/manifest.json", '{"name": "a web app"}', "not Pliant's"),
        ("out/manifest.json", json.dumps({"format": "pliant-bake", "version": 2}), "Update Pliant"),
    ],
)
def test_a_place_that_is_not_ours_is_left_alone(tmp_path, name, text, cause):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text(text)
    before = contents(tmp_path)
    with pytest.raises(InputError, match=cause):
        bake(drop(), tmp_path / "out")
    assert contents(tmp_path) == before


def test_frames_are_not_kept_in_memory(tmp_path):
    def held_at(frame):
        gc.collect()  # It also empties the free lists, which fill for a few hundred frames.
        sys._clear_type_cache()  # So does this, with the names that Numba looks up.
        held[frame] = tracemalloc.get_traced_memory()[0]

    held = dict.fromkeys(range(1, 61))
    tracemalloc.start()
    try:
        baked = bake(drop({"frame_end": 60}, resolution=0.07), tmp_path, progress=held_at)
    finally:
        tracemalloc.stop()
    assert held[60] - held[10] < baked.nodes("jelly", 1).nbytes
