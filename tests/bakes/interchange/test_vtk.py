"""VTK is imported within each test, so that only the process which runs them loads it."""

import shutil
from xml.etree import ElementTree

import numpy as np
import pytest

from pliant import PliantWarning, export_bake
from pliant.geometry.measures import tet_volumes
from tests.final_scenes import body, final
from tests.interchange import FIRST, FPS, LABELS, LAST, RADIUS, STILL, baked, corners, falling
from tests.scenes import contents


@pytest.fixture(autouse=True)
def _vtk():
    pytest.importorskip("vtkmodules.vtkIOXML")


def listing(path):
    """The file of each body at each time. Only ParaView has a reader of these lists."""
    entries = ElementTree.parse(path).findall("Collection/DataSet")
    return {(e.get("name"), float(e.get("timestep"))): path.parent / e.get("file") for e in entries}


def grid(path):
    from vtkmodules.util.numpy_support import vtk_to_numpy
    from vtkmodules.vtkIOXML import vtkXMLUnstructuredGridReader

    reader = vtkXMLUnstructuredGridReader()
    reader.SetFileName(str(path))
    reader.Update()
    read = reader.GetOutput()
    data, cells = read.GetPointData(), vtk_to_numpy(read.GetCells().GetConnectivityArray())
    arrays = map(data.GetArray, range(data.GetNumberOfArrays()))
    return {each.GetName(): vtk_to_numpy(each) for each in arrays} | {
        "points": vtk_to_numpy(read.GetPoints().GetData()),
        "cells": cells.reshape(read.GetNumberOfCells(), -1),
        "type": read.GetCell(0).GetClassName(),
    }


def test_every_body_matches_the_bake_with_its_stress(shot, tmp_path):
    path, *frames = export_bake(shot, tmp_path, "vtk")
    files = listing(path)
    assert path == tmp_path / "shot.pvd" and sorted(frames) == sorted(set(files.values()))
    assert len(files) == len(shot.bodies) * len(shot.frames)
    for name in shot.bodies:
        for frame in shot.frames:
            read, points = grid(files[name, (frame - FIRST) / FPS]), shot.positions(name, frame)
            assert np.array_equal(read["points"], points)
            assert read["displacement"] == pytest.approx(points - shot.positions(name, FIRST))
            if name in ("jelly", "block", "flag", "rope", "wall"):
                assert read["stress"] == pytest.approx(shot.stress(name, frame), rel=1e-6)
            else:
                assert "stress" not in read
    assert grid(files["jelly", (LAST - FIRST) / FPS])["stress"].max() > 100


def test_a_bake_that_stores_no_stress_says_so(tmp_path):
    with pytest.warns(PliantWarning, match="stores no stress.*readings on"):
        _, file = export_bake(falling(tmp_path, 1, readings=False), tmp_path / "out", "vtk")
    assert "stress" not in grid(file)


def test_a_body_that_never_moves_has_one_file(shot, tmp_path):
    names = [path.name for path in export_bake(shot, tmp_path, "vtk")]
    assert [name for name in names if name.startswith(STILL)] == ["rock_-002.vtu", "wall_-002.vtu"]


def test_cells_are_tets_where_the_mesh_is_simulated_itself_and_otherwise_what_is_seen(
    shot, tmp_path
):
    files = listing(export_bake(shot, tmp_path, "vtk")[0])
    jelly, rope = (grid(files[name, 0]) for name in ("jelly", "rope"))
    exact = baked(final(body("solid"), frame_end=1), tmp_path)
    block = grid(export_bake(exact, tmp_path / "exact", "vtk")[1])
    assert [each["type"] for each in (block, jelly, rope)] == ["vtkTetra", "vtkTriangle", "vtkLine"]
    assert tet_volumes(block["points"], block["cells"]).sum() == pytest.approx(0.024, rel=1e-5)
    assert np.array_equal(jelly["cells"], shot.triangles("jelly"))
    assert np.array_equal(rope["cells"], shot.edges("rope"))
    assert rope["radius"] == pytest.approx([RADIUS] * 12)


def test_cloth_tears_and_shows_where(torn, tmp_path):
    files = listing(export_bake(torn, tmp_path, "vtk")[0])
    for frame, file in zip(torn.frames, files.values(), strict=True):
        read = grid(file)
        assert np.array_equal(read["points"][read["cells"]], corners(torn, "cloth", frame))
        assert np.array_equal(read["torn"][:35], torn.torn("cloth", frame)[:35])
        by_corner = torn.stress("cloth", frame)[torn.triangles("cloth")]
        means = [by_corner[read["cells"] == vertex].mean() for vertex in range(len(read["points"]))]
        assert read["stress"] == pytest.approx(means, rel=1e-6)
    assert read["torn"].any()


def test_any_name_gives_a_file_of_its_own_and_is_kept_as_text(named, tmp_path):
    files = listing(export_bake(named, tmp_path / "熊 & co", "vtk")[0])
    assert [name for name, _ in files] == LABELS
    middles = [grid(file)["points"][:, 0].mean() for file in files.values()]
    assert middles == pytest.approx(range(len(LABELS)), abs=1e-6)


def test_a_series_that_another_list_names_is_kept_and_so_are_a_users_files(tmp_path):
    bake, out = falling(tmp_path, 3), tmp_path / "out"
    path, *kept = export_bake(bake, out, "vtk")
    shutil.copy(path, out / "first take.pvd")
    _, frame, *_ = export_bake(bake, out, "vtk")
    (own := frame.with_name("it_0009.vtu")).write_text("mine")
    files = export_bake(bake, out, "vtk")
    assert {p for p in out.rglob("*") if p.is_file()} == {
        *files,
        *kept,
        own,
        out / "first take.pvd",
    }


def test_a_list_that_is_not_pliants_is_replaced_and_its_files_are_kept(tmp_path):
    bake, out = falling(tmp_path, 2), tmp_path / "out"
    names = ["mine/a.vtu", "../shot-0123abcd/a.vtu", "a.vtu"]
    for name in names:
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_text("mine")
    before = contents(tmp_path)
    (out / "shot.pvd").write_text("".join(f'<DataSet file="{name}"/>' for name in names))
    assert len(listing(export_bake(bake, out, "vtk")[0])) == 2
    assert before.items() <= contents(tmp_path).items()
