import copy
import pickle
from dataclasses import replace

import numpy as np
import pytest

import pliant
from pliant import Body, InputError, Keys, Mesh, Scene
from pliant.scene.fingerprint import fingerprint, plain_settings
from pliant.scene.settings import settings_of
from pliant.scene.values import Number, Text
from tests.scenes import box, scene, solid

OWNERS = {Scene: scene(), Body: solid()}
DECLARED = [(owner, name) for owner in OWNERS for name in settings_of(owner)]


@pytest.mark.parametrize(("owner", "name"), DECLARED)
def test_every_setting_refuses_nonsense_by_name(owner, name):
    declared = settings_of(owner)[name]
    wrong = ["soft", np.nan, np.inf, 10**400, 1j, object(), [[["a"]]], [np.nan] * 3, {"key": 1}]
    wrong += [Keys([]), Keys([(1, "soft")]), Keys([1, 2]), "", b"", set()]
    if isinstance(declared.type, Number):
        wrong += [True, declared.type.low - 1e-3 * abs(declared.type.low) - 1e-12]
        wrong += [declared.type.high * 1.001]
    if isinstance(declared.type, Text):
        wrong = [value for value in wrong if not isinstance(value, str)]
    for value in wrong:
        with pytest.raises(InputError, match=name):
            replace(OWNERS[owner], **{name: value})


def test_a_refusal_names_the_body_the_value_the_range_and_the_unit():
    with pytest.raises(InputError) as refusal:
        solid(young=-5)
    expected = 'body "jelly": young is -5, but must be a number from 0.001 to 1e+13 (Pa).'
    assert str(refusal.value) == expected


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: solid(pins=[8]), "vertex 8"),
        (lambda: solid(pins=[-1]), "pins"),
        (lambda: solid(pins=[0.5]), "pins"),
        (lambda: solid(pins=np.ones(8, bool)), "pins"),
        (lambda: solid(pin_weights=[(0, 1.5)]), "pin_weights"),
        (lambda: solid(scale=(1, 0, 1)), "not 0"),
        (lambda: solid(name=" "), "name"),
        (lambda: solid(mesh="a.obj"), "load_mesh"),
        (lambda: solid(density=Keys([(1, 1)])), "cannot be animated"),
        (lambda: solid(density={"top": 1}), "density is a table, but must be a number"),
        (lambda: solid(young=Keys([(2, 1), (1, 1)])), "rising frames"),
        (lambda: solid(young=Keys([(1, 1), (9, -1)])), "young at frame 9"),
        (lambda: Scene(bodies=[]), "no bodies"),
        (lambda: Scene(bodies=solid()), "list"),
        (lambda: Scene(bodies=[solid(), solid()]), '2 bodies are named "jelly"'),
        (lambda: scene(world={"frame_start": 50}), "before frame_start"),
        (lambda: Mesh([]), "no vertices"),
        (lambda: Mesh([(0, 0)]), r"shape \(n, 3\)"),
        (lambda: Mesh([(0, 0, 0), (0, np.nan, 0)]), "vertex 1"),
        (lambda: Mesh(np.eye(3), [(0, 1, 3)]), "run from 0 to 2"),
        (lambda: Mesh(np.eye(3), [(0, 1, 2, 0)]), "triangles"),
    ],
)
def test_contradictions_are_refused(build, cause):
    with pytest.raises(InputError, match=cause):
        build()


def test_numpy_values_become_plain_ones():
    body = solid(young=np.float32(1e4), location=np.arange(3), fixed=np.True_, hollow=np.int8(2))
    plain = solid(young=1e4, location=(0, 1, 2), fixed=True, hollow=2)
    assert repr(plain_settings(body)) == repr(plain_settings(plain))


def test_keys_interpolate_and_hold_their_ends():
    keys = scene(world={"gravity": {"keys": [[10, [0, 0, 0]], [20, [2, 0, -4]]]}}).gravity
    assert [keys.at(frame) for frame in (1, 15, 99)] == [(0, 0, 0), (1, 0, -2), (2, 0, -4)]


def test_a_mesh_is_a_read_only_copy():
    vertices = np.eye(3)
    mesh = Mesh(vertices, [(0, 1, 2)])
    vertices[:] = 9
    for same in (mesh, copy.deepcopy(mesh), pickle.loads(pickle.dumps(mesh))):
        assert np.array_equal(same.vertices, np.eye(3))
        assert not same.vertices.flags.writeable


RICH = scene(
    world={"ground": True, "gravity": Keys([(1, (0, 0, 0)), (5, (0, 0, -9))])},
    young=Keys([(1, 1e4), (9, 2e4)]),
    pins=[1, 2],
    pin_weights=[(3, 0.2)],
    location=(0, 0, 1),
    resolution=0.5,
)


@pytest.mark.parametrize(
    "clone",
    [
        copy.deepcopy,
        lambda s: pickle.loads(pickle.dumps(s)),
        lambda s: replace(s, bodies=[replace(b, mesh=replace(b.mesh)) for b in s.bodies]),
    ],
)
def test_a_copy_of_a_scene_is_the_same_scene(clone):
    assert fingerprint(clone(RICH)) == fingerprint(RICH)
    first, second = pliant.Simulation(RICH), pliant.Simulation(clone(RICH))
    first.step()
    second.restore(pickle.loads(pickle.dumps(first.state())))
    first.step()
    second.step()
    assert np.array_equal(first.positions("jelly"), second.positions("jelly"))


def test_the_fingerprint_follows_physical_edits_only():
    def edited(**settings):
        return replace(RICH, bodies=[replace(RICH.bodies[0], **settings)])

    alike = [RICH, edited(name="renamed"), replace(RICH, frame_end=22, node_budget=999)]
    assert len(set(map(fingerprint, alike))) == 1
    unlike = [RICH, edited(young=1e4), edited(pins=[1]), edited(mesh=box((1, 1, 1.001)))]
    unlike += [replace(RICH, fps=25), replace(RICH, ground=False)]
    assert len(set(map(fingerprint, unlike))) == len(unlike)
