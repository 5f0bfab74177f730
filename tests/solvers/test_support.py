"""What this version cannot simulate is refused by name."""

import pytest

import pliant
from tests.scenes import box, scene


@pytest.mark.parametrize(
    ("unsupported", "named"),
    [
        (scene(world={"device": "gpu"}), 'device = "gpu"'),
        (scene(meshing="conforming"), 'body "jelly": meshing'),
        (scene(world={"solver": "final"}, meshing="conforming"), 'body "jelly": meshing'),
        (scene(hooks=[pliant.Hook(pins=[0])]), '"jelly": Live cannot simulate hooks'),
        *(
            (pliant.Scene(bodies=[pliant.Body(name="a", kind=kind, mesh=box())]), f'"a".*"{kind}"')
            for kind in ("cloth", "rod", "rigid", "collider")
        ),
    ],
)
@pytest.mark.parametrize("start", [pliant.Simulation, pliant.estimate])
def test_refused(unsupported, named, start):
    with pytest.raises(pliant.InputError, match=named):
        start(unsupported)


def test_self_contact_in_live_is_said_to_be_missing():
    with pytest.warns(pliant.PliantWarning, match="jelly can pass through itself"):
        pliant.Simulation(scene(self_contact=True, resolution=0.5))
