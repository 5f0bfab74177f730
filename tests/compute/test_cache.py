import os
import pickle
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numba
import pytest

import pliant
from pliant.compute.cache import prune

MATHS = """from pliant.compute.jit import helper
@helper
def answer():
    return {}
"""
KERNEL = """from pliant.compute.jit import kernel
from pliant.relay import answer
@kernel
def ask():
    return answer()
"""


@pytest.fixture
def ask(tmp_path):
    """Runs a kernel that reaches its maths through another module, in a copy of the package.

    It gives the result, and whether the code came from the cache.
    """
    package = tmp_path / "pliant"
    shutil.copytree(Path(pliant.__file__).parent / "compute", package / "compute")
    sources = {"__init__": "", "kernels": KERNEL, "relay": "from pliant.maths import answer\n"}
    for name, text in sources.items():
        (package / f"{name}.py").write_text(text)

    def ask(answer, cache=tmp_path / "cache"):
        (package / "maths.py").write_text(MATHS.format(answer))
        script = "from pliant.kernels import ask; print(ask(), len(ask.stats.cache_hits))"
        environment = os.environ | {"PLIANT_CACHE_DIR": str(cache)}
        command = [sys.executable, "-B", "-c", script]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    return ask


def test_an_edit_to_imported_maths_recompiles(ask):
    assert [ask(7), ask(7), ask(8)] == [["7", "0"], ["7", "1"], ["8", "0"]]


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_damaged_cache_is_rebuilt(ask, tmp_path, pattern):
    ask(7)
    (file,) = (tmp_path / "cache").rglob(pattern)
    file.write_bytes(file.read_bytes()[:100])
    assert [ask(7), ask(7)] == [["7", "0"], ["7", "1"]]


def test_an_index_that_names_a_vanished_class_costs_only_a_compile(ask, tmp_path):
    ask(7)
    (file,) = (tmp_path / "cache").rglob("*.nbi")
    file.write_bytes(pickle.dumps(numba.__version__) + b"cpliant.gone\nThing\n.")
    assert [ask(7), ask(7)] == [["7", "0"], ["7", "1"]]


def test_an_unwritable_cache_only_costs_a_compile(ask, tmp_path):
    (tmp_path / "file").touch()
    assert ask(7, tmp_path / "file" / "cache") == ["7", "0"]


def test_pruning_keeps_recent_entries_and_foreign_folders(tmp_path):
    days = {f"busy-{n:020x}": n for n in range(9)}
    days |= {f"quiet-{1:020x}": 80, f"gone-{1:020x}": 100, "notes": 1000}
    for name, age in days.items():
        (tmp_path / name).mkdir()
        os.utime(tmp_path / name, (time.time() - 86400 * age,) * 2)
    prune(tmp_path)
    kept = {*(f"busy-{n:020x}" for n in range(6)), f"quiet-{1:020x}", "notes"}
    assert {path.name for path in tmp_path.iterdir()} == kept


SWEEP = """import numpy as np
from pliant.compute.elements import element
from pliant.compute.jit import kernel
from pliant.compute.ports import Columns
@element(4)
def sweep(out: Columns) -> None:
    out[0] = out[0] + {}
@kernel
def run(out):
    sweep(0, 1, (out,))
run(out := np.zeros((1, 1, 4)))
print(out.max())
"""


def test_sweeps_that_were_compiled_by_different_processes_stay_apart(tmp_path):
    def printed(modules):
        environment = os.environ | {"PLIANT_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", "-c", f"import {modules}"]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    for name, amount in (("one", 1.0), ("two", 2.0)):
        (tmp_path / f"{name}.py").write_text(SWEEP.format(amount))
        assert printed(name) == [str(amount)]
    assert printed("one, two") == ["1.0", "2.0"]


def test_no_kernel_depends_on_a_setting_or_its_tooltip(tmp_path):
    source = shutil.copytree(Path(pliant.__file__).parent, tmp_path / "pliant")
    compiled = re.compile(r"^@(kernel|stage|parallel)|return (kernel|stage)\(", re.MULTILINE)
    files = [file for file in source.rglob("*.py") if compiled.search(file.read_text("utf-8"))]
    script = (
        "import pathlib, sys; from pliant.compute.cache import source_digest; "
        "print(*(source_digest(pathlib.Path(file)) for file in sys.argv[1:]))"
    )

    def digests():
        command = [sys.executable, "-c", script, *map(str, files)]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
        return subprocess.check_output(command, env=environment, text=True).split()

    def edit(edited):
        for file in edited:
            file.write_text(file.read_text("utf-8") + "# Reworded.\n", "utf-8")

    before = digests()
    edit((source / "scene").glob("*.py"))
    assert len(before) > 50 and digests() == before
    edit([source / "materials" / "plate.py"])
    assert digests() != before
