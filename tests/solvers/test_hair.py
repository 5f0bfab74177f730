"""Grooms: guides, the hairs that follow them, and their scalp."""

import dataclasses

import numpy as np
import pytest

import pliant
from benchmarks import hair as measures
from benchmarks import scenes
from pliant.geometry import shapes
from pliant.geometry.rotations import rotation_matrix
from tests.garments import BOTH, COTTON, cloth, panel
from tests.scenes import data_file
from tests.strands import hair, head, least_gap, run, start
from tests.wigs import wig

AIR = {"air_density": 1.2}
TURN = pliant.Keys([(2, (0, 0, 0)), (8, (0, 0, 90))])


def apart(a, b):
    return np.linalg.norm(np.reshape(a, (-1, 3)) - np.reshape(b, (-1, 3)), axis=1)


@BOTH
@pytest.mark.parametrize("recipe", ["straight_hair", "curly_hair", "fur"])
def test_a_groom_starts_as_it_was_given_and_keeps_its_style(solver, recipe):
    simulation = start(solver, hair(strands := wig(), recipe), head())
    assert apart(simulation.positions("hair"), strands).max() < 1e-9
    assert max(apart(run(simulation, 1, "hair"), strands).max() for _ in range(12)) < 0.001
    assert not simulation.messages


@BOTH
def test_without_its_style_it_falls_onto_the_head(solver):
    x = run(start(solver, hair(strands := wig(), keep_style=False), head()), 24, "hair")
    assert (strands[:, -1, 2] - x.reshape(strands.shape)[:, -1, 2]).mean() > 0.05
    assert (np.linalg.norm(x, axis=1) < 0.097).mean() < 0.02


@BOTH
@pytest.mark.parametrize("how", ["transform", "rig", "no scalp", "its own rig"])
def test_hair_swings_behind_a_turning_head_and_comes_back_to_its_style(solver, how):
    strands, skull = wig(), head()
    if how == "rig":
        poses = [(f, skull.mesh.vertices @ rotation_matrix(TURN.at(f)).T) for f in range(2, 9)]
        bodies = hair(strands), head(deform=pliant.Keys(poses))
    elif how == "its own rig":
        points = strands.reshape(-1, 3)
        poses = [(f, points @ rotation_matrix(TURN.at(f)).T) for f in range(2, 9)]
        bodies = hair(strands, scalp="", deform=pliant.Keys(poses)), head(rotation=TURN)
    elif how == "transform":
        bodies = hair(strands), head(rotation=TURN)
    else:
        bodies = (hair(strands, scalp="", rotation=TURN),)
    simulation, lags = start(solver, *bodies, **AIR), []
    for frame in range(2, 50):
        carried = strands @ rotation_matrix(TURN.at(frame)).T
        lags.append(apart(run(simulation, 1, "hair"), carried).reshape(strands.shape[:2]))
    assert np.max(lags, axis=(0, 1))[0] < 0.0005  # The roots.
    assert np.max(lags) > 0.02
    assert np.quantile(lags[-1], 0.99) < 0.002


@BOTH
def test_wind_blows_hair_aside_only_through_air(solver):
    def blown(**air):
        wind = pliant.Field(kind="wind", strength=4, rotation=(0, 90, 0))
        x = run(start(solver, hair(strands := wig()), head(), fields=[wind], **air), 18, "hair")
        return (x.reshape(strands.shape) - strands)[:, -1, 0].mean()

    assert blown(**AIR) > 0.03
    assert abs(blown()) < 0.001


@BOTH
def test_hair_lies_on_cloth_and_does_not_pass_through(solver):
    mesh, grid = panel((0.6, 0.6), (12, 12), (0, 0, 0))
    strands = (
        np.linspace((0, 0, 0.03), (0.2, 0, 0.03), 10)
        + np.outer(np.linspace(-0.05, 0.05, 12), (0, 1, 0))[:, None]
    )
    sheet = cloth(mesh, pins=np.concatenate([grid[0], grid[-1]]), **COTTON)
    simulation = start(solver, hair(strands, scalp="", keep_style=False), sheet)
    tips = run(simulation, 24, "hair").reshape(strands.shape)[:, -1, 2]
    assert (simulation.positions("cloth")[:, 2].min() < tips).all()
    assert tips.max() < 0.01


