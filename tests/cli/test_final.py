"""A scene file with every kind of body, through the commands."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import pliant
from tests.final_scenes import sheet
from tests.scenes import G, box, obj_text

SCENE = """[scene]
ground = true
frame_end = 5

[[body]]
name = "rope"
kind = "rod"
mesh = "rope.obj"
radius = 0.03
location = [0, 0, 1]

[[body.hook]]
pins = [0]
location = { keys = [[1, [0, 0, 0]], [5, [0, 0, 0.2]]] }

[[body]]
name = "cube"
kind = "rigid"
mesh = "cube.obj"
scale = 0.2
location = [0, 1, 0.11]
contact_material = "ghost"

[[body]]
name = "stone"
kind = "collider"
shape = "sphere"
scale = 0.2

[[body]]
name = "swelling"
kind = "collider"
mesh = "cube.obj"
location = [2, 0, 0]
deform = { keys = [[1, "cube.obj"], [5, "tall.obj"]] }

[[contact_pair]]
materials = ["ground", "ghost"]
enabled = false
"""


@pytest.fixture(autouse=True)
def files(cli):
    Path("scene.toml").write_text(SCENE)
    Path("rope.obj").write_text("v 0 0 0\nv 0.2 0 0\nv 0.4 0 0\nv 0.6 0 0\nl 1 2 3\nl -2 -1\n")
    Path("tall.obj").write_text(obj_text(box((1, 1, 2))))
    Path("sheet.obj").write_text(obj_text(sheet()))


def test_the_bake_moves_as_the_file_says_and_stores_only_nodes(cli):
    assert cli("bake scene.toml -o out --solver final")[::2] == (0, "")
    bake = pliant.open_bake("out")
    assert bake.positions("rope", 5)[0] == pytest.approx([0, 0, 1.2], abs=1e-5)
    assert bake.edges("rope").tolist() == [[0, 1], [1, 2], [2, 3]]
    assert bake.positions("cube", 5)[:, 2].mean() == pytest.approx(
        0.11 - G / 2 * (4 / 24) ** 2, abs=1e-4
    )
    assert np.linalg.norm(bake.positions("stone", 5), axis=1) == pytest.approx(0.2, abs=1e-6)
    assert bake.positions("swelling", 3)[:, 2].max() == pytest.approx(0.75, abs=1e-5)
    stored = {b["name"]: (b["nodes"], b["samples"]) for b in bake.manifest["bodies"]}
    assert stored == {"rope": (4, 5), "cube": (4, 5), "stone": (4, 1), "swelling": (8, 5)}


def test_live_bakes_the_same_file(cli):
    assert cli("bake scene.toml -o out")[0] == 0
    bake = pliant.open_bake("out")
    assert bake.manifest["settings"]["solver"] == "live"
    assert bake.positions("cube", 5)[:, 2].mean() == pytest.approx(0.11 - G / 72, abs=2e-3)
    assert bake.positions("swelling", 3)[:, 2].max() == pytest.approx(0.75, abs=1e-5)


def test_an_estimate_counts_every_kind_of_body(cli):
    Path("scene.toml").write_text(SCENE.replace("[scene]", '[scene]\nsolver = "final"'))
    assert [each.nodes for each in pliant.estimate(pliant.load_scene("scene.toml"))] == [4, 4, 4, 8]
    code, out, _ = cli("estimate scene.toml")
    assert code == 0 and "swelling" in out


def test_a_preview_shows_a_rod_in_colour_and_a_collider_in_grey(cli):
    def picture(*parts):
        heading, *bodies = SCENE.partition("[[contact_pair]]")[0].split("[[body]]")
        Path("part.toml").write_text("[[body]]".join([heading, *(bodies[k] for k in parts)]))
        assert cli("bake part.toml -o out --solver final")[0] == 0
        assert cli("preview out -o a.png --width 96")[0] == 0
        with Image.open("a.png") as image:
            return np.asarray(image.convert("RGB"), int)

    rod, stone = picture(0), picture(2)
    assert (rod[..., 0] > rod[..., 2] + 40).sum() > 20
    assert not (stone[..., 0] > stone[..., 2] + 40).any()
    assert abs(stone[36, 48] - stone[70, 2]).max() > 10


def test_a_solve_that_cannot_go_on_exits_1_and_keeps_its_frames(cli):
    hopeless = '[scene]\naccuracy = "custom"\nmax_iterations = 1\nrelative_tolerance = 1e-12'
    Path("scene.toml").write_text(SCENE.replace("[scene]", hopeless))
    code, _, err = cli("bake scene.toml -o out --solver final")
    assert code == 1 and "frame 2" in err and 'body "rope"' in err and "Traceback" not in err
    assert pliant.open_bake("out").frames == range(1, 2)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("[[body.hook]]", "[body.hook]", "double brackets"),
        ("pins = [0]", "pins = [9]", 'body "rope": a hook names vertex 9'),
        ("pins = [0]", "pin = [0]", 'Did you mean "pins"?'),
        ("pins = [0]", "", 'body "rope": hook: pins is empty'),
        ("pins = [0]", "pins = [0]\nyoung = 1e6", "above its [[body.hook]]"),
        ('"sphere"', '"ball"', "shape is"),
        ('"sphere"', '"mesh"', "mesh is required"),
        ('"tall.obj"', '"sheet.obj"', 'body "swelling": deform at frame 5: the topology changes'),
        ('"tall.obj"', "7", "deform must be given as"),
        ('"ghost"]', '"gost"]', 'Did you mean "ghost"?'),
        ('["ground", "ghost"]', '"ghost"', "must be two names"),
        ("enabled = false", "friction = -1", "friction is -1"),
    ],
)
def test_a_mistake_exits_2_and_is_named(cli, old, new, cause):
    Path("scene.toml").write_text(SCENE.replace(old, new))
    code, _, err = cli("bake scene.toml -o out --solver final")
    assert code == 2 and cause in err and "scene.toml" in err
