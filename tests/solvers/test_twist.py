"""Rods that twist, keep their style and taper, against known answers."""

import dataclasses

import numpy as np
import pytest

import pliant
from tests.garments import BOTH
from tests.scenes import WEIGHTLESS, G
from tests.strands import STEADY, helix, least_gap, line, rod, run, start, turning

TOLERANCE = {"final": 0.02, "live": 0.08}


def angles(normals):
    """About the X axis, from the first."""
    turned = np.unwrap(np.arctan2(normals[:, 2], normals[:, 1]))
    return turned - turned[0]


@BOTH
@pytest.mark.parametrize("twist_young", [None, 4e7])
def test_a_shaft_twists_by_its_torque(solver, twist_young):
    """The weight of a crank at its end gives the torque."""
    edge, radius, young, pull = 0.03, 0.01, 2e8, 2
    x = np.vstack([line(11 * edge, 11), [(11 * edge, k * edge, 0) for k in range(1, 6)]])
    material = {"radius": radius, "young": young, "twist_young": twist_young, "poisson": 0.25}
    crank = rod(x, pins=[0, 1], keep_bends=True, simplify=False, air_drag=20, **material)
    run(simulation := start(solver, crank, gravity=(0, 0, -pull)), 36)
    torque = 1000 * np.pi * radius**2 * pull * (5 * edge) ** 2 / 2
    rigidity = (twist_young or young) / 2.5 * np.pi * radius**4 / 2
    turned = angles(simulation.normals("rod"))
    assert turned[2] - turned[9] == pytest.approx(torque * 7 * edge / rigidity, TOLERANCE[solver])


@BOTH
def test_a_hook_twists_a_rod_evenly_through_whole_turns(solver):
    shaft = rod(
        line(0.4, 20),
        pins=[0, 1],
        hooks=[turning([19, 20], 450, 12)],
        radius=0.004,
        young=1e8,
        air_drag=10,
    )
    run(simulation := start(solver, shaft, **WEIGHTLESS), 18)
    expected = np.radians(450) * np.clip((np.arange(21) - 0.5) / 19, 0, 1)
    assert angles(simulation.normals("rod")) == pytest.approx(expected, abs=0.03)


@BOTH
@pytest.mark.parametrize("share", [0.9, 1.1])
def test_a_twisted_ring_buckles_at_michells_threshold(solver, share):
    """That is a twist of 2 pi sqrt(3) E I / (G J)."""
    around = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    x = np.column_stack([0.1 * np.cos(around), 0.1 * np.sin(around), 2e-4 * np.cos(2 * around)])
    material = {"radius": 0.002, "young": 2e8, "poisson": 0.25, "damping": 3}
    ring = rod(x, closed=True, rest_twist=share * 360 * np.sqrt(3) * 1.25, **material)
    simulation, warps = start(solver, ring, **WEIGHTLESS), []
    for _ in range(24):
        y = run(simulation, 1)
        warps.append(np.linalg.svd(y - y.mean(axis=0))[1][2] / np.sqrt(32))
    assert max(warps) > 0.01 if share > 1 else max(warps) < 5e-4


@BOTH
def test_a_helical_spring_has_its_textbook_stiffness(solver):
    coil, turns, radius, young = 0.03, 6, 0.003, 2e8
    x, material = helix(coil, 0.015, turns, 16), {"radius": radius, "young": young, "poisson": 0.3}
    spring = rod(x, pins=[0, 1], keep_bends=True, **material, **STEADY)
    y = run(start(solver, spring, gravity=(0, 0, -1)), 48)
    stiffness = young / 2.6 * radius**4 / (4 * coil**3 * turns)
    weight = 1000 * np.pi * radius**2 * np.linalg.norm(np.diff(x, axis=0), axis=1).sum()
    assert (x - y)[-16:, 2].mean() == pytest.approx(weight / 2 / stiffness, rel=0.05)


