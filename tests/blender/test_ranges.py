"""A simulation range apart from the timeline's, and bakes that are extended or looped."""

import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.blender.test_interface import drawn
from tests.blender.test_takes import files_of


@pytest.fixture
def ops(studio):
    return studio.bpy.ops.pliant


def test_live_and_a_bake_keep_to_a_range_of_their_own(studio, ops):
    world, cube = studio.scene.pliant, studio.add()
    studio.scene.frame_end, world.use_own_range = 20, True
    assert (world.range_start, world.range_end) == (1, 20)
    world.range_start, world.range_end = 5, 9
    studio.prepare(cube)
    assert studio.scene.frame_current == 5
    expected = {4: studio.modelled(cube), 7: studio.in_library(cube, 2)}
    expected[9] = expected[20] = studio.in_library(cube, 4)
    for step in (dict, studio.bake):
        step()
        for frame in range(1, 21):
            studio.scene.frame_set(frame)
            if frame in expected:
                assert_allclose(studio.shown(cube), expected[frame], atol=1e-5)
        assert "too far" not in studio.said(cube)
    assert studio.attached.frames == range(5, 10) and ops.validate() == {"FINISHED"}


@pytest.mark.parametrize("solver", ["LIVE", "FINAL"])
def test_an_extended_bake_equals_one_made_at_once(studio, ops, solver, monkeypatch):
    studio.scene.frame_end, studio.scene.pliant.solver = 5, solver
    cube = studio.body("SOLID", size=0.5, location=(0, 0, 0.9), resolution=0.25)
    studio.key(cube.pliant, "damping", {1: 1, 10: 5})
    lift = studio.body("COLLIDER", size=0.5, location=(0, 0, 0.3))
    studio.key(lift, "location", {1: (0, 0, 0.3), 10: (0, 0, 0.6)})
    studio.bake()  # Kernels round otherwise in the process that has just compiled them.
    short = studio.bake()
    before = files_of(short.folder)
    assert "pliant.extend" not in drawn(studio).buttons
    studio.scene.frame_end = 10
    assert "pliant.extend" in drawn(studio).buttons
    solved, job = [], studio.adapter("bake.jobs").Job

    def note(self, name, value):
        solved.extend([value] if name == "frame" and value else [])
        object.__setattr__(self, name, value)

    monkeypatch.setattr(job, "__setattr__", note)
    assert ops.extend() == {"FINISHED"}
    assert {*solved} == {6, 7, 8, 9, 10}
    longer = studio.attached
    assert not studio.stale and ops.validate() == {"FINISHED"}
    assert files_of(short.folder) == before and len(studio.scene.pliant.takes) == 3
    studio.assert_plays(longer, "Cube", 10)
    assert_array_equal(longer.positions("Cube", 10), studio.bake().positions("Cube", 10))


def test_a_bake_that_cannot_be_extended_says_why_and_stays(studio, ops):
    studio.scene.frame_end, cube = 3, studio.body("SOLID")
    late = studio.body("COLLIDER", name="Late", location=(5, 0, 1))
    studio.key(late, "location", {4: (5, 0, 1), 6: (6, 0, 1)})
    bake = studio.bake()
    with pytest.raises(RuntimeError, match="end it after the last"):
        ops.extend()
    studio.scene.frame_end = 6
    with pytest.raises(RuntimeError, match=r'"Late": it first moves.*after frame 3'):
        ops.extend()
    ops.lock(body="Cube")
    with pytest.raises(RuntimeError, match="Unlock it"):
        ops.extend()
    cube.pliant.young = 1e3
    with pytest.raises(RuntimeError, match="young is 1000"):
        ops.extend()
    assert [*bake.folder.parent.iterdir()] == [bake.folder] == [studio.attached.folder]


def test_a_loop_is_a_take_beside_the_bake_that_it_was_made_from(studio, ops):
    studio.scene.frame_end, cube = 9, studio.body("SOLID")
    bake = studio.bake()
    ops.loop(blend=4)
    assert studio.scene.pliant.takes.keys() == ["Take 1", "Take 1 loop"]
    studio.assert_plays(bake, "Cube", 5)
    studio.scene.frame_set(9)
    assert_allclose(studio.shown(cube), bake.positions("Cube", 1), atol=1e-5)
    assert not studio.stale and ops.validate() == {"FINISHED"}
    studio.scene.frame_end = 12
    with pytest.raises(RuntimeError, match="is a loop"):
        ops.extend()
    ops.play_take(index=0)
    studio.assert_plays(bake, "Cube", 9)
