"""Only the part of a dense, deforming collider that something nears is solved."""

import pickle

import numpy as np
import pytest

from pliant import Keys
from pliant.contact.candidates import EDGE_EDGE, VERTEX_FACET, corners_of, joined_keys
from pliant.contact.collision_mesh_setup import build_surface
from pliant.contact.surface_part import SurfacePart
from pliant.model.model import build_model
from pliant.solvers.final import culled_skins
from tests.final_scenes import KINDS, body, crosses, final, run, sheet, start
from tests.scenes import G, box

FLOOR = sheet((6, 1), (96, 16))


def floor(lift=0.0, **settings):
    deform = Keys([(1, FLOOR.vertices), (25, FLOOR.vertices + np.array([0, 0, lift]))])
    return body("collider", FLOOR, "floor", deform=deform, **settings)


def slider(kind="cloth"):
    height = 0.0015 if kind == "cloth" else 0.101
    return body(kind, location=(-2.5, 0, height), velocity=(4, 0, 0), friction=0.2)


def share_held(simulation):
    (island,) = simulation.solver._islands.values()
    return len(island.nodes) / len(simulation.model.positions)


@pytest.mark.parametrize("kind", ["cloth", "rigid"])
def test_a_slide_keeps_its_friction_as_the_patches_under_it_come_and_go(kind):
    simulation = start(slider(kind), floor(friction=0.2), air_density=0)
    for _ in range(24):
        simulation.step()
        assert share_held(simulation) < 0.8 and not crosses(simulation)
    middle = simulation.positions("it")[:, 0].mean()
    assert middle + 2.5 == pytest.approx(4 - 0.2 * G / 2, rel=0.02)


def test_what_is_culled_follows_its_animation():
    simulation = start(body("cloth", location=(-2.5, 0, 0.0015)), floor(lift=0.24))
    assert run(simulation, 6, "floor")[:, 2] == pytest.approx(0.06, abs=1e-4)
    assert share_held(simulation) < 0.3
    speeds = simulation.state().velocities[simulation.model.body("floor").nodes, 2]
    assert speeds == pytest.approx(0.24, abs=0.01)


@pytest.mark.filterwarnings("ignore:bat fell behind")
def test_a_body_that_is_knocked_further_than_foreseen_meets_the_skin():
    """The bat sends it a metre in the frame in which it starts from rest."""
    swing = Keys([(1, (0, 0, 1.05)), (2, (0, 0, 0.3))])
    bat = body("collider", box((0.6, 0.6, 0.2)), "bat", location=swing)
    simulation = start(body("rigid", location=(0, 0, 0.8)), bat, floor(), gravity=(0, 0, 0))
    for _ in range(3):
        assert run(simulation, 1)[:, 2].min() > -0.01 and not crosses(simulation)


def test_a_frame_is_solved_again_if_it_has_reached_what_was_culled(monkeypatch):
    monkeypatch.setattr(culled_skins.CulledSkins, "foreseen", lambda own, *_: own._staying)
    simulation = start(body("rigid", location=(1, 0, 0.2), velocity=(0, 0, -8)), floor())
    assert run(simulation, 3)[:, 2].min() > 0


def test_a_skin_that_swings_through_a_body_within_a_frame_strikes_it():
    turn = Keys([(1, (0, -60, 0)), (2, (0, 60, 0))])
    it = body("rigid", location=(2.5, 0, 0))
    simulation = start(it, floor(rotation=turn), gravity=(0, 0, 0))
    assert run(simulation, 1)[:, 2].max() < -0.2


@pytest.mark.parametrize("slide", [0, 0.6])
def test_glue_holds_to_skin_that_is_out_of_reach(slide):
    glued = body("cloth", location=(0, 0, 0.3), glue_to="floor", glue_slide=slide)
    simulation = start(glued, floor(lift=0.24), gravity=(6, 0, 0), air_density=0)
    x = run(simulation, 24).mean(axis=0)
    assert x[2] == pytest.approx(0.54, abs=0.01) and x[0] == pytest.approx(slide, abs=0.02)


def test_a_restored_run_goes_on_bit_for_bit():
    simulation = start(slider(), floor())
    run(simulation, 5)
    state, restored = pickle.loads(pickle.dumps(simulation.state())), start(slider(), floor())
    restored.restore(state)
    assert np.array_equal(run(restored, 6), run(simulation, 6))


def test_a_part_of_a_surface_has_each_of_its_features_once_and_names_the_same_pairs():
    model = build_model(final(*(body(kind, name=kind) for kind in KINDS)))
    whole, random = build_surface(model, model.bodies)[0], np.random.default_rng(0)
    part = SurfacePart(whole, random.random(len(whole.facets)) < 0.4)
    own = part.surface
    for owned, count in ((own.own_vertices, len(own.body)), (own.own_edges, len(own.edges))):
        assert np.array_equal(np.sort(owned[owned >= 0]), np.arange(count))
    for kind, counts in (
        (VERTEX_FACET, (len(whole.body), len(whole.facets))),
        (EDGE_EDGE, (len(whole.edges),) * 2),
    ):
        first, second = (random.integers(count, size=500, dtype=np.int64) for count in counts)
        keys = np.sort(joined_keys(np.full(500, kind, np.int64), first, second))
        kept, has = part.from_whole(keys)
        assert 0 < has.sum() < 500 and (np.diff(kept) >= 0).all()
        assert np.array_equal(part.vertices[corners_of(own, kept)], corners_of(whole, keys[has]))
        assert np.array_equal(part.in_whole(kept), keys[has])
