"""The look-up of shipped kernels, on a small one that is packed as a release packs them."""

import os
import subprocess
import sys
import zipfile

import pytest

from pliant.compute import host, shipped
from tests.scenes import ROOT

pytestmark = pytest.mark.skipif(not shipped.runs_on(host.FEATURES), reason="needs AVX2")

KERNEL = """
from pliant.compute.jit import kernel
@kernel
def scale(x):
    if x < 0:
        raise ValueError("negative")
    return {} * x
"""
PACK = """
import pathlib, sys, types, tools
from tools import kernel_archive
def kernels():
    from scaling import scale
    return [scale]
tools.every_kernel = types.SimpleNamespace(use=lambda: kernels()[0](1), kernels=kernels)
kernel_archive.write(*map(pathlib.Path, sys.argv[1:]))
"""
REPORT = """
from scaling import scale
from pliant.compute.host import FLOAT32_LANES
print(*(scale(x) for x in {}), len(scale.stats.cache_misses), FLOAT32_LANES)
"""
# No such instruction is chosen for so small a kernel, so it runs without them.
AVX_512 = {"NUMBA_CPU_FEATURES": f"{shipped.FEATURES},+avx512f"}


def python(script, folder, *arguments, **variables):
    paths = os.pathsep.join([str(ROOT), *sys.path])
    variables = os.environ | {"PYTHONPATH": paths, **variables}
    command = [sys.executable, "-B", "-c", script, *arguments]
    return subprocess.check_output(command, cwd=folder, env=variables, text=True).strip()


@pytest.fixture(scope="module")
def packed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("builder")
    (folder / "scaling.py").write_text(KERNEL.format(3))
    python(PACK, folder, folder, folder / "cache")
    return folder / shipped.archive_name()


@pytest.fixture
def run(packed, tmp_path):
    """In another folder, with other line ends. It gives the results, the compiles and the lanes."""

    def run(inputs=(2,), factor=3, archives=packed.parent, **variables):
        (tmp_path / "scaling.py").write_text(KERNEL.format(factor), newline="\r\n")
        own = {"PLIANT_SHIPPED_KERNELS": str(archives), "PLIANT_CACHE_DIR": str(tmp_path / "cache")}
        return python(REPORT.format(inputs), tmp_path, **own, **variables)

    return run


def test_a_shipped_kernel_is_loaded_and_another_signature_is_compiled(run, tmp_path):
    assert run(inputs=(2, 0.5)) == "6 1.5 1 8"
    assert len([*(tmp_path / "cache").rglob("*.nbc")]) == 1


def test_edited_source_is_compiled(run):
    assert run(factor=4) == "8 1 8"


def test_wide_processors_take_its_lanes_and_keep_their_own_kernels_apart(run, tmp_path):
    assert run(factor=4, archives=tmp_path, **AVX_512) == "8 1 16"
    assert run(factor=4, **AVX_512) == "8 1 8"


def test_a_damaged_entry_costs_a_compile(run, packed, tmp_path):
    data = bytearray(packed.read_bytes())
    data[len(data) // 2] ^= 1
    (tmp_path / packed.name).write_bytes(data)
    assert run(archives=tmp_path) == "6 1 8"


def test_it_holds_no_path_of_its_builder(packed):
    with zipfile.ZipFile(packed) as archive:
        (data,) = map(archive.read, archive.namelist())
    assert b"negative" in data and packed.parent.name.encode() not in data


def test_it_is_found_only_by_the_processors_and_compilers_that_it_suits(packed, monkeypatch):
    monkeypatch.setenv("PLIANT_SHIPPED_KERNELS", str(packed.parent))
    assert shipped.find(shipped.FEATURES) is not None
    assert shipped.find(shipped.FEATURES.replace("+fma", "-fma")) is None
    for module in (shipped.numba, shipped.llvmlite, shipped.np):
        with monkeypatch.context() as patch:
            patch.setattr(module, "__version__", "9.0.0")
            assert shipped.find(shipped.FEATURES) is None


def test_an_archive_that_is_cut_short_is_ignored(packed, tmp_path, monkeypatch):
    (tmp_path / packed.name).write_bytes(packed.read_bytes()[:-30])
    monkeypatch.setenv("PLIANT_SHIPPED_KERNELS", str(tmp_path))
    assert shipped.find(shipped.FEATURES) is None
