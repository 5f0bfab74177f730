import _thread
import random
import subprocess
import sys
import threading
import time
from dataclasses import replace

import numpy as np
import pytest

import pliant
from pliant import InputError
from pliant.bakes import job as job_module
from pliant.bakes.freeing import free
from pliant.bakes.job import Job
from pliant.bakes.resuming import finished_frames
from pliant.compute.processes import start_python
from tests.baking import final_scene, live_scene, outcome, until
from tests.scenes import contents, drop

posix = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such limit or mode")
ENDLESS = drop({"frame_end": 1_000_000})


@pytest.fixture
def start():
    """Starts jobs, and leaves none running."""
    jobs = []
    yield lambda *arguments, **options: jobs.append(Job(*arguments, **options)) or jobs[-1]
    for job in jobs:
        job.cancel()


def worker_first_runs(code, monkeypatch):
    def start(arguments, **popen):
        program = f"{code}\nfrom pliant.bakes.worker import main\nraise SystemExit(main())"
        return start_python(["-c", program, *arguments[2:]], **popen)

    monkeypatch.setattr(job_module, "start_python", start)


def kill(job):
    job._process.kill()
    job.wait()


@pytest.mark.smoke
def test_a_job_bakes_what_this_process_would(start, tmp_path):
    job = start(live_scene(), tmp_path / "-a 'b' é")
    assert (job.poll(), job.frame, job.share, job.status) == (False, None, 0, "Preparing")
    until(job.poll)
    job.cancel()
    assert (job.error, job.cancelled, job.frame, job.share) == (None, False, 30, 1)
    with pytest.warns(pliant.PliantWarning, match="softer"):
        pliant.bake(live_scene(), tmp_path / "here")
    assert outcome(job.folder) == outcome(tmp_path / "here")


@pytest.mark.filterwarnings("ignore::pliant.PliantWarning")
@pytest.mark.parametrize("scene", [live_scene(400), final_scene(60)], ids=["live", "final"])
def test_ten_kills_at_random_moments_change_no_bit(start, tmp_path, monkeypatch, scene):
    whole = pliant.bake(scene, tmp_path / "whole")
    folder, chance = tmp_path / "out", random.Random(4)
    pliant.bake(drop(), folder)
    last_good = contents(folder)
    # With a checkpoint every few frames, some of the kills strike one as it is written.
    often = (
        "from pliant.bakes import recording as r\nr.CHECKPOINT_SECONDS, r.CHECKPOINT_SHARE = 0, 0.3"
    )
    pause = "import pliant.bakes.baking as b, time\nb.publish = lambda *_: time.sleep(60)"
    worker_first_runs(f"{often}\n{pause}", monkeypatch)
    for frame in sorted(chance.sample(scene.frames[:-10], 10)):
        job = start(scene, folder, resume=finished_frames(folder) is not None)
        until(lambda job=job, frame=frame: job.poll() or (job.frame or 0) >= frame)
        time.sleep(chance.uniform(0, 0.01))
        kill(job)
        assert "resume it" in job.error
        assert last_good.items() <= contents(folder).items()
        kept = finished_frames(folder)
        assert kept.frames[-1] >= job.frame
        name, last = scene.bodies[0].name, kept.frames[-1]
        assert np.array_equal(kept.positions(name, last), whole.positions(name, last))
    seen = []
    pliant.bake(scene, folder, resume=True, progress=seen.append)
    assert len(seen) < len(scene.frames) / 2
    assert outcome(folder) == outcome(tmp_path / "whole")


@pytest.mark.smoke
def test_cancelling_keeps_every_finished_frame(start, tmp_path):
    job = start(ENDLESS, tmp_path)
    until(lambda: job.poll() or (job.frame or 0) > 5)
    job.cancel()
    assert (job.poll(), job.cancelled, job.error, job.status) == (True, True, None, "Cancelled")
    assert finished_frames(tmp_path).frames[-1] >= job.frame > 5
    assert free(tmp_path)
    assert not tmp_path.exists()


def test_cancelling_does_not_wait_for_a_long_frame(start, tmp_path, monkeypatch):
    worker_first_runs(
        "import pliant, time\npliant.Simulation.step = lambda _: time.sleep(600)", monkeypatch
    )
    job = start(ENDLESS, tmp_path)
    until(lambda: job.poll() or job.frame)
    job.cancel()
    assert job.cancelled
    assert finished_frames(tmp_path).frames == range(1, 2)


def test_ctrl_c_ends_a_wait_and_cancels_the_job(start, tmp_path):
    """As on Windows, where it only sets a flag that a blocked thread does not see."""
    job = start(ENDLESS, tmp_path)
    until(lambda: job.poll() or job.frame)
    rescue = threading.Timer(30, job._process.kill)
    with pytest.raises(KeyboardInterrupt):
        rescue.start()
        threading.Timer(0.2, _thread.interrupt_main).start()
        job.wait()
    rescue.cancel()
    assert job.cancelled and finished_frames(tmp_path).frames[-1] >= job.frame


