from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pliant
from pliant import Body, ContactPair, Hook, InputError, Keys, Mesh, Scene, load_scene, save_scene
from pliant.geometry.measures import tet_volumes
from pliant.scene import values
from pliant.scene.fingerprint import fingerprint, plain_settings
from pliant.scene.settings import settings_of
from tests.final_scenes import block, sheet, straight
from tests.fuzzing import damaged, quick
from tests.scenes import ball, box, contents, drop

NAMES = st.text(max_size=8) | st.sampled_from(['"""', "a\n[[body]]", "\\", "\x7f\r", "\ufeff'#"])
MESHES = [box(), sheet(), block(), straight()]


def value_of(kind):
    match kind:
        case values.Integer():
            return st.integers(kind.low, kind.high)
        case values.Number():
            return st.floats(kind.low, kind.high)
        case values.Scale():
            return st.tuples(*[st.floats(1e-300, kind.limit)] * 3)
        case values.Vector():
            return st.tuples(*[st.floats(-kind.limit, kind.limit)] * 3)
        case values.Inertia():
            return st.tuples(*[st.floats(1, 2)] * 3)
        case values.Switch():
            return st.booleans()
        case values.Choice():
            return st.sampled_from(kind.options)
        case values.Name():
            return st.just("")  # `scenes` glues bodies, as it knows their names.
        case values.Text():
            return NAMES
        case values.Points():
            point = st.tuples(*[st.floats(-9, 9)] * 3)
            return st.builds(list.__mul__, st.lists(point, max_size=3), st.sampled_from([1, 30]))
        case values.Rows():
            return st.tuples(*[st.floats(-9, 9)] * kind.width).map(lambda row: [row] * 8)
    entry = st.integers(0, 7)
    if isinstance(kind, values.Edges | values.Stitches):
        entry = st.tuples(entry, entry)
    entry = st.tuples(entry, st.floats(0, 1)) if isinstance(kind, values.Weights) else entry
    return st.builds(
        list.__mul__, st.lists(entry, min_size=1, max_size=3), st.sampled_from([1, 30])
    )


@st.composite
def keys_of(draw, value):
    start, some = draw(st.floats(-99, 99)), draw(st.lists(value, min_size=1, max_size=2))
    return Keys((start + n, each) for n, each in enumerate(some * draw(st.sampled_from([1, 30]))))


@st.composite
def varied(draw, owner):
    """With some of its settings drawn, leaving out those that it refuses."""
    declared = settings_of(type(owner))
    for name in draw(st.lists(st.sampled_from(list(declared)), max_size=12)):
        value = value_of(declared[name].type)
        keyed = declared[name].animatable or declared[name].moves
        try:
            owner = replace(owner, **{name: draw(value | keys_of(value) if keyed else value)})
        except InputError:
            continue
    return owner


@st.composite
def scenes(draw):
    bodies = []
    for number in range(draw(st.integers(1, 3))):
        kind, mesh = draw(st.sampled_from(pliant.Kind)), draw(st.sampled_from(MESHES))
        body = draw(varied(Body(name=f"{draw(NAMES)}{number}", kind=kind, mesh=mesh)))
        if (kind == "collider" or body.is_rigged) and draw(st.booleans()):
            shapes = st.floats(-9, 9).map(body.mesh.vertices.__mul__)
            body = replace(body, deform=draw(keys_of(shapes)))
        if kind in ("solid", "cloth", "rod") and not (body.jiggles or body.is_hair):
            body = replace(body, hooks=draw(st.lists(varied(Hook(pins=[1])), max_size=2)))
        can_glue = not any(each.jiggles for each in (*bodies[-1:], body))
        if bodies and bodies[-1].kind != "rod" and can_glue and draw(st.booleans()):
            body = replace(body, glue_to=bodies[-1].name)
        bodies.append(body)
    pair = varied(ContactPair(materials=[bodies[0].contact_material, "ground"]))
    return draw(varied(Scene(bodies=bodies, contact_pairs=draw(st.lists(pair, max_size=1)))))


@settings(quick, max_examples=80)
@given(scene=scenes())
def test_any_scene_reads_back_exactly(tmp_path, scene):
    save_scene(scene, tmp_path / "scene.toml")
    again = load_scene(tmp_path / "scene.toml")
    assert fingerprint(again) == fingerprint(scene)
    assert plain_settings(again) == plain_settings(scene)
    assert [body.name for body in again.bodies] == [body.name for body in scene.bodies]


