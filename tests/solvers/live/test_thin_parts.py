"""What lies on a part that is thinner than contact's reach is not drawn to its far side."""

import numpy as np
import pytest

from pliant import Mesh
from pliant.geometry.thickness import thicknesses
from tests.final_scenes import body, crosses, live, made_of, run, sheet
from tests.scenes import G, ball, box

EGG = ball(1, 10)
PLATE, LENS = (
    box((0.3, 0.3, 0.002), (6, 6, 1)),
    Mesh(EGG.vertices * (0.2, 0.2, 0.005), EGG.triangles),
)


def test_a_plate_is_as_thick_as_its_shortest_side_within_reach():
    assert thicknesses(PLATE.vertices, PLATE.triangles, 0.01) == pytest.approx(0.002)
    assert np.isinf(thicknesses(PLATE.vertices, PLATE.triangles, 0.0019)).all()


def test_a_lens_thins_toward_its_rim():
    found, height = thicknesses(LENS.vertices, LENS.triangles, 0.02), abs(LENS.vertices[:, 2])
    assert found == pytest.approx(2 * height, abs=0.0005)


def held(mesh):
    pins = np.flatnonzero(abs(mesh.vertices[:, 0]) > 0.1)
    return body("cage", mesh, young=1e6, resolution=0.04, pins=pins)


@pytest.mark.parametrize(
    ("part", "cloth"),
    [
        (held(PLATE), sheet((0.5, 0.5), (14, 14))),
        (held(LENS), sheet((0.5, 0.5), (14, 14))),
        (body("collider", box((1, 1, 0.0003), (4, 4, 1))), sheet((1.4, 1.4), (8, 8))),
    ],
    ids=["plate", "lens", "sheet metal"],
)
def test_cloth_lies_still_on_it(part, cloth):
    simulation = live(part, made_of("cotton", cloth, "cover", location=(0, 0, 0.03)))
    on_top = np.linalg.norm(cloth.vertices, axis=1) < 0.09
    before, after = run(simulation, 23, "cover").copy(), run(simulation, 1, "cover")
    assert abs(after - before)[on_top].max() < 2e-4 and not crosses(simulation)
    weight = G * simulation.model.masses[simulation.model.body("cover").nodes].sum()
    assert abs(simulation.contacts().forces).max() < weight