def test_in_final_guides_never_cross():
    shaken = pliant.Keys(
        (f, (0, 40 * np.sin(f - 1), 90 * np.sin(0.7 * (f - 1)))) for f in range(1, 20)
    )
    simulation = start(
        "final", hair(wig(40, 0.2), guide_count=40, fullness=0.2), head(rotation=shaken)
    )
    inner, gaps = simulation.solver.solver, []
    for _ in range(18):
        simulation.step()
        gaps.append(least_gap(inner.positions(), inner.model.bodies[0].discrete.edges))
    wisp = inner.model.scene.bodies[0].collision_offset
    assert sum(record.contacts for record in inner.records) > 0
    assert min(gaps) > 0.5 * min(
        wisp, least_gap(inner.model.positions, inner.model.bodies[0].discrete.edges)
    )


@BOTH
def test_a_messy_groom_runs(solver):
    strands = wig(60)
    strands[:5] = strands[:5, :1]  # No length.
    strands[5:15] *= np.linspace(0.85, 1, 12)[:, None]  # Roots under the skin.
    strands[15:20] = strands[20:25]  # Doubled.
    strands[25:28] = strands[25:28, :1] * np.linspace(1, 0.3, 12)[:, None]  # Grown inward.
    strands[28:32, 5] = strands[28:32, 4]  # A doubled point.
    strands[32, 6:] = strands[32, :6][::-1]  # Folded back.
    mesh = pliant.Mesh.of_strands([*strands, [(0, 0, 0.1)]])  # And a hair of one point.
    points = mesh.vertices
    simulation = start(solver, hair(mesh, guide_count=100), head(rotation=TURN), **AIR)
    assert apart(simulation.positions("hair"), points).max() < 1e-8
    x = run(simulation, 48, "hair")
    assert np.quantile(apart(x, points @ rotation_matrix((0, 0, 90)).T), 0.9) < 0.005
    assert np.ptp(x[:60].reshape(5, 12, 3), axis=1).max() < 1e-5


@BOTH
def test_after_a_pre_roll_the_roots_are_where_they_were_groomed(solver):
    strands, x = wig(), head().mesh.vertices
    posed = pliant.Keys([(-9, x @ rotation_matrix((40, 0, 30)) + (0.1, 0, 0)), (1, x)])
    simulation = start(solver, hair(strands), head(deform=posed), pre_roll=10)
    assert apart(simulation.positions("hair")[::12], strands[:, 0]).max() < 5e-4


def test_a_tight_bundle_gets_fewer_guides_and_more_when_more_are_asked_for():
    def chosen(count):
        simulation = start("live", hair(shapes.ponytail(0.4, 1500), scalp="", guide_count=count))
        return simulation.solver.effective(pliant.Inputs.at(simulation.scene, 2))[0]["guide_count"]

    assert chosen(40) == 40 < chosen(300) < min(150, 0.7 * chosen(700))


def test_many_pinned_strands_that_keep_their_style_are_hair():
    def rod(count, **settings):
        own = {"mesh": pliant.Mesh.of_strands(wig(count)), "pins": np.arange(0, 12 * count, 12)}
        return pliant.Body(name="hair", kind="rod", **{"keep_style": True} | own | settings)

    assert not any(b.is_hair for b in (rod(99), rod(100, hair=False), rod(100, keep_style=False)))
    assert apart(run(start("live", rod(100), head()), 6, "hair"), wig(100)).max() < 0.001


def test_no_hair_follows_a_guide_across_a_parting():
    roots = np.outer(np.linspace(-0.02, 0.02, 8), (0, 1, 0))[:, None]
    side = np.linspace((0.001, 0, 0), (0.1, 0, 0), 10) + roots
    strands = np.concatenate([side, side * (-1, 1, 1)])
    simulation = start("live", hair(strands, scalp="", guides=[0, 70, 120]))
    carriers = simulation.model.bodies[0].embedding
    sides = np.sign(simulation.nodes("hair")[carriers.nodes[:, :6], 0])
    is_wrong = (sides != np.sign(strands[..., :1]).reshape(-1, 1)) & (carriers.weights[:, :6] != 0)
    assert not is_wrong.reshape(16, 10, 6)[:, 3:].any()
    assert simulation.solver.effective(pliant.Inputs.at(simulation.scene, 2))[0]["guide_count"] == 3


def test_curls_that_are_finer_than_their_guide_turn_with_it():
    along = np.linspace(0, 1, 160)
    around = 2 * np.pi * 16 * along
    curl = np.column_stack([0.2 * along, 0.004 * np.cos(around), 0.004 * np.sin(around)])
    x = run(start("live", hair(curl[None], scalp="", keep_style=False, air_drag=5)), 36, "hair")
    assert x[-1, 2] < -0.1
    lengths = [np.linalg.norm(np.diff(each, axis=0), axis=1) for each in (x, curl)]
    assert np.quantile(abs(lengths[0] / lengths[1] - 1), 0.9) < 0.12


