"""Whatever stops a bake, the last good one stays attached and no worker is left behind."""

import contextlib
import ctypes
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's limits and /proc")


class Shot:
    """A saved scene that has a short good bake, and whose next bake is longer."""

    def __init__(self, studio, path):
        self.studio, self.jobs, self.path = studio, studio.adapter("bake.jobs"), path
        studio.open(path)
        self.good = studio.attached

    def start(self, until=3, resume=False):
        """As the Bake button does, and then waits for a frame."""
        shelf = self.studio.adapter("bake.unused_bakes")
        self.jobs.start(self.studio.scene, shelf.interrupted() if resume else None)
        job = self.jobs.running.job
        _wait(lambda: (job.frame or 0) >= until or job.poll())
        return job

    def finish(self):
        """As the timer does in a window. Returns what the panel then says."""
        _wait(lambda: self.jobs.poll() is None)
        return " ".join(self.jobs.outcomes[self.studio.scene.session_uid][1])

    def assert_unharmed(self, pid=None):
        assert pid is None or _is_gone(pid)
        assert self.jobs.running is None and self.studio.attached.folder == self.good.folder
        self.studio.assert_plays(self.good, "Cube", 4)
        assert self.studio.bpy.ops.pliant.validate() == {"FINISHED"}


def _wait(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def _is_gone(pid):
    """An orphan stays a zombie where nothing reaps it."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


def _nodes(bake):
    return [bake.nodes_file(name).read_bytes() for name in bake.bodies]


@pytest.fixture(scope="module")
def baked_file(tmp_path_factory, new_studio):
    studio = new_studio()
    studio.scene.frame_end = 4
    studio.body("SOLID", location=(0, 0, 1.2), resolution=0.25)
    studio.save(path := tmp_path_factory.mktemp("baked") / "shot.blend")
    studio.bake()
    studio.scene.frame_end = 5000
    return studio.save(path)


@pytest.fixture
def shot(baked_file, studio, tmp_path):
    made = Shot(studio, shutil.copytree(baked_file.parent, tmp_path / "copy") / baked_file.name)
    yield made
    made.jobs.stop()


def test_ten_kills_lose_nothing_and_the_resumed_bake_is_the_same(shot, studio):
    studio["Cube"].location.y = -3
    studio.every_kind(last=4)
    studio["Cube"].pliant.resolution = 1
    shot.good = studio.bake()
    studio.scene.frame_end = 70
    chance = random.Random(4)
    moments = [0, *sorted(chance.sample(range(1, 45), 9))]  # The first is before any frame.
    for count, frame in enumerate(moments):
        job = shot.start(frame, resume=count > 0)
        time.sleep(chance.uniform(0, 0.02 if frame else 0.3))
        os.kill(job.pid, signal.SIGKILL)
        assert "was killed" in shot.finish()
        shot.assert_unharmed(job.pid)
    studio.bpy.ops.pliant.resume()
    resumed = studio.attached
    assert resumed.folder == job.folder and resumed.frames == range(1, 71)
    assert _nodes(resumed) == _nodes(studio.bake())


def test_a_cancelled_bakes_frames_play_and_it_resumes(shot, studio):
    ops, job = studio.bpy.ops.pliant, shot.start(until=6)
    assert not ops.bake.poll() and not ops.free.poll()
    ops.cancel()
    shot.assert_unharmed(job.pid)
    ops.play_finished()
    part = studio.attached
    studio.assert_plays(part, "Cube", 6)
    with pytest.raises(RuntimeError, match="interrupted"):
        ops.validate()
    studio.adapter("bake.validate").require_valid(studio.scene, range(2, 7))
    studio.scene.frame_end = part.frames[-1] + 5
    ops.resume()
    resumed = studio.attached
    part.validate()  # An undo step may still play it.
    assert resumed.is_complete and _nodes(resumed) == _nodes(studio.bake())


def test_a_full_disk_is_reported_and_the_bake_resumes(shot, studio):
    import resource

    job = shot.start(until=0)
    resource.prlimit(job.pid, resource.RLIMIT_FSIZE, (200_000, 200_000))
    assert "cannot be written" in shot.finish() and 5 < job.frame < 40
    shot.assert_unharmed(job.pid)
    studio.scene.frame_end = 40
    studio.bpy.ops.pliant.resume()
    assert _nodes(studio.attached) == _nodes(studio.bake())


@contextlib.contextmanager
def _read_only(folder):
    """Root ignores a folder's mode, so this thread puts its capabilities aside meanwhile."""
    libc, header = ctypes.CDLL(None), (ctypes.c_uint32 * 2)(0x20080522, 0)
    held = (ctypes.c_uint32 * 6)()  # Effective, permitted and inheritable, twice.
    assert libc.capget(header, held) == 0
    assert libc.capset(header, (ctypes.c_uint32 * 6)(0, *held[1:3], 0, *held[4:])) == 0
    folder.chmod(0o555)
    try:
        yield
    finally:
        folder.chmod(0o755)
        libc.capset(header, held)


def test_a_read_only_folder_is_named(shot, studio):
    with _read_only(shot.good.folder.parent), pytest.raises(RuntimeError) as refusal:
        studio.bake()
    assert "shot_pliant" in str(refusal.value) and "Permission denied" in str(refusal.value)
    shot.assert_unharmed()


def test_loading_another_file_ends_the_worker(shot, studio):
    job = shot.start()
    studio.bpy.ops.wm.read_homefile(use_empty=True)
    assert _is_gone(job.pid) and not studio.adapter("bake.unused_bakes").interrupted()
    studio.open(shot.path)
    shot.assert_unharmed()
    assert studio.adapter("bake.unused_bakes").interrupted() == job.folder


_BAKING = """
import importlib, os, sys, time, bpy, addon_utils
name = "bl_ext.user_default.pliant"
addon_utils.enable(name, default_set=True)
bpy.ops.wm.open_mainfile(filepath=sys.argv[1])
jobs = importlib.import_module(name + ".bake.jobs")
jobs.start(bpy.context.scene)
job = jobs.running.job
while (job.frame or 0) < 3 and not job.poll():
    time.sleep(0.01)
print("worker", job.pid, flush=True)
if sys.argv[2] == "killed":
    os.kill(os.getpid(), 9)
if sys.argv[2] == "disabled":
    addon_utils.disable(name)
    assert job.poll() and job.cancelled
else:
    # The bpy module does not unregister extensions at exit, as the application does.
    import atexit
    atexit._run_exitfuncs()
    assert job.poll() and job.cancelled
    addon_utils.disable(name)
"""


@pytest.mark.parametrize("end", ["closed", "killed", "disabled"])
def test_the_worker_ends_with_blender_and_another_resumes(shot, studio, end):
    command = [sys.executable, "-c", _BAKING, shot.path, end]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == (-9 if end == "killed" else 0), done.stdout + done.stderr
    pid = int(done.stdout.partition("worker ")[2].split()[0])
    _wait(lambda: _is_gone(pid))
    studio.open(shot.path)
    shot.assert_unharmed()
    studio.bpy.ops.pliant.play_finished()
    assert 3 <= studio.attached.frames[-1] < 5000
    studio.scene.frame_end = studio.attached.frames[-1] + 3
    studio.bpy.ops.pliant.resume()
    assert studio.bpy.ops.pliant.validate() == {"FINISHED"}


def test_a_scene_edited_while_it_bakes_does_not_get_the_bake(shot, studio):
    studio.scene.frame_end = 8
    job = shot.start(until=0)
    studio["Cube"].pliant.young = 1e4
    assert 'body "Cube": young is 10000, but was baked as 50000' in shot.finish()
    studio["Cube"].pliant.young = 5e4
    shot.assert_unharmed(job.pid)


def test_harmless_work_and_save_as_during_a_bake_keep_it(shot, studio, tmp_path):
    studio.scene.frame_end = 8
    job = shot.start(until=0)
    studio["Cube"].name, studio.scene.frame_end = "Jelly", 3
    studio.bpy.ops.object.camera_add()
    studio.save(tmp_path / "later" / "next.blend")
    assert not shot.finish()
    assert studio.attached.folder == tmp_path / "later" / "next_pliant" / job.folder.name
    studio.assert_plays(studio.attached, "Cube", 8, studio["Jelly"])


def test_attaching_is_all_or_nothing(shot, studio):
    studio.scene.frame_end = 6
    first, last = (studio.body("SOLID", name=name, location=(5, 0, 3)) for name in "AB")
    job = shot.start(until=0)
    last.modifiers.new("Softbody", "SOFT_BODY")
    census, tree = studio.census(), studio["Cube"].modifiers[0].node_group
    assert 'body "B": the modifier "Softbody" must come first' in shot.finish()
    assert studio.census() == census and studio["Cube"].modifiers[0].node_group == tree
    assert not first.modifiers
    first.pliant.kind = last.pliant.kind = "NONE"
    shot.assert_unharmed(job.pid)
