import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image
from rich.text import Text

import pliant
from pliant.solvers.live.solver import LiveSolver
from tests.scenes import box, contents, obj_text

CUBE = obj_text(box())
SCENE = """[scene]
ground = true
frame_end = 6
[[body]]
name = "[red]jelly"
kind = "solid"
mesh = "cube.obj"
location = [0, 0, 1]
"""


@pytest.fixture(autouse=True)
def scene_file(cli):
    Path("scene.toml").write_text(SCENE)


def test_estimate_bake_and_preview(cli, tmp_path):
    before = contents(tmp_path)
    code, out, _ = cli("estimate scene.toml")
    assert (code, contents(tmp_path)) == (0, before)
    assert "[red]jelly" in out
    assert "A bake of 6 frames" in out
    code, out, err = cli("bake scene.toml -o out --solver LIVE")
    assert (code, err) == (0, "")
    assert out.startswith("Baked frames 1 to 6 into out")
    assert cli("preview out -o new/a.gif --width 64") == (0, f"Wrote {Path('new/a.gif')}\n", "")
    with Image.open("new/a.gif") as picture:
        assert (picture.size, picture.n_frames) == ((64, 48), 6)


@pytest.mark.parametrize("command", ["bake scene.toml -o out", "estimate scene.toml"])
@pytest.mark.parametrize(
    ("mesh", "line", "cause"),
    [
        (None, "", "cube.obj: no such file"),
        ("", "", "cube.obj: the file is empty"),
        (CUBE[:37], "", "cut off"),
        (CUBE[: CUBE.index("f")], "", "cut off"),
        (CUBE[:-3], "", "cut off"),
        (CUBE.replace("0.5", "nan", 1), "", "cube.obj: vertex 0 is at (nan"),
        (CUBE, "poisson = 0.7", "poisson is 0.7, but must be a number from 0 to 0.499"),
        (CUBE, "yung = 1e4", 'unknown key "yung". Did you mean "young"?'),
        (CUBE, "resolution = 1e-7", "try resolution ="),
    ],
    ids=["missing", "empty", "cut in a vertex", "no faces", "cut in a face", "NaN", "range", "key",
         "resolution"],
)  # fmt: skip
def test_bad_input_exits_2_names_the_cause_and_writes_nothing(
    cli, tmp_path, command, mesh, line, cause
):
    Path("cube.obj").unlink() if mesh is None else Path("cube.obj").write_text(mesh)
    Path("scene.toml").write_text(SCENE + line)
    before = contents(tmp_path)
    code, out, err = cli(command)
    assert (code, out) == (2, "")
    assert err.startswith('Error: scene.toml: body "[red]jelly": ')
    assert cause in err
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("bake gone.toml -o out", "gone.toml: no such file"),
        ("bake cube.obj -o out", "is a mesh"),
        ("bake scene.toml", "--output"),
        ("bake scene.toml -o out --solver fast", "fast"),
        ("bake scene.toml -o .", "holds other files"),
        ("bake scene.toml -o cube.obj/out", "cannot be written"),
        ("preview gone -o a.gif", "gone: no such folder"),
        ("preview scene.toml -o a.gif", "not a bake"),
        ("demo -o a.mp4", ".gif or .png"),
    ],
)
def test_a_wrong_argument_exits_2(cli, tmp_path, command, cause):
    before = contents(tmp_path)
    code, _, err = cli(command)
    assert (code, contents(tmp_path)) == (2, before)
    assert cause in err


def test_a_warning_is_one_plain_line_and_is_kept_in_the_bake(cli):
    Path("scene.toml").write_text(
        SCENE.replace("[scene]", "[scene]\nsubstep_budget = 64") + "young = 1e13\nresolution = 0.5"
    )
    code, _, err = cli("bake scene.toml -o out")
    assert code == 0
    assert err == f"Warning: {pliant.open_bake('out').messages[0]}\n"
    assert "softer" in err
    assert cli("estimate scene.toml")[2] == err


def test_a_failed_solve_exits_1_and_its_frames_can_be_drawn(cli, monkeypatch):
    def fail(*_):
        raise pliant.SolveError("It blew up.")

    monkeypatch.setattr(LiveSolver, "step", fail)
    assert cli("bake scene.toml -o out") == (
        1,
        "",
        "Error: It blew up. Frames 1 to 1 are in out.\n",
    )
    code, _, err = cli("preview out -o a.gif --width 16")
    assert code == 0
    assert "It blew up." in err


