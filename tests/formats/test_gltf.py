import contextlib
import json
import warnings

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from pliant import InputError, PliantWarning
from pliant.geometry.measures import area_vectors, signed_volume
from tests.formats.gltf_files import FACES, POINTS, Gltf
from tests.fuzzing import damaged, quick

SQUARE = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
INSTANCING = "EXT_mesh_gpu_instancing"


def assert_is_the_tet(mesh, points=POINTS):
    assert mesh.vertices == pytest.approx(np.array(points, np.float64), abs=1e-6)
    assert mesh.triangles.tolist() == FACES.tolist()


def sparse(file, rows, values):
    places = {"bufferView": file.view(np.array(rows, "u1")), "componentType": 5121}
    values = {"bufferView": file.view(np.array(values, "<f4"))}
    file.position["sparse"] = {"count": len(rows), "indices": places, "values": values}
    return file


def test_a_sparse_accessor_replaces_rows(load):
    mesh = load("a.glb", sparse(Gltf(), [3], [(0, 0, 5)]).binary())
    assert_is_the_tet(mesh, POINTS * (1, 1, 5))


def test_a_sparse_accessor_with_no_view_starts_from_zeros(load):
    file = sparse(Gltf(POINTS + 7), [1, 2, 3], POINTS[1:])
    del file.position["bufferView"]
    assert_is_the_tet(load("a.glb", file.binary()))


@pytest.mark.parametrize(
    ("kind", "stored", "meant"),
    [("i1", -128, -1), ("u1", 255, 1), ("<i2", 32767, 1), ("<u2", 13107, 0.2)],
)
def test_quantised_positions_are_fractions(load, kind, stored, meant):
    file = Gltf(np.pad(POINTS * stored, [(0, 0), (0, 1)]).astype(kind))
    file.position |= {"normalized": True, "type": "VEC3"}
    file.root["bufferViews"][0]["byteStride"] = 4 * np.dtype(kind).itemsize
    file.root["extensionsRequired"] = ["KHR_mesh_quantization"]
    assert_is_the_tet(load("a.glb", file.binary()), POINTS * meant)


@pytest.mark.parametrize(("mode", "corners"), [(5, [0, 1, 3, 2]), (6, [0, 1, 2, 3])])
def test_strips_and_fans_face_one_way(load, mode, corners):
    file = Gltf(SQUARE, corners)
    file.primitive["mode"] = mode
    mesh = load("a.glb", file.binary())
    assert area_vectors(mesh.vertices, mesh.triangles).tolist() == [[0, 0, 0.5]] * 2


@pytest.mark.parametrize(
    ("mode", "edges"),
    [(1, [[0, 1], [2, 3]]), (2, [[0, 1], [1, 2], [2, 3], [3, 0]]), (3, [[0, 1], [1, 2], [2, 3]])],
)
def test_lines_alone_make_a_rod(load, mode, edges):
    file = Gltf(SQUARE, range(4))
    file.primitive["mode"] = mode
    assert load("a.glb", file.binary()).edges.tolist() == edges


def test_lines_beside_faces_are_left_out_with_a_warning(load):
    file = Gltf()
    file.mesh["primitives"].append(file.primitive | {"mode": 1})
    with pytest.warns(PliantWarning, match=r"a\.glb: .*lines and points are left out"):
        assert_is_the_tet(load("a.glb", file.binary()))


def test_each_instance_is_placed_inside_its_node(load):
    file = Gltf(translation=[0, 0, 10])
    attributes = {
        "TRANSLATION": file.add([(0, 0, 0), (5, 0, 0)]),
        "ROTATION": file.add([(0, 0, 0, 1), (0, 0, 0.5**0.5, 0.5**0.5)]),
        "SCALE": file.add([(1, 1, 1), (-2, 1, 1)]),
    }
    file.node["extensions"] = {INSTANCING: {"attributes": attributes}}
    mesh = load("a.glb", file.binary())
    assert mesh.vertices[[1, 5]] == pytest.approx(np.array([(1, 0, 10), (5, -2, 10)]))
    assert signed_volume(mesh.vertices, mesh.triangles) == pytest.approx(3 / 6)


