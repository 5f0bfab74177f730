import json
import os
import shutil
import subprocess
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import pliant
from pliant import InputError, Keys, bake, open_bake
from pliant.bakes import recording, resuming
from pliant.bakes.freeing import free
from pliant.bakes.resuming import finished_frames
from pliant.solvers import simulation
from tests.baking import cut, final_scene, flip, interrupt, live_scene, outcome
from tests.final_scenes import body, final
from tests.scenes import contents, drop

pytestmark = pytest.mark.filterwarnings("ignore::pliant.PliantWarning")


def squeeze(frames):
    """The press yields on every frame from the third or so, and the bake names the first."""
    path = Keys([(1, (0, 0, 0.35)), (3, (0, 0, 0.05))])
    press = body("collider", name="press", shape="box", scale=(1, 1, 0.1), location=path)
    return final(body("rigid", location=(0, 0, 0.101)), press, ground=True, frame_end=frames)


def resumed(scene, folder):
    """The frames that had to be solved."""
    seen = []
    bake(scene, folder, resume=True, progress=seen.append)
    return seen


@pytest.mark.parametrize("scene", [live_scene(), final_scene(), squeeze(6)])
@pytest.mark.smoke
def test_a_resumed_bake_is_the_uninterrupted_one(tmp_path, scene):
    whole = bake(scene, tmp_path / "whole")
    interrupt(scene, tmp_path / "out", 1, resume=True)
    interrupt(scene, tmp_path / "out", 4, resume=True)
    with pytest.raises(InputError, match="not finished"):
        open_bake(tmp_path / "out")
    assert resumed(scene, tmp_path / "out") == list(scene.frames[4:])
    assert outcome(tmp_path / "out") == outcome(whole.folder)
    assert finished_frames(tmp_path / "out") is None


def test_a_bake_lists_the_warnings_that_it_gave(tmp_path):
    with warnings.catch_warnings(record=True) as given:
        warnings.simplefilter("always")
        baked = bake(live_scene(), tmp_path)
    assert baked.messages == [str(warning.message) for warning in given] != []


@pytest.mark.parametrize("make", [live_scene, final_scene])
def test_a_whole_bake_is_extended_or_kept_and_never_shortened(tmp_path, make):
    folder, expected = tmp_path / "out", outcome(bake(make(14), tmp_path / "whole").folder)
    bake(make(8), folder)
    interrupt(make(14), folder, 10, resume=True)
    assert open_bake(folder).frames == range(1, 9)
    assert resumed(make(14), folder) == [11, 12, 13, 14]
    assert outcome(folder) == expected
    before = contents(folder)
    assert (resumed(make(14), folder), contents(folder)) == ([], before)
    assert (resumed(make(8), folder), contents(folder)) == ([], before)


def test_a_lower_frame_end_loses_no_frame_of_a_bake_that_stopped(killed, tmp_path):
    assert resumed(drop({"frame_end": 6}), killed) == [6]
    assert outcome(killed) == outcome(bake(drop({"frame_end": 8}), tmp_path / "short").folder)
    interrupt(drop(), killed, 10, resume=True)
    assert resumed(drop({"frame_end": 8}), killed) == []
    assert resumed(drop(), killed) == [11, 12]


def test_a_longer_bake_takes_new_names_and_keeps_its_frames(tmp_path):
    bake(drop(), tmp_path / "out")
    assert resumed(drop({"frame_end": 6}, name="new"), tmp_path / "out") == []
    assert outcome(tmp_path / "out") == outcome(bake(drop(name="new"), tmp_path / "whole").folder)


