"""Each file's UVs are a known function of its positions, so a misplaced corner shows."""

import numpy as np
import pytest

from tests.formats.gltf_files import Gltf
from tests.formats.test_collada import SQUARE, USE, collada

pytestmark = pytest.mark.filterwarnings("error")

# The first corner does not see all the others, so a fan will not do.
CONCAVE = np.array([(4, 0, 0), (4, 4, 0), (0, 4, 0), (0, 3, 0), (3, 3, 0), (3, 0, 0)])
SQUARE_OBJ = "".join(f"v {x} {y} {z}\n" for x, y, z in SQUARE)
SQUARE_VT = "vt 0 0.25\nvt 0.5 0.25\nvt 0.5 0.5\nvt 0 0.5\n"


def pattern(points):
    return np.asarray(points)[..., :2] * (0.5, 0.25) + (0, 0.25)


def words(values):
    return " ".join(map(str, np.ravel(values)))


def check(mesh, missing=(), unplace=lambda points: points):
    """`missing` lists the triangles, or (triangle, corner) pairs, that should be NaN."""
    expected = pattern(unplace(mesh.vertices)[mesh.triangles])
    for place in missing:
        expected[place] = np.nan
    assert len(mesh.uvs) == len(expected) > 0
    np.testing.assert_allclose(mesh.uvs, expected, atol=1e-7)


@pytest.mark.parametrize(
    "faces",
    [
        "f 1/2 2/3 3/4 4/5",
        "f 1/2/1 2/3/1 3/4/1\nf 1/2/1\t3/4/1  4/5/1 # 1/1",
        "f -4/-4 -3/-3 -2/-2 -1/-1\nvt 9 9\nf 1/-5 2/-4 3/-3",
        "f 1/2 2/3 \\\n3/4 4/5\nl 1/1 3/1",
    ],
)
def test_obj(load, faces):
    check(load("a.obj", f"{SQUARE_OBJ}vt 7 7\n{SQUARE_VT}vn 0 0 1\n{faces}\n"))


def test_obj_keeps_a_seam_and_reads_one_to_three_numbers(load):
    uvs = "vt 1\nvt 2 3\nvt 4 5 6\n"
    mesh = load("a.obj", f"{SQUARE_OBJ}{uvs}f 1/1 2/2 3/3\nf 1/3 3/2 4/1\n")
    assert mesh.vertices.tolist() == SQUARE
    assert mesh.uvs.tolist() == [[[1, 0], [2, 3], [4, 5]], [[4, 5], [2, 3], [1, 0]]]


def test_obj_concave_polygon(load):
    text = "".join(f"v {words(point)}\n" for point in CONCAVE)
    text += "".join(f"vt {words(uv)}\n" for uv in pattern(CONCAVE)[::-1])
    mesh = load("a.obj", f"{text}f 1/6 2/5 5/2\nf 1/6 2/5 3/4 4/3 5/2 6/1\n")
    assert (mesh.triangles[:, 0] != 0).any()
    check(mesh)


@pytest.mark.parametrize(
    "corner", ["4", "4/", "4//1", "4/0", "4/8", "4/-8", "4/x", "4/4.5", "4/" + "9" * 30]
)
def test_obj_corner_with_no_uv(load, corner):
    check(load("a.obj", f"{SQUARE_OBJ}{SQUARE_VT}f 1/1 {corner} 3/3\nf 1/1 2/2 3/3\n"), [(0, 1)])


@pytest.mark.parametrize("numbers", ["", "0,5 1", "1 x", "inf 0", "0 nan"])
def test_obj_damaged_uv_keeps_its_number(load, numbers):
    check(load("a.obj", f"{SQUARE_OBJ}vt {numbers}\n{SQUARE_VT}f 1/1 2/3 3/4 \n"), [(0, 0)])


@pytest.mark.parametrize(
    "rest",
    ["f 1 2 3", "f 1/1 2/2 3/3", f"{SQUARE_VT}f 1//1 2//1 3//1", f"{SQUARE_VT}l 1/1 2/2"],
)
def test_obj_with_none(load, rest):
    assert load("a.obj", f"{SQUARE_OBJ}{rest}\n").uvs.shape == (0, 3, 2)


def ply(names=(), lists=None, strip=False):
    """A triangle and the concave polygon. `lists` holds each face's texcoord."""
    head = "ply\nformat ascii 1.0\nelement vertex 6\n"
    head += "".join(f"property float {name}\n" for name in (*"xyz", *names))
    head += "element face 2\nproperty list uchar int vertex_indices\n"
    rows = [words([*point, *pattern(point)[: len(names)]]) for point in CONCAVE]
    faces = ["3 4 1 2", "6 0 1 2 3 4 5"]
    if lists:
        head += "property list uchar float texcoord\n"
        faces = [f"{f} {np.size(uvs)} {words(uvs)}" for f, uvs in zip(faces, lists, strict=True)]
    if strip:
        head += "element tristrips 1\nproperty list int int vertex_indices\n"
        faces.append("4 0 1 5 4")
    return head + "end_header\n" + "\n".join(rows + faces)


@pytest.mark.parametrize("names", ["st", "uv", ("texture_u", "texture_v")])
def test_ply_by_vertex(load, names):
    check(load("a.ply", ply(names, strip=True)))