def test_one_folder_takes_one_bake_at_a_time(start, tmp_path):
    job = start(ENDLESS, tmp_path)
    with pytest.raises(InputError, match="another bake is being written"):
        start(drop(), tmp_path)  # While the first has yet to read its scene.
    until(lambda: job.poll() or job.frame)
    for second in (lambda f: start(drop(), f), lambda f: pliant.bake(drop(), f), free):
        with pytest.raises(InputError, match="another bake is being written"):
            second(tmp_path)
    job.cancel()
    assert finished_frames(tmp_path).manifest["frame_end"] == ENDLESS.frame_end


def test_the_worker_ends_when_its_parent_is_killed(tmp_path):
    pliant.save_scene(ENDLESS, tmp_path / "scene.toml")
    program = """
import pliant, time
from pliant.bakes.job import Job
job = Job(pliant.load_scene("scene.toml"), "out")
while not (job.frame or job.poll()):
    time.sleep(0.01)
print(job.frame, flush=True)
time.sleep(600)
"""
    with start_python(["-c", program], cwd=tmp_path, stdout=subprocess.PIPE) as parent:
        frame = int(parent.stdout.readline())
        parent.kill()

    def worker_is_gone():
        try:
            return finished_frames(tmp_path / "out")
        except InputError:  # It holds the lock for as long as it lives.
            return False

    until(worker_is_gone, 10)
    assert finished_frames(tmp_path / "out").frames[-1] >= frame


def test_a_refused_scene_is_explained(start, tmp_path):
    job = start(drop(resolution=1e-6), tmp_path)
    job.wait()
    assert (job.status, job.frame) == ("Failed", None)
    assert job.error.startswith('body "jelly": resolution')


def test_a_crash_points_to_the_log(start, tmp_path, monkeypatch):
    worker_first_runs(
        "import pliant\npliant.formats.scene_file.load_scene = lambda _: 1 / 0", monkeypatch
    )
    job = start(drop(), tmp_path)
    job.wait()
    log = tmp_path / ".pliant-job" / "worker.log"
    assert job.error == f"The bake's process crashed (exit code 1). Its log is {log}."
    assert "ZeroDivisionError" in log.read_text()


@posix
def test_a_write_that_the_system_cuts_short_loses_nothing(start, tmp_path, monkeypatch):
    scene, folder = drop({"frame_end": 200}), tmp_path / "out"
    pliant.bake(scene, tmp_path / "whole")
    pliant.bake(drop(young=1e5), folder)
    last_good = contents(folder)
    limit = "import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000))"
    worker_first_runs(limit, monkeypatch)
    job = start(scene, folder)
    job.wait()
    assert "cannot be written (File too large)" in job.error
    assert last_good.items() <= contents(folder).items()
    assert 50 < finished_frames(folder).frames[-1] == job.frame < 200
    pliant.bake(scene, folder, resume=True)
    assert outcome(folder) == outcome(tmp_path / "whole")


@posix
def test_a_read_only_folder_is_refused_and_its_bake_still_reads(tmp_path):
    folder = pliant.bake(drop(), tmp_path / "out").folder
    pliant.save_scene(replace(drop(), frame_end=20), tmp_path / "scene.toml")
    program = """
import os, pliant, pliant.bakes.baking
from pliant.bakes import freeing, job, resuming
scene = pliant.load_scene("../scene.toml")
if os.getuid() == 0:  # Permissions do not bind the superuser.
    os.setuid(65534)
pliant.open_bake(".").validate(scene)
assert resuming.finished_frames(".") is None
for write in (pliant.bake, job.Job, lambda _, folder: freeing.free(folder)):
    try:
        write(scene, ".")
    except pliant.InputError as error:
        print(error)
"""
    before = contents(folder)
    folder.chmod(0o555)
    try:
        with start_python(["-c", program], cwd=folder, stdout=subprocess.PIPE, text=True) as child:
            refusals = child.stdout.readlines()
    finally:
        folder.chmod(0o755)
    assert ["(Permission denied)" in line for line in refusals] == [True] * 3
    assert contents(folder) == before


def test_what_blender_imports_does_not_wait_for_numba():
    modules = ", ".join(f"pliant.bakes.{name}" for name in ("job", "freeing", "resuming"))
    program = f"import sys, {modules}; print(*sys.modules)"
    with start_python(["-c", program], stdout=subprocess.PIPE, text=True) as child:
        loaded = set(child.stdout.read().split())
    assert "pliant.bakes.reading" in loaded
    assert not loaded & {"numba", "rich", "typer", "trimesh", "PIL"}
