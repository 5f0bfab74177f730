"""Medit, TetGen and VTK files, the writers, and the limits that every reader keeps."""

import base64
import contextlib
import io
import zipfile
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pliant
from pliant import InputError
from pliant.formats import limits
from pliant.formats.meshes import READERS
from pliant.formats.node_ele import read_node_ele
from pliant.formats.npz import write_arrays
from pliant.formats.tet_writer import save_tets
from pliant.geometry.measures import tet_volumes
from tests.final_scenes import block
from tests.fuzzing import damaged, quick
from tests.scenes import G, data_file

_block = block((1, 1, 1), (1, 1, 1))
CUBE = pliant.Mesh([*_block.vertices, (0.25, 0.125, 0)], tets=_block.tets)  # The last is loose.
CELLS = [CUBE.triangles[0], *CUBE.tets[:2], [3], *CUBE.tets[2:]]
TYPES = [5, 10, 10, 1, 10, 10, 10]
ENDS = np.cumsum([len(cell) for cell in CELLS])


def rows(table, pattern="{row}", first=0):
    lines = (" ".join(map(str, row)) for row in np.asarray(table).tolist())
    return "".join(pattern.format(row=row, n=n) + "\n" for n, row in enumerate(lines, first))


MEDIT = f"""MeshVersionFormatted 2
# A comment, with Vertices in it
Dimension
3
Vertices 9
{rows(CUBE.vertices, "{row} 7")}Triangles
1
1 2 3 0
Hexahedra
0
Tetrahedra
5
{rows(CUBE.tets + 1, "{row} 0")}End
"""
NODE = "# Nodes\n9 3 1 1\n" + rows(CUBE.vertices, "{n} {row} 0.5 1  # Marked", 1)
ELE = "5 4 1\n" + rows(CUBE.tets + 1, "{n} {row} -2", 1)


def vtk(version, binary):
    def values(kind, table):
        flat = np.hstack(table)
        return flat.astype(kind).tobytes() + b"\n" if binary else rows([flat]).encode()

    cells = b"CELLS 7 31\n" + values(">i4", [[len(cell), *cell] for cell in CELLS])
    if version == 5:
        cells = b"METADATA\nINFORMATION 0\n\nCELLS 8 24\nOFFSETS vtktypeint64\n"
        cells += values(">i8", [0, ENDS]) + b"CONNECTIVITY vtktypeint64\n" + values(">i8", CELLS)
    return (
        b"# vtk DataFile Version %d.1\nPOINTS and CELLS \n" % version
        + (b"BINARY" if binary else b"ASCII")
        + b"\nDATASET UNSTRUCTURED_GRID\nPOINTS 9 float\n"
        + values(">f4", CUBE.vertices)
        + cells
        + (b"CELL_TYPES 7\n" + values(">i4", TYPES))
        + (b"CELL_DATA 7\nSCALARS region int\nLOOKUP_TABLE default\n" + values(">i4", TYPES))
    )


def vtu(form, zipped=False):
    appended = bytearray()

    def array(name, kind, table):
        flat = np.hstack(table).astype(kind.lower())
        data, header = flat.tobytes(), [flat.nbytes]
        if zipped:
            data = zlib.compress(data)
            header = [1, flat.nbytes, flat.nbytes, len(data)]
        parts = np.array(header, "<u4").tobytes(), data
        stored = b"".join(parts if form == "raw" else map(base64.b64encode, parts))
        start = f'<DataArray type="{kind}" Name="{name}"'
        if form in ("ascii", "binary"):
            text = rows([flat]) if form == "ascii" else stored.decode()
            return f'{start} format="{form}">\n{text}\n</DataArray>\n'
        appended.extend(stored)
        return f'{start} format="appended" offset="{len(appended) - len(stored)}"/>\n'

    compressor = ' compressor="vtkZLibDataCompressor"' * zipped
    grid = f"""<?xml version="1.0"?>
<VTKFile type="UnstructuredGrid"{compressor}><UnstructuredGrid>
<Piece NumberOfPoints="9" NumberOfCells="7">
<Points>{array("Points", "Float64", CUBE.vertices)}</Points>
<Cells>{array("connectivity", "Int32", CELLS)}{array("offsets", "Int64", ENDS)}
{array("types", "UInt8", TYPES)}</Cells>
</Piece></UnstructuredGrid>
"""
    tail = b'<AppendedData encoding="%b">\n _%b\n</AppendedData>' % (form.encode(), appended)
    return grid.encode() + tail * bool(appended) + b"</VTKFile>\n"


