"""Which device a scene gets."""

import dataclasses
import subprocess
import sys

import pytest

import pliant
from pliant.compute.gpu import device
from pliant.scene.scene import Device
from pliant.solvers.live import devices
from pliant.solvers.live.devices import WORTHWHILE_NODES, gpu_for
from tests.solvers.live.gpu.scenes import CASES, gpu_or_skip


def pretend(monkeypatch, *kinds):
    infos = [{"adapter_type": kind, "device": "Thing", "backend_type": "Vulkan"} for kind in kinds]
    monkeypatch.setattr(device, "_adapters", lambda: infos)
    monkeypatch.setattr(devices, "open_gpu", device._best)


@pytest.mark.parametrize(
    ("kind", "nodes", "is_taken"),
    [
        ("DiscreteGPU", WORTHWHILE_NODES, True),
        ("IntegratedGPU", WORTHWHILE_NODES, True),
        ("DiscreteGPU", WORTHWHILE_NODES - 1, False),
        ("CPU", 10**7, False),
        ("Unknown", 10**7, False),
    ],
)
def test_auto_takes_only_a_real_card_and_only_for_a_large_scene(kind, nodes, is_taken, monkeypatch):
    pretend(monkeypatch, kind)
    assert bool(gpu_for(Device.AUTO, nodes)) == is_taken
    assert gpu_for(Device.GPU, nodes) and not gpu_for(Device.CPU, nodes)


def test_without_a_driver_auto_is_silent_and_gpu_is_refused(monkeypatch):
    pretend(monkeypatch)
    assert gpu_for(Device.AUTO, 10**7) is None and device.describe().startswith("none: no Vulkan")
    with pytest.raises(pliant.InputError, match=r'device is "gpu", but no .* driver .* "cpu"'):
        CASES["solid"].start("gpu")


def test_a_software_gpu_is_called_that():
    is_software, simulation = gpu_or_skip().is_software, CASES["solid"].start("gpu")
    assert any("is software" in each for each in simulation.messages) == is_software
    assert ("is software" in device.describe()) == is_software


def test_final_runs_on_the_cpu_whatever_the_device():
    scene = dataclasses.replace(CASES["solid"].scene, solver="final", device="gpu")
    assert pliant.Simulation(scene).device == "cpu"


_WITHOUT_WGPU = """
import sys
from pliant.compute.gpu.device import _adapters, describe
from tests.solvers.live.gpu.scenes import CASES
CASES["solid"].end("auto")
describe()
assert "wgpu" not in sys.modules
sys.modules["wgpu"] = None
_adapters.cache_clear()
CASES["solid"].start("gpu")
"""


def test_wgpu_is_never_imported_here_and_its_absence_is_explained(pytestconfig):
    command = [sys.executable, "-c", _WITHOUT_WGPU]
    done = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True)
    assert "wgpu is not installed; install Pliant with its extra `gpu`" in done.stderr