def test_flat_tets_keep_their_order(tmp_path):
    corners = np.random.default_rng(1).random((800, 2)) @ [(0.3, 0.7, 0.1), (0.9, -0.2, 0.6)]
    mesh = Mesh(corners, tets=np.arange(800).reshape(-1, 4))
    assert (tet_volumes(mesh.vertices, mesh.tets) < 0).any()
    save_scene(Scene(bodies=[Body(name="flat", kind="solid", mesh=mesh)]), tmp_path / "a.toml")
    assert np.array_equal(load_scene(tmp_path / "a.toml").bodies[0].mesh.tets, mesh.tets)


def test_a_long_deformation_is_one_compact_file(tmp_path):
    mesh = ball(divisions=12)
    shapes = [(n, (mesh.vertices * (1 + n / 500)).astype(np.float32)) for n in range(400)]
    scene = Scene(bodies=[Body(name="lung", kind="collider", mesh=mesh, deform=Keys(shapes))])
    save_scene(scene, tmp_path / "first" / "a 'shot'.toml")
    moved = (tmp_path / "first").rename(tmp_path / "moved")
    assert fingerprint(load_scene(moved / "a 'shot'.toml")) == fingerprint(scene)
    files = [data for data in contents(moved).values() if data]
    assert len(files) == 3
    assert sum(map(len, files)) < 1.05 * 400 * 12 * len(mesh.vertices)


def test_a_save_that_fails_leaves_the_earlier_one(tmp_path):
    save_scene(drop(), path := tmp_path / "scene.toml")
    bad = replace(
        drop(), bodies=[replace(drop().bodies[0], mesh=ball(), contact_material="\ud800")]
    )
    with pytest.raises(InputError, match="not valid Unicode"):
        save_scene(bad, path)
    with pytest.raises(InputError, match="this is a folder"):
        save_scene(drop(), tmp_path)
    assert fingerprint(load_scene(path)) == fingerprint(drop())


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_archives_made_with_numpy_are_read(tmp_path, save):
    save(tmp_path / "cube.npz", vertices=box().vertices, triangles=box().triangles)
    save(tmp_path / "pins.npz", values=[1, 2])
    save(tmp_path / "young.npz", frames=[1, 9], values=[10, 20])
    text = '[[body]]\nname = "a"\nkind = "solid"\nmesh = "cube.npz"\npins = { file = "pins.npz" }\n'
    (tmp_path / "a.toml").write_text(text + 'young = { file = "young.npz" }')
    (body,) = load_scene(tmp_path / "a.toml").bodies
    assert (body.pins.tolist(), body.young.at(5), len(body.mesh.triangles)) == ([1, 2], 15, 12)


@pytest.mark.parametrize(
    ("key", "arrays", "cause"),
    [
        ("mesh", {"points": [[0, 0, 0]]}, "it holds points, but a mesh has"),
        ("mesh", {"vertices": np.array([print], object)}, "not a NumPy archive of numbers"),
        ("mesh", {"vertices": [[0, 0, 0]], "version": 2}, "Update Pliant"),
        ("young", {"frames": [1, 2], "values": [1]}, "young: .*a.npz: it must hold"),
        ("young", {"frames": [1], "values": [-1]}, "young at frame 1 is -1"),
        ("deform", {"values": [1]}, "deform must be given as"),
    ],
)
def test_a_wrong_archive_is_named(tmp_path, key, arrays, cause):
    np.savez(tmp_path / "a.npz", **arrays)
    line = 'mesh = "a.npz"' if key == "mesh" else f'{key} = {{ file = "a.npz" }}'
    (tmp_path / "a.toml").write_text(f'[[body]]\nname="a"\nkind="collider"\nshape="box"\n{line}')
    with pytest.raises(InputError, match=f'body "a": .*{cause}'):
        load_scene(tmp_path / "a.toml")


@quick
@given(data=st.data())
def test_a_damaged_archive_is_refused_or_unchanged(tmp_path, data):
    save_scene(drop(), tmp_path / "a.toml")
    (path,) = (tmp_path / "a-data").iterdir()
    path.write_bytes(data.draw(damaged(path.read_bytes())))
    try:
        scene = load_scene(tmp_path / "a.toml")
    except InputError as error:
        assert path.name in str(error)
    else:
        assert fingerprint(scene) == fingerprint(drop())
