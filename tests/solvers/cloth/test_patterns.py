"""Rest shapes, the weft, limits on stretch, and shrinking."""

import numpy as np
import pytest

import pliant
from pliant.geometry import shapes
from tests.garments import BOTH, COTTON, cloth, panel, rim, run, start, strains, together, welded
from tests.scenes import WEIGHTLESS, G

CALM = {"air_drag": 8, "self_contact": False}


def remade(mesh, vertices=None, uvs=None):
    vertices = mesh.vertices if vertices is None else vertices
    return pliant.Mesh(vertices, mesh.triangles, uvs=mesh.uvs if uvs is None else uvs)


def rolled(mesh, radius=0.15):
    x, y, _ = mesh.vertices.T
    return remade(
        mesh, np.column_stack([radius * np.sin(x / radius), y, radius * np.cos(x / radius)])
    )


def thickness(x):
    return np.ptp(x @ np.linalg.svd(x - x.mean(axis=0))[2][2])


@BOTH
def test_a_rolled_sheet_lies_flat_only_if_its_pattern_is(solver):
    flat = panel()[0]
    card = {"young": 1e8, "damping": 15, "self_contact": False}

    def left(**settings):
        return thickness(
            run(start(solver, cloth(rolled(flat), **card, **settings), **WEIGHTLESS), 36)
        )

    assert left() > 0.1
    assert left(rest_shape="uv") < 0.01 and left(rest_vertices=flat.vertices) < 0.01


@BOTH
def test_each_island_is_scaled_to_its_own_area_and_may_be_mirrored(solver):
    mesh, _, _ = together(panel(at=(-0.2, 0, 0)), panel(at=(0.2, 0, 0)))
    uvs, half = mesh.uvs.copy(), len(mesh.uvs) // 2
    uvs[:half] = 7 + uvs[:half] * (-0.1, 0.1)
    uvs[half:] = uvs[half:, :, ::-1] * 3
    whole = remade(mesh, uvs=uvs)
    x = run(start(solver, cloth(whole, rest_shape="uv", **COTTON), **WEIGHTLESS), 6)
    assert x == pytest.approx(mesh.vertices, abs=2e-5)


@BOTH
@pytest.mark.parametrize(("turned", "young"), [(False, 2e5), (True, 5e4)])
def test_the_warp_runs_along_v_and_the_weft_has_its_own_modulus(solver, turned, young):
    mesh, grid = panel((0.1, 0.5), (2, 10), upright=True)
    mesh = remade(mesh, uvs=mesh.uvs[:, :, ::-1] if turned else None)
    woven = {"young": 2e5, "weft_young": 5e4, "poisson": 0, "rest_shape": "uv"}
    x = run(start(solver, cloth(mesh, pins=grid[:, -1], **woven, **CALM)), 48)
    assert -0.25 - x[grid[:, 0], 2].mean() == pytest.approx(1000 * G * 0.25 / (2 * young), rel=0.02)


def loaded(solver, **settings):
    """The most strain in jersey that carries 10 kg."""
    mesh, grid = panel((0.4, 0.4), (10, 10), upright=True)
    jersey = pliant.Recipe.named("jersey").body(
        name="cloth", mesh=mesh, pins=grid[:, -1], self_contact=False, **settings
    )
    bar = pliant.Body(
        name="bar", kind="rigid", mesh=pliant.Mesh(*shapes.box((0.44, 0.05, 0.05))), mass=10,
        location=(0, 0, -0.22), air_drag=10, gravity_scale=pliant.Keys([(1, 0), (12, 1)]),
    )  # fmt: skip
    hem = [(vertex, 1.0) for vertex in grid[:, 0]]
    jersey = pliant.Body(
        **vars(jersey) | {"glue_to": "bar", "glue_weights": hem, "glue_two_way": True}
    )
    simulation = start(solver, jersey, bar)
    return max(strains(mesh, run(simulation, 1)).max() for _ in range(30))


@BOTH
def test_a_limit_of_5_percent_holds_to_6_under_a_heavy_load(solver):
    assert 0.04 < loaded(solver, stretch_limit=0.05) < 0.06
    assert loaded(solver) > 0.3


@BOTH
def test_pins_that_ask_the_impossible_of_a_limit_stop_nothing(solver):
    mesh, grid = panel()
    hook = pliant.Hook(pins=grid[-1], location=pliant.Keys([(1, (0, 0, 0)), (13, (0.3, 0, 0))]))
    x = run(
        start(solver, cloth(mesh, pins=grid[0], hooks=[hook], stretch_limit=0.05, **COTTON)), 20
    )
    assert x[grid[-1], 0] == pytest.approx(0.5, abs=2e-3)
    assert strains(mesh, x).max() < 1.5 and np.ptp(x[:, 2]) < 0.1