@pytest.mark.parametrize("error", [1e-13, 1e-3])
def test_a_body_may_be_rounded_otherwise_but_not_built_otherwise(tmp_path, monkeypatch, error):
    def build(scene, fit, real=simulation.build_model):
        model = real(scene, fit)
        body = model.bodies[0]
        embedding = replace(body.embedding, weights=body.embedding.weights * (1 + error))
        form = replace(body.discrete, embedding=embedding)
        return replace(model, bodies=[replace(body, discrete=form)])

    interrupt(drop(), tmp_path, 10)
    monkeypatch.setattr(simulation, "build_model", build)
    if error < 1e-9:
        assert resumed(drop(), tmp_path) == [11, 12]
    else:
        with pytest.raises(InputError, match='"jelly" is built otherwise here'):
            resumed(drop(), tmp_path)
        assert finished_frames(tmp_path).frames[-1] == 10


def test_a_resumed_bake_takes_the_new_names(tmp_path):
    scene = final_scene(5)
    renamed = replace(scene, bodies=[replace(b, name=b.name.upper()) for b in scene.bodies])
    interrupt(scene, tmp_path / "out", 3)
    assert resumed(renamed, tmp_path / "out") == [4, 5]
    assert outcome(tmp_path / "out") == outcome(bake(renamed, tmp_path / "whole").folder)
    assert resumed(scene, tmp_path / "out") == []
    assert open_bake(tmp_path / "out").bodies[0] == "rope"


def test_another_scene_or_a_later_release_is_refused_and_nothing_is_lost(tmp_path, monkeypatch):
    interrupt(drop(), tmp_path, 4)
    before = contents(tmp_path)
    with pytest.raises(InputError, match=r'cannot resume: .* body "jelly": young is 100000, but'):
        bake(drop(young=1e5), tmp_path, resume=True)
    monkeypatch.setattr(resuming, "__version__", "0.0.9")
    with pytest.raises(InputError, match="9 may not continue it alike"):
        bake(drop(), tmp_path, resume=True)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("role", ["nodes", "checkpoint", "weights", "manifest"])
def test_nothing_is_built_on_a_damaged_bake(tmp_path, role):
    interrupt(drop(), tmp_path, 4)
    flip(path := next(tmp_path.glob(f"unfinished/{role}*")))
    with pytest.raises(InputError, match=f"cannot resume: .*{path.name} is damaged"):
        bake(drop(), tmp_path, resume=True)
    assert outcome(bake(drop(), tmp_path).folder)


def test_a_shorter_run_of_the_same_scene_does_not_displace_a_longer(tmp_path):
    interrupt(drop(), tmp_path, 9)
    interrupt(drop(), tmp_path, 3)
    assert finished_frames(tmp_path).frames == range(1, 10)
    interrupt(drop(young=1e5), tmp_path, 2)
    finished_frames(tmp_path).validate(drop(young=1e5))


def as_killed(folder, copy):
    """Windows lets nobody read a lock that is held."""
    shutil.copytree(folder, copy, ignore=shutil.ignore_patterns(".pliant-lock"))
    (copy / ".pliant-lock").touch()
    return copy


@pytest.fixture
def killed(tmp_path, monkeypatch):
    """As a kill after frame 8 leaves a folder, with a checkpoint at frame 5."""
    append, folder = recording.Recording.append, tmp_path / "killed"

    def spy(self):
        append(self)
        if self.count == 5:
            self.checkpoint()
        if self.count == 8:
            as_killed(tmp_path / "whole", folder)

    with monkeypatch.context() as patch:
        patch.setattr(recording, "CHECKPOINT_SECONDS", 1e9)
        patch.setattr(recording.Recording, "append", spy)
        bake(drop(), tmp_path / "whole")
    return folder


