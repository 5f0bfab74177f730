import numpy as np
import pytest

from pliant import Inputs
from pliant.model.constraints.table import NO_ROWS
from pliant.model.model import build_model
from pliant.solvers.final.culled_skins import CulledSkins
from pliant.solvers.final.island import Island
from pliant.solvers.final.linear import pcg
from pliant.solvers.material_state import MaterialState
from tests.crews import crew_of
from tests.final_scenes import KINDS, block, body, final, run, sheet, start

sparse = pytest.importorskip("scipy.sparse")
linalg = pytest.importorskip("scipy.sparse.linalg")


def matrix_of(pattern, blocks):
    blocks = blocks.copy()
    blocks[pattern.starts[1:] - 1] /= 2
    lower = sparse.bsr_matrix((blocks, pattern.columns, pattern.starts))
    return lower + lower.T


def test_assembly_matches_finite_differences_for_mixed_bodies():
    settings = {"young": 1e4, "rigidity": 1e4, "thickness": 0.05, "radius": 0.05}
    scene = final(*(body(k, name=k, pins=[] if k == "rigid" else [1], **settings) for k in KINDS))
    model = build_model(scene)
    skins = CulledSkins(model, range(5), NO_ROWS, False), np.ones(5, np.bool_)
    world = Island(
        model, MaterialState(model), NO_ROWS, None, range(5), [], np.ones((6, 6)), crew_of(), *skins
    )
    elasticity, rows, random = world.elasticity, world.pattern.nodes, np.random.default_rng(0)
    elasticity.set_materials(Inputs.at(scene, 1).bodies, {})

    def gradient(x):
        elasticity.derivatives(x, total := np.zeros_like(x))
        return total

    X = model.positions
    d = 1e-8 * random.normal(size=X.shape) * world.free[:, None]
    hessian = matrix_of(world.pattern, elasticity.derivatives(X, 0 * X))
    change = (gradient(X + d) - gradient(X - d))[rows].ravel() / 2
    assert hessian @ d[rows].ravel() == pytest.approx(change, abs=1e-5 * abs(change).max())
    x = X + 0.01 * random.normal(size=X.shape)
    slope = (elasticity.value(x + d) - elasticity.value(x - d)) / 2
    assert np.vdot(gradient(x), d) == pytest.approx(slope, rel=1e-5)


def test_conjugate_gradients_match_scipy_with_contact_between_bodies(monkeypatch):
    heights = {"solid": 0.101, "cloth": 0.2035, "rigid": 0.306, "rod": 0.409}
    simulation = start(
        *(body(k, name=k, location=(0, 0, z)) for k, z in heights.items()), ground=True
    )
    run(simulation, 2, "rod")
    solve, calls = pcg.solve, []
    monkeypatch.setattr(pcg, "solve", lambda *a: calls.append(a) or solve(*a))
    simulation.step()

    team, system, right, *_ = calls[-1]
    pattern, blocks, links, *_ = system
    matrix = matrix_of(pattern, blocks)
    for pair in links.links:
        clusters = np.zeros((4, len(pattern.nodes)))
        for own in range(4):
            entries = slice(*links.clusters[pair, own : own + 2])
            np.add.at(clusters[own], links.rows[entries], links.weights[entries])
        between = clusters.T @ (1 - np.eye(4)) @ clusters
        matrix += sparse.kron(sparse.csr_matrix(between), links.hessians[pair])
    expected = linalg.spsolve(matrix.tocsc(), right[pattern.nodes].ravel())
    step, *_ = solve(team, system, right, 1e-12, 2000)
    assert len(links.links)
    assert step[pattern.nodes].ravel() == pytest.approx(expected, abs=1e-7 * abs(expected).max())


@pytest.mark.parametrize(("kind", "most"), [("rod", 2), ("rigid", 2), ("cloth", None)])
def test_the_float32_factor_solves_a_stiff_rod_or_rigid_body_at_once(monkeypatch, kind, most):
    solve, calls = pcg.solve, []
    monkeypatch.setattr(pcg, "solve", lambda *a: calls.append(a) or solve(*a))
    start(body(kind, young=1e10, rotation=(10, 20, 30))).step()
    *system, right, _, _, _ = calls[-1]
    _, iterations, _ = solve(*system, np.random.default_rng(0).normal(size=right.shape), 1e-4, 2000)
    assert iterations <= most if most else iterations > 5


@pytest.mark.parametrize("kind", ["cloth", "solid"])
def test_a_dissected_body_is_solved_alike_on_any_threads(monkeypatch, kind):
    mesh = sheet((1, 1), (70, 70)) if kind == "cloth" else block(divisions=(40, 9, 9))
    solve, calls = pcg.solve, []
    monkeypatch.setattr(pcg, "solve", lambda *a: calls.append(a) or solve(*a))
    start(body(kind, mesh, pins=[0])).step()
    _, system, right, *_ = calls[-1]
    pattern = system.pattern
    assert np.diff(pattern.levels).tolist() == [4, 2, 1]
    for level in np.split(pattern.pieces, pattern.levels[1:-1]):
        columns = [np.unique(pattern.columns[slice(*pattern.starts[piece])]) for piece in level]
        assert len(np.unique(np.concatenate(columns))) == sum(map(len, columns))
    right = np.random.default_rng(0).normal(size=right.shape)
    one, *others = (solve(crew_of(count), system, right, 1e-10, 2000)[0] for count in (1, 2, 3, 8))
    assert all(np.array_equal(one, other) for other in others)
    product = matrix_of(pattern, system.blocks) @ one[pattern.nodes].ravel()
    assert product == pytest.approx(right[pattern.nodes].ravel(), abs=1e-6)
