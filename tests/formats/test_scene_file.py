import pytest
from hypothesis import given

from pliant import InputError, Keys, load_scene
from pliant.scene.fingerprint import fingerprint
from tests.fuzzing import damaged, quick
from tests.scenes import box, obj_text, scene

BODY = '[[body]]\nname = "gelée"\nkind = "solid"\nmesh = "meshes/cube.obj"\n'
FULL = f"""[scene]
fps = 23.976
ground = true
gravity = {{ keys = [[1, [0, 0, 0]], [9, [0, 0, -9]]] }}
{BODY}scale = 2
pins = [0, 1]
young = 1e5
"""
EXPECTED = scene(
    box(),
    {"fps": 23.976, "ground": True, "gravity": Keys([(1, (0, 0, 0)), (9, (0, 0, -9))])},
    scale=2,
    pins=[0, 1],
    young=1e5,
)


@pytest.fixture
def load(tmp_path):
    (tmp_path / "meshes").mkdir()
    (tmp_path / "meshes" / "cube.obj").write_text(obj_text(box()))

    def load(data):
        (tmp_path / "scene.toml").write_bytes(data.encode() if isinstance(data, str) else data)
        return load_scene(tmp_path / "scene.toml")

    return load


@pytest.mark.parametrize(
    "data",
    [
        FULL,
        "version = 1\n" + FULL,
        FULL.replace("\n", "\r\n").encode("utf-8-sig"),
        FULL.encode("utf-16"),
        FULL.encode("cp1252"),
        FULL.replace('"meshes/cube.obj"', r"'meshes\cube.obj'").replace("solid", "SOLID"),
    ],
    ids=["plain", "versioned", "Notepad", "UTF-16", "Windows-1252", "backslash and capitals"],
)
def test_a_file_gives_the_scene_built_in_code(load, data):
    loaded = load(data)
    assert fingerprint(loaded) == fingerprint(EXPECTED)
    assert loaded.bodies[0].name == "gelée"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (BODY + "yuong = 1", 'body "gelée": unknown key "yuong". Did you mean "young"'),
        (BODY + "fps = 30", r"belongs under \[scene\]"),
        ("fps = 30\n" + BODY, r"belongs under \[scene\]"),
        ("[scene]\nyoung = 1\n" + BODY, r"belongs under \[\[body\]\]"),
        (BODY + "poisson = 0.5", 'body "gelée": poisson is 0.5, .* 0 to 0.499'),
        (BODY + 'young = "1e5"', "young is '1e5', but must be a number"),
        (BODY + "young = nan", "young is nan"),
        (BODY + "young = 0,5", "not valid TOML.*line 5"),
        (BODY + "location = 1979-05-27", "location"),
        (BODY.replace("[[body]]", "[body]"), "double brackets"),
        (BODY.replace("[[body]]", "[[bodies]]"), 'Did you mean "body"'),
        (BODY.replace('"solid"', '"soft"'), '"solid", "cloth"'),
        (BODY.replace('kind = "solid"', ""), "kind is required"),
        (BODY.replace("cube", "gone"), 'body "gelée": .*gone.obj: no such file'),
        (BODY.replace("cube", "x" * 5000), "Check the path"),
        (BODY.replace("/cube", r"\cube"), "single quotes"),
        (BODY.replace("/cube", r"\ball"), "single quotes"),
        (BODY.replace('"solid"', "\u201csolid\u201d"), "straight quotes"),
        ("version = 3\n" + BODY, "Update Pliant"),
        ("[scene]\n", "no bodies"),
    ],
    ids=lambda value: value[-16:],
)
def test_a_mistake_is_named_with_its_file(load, text, cause):
    with pytest.raises(InputError, match=f"(?s)scene.toml: .*{cause}"):
        load(text)


@quick
@given(data=damaged(FULL.encode()))
def test_damage_gives_a_scene_or_a_refusal_that_names_the_file(load, data):
    try:
        assert len(load(data).bodies) == 1
    except InputError as error:
        assert "scene.toml: " in str(error)