def test_a_node_with_a_camera_keeps_its_mesh(load):
    file = Gltf(camera=0)
    lens = {"yfov": 1, "znear": 1, "aspectRatio": 1}
    file.root["cameras"] = [{"type": "perspective", "perspective": lens}]
    assert_is_the_tet(load("a.glb", file.binary()))


def skinned(*joints, unbind=None, **node):
    """The first vertex follows the last joint, and the others the first."""
    file = Gltf(skin=0, **node)
    file.root["skins"] = [{"joints": [file.root_node(**joint) for joint in joints]}]
    bones = np.zeros((4, 4), "u1")
    bones[0, 0] = len(joints) - 1
    file.primitive["attributes"] |= {
        "JOINTS_0": file.add(bones),
        "WEIGHTS_0": file.add([(1, 0, 0, 0)] * 4),
    }
    if unbind is not None:
        file.root["skins"][0]["inverseBindMatrices"] = file.add([unbind.T.ravel()] * len(joints))
    return file.binary()


def test_a_skin_is_placed_by_its_joints_and_not_by_its_node(load):
    assert_is_the_tet(load("a.glb", skinned({}, translation=[9, 0, 0], scale=[2, 2, 2])))
    unbind = np.diag([0.01, 0.01, 0.01, 1])
    unbind[2, 3] = -1
    data = skinned({"translation": [0, 0, 3]}, unbind=unbind, translation=[9, 0, 0])
    assert_is_the_tet(load("a.glb", data), 0.01 * POINTS + (0, 0, 2))


def test_a_skin_at_rest_keeps_every_bit(load):
    unbind = np.eye(4)
    unbind[0, 3] = -0.1  # Not quite, in single precision.
    mesh = load("a.glb", skinned({"translation": [0.1, 0, 0]}, unbind=unbind))
    assert np.array_equal(mesh.vertices, POINTS)


def test_a_pose_and_shape_keys_are_left_out_with_a_warning(load):
    with pytest.warns(PliantWarning, match="skin is posed"):
        assert_is_the_tet(load("a.glb", skinned({}, {"translation": [0, 1, 0]}, scale=[2, 2, 2])))
    file = Gltf()
    file.primitive["targets"], file.mesh["weights"] = [{"POSITION": 0}], [0.5]
    with pytest.warns(PliantWarning, match="shape keys"):
        assert_is_the_tet(load("a.glb", file.binary()))
    file.node["weights"] = [0]
    assert_is_the_tet(load("a.glb", file.binary()))


def test_parts_are_joined_in_the_order_of_their_names(load):
    file = Gltf(name="b")
    for x, name in enumerate(["a_1", "a", "a", "B", None, "", "a_10"], 1):
        file.root_node(mesh=0, translation=[x, 0, 0], **({} if name is None else {"name": name}))
    assert load("a.glb", file.binary()).vertices[::4, 0].tolist() == [5, 4, 2, 1, 7, 3, 0, 6]


def test_nested_nodes_agree_with_trimesh(load):
    file, random = Gltf(), np.random.default_rng(0)
    for child in range(4):
        turn, shift, size = (random.normal(size=n).tolist() for n in (4, 3, 3))
        file.root_node(children=[child], rotation=turn, translation=shift, scale=size)
    file.root["scenes"] = [{"nodes": [0]}, {"nodes": [4]}]
    file.root["scene"] = 1
    other = trimesh.load(
        trimesh.util.wrap_as_stream(file.binary()), "glb", force="mesh", process=False
    )
    assert load("a.glb", file.binary()).vertices == pytest.approx(np.array(other.vertices))


def test_an_extension_that_only_changes_looks_may_be_required(load):
    file = Gltf()
    file.root["extensionsRequired"] = ["KHR_texture_transform", "KHR_materials_unlit"]
    assert_is_the_tet(load("a.glb", file.binary()))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_holds_its_own_buffer(load, encoding):
    assert_is_the_tet(load("a.GLTF", Gltf().text().encode(encoding)))


def test_whole_numbers_may_have_a_point(load):
    file = Gltf()
    file.root["scenes"] = [{"nodes": [file.root_node(children=[0])]}]
    assert_is_the_tet(load("a.gltf", json.dumps(json.loads(file.text(), parse_int=float))))


