"""Parts with air between them get their own cells and nodes, and nothing else comes apart."""

from contextlib import contextmanager

import numpy as np
import pytest

import pliant
from pliant import Hook, Keys
from pliant.geometry import cage as caging
from pliant.geometry.cage import build_cage
from pliant.geometry.components import components
from pliant.geometry.measures import signed_volume
from pliant.geometry.rotations import rotation_matrix
from pliant.geometry.sizing import Extent
from pliant.model.bodies import cage as plans
from tests.baking import interrupt
from tests.fingers import fork
from tests.model.test_caging import UNTIDY, flipped, unwelded
from tests.scenes import WEIGHTLESS, ball, box, contents, data_file, joined, run, scene, track

SOLVERS = pytest.mark.parametrize("solver", ["live", "final"])


@contextmanager
def unsplit():
    """Cages with one cell at each place."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(caging, "split", lambda *_: None)
        patch.setattr(plans, "_built", {})
        yield


def cage_of(mesh, cell=0.1, hollow=0):
    return build_cage(mesh.vertices, mesh.triangles, cell, hollow)


def prongs(cage, turn=(0, 0, 0)):
    """The number of separate groups of cells in the outer half of a fork."""
    centres = cage.nodes[cage.cells].mean(axis=1) @ rotation_matrix(turn)
    cells = cage.cells[centres[:, 0] > 0.55]
    return len(np.unique(components(cells, len(cage.nodes))[cells]))


def primitives(gap):
    finger, side = box((0.9, 0.18, 0.2)), 0.09 + gap / 2
    palm = box((0.2, 0.3, 0.16))
    return joined((palm, (0.1, 0, 0)), (finger, (0.55, side, 0)), (finger, (0.55, -side, 0)))


FORKS = {
    "in a cell": fork(0.02, widths=(0.23, 0.23)),
    "between cells": fork(0.02),
    "on the cells' faces": fork(0.1, widths=(0.2, 0.2)),
    "one side on a face": fork(0.03, widths=(0.2, 0.17)),
    "a hair's breadth": fork(0.0005, widths=(0.23, 0.23)),
    "thinner than a cell": fork(0.02, widths=(0.03, 0.03)),
    "unwelded": unwelded(fork(0.02)),
    "inside out": flipped(fork(0.02), slice(None)),
    "overlapping primitives": primitives(0.02),
    "open at the wrist": pliant.Mesh(
        (m := fork(0.02)).vertices, m.triangles[m.vertices[m.triangles, 0].max(axis=1) > 0]
    ),
}


@pytest.mark.parametrize("case", FORKS)
@pytest.mark.parametrize("turn", [(0, 0, 0), (20, 35, 50)])
def test_fingers_share_no_node(case, turn):
    mesh = FORKS[case]
    mesh = pliant.Mesh(mesh.vertices @ rotation_matrix(turn).T, mesh.triangles)
    cage = cage_of(mesh)
    assert (prongs(cage, turn), len(cage.parts) - 1) == (2, 1)
    assert cage.vertices.apply(cage.nodes) == pytest.approx(mesh.vertices)
    assert min(cage.vertices.weights.min(), cage.cuts.weights.min(initial=0)) > -1e-3
    sides = [[], []]
    for points in (cage.vertices, cage.cuts):
        x, y, _ = (points.apply(cage.nodes) @ rotation_matrix(turn)).T
        for side in range(2):
            sides[side] += list(
                points.nodes[(x > 0.55) & ((y > 0.005 * ("side" in case)) == side)].flat
            )
    assert sides[0] and sides[1] and not set(sides[0]) & set(sides[1])
    if case != "on the cells' faces":
        with unsplit():
            assert prongs(cage_of(mesh), turn) == 1


def test_copies_divide_a_cell_as_the_mesh_does():
    mesh = fork(0.02, widths=(0.26, 0.22))  # The middle cells are 0.6 of one and 0.2 of the other.
    cage = cage_of(mesh)
    x, y, _ = cage.nodes[cage.cells].mean(axis=1).T
    shares = np.sort(cage.fill[(x > 0.5) & (abs(y) < 0.01)].reshape(-1, 2))
    assert shares == pytest.approx(np.tile([0.2, 0.6], (10, 1)), abs=0.04)
    volume = signed_volume(mesh.vertices, mesh.triangles)
    assert cage.node_volumes().sum() == pytest.approx(volume, rel=0.01)


def test_a_hollow_cage_and_many_fingers_split_too():
    assert prongs(cage_of(fork(0.01), 0.04, hollow=1)) == 2
    assert prongs(cage_of(fork(0.01, widths=[0.03] * 5))) == 5


def soup(mesh):
    loose = unwelded(mesh)
    noise = np.random.default_rng(0).normal(0, 1e-3, loose.vertices.shape)
    return pliant.Mesh(loose.vertices + noise, loose.triangles)


WHOLE = {name: mesh for name, (mesh, _) in UNTIDY.items()} | {
    "fingers that touch": primitives(0),
    "fingers that overlap": primitives(-0.01),
    "a soup": soup(fork(0.02)),
    "a loose shell": joined((box(), 0), (box(), (1.02, 0, 0))),
    "an eye in a socket": joined((box(), 0), (flipped(ball(0.3), slice(None)), 0), (ball(0.28), 0)),
    "a thin wall": joined((box(), 0), (flipped(box((0.96,) * 3), slice(None)), 0)),
}


@pytest.mark.parametrize("case", WHOLE)
def test_what_has_no_sure_gap_keeps_its_cage(case):
    for cell in (0.1, 0.13):
        cage = cage_of(WHOLE[case], cell)
        with unsplit():
            assert np.array_equal(cage.cells, cage_of(WHOLE[case], cell).cells)


def test_the_two_faces_of_a_curved_wall_stay_together():
    cage = cage_of(joined((ball(0.5, 16), 0), (flipped(ball(0.48, 16), slice(None)), 0)), 0.13)
    outer, inner = np.split(cage.vertices.nodes, 2)
    together = (cage.nodes[outer][:, :, None] == cage.nodes[inner][:, None]).all(axis=3)
    assert together.any() and np.array_equal(together, outer[:, :, None] == inner[:, None])


@pytest.mark.parametrize("name", ["hand_lowres.obj", "Fox.glb", "scorpion.obj", "soup.stl"])
def test_a_real_mesh_keeps_its_parts_and_its_mass(name):
    mesh = pliant.load_mesh(data_file(f"meshes/{name}"))
    cell = Extent.of(mesh.vertices, mesh.triangles).cell_size(0)
    cage = cage_of(mesh, cell)
    with unsplit():
        plain = cage_of(mesh, cell)
    assert components(cage.cells, len(cage.nodes)).max() + 2 == len(plain.parts) == len(cage.parts)
    assert cage.fill.sum() == pytest.approx(plain.fill.sum(), rel=0.01)
    assert cage.vertices.apply(cage.nodes) == pytest.approx(mesh.vertices, abs=1e-9 * cell)


def bent(solver, shift, widths=(0.23, 0.23), threads=None, cell=0.1, **settings):
    """The path of the gap's two sides at the tips, as a hook moves the finger at +Y."""
    mesh = fork(0.02, widths=widths)
    x, y, _ = mesh.vertices.T
    hook = Hook(
        pins=np.flatnonzero((x > 0.99) & (y > 0.1)), location=Keys([(1, (0, 0, 0)), (9, shift)])
    )
    settings |= {"pins": np.flatnonzero(x < 0.15), "hooks": [hook], "damping": 20}
    made = scene(mesh, {"solver": solver, **WEIGHTLESS}, resolution=cell, young=2e5, **settings)
    path = track(pliant.Simulation(made, threads=threads), 12)
    return [path[:, (x > 0.99) & (abs(y - side) < 1e-6)].mean(axis=1) for side in (0.01, -0.01)]