@BOTH
@pytest.mark.parametrize("shrink", [0.3, -0.2])
def test_cloth_shrinks_to_its_share_without_a_snap(solver, shrink):
    mesh = panel()[0]
    simulation = start(solver, cloth(mesh, shrink=shrink, **COTTON), **WEIGHTLESS)
    frames = np.array([mesh.vertices, *(run(simulation, 1) for _ in range(14))])
    assert strains(mesh, frames[-1]) == pytest.approx(-shrink, abs=0.01)
    assert 24 * np.linalg.norm(np.diff(frames, axis=0), axis=2).max() < 0.5


@BOTH
def test_keyed_and_painted_shrink_gathers_only_the_elastic(solver):
    mesh, grid = panel((0.4, 0.4), (10, 10))
    painted = [(vertex, 1.0) for vertex in grid[:, :3].ravel()]
    keys = pliant.Keys([(4, 0), (10, 0.25)])
    simulation = start(
        solver, cloth(mesh, shrink=keys, shrink_weights=painted, **COTTON), **WEIGHTLESS
    )

    def length(x, row):
        return np.linalg.norm(np.diff(x[grid[:, row]], axis=0), axis=1).sum()

    assert length(run(simulation, 3), 0) == pytest.approx(0.4, rel=1e-3)
    state, x = simulation.state(), run(simulation, 20)
    assert length(x, 0) == pytest.approx(0.3, rel=0.05)
    assert length(x, -1) == pytest.approx(0.4, rel=0.03)
    simulation.restore(state)
    assert np.array_equal(run(simulation, 20), x)


@pytest.mark.parametrize("fault", [0.0, np.nan])
def test_uvs_with_no_area_are_refused_with_their_place(fault):
    mesh = panel()[0]
    uvs = mesh.uvs.copy()
    uvs[[5, 9]] = fault
    with pytest.raises(
        pliant.InputError, match=r'"cloth": triangle 5 has no area in its UVs'
    ) as caught:
        start("live", cloth(remade(mesh, uvs=uvs), rest_shape="uv"))
    assert (caught.value.body, caught.value.faces) == ("cloth", (5, 9))


def test_a_pattern_that_is_missing_or_does_not_fit_is_refused():
    bare = pliant.Mesh(*shapes.sheet())
    with pytest.raises(pliant.InputError, match="has no UVs"):
        cloth(bare, rest_shape="uv")
    with pytest.raises(pliant.InputError, match="rest_vertices has 2 points"):
        cloth(bare, rest_vertices=[(0, 0, 0), (1, 0, 0)])


def test_a_dense_pattern_keeps_its_islands_in_a_proxy():
    mesh, left, _ = together(
        panel(cells=(50, 50), at=(-0.2, 0, 0)), panel(cells=(50, 50), at=(0.2, 0, 0))
    )
    simulation = start(
        "live", cloth(mesh, rest_shape="uv", pins=rim(left)[:1], young=1e9), **WEIGHTLESS
    )
    assert len(simulation.nodes("cloth")) < len(mesh.vertices) / 3
    assert run(simulation, 3) == pytest.approx(mesh.vertices, abs=1e-4)
    assert simulation.stretch("cloth") == pytest.approx(1, abs=1e-3)


def test_borders_that_meet_to_an_exporters_rounding_are_joined():
    mesh, left, right = together(panel(at=(-0.2, 0, 0)), panel(at=(0.2, 0, 0)))
    rounded = mesh.vertices + np.random.default_rng(0).uniform(-5e-6, 5e-6, mesh.vertices.shape)
    x = run(start("live", cloth(remade(mesh, rounded), pins=left[0])), 6)
    assert np.array_equal(x[left[-1]], x[right[0]])
    assert len(welded(x, mesh.triangles)[0]) == len(x) - 9


@BOTH
@pytest.mark.parametrize("recipe", ["silk", "denim"])
def test_cloth_that_starts_far_from_its_pattern_is_eased_into_it(solver, recipe):
    square, _ = panel((0.6, 0.6), (12, 12))
    oblong = pliant.Mesh(square.vertices * (1.5, 1 / 1.5, 1), square.triangles, uvs=square.uvs)
    drawn_out = pliant.Recipe.named(recipe).body(name="cloth", mesh=oblong, rest_shape="uv")
    simulation = start(solver, drawn_out, **WEIGHTLESS)
    widths = [np.ptp(run(simulation, 1)[:, 0]) for _ in range(24)]
    assert min(widths) > 0.55 and widths[-1] == pytest.approx(0.6, rel=0.05)
    assert abs(simulation.stretch("cloth") - 1).max() < 0.05
    assert "cloth starts stretched to 1.5 times its rest length" in simulation.messages[0]
