import csv
import subprocess
import sys
from pathlib import Path

import pytest

from tests.baking import until
from tests.farms import bakes_of, has_ended

SCENE = """[scene]
frame_end = 3
[[body]]
name = "jelly"
kind = "solid"
mesh = "cube.obj"
resolution = 1
"""


@pytest.fixture(autouse=True)
def scene_file(cli):
    Path("scene.toml").write_text(SCENE)


def test_a_bad_value_fails_alone_and_odd_names_stay_text(cli):
    name = "=[red]../big é.1[/x]"
    Path("scene.toml").write_text(SCENE.replace("jelly", name), encoding="utf-8")
    command = ["sweep", "scene.toml", "--vary", f"{name}.young=-1,1e4"]
    command += ["--vary", "scene.solver=live,final"]
    code, out, err = cli(command)
    assert code == 1 and f"Baked {name}.young=1e4 scene.solver=final" in err
    assert f"{name}.young  scene.solver  Status" in out and "2 baked, 0 reused, 2 failed" in out
    assert f'#1, #2 failed: body "{name}": young is -1, but must be' in out
    with Path("scene-sweep/sweep.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row[f"'{name}.young"] for row in rows] == ["-1", "-1", "1e4", "1e4"]
    assert "solved by Final" in cli(f"report scene-sweep/{rows[3]['folder']}")[1]
    command[3] = f"{name}.young=1e4"
    code, out, err = cli(command)
    assert (code, err) == (0, "") and "0 baked, 2 reused, 0 failed" in out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--vary jely.young=1", "scene.toml: jely.young=1: the scene has no body"),
        ("--vary jelly.young=soft,-1", "no combination can be baked. jelly.young=soft"),
        ("", "--vary"),
        ("--vary jelly.young=1 --frame 9", "frames 1 to 3, not 9"),
        ("--vary jelly.young=1 --jobs 0", "jobs is 0"),
        ("--vary jelly.young=1 --scheduler=", "not a scheduler's address"),
        ("--vary jelly.young=1 -o cube.obj", "this is a file"),
        ("--vary jelly.young=1 -o cube.obj/out", "cannot be written"),
        ("--vary jelly.young=1 -o .", "holds other files"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(cli, options, message):
    code, _, err = cli(f"sweep scene.toml {options}")
    assert code == 2 and message in err
    assert {path.name for path in Path().iterdir()} == {"cube.obj", "scene.toml"}


def test_without_dask_it_says_how_to_install_it(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    code, _, err = cli("sweep scene.toml --vary jelly.young=1e4")
    assert code == 2 and 'pip install ".[cluster]"' in err


def test_ctrl_c_stops_every_bake_and_keeps_the_finished(cli):
    # On Windows it reaches no worker, since each has its own console. Elsewhere it reaches all.
    program = """
import os, signal, threading, time
from pliant.cli.app import main

def interrupt():
    while not os.path.exists("now"):
        time.sleep(0.02)
    signal.raise_signal(signal.SIGINT) if os.name == "nt" else os.killpg(0, signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=interrupt, daemon=True).start()
main()
"""
    vary = ["--vary", "scene.frame_end=3,1000000", "--jobs", "1"]
    with subprocess.Popen(
        [sys.executable, "-c", program, "sweep", "scene.toml", *vary],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            baked = process.stderr.readline()
            assert baked == "Baked scene.frame_end=3\n"
            until(lambda: bakes_of(process.pid), 60)
            (bake,) = bakes_of(process.pid)
        finally:
            Path("now").touch()
        said = process.stderr.read().removeprefix(baked)  # Rich repeats a line that is interrupted.
    assert process.returncode == 130 and has_ended(bake)
    assert said.startswith("Interrupted.\nFinished bakes are kept") and said.count("\n") == 2
    assert len(list(Path("scene-sweep").iterdir())) == 2
    assert "0 baked, 1 reused" in cli("sweep scene.toml --vary scene.frame_end=3")[1]