@SOLVERS
@pytest.mark.parametrize("widths", [(0.23, 0.23), (0.18, 0.18)], ids=["in a cell", "between"])
def test_one_finger_lifts_and_leaves_the_other(solver, widths):
    lifted, left = bent(solver, (0, 0.05, 0.2), widths)
    assert lifted[-1, 2] > 0.17 and abs(left[:, 2]).max() < 0.02
    with unsplit():
        assert bent(solver, (0, 0.05, 0.2), widths)[1][-1, 2] > 0.12


@SOLVERS
def test_one_finger_pushes_the_other(solver):
    pushing, pushed = bent(solver, (0, -0.15, 0), self_contact=True)
    assert pushed[-1, 1] < -0.12 and (pushing - pushed)[:, 1].min() > -0.003
    assert bent(solver, (0, -0.15, 0), self_contact=False)[1][-1, 1] > -0.03


def test_threads_change_nothing():
    one, two = (bent("live", (0, 0, 0.2), threads=n, cell=1 / 35)[0] for n in (1, 2))
    assert np.array_equal(one, two)


def test_a_bake_of_the_unsplit_cage_plays_and_is_not_resumed(tmp_path):
    made = scene(fork(0.02), {"frame_end": 6}, resolution=0.1)
    with unsplit():
        pliant.bake(made, tmp_path / "whole")
        interrupt(made, tmp_path / "part", 4)
        expected = run(pliant.Simulation(made), 5)
    before = contents(tmp_path)
    (bake := pliant.open_bake(tmp_path / "whole")).validate(made)
    assert bake.positions("jelly", 6) == pytest.approx(expected, abs=1e-6)
    pliant.bake(made, tmp_path / "whole", resume=True)
    with pytest.raises(pliant.InputError, match=r'"jelly" is built otherwise .* bake afresh'):
        pliant.bake(made, tmp_path / "part", resume=True)
    assert contents(tmp_path) == before
