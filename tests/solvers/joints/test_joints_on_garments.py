"""A joint keeps to its place on cloth whose nodes change, as it is sewn or torn."""

import numpy as np
import pytest

from pliant import Constraint, Mesh, Recipe
from tests.mechanisms import SOLVERS, block, follow, start
from tests.scenes import G

GRID = np.arange(81).reshape(9, 9)  # By column, from the top.
PANEL = np.array([(0.3 * i / 8, 0, 1 - 0.3 * j / 8) for i, j in np.ndindex(9, 9)])
QUADS = np.stack([GRID[:-1, :-1], GRID[1:, :-1], GRID[1:, 1:], GRID[:-1, 1:]], -1).reshape(-1, 4)
FACES = np.vstack([QUADS[:, :3], QUADS[:, [0, 2, 3]]])
UP = np.array([0, 0, 0.03])


def hung_from(solver, cloth, vertex, mass):
    place = cloth.mesh.vertices[vertex]
    weight = block("weight", (0.02,) * 3, place - UP, mass=mass, air_drag=4)
    ball = Constraint(kind="ball", bodies=["weight", "cloth"], location=place)
    return start(solver, [cloth, weight], ball, warn=False)


def gaps(simulation):
    """From the weight's end of the joint to each vertex of the cloth."""
    end = simulation.transform("weight")[:3] @ [*UP, 1]
    return np.linalg.norm(simulation.positions("cloth") - end, axis=1)


@SOLVERS
@pytest.mark.parametrize("vertex", [81 + GRID[4, -1], 81 + GRID[0, -1]], ids=["panel", "seam"])
def test_a_weight_stays_on_its_vertex_as_the_cloth_is_sewn(solver, vertex):
    mesh = Mesh(np.vstack([PANEL, PANEL + np.array([0.34, 0, 0])]), np.vstack([FACES, FACES + 81]))
    seams = np.column_stack([GRID[-1], 81 + GRID[0]])
    cloth = Recipe.named("cotton").body(name="cloth", mesh=mesh, pins=GRID[:, 0], seams=seams)
    simulation = hung_from(solver, cloth, vertex, 0.05)
    found = follow(simulation, 40, lambda s: (gaps(s)[vertex], s.joints("weight")["ball"].force[2]))
    assert np.ptp(simulation.positions("cloth")[seams[-1]], axis=0).max() == 0
    assert found[:, 0].max() < 0.01  # A seam is shown closed just before it is.
    assert found[-1, 0] < 0.0005
    assert found[-16:, 1].mean() == pytest.approx(0.05 * G, rel=0.1)


@SOLVERS
def test_a_weight_that_tears_out_takes_its_scrap_along(solver):
    own = {"pins": GRID[:, 0], "fail_stretch": 1.3}
    cloth = Recipe.named("jersey").body(name="cloth", mesh=Mesh(PANEL, FACES), **own)
    simulation = hung_from(solver, cloth, GRID[4, -1], 3)
    nearest = follow(simulation, 20, lambda s: gaps(s).min())
    assert simulation.torn("cloth").any() and simulation.transform("weight")[2, 3] < 0
    assert nearest.max() < 0.01 and nearest[-1] < 0.0005