def npz():
    write_arrays(file := io.BytesIO(), {"vertices": CUBE.vertices, "tets": CUBE.tets})
    return file.getvalue()


SAMPLES = {
    "text.mesh": MEDIT.encode(),
    "text-2.vtk": vtk(2, False),
    "text-5.vtk": vtk(5, False),
    "binary-2.vtk": vtk(2, True),
    "binary-5.vtk": vtk(5, True),
    "text.vtu": vtu("ascii"),
    "text-base64.vtu": vtu("binary"),
    "text-appended.vtu": vtu("base64", zipped=True),
    "raw.vtu": vtu("raw"),
    "zipped.vtu": vtu("raw", zipped=True),
    "arrays.npz": npz(),
}
SAVES = {
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "spaced": lambda text: text.replace("\n", " \n\n").encode(),
    "untrimmed": lambda text: ("\n" + text.rstrip()).encode(),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
}


def assert_is_the_cube(mesh):
    assert np.array_equal(mesh.vertices, CUBE.vertices) and np.array_equal(mesh.tets, CUBE.tets)


@pytest.mark.parametrize("name", SAMPLES)
def test_every_layout_gives_the_same_mesh(load, name):
    assert_is_the_cube(load(f"Gelée à 2 {name.upper()}", SAMPLES[name]))


@pytest.mark.parametrize("save", SAVES)
def test_text_is_read_however_an_editor_saved_it(load, tmp_path, save):
    for name in (name for name in SAMPLES if name.startswith("text")):
        assert_is_the_cube(load(name, SAVES[save](SAMPLES[name].decode())))
    (tmp_path / "a.1.ELE").write_bytes(SAVES[save](ELE))
    assert_is_the_cube(load("a.1.node", SAVES[save](NODE)))
    assert_is_the_cube(pliant.load_mesh(tmp_path / "a.1.ELE"))


def test_higher_order_tets_count_by_their_corners(load):
    longer = np.hstack([CUBE.tets + 1, np.full((5, 6), 9)])
    assert_is_the_cube(read_node_ele(NODE.encode(), b"5 10\n" + rows(longer, "{n} {row}").encode()))
    medit = MEDIT.partition("Tetrahedra")[0] + "TetrahedraP2 5\n" + rows(longer, "{row} 0")
    assert_is_the_cube(load("a.mesh", medit))


def test_medit_keeps_tets_of_every_order_side_by_side(load):
    cubic = np.hstack([CUBE.tets[3:] + 1, np.full((2, 16), 9)])
    text = MEDIT.partition("Tetrahedra")[0] + "Tetrahedra 3\n" + rows(CUBE.tets[:3] + 1, "{row} 0")
    assert_is_the_cube(load("a.mesh", text + "TetrahedraP3 2\n" + rows(cubic, "{row} 0")))


def test_vtu_values_may_follow_an_information_key(load):
    key = b'format="ascii"><InformationKey><Value>1</Value></InformationKey>'
    assert_is_the_cube(load("a.vtu", vtu("ascii").replace(b'format="ascii">', key)))


def test_triangles_that_are_not_the_tets_surface_are_left_out_with_a_warning(load):
    def archive(triangles):
        np.savez(file := io.BytesIO(), vertices=CUBE.vertices, tets=CUBE.tets, triangles=triangles)
        return file.getvalue()

    assert_is_the_cube(load("a.npz", archive(CUBE.triangles[::-1, ::-1])))
    with pytest.warns(pliant.PliantWarning, match="triangles are left out"):
        assert_is_the_cube(load("a.npz", archive([*CUBE.triangles, (0, 1, 8)])))


