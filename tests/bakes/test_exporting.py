import struct
from dataclasses import replace

import numpy as np
import pytest

import pliant
from pliant import InputError, export_bake
from tests.baking import final_scene, flip
from tests.scenes import contents, drop, solid


@pytest.fixture(scope="module")
def baked(tmp_path_factory):
    scene = replace(final_scene(), frame_start=-1, frame_end=3, fps=30)
    return pliant.bake(scene, tmp_path_factory.mktemp("baked"))


def motion(bake, name):
    return np.array([bake.positions(name, frame) for frame in bake.frames], np.float32)


def test_mdd_is_counts_times_and_big_endian_vertices(baked, tmp_path):
    files = export_bake(baked, tmp_path, "MDD")
    assert files == [tmp_path / f"{name}.mdd" for name in baked.bodies]
    for name, path in zip(baked.bodies, files, strict=True):
        expected, numbers = motion(baked, name), np.fromfile(path, ">f4", offset=8)
        assert struct.unpack_from(">ii", path.read_bytes()) == expected.shape[:2]
        assert numbers[:5] == pytest.approx(np.arange(5) / 30)
        assert np.array_equal(numbers[5:], expected.ravel())


def test_pc2_is_a_header_and_little_endian_vertices(baked, tmp_path):
    seen = []
    (path,) = export_bake(baked, tmp_path, "pc2", bodies=["brick"], progress=seen.append)
    assert struct.unpack_from("<12siiffi", path.read_bytes()) == (b"POINTCACHE2\0", 1, 8, -1, 1, 5)
    assert np.array_equal(np.fromfile(path, "<f4", offset=32), motion(baked, "brick").ravel())
    assert seen == list(baked.frames)


def test_an_obj_sequence_reads_back(baked, tmp_path):
    assert len(export_bake(baked, tmp_path, "obj")) == 20
    for name in baked.bodies:
        mesh = pliant.load_mesh(tmp_path / f"{name}_0003.obj")
        assert mesh.vertices == pytest.approx(baked.positions(name, 3), abs=1e-8)
        assert np.array_equal(mesh.triangles, baked.triangles(name))
        assert np.array_equal(mesh.edges, baked.edges(name))


@pytest.mark.parametrize("kind", ["mdd", "obj"])
def test_any_name_gives_one_plain_file_inside_the_folder(tmp_path, kind):
    names = ["../up", "/root", "a\\b", "a:b", "A_B", "..", "NUL", "con.x", "x\nv 1 2 3", "-o"]
    names += ["é", "e\u0301", "熊" * 200, "\0", "\ud800", "%d"]
    bodies = [solid(name=name, fixed=True, resolution=1) for name in names]
    bake = pliant.bake(pliant.Scene(bodies=bodies, frame_end=1), tmp_path / "bake")
    files = export_bake(bake, tmp_path / "a" / "out", kind)
    assert {path for path in (tmp_path / "a").rglob("*") if path.is_file()} == set(files)
    assert {path.parent.name for path in files} == {"out"}
    assert [path.stem.removesuffix("_0001") for path in files] == [
        *("_up", "_root", "a_b", "a_b-2", "A_B-3", "_", "_NUL", "_con.x", "x_v_1_2_3", "o"),
        *("é", "é-2", "熊" * 40, "_-2", "_-3", "_d"),
    ]
    if kind == "obj":
        assert {len(pliant.load_mesh(path).vertices) for path in files} == {8}


def test_what_cannot_be_exported_writes_nothing(tmp_path):
    bake, out = pliant.bake(drop(), tmp_path / "bake"), tmp_path / "out"
    flip(bake.nodes_file("jelly"))
    before = contents(tmp_path)
    for arguments, options, cause in [
        ((bake, out, "abc"), {}, 'no format "abc"'),
        ((bake, out, "mdd"), {"bodies": ["jely"]}, 'Did you mean "jelly"'),
        ((bake, bake.folder, "pc2"), {}, "the bake's own folder"),
        ((bake.folder, out, "pc2"), {}, "needs a pliant.Bake"),
        ((bake, out, "mdd"), {}, "is damaged"),
    ]:
        with pytest.raises(InputError, match=cause):
            export_bake(*arguments, **options)
    assert contents(tmp_path) == before


def shot(folder, first, last):
    return pliant.bake(drop({"frame_start": first, "frame_end": last}), folder)


def test_a_shorter_export_leaves_no_frame_of_an_earlier_one(tmp_path):
    export_bake(shot(tmp_path / "bake", -2, 12), out := tmp_path / "out", "obj")
    files = export_bake(shot(tmp_path / "bake", 2, 6), out, "obj")
    assert sorted(out.iterdir()) == files and len(files) == 5


def test_a_shorter_export_deletes_nothing_else_and_names_what_would_play(tmp_path):
    other = pliant.bake(drop(name="jelly_1"), tmp_path / "other")
    export_bake(other, out := tmp_path / "out", "obj")
    export_bake(shot(tmp_path / "bake", 1, 4), out, "obj")
    stale, edited = out / "jelly_0003.obj", out / "jelly_0004.obj"
    edited.write_bytes(edited.read_bytes() + b"v 0 0 0\n")
    (out / "jelly_0005.obj").write_bytes(stale.read_bytes())
    for name in ("jelly_0006.obj", "jelly_3.obj", "jelly_0003.mtl"):
        (out / name).write_text("o jelly\nv 0 0 0\n")
    (out / "jelly_0007.obj").mkdir()
    before = contents(out)
    with pytest.warns(pliant.PliantWarning, match=r"jelly_0004\.obj and 3 more: .* kept"):
        export_bake(shot(tmp_path / "bake", 1, 2), out, "obj")
    del before[stale.relative_to(out)]
    assert contents(out) == before
