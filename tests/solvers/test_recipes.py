"""The recipes behave as the materials that they are named for."""

import numpy as np
import pytest

import pliant
from benchmarks import cusick
from pliant import RECIPES
from pliant.geometry import shapes
from tests.scenes import G, box, run

SOLVERS = pytest.mark.parametrize("solver", ["live", "final"])
DRAPES = {"silk": (0.2, 0.4), "cotton": (0.6, 0.76), "denim": (0.7, 0.9)}


def test_the_drape_coefficient_of_a_cone():
    mesh = cusick.disc(0.01, "uneven")
    radii = np.maximum(np.linalg.norm(mesh.vertices, axis=1, keepdims=True), cusick.STAND)
    assert cusick.coefficient(mesh.vertices, mesh.triangles) == pytest.approx(1, abs=0.01)
    cone = mesh.vertices * (radii + cusick.STAND) / (2 * radii)  # The ring hangs at 60 degrees.
    expected = (0.12**2 - 0.09**2) / (0.15**2 - 0.09**2)
    assert cusick.coefficient(cone, mesh.triangles) == pytest.approx(expected, abs=0.01)


@SOLVERS
@pytest.mark.parametrize("name", DRAPES)
@pytest.mark.parametrize(
    "mesh", [(0.0075, "uneven"), pytest.param((0.005, "even"), marks=pytest.mark.slow)], ids=str
)
def test_fabrics_drape_as_in_cusicks_test(name, solver, mesh):
    least, most = DRAPES[name]
    assert least < cusick.measure(RECIPES[name], solver, *mesh) < most


@pytest.mark.parametrize(
    ("name", "length"), [("silk", 0.013), ("cotton", 0.0227), ("denim", 0.028)]
)
def test_fabrics_have_their_bending_length_in_peirces_test(name, length):
    """A strip that overhangs by twice that length droops by 41.5 degrees."""
    edge = 2 * length / 20.5  # The clamp acts from the middle of its last edge.
    mesh = pliant.Mesh(*shapes.sheet((21 * edge, 2 * edge), (21, 2)))
    strip = RECIPES[name].body(name="strip", mesh=mesh, pins=range(6), self_contact=False)
    scene = pliant.Scene(bodies=[strip], quasistatic=True, accuracy="converged")
    hanging = run(pliant.Simulation(scene), 2, "strip")
    reach, _, drop = hanging[-2] - hanging[:6].mean(axis=0)
    assert np.degrees(np.arctan2(-drop, reach)) == pytest.approx(41.5, abs=0.5)


def sample(recipe):
    """Of 10 cm, just over the ground. Cloth and rods hang by one end."""
    if recipe.kind == "cloth":
        shape = {"mesh": pliant.Mesh(*shapes.sheet((0.1, 0.1), (5, 5))), "pins": range(6)}
    elif recipe.kind == "rod":
        points = np.linspace((-0.05, 0, 0), (0.05, 0, 0), 4)
        shape = {"mesh": pliant.Mesh(points, edges=shapes.chain(4)), "pins": [0]}
    else:
        shape = {"mesh": box((0.1, 0.1, 0.1), (2, 2, 2)), "resolution": 0.034}
    return recipe.body(name="sample", location=(0, 0, 0.06), air_drag=5, **shape)


@SOLVERS
@pytest.mark.parametrize("recipe", RECIPES.values(), ids=RECIPES)
def test_every_recipe_lands_and_keeps_its_size(recipe, solver):
    body = sample(recipe)
    simulation = pliant.Simulation(
        pliant.Scene(bodies=[body], ground=True, solver=solver), warn=False
    )
    landed, mesh = run(simulation, 12, "sample"), body.mesh
    height = 0.06 if body.is_hair else 0.001  # Hair stands out from its root.
    assert landed[:, 2].min() == pytest.approx(height, abs=0.003)
    edges = mesh.edges if recipe.kind == "rod" else mesh.triangles[:, :2]
    now, before = (
        np.linalg.norm(np.diff(v[edges], axis=1), axis=2) for v in (landed, mesh.vertices)
    )
    weight = recipe.values["density"] * G * 0.1 / recipe.values.get("young", np.inf)
    assert abs(now / before - 1).max() < 0.02 + 1.5 * weight