_BILLION = b"1000000000"
_TEXT_VTK = SAMPLES["text-2.vtk"]
_BEFORE_OFFSETS = b'\n</DataArray>\n<DataArray type="Int64"'
_EDGE_SECOND = "TetrahedraP2Ordering 10\n2 0 0 0\n1 1 0 0\n0 2 0 0\n" + "0 0 1 1\n" * 7
_FAULTS = [
    ("a.node", NODE, r"it needs a\.ele beside it: no such file"),
    ("a.mesh", "MFEM mesh v1.0\n", "not a Medit text file"),
    ("a.mesh", MEDIT.replace("Hexahedra\n0", "Prisms\n1\n1 2 3 4 5 6 0"), "other solids"),
    ("a.mesh", MEDIT.partition("Tetrahedra")[0], "no tetrahedra"),
    ("a.mesh", MEDIT[:-12], "cut off"),
    ("a.mesh", MEDIT.replace("0.25", "0,25"), '"0,25".*point for decimals'),
    ("a.vtk", _TEXT_VTK.replace(b"UNSTRUCTURED_GRID", b"POLYDATA"), "no tetrahedra, but POLYDATA"),
    ("a.vtk", _TEXT_VTK.replace(b"5 10 10 1 ", b"5 10 14 1 "), "other solids"),
    ("a.vtk", _TEXT_VTK.replace(b"5 10 10 1 ", b"10 10 10 1 "), "damaged"),
    ("a.vtu", vtu("raw", True).replace(b"ZLib", b"LZ4"), "not compressed with zlib"),
    ("a.vtu", vtu("ascii").replace(b"?>", b'?><!DOCTYPE a [<!ENTITY b "c">]>'), "never expands"),
    ("a.vtu", vtu("ascii").replace(b"UnstructuredGrid", b"PolyData"), "but PolyData"),
    (
        "a.vtu",
        vtu("ascii").replace(_BEFORE_OFFSETS, b" 0 1 2 3" + _BEFORE_OFFSETS),
        "do not add up",
    ),
    ("a.vtk", _TEXT_VTK.replace(b"5 10 10 1 ", b"5 10 56 1 "), "other solids"),
    ("a.mesh", MEDIT.replace("Hexahedra\n0", f"PrismsP2\n1\n{'1 ' * 19}"), "other solids"),
    ("a.mesh", MEDIT.replace("End", f"TetrahedraP2 0\n{_EDGE_SECOND}"), "corners first"),
    ("a.mesh", MEDIT.replace("Vertices 9", "Vertices 1000000000"), "claims more than"),
    ("a.vtk", vtk(2, True).replace(b"POINTS 9", b"POINTS " + _BILLION), "claims more than"),
    ("a.vtu", vtu("raw").replace(b'Points="9', b'Points="' + _BILLION), "claims more than"),
    ("a.ply", b"ply\nformat ascii 1.0\nelement vertex %b\nend_header\n" % _BILLION, "claims more"),
    ("a.stl", bytes(80) + (10**9).to_bytes(4, "little"), "promises 50,000,000,084 bytes"),
    (
        "a.msh",
        "$MeshFormat\n2.2 0 8\n$Nodes\n1000000000\n$EndNodes\n$Elements\n0\n$EndElements",
        "claims more than",
    ),
]


