"""Every mesh of the public test data lands on the ground in both solvers."""

import numpy as np
import pytest

import pliant
from pliant import Mesh
from tests.final_scenes import body
from tests.scenes import G, data_file
from tests.tangled_scenes import dress

SOLIDS = [
    "Fox.glb", "bob_small.ply", "bunny.obj", "chair_model.obj", "cow.obj", "cycloidal.ply",
    "featuretype.STL", "fuze_ascii.ply", "hand_lowres.obj", "multibody.stl", "platonic_shelf.obj",
    "quadknot.obj", "scorpion.obj", "spot.obj", "spot_control_mesh.obj", "stanford_bunny_scan.obj",
    "suzanne.obj", "teapot.obj", "wingnut.obj",
]  # fmt: skip
CLOTHS = [
    "garment_dress_knife_drape.obj", "garment_dress_knife_stage.obj", "garment_pants.obj",
    "garment_tshirt.obj", "moebius.obj", "soup.stl",
]  # fmt: skip
# Each frame of these takes seconds, so the test stops once they have landed.
DENSE = ["garment_dress_knife_drape.obj", "garment_dress_knife_stage.obj"]
ASSEMBLIES = ["chair_model.obj", "cycloidal.ply", "stanford_bunny_scan.obj"]
SIZE, HEIGHT = 0.5, 0.02


def dropped(name, solver, frames, kind, **settings):
    """Returns the simulation, its greatest speed, and its count of substeps that were retried."""
    mesh = pliant.load_mesh(data_file(f"meshes/{name}"))
    if name == DENSE[0] and kind == "cloth":  # The file also holds the wearer, who is no garment.
        mesh = dress()[0][0].mesh
    size = 2 * SIZE if name.startswith("garment") else SIZE
    vertices = (mesh.vertices - mesh.vertices.min(axis=0)) * size / np.ptp(mesh.vertices, 0).max()
    it = body(kind, Mesh(vertices, mesh.triangles), location=(0, 0, HEIGHT), **settings)
    simulation = pliant.Simulation(
        pliant.Scene(bodies=[it], solver=solver, ground=True), warn=False
    )
    used, speed, retried = np.unique(mesh.triangles), 0.0, 0
    for _ in range(frames):
        before = simulation.positions("it")
        simulation.step()
        speed = max(speed, 24 * np.linalg.norm(simulation.positions("it") - before, axis=1).max())
        retried += sum(not record.solved for record in simulation.solver.records)
    x = simulation.positions("it")
    assert x.shape == vertices.shape
    assert np.isfinite(x).all()
    return simulation, x[used], speed, retried


@pytest.mark.parametrize("solver", ["live", "final"])
@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.slow] * (name in DENSE + ASSEMBLIES))
        for name in SOLIDS + CLOTHS
    ],
)
def test_it_lands(name, solver):
    frames = 2 if name in DENSE + ASSEMBLIES else 4
    settings = {"resolution": SIZE / 10} if name in SOLIDS else {}
    _, x, speed, _ = dropped(name, solver, frames, "solid" if settings else "cloth", **settings)
    assert -0.01 < x[:, 2].min() < 0.75 * HEIGHT
    assert speed < 3 * G * frames / 24


@pytest.mark.slow
@pytest.mark.parametrize("solver", ["live", "final"])
def test_the_dress_and_its_wearer_land_as_one_solid(solver):
    _, x, speed, _ = dropped(DENSE[0], solver, 2, "solid")
    assert -0.01 < x[:, 2].min() < 0.75 * HEIGHT
    assert speed < 3 * G * 2 / 24
