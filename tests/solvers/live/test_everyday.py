"""Seeded heaps of mixed bodies, from 3 cm to 3 m, made of the recipes, at the default settings.

Every other one lands on a table, and half of those turn.
"""

from dataclasses import replace

import numpy as np
import pytest

import pliant
from pliant import Keys, Mesh, Recipe
from pliant.geometry import shapes
from tests.final_scenes import body, crosses, sheet, straight
from tests.scenes import G, ball, box

RECIPES = {
    "solid": ["rubber", "silicone", "muscle", "foam"],
    "rigid": ["wood", "plastic", "stone", "steel"],
    "cloth": ["silk", "cotton", "denim", "jersey", "leather"],
    "rod": ["rope", "cable", "elastic", "wire"],
}


def heap(seed):
    random = np.random.default_rng(seed)
    size, bodies, top = np.exp(random.uniform(np.log(0.03), np.log(3))), [], 0.0
    if seed % 2:
        top, turn = 0.3 * size, Keys([(1, (0, 0, 0)), (31, (0, 0, 60 * (seed % 4 - 1)))])
        table, place = box((1.5 * size, 1.5 * size, top)), (0, 0, top / 2)
        bodies.append(body("collider", table, "table", location=place, rotation=turn))
    for index, kind in enumerate(random.choice([*RECIPES], random.integers(2, 5))):
        s, more = size * random.uniform(0.5, 1), {}
        if kind == "cloth":
            mesh = sheet((2 * s, 2 * s), (14, 14))
        elif kind == "rod":
            mesh, more = straight(2 * s, 25), {"radius": np.clip(0.016 * s, 5e-4, 0.02)}
        else:
            ring = Mesh(*shapes.torus(0.35 * s, 0.15 * s, 8))
            mesh = [box((s, 0.7 * s, 0.5 * s), (4, 4, 4)), ball(s / 2, 4), ring][random.integers(3)]
        reach = 0.2 * s if kind in ("cloth", "rod") else 0.55 * s
        place = (*random.uniform(-0.15, 0.15, 2) * size, top + reach + 0.004)
        turn = random.uniform(-1, 1, 3) * (6, 6, 90)
        recipe = Recipe.named(str(random.choice(RECIPES[kind])))
        bodies.append(
            recipe.body(name=f"{index}", mesh=mesh, location=place, rotation=turn, **more)
        )
        top += 2 * reach + 0.004
    return pliant.Scene(bodies=bodies, ground=True), top


@pytest.mark.parametrize("seed", range(8))
def test_nothing_stops_is_thrown_goes_limp_or_ends_crossed(seed):
    scene, top = heap(seed)
    simulation = pliant.Simulation(scene, warn=False)
    centres = []
    for _ in range(30):
        simulation.step()
        centres.append([simulation.positions(each.name).mean(axis=0) for each in scene.bodies])
    assert 24 * np.linalg.norm(np.diff(centres, axis=0), axis=2).max() < 2 * np.sqrt(2 * G * top)
    chosen = simulation.solver.effective(pliant.Inputs.at(scene, simulation.frame))
    assert max(each.get("softening", 1) for each in chosen) < 2
    assert not crosses(simulation)


def test_a_wooden_ring_is_not_worked_into_the_ground_by_a_steel_ball():
    scene, _ = heap(2)
    for nudge in 1e-7 * np.arange(12):
        simulation = pliant.Simulation(replace(scene, gravity=(nudge, 0, -G)), warn=False)
        for _ in range(30):
            simulation.step()
            assert simulation.positions("0")[:, 2].min() > -1e-4
