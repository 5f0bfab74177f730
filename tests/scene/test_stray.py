"""A setting that is given to the wrong kind of body is reported, and changes nothing."""

import numpy as np
import pytest

import pliant
from pliant.geometry import shapes
from pliant.scene.settings import settings_of
from pliant.scene.stray import stray_settings
from tests.scenes import box, run, solid

MESHES = {
    "cloth": pliant.Mesh(*shapes.sheet((1, 1), (3, 3))),
    "rod": pliant.Mesh(np.linspace((0, 0, 0), (1, 0, 0), 4), edges=shapes.chain(4)),
}
# The rest are numbers or switches, or lists of vertices, which only soft bodies accept.
OTHER_VALUES = {
    "velocity": (1, 0, 0),
    "angular_velocity": (0, 90, 0),
    "glue_to": "anvil",
    "fail_stretch": 1.001,
    "yield_stretch": 1.001,
    "fibre_curve": [(0, 0, 0), (1, 0, 0)],
    "fibre_layout": "radial",
    "meshing": "conforming",
    "hollow": 1,
    "quality_passes": 1,
    "shape": "sphere",
    "self_contact": True,
    "rest_shape": "uv",
    "layer": 1,
    "hair": True,
    "scalp": "anvil",
    "guide_count": 2,
    "guide_edges": 2,
    "start_frame": 2,
    "centre_of_mass": (0.1, 0, 0),
    "inertia": (1, 2, 2),
}


def foreign_to(kind):
    """Each setting of the other kinds, away from its default."""
    found = {}
    for name, each in settings_of(pliant.Body).items():
        if each.kinds and kind not in each.kinds:
            if name in OTHER_VALUES:
                found[name] = OTHER_VALUES[name]
            elif isinstance(each.default, bool):
                found[name] = not each.default
            elif each.default != ():
                found[name] = max(0.37, each.type.low)
    return found


def test_it_is_named_with_the_kinds_that_it_is_for():
    scene = pliant.Scene(bodies=[solid(sticky=True, thickness=0.001, resolution=0.5)])
    with pytest.warns(pliant.PliantWarning, match="sticky is ignored"):
        simulation = pliant.Simulation(scene)
    assert simulation.messages == [
        'body "jelly": sticky is ignored on a solid body. It applies to collider bodies. '
        "Remove it, or change the kind"
    ]


@pytest.mark.parametrize("solver", ["live", "final"])
@pytest.mark.parametrize("kind", list(pliant.Kind))
def test_every_foreign_setting_is_reported_and_truly_ignored(kind, solver):
    def simulated(**settings):
        own = {"resolution": 0.5} if kind == "solid" else {}
        mesh = MESHES.get(kind, box((1, 1, 0.1)))
        it = pliant.Body(name="it", kind=kind, mesh=mesh, location=(0, 0, 0.58), **own | settings)
        anvil = solid(name="anvil", resolution=0.5, velocity=(0, 0, 3))
        simulation = pliant.Simulation(pliant.Scene(bodies=[it, anvil], solver=solver), warn=False)
        return it, np.concatenate([run(simulation, 3, "it"), simulation.positions("anvil")])

    foreign = foreign_to(kind)
    (plain, expected), (strayed, found) = simulated(), simulated(**foreign)
    assert stray_settings(plain) == []
    assert [text.split()[2] for text in stray_settings(strayed)] == list(foreign)
    assert len(foreign) > 10 and np.array_equal(found, expected)
