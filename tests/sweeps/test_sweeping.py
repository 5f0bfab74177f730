"""Sweeps on this machine."""

import csv
import os
import shutil
import socket
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import pliant
from pliant.bakes.locking import locked
from pliant.preview.sheets import Panel, write_sheet
from tests.baking import final_scene, flip, outcome
from tests.disks import Scanner
from tests.farms import bakes_of, psutil
from tests.scenes import box, contents, drop, scene

cluster = pytest.importorskip("pliant.sweeps.cluster")
dispatching = pytest.importorskip("pliant.sweeps.dispatching")
SCENE, VARY = drop({"frame_end": 4}), {"jelly.young": [1e4, 2e5]}


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    """Also the addresses that it listened on, and the most bakes that ran at once."""
    before, listening, counts = set(_listeners()), set(), [0]

    def watch(_share):
        listening.update(set(_listeners()) - before)
        counts.append(len(bakes_of(os.getpid())))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dispatching, "PIECE", 5000)
        folder = tmp_path_factory.mktemp("sweeps") / "out"
        return pliant.sweep(SCENE, VARY, folder, jobs=1, progress=watch), listening, max(counts)


def _listeners():
    return [c.laddr for c in psutil.Process().net_connections() if c.status == psutil.CONN_LISTEN]


@pytest.fixture
def folder(swept, tmp_path):
    return shutil.copytree(swept[0].folder, tmp_path / "out")


def statuses(sweep):
    return [trial.status for trial in sweep.trials]


def test_each_bake_equals_one_made_alone(swept, tmp_path):
    sweep = swept[0]
    assert statuses(sweep) == ["baked", "baked"]
    for trial, young in zip(sweep.trials, VARY["jelly.young"], strict=True):
        alone = pliant.bake(drop({"frame_end": 4}, young=young), tmp_path / "alone")
        assert outcome(trial.folder) == outcome(alone.folder)
    left = {"sweep.json", "sweep.csv", "sweep.png", *(t.folder.name for t in sweep.trials)}
    assert {path.name for path in sweep.folder.iterdir()} == left
    with sweep.table.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["jelly.young"] for row in rows] == ["10000", "200000"]
    assert float(rows[1]["peak_speed"]) == pytest.approx(alone.report().peaks[0].value, rel=1e-5)


def test_the_cluster_keeps_to_loopback_and_to_its_jobs_and_then_goes(swept):
    _, listening, most = swept
    assert most == 1
    with socket.create_server(("127.0.0.1", 0)):
        if not _listeners():
            pytest.skip("this system does not list a process's sockets; Wine is one")
    assert {address.ip for address in listening} == {"127.0.0.1"}
    assert not {8786, 8787} & {address.port for address in listening}
    assert not listening & set(_listeners())