def _crossings(x):
    """Of its shadow along Y."""
    p, d = x[:-1, ::2], np.diff(x[:, ::2], axis=0)
    offsets, turns = (
        p[None] - p[:, None],
        d[:, None, 0] * d[None, :, 1] - d[:, None, 1] * d[None, :, 0],
    )
    shares = (offsets[..., 0] * d[None, :, 1] - offsets[..., 1] * d[None, :, 0]) / (turns + 1e-30)
    is_within = (shares > 0) & (shares < 1)
    return np.triu(is_within & is_within.T, 2).sum()


@BOTH
@pytest.mark.parametrize("turns", [0, 4])
def test_a_slack_rod_that_is_twisted_forms_a_loop(solver, turns):
    x = line(0.6, 40)
    x[:, 2] = -0.003 * np.sin(np.pi * x[:, 0] / 0.6)
    nearer = pliant.Keys([(1, (0, 0, 0)), (49, (-0.25, 0, 0))])
    hook = turning([39, 40], 360 * turns, 48, location=nearer)
    cable = rod(x, pins=[0, 1], hooks=[hook], radius=0.003, young=5e7, damping=4)
    simulation = start(solver, cable)
    gaps = [least_gap(run(simulation, 1), cable.mesh.edges) for _ in range(60)]
    assert (_crossings(simulation.positions("rod")) > 0) == (gaps[-1] < 0.008) == bool(turns)
    assert min(gaps) > (0.006 if solver == "final" else 0.003)


_SAG = np.outer(np.linspace(-0.3, 0.3, 17) ** 2, (0, 0, 1))
STYLES = {
    "level": (line(0.3, 12), [0, 1]),
    "upright": (line(0.3, 12)[:, [1, 2, 0]] + line(0.05, 12), [0, 1]),
    "held at its last end": (line(0.3, 12), [11, 12]),
    "curl": (helix(0.02, 0.03, 4, 10), [0, 1]),
    "span": (line(0.5, 16), [0, 1, 15, 16]),
    "two arms": (line(0.5, 16), [7, 8]),
    "between hinges": (line(0.5, 16) + _SAG, [0, 16]),
}


@BOTH
@pytest.mark.parametrize("style", STYLES)
def test_a_styled_rod_has_its_modelled_shape_under_gravity(solver, style):
    (x, pins), moves = STYLES[style], []
    for is_kept in (True, False):
        simulation = start(
            solver, rod(x, pins=pins, keep_style=is_kept, keep_bends=True, rotation=(0, 0, 70))
        )
        before = simulation.positions("rod")
        moves.append(max(abs(run(simulation, 1) - before).max() for _ in range(12)))
    assert moves[0] < 5e-4 < moves[1]


@BOTH
def test_a_styled_rod_is_still_a_spring_and_comes_back(solver):
    x = STYLES["upright"][0]
    simulation = start(
        solver, rod(x, pins=[0, 1], keep_style=True, velocity=(0, 0.5, 0), damping=5)
    )
    assert abs(run(simulation, 3) - x).max() > 0.02
    assert abs(run(simulation, 60) - x).max() < 0.001


@BOTH
@pytest.mark.parametrize("twist_young", [0, 1e9])
def test_a_tapered_cantilever_sags_as_beam_theory_says(solver, twist_young):
    x, shares, radius, young = line(0.3, 30), np.linspace(1, 0.4, 31), 0.005, 1e9
    tapered = {"radius": radius, "radius_weights": np.column_stack([np.arange(31), shares])}
    beam = rod(
        x, pins=[0, 1], young=young, twist_young=twist_young, air_drag=40, simplify=False, **tapered
    )
    s = np.linspace(0.005, 0.3, 2000)
    r, step = radius * np.interp(s, x[:, 0], shares), s[1] - s[0]
    moments = (np.cumsum(np.cumsum(1000 * G * np.pi * r[::-1] ** 2)) * step**2)[::-1]
    expected = (moments / (young * np.pi * r**4 / 4) * (0.3 - s)).sum() * step
    assert -run(start(solver, beam), 16)[-1, 2] == pytest.approx(expected, TOLERANCE[solver])


