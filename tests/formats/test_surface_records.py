"""The less common parts of OBJ, STL and PLY: each is read, refused by name, or warned of."""

import struct

import numpy as np
import pytest

from pliant import InputError, PliantWarning
from pliant.geometry.measures import area_vectors

TRIANGLE = [[0, 0, 0], [1, 0, 0], [0, 1, 0]]
OBJ = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"


@pytest.mark.parametrize(
    "above",
    [
        b"# from C:\\models\\\n",
        b"mtllib C:\\models\\\n",
        b"vt 0 0 # \\\n",
        "o 表\n".encode("shift_jis"),
    ],
    ids=["comment", "path", "comment after numbers", "Shift JIS"],
)
def test_obj_keeps_the_line_after_a_backslash_in_a_comment_or_name(load, above):
    mesh = load("a.obj", above + OBJ.encode() + b"v 9 9 9\n")
    assert mesh.vertices.tolist() == [*TRIANGLE, [9, 9, 9]]


def test_obj_counts_continued_lines(load):
    with pytest.raises(InputError, match="line 7 reads"):
        load("a.obj", OBJ + "f 1 \\\n2 3\nv 1\n")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("curv 0 1 1 2 3", "'curv', a free-form"),
        ("surf 0 1 0 1 1 2 3", "'surf', a free-form"),
        ("call other.obj", "'call'"),
        ("V 1 1 1", "'V'"),
        ("f,1,2,3", "'f,1,2,3'"),
        ("\ufeffv 1 1 1", "ufeffv"),
    ],
    ids=["curve", "surface", "call", "capital", "commas", "joined files"],
)
def test_obj_geometry_that_is_not_read_is_refused(load, line, cause):
    with pytest.raises(InputError, match=f"line 5 starts with .*{cause}"):
        load("a.obj", f"{OBJ}{line}\n")


def test_obj_warns_of_a_wrapped_line_but_not_of_a_programs_own_records(load):
    assert load("a.obj", f"{OBJ}stitch 1 2\nvc 1 0 0\n\x1a").vertices.tolist() == TRIANGLE
    with pytest.warns(PliantWarning, match=r"a\.obj: line 6 starts with '4'"):
        load("a.obj", f"v 1 1 1\n{OBJ}4\n")


def binary_stl(claimed, held):
    facet = struct.pack("<12fH", 0, 0, 0, 0, 0, 0, 2, 0, 0, 0, 2, 0, 0)
    return bytes(80) + struct.pack("<I", claimed) + held * facet


@pytest.mark.parametrize(
    "data", [binary_stl(3, 4), binary_stl(0, 4), 2 * binary_stl(2, 2)], ids=["low", "0", "joined"]
)
def test_stl_with_more_facets_than_it_counts_is_refused(load, data):
    with pytest.raises(InputError, match=r"counts \d facets, but \d+ more bytes"):
        load("a.stl", data)


@pytest.mark.parametrize(
    "end", [b"\n", bytes(300), b"endsolid " * 9], ids=["line", "zeros", "text"]
)
def test_stl_may_be_padded(load, end):
    assert len(load("a.stl", binary_stl(2, 2) + end).triangles) == 2


def facet(points, gap="\n"):
    rows = [f"vertex {x} {y} {z}" for x, y, z in points]
    return gap.join(["facet normal 0 0 1", "outer loop", *rows, "endloop", "endfacet\n"])


def test_stl_facets_may_stand_on_one_line(load):
    text = f"solid vertex 1 2 3\n{facet(TRIANGLE)}{facet(TRIANGLE, ' ')}endsolid vertex 1 2 3\n"
    assert load("a.stl", text).vertices.tolist() == 2 * TRIANGLE


def test_stl_quads_are_not_dealt_out_as_triangles(load):
    with pytest.raises(InputError, match="3 facets have 12 vertices"):
        load("a.stl", f"solid\n{3 * facet([*TRIANGLE, (1, 1, 0)])}endsolid\n")


LIST = "property list int int vertex_indices\n"
FACE = f"element face 1\n{LIST}"
EDGES = "element edge 2\nproperty int vertex1\nproperty int vertex2\n"


def ply(elements, *rows, binary=False):
    """The corners of a square, and then rows of integers."""
    rows = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (1, 1, 0), *rows]
    header = (
        f"ply\nformat {'binary_little_endian' if binary else 'ascii'} 1.0\nelement vertex 4\n"
        f"property int x\nproperty int y\nproperty int z\n{elements}end_header\n"
    )
    if binary:
        return header.encode() + np.concatenate(rows).astype("<i4").tobytes()
    return header + "".join(" ".join(map(str, row)) + "\n" for row in rows)


both_forms = pytest.mark.parametrize("binary", [False, True], ids=["text", "binary"])


@both_forms
def test_ply_strips_restart_and_join_the_faces(load, binary):
    strips = (8, 0, 1, 2, -1, 0, 1, 2, 3), (5, 0, 0, 2, 1, 1)
    mesh = load(
        "a.ply", ply(f"{FACE}element tristrips 2\n{LIST}", (3, 0, 1, 2), *strips, binary=binary)
    )
    assert area_vectors(mesh.vertices, mesh.triangles).tolist() == [[0, 0, 0.5]] * 5


@both_forms
def test_ply_edges_make_a_rod_or_are_left_out_with_a_warning(load, binary):
    assert load("a.ply", ply(EDGES, (0, 1), (1, 3), binary=binary)).edges.tolist() == [
        [0, 1],
        [1, 3],
    ]
    with pytest.warns(PliantWarning, match="lines and points are left out"):
        mesh = load("a.ply", ply(FACE + EDGES, (3, 0, 1, 2), (0, 1), (1, 3), binary=binary))
    assert (len(mesh.triangles), len(mesh.edges)) == (1, 0)


@both_forms
@pytest.mark.parametrize(
    ("elements", "cause"),
    [
        (FACE, "more data than its header counts"),
        (FACE + FACE, 'two lists of "face"'),
        (f"element range_grid 2\n{LIST}", '"range_grid" elements'),
    ],
    ids=["count", "twice", "other"],
)
def test_ply_faces_that_would_be_lost_are_refused(load, binary, elements, cause):
    with pytest.raises(InputError, match=cause):
        load("a.ply", ply(elements, (3, 0, 1, 2), (3, 2, 1, 3), binary=binary))


def test_a_ply_comment_does_not_end_the_header(load):
    mesh = load("a.ply", ply(f"comment up to end_header\n{FACE}", (3, 0, 1, 2)))
    assert mesh.triangles.tolist() == [[0, 1, 2]]
