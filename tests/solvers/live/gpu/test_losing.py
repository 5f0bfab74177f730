"""A device that is lost, at any moment, costs the run its GPU and nothing else."""

import gc
import pickle
import subprocess
import sys
import weakref
from functools import cache

import pytest

from pliant.compute.gpu import connection, device
from pliant.compute.gpu.device import open_gpu
from pliant.solvers.live import devices
from tests.solvers.live.gpu.scenes import CASES, gpu_or_skip

CASE = CASES["ground"]

# The real driver, whose device is lost just before the third frame is submitted.
_LOSING = """
import runpy
import wgpu.backends.wgpu_native as native

submit, count = native.GPUQueue.submit, iter(range(99))

def losing(queue, buffers):
    if next(count) == 2:
        queue._device.destroy()
    submit(queue, buffers)

native.GPUQueue.submit = losing
runpy.run_path({script!r}, run_name="__main__")
"""


@pytest.fixture(autouse=True)
def _own_device():
    """The other tests keep theirs, with its compiled shaders."""
    gpu_or_skip()
    with pytest.MonkeyPatch.context() as patch:
        own = cache(open_gpu.__wrapped__)
        patch.setattr(device, "open_gpu", own)
        patch.setattr(devices, "open_gpu", own)
        yield


def check_hand_over(simulation, cause):
    assert CASE.step(simulation, 4) == pytest.approx(CASE.end("cpu"), abs=0.01)
    assert simulation.device == "cpu"
    (message,) = (each for each in simulation.messages if "runs on the CPU after frame 3" in each)
    assert cause in message


def started():
    simulation = CASE.start("gpu")
    CASE.step(simulation, 2)
    assert simulation.device == "gpu"
    return simulation


def test_a_device_lost_at_submission_hands_over_to_the_cpu(tmp_path, monkeypatch):
    """wgpu aborts its process then."""
    (script := tmp_path / "losing.py").write_text(_LOSING.format(script=str(connection._SCRIPT)))
    with monkeypatch.context() as patch:
        patch.setattr(connection, "_SCRIPT", script)
        simulation = started()
    check_hand_over(simulation, "is lost")
    started()


@pytest.mark.parametrize("asks_for_state", [False, True])
def test_so_does_a_driver_that_crashes_between_frames(asks_for_state):
    simulation = started()
    device.open_gpu()._connection._process.kill()
    if asks_for_state:
        assert simulation.state().frame == 3
    check_hand_over(simulation, "its process ended")


def test_an_interrupted_frame_leaves_no_answer_for_the_next_to_take(monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    simulation, other = started(), started()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(pickle, "load", interrupt)
        CASE.step(other)
    check_hand_over(simulation, "interrupted")


def test_the_driver_ends_with_its_device():
    gpu = device.open_gpu()
    process, gone = gpu._connection._process, weakref.ref(gpu)
    device.open_gpu.cache_clear()
    del gpu
    gc.collect()
    assert gone() is None and process.wait(60) == 0


_AS_IN_BLENDER = """
import signal
from pliant.compute.gpu.connection import Connection, DriverError

signal.signal(signal.SIGPIPE, signal.SIG_DFL)
connection = Connection()
connection._process.kill()
connection._process.wait()
try:
    connection.ask([("write", bytes(5_000_000))])
except DriverError as error:
    print(error)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such signal")
def test_writing_to_a_dead_driver_raises_no_sigpipe_which_would_end_blender():
    done = subprocess.run([sys.executable, "-c", _AS_IN_BLENDER], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "its process ended with code -9\n")