@pytest.mark.parametrize("ending", ["SIGINT", "SIGBREAK" if sys.platform == "win32" else "SIGTERM"])
def test_an_interrupted_bake_keeps_its_frames_and_the_last_bake(cli, tmp_path, ending):
    cli("bake scene.toml -o out")
    Path("scene.toml").write_text(SCENE.replace("= 6", "= 20000"))
    before = contents(tmp_path)
    # The process signals itself, since on Windows only one that shares its console could.
    program = f"""
import pathlib, signal, threading, time
from pliant.cli.app import main

def interrupt(journal=pathlib.Path("out/.pliant-partial/journal.jsonl")):
    while not (journal.exists() and journal.stat().st_size > 500):
        time.sleep(0.02)
    signal.raise_signal(signal.{ending})

signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=interrupt, daemon=True).start()
main()
"""
    command = [sys.executable, "-c", program, "bake", "scene.toml", "-o", "out"]
    process = subprocess.run(command, stderr=subprocess.PIPE, text=True)
    said = process.stderr
    assert process.returncode == 130
    assert before.items() <= contents(tmp_path).items()
    last = pliant.open_bake("out/unfinished").frames[-1]
    assert said == (
        f"Interrupted.\nFrames 1 to {last} are in {Path('out/unfinished')}. "
        "To go on, run the same command with --resume.\n"
    )


def test_demo_draws_a_picture_and_nothing_else(cli, tmp_path):
    assert cli("demo -o ring.png") == (0, "Wrote ring.png\n", "")
    assert {path.name for path in tmp_path.iterdir()} == {"cube.obj", "scene.toml", "ring.png"}
    with Image.open("ring.png") as picture:
        assert picture.size == (480, 360)


@pytest.mark.parametrize(
    ("target", "failing"),
    [
        ("live.collision.pipeline.CollisionPipeline.begin_frame", {"Kernels", "Live contact"}),
        ("live.solver.grip_of", {"Grab"}),
        ("final.solver.advance_frame", {"Kernels", "Final contact"}),
    ],
)
def test_doctor_names_the_part_that_is_broken(cli, monkeypatch, target, failing):
    def broken(*_arguments):
        raise TypeError("no such kernel")

    monkeypatch.setattr(f"pliant.solvers.{target}", broken)
    code, out, _ = cli("doctor")
    assert code == 1
    lines = Text.from_ansi(out).plain.splitlines()  # On Windows, NUL passes for a terminal.
    assert {line[7:21].strip() for line in lines if "FAILED" in line} == failing
    assert "TypeError: no such kernel" in out


@pytest.mark.smoke
def test_doctor_passes_and_fails_on_an_unwritable_cache(cli, monkeypatch):
    code, out, _ = cli("doctor")
    assert (code, {line.split()[0] for line in out.splitlines()}) == (0, {"ok"})
    monkeypatch.setenv("PLIANT_CACHE_DIR", "cube.obj/cache")
    code, out, _ = cli("doctor")
    assert code == 1
    assert "FAILED Kernel cache" in out


def test_version_and_refusals_do_not_wait_for_numba(cli):
    assert cli("--version") == (0, f"pliant {pliant.__version__}\n", "")
    script = (
        "import sys, pliant.cli.app as a; a.pliant.load_scene('scene.toml'); print(*sys.modules)"
    )
    assert "numba" not in subprocess.check_output([sys.executable, "-c", script], text=True).split()


def test_doctor_times_each_number_of_threads_and_the_gpu(cli, monkeypatch):
    from pliant.solvers import scaling, standard_scenes

    monkeypatch.setenv("PLIANT_THREADS", "3")
    monkeypatch.setattr(scaling, "FRAMES", 3)
    monkeypatch.setattr(scaling, "standard_scenes", lambda: {"Ball": standard_scenes.ball(0.3)})
    code, out, _ = cli("doctor --benchmark")
    rows = [line for line in Text.from_ansi(out).plain.splitlines() if line[7:11] == "Ball"]
    assert code == 0 and [row[21:30].strip() for row in rows[:3]] == [
        "1 thread",
        "2 threads",
        "3 threads",
    ]
    assert all("the same result" in row for row in rows[1:3])
    assert all("of the processor's motion over 3 frames" in row for row in rows[3:])