@pytest.mark.parametrize(("bakes", "threads"), [(1, ["4"]), (2, ["2", "2"])])
def test_a_few_bakes_divide_the_cores(bakes, threads, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CPU_COUNT", 4)
    monkeypatch.setenv("PLIANT_THREADS", "16")
    given = []

    def watch(_share):
        if len(running := bakes_of(os.getpid())) == bakes:
            given.extend(each.environ()["PLIANT_THREADS"] for each in running)
            raise KeyboardInterrupt

    endless = drop({"frame_end": 1_000_000}, resolution=1)
    with pytest.raises(KeyboardInterrupt):
        pliant.sweep(endless, {"jelly.young": [1e4, 2e4][:bakes]}, tmp_path, progress=watch)
    assert given == threads and not bakes_of(os.getpid()) and not any(tmp_path.iterdir())


def test_a_second_run_bakes_only_what_is_new(folder):
    before = {path: data for path, data in contents(folder).items() if len(path.parts) > 1}
    again = pliant.sweep(SCENE, ["jelly.damping=1", "jelly.young=200000,5e4,1e4"], folder)
    assert statuses(again) == ["reused", "baked", "reused"] and not again.unused
    assert before.items() <= contents(folder).items()


@pytest.mark.parametrize(
    "edited", [drop({"frame_end": 5}), drop({"frame_end": 4}, density=500)], ids=["longer", "light"]
)
def test_an_edited_scene_is_baked_again_beside_the_old_bakes(folder, edited):
    again = pliant.sweep(edited, ["jelly.young=1e4,10000"], folder)
    assert statuses(again) == ["baked", "baked"] and len(again.unused) == 2
    assert again.trials[0].folder == again.trials[1].folder
    again.trials[0].bake.validate(replace(edited, bodies=[replace(edited.bodies[0], young=1e4)]))
    assert again.trials[0].bake.frames == edited.frames
    assert statuses(pliant.sweep(SCENE, VARY, folder)) == ["reused", "reused"]


def test_a_damaged_bake_is_replaced_but_anothers_folder_is_not(swept, folder):
    damaged, taken = (folder / trial.folder.name for trial in swept[0].trials)
    flip(next(damaged.glob("nodes-*")))
    pliant.bake(scene(world={"frame_end": 1}, resolution=1), taken)
    before = contents(taken)
    again = pliant.sweep(SCENE, VARY, folder)
    assert statuses(again) == ["baked", "baked"] and contents(taken) == before
    assert [trial.folder.name for trial in again.trials] == [damaged.name, f"{taken.name}-2"]
    assert outcome(damaged) == outcome(swept[0].trials[0].folder)


def test_a_scanner_on_every_file_fails_no_sweep(swept, tmp_path, monkeypatch):
    scanner = Scanner(monkeypatch, tmp_path)
    sweep = pliant.sweep(SCENE, VARY, tmp_path, jobs=1)
    for trial, undisturbed in zip(sweep.trials, swept[0].trials, strict=True):
        assert outcome(trial.folder) == outcome(undisturbed.folder)
    assert {"sweep.csv", "sweep.png", sweep.trials[0].folder.name} < set(scanner.refused)


def test_a_failed_solve_and_a_refused_scene_leave_the_others_alone(tmp_path):
    rope = replace(final_scene(3), accuracy="custom", node_budget=100)
    rope = replace(rope, bodies=[rope.bodies[0], drop(fixed=True, resolution=1).bodies[0]])
    vary = {"jelly.resolution": [1, 0.01], "scene.max_iterations": [1, 500]}
    sweep = pliant.sweep(replace(rope, relative_tolerance=1e-7), vary, tmp_path)
    failed, baked, *refused = sweep.trials
    assert baked.status == "baked" and baked.bake.is_complete
    assert "frame 2" in failed.error and "pliant-bake" not in failed.error
    assert failed.bake.frames == range(1, 2) and not failed.bake.is_complete
    assert all("node_budget" in trial.error and not trial.folder for trial in refused)
    assert sweep.failed == [failed, *refused]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("sweep.csv", "mine", "holds other files and no sweep"),
        ("sweep.json", '{"version": 1}', "holds other files and no sweep"),
        ("sweep.json", '{"format": "pliant-sweep", "version": 2}', "Update Pliant"),
    ],
)
def test_a_folder_that_is_not_a_sweeps_is_left_as_it_is(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    before = contents(tmp_path)
    with pytest.raises(pliant.InputError, match=message):
        pliant.sweep(SCENE, VARY, tmp_path)
    assert contents(tmp_path) == before


def test_one_sweep_at_a_time_has_a_folder(folder):
    with locked(folder / ".pliant-lock", ""), pytest.raises(pliant.InputError, match="is running"):
        pliant.sweep(SCENE, VARY, folder)


def test_the_sheet_shows_every_bake_from_one_camera(tmp_path):
    panels = []
    for size in (1, 0.5):
        cube = scene(box((size,) * 3), {"frame_end": 1}, resolution=size)
        panels.append(Panel(["a"], pliant.bake(cube, tmp_path / str(size)).folder, None))
    write_sheet(panels, tmp_path / "sheet.png", 2, None, 200)
    with Image.open(tmp_path / "sheet.png") as sheet:
        pixels = np.asarray(sheet, int)
    large, small = (
        half.sum() for half in np.array_split(pixels[..., 0] > pixels[..., 2] + 30, 2, 1)
    )
    assert large / small == pytest.approx(4, rel=0.05)


def test_dask_is_imported_only_to_bake():
    check = "import sys, pliant.cli.app; pliant.sweep; sys.exit('dask' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