@BOTH
def test_hair_resumes_bakes_and_starts_from_a_state(solver, tmp_path):
    bodies = hair(wig(60), guide_count=12), head(rotation=TURN)
    simulation = start(solver, *bodies, frame_end=9, **AIR)
    run(simulation, 4, "hair")
    state, x = simulation.state(), run(simulation, 4, "hair")
    (again := pliant.Simulation(simulation.scene)).restore(state)
    assert np.array_equal(run(again, 4, "hair"), x)
    baked = pliant.bake(simulation.scene, tmp_path / "bake")
    assert baked.positions("hair", 9) == pytest.approx(x, abs=1e-5)
    assert baked.node_count("hair") < 2 * len(x)
    assert baked.stretch("hair", 9) == pytest.approx(1, abs=0.05)
    assert baked.report()

    still = start(solver, hair(wig(60), guide_count=12, keep_style=False), head())
    x = run(still, 24, "hair")
    given = still.as_start()
    assert pliant.Simulation(given, warn=False).positions("hair") == pytest.approx(x, abs=0.001)
    by_vertex = [dataclasses.replace(given.bodies[0], start_nodes=()), given.bodies[1]]
    assert np.median(apart(run(start(solver, *by_vertex), 2, "hair"), x)) < 0.01


def test_a_hand_drags_the_guide_of_the_hair_that_it_holds():
    simulation = start("live", hair(strands := wig()), head())
    aim = strands[0, -1] + (0.06, 0, -0.02)
    inputs = pliant.Inputs.at(simulation.scene, 2)
    for _ in range(12):
        grab = pliant.Grab(body="hair", vertices=(11,), weights=(1.0,), target=tuple(aim))
        simulation.step(dataclasses.replace(inputs, grab=grab))
    assert np.linalg.norm(simulation.positions("hair")[11] - aim) < 0.015


def test_hair_goes_through_a_scene_file_and_a_rename_changes_nothing(tmp_path):
    np.savez(tmp_path / "wig.npz", strands=wig())
    (path := tmp_path / "wig.toml").write_text(
        '[[body]]\nname = "hair"\nkind = "rod"\nmesh = "wig.npz"\nrecipe = "fur"\nscalp = "head"\n'
        '[[body]]\nname = "head"\nkind = "collider"\nshape = "sphere"\nscale = 0.1\n'
    )
    scene = pliant.load_scene(path)
    assert apart(run(pliant.Simulation(scene), 3, "hair"), wig()).max() < 0.001
    baked = pliant.bake(dataclasses.replace(scene, frame_end=2), tmp_path / "bake")
    renamed = [
        dataclasses.replace(scene.bodies[0], scalp="skull"),
        dataclasses.replace(scene.bodies[1], name="skull"),
    ]
    assert not baked.differences(dataclasses.replace(scene, bodies=renamed, frame_end=2))


@pytest.mark.parametrize(
    ("bodies", "said"),
    [
        (lambda: [hair(wig(3), scalp="haed"), head()], 'scalp is "haed", but no body.*head'),
        (lambda: [hair(wig(3)), cloth(panel()[0], "head")], 'scalp "head" is a cloth body'),
        (lambda: [hair(wig(3), hooks=[pliant.Hook(pins=[0])])], "cannot have hooks"),
        (lambda: [hair(wig(3), guides=[36])], "guides names vertex 36"),
        (lambda: [hair(wig(9)[:, ::-1]), head()], 'end on its scalp "head". Reverse them'),
        (lambda: [hair(wig(9), location=(1, 0, 0)), head()], 'm from its scalp "head"'),
        (lambda: [hair(wig(3), hair=False)], "only hair has a scalp"),
        (
            lambda: [hair(pliant.Mesh(np.eye(4, 3), edges=[(0, 1), (0, 2), (0, 3)])), head()],
            "branches at vertex 0",
        ),
    ],
)
def test_bad_hair_is_refused_by_name(bodies, said):
    with pytest.raises(pliant.InputError, match=f'"hair".*{said}'):
        start("live", *bodies())


@pytest.mark.parametrize("solver", ["live", pytest.param("final", marks=pytest.mark.slow)])
def test_a_real_mane_keeps_its_style_through_a_shaking(solver):
    data_file("hair/mohawk.npz")
    figures = measures.of(dataclasses.replace(scenes.mohawk(), solver=solver))
    assert figures["droop"] < 0.002 < 0.1 < figures["swing"]
    assert figures["left"] < 0.003
    assert figures["most_inside"] < 0.01
    assert figures["flickering"] == 0
