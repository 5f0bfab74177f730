import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

import pliant
from pliant import ContactPair, Hook, InputError, Keys, Mesh, open_bake
from pliant.scene.fingerprint import fingerprint
from tests.baking import cut, final_scene, flip

SCENE = replace(final_scene(4), contact_pairs=[ContactPair(materials=["default", "ground"])])
ROLES = [
    "readings",
    "nodes",
    "carriers",
    "weights",
    "triangles",
    "edges",
    "elements",
    "steps",
    "timings",
    "checkpoint",
]


@pytest.fixture(scope="module")
def baked(tmp_path_factory):
    return pliant.bake(SCENE, tmp_path_factory.mktemp("baked"))


@pytest.fixture
def folder(baked, tmp_path):
    return shutil.copytree(baked.folder, tmp_path / "copy")


def with_body(index, scene=SCENE, **changes):
    bodies = list(scene.bodies)
    bodies[index] = replace(bodies[index], **changes)
    return replace(scene, bodies=bodies)


def test_a_player_gets_the_nodes_and_what_they_carry(baked):
    for name in baked.bodies:
        stored = np.fromfile(baked.nodes_file(name), "<f4", offset=32)
        nodes = stored.reshape(-1, baked.node_count(name), 3)[-1] + baked.origin(name)
        assert np.array_equal(baked.embedding(name).apply(nodes), baked.positions(name, 4))
    assert (baked.fingerprint, baked.is_complete) == (fingerprint(SCENE), True)


def test_a_bake_s_checkpoint_starts_a_simulation(baked):
    simulation = pliant.Simulation(SCENE)
    simulation.restore(baked.checkpoint())
    assert simulation.positions("rope") == pytest.approx(baked.positions("rope", 4), abs=1e-6)


@pytest.mark.parametrize("damage", [flip, cut, lambda path: path.unlink()])
@pytest.mark.parametrize("role", [*ROLES, "manifest"])
def test_damage_to_any_file_is_named(folder, role, damage):
    assert {path.name.split("-")[0] for path in folder.glob("*-*")} == set(ROLES)
    damage(path := next(folder.glob(f"{role}*")))
    with pytest.raises(InputError, match=path.name):
        open_bake(folder).validate()


def test_a_damaged_file_is_traced_to_its_body(folder):
    flip(open_bake(folder).nodes_file("sheet"))
    with pytest.raises(InputError, match='belongs to body "sheet"'):
        open_bake(folder).validate()


def test_no_flipped_bit_changes_the_manifest_unnoticed(folder):
    path, sound = folder / "manifest.json", (folder / "manifest.json").read_bytes()
    for place in [*range(0, len(sound), 23), *range(len(sound) - 90, len(sound))]:
        path.write_bytes(sound[:place] + bytes([sound[place] ^ 1]) + sound[place + 1 :])
        try:
            open_bake(folder).validate()
        except InputError:
            continue
        assert json.loads(path.read_bytes()) == json.loads(sound)  # As in a float's last digit.


@pytest.mark.parametrize("damage", [cut, lambda path: path.write_bytes(b"")])
def test_baking_again_repairs_a_damaged_bake(folder, damage):
    flip(open_bake(folder).nodes_file("sheet"))
    damage(folder / "manifest.json")
    pliant.bake(SCENE, folder).validate(SCENE)


def test_a_bake_that_was_replaced_since_it_was_opened_is_not_vouched_for(folder):
    bake = open_bake(folder)
    pliant.bake(with_body(3, density=5), folder)
    with pytest.raises(InputError, match="has changed since it was opened"):
        bake.validate()


def test_names_and_the_end_frame_make_no_difference(baked):
    scene = replace(with_body(0, name="cord"), frame_end=99, node_budget=5000)
    baked.validate(scene)
    assert baked.differences(scene) == []


SHEET = SCENE.bodies[1].mesh


@pytest.mark.parametrize(
    ("scene", "difference"),
    [
        (replace(SCENE, fps=25), "fps is 25, but was baked as 24"),
        (replace(SCENE, fps=24 + 2**-30), "fps is 24.000000000931323, but was baked as 24"),
        (replace(SCENE, solver="live"), 'solver is "live", but was baked as "final"'),
        (replace(SCENE, ground=False), "ground is false, but was baked as true"),
        (replace(SCENE, gravity=Keys([(1, (0, 0, 1))])), "gravity has changed"),
        (
            with_body(1, name="cape", shear_young=7),
            'body "cape": shear_young is 7, but was baked as unset',
        ),
        (
            with_body(1, location=(0, -0.0, 0.45)),
            'body "sheet": location is [0, -0, 0.45], but was baked as [0, 0, 0.45]',
        ),
        (with_body(1, pins=[2]), 'body "sheet": pins has changed'),
        (
            with_body(1, mesh=Mesh(SHEET.vertices + 1e-12, SHEET.triangles)),
            'body "sheet": its mesh has changed',
        ),
        (with_body(0, hooks=[Hook(pins=[1])]), 'body "rope": its hooks have changed'),
        (
            with_body(2, deform=Keys([(1, SCENE.bodies[2].mesh)])),
            'body "ball": its deformation has changed',
        ),
        (with_body(3, kind="solid"), 'body "brick": kind is "solid", but was baked as "rigid"'),
        (
            replace(SCENE, bodies=SCENE.bodies[1:]),
            'the number of bodies is 3, but was baked as 4 ("rope" is gone)',
        ),
        (replace(SCENE, contact_pairs=[]), 'contact pair "default" and "ground" is gone'),
        (
            replace(SCENE, contact_pairs=[replace(SCENE.contact_pairs[0], friction=1)]),
            'contact pair "default" and "ground": friction is 1, but was baked as unset',
        ),
    ],
)
def test_a_changed_scene_is_named(baked, scene, difference):
    assert baked.differences(scene) == [difference]
    with pytest.raises(InputError) as refusal:
        baked.validate(scene)
    assert difference in str(refusal.value)
