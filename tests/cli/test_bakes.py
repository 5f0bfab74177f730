"""The commands that work on a bake."""

from pathlib import Path

import pytest

import pliant
from tests.baking import flip, interrupt, outcome
from tests.scenes import contents

SCENE = """[scene]
frame_end = 6
[[body]]
name = "[red]jelly"
kind = "solid"
mesh = "cube.obj"
resolution = 0.5
"""


@pytest.fixture(autouse=True)
def baked(cli):
    Path("scene.toml").write_text(SCENE)
    assert cli("bake scene.toml -o out")[0] == 0


def test_validate_passes_a_sound_bake_and_names_what_is_wrong(cli):
    assert cli("validate out") == (0, "Frames 1 to 6 in out are whole.\n", "")
    assert cli("validate out --scene scene.toml")[0] == 0
    for edit, cause in [
        (SCENE + "young = 7", 'body "[red]jelly": young is 7, but was baked as 50000'),
        (SCENE.replace("= 6", "= 9"), "stops at frame 6"),
    ]:
        Path("other.toml").write_text(edit)
        code, _, err = cli("validate out --scene other.toml")
        assert code == 2 and cause in err
    assert 'solver is "final"' in cli("validate out --scene scene.toml --solver final")[2]
    flip(path := next(Path("out").glob("nodes*")))
    code, _, err = cli("validate out")
    assert code == 2 and f"{path.name} is damaged" in err


def test_report_flags_peaks_over_a_threshold(cli):
    code, out, _ = cli("report out")
    assert code == 0 and "Peak of [red]jelly: speed" in out and "Look at" not in out
    assert "Look at frame 6: [red]jelly: speed" in cli("report out --speed 1")[1]


def test_export_needs_only_the_folder(cli):
    assert cli("export out") == (0, f"Wrote {Path('out-export/_red_jelly.mdd')}\n", "")
    assert cli("export out --format OBJ -o seq --body [red]jelly")[1] == "Wrote 6 files in seq\n"


@pytest.mark.parametrize(
    ("kind", "library", "file"),
    [
        ("USD", "pxr", "out.usdc"),
        ("gltf", "pygltflib", "out.glb"),
        ("vtk", "vtkmodules", "out.pvd"),
    ],
)
def test_export_names_the_one_file_of_a_scene_to_open(cli, kind, library, file):
    pytest.importorskip(library)
    path = Path("out-export", file)
    assert cli(f"export out --format {kind}") == (0, f"Wrote {path}\n", "") and path.is_file()


def test_an_interrupted_bake_is_used_with_a_warning_until_it_is_resumed(cli):
    interrupt(pliant.load_scene("scene.toml"), "cut", 3)
    for command in ("report cut", "export cut", "preview cut -o a.png --width 16"):
        code, _, err = cli(command)
        assert (code, err) == (0, "Warning: the bake stops at frame 3: The bake was interrupted.\n")
    assert cli("validate cut")[0] == cli("validate cut/unfinished")[0] == 2
    code, _, err = cli("bake scene.toml -o cut --resume --solver final")
    assert code == 2 and "cannot resume" in err
    assert cli("bake scene.toml -o cut --resume")[0] == 0
    assert outcome(Path("cut")) == outcome(Path("out"))


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("report gone", "gone: no such folder"),
        ("report out --speed nan", "speed threshold"),
        ("validate cube.obj", "not a bake"),
        ("validate out --scene gone.toml", "gone.toml: no such file"),
        ("export out --format abc", "abc"),
        ("export out --body jelly", 'Did you mean "[red]jelly"'),
        ("export out -o cube.obj", "cannot be written"),
    ],
)
def test_a_wrong_argument_exits_2(cli, command, cause):
    code, _, err = cli(command)
    assert code == 2 and cause in err


@pytest.mark.parametrize("command", ["report", "validate", "export", "bake scene.toml --resume -o"])
def test_a_newer_format_asks_for_an_update(cli, command):
    Path("out/manifest.json").write_text('{"format": "pliant-bake", "version": 2}')
    code, _, err = cli(f"{command} out")
    assert code == 2 and "format version 2, but this Pliant reads up to 1. Update Pliant." in err


def test_resuming_with_a_lower_frame_end_keeps_the_longer_bake(cli):
    before = contents(Path("out"))
    Path("scene.toml").write_text(SCENE.replace("= 6", "= 3"))
    code, out, _ = cli("bake scene.toml -o out --resume")
    assert code == 0 and "frames 1 to 6" in out and contents(Path("out")) == before


def test_a_resume_says_that_it_keeps_a_longer_bake(cli):
    Path("scene.toml").write_text(SCENE.replace("= 6", "= 4"))
    code, out, err = cli("bake scene.toml -o out --resume")
    assert code == 0 and "bake without --resume" in " ".join((out + err).split())
    assert pliant.open_bake("out").frames == range(1, 7)


@pytest.mark.parametrize(
    ("line", "said"),
    [("radius = 0.1", "radius is ignored on a solid"), ('recipe = "zzz"', "rubber, foam, clay.")],
)
def test_an_estimate_points_out_what_does_not_suit_the_kind(cli, line, said):
    Path("scene.toml").write_text(SCENE + line)
    assert said in " ".join("".join(cli("estimate scene.toml")[1:]).split())