@BOTH
def test_a_tapered_rod_lies_on_the_ground_by_its_own_radius(solver):
    shares = np.linspace(1, 0.3, 13)
    tapered = {"radius": 0.01, "radius_weights": np.column_stack([np.arange(13), shares])}
    tail = rod(line(0.6, 12), location=(0, 0, 0.015), air_drag=10, **tapered)
    heights = run(start(solver, tail, ground=True), 24)[:, 2]
    assert heights == pytest.approx(0.01 * shares + 0.0006, abs=0.0008)


@BOTH
def test_ghosts_add_no_weight_and_fall_with_their_rod(solver):
    x = helix(0.05, 0.05, 2, 12)
    plain, framed = (start(solver, rod(x, keep_bends=True, twist_young=own)) for own in (0, None))
    assert len(framed.nodes("rod")) > len(plain.nodes("rod"))
    assert framed.model.masses.sum() == pytest.approx(plain.model.masses.sum())
    assert np.ptp(run(framed, 12) - x, axis=0) == pytest.approx(0, abs=1e-4)
    assert framed.positions("rod")[0, 2] == pytest.approx(-G / 8, rel=0.05)


@BOTH
def test_a_wire_that_twists_keeps_a_bend_and_springs_back_a_little(solver):
    def tip(yield_angle):
        pull = pliant.Keys([(1, (0, 0, 0)), (10, (0, 0, -60)), (20, (0, 0, 0))])
        material = {"radius": 0.002, "young": 5e8, "twist_young": 5e8, "air_drag": 20}
        wire = rod(line(0.2, 10), pins=[0, 1], yield_angle=yield_angle, **material)
        return run(start(solver, wire, gravity=pull), 40)[-1, 2]

    assert abs(tip(0)) < 0.001
    assert tip(1) < -0.02


@BOTH
def test_a_bake_and_a_start_state_keep_the_twist(solver, tmp_path):
    shaft = rod(line(0.4, 12), pins=[0, 1], rest_twist=200, radius=0.004, young=1e7, air_drag=20)
    simulation = start(solver, shaft, frame_end=13, **WEIGHTLESS)
    run(simulation, 12)
    normals = simulation.normals("rod")
    assert angles(normals)[-1] == pytest.approx(np.radians(200), rel=0.02)
    baked = pliant.bake(simulation.scene, tmp_path / "bake")
    assert baked.normals("rod", 13) == pytest.approx(normals, abs=1e-5)
    assert pliant.Simulation(simulation.as_start()).normals("rod") == pytest.approx(
        normals, abs=1e-4
    )


def test_a_proxy_gives_every_vertex_its_normal():
    shaft = rod(line(0.4, 200), pins=[0, 1], rest_twist=200, radius=0.004, young=1e8, air_drag=20)
    run(simulation := start("live", shaft, **WEIGHTLESS), 12)
    assert len(simulation.nodes("rod")) < 200
    turned = np.degrees(angles(simulation.normals("rod")))
    assert turned == pytest.approx(np.linspace(0, 200, 201), abs=6)


def test_a_rod_that_nothing_can_twist_has_no_frames():
    simulation = start("live", rod(line(1, 10), pins=[0, 1], hooks=[pliant.Hook(pins=[9, 10])]))
    assert len(simulation.nodes("rod")) == 11
    with pytest.raises(pliant.InputError, match=r'"rod" has no normals.*twist_young'):
        simulation.normals("rod")


def test_a_scene_file_of_version_1_keeps_only_the_angles_of_bends(tmp_path):
    spring = rod(helix(0.03, 0.02, 2, 8), pins=[0, 1], keep_bends=True)
    pliant.save_scene(pliant.Scene(bodies=[spring]), path := tmp_path / "spring.toml")
    assert pliant.load_scene(path).bodies[0].twists
    path.write_text(path.read_text().replace("version = 2", "version = 1"))
    old = pliant.load_scene(path).bodies[0]
    loose = dataclasses.replace(spring, twist_young=0)
    assert np.array_equal(run(start("live", old), 5), run(start("live", loose), 5))


@pytest.mark.parametrize("needing", ["keep_style", "hair"])
def test_a_style_with_no_stiffness_is_refused(needing):
    with pytest.raises(pliant.InputError, match=f'"rod": {needing} needs .* twist_young is 0'):
        rod(line(1, 4), twist_young=0, **{needing: True})
