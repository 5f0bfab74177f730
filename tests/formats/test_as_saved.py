"""A scene and its meshes, with every habit of editors and exporters at once."""

import unicodedata

import numpy as np
import pytest

import pliant
from pliant.scene.fingerprint import fingerprint
from tests.scenes import box, obj_text

SCENE = """[scene]
solver = "{solver}"
[[body]]
name = "{name}"
kind = "{kind}"
meshing = "{meshing}"
mesh = '{obj}'
[[body]]
name = "floor"
kind = "collider"
mesh = '{stl}'
"""


def stl(header):
    facets = np.zeros(12, [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
    facets["corners"] = box().vertices[box().triangles]
    return header.ljust(80) + (12).to_bytes(4, "little") + facets.tobytes()


def windows(text):
    return text.replace("\n", "\r\n").encode("utf-8-sig")


@pytest.mark.parametrize("accents", ["NFC", "NFD"])  # macOS stores them apart from their letters.
def test_they_give_the_same_scene_as_plain_files(tmp_path, accents):
    (tmp_path / "a.obj").write_text(obj_text(box()))
    (tmp_path / "b.stl").write_bytes(stl(b""))
    choices = {"solver": "final", "kind": "solid", "meshing": "conforming"}
    (tmp_path / "a.toml").write_text(SCENE.format(name="a", obj="a.obj", stl="b.stl", **choices))

    (folder := tmp_path / unicodedata.normalize(accents, "Mes modèles")).mkdir()
    vertices = "".join(f"v {x} {y} {z}\n" for x, y, z in box().vertices)
    backward = "".join(f"f {a}//1 {b}//1 {c}//1\n" for a, b, c in box().triangles - 8)
    (folder / "Jelly 2.OBJ").write_bytes(windows(f"o Gelée\n{vertices}vn 0 0 1\n{backward}"))
    (folder / "Floor.Stl").write_bytes(stl(b"solid floor"))
    paths = {"obj": r"Mes modèles\Jelly 2.OBJ", "stl": r".\Mes modèles\Floor.Stl"}
    shouted = {key: value.upper() for key, value in choices.items()}
    path = tmp_path / "Scène 1.TOML"
    path.write_bytes(windows(SCENE.format(name="Gelée à l'eau", **paths, **shouted)))

    saved = pliant.load_scene(path)
    assert fingerprint(saved) == fingerprint(pliant.load_scene(tmp_path / "a.toml"))
    assert saved.bodies[0].name == "Gelée à l'eau"


def test_a_ply_whose_faces_have_no_known_list_is_not_read_as_bare_points(tmp_path):
    (path := tmp_path / "a.ply").write_text(
        "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\n"
        "property float z\nelement face 1\nproperty list uchar int corners\nend_header\n"
        "0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n"
    )
    with pytest.raises(pliant.InputError, match="no list named vertex_indices"):
        pliant.load_mesh(path)
