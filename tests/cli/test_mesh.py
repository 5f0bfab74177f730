from pathlib import Path

import numpy as np

import pliant


def test_a_surface_becomes_a_tet_file_that_is_summarised_and_converted(cli):
    code, out, _ = cli("mesh cube.obj --resolution 0.4 --split-surface")
    made, given = pliant.load_mesh("cube.msh"), pliant.load_mesh("cube.obj")
    assert code == 0 and np.array_equal(made.vertices[:8], given.vertices)
    assert f"Tets    {len(made.tets):,}," in out and "Volume  1 m³" in out
    assert len(made.triangles) > 12
    assert cli("mesh cube.msh")[1] == out.removesuffix("Wrote cube.msh\n")
    assert cli("mesh cube.msh -o cube.vtk")[0] == 0
    assert np.array_equal(pliant.load_mesh("cube.vtk").tets, made.tets)


def test_nothing_is_replaced_unasked_and_a_bad_surface_is_explained(cli):
    Path("cube.msh").write_text("mine")
    Path("open.obj").write_text(Path("cube.obj").read_text().rstrip().rpartition("\n")[0] + "\n")
    for command, cause in (
        ("mesh cube.obj", "exists already"),
        ("mesh cube.obj -o cube.obj", "must end in .msh"),
        ("mesh cube.obj -o a.msh --resolution -1", "resolution is -1"),
        ("mesh open.obj", "is open at 3 of its edges"),
    ):
        code, _, err = cli(command)
        assert code == 2 and cause in err
    assert Path("cube.msh").read_text() == "mine" and len([*Path().iterdir()]) == 3


def test_cleaning_is_reported_by_mesh_and_by_bake(cli):
    text = Path("cube.obj").read_text().rstrip()
    Path("Gelée.OBJ").write_text(f"{text}\n{text.splitlines()[-1]}\n")
    Path("a.toml").write_text(
        '[scene]\nframe_end = 2\nsolver = "Final"\n[[body]]\nname = "Gelée"\nkind = "SOLID"\n'
        'mesh = "Gelée.OBJ"\nmeshing = "Conforming"\nresolution = 0.5',
        "utf-8",
    )
    said = "Gelée was cleaned in a private copy: 1 doubled triangle dropped"
    assert said in cli("mesh Gelée.OBJ --resolution 0.5")[1]
    assert f"Note: {said}" in cli("bake a.toml -o out")[2]
    assert pliant.open_bake("out").positions("Gelée", 2).shape == (8, 3)
