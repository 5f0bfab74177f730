import re

import pytest

import pliant
from pliant.geometry.shapes import torus
from pliant.model.bodies import cage as caging
from tests.scenes import GROUND, ball, box, scene


@pytest.mark.parametrize(
    ("mesh", "settings"),
    [
        (ball(), {}),
        (ball(), {"resolution": 0.03, "hollow": 2}),
        (box((2, 1, 0.3)), {}),
        (pliant.Mesh(*torus()), {"resolution": 0.1}),
    ],
)
def test_an_estimate_is_near_what_is_built(mesh, settings, tmp_path):
    planned = scene(mesh, {**GROUND, "frame_end": 6}, location=(0, 0, 1), **settings)
    (estimate,) = pliant.estimate(planned)
    entry = pliant.bake(planned, tmp_path).manifest["bodies"][0]
    cage = pliant.Simulation(planned).model.bodies[0].cage
    assert estimate.nodes == pytest.approx(len(cage.nodes), rel=0.25)
    assert estimate.tets == pytest.approx(len(cage.tets), rel=0.25)
    assert estimate.storage == pytest.approx(
        sum(p.stat().st_size for p in tmp_path.iterdir()), 0.25
    )
    assert estimate.substeps == entry["effective"]["substeps"]
    assert estimate.resolution == entry["effective"]["resolution"]


@pytest.mark.parametrize("resolution", [1e-3, 1e-9, 1e-300])
@pytest.mark.parametrize("budget", [100, 1_000_000])
def test_an_absurd_resolution_is_refused_unbuilt_with_one_that_fits(
    resolution, budget, monkeypatch
):
    monkeypatch.delattr(caging, "build_cage")
    world = {"node_budget": budget}
    with pytest.raises(pliant.InputError, match=r'"jelly": resolution .* node_budget') as refusal:
        pliant.Simulation(scene(ball(), world, resolution=resolution))
    offered = float(re.search(r"try resolution = (.*)\.$", str(refusal.value))[1])
    assert pliant.estimate(scene(ball(), world, resolution=offered))[0].nodes <= budget
