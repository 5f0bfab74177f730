"""Ctrl-C ends a script's wait, and a scanner's open handle ends no render."""

import _thread
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest

from tests.disks import Scanner
from tests.release.archives import unpack

ASLEEP = [sys.executable, "-c", "import time; time.sleep(600)"]


@pytest.fixture(autouse=True)
def heeding_ctrl_c():
    """A shell starts its background jobs with that ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@contextmanager
def interrupted(rescue):
    """As on Windows, where Ctrl-C only sets a flag that a blocked thread does not see."""
    timers = threading.Timer(0.5, _thread.interrupt_main), threading.Timer(20, rescue)
    with pytest.raises((KeyboardInterrupt, RuntimeError)) as ending:
        for timer in timers:
            timer.start()
        yield
    assert timers[1].is_alive(), "it had to be rescued"
    timers[1].cancel()
    assert "KeyboardInterrupt" in repr(ending.value)


@pytest.fixture
def shot(studio, tmp_path):
    unpack("blender", tmp_path)
    studio.open(tmp_path / "baked.blend")
    return studio


def test_ctrl_c_ends_a_queued_render(shot, monkeypatch):
    queueing = shot.adapter("render.queue")
    monkeypatch.setattr(queueing, "_command", lambda _: ASLEEP)
    render = queueing.start(shot.scene, False)
    with interrupted(render.process.kill):
        queueing.wait()
    assert render.process.poll() is not None and not queueing.running


def test_ctrl_c_ends_a_checkup(studio, monkeypatch, capsys):
    with subprocess.Popen(ASLEEP) as process:
        monkeypatch.setattr(
            studio.adapter("views.checkup"), "start_python", lambda *_, **__: process
        )
        with interrupted(process.kill):
            studio.bpy.ops.pliant.check_installation()
    capsys.readouterr()


@pytest.mark.parametrize("operator", ["prepare", "make_tets"])
def test_ctrl_c_ends_the_wait_for_a_cage_or_tets(studio, monkeypatch, capsys, operator):
    studio.select(studio.body("SOLID"))
    released = threading.Event()
    monkeypatch.setattr(studio.adapter("live.prepare_batch"), "_build", lambda _: released.wait())
    monkeypatch.setattr(studio.pliant, "mesh_body", lambda *_, **__: released.wait())
    try:
        with interrupted(released.set):
            getattr(studio.bpy.ops.pliant, operator)()
    finally:
        released.set()
    capsys.readouterr()


def test_a_scanner_fails_no_render_job_nor_the_copy_of_its_bake(shot, tmp_path, monkeypatch):
    (earlier,) = tmp_path.glob("baked_renders/*")
    scanner = Scanner(monkeypatch, tmp_path)
    job = shot.adapter("render.job_setup").make_job(shot.scene)
    book = shot.adapter("render.job_manifest").Ledger(job)
    image = next(book.images())
    book.accept(image, earlier / image.path.relative_to(job))
    assert book.is_done(image) and [*job.glob("snapshot_pliant/*/manifest.json")]
    assert {"job.json", "0002.png", "0002.json"} < set(scanner.refused)
