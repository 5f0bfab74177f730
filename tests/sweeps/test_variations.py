"""What a sweep is told to vary, and the scenes that come of it."""

from dataclasses import replace
from pathlib import Path

import pytest

import pliant
from pliant import ContactPair, Field, InputError, Keys
from pliant.formats.scene_file import load_scene_and_robots
from pliant.scene.fingerprint import fingerprint
from pliant.sweeps.targets import Template
from pliant.sweeps.variations import read_variations
from tests.robots import written
from tests.scenes import ball, obj_text, solid

ODD = ["Cube.001", "Cube", "arm/upper", "big jelly", "[bold]x[/]", "a=b, c", "scene", "果冻"]
ROBOT = '[[robot]]\nname = "arm"\nurdf = "arm.urdf"\nrigidity = 1e8\n'


@pytest.fixture
def template():
    scene = pliant.Scene(
        bodies=[solid(name=name, velocity=(1, 2, 3)) for name in ["jelly", *ODD]],
        fields=[Field(name="wind"), Field(name="Cube", location=Keys([(1, (0, 0, 0))]))],
        contact_pairs=[ContactPair(materials=("ground", "default"))],
    )
    return Template(scene, (), Path())


def first(template, *vary):
    return template.varied({v.target: v.values[0] for v in read_variations(template, vary)})


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("jelly.young=1e4,1e5, 1_000 ,.5", [1e4, 1e5, 1000, 0.5]),
        ("scene.solver = live,FINAL,'live'", ["live", "FINAL", "live"]),
        ("scene.gravity=[0,0,-9.81],[0, 0, -1.62]", [[0, 0, -9.81], [0, 0, -1.62]]),
        ("jelly.scale=1,[1,2,3]", [1, [1, 2, 3]]),
        ("jelly.self_contact=true,False,unset", [True, False, None]),
        ("jelly.young={ keys = [[1, 1], [9, 2]] },3", [{"keys": [[1, 1], [9, 2]]}, 3]),
        (
            'jelly.contact_group=1,true,it\'s,Al\'s,"a,]",""',
            ["1", "true", "it's", "Al's", "a,]", ""],
        ),
    ],
)
def test_values_read_as_in_a_scene_file(template, text, values):
    assert read_variations(template, [text])[0].values == values


@pytest.mark.parametrize("name", ODD)
def test_any_name_finds_its_own_body(template, name):
    scene = first(template, f"{name}.young=7e3")
    assert [body.name for body in scene.bodies if body.young == 7e3] == [name]


def test_axes_fields_pairs_and_settings_that_depend_on_each_other(template):
    scene = first(
        template,
        *("jelly.velocity.z=9", "jelly.velocity.x=7", "wind.strength=4", "body.Cube.location.y=5"),
        *("ground+default.friction=0.1", "scene.frame_start=100", "scene.frame_end=110"),
    )
    assert scene.bodies[0].velocity == (7, 2, 9) and scene.bodies[2].location == (0, 5, 0)
    assert scene.fields[0].strength == 4 and scene.contact_pairs[0].friction == 0.1
    assert scene.frames == range(100, 111)
    with pytest.raises(InputError, match="location is animated, so vary it whole"):
        first(template, "field.Cube.location.x=1")


def test_a_varied_setting_outranks_a_varied_recipe(template):
    jelly = first(template, "jelly.density=123", "jelly.recipe=rubber").bodies[0]
    assert (jelly.young, jelly.density) == (pliant.RECIPES["rubber"].values["young"], 123)


def test_a_mesh_lies_beside_the_scene_file(template, tmp_path):
    (tmp_path / "2.obj").write_text(obj_text(ball()))
    scene = first(Template(template.scene, (), tmp_path), "jelly.mesh=2.obj")
    assert (scene.bodies[0].mesh.vertices == ball().vertices).all()


def test_a_robot_varies_as_if_its_file_were_edited(tmp_path):
    written(tmp_path)
    (file := tmp_path / "arm.toml").write_text(ROBOT + "joints = { reach = 0.1 }")
    template = Template(*load_scene_and_robots(file), tmp_path)
    vary = "arm/tip.friction=2", "arm.friction=0.2", "arm.joints.swing.0=1", "arm.location.z=3"
    edits = 'friction = 0.2\nlocation = [0, 0, 3]\njoints = { reach = 0.1, "swing.0" = 1 }'
    file.write_text(ROBOT + edits)
    edited = pliant.load_scene(file)
    bodies = [replace(b, friction=2) if b.name == "arm/tip" else b for b in edited.bodies]
    assert fingerprint(first(template, *vary)) == fingerprint(replace(edited, bodies=bodies))
    with pytest.raises(InputError, match=r'Did you mean "joints\.reach"'):
        first(template, "arm.joints.rech=0")
    with pytest.raises(InputError, match="outside its limits"):
        first(template, "arm.joints.reach=9")


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        (["jely.young=1"], 'named "jely". Did you mean "jelly"'),
        (["jelly.yung=1"], 'no setting "yung". Did you mean "young"'),
        (["Cube.001.yung=1"], '"Cube.001" has no setting "yung"'),
        (["scene.slover=live"], 'Did you mean "solver"'),
        (["young=1"], 'Did you mean "jelly.young"'),
        (["jelly.young"], "it has no values"),
        (["jelly.young="], "a value is missing"),
        (["jelly.young=1,,2"], "a value is missing"),
        (["=1"], "the scene has no body"),
        (["scene.gravity=[0,0,1"], "brackets do not pair up"),
        (["scene.gravity=0],[1"], "brackets do not pair up"),
        (["scene.gravity=[0 0 1]"], "cannot be read"),
        (["scene.gravity=0,0,-9.81"], "three numbers in brackets"),
        (["jelly.young=1", "jelly.young=2"], "varied twice"),
        (["jelly.scale=1", "jelly.scale.x=2"], "varied twice"),
        (["Cube.location.x=1"], "Write body.Cube.location.x"),
        (["jelly.thickness=1"], "does not apply to a solid body"),
        (["scene.node_budget=100"], "does not affect the motion"),
        ({"jelly.young": range(101), "jelly.damping": range(100)}, "10,100 combinations"),
        ({"jelly.young": 1e4}, "needs a list"),
        ({"scene.solver": "live"}, "needs a list"),
        ({}, "nothing is varied"),
    ],
)
def test_a_slip_is_named_with_its_fix(template, vary, message):
    with pytest.raises(InputError) as refusal:
        read_variations(template, vary)
    assert message in str(refusal.value)