def test_ply_by_face(load):
    first, second = pattern(CONCAVE[[4, 1, 2]]), pattern(CONCAVE)
    check(load("a.ply", ply(lists=[first, second])))
    check(load("a.ply", ply(lists=[first, second], strip=True)), [5, 6])
    for damaged in ([], [1, 2, 3], [0] * 8):
        check(load("a.ply", ply(lists=[damaged, second])), [0])
    assert (load("a.ply", ply("st", [first * 0, second * 0])).uvs == 0).all()


@pytest.mark.parametrize("text", [ply(), ply("s"), ply(lists=[[], []])])
def test_ply_with_none(load, text):
    assert load("a.ply", text).uvs.shape == (0, 3, 2)


def square_gltf(corners=(0, 1, 2, 0, 2, 3)):
    file = Gltf(np.array(SQUARE, "<f4"), corners)
    downward = [(0, 0.75), (0.5, 0.75), (0.5, 0.5), (0, 0.5)]
    file.primitive["attributes"]["TEXCOORD_0"] = file.add(downward)
    return file


@pytest.mark.parametrize(("mode", "corners"), [(4, (2, 0, 1)), (5, (0, 1, 3, 2)), (6, range(4))])
def test_gltf(load, mode, corners):
    (file := square_gltf(corners)).primitive["mode"] = mode
    check(load("a.gltf", file.text()))
    check(load("a.glb", file.binary()))


@pytest.mark.parametrize("kind", ["u1", "<u2"])
def test_gltf_normalised_integers(load, kind):
    file, fifth = square_gltf((0, 1, 2)), np.iinfo(kind).max // 5
    stored = np.array([(0, 0), (5, 1), (2, 5), (0, 0)], kind) * fifth
    file.primitive["attributes"]["TEXCOORD_0"] = file.add(stored)
    file.root["accessors"][-1]["normalized"] = True
    assert np.allclose(load("a.glb", file.binary()).uvs, [[(0, 1), (1, 0.8), (0.4, 0)]])


def test_gltf_mirrored_instances_beside_a_primitive_with_none(load):
    file = square_gltf()
    file.mesh["primitives"].append(file.primitive | {"attributes": {"POSITION": 0}})
    scales = {"SCALE": file.add([(1, 1, 1), (-1, 1, 1)])}
    file.node["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": scales}}
    check(load("a.glb", file.binary()), [4, 5, 6, 7], abs)


@pytest.mark.parametrize(
    "damage",
    [{"count": 3}, {"count": 10**12}, {"type": "VEC3"}, {"bufferView": 9}, {"byteOffset": None}],
)
def test_gltf_damaged(load, damage):
    (file := square_gltf()).root["accessors"][-1] |= damage
    check(load("a.glb", file.binary()), [0, 1])


def test_gltf_and_collada_with_none(load):
    assert load("a.glb", Gltf().binary()).uvs.shape == (0, 3, 2)
    assert load("a.dae", collada()).uvs.shape == (0, 3, 2)


VERTEX = '<input semantic="VERTEX" source="#v" offset="0"/>'
SETS = '<input semantic="TEXCOORD" source="#p" offset="0" set="1"/>'
SETS += '<input semantic="TEXCOORD" source="#uv" offset="1" set="0"/>'
SOURCE = f"""<source id="uv"><float_array id="b">{words(pattern(SQUARE)[::-1])}</float_array>
<technique_common><accessor source="#b" count="4" stride="2"><param name="S"/><param name="T"/>
</accessor></technique_common></source>"""
FAN = f"{SOURCE}<trifans>{VERTEX}{SETS}<p>0 3 1 2 2 1 3 0</p></trifans>"


@pytest.mark.parametrize(
    ("tag", "body"),
    [
        ("triangles", "<p>0 3 1 2 2 1  0 3 2 1 3 0</p>"),
        ("polylist", "<vcount>4</vcount><p>0 3 1 2 2 1 3 0</p>"),
        ("polygons", "<p>0 3 1 2 2 1</p><p>0 3 2 1 3 0</p>"),
        ("trifans", "<p>0 3 1 2 2 1 3 0</p>"),
        ("tristrips", "<p>0 3 1 2 3 0 2 1</p>"),
    ],
)
def test_collada_with_a_mirrored_copy(load, tag, body):
    nodes = f"<node>{USE}</node><node><scale>-1 1 1</scale>{USE}</node>"
    mesh = load("a.dae", collada(f"{SOURCE}<{tag}>{VERTEX}{SETS}{body}</{tag}>", nodes))
    check(mesh, unplace=abs)


def test_collada_by_vertex(load):
    data = collada(f"<trifans>{VERTEX}<p>0 1 2 3</p></trifans>")
    mesh = load("a.dae", data.replace(b"</vert", b'<input semantic="TEXCOORD" source="#p"/></vert'))
    assert (mesh.uvs == mesh.vertices[mesh.triangles, :2]).all()


@pytest.mark.parametrize(
    ("old", "new", "missing"),
    [
        ("<trifans>", f"<triangles>{VERTEX}<p>0 1 2</p></triangles><trifans>", [0]),
        ("3 0</p>", "3 4</p>", [(1, 2)]),
        ("3 0</p>", "3 -1</p>", [(1, 2)]),
        ('"#uv"', '"#lost"', [0, 1]),
        ('id="b">', 'id="b">x ', [0, 1]),
    ],
)
def test_collada_damaged_or_missing(load, old, new, missing):
    check(load("a.dae", collada(FAN.replace(old, new))), missing)
