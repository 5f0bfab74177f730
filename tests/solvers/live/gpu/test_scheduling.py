"""Many contacts are shared among workgroups, and those of one rigid body among threads."""

from collections import defaultdict

import numpy as np
import pytest

from pliant.solvers.live.constraints.rows import COUNT, PAIR, RIGID
from pliant.solvers.live.gpu import buffers
from pliant.solvers.live.gpu.schedule import KINDS, LAST, PHASES, SOFT, span_of, tiles_in
from tests.solvers.live.gpu.scenes import CASES, HEAVY, gpu_or_skip
from tests.solvers.live.gpu.test_agreement import check

gpu = pytest.fixture(autouse=True)(gpu_or_skip)


def read_schedule(simulation):
    """The rows of each colour by (kind, phase, tile), and by row what it moves."""
    backend = simulation.solver.backend
    w, fields = backend._buffers, ("starts", "sizes", "jobs", "ends", "colours")
    paths = [f"sorting.schedule.{name}" for name in fields]
    paths += ["contacts.rows.links", "contacts.rows.nodes", "sorting.copies.links"]
    *own, links, nodes, copies = backend._heap.read(w, paths)[0].values()
    s, tiles = w.sorting.schedule._replace(**dict(zip(fields, own, strict=True))), {}
    for kind, phase in np.ndindex(KINDS, PHASES):
        for tile in range(tiles_in(s, kind, phase) if s.starts[-1] > s.few or phase == LAST else 0):
            first = span_of(s, kind, phase, tile)[0]
            ends = s.ends[phase, first : first + s.colours[phase, kind, tile]]
            tiles[kind, phase, tile] = np.split(s.jobs[phase], [first, *ends])[1:-1]
    movers = {}
    for r in np.flatnonzero(links[: w.contacts.pairs.counts[0], PAIR] >= 0):
        sides = copies[r, RIGID:] if len(copies) else ()
        movers[r] = [*nodes[r, : links[r, COUNT]], *(-1 - copy for copy in sides if copy >= 0)]
    return tiles, movers


def check_schedule(tiles, movers):
    assert sorted(r for colours in tiles.values() for rows in colours for r in rows) == [*movers]
    users = defaultdict(set)
    for (_, phase, tile), colours in tiles.items():
        for rows in colours:
            moved = [mover for r in rows for mover in movers[r]]
            assert len(moved) == len(set(moved)), "two threads move one node"
            for mover in moved:
                users[phase, mover].add(tile)
    assert {len(each) for each in users.values()} == {1}, "two workgroups move one node"


def after(case, frames):
    case.step(simulation := case.start("gpu"), frames)
    return simulation


@pytest.mark.parametrize("name", HEAVY)
def test_a_body_with_hundreds_of_contacts_takes_few_colours_and_moves_as_on_the_cpu(name):
    tiles, movers = read_schedule(check(name))
    check_schedule(tiles, movers)
    assert len(movers) > 280 and sum(map(len, tiles.values())) < 75


def test_a_split_body_takes_the_momentum_that_the_cloth_loses():
    simulation = after(HEAVY["cloth against a raft"], 2)
    model, speeds = simulation.model, simulation.state().velocities[:, 2]
    cloth, raft = (model.masses[each.nodes].sum() for each in model.bodies)
    assert model.masses @ speeds == pytest.approx(-0.5 * cloth, rel=1e-3)
    assert speeds[model.bodies[1].nodes].mean() == pytest.approx(
        -0.5 * cloth / (cloth + raft), 0.02
    )


def test_a_light_body_across_tiles_keeps_momentum_and_errs_by_under_a_substep(monkeypatch):
    """Each copy is then pushed on one strip only, and tips away, so a blow converges slowly."""
    monkeypatch.setattr(buffers, "FEW_ROWS", 128)
    case, travel = HEAVY["cloth against a raft"], 0.5 / (24 * 12)
    end = case.step(simulation := case.start("gpu"), case.frames)
    assert abs(end - case.end("cpu")).max() < travel
    masses, cloth = simulation.model.masses, simulation.model.bodies[0].nodes
    momentum = masses @ simulation.state().velocities[:, 2]
    assert momentum == pytest.approx(-0.5 * masses[cloth].sum(), rel=1e-3)


def test_tiles_share_no_node_and_leave_few_rows_to_the_last(monkeypatch):
    monkeypatch.setattr(buffers, "FEW_ROWS", 64)
    tiles, movers = read_schedule(after(HEAVY["cloth on a crate"], 2))
    check_schedule(tiles, movers)
    sizes = {key: sum(map(len, colours)) for key, colours in tiles.items() if key[0] == SOFT}
    assert sum(size > 0 for size in sizes.values()) >= 8
    assert max(sizes.values()) <= len(movers) / 8


def test_layers_that_share_nodes_are_put_in_different_phases(monkeypatch):
    monkeypatch.setattr(buffers, "FEW_ROWS", 16)
    tiles, movers = read_schedule(after(CASES["self-contact"], 4))
    check_schedule(tiles, movers)
    assert {phase for (_, phase, _), colours in tiles.items() if colours} == {*range(PHASES)}


@pytest.mark.parametrize(
    "name",
    [
        "two rigid bodies",
        "crate on a tablecloth",
        *(
            pytest.param(name, marks=pytest.mark.slow)
            for name in ("self-contact", "two solids", "sticky")
        ),
    ],
)
def test_tiles_agree_with_the_cpu(name, monkeypatch):
    monkeypatch.setattr(buffers, "FEW_ROWS", 4)
    assert check(name).solver.backend._rows > 4


def test_a_frame_that_finds_it_needs_tiles_gives_what_one_that_knew_does(monkeypatch):
    monkeypatch.setattr(buffers, "FEW_ROWS", 4)
    case = CASES["cloth on a ball"]
    knew, finds = after(case, 3), case.start("gpu")
    finds.restore(knew.state())
    before = knew.solver.backend.dispatches
    assert np.array_equal(case.step(knew), case.step(finds))
    assert finds.solver.backend.dispatches > knew.solver.backend.dispatches - before
