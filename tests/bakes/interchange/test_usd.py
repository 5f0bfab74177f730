"""USD is imported within each test, so that only the process which runs them loads it."""

import numpy as np
import pytest

from pliant import InputError, export_bake
from tests.interchange import (
    DEFORMING,
    FIRST,
    FPS,
    LABELS,
    LAST,
    POSED,
    RADIUS,
    STILL,
    baked,
    corners,
    every_kind,
    furry,
)


@pytest.fixture(autouse=True)
def pxr():
    pytest.importorskip("pxr.UsdGeom")
    return pytest.importorskip("pxr")


def exported(bake, folder, **options):
    from pxr import Usd

    (path,) = export_bake(bake, folder, "usd", **options)
    assert path == folder / "shot.usdc"
    return Usd.Stage.Open(str(path))


def prim_of(stage, name):
    return stage.GetDefaultPrim().GetChild(name)


def world(prim, time):
    from pxr import UsdGeom

    matrix = np.array(UsdGeom.Xformable(prim).ComputeLocalToWorldTransform(time))
    return np.array(prim.GetAttribute("points").Get(time)) @ matrix[:3, :3] + matrix[3, :3]


def triangles(prim):
    assert set(prim.GetAttribute("faceVertexCounts").Get()) == {3}
    return np.array(prim.GetAttribute("faceVertexIndices").Get()).reshape(-1, 3)


def test_the_stage_has_the_bakes_units_and_frames(shot, tmp_path, pxr):
    stage = exported(shot, tmp_path)
    assert (pxr.UsdGeom.GetStageUpAxis(stage), pxr.UsdGeom.GetStageMetersPerUnit(stage)) == ("Z", 1)
    assert (stage.GetStartTimeCode(), stage.GetEndTimeCode()) == (FIRST, LAST)
    assert stage.GetTimeCodesPerSecond() == stage.GetFramesPerSecond() == FPS


@pytest.mark.parametrize("offset", [0, 50_000])
def test_every_mesh_matches_the_bake_near_the_origin_and_far_from_it(
    tmp_path, monkeypatch, pxr, offset
):
    monkeypatch.setattr("pliant.bakes.interchange.usd._UNSAVED_BYTES", 1000)
    bake = every_kind(tmp_path, offset)
    stage = exported(bake, tmp_path / "out")
    for name in set(bake.bodies) - {"rope"}:
        prim = prim_of(stage, name)
        assert np.array_equal(triangles(prim), bake.triangles(name))
        for frame in bake.frames:
            assert world(prim, frame) == pytest.approx(bake.positions(name, frame), abs=5e-6)
            points, extent = (
                np.array(prim.GetAttribute(n).Get(frame)) for n in ("points", "extent")
            )
            assert np.array_equal(extent, [points.min(axis=0), points.max(axis=0)])


def test_only_what_changes_is_sampled(shot, tmp_path):
    stage = exported(shot, tmp_path)
    sampled = {
        prim.GetName(): {
            each.GetName() for each in prim.GetAttributes() if each.GetNumTimeSamples()
        }
        for prim in stage.GetDefaultPrim().GetChildren()
    }
    pose = {"xformOp:translate", "xformOp:orient"}
    assert sampled == {
        **{name: {"points", "extent"} for name in DEFORMING},
        **dict(zip(POSED, (pose, pose | {"xformOp:scale"}), strict=True)),
        **{name: set() for name in STILL},
    }


def test_a_spinning_body_keeps_its_size_between_frames(shot, tmp_path):
    stage = exported(shot, tmp_path)
    points = world(prim_of(stage, "brick"), 0.5)
    diagonal = np.linalg.norm(points - points[0], axis=1).max()
    assert diagonal == pytest.approx(np.linalg.norm((0.4, 0.3, 0.2)), rel=1e-5)


def test_a_rod_is_a_curve_for_each_chain_with_its_width(shot, tmp_path, pxr):
    stage = exported(shot, tmp_path, bodies="rope")
    (prim,) = stage.GetDefaultPrim().GetChildren()
    curves = pxr.UsdGeom.BasisCurves(prim)
    assert curves.GetTypeAttr().Get() == "linear"
    assert list(curves.GetCurveVertexCountsAttr().Get()) == [4, 9]
    assert list(curves.GetWidthsAttr().Get()) == pytest.approx([2 * RADIUS] * 13)
    for frame in shot.frames:
        expected = shot.positions("rope", frame)[[10, 8, 9, 11, *range(8), 0]]
        assert world(prim, frame) == pytest.approx(expected, abs=1e-6)
    low, high = np.array(curves.GetExtentAttr().Get(LAST))
    assert high - low == pytest.approx(np.ptp(expected, axis=0) + 2 * RADIUS, abs=1e-6)


def test_every_hair_is_a_curve_of_its_own_width_and_not_its_guides(tmp_path):
    bake = baked(scene := furry(), tmp_path)
    stage = exported(bake, tmp_path)
    prim = prim_of(stage, "fur")
    assert list(prim.GetAttribute("curveVertexCounts").Get()) == [5] * 20
    assert list(prim.GetAttribute("widths").Get()) == pytest.approx(
        [2 * scene.bodies[0].radius] * 100
    )
    assert world(prim, 3) == pytest.approx(bake.positions("fur", 3), abs=1e-6)


def test_cloth_tears(torn, tmp_path):
    stage = exported(torn, tmp_path)
    prim = prim_of(stage, "cloth")
    for frame in torn.frames:
        expected = corners(torn, "cloth", frame)
        assert world(prim, frame)[triangles(prim)] == pytest.approx(expected, abs=1e-6)


def test_any_name_gives_a_prim_of_its_own_and_is_kept_as_text(named, tmp_path):
    stage = exported(named, tmp_path)
    prims = stage.GetDefaultPrim().GetChildren()
    assert [prim.GetDisplayName() for prim in prims] == LABELS
    assert [prim.GetName() for prim in prims[:9]] == [
        *("a_b", "a_b_2", "a_b_2_2", "a_b_3", "_1st", "e", "e_2", "_", "__2")
    ]
    assert [world(prim, 1)[:, 0].mean() for prim in prims] == pytest.approx(
        range(len(LABELS)), abs=1e-6
    )
    alone = exported(named, tmp_path / "alone", bodies=["a/b"])
    assert [prim.GetName() for prim in alone.GetDefaultPrim().GetChildren()] == ["a_b_3"]


def test_a_folder_that_usd_cannot_write_in_is_named(shot, tmp_path, monkeypatch, pxr):
    create = pxr.Sdf.Layer.CreateNew
    (tmp_path / "file").touch()
    monkeypatch.setattr(pxr.Sdf.Layer, "CreateNew", lambda _: create(str(tmp_path / "file/a.usdc")))
    with pytest.raises(InputError, match=r"shot\.usdc: it cannot be written \(.+\)"):
        export_bake(shot, tmp_path, "usd")
    assert [path.name for path in tmp_path.iterdir()] == ["file"]
