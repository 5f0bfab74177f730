"""Heavy bodies that fall on light or soft ones, at the default settings."""

import numpy as np
import pytest

from pliant import Mesh
from pliant.geometry import shapes
from pliant.geometry.piercing import pierced
from tests.final_scenes import body, crosses, live, made_of, run, sheet
from tests.scenes import ball, box


def pierced_bodies(simulation):
    names = [each.name for each in simulation.scene.bodies]
    points, faces = (
        [read(name) for name in names] for read in (simulation.positions, simulation.triangles)
    )
    shifted = [
        own + first for own, first in zip(faces, np.cumsum([0, *map(len, points)]), strict=False)
    ]
    return np.repeat(names, [*map(len, faces)])[pierced(np.vstack(points), np.vstack(shifted))]


@pytest.mark.parametrize("floor", ["ground", "table"])
@pytest.mark.parametrize("mesh", [ball(0.5, 5), Mesh(*shapes.torus(0.35, 0.15, 8))], ids="OQ")
def test_a_solid_bounces_on_a_rug_and_leaves_it_lying(mesh, floor):
    rug = made_of("cotton", sheet((2, 2), (14, 14)), "rug", location=(0, 0, 0.005))
    solid = made_of("rubber", mesh, location=(0.03, 0.05, 0.7), velocity=(0, 0, -5))
    table = body("collider", box((3, 3, 0.2)), "table", location=(0, 0, -0.1))
    simulation = live(rug, solid, ground=True) if floor == "ground" else live(rug, solid, table)
    for _ in range(10):
        rug, solid = run(simulation, 1, "rug"), simulation.positions("it")
        assert rug[:, 2].max() < 0.1
    assert solid[:, 2].min() > 0.2 and not crosses(simulation)


def test_silk_in_a_hammock_stays_on_top_under_a_stone():
    hammock = made_of("cotton", sheet((1.5, 1.5), (18, 18)), "hammock", pins=[0, 18, 342, 360])
    silk = made_of(
        "silk", sheet((0.9, 0.9), (17, 17)), "silk", location=(0, 0, 0.03), rotation=(0, 0, 20)
    )
    crossed = []  # Whether a flapping fold grazes itself is chance, so several drops are counted.
    for height in 1 + 1e-4 * np.arange(12):
        given = {"location": (0.03, 0.05, height), "rotation": (20, -15, 9)}
        simulation = live(hammock, silk, made_of("stone", box((0.3, 0.2, 0.15)), **given))
        for _ in range(20):
            simulation.step()
            crossed.append(crosses(simulation))
            if crossed[-1]:
                assert set(pierced_bodies(simulation)) == {"silk"}
    assert sum(crossed) / 12 <= 2


def test_foam_that_a_weight_flattens_is_not_turned_inside_out():
    foam = made_of("foam", ball(0.2, 6), location=(0, 0, 0.2))
    weight = made_of("steel", box((0.6, 0.6, 0.15)), "weight", mass=100, location=(0, 0, 0.6))
    simulation = live(foam, weight, ground=True)
    heights = [run(simulation, 1, "weight")[:, 2].min() for _ in range(20)]
    cage = simulation.model.bodies[0]
    corners = simulation.state().positions[cage.nodes][cage.discrete.tets]
    rest = cage.discrete.positions[cage.discrete.tets]
    volumes, sizes = (np.linalg.det(x[:, 1:] - x[:, :1]) for x in (corners, rest))
    assert (
        0.03 < min(heights) < 0.1 < heights[-1]
        and max(heights[8:]) < heights[0]
        and (volumes / sizes < 0).mean() < 0.01
    )
