"""Stretch, strain and quality against known answers."""

from dataclasses import replace

import numpy as np
import pytest

import pliant
from pliant.bakes import manifest
from pliant.geometry import shapes
from pliant.geometry.embedding import Embedding
from pliant.geometry.rotations import rotation_matrix
from pliant.geometry.stretch import LEAST
from pliant.model.model import build_model
from pliant.model.simulation_mesh import SimulationMesh
from tests.scenes import G, ball, box, drop, run, solid

LINE = np.linspace((0, 0, 0), (1, 0, 0), 6)
BODIES = {
    "solid": solid(ball(), resolution=0.3),
    "cloth": pliant.Body(name="c", kind="cloth", mesh=pliant.Mesh(*shapes.sheet((1, 1), (4, 4)))),
    "rod": pliant.Body(name="r", kind="rod", mesh=pliant.Mesh(LINE, edges=shapes.chain(6))),
}
TURN = rotation_matrix((20, 70, -130))


def mesh_of(body):
    model = build_model(pliant.Scene(bodies=[body]))
    return SimulationMesh.of(model, model.bodies[0])


@pytest.mark.parametrize(
    ("kind", "gradient", "expected"),
    [
        *((kind, np.diag([x, 1, 1]), x) for kind in BODIES for x in (1, 1.5, 0.8)),
        ("solid", np.diag([2, 0.5**0.5, 0.5**0.5]), 2),
        ("solid", np.diag([2, 2, 0.25]), 0.25),
        ("solid", np.diag([1, 1, -1]), LEAST),
        ("solid", [[1, 1, 0], [0, 1, 0], [0, 0, 1]], (1 + 5**0.5) / 2),
        ("cloth", [[1, 1, 0], [0, 1, 0], [0, 0, 1]], (1 + 5**0.5) / 2),
        ("cloth", np.diag([1.2, 1.1, 5]), 1.2),
        ("rod", np.diag([1, 3, 0]), 1),
    ],
)
def test_a_uniform_deformation_reads_the_same_everywhere_however_turned(kind, gradient, expected):
    mesh = mesh_of(BODIES[kind])
    nodes = mesh.rest @ (TURN @ gradient).T + (3, -2, 5)
    np.testing.assert_allclose(mesh.strain(nodes), expected, rtol=1e-6)
    np.testing.assert_allclose(mesh.stretch(nodes), expected, rtol=1e-6)
    assert len(mesh.stretch(nodes)) == len(BODIES[kind].mesh.vertices)


def test_a_vertex_has_the_mean_of_the_material_around_it():
    ends = np.array([[0.0, 0, 0], [1, 0, 0], [4, 0, 0]])
    mesh = mesh_of(replace(BODIES["rod"], mesh=pliant.Mesh(ends, edges=shapes.chain(3))))
    pulled = ends + np.outer([0, 1, 1], (1, 0, 0))
    np.testing.assert_allclose(mesh.strain(pulled), [2, 1])
    np.testing.assert_allclose(mesh.stretch(pulled), [2, 2**0.25, 1])


def test_a_hanging_bar_is_stretched_by_the_weight_below():
    bar = box((0.2, 0.2, 1), (1, 1, 10))
    top = np.flatnonzero(bar.vertices[:, 2] > 0.499)
    body = solid(bar, young=5e5, poisson=0, resolution=0.05, pins=top, air_drag=20)
    simulation = pliant.Simulation(pliant.Scene(bodies=[body], substeps=200))
    run(simulation, 24)
    below = bar.vertices[:, 2] + 0.5
    free = (below > 0.25) & (below < 0.75)
    strain = simulation.stretch("jelly")[free] - 1
    np.testing.assert_allclose(strain, 1000 * G * below[free] / 5e5, rtol=0.15)
    mesh = simulation.simulation_mesh("jelly")
    assert mesh.held.any()
    assert mesh.rest[mesh.held, 2].min() > 0.4


@pytest.mark.parametrize(
    ("corners", "expected"),
    [
        ([[1, 1, 1], [-1, 1, -1], [1, -1, -1], [-1, -1, 1]], 1),
        ([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]], 4 / 3 * 0.25 ** (1 / 3)),
        ([[0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 1e-9]], 0),
    ],
)
def test_quality_is_the_mean_ratio_at_any_size(corners, expected):
    rest, own = 7 * np.array(corners, float) @ TURN.T, np.arange(4)
    mesh = SimulationMesh(rest, own[None], np.ones(1), np.zeros(4, bool), Embedding.at_nodes(own))
    assert mesh.quality() == pytest.approx([expected], abs=1e-5)
    assert len(mesh.edges) == 6


def test_fill_is_whole_inside_and_partial_at_the_surface():
    mesh = mesh_of(solid(ball(), resolution=0.1))
    depth = 0.5 - np.linalg.norm(mesh.rest[mesh.elements].mean(axis=1), axis=1)
    np.testing.assert_allclose(mesh.fill()[depth > 0.2], 1)
    assert mesh.fill()[depth < -0.02].mean() < 0.3


def test_what_has_no_such_measure_is_refused():
    with pytest.raises(pliant.InputError, match="not a solid, a cloth or a rod"):
        mesh_of(pliant.Body(name="brick", kind="rigid", mesh=box()))
    with pytest.raises(pliant.InputError, match="only a solid"):
        mesh_of(BODIES["cloth"]).quality()


def test_a_bake_gives_the_stretch_that_was_simulated(tmp_path):
    bake, simulation = pliant.bake(drop(), tmp_path), pliant.Simulation(drop())
    run(simulation, 7)
    assert abs(simulation.stretch("jelly") - 1).max() > 0.01
    np.testing.assert_allclose(bake.stretch("jelly", 8), simulation.stretch("jelly"), atol=1e-5)


def test_a_bake_without_elements_says_so_and_still_resumes(tmp_path):
    document = pliant.bake(drop({"frame_end": 3}), tmp_path).manifest
    name = document["bodies"][0]["files"].pop("elements")
    del document["files"][name]
    (tmp_path / name).unlink()
    manifest.write_manifest(tmp_path / manifest.NAME, document)
    with pytest.raises(pliant.InputError, match="Bake again"):
        pliant.open_bake(tmp_path).stretch("jelly", 2)
    longer = pliant.bake(drop({"frame_end": 5}), tmp_path, resume=True)
    np.testing.assert_allclose(longer.stretch("jelly", 1), 1, atol=1e-5)