@pytest.mark.parametrize(("name", "data", "cause"), _FAULTS, ids=[f[0] for f in _FAULTS])
def test_a_bad_file_is_named_with_its_cause(load, name, data, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        load(name, data)


def test_a_pair_that_claims_a_billion_nodes_is_refused():
    with pytest.raises(InputError, match="claims more than"):
        read_node_ele(NODE.encode().replace(b"\n9 3", b"\n%b 3" % _BILLION), ELE.encode())


def test_a_file_is_refused_by_its_size_packed_or_unpacked(load, monkeypatch):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("vertices.npy", bytes(10_000))
    monkeypatch.setattr(limits, "MOST_BYTES", 1000)
    for name, data in (("a.obj", "v 0 0 0\n" * 200), ("a.npz", packed.getvalue())):
        with pytest.raises(InputError, match="the most that Pliant reads"):
            load(name, data)


@pytest.mark.parametrize("name", SAMPLES)
@quick
@given(data=st.data())
def test_damage_gives_a_mesh_or_a_refusal(name, data):
    with contextlib.suppress(InputError):
        mesh = READERS[name[name.index(".") :]](data.draw(damaged(SAMPLES[name])))
        assert np.isfinite(mesh.vertices[mesh.tets]).all()


@quick
@given(
    damaged(NODE.encode()) | st.just(NODE.encode()), damaged(ELE.encode()) | st.just(ELE.encode())
)
def test_a_damaged_pair_gives_a_mesh_or_a_refusal(node, ele):
    with contextlib.suppress(InputError):
        assert len(read_node_ele(node, ele).tets)


_WORDS = sorted({*b" ".join([*SAMPLES.values(), b"v f l ply solid end_header"]).split()})


@quick
@given(st.binary(max_size=200) | st.lists(st.sampled_from(_WORDS), max_size=60).map(b"\n".join))
def test_random_bytes_give_a_mesh_or_a_refusal(data):
    for read in (*READERS.values(), lambda data: read_node_ele(data, data)):
        with contextlib.suppress(InputError):
            assert len(read(data).vertices)


@pytest.mark.parametrize("suffix", [".msh", ".mesh", ".VTK", ".npz"])
def test_what_is_written_reads_back_bit_for_bit(tmp_path, suffix):
    mesh = pliant.Mesh(CUBE.vertices * np.pi * 1e-7, tets=CUBE.tets)
    save_tets(mesh, path := tmp_path / f"a{suffix}")
    again = pliant.load_mesh(path)
    assert np.array_equal(again.vertices, mesh.vertices) and np.array_equal(again.tets, mesh.tets)


@pytest.mark.parametrize(
    ("name", "nodes", "tets", "volume"),
    [
        ("octopus_low.mesh", 452, 1140, 0.0091355),
        ("armadillo_4k.node", 1180, 3717, 1.8596),
        ("armadillo_4k.ele", 1180, 3717, 1.8596),
        ("cipc_fork.vtk", 1761, 5425, 6.2694e-6),
    ],
)
def test_real_files(name, nodes, tets, volume):
    mesh = pliant.load_mesh(data_file(f"tets/{name}"))
    assert (len(mesh.vertices), len(mesh.tets)) == (nodes, tets)
    assert tet_volumes(mesh.vertices, mesh.tets).sum() == pytest.approx(volume, rel=1e-4)


@pytest.mark.parametrize("solver", ["live", "final"])
def test_every_real_file_with_tets_falls_with_all_its_nodes(solver):
    folder = data_file("tets/ipc_cube.msh").parent
    files = [f for f in sorted(folder.rglob("*.*")) if f.suffix not in (".obj", ".ele")]
    assert len(files) == 20
    for file in (file for file in files if "hex" not in file.name):
        mesh = pliant.load_mesh(file)
        scale = 1 / np.ptp(mesh.vertices, axis=0).max()
        body = pliant.Body(name="b", kind="solid", mesh=mesh, scale=scale, resolution=0.1)
        simulation = pliant.Simulation(pliant.Scene(bodies=[body], solver=solver), warn=False)
        simulation.step()
        fallen = scale * mesh.vertices - simulation.positions("b")
        assert abs(fallen - fallen[0, 2] * np.eye(3)[2]).max() < 1e-4, file.name
        assert 0.5 - 1e-9 <= fallen[0, 2] / (G / 24**2) <= 1, file.name