@pytest.mark.parametrize(
    ("name", "damage", "last", "first_solved"),
    [
        ("0.pc2", lambda _: None, 8, 6),
        ("0.pc2", lambda path: path.write_bytes(path.read_bytes() + b"torn"), 8, 6),
        ("0.pc2", cut, 7, 6),
        ("0.pc2", lambda path: flip(path, 0.8), 6, 6),
        ("0.pc2", lambda path: flip(path, 0.3), 2, 1),
        ("journal.jsonl", cut, 7, 6),
        ("journal.jsonl", lambda path: flip(path, 0.95), 7, 6),
        ("checkpoint.npz", flip, 8, 1),
        ("checkpoint.npz", cut, 8, 1),
        ("plan.json", flip, None, 1),
        ("weights*", flip, None, 1),
    ],
)
def test_only_sound_frames_outlive_a_kill(killed, name, damage, last, first_solved):
    damage(next(killed.glob(f".pliant-partial/{name}")))
    kept, whole = finished_frames(killed), open_bake(killed.with_name("whole"))
    assert (kept and kept.frames[-1]) == last
    if kept:
        kept.validate(drop())
        assert np.array_equal(kept.positions("jelly", last), whole.positions("jelly", last))
    assert resumed(drop(), killed)[0] == first_solved
    assert outcome(killed) == outcome(whole.folder)


def test_a_newer_release_s_bake_in_progress_is_left_alone(killed):
    plan = killed / ".pliant-partial" / "plan.json"
    plan.write_text(json.dumps(json.loads(plan.read_text()) | {"version": 2}))
    with pytest.raises(InputError, match="Update Pliant"):
        bake(drop(), killed)
    assert plan.exists()


@pytest.mark.parametrize("links", [True, False], ids=["links", "no links"])
def test_a_kill_between_any_two_changes_to_the_folder_loses_nothing(
    killed, tmp_path, monkeypatch, links
):
    """Copies the folder before each flush, link, rename and delete that a resume makes."""
    last_good = bake(drop(young=1e5), tmp_path / "old").folder
    shutil.copytree(last_good, killed, dirs_exist_ok=True)
    copies = []

    def copying(change):
        def changed(*arguments, **options):
            copies.append(as_killed(killed, tmp_path / f"copy-{len(copies)}"))
            return change(*arguments, **options)

        return changed

    def unsupported(*_):
        raise PermissionError

    with monkeypatch.context() as patch:
        for name in ("replace", "unlink", "rmdir"):
            patch.setattr(Path, name, copying(getattr(Path, name)))
        patch.setattr(os, "link", copying(os.link if links else unsupported))
        patch.setattr(os, "fsync", copying(os.fsync))
        bake(drop(), killed, resume=True)
    assert len(copies) > 40
    expected = outcome(tmp_path / "whole")
    for copy in copies[:: 1 if links else 3]:
        open_bake(copy).validate()
        assert open_bake(copy).frames == range(1, 13)
        free(other := shutil.copytree(copy, tmp_path / "other"))
        assert not other.exists()
        assert len(resumed(drop(), copy)) <= 7
        assert outcome(copy) == expected


def test_a_fast_bake_is_not_held_up_by_checkpoints(tmp_path, monkeypatch):
    written, write = [], recording.write_checkpoint
    monkeypatch.setattr(recording, "write_checkpoint", lambda *a: written.append(write(*a)))
    seconds = bake(drop({"frame_end": 300}), tmp_path).manifest["seconds"]["solve"]
    assert 1 <= len(written) <= seconds + 2


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    command = ["mount", "-t", "tmpfs", "-o", "size=400k", "tmpfs", disk]
    if not shutil.which("mount") or subprocess.run(command, capture_output=True).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    yield disk
    subprocess.run(["umount", disk], check=True)


def test_a_really_full_disk_leaves_playable_frames(small_disk, tmp_path):
    scene, folder, seen = drop({"frame_end": 300}), small_disk / "out", []
    bake(drop(young=1e5), folder)
    last_good = contents(folder)
    with pytest.raises(InputError, match="No space left"):
        bake(scene, folder, progress=seen.append)
    assert last_good.items() <= contents(folder).items()
    assert finished_frames(folder).frames[-1] >= seen[-1] > 20
    pliant.bake(scene, moved := shutil.copytree(folder, tmp_path / "moved"), resume=True)
    assert outcome(moved) == outcome(bake(scene, tmp_path / "whole").folder)