@pytest.mark.parametrize(
    "uri", ["data/gel%C3%A9e%201.bin", "data/gelée 1.bin", "./data\\gelée 1.bin"]
)
def test_a_buffer_is_found_beside_the_file(load, tmp_path, uri):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "gelée 1.bin").write_bytes(Gltf().data)
    assert_is_the_tet(load("a.gltf", Gltf().text(uri)))


def test_files_that_trimesh_writes_are_read(load, tmp_path):
    files = trimesh.Trimesh(POINTS, FACES, process=False).export(file_type="gltf")
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    assert_is_the_tet(load("model.gltf", files["model.gltf"]))


@pytest.mark.parametrize(
    ("uri", "cause"),
    [
        ("my%20lost.bin", 'needs the buffer "my lost.bin": no such file'),
        ("other.bin", 'needs the buffer "other.bin": it has 60 bytes, not 72'),
        ("https://example.invalid/a.bin", "not a relative path"),
        ("//example.invalid/a.bin", "not a relative path"),
        ("%5C%5Cexample.invalid%5Ca.bin", "not a relative path"),
        ("C:/a.bin", "not a relative path"),
        ("data:application/octet-stream;base64,AAAA", "cut off"),
    ],
)
def test_a_buffer_that_cannot_be_read_is_named(load, tmp_path, uri, cause):
    (tmp_path / "other.bin").write_bytes(bytes(60))
    with pytest.raises(InputError, match=rf"a\.gltf: .*{cause}"):
        load("a.gltf", Gltf().text(uri))


def draco(file):
    del file.position["bufferView"]
    file.primitive["extensions"] = {"KHR_draco_mesh_compression": {}}


def billions(file):
    del file.position["bufferView"]
    sparse(file, [1], [(1, 0, 0)]).position["count"] = 50_000
    shifts = file.add(np.zeros((50_000, 3), "i1"))
    file.node["extensions"] = {INSTANCING: {"attributes": {"TRANSLATION": shifts}}}


def past_its_own_vertices(file):
    corners = file.add(np.array([0, 1, 4], "<u2"))
    file.mesh["primitives"] = [
        file.primitive,
        file.primitive | {"indices": corners},
        file.primitive,
    ]


FAULTS = {
    "read: KHR_draco_mesh_compression": draco,
    "read: EXT_meshopt": lambda f: f.root.update(extensionsRequired=["EXT_meshopt_compression"]),
    "glTF 1.0": lambda f: f.root.update(asset={"version": "1.0"}),
    "two parents": lambda f: [f.root_node(children=[0], name=name) for name in "ab"],
    "holds itself": lambda f: f.node.update(children=[0]),
    "last row": lambda f: f.node.update(matrix=[1, 0, 0, 5, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]),
    "do not add up": lambda f: f.node.update(mesh=-1),
    "damaged or cut off": lambda f: f.position.update(count=5),
    "vertices run from 0 to 3": past_its_own_vertices,
    "claims more than": billions,
}


@pytest.mark.parametrize("cause", FAULTS)
def test_what_is_not_read_is_refused_by_name(load, cause):
    FAULTS[cause](file := Gltf())
    with pytest.raises(InputError, match=rf"a\.glb: .*{cause}"):
        load("a.glb", file.binary())


@st.composite
def with_odd_values(draw):
    """Damage that leaves the JSON whole, and so reaches further."""
    file = sparse(Gltf(skin=0, rotation=[0, 0, 0, 1]), [3], [(0, 0, 5)])
    file.root["skins"] = [{"joints": [file.root_node(children=[0], scale=[1, 2, 3])]}]
    holder = root = json.loads(file.text())
    while True:
        key = draw(
            st.sampled_from(list(holder if isinstance(holder, dict) else range(len(holder))))
        )
        if not isinstance(holder[key], dict | list) or not draw(st.integers(0, 4)):
            break
        holder = holder[key]
    holder[key] = draw(st.sampled_from([None, -1, 0, 1, 0.5, 2**40, 1e999, "a", [], {}, [[0]]]))
    return json.dumps(root).encode()


@quick
@given(data=damaged(Gltf().text().encode()) | with_odd_values())
def test_damage_gives_a_sound_mesh_or_a_refusal(load, data):
    with contextlib.suppress(InputError), warnings.catch_warnings():
        warnings.simplefilter("ignore", PliantWarning)
        mesh = load("a.gltf", data)
        assert np.isfinite(mesh.vertices[mesh.triangles]).all()
