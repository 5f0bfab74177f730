import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pliant
from pliant import Body, Hook, InputError, Keys, Mesh, Scene
from pliant.bakes.looping import loop_bake
from pliant.geometry import shapes
from tests.scenes import box, contents

LAST, BLEND = 25, 12
SWAY = Keys((frame, (0.2 * np.sin((frame - 1) * np.pi / 12), 0, 0)) for frame in range(1, LAST + 1))
FLAG = Mesh(*shapes.sheet((1, 1), (4, 4)))
HOOKED = np.flatnonzero(FLAG.vertices[:, 1] > 0.49)
SCENE = Scene(
    frame_end=LAST,
    gravity=(0, 0, -1),
    bodies=[
        Body(name="flag", kind="cloth", mesh=FLAG, hooks=[Hook(pins=HOOKED, location=SWAY)]),
        Body(name="die", kind="rigid", mesh=box(), location=(4, 0, 0), angular_velocity=(0, 0, 90)),
    ],
)


@pytest.fixture(scope="module")
def baked(tmp_path_factory):
    return pliant.bake(SCENE, tmp_path_factory.mktemp("baked"))


def motion(bake, name):
    return np.array([bake.positions(name, frame) for frame in bake.frames])


def jolt(frames):
    """The greatest change of velocity across the join."""
    return abs(frames[1] - frames[0] - (frames[0] - frames[-2])).max()


def test_the_end_runs_into_the_start_and_the_rest_is_as_baked(baked, tmp_path):
    before = contents(baked.folder)
    looped = loop_bake(baked, tmp_path / "loop", BLEND)
    looped.validate(SCENE)
    assert contents(baked.folder) == before and not looped.checkpoint()
    for name in baked.bodies:
        old, new = motion(baked, name), motion(looped, name)
        assert_array_equal(new[-1], new[0])
        assert_array_equal(new[:-BLEND], old[:-BLEND])
        assert jolt(new) < 0.1 * jolt(old)
    assert_allclose(*(motion(each, "flag")[:, HOOKED] for each in (looped, baked)), atol=1e-5)
    die = motion(looped, "die")
    spans = np.linalg.norm(die[:, :, None] - die[:, None], axis=-1)
    assert abs(spans - spans[0]).max() < 1e-4
    assert looped.report().peaks != baked.report().peaks


@pytest.mark.parametrize("blend", [1, LAST, 2.5])
def test_a_blend_that_does_not_fit_is_refused(baked, tmp_path, blend):
    with pytest.raises(InputError, match="Give from 2 to 24"):
        loop_bake(baked, tmp_path / "loop", blend)
    assert not contents(tmp_path)


def test_it_never_writes_over_a_folder_and_leaves_none_if_it_fails(baked, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="exists already"):
        loop_bake(baked, baked.folder, BLEND)

    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("pliant.bakes.manifest.write_manifest", full)
    with pytest.raises(InputError, match="No space"):
        loop_bake(baked, tmp_path / "deep" / "loop", BLEND)
    assert not contents(tmp_path)
    baked.validate()
