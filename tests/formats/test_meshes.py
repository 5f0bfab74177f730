import struct

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from pliant import InputError, PliantWarning, load_mesh
from pliant.formats.meshes import READERS
from pliant.geometry.measures import area, area_vectors, signed_volume
from tests.fuzzing import damaged, quick
from tests.scenes import ball, box, data_file, obj_text

BOX = box((1, 2, 3))
_written = trimesh.Trimesh(BOX.vertices, BOX.triangles, process=False)
SAMPLES = {
    "text.obj": obj_text(BOX).encode(),
    "binary.stl": _written.export(file_type="stl"),
    "text.stl": _written.export(file_type="stl_ascii").encode(),
    "binary.ply": _written.export(file_type="ply"),
    "text.ply": _written.export(file_type="ply", encoding="ascii"),
    "binary.glb": _written.export(file_type="glb"),
}
TEXTS = [name for name in SAMPLES if name.startswith("text")]


def assert_is_the_box(mesh):
    assert np.array_equal(mesh.vertices[mesh.triangles], BOX.vertices[BOX.triangles])


@pytest.mark.parametrize("name", SAMPLES)
def test_each_format_keeps_its_order_and_axes(load, name):
    mesh = load(name.upper(), SAMPLES[name])
    assert_is_the_box(mesh)
    assert name.endswith(".stl") or np.array_equal(mesh.vertices, BOX.vertices)


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", " \n\n").replace(" ", " \t"),
        lambda text: "\n" + text.rstrip(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
    ],
    ids=["CRLF", "CR", "spaced", "untrimmed", "BOM", "UTF-16"],
)
def test_text_is_read_however_an_editor_saved_it(load, name, save):
    assert_is_the_box(load(name, save(SAMPLES[name].decode())))


def test_obj_keeps_loose_vertices_and_ignores_seams(load):
    mesh = load(
        "a.obj",
        "mtllib gone.mtl\nv 9 9 9\nv 0 0 0 1 0 0\nv 1 0 0 # red\nv 1 1 0\nvt 0 0\nvt 1 1\n"
        "o second\nv 0 1 0\nf 2/1 3/1 \\\n 4/1\nf -4/2/1 -2/2/1 -1/2/1\nl 1 2\n",
    )
    assert mesh.vertices[:, 0].tolist() == [9, 0, 1, 1, 0]
    assert mesh.triangles.tolist() == [[1, 2, 3], [1, 3, 4]]


@pytest.mark.parametrize("first", range(8))
def test_a_concave_polygon_is_cut_inside_its_outline(load, first):
    outline = [(0, 0), (3, 0), (3, 3), (2, 3), (2, 1), (1, 1), (1, 3), (0, 3)]
    face = " ".join(str(1 + (first + n) % 8) for n in range(8))
    mesh = load("u.obj", "".join(f"v {x} 5 {z}\n" for x, z in outline) + f"f {face}\n")
    assert area(mesh.vertices, mesh.triangles) == pytest.approx(7)
    assert area_vectors(mesh.vertices, mesh.triangles)[:, 1].max() <= 0


def test_big_endian_ply_with_mixed_faces_and_extra_properties(load):
    header = (
        "ply\nformat binary_big_endian 1.0\nelement vertex 5\nproperty uchar red\n"
        "property double x\nproperty float32 y\nproperty short z\nelement face 3\n"
        "property list uchar uint vertex_index\nproperty float quality\nend_header\n"
    )
    points = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (0.5, 0.5, 2)]
    data = header.encode() + b"".join(struct.pack(">Bdfh", 7, *point) for point in points)
    for face in ((0, 1, 4), (0, 3, 2, 1), (1, 2, 4)):
        data += struct.pack(f">B{len(face)}If", len(face), *face, 0.5)
    mesh = load("a.ply", data)
    assert np.array_equal(mesh.vertices, points)
    assert mesh.triangles.tolist() == [[0, 1, 4], [0, 3, 2], [0, 2, 1], [1, 2, 4]]


def test_text_ply_with_undeclared_values_at_the_ends_of_rows(load):
    header, end, rows = SAMPLES["text.ply"].partition(b"end_header\n")
    assert_is_the_box(load("a.ply", header + end + rows.replace(b"\n", b" 3 1 1 1\n")))


def test_stl_is_not_misled_by_its_name(load):
    assert_is_the_box(load("a.stl", b"solid" + SAMPLES["binary.stl"][5:]))
    assert_is_the_box(load("a.stl", SAMPLES["text.stl"].rstrip() + b" vertex_colours\n"))


def test_glb_places_each_instance_and_keeps_mirrored_ones_outward(load):
    scene = trimesh.Scene()
    scene.add_geometry(_written, transform=trimesh.transformations.translation_matrix((5, 0, 0)))
    scene.add_geometry(_written, transform=np.diag([-2.0, 1, 1, 1]))
    mesh = load("a.glb", scene.export(file_type="glb"))
    assert (mesh.vertices[:, 0].min(), mesh.vertices[:, 0].max()) == (-1, 5.5)
    assert signed_volume(mesh.vertices, mesh.triangles) == pytest.approx(18)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.obj", " \n", "empty"),
        ("a.fbx", "x", "Pliant reads .obj"),
        ("a.obj", "v 0 0 0\nv 0,5 1 1\n", "line 2"),
        ("a.obj", "v 0 0 0\nv nan 0 0\n", "vertex 1 .*NaN"),
        ("a.obj", "v 0 0 0\nf 1 1 2\n", "outside the file's 1"),
        ("a.obj", "v 0 0 0\nf 1/1 1/1 1", "cut off"),
        ("a.obj", "<html>Not found</html>", "no vertices"),
        *(
            (name, b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "Git LFS")
            for name in ("a.obj", "a.stl")
        ),
        *((name, data[: len(data) * 3 // 4], "cut off") for name, data in [*SAMPLES.items()][1:]),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_its_cause(load, name, data, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        load(name, data)


def test_an_obj_cut_among_its_faces_never_passes_silently(load):
    text = obj_text(ball())
    start = text.index("\nf", (text.index("\nf") + len(text)) // 2)
    for end in range(start + 2, text.index("\n", start + 1)):
        with pytest.raises(InputError, match="cut off"):
            load("a.obj", text[:end])
    with pytest.warns(PliantWarning, match="of its 386 vertices in no face, so it may be cut off"):
        load("a.obj", text[: start + 1])


@pytest.mark.parametrize("name", SAMPLES)
@quick
@given(st.data())
def test_damage_gives_a_sound_mesh_or_a_refusal(name, data):
    try:
        mesh = READERS[name[-4:]](data.draw(damaged(SAMPLES[name])))
    except InputError:
        return
    assert np.isfinite(mesh.vertices[mesh.triangles]).all()


@pytest.mark.parametrize(
    "name",
    ["bob_small.ply", "cycloidal.ply", "fuze_ascii.ply", "featuretype.STL", "multibody.stl",
     "soup.stl", "Fox.glb", "spot.obj", "suzanne.obj"],
)  # fmt: skip
def test_real_files_agree_with_trimesh(name):
    path = data_file(f"meshes/{name}")
    mesh, other = load_mesh(path), trimesh.load(path, force="mesh", process=False)
    assert len(mesh.triangles) == len(other.faces)
    assert area(mesh.vertices, mesh.triangles) == pytest.approx(other.area, rel=0.01)
