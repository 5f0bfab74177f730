"""How a flat floor is cut into triangles must not change how things slide over it."""

import pytest

from pliant import Keys
from tests.final_scenes import body, run, sheet, start
from tests.scenes import G


@pytest.mark.parametrize("kind", ["cloth", "solid", "cage", "rigid"])
@pytest.mark.parametrize(
    ("divisions", "friction"), [((96, 16), 0.2), ((40, 9), 0.4), ((200, 30), 0.3)]
)
def test_a_fast_slide_slows_by_its_friction_alone(kind, divisions, friction):
    mesh, height = sheet((6, 1), divisions), 0.0015 if kind == "cloth" else 0.101
    floor = body("collider", mesh, "floor", friction=friction, deform=Keys([(1, mesh.vertices)]))
    it = body(kind, location=(-2.5, 0, height), velocity=(4, 0, 0), friction=friction, young=1e6)
    simulation = start(it, floor, air_density=0)
    before, after = (run(simulation, frames)[:, 0].mean() for frames in (11, 1))
    assert 4 - 24 * (after - before) == pytest.approx(friction * G * 11.5 / 24, rel=0.08)
