"""Scenes that are large enough for every loop to be shared give the same bits on any threads."""

import numpy as np
import pytest

import pliant
from pliant import Keys
from pliant.compute import team
from pliant.solvers.live.collision.data import PUSHES
from pliant.solvers.live.collision.domains import BORDER
from pliant.solvers.live.constraints.rows import COUNT
from tests.final_scenes import body, run, sheet

BED = sheet((1.5, 1.5), (48, 48))


def bedding(solver):
    """Two sheets on a skin that tilts under them."""
    tilted = BED.vertices + np.outer(BED.vertices[:, 0], [0, 0, 0.2])
    bodies = [
        body("cloth", sheet((1, 1), (44, 44)), location=(0, 0, 0.002)),
        body(
            "cloth", sheet((0.7, 0.7), (24, 24)), "top", location=(0, 0, 0.004), rotation=(0, 0, 20)
        ),
        body("collider", BED, "bed", deform=Keys([(1, BED.vertices), (25, tilted)])),
    ]
    return pliant.Scene(bodies=bodies, solver=solver, device="cpu")


@pytest.mark.parametrize("solver", ["live", "final"])
def test_the_thread_count_changes_no_bit(monkeypatch, solver):
    monkeypatch.setattr(team, "_CROWDED_SHARE", np.inf)  # A busy machine must not go solo.
    one, *others = (pliant.Simulation(bedding(solver), threads=n, warn=False) for n in (1, 2, 5))
    expected = run(one, 2)
    for simulation in others:
        assert np.array_equal(run(simulation, 2), expected)
        assert simulation.solver.crew.effort.loops > 100


def test_live_s_domains_share_no_node_and_hold_most_contacts():
    simulation = pliant.Simulation(bedding("live"), warn=False)
    run(simulation, 2)
    c = simulation.solver._collision.contacts
    listed = np.split(c.rows.order[0], c.domain_starts[1 : BORDER + 2])[:-1]
    rows = [
        first + np.arange(count)
        for first, count in zip(c.pairs.starts, c.rows.counts, strict=False)
    ]
    assert sorted(np.concatenate(listed)) == sorted(np.concatenate(rows))
    assert c.gates[PUSHES] > 1 and len(listed[BORDER]) < 0.5 * c.rows.counts.sum()
    used = np.arange(c.rows.nodes.shape[1]) < c.rows.links[:, COUNT, None]
    slots = [np.unique(c.rows.nodes[own][used[own]]) for own in listed[:BORDER]]
    assert len(np.unique(np.concatenate(slots))) == sum(map(len, slots))
