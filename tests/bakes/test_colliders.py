import shutil
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pliant
from pliant import Body, InputError, Keys, Mesh, Scene
from pliant.contact.collision_mesh_setup import contact_faces
from pliant.geometry import shapes
from pliant.geometry.measures import signed_volume
from tests.baking import flip
from tests.scenes import box, contents

FRICTION = Keys([(1, 0.2), (8, 0.9)])
RISING = {"velocity": (0, 0, 0.6), "gravity_scale": 0}


@pytest.fixture(scope="module")
def baked(tmp_path_factory):
    line = np.linspace((-0.5, 3, 0), (0.5, 3, 0), 5)
    sheet = Mesh(*shapes.sheet((1, 1), (4, 4)))
    rope = {"mesh": Mesh(line, edges=shapes.chain(5)), "radius": 0.05, "gravity_scale": 0}
    bodies = [
        Body(name="jelly", kind="solid", mesh=box(), resolution=0.5, friction=FRICTION, **RISING),
        Body(name="sheet", kind="cloth", mesh=sheet, location=(3, 0, 0), thickness=0.02),
        Body(name="rope", kind="rod", angular_velocity=(0, 0, 400), **rope),
        Body(name="post", kind="rigid", mesh=box(), location=(-3, 0, 0), fixed=True),
    ]
    return pliant.bake(Scene(bodies=bodies, frame_end=8), tmp_path_factory.mktemp("baked"))


@pytest.mark.parametrize("solver", ["live", "final"])
def test_a_cloth_is_carried_by_a_baked_body_whose_files_are_untouched(baked, tmp_path, solver):
    before = contents(baked.folder)
    cape = Body(name="cape", kind="cloth", mesh=Mesh(*shapes.sheet((0.6, 0.6), (4, 4))))
    bodies = [baked.collider("jelly"), replace(cape, location=(0, 0, 0.56))]
    pliant.save_scene(Scene(bodies=bodies, frame_end=8, solver=solver), tmp_path / "over.toml")
    over = pliant.bake(pliant.load_scene(tmp_path / "over.toml"), tmp_path / "over")
    top = baked.positions("jelly", 8)[:, 2].max()
    assert top > 0.65
    assert_allclose(over.positions("cape", 8)[:, 2], top, atol=0.01)
    assert_allclose(over.positions("jelly", 8), baked.positions("jelly", 8), atol=1e-5)
    assert contents(baked.folder) == before


def test_it_keeps_the_contact_settings_and_adds_a_cloths_half_thickness(baked):
    jelly = baked.collider("jelly")
    assert (jelly.name, jelly.kind, jelly.friction) == ("jelly", "collider", FRICTION)
    assert baked.collider("sheet").collision_offset == 0.01
    other = baked.collider("sheet", name="under", collision_offset=0.1, friction=0)
    assert (other.name, other.friction) == ("under", 0)
    assert other.collision_offset == pytest.approx(0.11)


def test_it_has_keys_only_where_it_moves_and_is_asked_for(baked):
    def keyed(frames):
        return [frame for frame, _ in baked.collider("jelly", frames).deform.keys]

    assert keyed(None) == [*range(1, 9)]
    assert (keyed(range(6, 30)), keyed(range(20, 30))) == ([6, 7, 8], [8])
    assert baked.collider("post").deform is None
    assert_array_equal(baked.collider("post").mesh.vertices, baked.positions("post", 1))


@pytest.mark.parametrize("frame", [1, 4, 8])
def test_a_rod_gets_a_closed_sleeve_of_its_radius_however_it_turns(baked, frame):
    rope, line = baked.collider("rope"), baked.positions("rope", frame)
    sleeve = dict(rope.deform.keys)[frame]
    assert_allclose(np.linalg.norm(sleeve[:, None] - line, axis=2).min(axis=1), 0.05)
    length = np.linalg.norm(np.diff(line, axis=0), axis=1).sum()
    expected = 1.5 * 3**0.5 * 0.05**2 * (length + 4 * 2 * 0.05 / 3)
    assert signed_volume(sleeve, rope.mesh.triangles) == pytest.approx(expected)


def test_a_tear_stays_open(tmp_path):
    mesh = Mesh(*shapes.sheet((1, 0.3), (6, 2)))
    left, right = (np.flatnonzero(side * mesh.vertices[:, 0] > 0.49) for side in (-1, 1))
    pull = pliant.Hook(pins=right, location=Keys([(1, (0, 0, 0)), (8, (2, 0, 0))]))
    cloth = Body(name="rag", kind="cloth", mesh=mesh, pins=left, hooks=[pull], fail_stretch=1.2)
    bake = pliant.bake(Scene(bodies=[cloth], frame_end=8), tmp_path)
    assert bake.torn("rag", 8).any()
    model = pliant.Simulation(Scene(bodies=[bake.collider("rag")]), warn=False).model

    def area(triangles):
        a, b, c = bake.positions("rag", 8)[triangles].transpose(1, 0, 2)
        return np.linalg.norm(np.cross(b - a, c - a), axis=1).sum()

    touched = contact_faces(model.bodies[0].discrete)[1]
    assert area(touched) == pytest.approx(area(bake.triangles("rag")))


def test_bad_requests_and_damaged_files_are_refused(baked, tmp_path):
    with pytest.raises(InputError, match=r'no body "jely".*jelly'):
        baked.collider("jely")
    with pytest.raises(InputError, match="at least one frame"):
        baked.collider("jelly", range(0))
    with pytest.raises(InputError, match="collision_offset"):
        baked.collider("sheet", collision_offset=-0.001)
    copy = pliant.open_bake(shutil.copytree(baked.folder, tmp_path / "copy"))
    flip(copy.nodes_file("jelly"))
    with pytest.raises(InputError, match="damaged"):
        copy.collider("jelly")
